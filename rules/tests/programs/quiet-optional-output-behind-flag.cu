__global__ void k(float *x, float *opt, bool has) {
  x[0] = 1;
  if (has)
    opt[0] = 1;
}

int main() {
  float *d, *o = nullptr;
  cudaMalloc(&d, 4);
  k<<<1, 1>>>(d, o, false);
  cudaDeviceSynchronize();
  cudaFree(d);
  cudaFree(o);
}
