#include <cstdio>
void inner() {
    float* d;
    cudaMalloc(&d, 40);
    d[1] = 2;
    cudaFree(d);
}
