__global__ void k(int *a) { a[threadIdx.x] = 1; }

int main() {
  int *d;
  cudaMalloc(&d, 400);
  std::vector<int> h(100);
  cudaHostRegister(h.data(), 400, 0);
  k<<<1, 100>>>(d);
  cudaMemcpyAsync(h.data(), d, 400, cudaMemcpyDeviceToHost);
  return h[5]; //~ missing-sync-before-read
}
