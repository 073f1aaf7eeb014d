__global__ void fill(float *p) { p[threadIdx.x] = 1; }
#define FILLED(a, s) cudaStream_t s; cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking); float *a; cudaMalloc(&a, 1024); fill<<<1, 256, 0, s>>>(a)
void runtime(float *remote) { FILLED(a, s); cudaMemcpyPeer(remote, 1, a, 0, 1024); cudaFree(a); cudaStreamDestroy(s); }
void driver(CUdeviceptr remote, CUcontext to, CUcontext from) { FILLED(a, s); cuMemcpyPeer(remote, to, (CUdeviceptr)a, from, 1024); cudaFree(a); cudaStreamDestroy(s); }
void later_work(float *remote) { FILLED(a, s); cudaMemcpyPeer(a, 0, remote, 1, 1024); fill<<<1, 256, 0, s>>>(a); cudaFree(a); cudaStreamDestroy(s); }
void plain(float *remote) { FILLED(a, s); cudaMemcpy(remote, a, 1024, cudaMemcpyDeviceToDevice); cudaFree(a); cudaStreamDestroy(s); } //~ stream-race
void async(float *remote) { FILLED(a, s); cudaMemcpyPeerAsync(remote, 1, a, 0, 1024, 0); cudaFree(a); cudaStreamDestroy(s); } //~ stream-race
