void up(float *d, const float *h, int n, int chunk) {
  size_t off = 0;
  for (int i = 0; i < n; i++) {
    cudaMemcpy(d + off, h, chunk * sizeof(float), cudaMemcpyHostToDevice); //~ sizeof-scaled-offset
    off += chunk * sizeof(float);
  }
}
