void f() {
  static float *d = nullptr;
  if (!d)
    cudaMalloc(&d, 4);
  cudaMemset(d, 0, 4); //~ use-after-free
  cudaFree(d);
}

int main() {
  f();
  f();
}
