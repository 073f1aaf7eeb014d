int main() {
  int *d;
  cudaMalloc(&d, 40);
  std::swap(d[0], d[1]); //~ host-access-to-device-memory
}
