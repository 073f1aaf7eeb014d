#define CUDA_API_PER_THREAD_DEFAULT_STREAM
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
void blocking() { float *d; cudaMalloc(&d, 256); cudaStream_t s; cudaStreamCreate(&s); fill<<<1, 64>>>(d); fill<<<1, 64, 0, s>>>(d); cudaFree(d); cudaStreamDestroy(s); } //~ stream-race
