int main() {
  float *d;
  cudaMalloc(&d, 40);
  std::ifstream f("x");
  f.read((char *)d, 40); //~ host-access-to-device-memory
}
