int main() {
  const int kilobytes[] = {64, 128, 16384};
  const int floats = 1024 * 16384 / sizeof(float);
  float *h, *d;
  cudaMallocHost((void**)&h, sizeof(float) * floats);
  cudaMalloc((void**)&d, kilobytes[2] * 1024);
  for (int i = 0; i < floats; i++) h[i] = 0;
  const int sizes[] = {64, 4096};
  for (int i = 0; i < 2; i++) cudaMemcpy(d, h, sizes[i] * 1024, cudaMemcpyHostToDevice);
  cudaFree(d); cudaFreeHost(h);
}
