__global__ void k(float *a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    a[i] = 0;
}

int main() {
  int n = 4096;
  float *d;
  cudaMalloc(&d, n); //~ size-in-elements
  k<<<n / 256, 256>>>(d, n);
  cudaDeviceSynchronize();
  cudaFree(d);
}
