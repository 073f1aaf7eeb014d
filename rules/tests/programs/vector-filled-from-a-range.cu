#define UPLOAD(v, n) cudaMemcpy(d, v.data(), n * sizeof(float), cudaMemcpyHostToDevice)
void assigned(float *d, const double *h) { std::vector<float> v(1); v.assign(h, h + 256); UPLOAD(v, 256); }
void inserted(float *d, const float *h) { std::vector<float> v(1); v.insert(v.end(), h, h + 255); UPLOAD(v, 256); }
void listed(float *d) { std::vector<float> v; v = {1, 2, 3, 4}; UPLOAD(v, 4); }
void counted(float *d) { std::vector<float> v; v.assign(256, 0); UPLOAD(v, 256); }
void swapped(float *d) { std::vector<float> v(1), w(256); v.swap(w); UPLOAD(v, 256); }
void host_copy(float *d) { thrust::host_vector<float> v(1), w(256); v = w; UPLOAD(v, 256); UPLOAD(w, 256); }
void pointers_inserted() { float *p; cudaMalloc(&p, 64); std::vector<float *> v; v.insert(v.begin(), p); cudaFree(v[0]); }
void pointers_assigned() { float *p[1]; cudaMalloc(p, 64); std::vector<float *> v; v.assign(p, p + 1); cudaMemset(v[0], 0, 64); cudaFree(v[0]); }
void too_few(float *d) { std::vector<float> v(256); v = {1, 2, 3, 4}; UPLOAD(v, 256); } //~ out-of-bounds-copy
void swapped_away(float *d) { std::vector<float> v(256), w(1); v.swap(w); UPLOAD(v, 256); } //~ out-of-bounds-copy
void from_device() { float *d; cudaMalloc(&d, 64); cudaMemset(d, 0, 64); std::vector<float> v; v.assign(d, d + 16); cudaFree(d); } //~ host-access-to-device-memory
