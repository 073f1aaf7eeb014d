int main() {
  float *d;
  cudaMalloc(&d, 400);
  delete[] d; //~ mismatched-free
}
