struct S {
  float *a;
  float *b;
};

int main() {
  S h;
  cudaMalloc(&h.a, 4);
  cudaMalloc(&h.b, 4);
  S *d;
  cudaMalloc(&d, sizeof(S));
  cudaMemcpy(d, &h.a, sizeof(S), cudaMemcpyHostToDevice);
  float *t[2] = {h.a, h.b};
  cudaMemcpy(d, &t[0], 2 * sizeof(float *), cudaMemcpyHostToDevice);
  cudaMemcpy(d, &t, sizeof t, cudaMemcpyHostToDevice);
  cudaFree(h.a);
  cudaFree(h.b);
  cudaFree(d);
}
