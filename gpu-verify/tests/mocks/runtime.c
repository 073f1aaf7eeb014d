// A CUDA runtime on the host, with room for one pinned allocation.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int live_allocations;
static void* pinned;

__attribute__((destructor)) static void report_leaks(void) {
  if (live_allocations > 0 && getenv("MOCK_REPORT_LEAKS")) puts("mock: leak");
}

const char* cudaGetErrorName(cudaError_t status) {
  return status == cudaErrorNoDevice ? "cudaErrorNoDevice" : "cudaErrorInvalidValue";
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* device, int index) {
  *device = (struct cudaDeviceProp){"Mock GPU", 9, 0, getenv("MOCK_HMM") != NULL, 0};
  return getenv("MOCK_NO_GPU") ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = getenv("MOCK_TWO_GPUS") ? 2 : 1;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 13000;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, size_t size) {
  *pointer = malloc(size);
  ++live_allocations;
  return cudaSuccess;
}

// A program that reaches real managed memory fails.
cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) { abort(); }
cudaError_t cuMemAllocManaged(void** pointer, size_t size, unsigned flags) { abort(); }

cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  *pointer = pinned = malloc(size);
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (!pointer) return cudaSuccess;
  --live_allocations;
  return pointer == pinned ? cudaErrorInvalidValue : cudaSuccess;
}

cudaError_t cudaFreeHost(void* pointer) { return pointer == pinned ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaMemset(void* pointer, int value, size_t size) {
  memset(pointer, value, size);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, int kind) {
  memcpy(to, from, size);
  return cudaSuccess;
}
