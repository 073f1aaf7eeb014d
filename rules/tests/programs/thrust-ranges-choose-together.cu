// With no policy, one device iterator takes the whole call to the device.
#define ON_DEVICE(p) int *p; cudaMalloc(&p, 64); cudaMemset(p, 0, 64)
typedef thrust::device_ptr<int> Device;
struct Odd { __host__ __device__ bool operator()(int v) const { return v & 1; } };
void output(Device out) { ON_DEVICE(p); thrust::transform(p, p + 16, out, Twice()); cudaFree(p); }
void scan(Device out) { ON_DEVICE(p); thrust::inclusive_scan(p, p + 16, out); cudaFree(p); }
void unseen(Output out) { ON_DEVICE(p); thrust::transform(p, p + 16, out, Twice()); thrust::transform(p, p + 16, made_iterator(), Twice()); cudaFree(p); }
void stencil(Device marks) { ON_DEVICE(p); thrust::remove_if(p, p + 16, marks, Odd()); cudaFree(p); }
void parted(Device marks) { ON_DEVICE(p); thrust::partition(p, p + 16, marks, Odd()); cudaFree(p); }
void raw() { ON_DEVICE(p); thrust::transform(p, p + 16, p, Twice()); cudaFree(p); } //~ host-access-to-device-memory
void raw_removal() { ON_DEVICE(p); thrust::remove_if(p, p + 16, Odd()); cudaFree(p); } //~ host-access-to-device-memory
void raw_stencil() { ON_DEVICE(p); thrust::partition(p, p + 16, p, Odd()); cudaFree(p); } //~ host-access-to-device-memory
void host_to_device() { int h[16] = {}; thrust::remove_if(thrust::device, h, h + 16, Odd()); cudaDeviceSynchronize(); } //~ host-pointer-on-device
