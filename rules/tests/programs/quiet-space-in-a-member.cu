struct Vec {
  float* data; int size; bool managed;
  void resize(int n) { size = n; managed = false; cudaMalloc(&data, n * sizeof(float)); }
  void clear() { if (!managed) cudaMemset(data, 0, size * sizeof(float)); else for (int i = 0; i < size; i++) data[i] = 0; }
};
struct Model { Vec v; void step(int n) { if (v.size < n) v.resize(n); v.clear(); } };
void run(Model& m, int n) { m.step(n); }
