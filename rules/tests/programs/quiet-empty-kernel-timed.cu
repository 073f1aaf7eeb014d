#include <chrono>
#include <cstdio>
__global__ void nothing() {}
int main() {
  auto t0 = std::chrono::steady_clock::now();
  nothing<<<1, 1>>>();
  auto t1 = std::chrono::steady_clock::now();
  printf("enqueue %f\n", std::chrono::duration<double>(t1 - t0).count());
  cudaDeviceSynchronize();
}
double copy_of_nothing(float *to, float *from) {
  double start = omp_get_wtime();
  cudaMemcpyAsync(to, from, 0, cudaMemcpyDeviceToDevice);
  return omp_get_wtime() - start;
}
