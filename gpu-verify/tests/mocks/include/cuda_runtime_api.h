#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef enum { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorNoDevice } cudaError_t;
enum { cudaMemcpyDeviceToHost, cudaHostAllocMapped, cudaMemAttachGlobal };
struct cudaDeviceProp {
  const char* name;
  int major, minor, pageableMemoryAccess, pageableMemoryAccessUsesHostPageTables;
};

const char* cudaGetErrorName(cudaError_t status);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* device, int index);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaMalloc(void** pointer, size_t size);
cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags);
cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaMemset(void* pointer, int value, size_t size);
cudaError_t cudaMemcpy(void* to, const void* from, size_t size, int kind);
cudaError_t cuMemAllocManaged(void** pointer, size_t size, unsigned flags);
