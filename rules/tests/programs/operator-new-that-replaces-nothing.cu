struct Arena {};
void *operator new(size_t n, Arena &) { void *p; cudaMallocManaged(&p, n); return p; }
void operator delete(void *p, Arena &) { cudaFree(p); }
struct Managed {
  void *operator new(size_t n) { void *p; cudaMallocManaged(&p, n); return p; }
  void operator delete(void *p) { cudaFree(p); }
};
__global__ void bump(float *p) { p[threadIdx.x] += 1; }
void run() { float *p = new float[256](); bump<<<1, 256>>>(p); delete[] p; } //~ host-pointer-on-device
