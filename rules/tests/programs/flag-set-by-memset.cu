// Any value but zero raises a flag.
__global__ void above(const int *flag, float *p) { if (*flag > 0) p[threadIdx.x] = 0; }
__global__ void truth(const int *flag, float *p) { if (flag[threadIdx.x]) p[threadIdx.x] = 0; }
__global__ void negated(const int *flag, float *p) { if (!*flag) return; p[threadIdx.x] = 0; }
__global__ void chosen(const int *flag, float *p) { p[threadIdx.x] = *flag ? 1 : 0; }
__global__ void equals(const int *flag, float *p) { if (*flag == 1) p[threadIdx.x] = 0; }
__global__ void factor(const int *flag, float *p) { if (*flag) p[threadIdx.x] *= *flag; }
#define FLAGS(f) int *f; cudaMalloc(&f, 64 * sizeof(int))
void when_above(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); above<<<1, 64>>>(f, p); cudaFree(f); }
void when_true(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); truth<<<1, 64>>>(f, p); cudaFree(f); }
void when_negated(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); negated<<<1, 64>>>(f, p); cudaFree(f); }
void when_chosen(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); chosen<<<1, 64>>>(f, p); cudaFree(f); }
void when_equal(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); equals<<<1, 64>>>(f, p); cudaFree(f); } //~ memset-value
void as_factor(float *p) { FLAGS(f); cudaMemset(f, 1, 64 * sizeof(int)); factor<<<1, 64>>>(f, p); cudaFree(f); } //~ memset-value
