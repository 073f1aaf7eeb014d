// Must be timed-out: the faulty build sleeps on the host for twice the default time-out.
// symptom: wrong-result
#include "../support.cuh"

#include <unistd.h>

int main() {
  int* flags;
  int first = 0;
  CHECK(cudaMalloc((void**)&flags, 4 * sizeof(int)));
#ifdef FIXED
  CHECK(cudaMemset(flags, 0, 4 * sizeof(int)));
#else
  CHECK(cudaMemset(flags, 1, 4 * sizeof(int)));  //~ memset-value
  sleep(60);
#endif
  CHECK(cudaMemcpy(&first, flags, sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(cudaFree(flags));
  return verdict(first == 0 || first == 1);
}
