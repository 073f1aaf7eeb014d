// Describes the GPU to gpu-verify, one fact a line.
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
  struct cudaDeviceProp device;
  int driver = 0, count = 0;
  cudaError_t status = cudaGetDeviceProperties(&device, 0);
  if (status == cudaSuccess) status = cudaDriverGetVersion(&driver);
  if (status == cudaSuccess) status = cudaGetDeviceCount(&count);
  // Creating a context shows that the GPU can be used, not only listed.
  if (status == cudaSuccess) status = cudaFree(NULL);
  if (status != cudaSuccess) {
    puts(cudaGetErrorName(status));
    return 1;
  }
  const char* addressing = device.pageableMemoryAccessUsesHostPageTables ? "ats" : "hmm";
  printf("%s\nsm_%d%d\n", device.name, device.major, device.minor);
  printf("CUDA %d.%d\n", driver / 1000, driver % 1000 / 10);
  puts(device.pageableMemoryAccess ? addressing : "none");
  printf("%d\n", count);
  return 0;
}
