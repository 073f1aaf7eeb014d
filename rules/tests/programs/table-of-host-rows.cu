__global__ void k(float **t) { t[threadIdx.x][0] = 1; }

int main() {
  float *rows[4];
  for (int i = 0; i < 4; i++)
    rows[i] = (float *)malloc(40);
  float **d;
  cudaMalloc(&d, sizeof rows);
  cudaMemcpy(d, rows, sizeof rows, cudaMemcpyHostToDevice);
  k<<<1, 4>>>(d); //~ host-pointer-on-device
  cudaDeviceSynchronize();
}
