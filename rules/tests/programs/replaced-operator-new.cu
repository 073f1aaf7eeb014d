// `new` and the containers hand out managed memory. `malloc` and the stack do not.
void *operator new(size_t n) { void *p; cudaMallocManaged(&p, n); return p; }
void operator delete(void *p) noexcept { cudaFree(p); }
__global__ void bump(float *p) { p[threadIdx.x] += 1; }
void vector() { std::vector<float> v(256); bump<<<1, 256>>>(v.data()); cudaDeviceSynchronize(); }
void given(std::vector<float> &v) { bump<<<1, 256>>>(v.data()); cudaDeviceSynchronize(); }
void array() { float *p = new float[256](); bump<<<1, 256>>>(p); cudaDeviceSynchronize(); delete[] p; }
void owned() { auto p = std::make_unique<float[]>(256); bump<<<1, 256>>>(p.get()); cudaDeviceSynchronize(); }
void shared() { auto p = std::make_shared<float>(1); bump<<<1, 1>>>(p.get()); cudaDeviceSynchronize(); }
void heap() { float *p = (float *)calloc(256, sizeof(float)); bump<<<1, 256>>>(p); free(p); } //~ host-pointer-on-device
void stack() { float p[256] = {}; bump<<<1, 256>>>(p); } //~ host-pointer-on-device
