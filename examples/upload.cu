// Uploads an array in two halves. The second copy fails, because its offset is in bytes.
#include <cstdio>
#include <cuda_runtime.h>

int main() {
  const int half = 512;
  static float host[2 * half];
  const size_t bytes = half * sizeof(float);

  float *device;
  cudaMalloc(&device, 2 * bytes);
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(device + half * sizeof(float), host + half, bytes, cudaMemcpyHostToDevice);
  puts(cudaGetErrorString(cudaGetLastError()));
  cudaFree(device);
}
