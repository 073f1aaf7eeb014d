__global__ void fill(float *p) { p[threadIdx.x] = 1; }
float read_too_soon(cublasHandle_t h) {
  float *m, two = 2;
  cudaMallocManaged(&m, 256);
  cublasSscal(h, 64, &two, m, 1);
  float first = m[0]; //~ missing-sync-before-read
  cudaFree(m);
  return first;
}
float result_waits(cublasHandle_t h) {
  float *m, norm;
  cudaMallocManaged(&m, 256);
  fill<<<1, 64>>>(m);
  cublasSnrm2(h, 64, m, 1, &norm);
  norm += m[0];
  cudaFree(m);
  return norm;
}
void handle_left_on_default(float *d, bool binds) {
  cudaStream_t s;
  cublasHandle_t h;
  float two = 2, *own;
  cudaMalloc(&own, 256);
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
  cublasCreate(&h);
  fill<<<1, 64, 0, s>>>(own);
  cublasSscal(h, 64, &two, own, 1); //~ stream-race
  cudaDeviceSynchronize();
  cublasSetStream(h, s);
  fill<<<1, 64, 0, s>>>(own);
  cublasSscal(h, 64, &two, own, 1);
  cublasDestroy(h);
  cudaStreamDestroy(s);
  cudaFree(own);
}
void sizes(cublasHandle_t h, float *b, float *c, int m, int k) {
  float *a, *small, one = 1;
  cudaMalloc(&a, 32 * sizeof(float));
  cudaMalloc(&small, 16 * sizeof(float));
  cudaMemset(a, 0, 32 * sizeof(float));
  cublasSgemm(h, CUBLAS_OP_T, CUBLAS_OP_N, 8, 8, 4, &one, a, 4, b, 4, &one, c, 8);
  cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 4, &one, b, 4, b, 4, &one, c, 8); //~ pitch-misuse
  cublasScopy(h, 32, a, 1, small, 1); //~ out-of-bounds-copy
  cudaFree(a);
  cudaFree(small);
}
void restore(cublasHandle_t h);
void mode_set_elsewhere(cublasHandle_t h, float *d) {
  float two = 2;
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  restore(h);
  cublasSscal(h, 64, &two, d, 1);
}
void saved_before_the_download(float *d, long file, long space, rmm::cuda_stream_view s) {
  float *h;
  cudaMallocHost(&h, 256);
  cudaMemcpyAsync(h, d, 256, cudaMemcpyDeviceToHost, s);
  H5Dwrite(file, 0, space, space, 0, h); //~ missing-sync-before-read
  s.synchronize();
  MPI_Send(h, 64, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
  cudaFreeHost(h);
}
void every_range(thrust::device_vector<float> &v) {
  float h[64] = {};
  thrust::transform(thrust::device, v.begin(), v.end(), h, v.begin(), thrust::plus<float>()); //~ host-pointer-on-device
  thrust::copy(v.begin(), v.end(), h);
}
float neither_call_waits(float *d, cudaStream_t s, int device) {
  float *pinned, own[64];
  curandGenerator_t on_host;
  curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT);
  cudaMallocHost(&pinned, 256);
  cudaMemcpyAsync(pinned, d, 256, cudaMemcpyDeviceToHost, s);
  curandGenerateUniform(on_host, own, 64);
  cudaSetDevice(device);
  float first = pinned[0]; //~ missing-sync-before-read
  curandDestroyGenerator(on_host);
  cudaFreeHost(pinned);
  return first;
}
namespace own { struct CUDAStream { int id; }; }
void namesake_of_a_stream(float *d, own::CUDAStream &log) { fill<<<1, 64>>>(d); }
