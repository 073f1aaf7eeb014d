#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA
void policy() { std::vector<int> h(100); thrust::sort(thrust::device, h.data(), h.data() + 100); cudaDeviceSynchronize(); } //~ host-pointer-on-device
int vector() { thrust::device_vector<int> d(100); return thrust::raw_pointer_cast(d.data())[0]; } //~ host-access-to-device-memory
