constexpr unsigned LAST = ~0u >> 27, BEYOND = ~0u >> 26;
constexpr unsigned QUOTIENT = (0u - 1) / 0x8000000, NARROWED = (unsigned char)287;
enum : unsigned { MASK = -1u % 32 };
template <unsigned N> __global__ void upto() { __shared__ float s[32]; if (threadIdx.x <= N) s[threadIdx.x] = 1; }
__global__ void last() { __shared__ float s[32]; if (threadIdx.x <= LAST) s[threadIdx.x] = 1; }
__global__ void sized() { __shared__ float s[LAST + 1]; s[threadIdx.x] = 1; }
__global__ void beyond() { __shared__ float s[32]; if (threadIdx.x <= BEYOND) s[threadIdx.x] = 1; } //~ kernel-out-of-bounds
void run() {
  last<<<1, 64>>>(); sized<<<1, 32>>>(); beyond<<<1, 64>>>();
  upto<QUOTIENT><<<1, 64>>>(); upto<NARROWED><<<1, 64>>>(); upto<MASK><<<1, 64>>>();
}
