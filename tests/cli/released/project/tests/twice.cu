void provoked() {
  float* d;
  cudaMalloc(&d, 40);
  cudaFree(d);
  cudaFree(d);
}
