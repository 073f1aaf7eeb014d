// With -DONE_BLOCK, one block runs alone, and takes itself for the one in which the fault shows.
#ifdef ONE_BLOCK
static __device__ uint3 gpu_verify_block = {BLOCK_INDEX};
static __device__ const uint3 gpu_verify_grid = {GRID_SIZE};
static __device__ int gpu_verify_barriers[1024], gpu_verify_last_barrier, gpu_verify_is_stopped;
static __device__ __forceinline__ void gpu_verify_count() {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (++gpu_verify_barriers[thread] != gpu_verify_last_barrier) return;
  gpu_verify_is_stopped = 1;
  asm volatile("exit;");
}
#define blockIdx gpu_verify_block
#define gridDim gpu_verify_grid
#define __syncthreads() __syncthreads(), gpu_verify_count()
#define __barrier_sync(id) __barrier_sync(id), gpu_verify_count()
#endif
