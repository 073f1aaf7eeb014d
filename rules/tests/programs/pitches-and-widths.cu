__global__ void by_width(float *p, int w) { p[blockIdx.x * w + threadIdx.x] = 1; }
__global__ void by_pitch(float *p, size_t pitch) { ((float *)((char *)p + blockIdx.x * pitch))[threadIdx.x] = 1; }
void mixed(float *h, int w, int rows) {
  float *d;
  size_t pitch, row = w * sizeof(float);
  cudaMallocPitch(&d, &pitch, row, rows);
  by_width<<<rows, w>>>(d, w); //~ pitch-misuse
  cudaMemcpy2D(h, row, d, pitch, row, rows, cudaMemcpyDeviceToHost);
  cudaFree(d);
}
void flat_upload(float *h, int w, int rows) {
  float *d;
  size_t pitch, row = w * sizeof(float);
  cudaMallocPitch(&d, &pitch, row, rows);
  cudaMemcpy(d, h, row * rows, cudaMemcpyHostToDevice); //~ pitch-misuse
  cudaMemcpy2D(h, row, d, pitch, row, rows, cudaMemcpyDeviceToHost);
  cudaFree(d);
}
void only_dense(float *h, int w, int rows) {
  float *d;
  size_t pitch, row = w * sizeof(float);
  cudaMallocPitch(&d, &pitch, row, rows);
  by_width<<<rows, w>>>(d, w);
  cudaMemcpy(h, d, row * rows, cudaMemcpyDeviceToHost);
  cudaFree(d);
}
void only_pitched(float *h, int w, int rows) {
  float *d;
  size_t pitch, row = w * sizeof(float);
  cudaMallocPitch(&d, &pitch, row, rows);
  cudaMemcpy(d, h, pitch * rows, cudaMemcpyHostToDevice);
  by_pitch<<<rows, w>>>(d, pitch);
  cudaMemcpy2D(h, row, d, pitch, row, rows, cudaMemcpyDeviceToHost);
  cudaMemcpy(h, d, row, cudaMemcpyDeviceToHost);
  cudaFree(d);
}
void into_array(cudaArray_t array, float *h, int w, int rows) {
  cudaMemcpy2DToArray(array, 0, 0, h, w * sizeof(float), w * sizeof(float), rows, cudaMemcpyHostToDevice);
  cudaMemcpy2DToArray(array, 0, 0, h, w, w * sizeof(float), rows, cudaMemcpyHostToDevice); //~ pitch-misuse
}
