#include <cstdlib>
int bench() { int* p; cudaMalloc(&p, 64); cudaMemset(p, 0, 64); return 0; }
void interactive() { int* q; cudaMalloc(&q, 64); cudaFree(q); }
int main(int argc, char**) {
  if (argc > 1) { int errors = bench(); exit(errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE); }
  interactive();
}
