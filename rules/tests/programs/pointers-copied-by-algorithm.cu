#define TWO(made) float *made[2], *kept[2]; cudaMalloc(&made[0], 1024); cudaMalloc(&made[1], 1024)
#define FREE(kept) cudaFree(kept[0]); cudaFree(kept[1])
void copied() { TWO(made); std::copy(made, made + 2, kept); FREE(kept); }
void counted() { TWO(made); std::copy_n(made, 2, kept); FREE(kept); }
void moved() { TWO(made); std::move(made, made + 2, kept); FREE(kept); }
void mapped() { TWO(made); std::transform(made, made + 2, kept, [](float *p) { return p; }); FREE(kept); }
void by_thrust() { TWO(made); thrust::copy(made, made + 2, kept); FREE(kept); }
void bytes() { TWO(made); memcpy(kept, made, sizeof made); FREE(kept); }
void sorted() { TWO(made); std::sort(made, made + 2); FREE(made); }
void reversed() { TWO(made); std::reverse(made, made + 2); FREE(made); }
void thrust_sorted() { TWO(made); thrust::sort(made, made + 2); FREE(made); }
void c_sorted() { TWO(made); qsort(made, 2, sizeof(float *), by_address); FREE(made); }
void found() { TWO(made); cudaFree(*std::min_element(made, made + 2)); cudaFree(*std::max_element(made, made + 2)); }
void refilled() { TWO(made); FREE(made); std::fill(made, made + 2, nullptr); FREE(made); }
void lost() { float *d; float a[2] = {}, b[2]; cudaMalloc(&d, 1024); std::copy(a, a + 2, b); } //~ leak
