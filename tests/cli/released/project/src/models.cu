namespace pool {
void* take(size_t bytes);
void give(void* memory);
}
void reserve(float** memory, size_t bytes);
void upload(void* to, const void* from, size_t bytes, cudaStream_t stream);
void wait_for(cudaStream_t stream);

void given_twice() {
  void* device = pool::take(40);
  pool::give(device);
  pool::give(device);
}

void too_much(const float* host, cudaStream_t stream) {
  float* device;
  reserve(&device, 40);
  upload(device, host, 80, stream);
  wait_for(stream);
  pool::give(device);
}
