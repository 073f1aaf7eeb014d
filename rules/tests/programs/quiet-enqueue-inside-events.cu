#include <chrono>
#include <cstdio>
__global__ void work(float* p) { p[threadIdx.x] = 1; }
int main() {
  float* p; cudaMalloc(&p, 128);
  cudaEvent_t start[2], stop[2];
  for (int i = 0; i < 2; i++) { cudaEventCreate(&start[i]); cudaEventCreate(&stop[i]); }
  for (int i = 0; i < 2; i++) {
    cudaEventRecord(start[i]);
    auto t0 = std::chrono::steady_clock::now();
    work<<<1, 32>>>(p);
    auto t1 = std::chrono::steady_clock::now();
    cudaEventRecord(stop[i]); cudaDeviceSynchronize();
    float ms; cudaEventElapsedTime(&ms, start[i], stop[i]);
    printf("%f %f\n", ms, std::chrono::duration<double>(t1 - t0).count());
  }
  cudaFree(p);
}
