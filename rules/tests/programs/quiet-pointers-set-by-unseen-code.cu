void read(float **p);

int main() {
  float *d = nullptr;
  init_buffers(d);
  cudaMemset(d, 0, 4);
  float *e = nullptr;
  SETUP(e);
  cudaMemset(e, 0, 4);
  Holder h;
  float *g = nullptr;
  h.bind(&g);
  h.run();
  cudaMemset(g, 0, 4);
}
