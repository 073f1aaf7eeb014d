struct B {
  float *p = nullptr;
  B() = default;

  B(int n) { cudaMalloc(&p, n); }

  B(B &&o) noexcept : p(std::exchange(o.p, nullptr)) {}

  B &operator=(B &&o) {
    std::swap(p, o.p);
    return *this;
  }

  ~B() { cudaFree(p); }
};

B mk(bool b) {
  if (b) {
    B x(4);
    return x;
  }
  B y(8);
  return y;
}

int main(int c, char **) {
  B a = mk(c > 1);
  a = B(16);
  std::vector<B> v;
  v.push_back(std::move(a));
  v.emplace_back(4);
  B z;
  std::swap(z, v[0]);
  cudaMemset(z.p, 0, 4);
  std::optional<B> o(B(4));
  auto pr = std::make_pair(B(4), 1);
  cudaMemset(pr.first.p, 0, 4);
}
