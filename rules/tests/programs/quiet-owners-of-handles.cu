// Correct ways to own, hand over and release handles and members.
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
struct Ev { cudaEvent_t e = nullptr; Ev() { cudaEventCreate(&e); } Ev(Ev &&o) : e(o.e) { o.e = nullptr; } Ev &operator=(Ev &&o) { std::swap(e, o.e); return *this; } ~Ev() { if (e) cudaEventDestroy(e); } };
void moved() { std::vector<Ev> v; v.emplace_back(); Ev x; Ev y = std::move(x); v.push_back(std::move(y)); cudaEventRecord(v[0].e); }
void unique_owner(float *d) { cudaStream_t s; cudaStreamCreate(&s); std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> g(s, cudaStreamDestroy); fill<<<1,1,0,s>>>(d); }
void shared_owner(float *d) { cudaStream_t s; cudaStreamCreate(&s); std::shared_ptr<CUstream_st> g(s, [](cudaStream_t s) { cudaStreamDestroy(s); }); fill<<<1,1,0,s>>>(d); }
template <class F> struct Defer { F f; ~Defer() { f(); } };
template <class F> Defer<F> defer(F f) { return {f}; }
void deferred(float *d, int n) { cudaEvent_t e; cudaEventCreate(&e); auto g = defer([&] { cudaEventDestroy(e); }); if (n == 0) return; cudaEventRecord(e); }
long as_integer() { cudaStream_t s; cudaStreamCreate(&s); return reinterpret_cast<long>(s); }
void as_void(void **out) { cublasHandle_t h; cublasCreate(&h); *out = (void *)h; }
cudaStream_t per_thread() { thread_local cudaStream_t s = nullptr; if (!s) cudaStreamCreate(&s); return s; }
cublasHandle_t per_device(int dev) { static int init[16] = {0}; static cublasHandle_t h[16]; if (!init[dev]) { cublasCreate(&h[dev]); init[dev] = 1; } return h[dev]; }
void into_map(std::map<int, cufftHandle> &m, int n) { cufftHandle p; cufftPlan1d(&p, n, CUFFT_C2C, 1); m[n] = p; }
void into_queue(std::queue<cudaEvent_t> &q) { cudaEvent_t e; cudaEventCreate(&e); q.push(e); }
void under_a_flag(bool timing, float *d) { cudaEvent_t a, b; if (timing) { cudaEventCreate(&a); cudaEventCreate(&b); } fill<<<1,1>>>(d); if (timing) { cudaEventRecord(a); cudaEventDestroy(a); cudaEventDestroy(b); } }
void own_if_none(cudaStream_t s, float *d) { bool own = s == nullptr; if (own) cudaStreamCreate(&s); fill<<<1,1,0,s>>>(d); if (own) cudaStreamDestroy(s); }
struct G { cudaGraphExec_t x = nullptr; void run(cudaStream_t s, float *d) { cudaGraph_t g; cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); fill<<<1,1,0,s>>>(d); cudaStreamEndCapture(s, &g);
  if (x) { cudaGraphExecUpdateResultInfo r; if (cudaGraphExecUpdate(x, g, &r) != cudaSuccess) { cudaGraphExecDestroy(x); x = nullptr; } } if (!x) cudaGraphInstantiate(&x, g, 0); cudaGraphDestroy(g); cudaGraphLaunch(x, s); } ~G() { if (x) cudaGraphExecDestroy(x); } };
