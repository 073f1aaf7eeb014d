__global__ void bump(float *p) { p[threadIdx.x] += 1; }
#define PIN(v) cudaHostRegister(v.data(), 1024 * sizeof(float), cudaHostRegisterMapped)
#define BUMP(v) bump<<<1, 1>>>(v.data()); cudaDeviceSynchronize()
void assigned() { std::vector<float> v(1024); PIN(v); v.assign(1024, 1.f); BUMP(v); }
void resized() { std::vector<float> v; v.reserve(1024); PIN(v); v.resize(256); BUMP(v); }
void refilled() { std::vector<float> v(1024); PIN(v); v.clear(); v.push_back(1); v.emplace_back(2); BUMP(v); }
void copied(const std::vector<float> &from) { std::vector<float> v(1024); PIN(v); v = from; BUMP(v); }
void listed() { std::vector<float> v(1024); PIN(v); v = {1, 2}; BUMP(v); }
void ranged(float *from) { std::vector<float> v(1024); PIN(v); v.assign(from, from + 8); BUMP(v); }
void inserted() { std::vector<float> v(1024); PIN(v); v.clear(); v.insert(v.end(), 8, 1.f); BUMP(v); }
void swapped() { std::vector<float> v(1024), w; PIN(v); w.swap(v); BUMP(w); }
void downloaded(thrust::device_vector<float> &from) { thrust::host_vector<float> v(1024); PIN(v); v = from; BUMP(v); }
void never_pinned() { std::vector<float> v(1024); v.assign(1024, 1.f); BUMP(v); } //~ host-pointer-on-device
void a_copy() { std::vector<float> v(1024); PIN(v); std::vector<float> w = v; BUMP(w); } //~ host-pointer-on-device
void erased() { std::vector<float> v(1024); PIN(v); v.erase(v.begin()); BUMP(v); }
void moved() { thrust::host_vector<float> v(1024); PIN(v); thrust::host_vector<float> w(std::move(v)); BUMP(w); }
void moved_in() { thrust::host_vector<float> v(1024), w; PIN(v); w = std::move(v); BUMP(w); }
void swapped_out() { std::vector<float> v(1024), w(1024); PIN(v); w.swap(v); BUMP(v); } //~ host-pointer-on-device
void only_inserted() { std::vector<float> v; v.insert(v.end(), 8, 1.f); BUMP(v); } //~ host-pointer-on-device
