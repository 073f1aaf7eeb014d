struct Shape { __host__ __device__ virtual float area() const { return 1; } };
__global__ void measure(const Shape *shape, float *out) { *out = shape->area(); }
__global__ void construct(Shape *place) { new (place) Shape(); }
__host__ __device__ float twice(float x) { return 2 * x; }
__global__ void apply(float (*f)(float), float *out) { *out = f(1); }
void copied(float *out) {
  Shape shape, *d;
  cudaMalloc(&d, sizeof shape);
  cudaMemcpy(d, &shape, sizeof shape, cudaMemcpyHostToDevice);
  measure<<<1, 1>>>(d, out); //~ host-pointer-on-device
  cudaFree(d);
}
void constructed(float *out) {
  Shape *d;
  cudaMalloc(&d, sizeof(Shape));
  construct<<<1, 1>>>(d);
  measure<<<1, 1>>>(d, out);
  cudaFree(d);
}
void function(float *out) {
  apply<<<1, 1>>>(twice, out); //~ host-pointer-on-device
}
