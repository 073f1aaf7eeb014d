__global__ void unguarded(float *o) { o[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
#define RUN(kernel) float *o; cudaMalloc(&o, n * sizeof(float)); kernel<<<(n + 255) / 256, 256>>>(o); cudaFree(o)
void tested(int n) { if (n % 256) return; RUN(unguarded); }
void masked(int n) { if (n & 255) return; RUN(unguarded); }
void thrown(int n) { if (n % 256 != 0) throw 1; RUN(unguarded); }
void nested(size_t n) { if (n % 1024 == 0) { RUN(unguarded); } }
void rounded(int n) { if (n / 256 * 256 != n) return; RUN(unguarded); }
void positive(int n) { if (n % 256 > 0) return; RUN(unguarded); }
void asserted(int n) { assert(n % 256 == 0); RUN(unguarded); }
void both(int n) { assert(n > 0 && n % 256 == 0 && "whole blocks"); RUN(unguarded); }
void checked(int n) { TORCH_CHECK(n % 256 == 0, "whole blocks"); RUN(unguarded); }
void logged(int n) { CHECK_EQ(n % 256, 0); RUN(unguarded); }
void streamed(int n) { CHECK(n % 256 == 0) << "whole blocks"; RUN(unguarded); }
bool is_whole(int n) { return n % 256 == 0; }
void helper(int n) { if (!is_whole(n)) return; RUN(unguarded); }

__global__ void overrun(float *o) { o[blockIdx.x * blockDim.x + threadIdx.x] = 1; } //~ kernel-out-of-bounds
void untested(int n) { RUN(overrun); }
__global__ void overrun_too(float *o) { o[blockIdx.x * blockDim.x + threadIdx.x] = 1; } //~ kernel-out-of-bounds
void another(int n, int m) { assert(m % 256 == 0); RUN(overrun_too); }
__global__ void overrun_by_pairs(float *o) { o[blockIdx.x * blockDim.x + threadIdx.x] = 1; } //~ kernel-out-of-bounds
void weak(int n) { if (n % 2) return; RUN(overrun_by_pairs); }
