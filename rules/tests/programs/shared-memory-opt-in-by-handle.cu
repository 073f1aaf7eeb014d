__global__ void stage(float *o) { extern __shared__ float s[]; s[threadIdx.x] = 1; o[threadIdx.x] = s[threadIdx.x]; }
void run(float *d) {
  cudaKernel_t handle;
  cudaGetKernel(&handle, stage);
  cudaKernelSetAttributeForDevice(handle, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536, 0);
  stage<<<1, 256, 65536>>>(d);
}
