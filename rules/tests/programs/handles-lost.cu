void consume(cudaStream_t);
bool load(float *);
void event_lost(cudaStream_t s) {
  cudaEvent_t e;
  cudaEventCreate(&e); //~ leak
  cudaEventRecord(e, s);
}
void borrowed_by_a_library(cublasHandle_t h, float *x) {
  float *packed;
  cudaMalloc(&packed, 256); //~ leak
  cublasStrttp(h, CUBLAS_FILL_MODE_LOWER, 8, x, 8, packed);
}
void program_lost(const char *text, char *ptx) {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, text, "k.cu", 0, nullptr, nullptr); //~ leak
  nvrtcGetPTX(program, ptx);
}
void program_destroyed(const char *text) {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, text, "k.cu", 0, nullptr, nullptr);
  nvrtcDestroyProgram(&program);
}
void handed_on() {
  cudaStream_t s;
  cudaStreamCreate(&s);
  consume(s);
}
CUfunction module_kept_for_its_function(const char *image) {
  CUmodule module;
  CUfunction function;
  cuModuleLoadData(&module, image);
  cuModuleGetFunction(&function, module, "k");
  return function;
}
void early_return(int n) {
  float *d;
  cudaMalloc(&d, 256); //~ leak
  load(d);
  if (n == 0) return;
  cudaFree(d);
}
int errors(int n) {
  float *d;
  cudaMalloc(&d, 256);
  if (n < 0) return -1;
  if (n > 64) { printf("too many\n"); return 0; }
  if (!load(d)) return 0;
  cudaFree(d);
  return 0;
}
cudaStream_t made_on_every_call() {
  static cudaStream_t s;
  static bool ready = false;
  if (!ready) cudaStreamCreate(&s); //~ leak
  return s;
}
cudaStream_t made_once() {
  static cudaStream_t s;
  static bool ready = false;
  if (!ready) { cudaStreamCreate(&s); ready = true; }
  return s;
}
int step(cudaEvent_t);
int gives_up_with_a_vector(cudaStream_t s) {
  std::vector<cudaEvent_t> events(1);
  cudaEventCreate(&events[0]);
  if (int status = step(nullptr)) return status;
  cudaEventDestroy(events[0]);
  return 0;
}
void keeps_its_event(float **result) {
  cudaEvent_t e;
  cudaEventCreate(&e); //~ leak
}
void innocent_caller(float *p) { keeps_its_event(&p); }
void made_in_the_first_round(cudaGraph_t graph, cudaStream_t s, int rounds) {
  cudaGraphExec_t exec;
  bool is_made = false;
  for (int round = 0; round < rounds; round++) {
    if (!is_made) { cudaGraphInstantiate(&exec, graph, 0); is_made = true; }
    cudaGraphLaunch(exec, s);
  }
  if (is_made) cudaGraphExecDestroy(exec);
}
void made_in_the_first_of_many(cudaGraph_t graph, cudaStream_t s) {
  cudaGraphExec_t exec;
  bool is_made = false;
  for (int round = 0; round < 1000; round++) {
    if (!is_made) { cudaGraphInstantiate(&exec, graph, 0); is_made = true; }
    cudaGraphLaunch(exec, s);
  }
  cudaGraphExecDestroy(exec);
}
