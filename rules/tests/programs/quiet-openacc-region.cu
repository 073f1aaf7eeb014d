int main() {
  float* d; cudaMalloc(&d, 64 * sizeof(float));
#pragma acc parallel loop deviceptr(d)
  for (int i = 0; i < 64; i++) d[i] = i;
#pragma omp target teams distribute parallel for is_device_ptr(d)
  for (int i = 0; i < 64; i++) d[i] += 1;
  cudaFree(d);
}
