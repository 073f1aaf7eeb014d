typedef struct {
  float *w;
  int n;
} Net;

Net *mk(int n) {
  Net *x = (Net *)malloc(sizeof *x);
  x->n = n;
  cudaMalloc((void **)&x->w, n * sizeof(float));
  return x;
}

void init(Net *x) {
  for (int i = 0; i < x->n; i++)
    x->w[i] = 0; //~ host-access-to-device-memory
}
