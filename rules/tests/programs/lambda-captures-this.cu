struct S {
  float *d;
  int n;
  void go();
};

template <class F> __global__ void each(F f) { f(threadIdx.x); }

void S::go() {
  each<<<1, 8>>>([=] __device__(int i) { d[i] = n; }); //~ host-pointer-on-device
}

int main() {
  S s;
  s.n = 1;
  cudaMalloc(&s.d, 32);
  s.go();
  cudaDeviceSynchronize();
  cudaFree(s.d);
}
