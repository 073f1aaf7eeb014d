__global__ void step(int* p) { --*p; }
int main() {
  int* p; cudaMalloc(&p, 4);
  cudaGraph_t g; cudaGraphCreate(&g, 0);
  cudaStream_t s; cudaStreamCreate(&s);
  cudaStreamBeginCaptureToGraph(s, g, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal);
  step<<<1, 1, 0, s>>>(p);
  cudaStreamEndCapture(s, nullptr);
  cudaGraphExec_t e; cudaGraphInstantiate(&e, g, 0);
  cudaMemset(p, 0, 4);
  cudaGraphLaunch(e, 0); cudaDeviceSynchronize(); cudaFree(p);
}
