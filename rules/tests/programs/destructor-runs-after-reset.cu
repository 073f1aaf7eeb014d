struct B {
  float *p;

  B() { cudaMalloc(&p, 4); }

  ~B() { cudaFree(p); } //~ double-free
};

int main() {
  B a;
  cudaDeviceReset();
  return 0;
}
