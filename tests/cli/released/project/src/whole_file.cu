// cuda-lint: ignore-file[double-free, sizes]
void whole_file() {
  float* d;
  cudaMalloc(&d, 40);
  cudaMemset(d, 0, 80);
  cudaFree(d);
}

void twice() {
  float* d;
  cudaMalloc(&d, 40);
  cudaFree(d);
  cudaFree(d);
}
