__managed__ int r;

__global__ void k() { r = 1; }

int main() {
  k<<<1, 1>>>();
  printf("%d", r); //~ missing-sync-before-read
  cudaDeviceSynchronize();
}
