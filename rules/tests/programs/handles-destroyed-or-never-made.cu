__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void sample(float *out, cudaTextureObject_t in) { out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x); }
void from_outside(cudaStream_t s) {
  cudaStreamDestroy(s);
  cudaStreamSynchronize(s); //~ invalid-handle
}
void twice() {
  cudaEvent_t e;
  cudaEventCreate(&e);
  cudaEventDestroy(e);
  cudaEventDestroy(e); //~ invalid-handle
}
void never_made(float *d) {
  cudaStream_t s;
  fill<<<1, 32, 0, s>>>(d); //~ invalid-handle
}
void plan_destroyed(cufftComplex *d) {
  cufftHandle plan;
  cufftPlan1d(&plan, 64, CUFFT_C2C, 1);
  cufftDestroy(plan);
  cufftExecC2C(plan, d, d, CUFFT_FORWARD); //~ invalid-handle
}
void library_never_made(float *d) {
  cublasHandle_t h = nullptr;
  float two = 2;
  cublasSscal(h, 8, &two, d, 1); //~ invalid-handle
}
cudaTextureObject_t over(float *d) {
  cudaResourceDesc resource = {};
  cudaTextureDesc sampling = {};
  resource.res.linear.devPtr = d;
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}
void texture_destroyed(float *in, float *out) {
  cudaTextureObject_t texture = over(in);
  cudaDestroyTextureObject(texture);
  sample<<<1, 32>>>(out, texture); //~ invalid-handle
}
void memory_behind_texture(float *out) {
  float *in;
  cudaMalloc(&in, 128);
  cudaMemset(in, 0, 128);
  cudaTextureObject_t texture = over(in);
  cudaFree(in);
  sample<<<1, 32>>>(out, texture); //~ use-after-free
  cudaDestroyTextureObject(texture);
}
void made_again_or_default(float *d, bool side) {
  cudaStream_t s;
  cudaStreamCreate(&s);
  cudaStreamDestroy(s);
  cudaStreamCreate(&s);
  if (!side) { cudaStreamDestroy(s); s = nullptr; }
  fill<<<1, 32, 0, s>>>(d);
  cudaMemsetAsync(d, 0, 4, s);
  if (s) cudaStreamDestroy(s);
}
void arrays_of_streams(float *d, int n) {
  cudaStream_t fixed[4], *many = new cudaStream_t[n];
  for (int i = 0; i < 4; i++) cudaStreamCreate(&fixed[i]);
  for (int i = 0; i < n; i++) cudaStreamCreate(many + i);
  for (int i = 0; i < 64; i++) fill<<<1, 32, 0, fixed[i % 4]>>>(d + 32 * i);
  for (int i = 0; i < n; i++) cudaStreamDestroy(many[i]);
  for (auto s : fixed) cudaStreamDestroy(s);
  delete[] many;
}