void captures_or_waits(bool graph, cudaStream_t s, float *d, cudaGraph_t *g) { if (graph) cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); fill<<<1,1,0,s>>>(d); if (graph) cudaStreamEndCapture(s, g); else cudaStreamSynchronize(s); cudaDeviceSynchronize(); }
struct Cap { cudaStream_t s; cudaGraph_t *g; Cap(cudaStream_t s, cudaGraph_t *g) : s(s), g(g) { cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); } ~Cap() { cudaStreamEndCapture(s, g); } };
void scoped_capture(cudaStream_t s, float *d, cudaGraph_t *g) { { Cap c(s, g); fill<<<1,1,0,s>>>(d); } cudaStreamSynchronize(s); }
struct Pimpl { struct I; float *p; Pimpl() { cudaMalloc(&p, 4); } float *release() { float *q = p; p = nullptr; return q; } ~Pimpl() { reset(); } void reset() { float *q = std::exchange(p, nullptr); if (q) cudaFree(q); } };
struct Tab { float *a, *b; Tab() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } ~Tab() { for (float *p : {a, b}) cudaFree(p); } };
struct Tab2 { float *a, *b; Tab2() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } ~Tab2() { void *all[] = {a, b}; for (int i = 0; i < 2; i++) cudaFree(all[i]); } };
struct Fn { float *a; std::function<void()> end; Fn() { cudaMalloc(&a, 4); float *p = a; end = [p] { cudaFree(p); }; } ~Fn() { end(); } };
struct Sh { float *a; std::shared_ptr<float> keep; Sh() { cudaMalloc(&a, 4); keep.reset(a, cudaFree); } ~Sh() {} };
struct Sh2 { float *a, *b; std::shared_ptr<float> keep; Sh2() { cudaMalloc(&b, 4); cudaMalloc(&a, 4); keep = std::shared_ptr<float>(a, cudaFree); } ~Sh2() { cudaFree(b); } };
struct Lam { float *a, *b; Lam() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } ~Lam() { auto f = [](float *&p) { cudaFree(p); p = nullptr; }; f(a); f(b); } };
struct Mac { float *a; Mac() { cudaMalloc(&a, 4); } ~Mac() { SAFE_FREE(a); } };
struct Off { char *base; float *view; Off() { cudaMalloc(&base, 400); view = (float *)(base + 4); } ~Off() { cudaFree(base); } };
struct Back { float *p; Back() { cudaMalloc(&p, 400); p += 4; } ~Back() { cudaFree(p - 4); } };
struct Pair { std::pair<cudaEvent_t, cudaEvent_t> e; Pair() { cudaEventCreate(&e.first); cudaEventCreate(&e.second); } ~Pair() { cudaEventDestroy(e.first); cudaEventDestroy(e.second); } };
struct Var { float *a, *b; Var() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } template <class... T> static void drop(T... p) { (cudaFree(p), ...); } ~Var() { drop(a, b); } };
struct Un { union { float *f; void *v; }; Un() { cudaMalloc(&f, 4); } ~Un() { cudaFree(v); } };
struct P3 { cudaPitchedPtr p; P3() { cudaMalloc3D(&p, make_cudaExtent(4, 4, 4)); } ~P3() { cudaFree(p.ptr); } };
struct Int { uintptr_t p; Int() { void *q; cudaMalloc(&q, 4); p = (uintptr_t)q; } ~Int() { cudaFree((void *)(p & ~1ul)); } };
struct Each { std::vector<float *> v; Each() { v.resize(2); cudaMalloc(&v[0], 4); } ~Each() { std::for_each(v.begin(), v.end(), cudaFree); } };
struct Map { std::map<int, cufftHandle> m; void add(int n) { cufftPlan1d(&m[n], n, CUFFT_C2C, 1); } ~Map() { for (auto &[k, p] : m) cufftDestroy(p); } };
struct Sw { float *a, *b; Sw() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } ~Sw() { cudaFree(a); std::swap(a, b); cudaFree(a); } };
float result_waits(cublasHandle_t h, int n) { float *m, r; cudaMallocManaged(&m, 256); cublasSasum(h, n, m, 1, m + 8); r = m[8]; cudaFree(m); return r; }
void waits_for_plan(cufftHandle p, cufftComplex *m) { cufftComplex *h; cudaMallocManaged(&h, 256); cufftExecC2C(p, h, h, CUFFT_FORWARD); cudaStreamSynchronize(0); h[0].x = 1; cudaFree(h); }
void thrust_waits(int n) { float *m; cudaMallocManaged(&m, 256); thrust::fill(thrust::device, m, m + 64, 1); m[0] = 2; thrust::device_vector<float> v(m, m + 64); cudaFree(m); }
void freed_on_default(cudaStream_t s) { float *d; cudaMallocAsync(&d, 256, 0); cudaStream_t t; cudaStreamCreate(&t); fill<<<1,1,0,t>>>(d); cudaFreeAsync(d, 0); cudaStreamDestroy(t); }
struct Ctx { cudaStream_t s; cudaEvent_t e; };
Ctx in_struct() { Ctx c; cudaStreamCreate(&c.s); cudaEventCreate(&c.e); return c; }
std::pair<cudaEvent_t, cudaEvent_t> in_pair() { cudaEvent_t a, b; cudaEventCreate(&a); cudaEventCreate(&b); return {a, b}; }
void by_callback(cudaStream_t s) { cudaEvent_t e; cudaEventCreate(&e); cudaLaunchHostFunc(s, [](void *e) { cudaEventDestroy((cudaEvent_t)e); }, e); }
__device__ cudaTextureObject_t table;
void into_symbol(cudaResourceDesc *r, cudaTextureDesc *t) { cudaTextureObject_t o; cudaCreateTextureObject(&o, r, t, 0); cudaMemcpyToSymbol(table, &o, sizeof o); }
void into_table(cudaResourceDesc *r, cudaTextureDesc *t, cudaTextureObject_t *d, int i) { cudaTextureObject_t o; cudaCreateTextureObject(&o, r, t, 0); cudaMemcpy(d + i, &o, sizeof o, cudaMemcpyHostToDevice); }
void bound_stream(cublasHandle_t h) { cudaStream_t s; cudaStreamCreate(&s); cublasSetStream(h, s); }
void workspace(cublasHandle_t h) { void *w; cudaMalloc(&w, 1 << 20); cublasSetWorkspace(h, w, 1 << 20); }
void described(cusparseSpMatDescr_t *m) { int *r, *c; float *v; cudaMalloc(&r, 4); cudaMalloc(&c, 4); cudaMalloc(&v, 4); cusparseCreateCsr(m, 1, 1, 1, r, c, v, A, B, C, D); }
