__global__ void k(int &r) { r = 1; }

int main() {
  int r = 0;
  k<<<1, 1>>>(r); //~ host-pointer-on-device
  cudaDeviceSynchronize();
}
