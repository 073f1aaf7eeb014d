int main() {
  float *d;
  cudaMalloc(&d, 400);
  auto t = std::make_pair(d, 100);
  auto [p, n] = t;
  p[0] = 1; //~ host-access-to-device-memory
}
