class B {
public:
  float *p;

  B(int n) { cudaMalloc(&p, n * sizeof(float)); }

  ~B() { cudaFree(p); }
};

int main() {
  std::vector<B> v;
  v.push_back(B(10));
  cudaMemset(v[0].p, 0, 40); //~ use-after-free
}
