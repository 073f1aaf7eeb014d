struct V {
  float *p;
  bool own;

  V(int n) : own(true) { cudaMalloc(&p, n); }

  V(const V &o) : p(o.p), own(false) {}

  ~V() {
    if (own)
      cudaFree(p);
  }
};

__global__ void k(V v) { v.p[0] = 1; }

int main() {
  V a(40);
  k<<<1, 1>>>(a);
  k<<<1, 1>>>(a);
}
