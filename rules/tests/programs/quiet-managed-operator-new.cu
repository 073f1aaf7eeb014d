struct M {
  void *operator new(size_t n) {
    void *p;
    cudaMallocManaged(&p, n);
    return p;
  }

  void operator delete(void *p) { cudaFree(p); }
};

struct D : M {
  int x;
};

__global__ void k(D *d) { d->x = 1; }

int main() {
  D *d = new D;
  k<<<1, 1>>>(d);
  cudaDeviceSynchronize();
  int r = d->x;
  delete d;
  return r;
}
