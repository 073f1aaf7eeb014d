struct P {
  float x;

  float len() const { return x * x; }
};

int main() {
  P *d;
  cudaMalloc(&d, sizeof(P));
  return d->len(); //~ host-access-to-device-memory
}
