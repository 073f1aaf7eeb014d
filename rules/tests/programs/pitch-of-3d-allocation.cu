int main() {
  cudaPitchedPtr p;
  cudaMalloc3D(&p, make_cudaExtent(16 * sizeof(float), 4, 4));
  float *f = (float *)p.ptr;
  float h[16] = {};
  cudaMemcpy(f + p.pitch, h, 64, cudaMemcpyHostToDevice); //~ sizeof-scaled-offset
}
