struct P {
  float x;

  float len() const { return x * x; } //~ host-access-to-device-memory
};

int main() {
  P *d;
  cudaMalloc(&d, sizeof(P));
  return d->len();
}
