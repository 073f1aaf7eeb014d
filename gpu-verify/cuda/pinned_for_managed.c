// Puts pinned memory in the place of managed memory, through the linker's --wrap.
// Both can be used by the host and the GPU, but only managed memory can hang a shared GPU.
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>

enum { CAPACITY = 4096 };
static void* stand_ins[CAPACITY];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int replace_slot(void* old_value, void* new_value) {
  int slot = 0;
  pthread_mutex_lock(&lock);
  while (slot < CAPACITY && stand_ins[slot] != old_value) ++slot;
  if (slot < CAPACITY) stand_ins[slot] = new_value;
  pthread_mutex_unlock(&lock);
  return slot < CAPACITY;
}

cudaError_t __wrap_cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  fputs("gpu-verify: pinned memory stands in for managed memory\n", stderr);
  const cudaError_t status = cudaHostAlloc(pointer, size, cudaHostAllocMapped);
  if (status != cudaSuccess) return status;
  return replace_slot(NULL, *pointer) ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t __real_cudaFree(void* pointer);

cudaError_t __wrap_cudaFree(void* pointer) {
  return pointer && replace_slot(pointer, NULL) ? cudaFreeHost(pointer) : __real_cudaFree(pointer);
}

// Takes the place of the calls that only say where managed memory should live.
cudaError_t gpu_verify_ignore_hint(void) { return cudaSuccess; }
