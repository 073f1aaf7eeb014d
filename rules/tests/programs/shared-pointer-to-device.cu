int main() {
  float *d;
  cudaMalloc(&d, 400);
  std::shared_ptr<float> s(d, [](float *p) { cudaFree(p); });
  s.get()[0] = 1; //~ host-access-to-device-memory
}
