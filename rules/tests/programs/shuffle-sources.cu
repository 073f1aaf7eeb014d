// An xor reaches an earlier group of lanes but no later one, and the calls in two branches meet.
__global__ void earlier(float *p) { int v = threadIdx.x < 16 ? 0 : 100000; v = __shfl_xor_sync(~0u, v, 16, 16); if (threadIdx.x >= 16) p[v] = 1; }
__global__ void later(float *p) { int v = threadIdx.x < 16 ? 0 : 100000; v = __shfl_xor_sync(~0u, v, 16, 16); if (threadIdx.x < 16) p[v] = 1; }
__global__ void up(float *p) { int v = threadIdx.x < 16 ? 100000 : 0; v = __shfl_up_sync(~0u, v, 4, 16); if (threadIdx.x >= 16) p[v] = 1; }
__global__ void wrapped(float *p) { int v = threadIdx.x % 16 == 1 ? 0 : 100000; v = __shfl_sync(~0u, v, 17, 16); p[v] = 1; }
__global__ void branches(float *p) {
  float v = p[threadIdx.x];
  if (threadIdx.x % 2) v += __shfl_sync(~0u, v, 0);
  else v -= __shfl_sync(~0u, v, 0);
  p[threadIdx.x] = v;
}
__global__ void whole(float *p) { int v = threadIdx.x < 16 ? 0 : 100000; v = __shfl_xor_sync(~0u, v, 16); if (threadIdx.x < 16) p[v] = 1; } //~ kernel-out-of-bounds
int main() {
  float *p;
  cudaMalloc(&p, 1024);
  cudaMemset(p, 0, 1024);
  earlier<<<1, 32>>>(p); later<<<1, 32>>>(p); up<<<1, 32>>>(p); wrapped<<<1, 32>>>(p); branches<<<1, 32>>>(p); whole<<<1, 32>>>(p);
  cudaFree(p);
}
