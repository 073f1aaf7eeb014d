int main() {
  std::vector<float *> v;
  for (int i = 0; i < 3; i++) {
    float *d;
    cudaMalloc(&d, 40);
    v.emplace_back(d);
  }
  v[0][0] = 1; //~ host-access-to-device-memory
}
