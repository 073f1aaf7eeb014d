int main() {
  int *d;
  cudaMalloc(&d, 40);
  std::cin >> d[0]; //~ host-access-to-device-memory
}
