#include <sizes.h>

__global__ void clear(float* data) { data[0] = 0; }

void sized_by_macros(const float* host) {
  float* device;
  cudaMalloc(&device, FEW * sizeof(float));
  cudaMemcpy(device, host, COUNT * sizeof(float), cudaMemcpyHostToDevice);
  cudaFree(device);
}

void sized_by_the_build(const float* host) {
  float* device;
  cudaMalloc(&device, FEW * sizeof(float));
  cudaMemcpy(device, host, BUILT_COUNT * sizeof(float), cudaMemcpyHostToDevice);
  cudaFree(device);
}

#ifndef SAFE
void switched_on() {
  float* device;
  cudaMalloc(&device, 40);
  device[0] = 1;
  cudaFree(device);
}
#endif

void rule_turned_off() {
  int* device;
  cudaMalloc(&device, 40);
  cudaMemset(device, 1000, 40);
  cudaFree(device);
}

void rule_turned_on() {
  float* device;
  cudaMalloc(&device, 80);
  cudaMemset(device, 0, 80);
  cudaMemcpy(device + 10, device, 40, cudaMemcpyHostToDevice);
  cudaFree(device);
}

void pageable() {
  float host[10];
  clear<<<1, 1>>>(host);
  cudaDeviceSynchronize();
}

void default_stream_waits_for_no_other(float* host) {
  float* device;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, 4);
  clear<<<1, 1, 0, stream>>>(device);
  cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost);
  cudaFree(device);
  cudaStreamDestroy(stream);
}
