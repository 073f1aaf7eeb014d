// Must be fixed-build-fails: the fix is as wrong as the fault.
// symptom: wrong-result
#include "../support.cuh"

int main() {
  int* flags;
  int first = 0;
  CHECK(cudaMalloc((void**)&flags, 4 * sizeof(int)));
#ifdef FIXED
  CHECK(cudaMemset(flags, 0xff, 4 * sizeof(int)));
#else
  CHECK(cudaMemset(flags, 1, 4 * sizeof(int)));  //~ memset-value
#endif
  CHECK(cudaMemcpy(&first, flags, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(cudaFree(flags));
  return verdict(first == 1);
}
