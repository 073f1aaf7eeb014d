// The control: a real fault, a real fix and the right symptom.
// symptom: wrong-result
#include "../support.cuh"

int main() {
  int* flags;
  int first = 0;
  CHECK(cudaMalloc((void**)&flags, 4 * sizeof(int)));
#ifdef FIXED
  CHECK(cudaMemset(flags, 0, 4 * sizeof(int)));
#else
  CHECK(cudaMemset(flags, 1, 4 * sizeof(int)));  //~ memset-value
#endif
  CHECK(cudaMemcpy(&first, flags, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(cudaFree(flags));
  return verdict(first == 0 || first == 1);
}
