__global__ void count(unsigned* bins) {
  __shared__ unsigned local[32];
  local[threadIdx.x] = 1;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}
int main() {
  unsigned* bins; cudaMalloc(&bins, 128); cudaMemset(bins, 0, 128);
  cudaStream_t a, b; cudaStreamCreate(&a); cudaStreamCreate(&b);
  count<<<1, 32, 0, a>>>(bins);
  count<<<1, 32, 0, b>>>(bins);
  cudaDeviceSynchronize(); cudaFree(bins);
}
