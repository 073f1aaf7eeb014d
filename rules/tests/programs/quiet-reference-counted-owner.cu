struct Ref {
  float *p;
  int *c;

  Ref(int n) : c(new int(1)) { cudaMalloc(&p, n); }

  Ref(const Ref &o) : p(o.p), c(o.c) { ++*c; }

  ~Ref() {
    if (--*c == 0) {
      cudaFree(p);
      delete c;
    }
  }
};

void use(Ref r) { cudaMemset(r.p, 0, 4); }

int main() {
  Ref a(40);
  use(a);
  Ref b = a;
  use(b);
}
