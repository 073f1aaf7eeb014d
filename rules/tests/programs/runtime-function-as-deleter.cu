#include <map>
#include <string>

struct Pool {
  std::map<std::string, float *> bufs;

  float *get(const std::string &n) { return bufs[n]; }
};

int main() {
  float *d;
  cudaMalloc(&d, 400);
  std::unique_ptr<float, decltype(&cudaFree)> g(d, cudaFree);
  cudaFree(d);
  return 0; //~ double-free
}
