// A base initialiser names a class template; its constructor allocates.
template <typename T> struct Base {
  T* data;
  Base(int n) { cudaMalloc(&data, n * sizeof(T)); }
  explicit Base(T* external, int n) : data{external} {}
  Base() : Base{nullptr, 0} {}
};
template <typename T> struct Derived : Base<T> {
  Derived(int n) : Base<T>{n} {}
};
__global__ void fill(float* p) { p[threadIdx.x] = 1; }
int main() {
  Derived<float> a(32);
  fill<<<1, 32>>>(a.data);
  cudaFree(a.data);
}
