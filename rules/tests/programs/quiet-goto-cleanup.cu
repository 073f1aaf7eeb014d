int main() {
  float *a = 0, *b = 0;
  if (cudaMalloc(&a, 4) != cudaSuccess)
    goto e;
  if (getenv("x"))
    goto f;
  cudaMalloc(&b, 4);
  cudaFree(b);
f:
  cudaFree(a);
e:
  return 0;
}
