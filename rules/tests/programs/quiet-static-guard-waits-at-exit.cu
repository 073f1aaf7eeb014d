__global__ void k() { printf("a"); }

struct Fin {
  ~Fin() { cudaDeviceSynchronize(); }
};

int main() {
  static Fin f;
  k<<<1, 1>>>();
  return 0;
}
