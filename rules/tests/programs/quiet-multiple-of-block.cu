#include <cstdlib>
__global__ void sum(int n, int* out) {
  __shared__ int s[256];
  for (int i = threadIdx.x; i < n; i += 256) {
    s[threadIdx.x] = i;
    __syncthreads();
    if (threadIdx.x == 0) for (int j = 0; j < 256; j++) *out += s[j];
    __syncthreads();
  }
}
int main(int, char** argv) {
  int n = atoi(argv[1]); n *= 1024;
  int* out; cudaMalloc(&out, 4); cudaMemset(out, 0, 4);
  sum<<<1, 256>>>(n, out); cudaFree(out);
}
