// Only an external record becomes a node that the host can wait for.
__global__ void set(float *p) { p[threadIdx.x] = 1; }
#define REPLAY(record)                                      \
  float *h; cudaMallocHost(&h, 1024);                       \
  cudaStream_t s; cudaStreamCreate(&s);                     \
  cudaEvent_t e; cudaEventCreate(&e);                       \
  cudaGraph_t g; cudaGraphExec_t x;                         \
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);   \
  set<<<1, 256, 0, s>>>(h);                                 \
  record;                                                   \
  cudaStreamEndCapture(s, &g);                              \
  cudaGraphInstantiate(&x, g, 0);                           \
  cudaGraphLaunch(x, s)
#define END cudaFreeHost(h); cudaStreamDestroy(s); cudaEventDestroy(e); cudaGraphDestroy(g); cudaGraphExecDestroy(x)
void runtime() { REPLAY(cudaEventRecordWithFlags(e, s, cudaEventRecordExternal)); cudaEventSynchronize(e); printf("%f", h[0]); END; }
void driver() { REPLAY(cuEventRecordWithFlags(e, s, CU_EVENT_RECORD_EXTERNAL)); cuEventSynchronize(e); printf("%f", h[0]); END; }
void given(unsigned flags) { REPLAY(cudaEventRecordWithFlags(e, s, flags)); cudaEventSynchronize(e); printf("%f", h[0]); END; }
void other_stream() { REPLAY(cudaEventRecordWithFlags(e, s, cudaEventRecordExternal)); cudaStream_t t; cudaStreamCreate(&t); cudaStreamWaitEvent(t, e); cudaStreamSynchronize(t); cudaStreamDestroy(t); printf("%f", h[0]); END; }
void no_wait() { REPLAY(cudaEventRecordWithFlags(e, s, cudaEventRecordExternal)); printf("%f", h[0]); END; } //~ missing-sync-before-read
void internal() { REPLAY(cudaEventRecord(e, s)); cudaEventSynchronize(e); printf("%f", h[0]); END; } //~ missing-sync-before-read
