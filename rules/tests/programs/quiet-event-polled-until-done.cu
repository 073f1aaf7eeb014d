__global__ void k(int *a) { a[0] = 1; }

int main() {
  int *p;
  cudaMallocHost(&p, 4);
  k<<<1, 1>>>(p);
  cudaEvent_t e;
  cudaEventCreate(&e);
  cudaEventRecord(e);
  cudaError_t r;
  do {
    r = cudaEventQuery(e);
  } while (r == cudaErrorNotReady);
  int x = *p;
  cudaFreeHost(p);
  return x;
}
