class B {
public:
  float *p;

  B(int n) { cudaMalloc(&p, n * sizeof(float)); }

  ~B() { cudaFree(p); }
};

__global__ void k(B b) { b.p[0] = 1; }

int main() {
  B b(4);
  k<<<1, 1>>>(b); //~ double-free
  cudaDeviceSynchronize();
}
