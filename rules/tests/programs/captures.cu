__global__ void fill(float *p) { p[threadIdx.x] = 1; }
void waits(cudaStream_t s, float *d, cudaGraph_t *graph) {
  cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
  fill<<<1, 32, 0, s>>>(d);
  cudaStreamSynchronize(s); //~ capture-violation
  cudaStreamEndCapture(s, graph);
}
void relaxed_and_async(cudaStream_t s, float **kept, cudaGraph_t *graph) {
  float *d;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
  cudaMalloc(kept, 128);
  cudaMallocAsync(&d, 128, s);
  fill<<<1, 32, 0, s>>>(d);
  cudaFreeAsync(d, s);
  cudaStreamEndCapture(s, graph);
}
void blocking_copy(float *d, float *h, cudaGraph_t *graph) {
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemcpy(d, h, 128, cudaMemcpyHostToDevice); //~ capture-violation
  cudaStreamEndCapture(s, graph);
  cudaStreamDestroy(s);
}
void forks(cudaStream_t s, cudaStream_t side, cudaEvent_t e, float *d, cudaGraph_t *graph, bool joins) {
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(e, s);
  cudaStreamWaitEvent(side, e);
  fill<<<1, 32, 0, side>>>(d);
  cudaEventRecord(e, side);
  cudaStreamWaitEvent(s, e);
  cudaStreamEndCapture(s, graph);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(e, s);
  cudaStreamWaitEvent(side, e);
  fill<<<1, 32, 0, side>>>(d);
  cudaStreamEndCapture(s, graph + 1); //~ capture-violation
}
void freed_before_replay(cudaStream_t s) {
  float *d;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaMalloc(&d, 128);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  fill<<<1, 32, 0, s>>>(d); //~ capture-violation
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&exec, graph, 0);
  cudaGraphDestroy(graph);
  cudaFree(d);
  cudaGraphLaunch(exec, s);
  cudaGraphExecDestroy(exec);
}
struct Cached {
  float *scratch;
  int room;
  void step(cudaStream_t s, int n) {
    if (n > room) { cudaFree(scratch); cudaMalloc(&scratch, n * sizeof(float)); room = n; }
    fill<<<1, 32, 0, s>>>(scratch);
  }
  void warmed_up(cudaStream_t s, int n, cudaGraph_t *graph) {
    step(s, n);
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    step(s, n);
    cudaStreamEndCapture(s, graph);
  }
};
void wait_unless_capturing(cudaStream_t s) {
  cudaStreamCaptureStatus status;
  cudaStreamIsCapturing(s, &status);
  if (status == cudaStreamCaptureStatusNone) cudaStreamSynchronize(s);
}
void asks(cudaStream_t s, cudaGraph_t *graph) {
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  wait_unless_capturing(s);
  cudaStreamEndCapture(s, graph);
}
