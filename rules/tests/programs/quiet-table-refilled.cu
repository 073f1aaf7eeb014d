#include <cstdlib>
int main(int, char** argv) {
  int* t[100] = {nullptr};
  int n = atoi(argv[1]);
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 100; j++) cudaMallocManaged(&t[j], 64);
    for (int j = 0; j < 100; j++) { cudaFree(t[j]); t[j] = nullptr; }
  }
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 100; j++) cudaHostAlloc(&t[j], 64, 0);
    for (int j = 0; j < 100; j++) { cudaFreeHost(t[j]); t[j] = nullptr; }
  }
}
