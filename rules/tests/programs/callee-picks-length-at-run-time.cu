float archive[3 * 1024];
void keep(const char *format, const float *values, int count) {
  if (strcmp(format, "colour") == 0) memcpy(archive, values, count * 3 * sizeof(float));
  else memcpy(archive, values, count * sizeof(float));
}
void keep_colour(const float *values, int count) { memcpy(archive, values, count * 3 * sizeof(float)); }
void run(const float *d, const char *format) {
  float *shades = (float *)malloc(64 * sizeof(float));
  cudaMemcpy(shades, d, 64 * sizeof(float), cudaMemcpyDeviceToHost);
  keep(format, shades, 64);
  keep_colour(shades, 64); //~ out-of-bounds-copy
  free(shades);
}
