void run(int n, int iters) {
  for (int i = 0; i < iters; i++) {
    float *t;
    cudaMalloc(&t, n * sizeof(float)); //~ leak
    cudaMemset(t, 0, n * sizeof(float));
  }
}
