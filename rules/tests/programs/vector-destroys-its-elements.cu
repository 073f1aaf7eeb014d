struct Owner {
  float *d;
  Owner() { cudaMalloc(&d, 1024); cudaMemset(d, 0, 1024); }
  Owner(Owner &&other) : d(std::exchange(other.d, nullptr)) {}
  Owner &operator=(Owner &&other) { std::swap(d, other.d); return *this; }
  ~Owner() { cudaFree(d); }
};
#define GO_ON cudaDeviceSynchronize(); cudaMemset(next, 0, 4)
void cleared(float *next) { std::vector<Owner> v; v.emplace_back(); v.clear(); v.emplace_back(); GO_ON; }
void popped(float *next) { std::vector<Owner> v; v.emplace_back(); v.pop_back(); v.emplace_back(); GO_ON; }
void shrunk(float *next) { std::vector<Owner> v; v.emplace_back(); v.emplace_back(); v.resize(1); v.emplace_back(); GO_ON; }
void erased(float *next) { std::vector<Owner> v; v.emplace_back(); v.erase(v.begin()); v.emplace_back(); GO_ON; }
void replaced(float *next) { std::vector<Owner> v; v.emplace_back(); v = std::vector<Owner>(); GO_ON; }
void ended(float *next) { { std::vector<Owner> v; v.emplace_back(); } GO_ON; }
void moved_in(float *next) { std::vector<Owner> v; { Owner one; v.emplace_back(std::move(one)); } cudaMemset(v[0].d, 0, 4); GO_ON; }
void plain_pointers(float *next) { { std::vector<float *> v(1); cudaMalloc(&v[0], 64); } GO_ON; } //~ leak
