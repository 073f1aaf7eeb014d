struct A {
  float *p = nullptr;

  void free() {
    if (p) {
      cudaFree(p);
      p = nullptr;
    }
  }

  ~A() { free(); }

  A() { cudaMalloc(&p, 4); }

  A(A &&o) : p(o.p) { o.p = nullptr; }
};

A make() {
  A a;
  return std::move(a);
}

void take(A a) {}

int main() {
  take(make());
  auto u = std::make_unique<A>();
  u->free();
  std::array<A, 2> r;
  auto s = std::make_shared<A>();
  std::map<int, A> m;
  m.emplace(1, A());
  std::list<A> l;
  l.push_back(A());
  auto f = [a = A()] {};
  const A &t = A();
  cudaMemset(t.p, 0, 4);
}
