// A pool's memory lies where its properties say.
cudaMemPool_t make(cudaMemLocationType where, cudaMemAllocationType type) {
  cudaMemPoolProps props = {};
  props.allocType = type;
  props.location.type = where;
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &props);
  keep(pool);
  return pool;
}
#define TOUCH(allocation) float *p; allocation; cudaStreamSynchronize(s); p[0] = 1; cudaFreeAsync(p, s)
void numa(cudaStream_t s) { TOUCH(cudaMallocFromPoolAsync(&p, 1024, make(cudaMemLocationTypeHostNuma, cudaMemAllocationTypePinned), s)); }
void host(cudaStream_t s) { TOUCH(cudaMallocAsync(&p, 1024, make(cudaMemLocationTypeHost, cudaMemAllocationTypePinned), s)); }
void managed(cudaStream_t s) { TOUCH(cudaMallocAsync(&p, 1024, make(cudaMemLocationTypeDevice, cudaMemAllocationTypeManaged), s)); }
void given(cudaMemPool_t pool, cudaStream_t s) { TOUCH(cudaMallocFromPoolAsync(&p, 1024, pool, s)); }
void by_location(cudaStream_t s) {
  cudaMemLocation where = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool;
  cudaMemGetDefaultMemPool(&pool, &where, cudaMemAllocationTypeManaged);
  TOUCH(cudaMallocAsync(&p, 1024, pool, s));
}
void device(cudaStream_t s) { TOUCH(cudaMallocAsync(&p, 1024, make(cudaMemLocationTypeDevice, cudaMemAllocationTypePinned), s)); } //~ host-access-to-device-memory
void of_device(cudaStream_t s) { cudaMemPool_t pool; cudaDeviceGetDefaultMemPool(&pool, 0); TOUCH(cudaMallocAsync(&p, 1024, pool, s)); } //~ host-access-to-device-memory
void no_pool(cudaStream_t s) { TOUCH(cudaMallocAsync(&p, 1024, s)); } //~ host-access-to-device-memory
