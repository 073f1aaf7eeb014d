// On AMD's GPUs, 64 KiB of shared memory need no opt-in, a block may be 1024 deep, and a warp may have 64 lanes.
__global__ void stage(float *o) { extern __shared__ float s[]; s[threadIdx.x] = 1; o[threadIdx.x] = s[threadIdx.x]; }
__global__ void deep(float *o) { o[threadIdx.z] = 1; }
__global__ void wide(float *o) { float v = o[threadIdx.x]; v += __shfl_down(v, 32, 64); o[threadIdx.x] = v; }
__global__ void per_warp(float *o) {
  __shared__ float part[4];
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = o[threadIdx.x];
  __syncthreads();
  o[threadIdx.x] = part[0];
}
__global__ void in_step(float *o) {
  __shared__ volatile float s[64];
  s[threadIdx.x] = o[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 32) s[threadIdx.x] += s[threadIdx.x + 32];
  o[threadIdx.x] = s[0];
}
__global__ void racy(float *o) {
  __shared__ float s[256];
  s[threadIdx.x] = o[threadIdx.x];
  o[threadIdx.x] = s[255 - threadIdx.x]; //~ shared-memory-race
}
void run(float *d) {
  hipLaunchKernelGGL(stage, dim3(1), dim3(256), 65536, 0, d);
  hipLaunchKernelGGL(deep, dim3(1), dim3(1, 1, 256), 0, 0, d);
  hipLaunchKernelGGL(wide, dim3(1), dim3(64), 0, 0, d);
  hipLaunchKernelGGL(per_warp, dim3(1), dim3(256), 0, 0, d);
  hipLaunchKernelGGL(in_step, dim3(1), dim3(64), 0, 0, d);
  hipLaunchKernelGGL(racy, dim3(1), dim3(256), 0, 0, d);
  deep<<<dim3(1, 100000), 1>>>(d);
  deep<<<1, 2048>>>(d); //~ launch-config
}
