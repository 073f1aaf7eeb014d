#include <cstdlib>
#include <cstring>
static int device = -1;
void init(int d) { if (d < 0) device = -1; else device = d; }
void copy(float* to, float* from, size_t n) {
  if (device < 0) memcpy(to, from, n * sizeof(float));
  else cudaMemcpy(to, from, n * sizeof(float), cudaMemcpyDeviceToDevice);
}
int main(int, char** argv) {
  init(atoi(argv[1]));
  float *a, *b; cudaMalloc(&a, 64); cudaMalloc(&b, 64); cudaMemset(a, 0, 64);
  copy(b, a, 16);
  cudaFree(a); cudaFree(b);
}
