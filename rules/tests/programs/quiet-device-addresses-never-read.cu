int main() {
  float *d;
  cudaMalloc(&d, 400);
  float *e = d + 100;
  size_t n = e - d;
  for (float *p = d; p != e; p += 10)
    cudaMemset(p, 0, 10 * sizeof(float));
  std::cout << d << " " << &d[1];
  float &r = d[3];
  cudaMemset(&r, 0, 4);
  auto f = [](float &x) { cudaMemset(&x, 0, 4); };
  f(d[2]);
  (void)sizeof(d[0]);
  decltype(d[0] + 1) z = 0;
  cudaFree(d);
  return n + z;
}
