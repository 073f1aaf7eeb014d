void up(float **p, float *h, int n) {
  cudaMalloc(p, n * sizeof(float));
  cudaMemcpy(p, h, n * sizeof(float), cudaMemcpyHostToDevice);
}

int main() {
  float *d;
  float h[4] = {};
  up(&d, h, 4); //~ pointer-address-as-buffer
}
