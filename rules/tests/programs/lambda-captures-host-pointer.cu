template <class F> __global__ void each(int n, F f) {
  int i = threadIdx.x;
  if (i < n)
    f(i);
}

int main() {
  std::vector<float> h(8);
  float *p = h.data();
  each<<<1, 8>>>(8, [=] __device__(int i) { p[i] = 1; }); //~ host-pointer-on-device
  cudaDeviceSynchronize();
}
