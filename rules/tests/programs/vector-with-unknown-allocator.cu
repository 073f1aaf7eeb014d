__global__ void bump(int *p) { p[threadIdx.x] += 1; }
using pinned = thrust::mr::stateless_resource_allocator<int, thrust::cuda::universal_host_pinned_memory_resource>;
#define BUMP(p) bump<<<1, 256>>>(p); cudaDeviceSynchronize()
void aliased() { thrust::host_vector<int, pinned> v(256); BUMP(thrust::raw_pointer_cast(v.data())); }
void universal() { thrust::host_vector<int, thrust::universal_allocator<int>> v(256); BUMP(&v[0]); }
void standard() { std::vector<int, lib::pinned<int>> v(256); BUMP(v.data()); }
void with_instance(lib::pinned<int> from) { std::vector<int, lib::pinned<int>> v(256, from); BUMP(v.data()); }
void given(std::vector<int, pinned> &v) { BUMP(v.data()); }
template <class A> void open(std::vector<int, A> &v) { BUMP(v.data()); }
void polymorphic(std::pmr::memory_resource *from) { std::pmr::vector<int> v(256, from); BUMP(v.data()); }
int managed() { thrust::device_vector<int, thrust::universal_allocator<int>> v(256); return thrust::raw_pointer_cast(v.data())[0]; }
void plain() { thrust::host_vector<int> v(256); BUMP(v.data()); } //~ host-pointer-on-device
void spelt_out() { std::vector<int, std::allocator<int>> v(256); BUMP(v.data()); } //~ host-pointer-on-device
