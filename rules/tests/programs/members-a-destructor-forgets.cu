template <class T> T *allocate(int n) { T *p; cudaMalloc(&p, n * sizeof(T)); return p; }
template <class T> void release(T *&p) { if (p) cudaFree(p); p = nullptr; }
struct Direct {
  float *kept, *lost;
  cudaEvent_t done;
  std::vector<cudaStream_t> streams;
  void init(int n) {
    cudaMalloc(&kept, n * sizeof(float));
    cudaMalloc(&lost, n * sizeof(float)); //~ leak
    cudaEventCreate(&done); //~ leak
    streams.resize(n);
    for (auto &s : streams) cudaStreamCreate(&s); //~ leak
  }
  ~Direct() { release(kept); }
};
struct ThroughHelper {
  float *kept;
  float *lost;
  ThroughHelper(int n) : kept(allocate<float>(n)), lost(allocate<float>(n)) {} //~ leak
  ~ThroughHelper() { cudaFree(kept); }
};
struct Growing {
  float *items = nullptr;
  void resize(int n) {
    cudaFree(items);
    cudaMalloc(&items, n * sizeof(float)); //~ leak
  }
  float *data() { return items; }
  ~Growing() {}
};
struct Whole {
  float *table[4], *first, *alias;
  std::vector<cudaEvent_t> events;
  Whole() {
    for (int i = 0; i < 4; i++) cudaMalloc(&table[i], 4);
    cudaMalloc(&first, 4);
    alias = first;
    cudaEvent_t e;
    cudaEventCreate(&e);
    events.push_back(e);
  }
  ~Whole() {
    for (float *p : table) cudaFree(p);
    cudaFree(alias);
    std::for_each(events.begin(), events.end(), [](cudaEvent_t e) { cudaEventDestroy(e); });
  }
};
struct ClosedByItsUser {
  float *items;
  void open() { cudaMalloc(&items, 4); }
  void close() { cudaFree(items); }
  ~ClosedByItsUser() {}
};
struct View {
  float *items;
  View() { cudaMalloc(&items, 4); }
  ~View() {}
};
struct Owner {
  View view;
  ~Owner() { cudaFree(view.items); }
};
struct Base {
  float *items;
  virtual ~Base() { cudaFree(items); }
};
struct Derived : Base {
  Derived() { cudaMalloc(&items, 4); }
  ~Derived() {}
};
struct Only {
  cublasHandle_t blas;
  Only() { cublasCreate(&blas); }
  ~Only() {}
  static Only &get() { static Only only; return only; }
};
