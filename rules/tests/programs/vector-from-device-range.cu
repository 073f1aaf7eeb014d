int main() {
  float *d;
  cudaMalloc(&d, 40);
  std::vector<float> h(d, d + 10); //~ host-access-to-device-memory
}
