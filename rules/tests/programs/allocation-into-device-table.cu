int main(int c, char **v) {
  int n = atoi(v[1]);
  float **d;
  cudaMalloc(&d, n * sizeof(float *));
  for (int i = 0; i < n; i++)
    cudaMalloc(&d[i], 40); //~ host-access-to-device-memory
}
