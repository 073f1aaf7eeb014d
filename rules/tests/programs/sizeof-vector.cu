void f(int n) {
  std::vector<double> h(n);
  double *d;
  cudaMalloc(&d, n * sizeof(double));
  cudaMemcpy(d, h.data(), sizeof(h), cudaMemcpyHostToDevice); //~ sizeof-mismatch
  cudaFree(d);
}
