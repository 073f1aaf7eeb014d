class Image {
  float *pixels;
  size_t pitch;

public:
  void create(int width, int height) { cudaMallocPitch(&pixels, &pitch, width * sizeof(float), height); }

  void row(int y, float *out, int width) {
    cudaMemcpy(out, pixels + y * pitch, width * sizeof(float), cudaMemcpyDeviceToHost); //~ sizeof-scaled-offset
  }
};
