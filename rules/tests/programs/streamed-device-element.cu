int main() {
  float *d;
  cudaMalloc(&d, 40);
  std::cout << "v " << d[0] << std::endl; //~ host-access-to-device-memory
}
