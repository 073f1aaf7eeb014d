__global__ void stage(float *o) { extern __shared__ float s[]; s[threadIdx.x] = 1; o[threadIdx.x] = s[threadIdx.x]; }
__global__ void deep(float *o) { o[threadIdx.z] = 1; }
__global__ void per_warp(float *o) {
  __shared__ float part[4];
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = o[threadIdx.x]; //~ kernel-out-of-bounds
}
void run(float *d) {
  stage<<<1, 256, 65536>>>(d); //~ launch-config
  deep<<<1, dim3(1, 1, 256)>>>(d); //~ launch-config
  deep<<<dim3(1, 100000), 1>>>(d); //~ launch-config
  per_warp<<<1, 256>>>(d);
  cudaDeviceSynchronize();
}
