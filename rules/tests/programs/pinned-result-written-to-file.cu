__global__ void k(float *a) { a[threadIdx.x] = 1; }

int main() {
  float *p;
  cudaMallocHost(&p, 400);
  cudaStream_t s;
  cudaStreamCreate(&s);
  k<<<1, 100, 0, s>>>(p);
  FILE *f = fopen("a", "w");
  fwrite(p, 4, 100, f); //~ missing-sync-before-read
  cudaFreeHost(p);
}
