#include <vector>
int device_of(const void* p) {
  cudaPointerAttributes a;
  cudaPointerGetAttributes(&a, p);
  return a.type == cudaMemoryTypeDevice ? a.device : -1;
}
void fetch(float* to, const float* from, size_t n) {
  if (device_of(to) == -1) cudaMemcpy(to, from, n * sizeof(float), cudaMemcpyDeviceToHost);
  else cudaMemcpy(to, from, n * sizeof(float), cudaMemcpyDeviceToDevice);
}
int main() {
  float* d; cudaMalloc(&d, 64); cudaMemset(d, 0, 64);
  std::vector<float> h(16);
  fetch(h.data(), d, 16);
  cudaFree(d);
}
