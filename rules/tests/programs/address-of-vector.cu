void f(int n) {
  std::vector<double> h(n);
  double *d;
  cudaMalloc(&d, n * sizeof(double));
  cudaMemcpy(d, &h, n * sizeof(double), cudaMemcpyHostToDevice); //~ pointer-address-as-buffer
  cudaFree(d);
}
