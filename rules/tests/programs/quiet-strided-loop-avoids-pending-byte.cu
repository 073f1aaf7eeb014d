__global__ void k(int *a) { a[threadIdx.x] = 1; }

int main() {
  int *d, *h;
  cudaMalloc(&d, 400);
  cudaHostAlloc(&h, 400, 0);
  cudaMemset(d, 0, 400);
  cudaMemcpyAsync(h + 51, d, 4, cudaMemcpyDeviceToHost);
  int s = 0;
  for (int i = 0; i < 100; i += 2)
    s += h[i];
  cudaFreeHost(h);
  cudaFree(d);
  return s;
}
