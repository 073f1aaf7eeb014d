#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_OMP
void policy() { std::vector<int> h(100); thrust::sort(thrust::device, h.data(), h.data() + 100); cudaDeviceSynchronize(); }
int vector() { thrust::device_vector<int> d(100); return thrust::raw_pointer_cast(d.data())[0]; }
int given(thrust::device_vector<int> &d) { return thrust::raw_pointer_cast(d.data())[0]; }
int allocated() { auto p = thrust::device_malloc<int>(4); p.get()[0] = 1; thrust::device_free(p); return 0; }
void wrapped() { int h[4] = {}; thrust::device_ptr<int> p(h); thrust::sort(p, p + 4); }
int runtime() { int *d; cudaMalloc(&d, 4); int v = *d; cudaFree(d); return v; } //~ host-access-to-device-memory
