int main() {
  float *d;
  cudaMalloc(&d, 400);
  float *h = (float *)malloc(400);
  cudaMemcpy(d, h, 400, cudaMemcpyHostToDevice);
  free(h);
  cudaMemcpy(h, d, 400, cudaMemcpyDeviceToHost); //~ use-after-free
  cudaFree(d);
}
