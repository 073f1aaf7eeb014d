struct Base { int* data; Base(int n) { data = new int[n]; } int* get() const { return data; } };
struct Derived : Base {
  Derived(int n) : Base(n) {}
  void upload(int* d) { cudaMemcpy(d, get(), 4, cudaMemcpyHostToDevice); }
};
int main() { int* d; cudaMalloc(&d, 4); Derived x(1); x.upload(d); cudaFree(d); }
