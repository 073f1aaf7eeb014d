// The message of a check that we cannot see is made only on failure.
#define STREAMED(call) ASSERT_EQ(call, cudaSuccess) << cudaGetErrorName(call)
#define PASSED(call) REQUIRE_MESSAGE(call == cudaSuccess, cudaGetErrorName(call))
#define WRAPPED(call) do { EXPECT_TRUE(call == cudaSuccess) << "failed: " << cudaGetErrorString(call); } while (0)
#define SEEN(call) if ((call) != cudaSuccess) puts(cudaGetErrorName(call))
#define TWICE(call) call; call
void streamed() { int *p; STREAMED(cudaMalloc(&p, 4)); STREAMED(cudaFree(p)); }
void passed() { int *p; PASSED(cudaMalloc(&p, 4)); PASSED(cudaFree(p)); }
void wrapped() { int *p; WRAPPED(cudaMalloc(&p, 4)); WRAPPED(cudaFree(p)); }
void seen() { int *p; SEEN(cudaMalloc(&p, 4)); SEEN(cudaFree(p)); }
void written_twice(int *p) { STREAMED(cudaFree(p)); STREAMED(cudaFree(p)); } //~ double-free
void made_twice(int *p) { TWICE(cudaFree(p)); } //~ double-free
