struct V {
  int n;
  float *d;
};

V mk(int n) {
  V v{n, nullptr};
  cudaMalloc(&v.d, n * sizeof(float));
  return v;
}

std::tuple<float *, int> t() {
  float *d;
  cudaMalloc(&d, 4);
  return {d, 1};
}

int main() {
  V a = mk(4);
  cudaMemset(a.d, 0, 16);
  cudaFree(a.d);
  float *p = nullptr;
  int n;
  std::tie(p, n) = t();
  cudaMemset(p, 0, 4);
  cudaFree(p);
  auto [q, m] = t();
  cudaMemset(q, 0, 4);
  cudaFree(q);
}
