struct B {
  float *p;

  B() { cudaMalloc(&p, 4); }

  ~B() { cudaFree(p); }
};

int main() {
  B a, b;
  a = b; //~ double-free
}
