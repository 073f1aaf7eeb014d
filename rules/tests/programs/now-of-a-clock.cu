__global__ void fill(float *p) { p[threadIdx.x] = 1; }
#define TIME(Clock) auto a = Clock::now(); fill<<<1, 64>>>(d); auto b = Clock::now(); report(b - a); cudaDeviceSynchronize()
struct Model { static double time; static double now() { return time; } };
void unseen(float *d) { double a = Sim::now(); fill<<<1, 64>>>(d); double b = Sim::now(); printf("%f", b - a); cudaDeviceSynchronize(); }
void own(float *d) { double a = Model::now(); fill<<<1, 64>>>(d); double b = Model::now(); printf("%f", b - a); cudaDeviceSynchronize(); }
void real(float *d) {
  using Sim = std::chrono::system_clock;
  auto a = Sim::now();
  fill<<<1, 64>>>(d);
  auto b = Sim::now(); //~ unsynced-timing
  printf("%ld", (b - a).count());
  cudaDeviceSynchronize();
}
