__global__ void same(const int *slots, int *out, int total) {
  __shared__ int ring[32];
  int lane = threadIdx.x, slot = -1;
  if (lane < total) { int raw = slots[lane]; if (raw != -7) slot = raw; }
  ring[lane] = slot;
  __syncwarp();
  out[threadIdx.y * 32 + lane] = ring[0];
}
__global__ void flat(const int *slots, int *out) {
  __shared__ int ring[32];
  ring[threadIdx.x % 32] = slots[threadIdx.x % 32];
  __syncwarp();
  out[threadIdx.x] = ring[31 - threadIdx.x % 32];
}
__global__ void different(const int *slots, int *out) {
  __shared__ int ring[32];
  ring[threadIdx.x] = slots[threadIdx.y * 32 + threadIdx.x]; //~ shared-memory-race
  __syncwarp();
  out[threadIdx.y * 32 + threadIdx.x] = ring[0];
}
__global__ void first_warp_only(const int *slots, int *out) {
  __shared__ int ring[32];
  if (threadIdx.y == 0) ring[threadIdx.x] = slots[threadIdx.x];
  __syncwarp();
  out[threadIdx.y * 32 + threadIdx.x] = ring[0]; //~ shared-memory-race
}
void run(const int *slots, int *out, int total) {
  same<<<1, dim3(32, 4)>>>(slots, out, total);
  flat<<<1, 128>>>(slots, out);
  different<<<1, dim3(32, 4)>>>(slots, out);
  first_warp_only<<<1, dim3(32, 4)>>>(slots, out);
}
