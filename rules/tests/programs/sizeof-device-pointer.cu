int main() {
  const int N = 100;
  float h[N];
  float *d;
  cudaMalloc(&d, N * sizeof(float));
  for (auto &x : h)
    x = 1;
  cudaMemcpy(d, h, sizeof(d), cudaMemcpyHostToDevice); //~ sizeof-mismatch
  cudaFree(d);
}
