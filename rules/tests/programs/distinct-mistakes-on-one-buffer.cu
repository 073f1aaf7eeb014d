int run(const int *host, int n) {
  int *d;
  cudaMalloc(&d, n * sizeof(int));
  cudaMemcpy(d, host, n, cudaMemcpyHostToDevice); //~ size-in-elements
  int first = d[0]; //~ host-access-to-device-memory
  int second = d[1];
  cudaFree(d);
  cudaFree(d); //~ double-free
  return first + second;
}
