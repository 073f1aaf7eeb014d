using namespace std::chrono;
using Clock = steady_clock;

__global__ void k(int *a) { a[0] = 1; }

int main() {
  int *d;
  cudaMalloc(&d, 4);
  auto a = Clock::now();
  k<<<1, 1>>>(d);
  auto b = Clock::now(); //~ unsynced-timing
  printf("%ld", duration_cast<microseconds>(b - a).count());
  cudaFree(d);
}
