__global__ void k(int *a) { a[threadIdx.x] = 1; }

bool check(const int *a, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] != 1)
      return false;
  return true;
}

int main() {
  int *d, *h;
  cudaMalloc(&d, 400);
  cudaHostAlloc(&h, 400, 0);
  cudaStream_t s[2];
  for (int i = 0; i < 2; i++)
    cudaStreamCreate(&s[i]);
  for (int i = 0; i < 2; i++) {
    k<<<1, 50, 0, s[i]>>>(d + 50 * i);
    cudaMemcpyAsync(h + 50 * i, d + 50 * i, 200, cudaMemcpyDeviceToHost, s[i]);
  }
  cudaStreamSynchronize(s[0]);
  return !check(h, 100); //~ missing-sync-before-read
}
