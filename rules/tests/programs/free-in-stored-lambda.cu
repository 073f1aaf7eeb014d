int main() {
  float *d;
  cudaMalloc(&d, 400);
  std::function<void()> f = [&] { cudaFree(d); };
  f();
  cudaFree(d); //~ double-free
}
