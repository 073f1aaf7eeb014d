int main() {
  int W = 10, H = 5;
  float *d;
  size_t pitch;
  cudaMallocPitch(&d, &pitch, W * sizeof(float), H);
  float h[5][10] = {};
  cudaMemcpy2D(h, pitch, d, pitch, W * sizeof(float), H, cudaMemcpyDeviceToHost); //~ out-of-bounds-copy
}
