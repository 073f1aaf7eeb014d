#include <cstring>
#include <vector>
int clear(void* p, size_t n) {
  cudaPointerAttributes a;
  if (cudaPointerGetAttributes(&a, p) != cudaSuccess) return 1;
  if (a.type == cudaMemoryTypeDevice) {
    cudaMemsetAsync(p, 0, n);
    if (cudaGetLastError() != cudaSuccess) return 1;
  } else {
    memset(p, 0, n);
  }
  return 0;
}
int main() { std::vector<char> v(64); return clear(v.data(), 64); }
