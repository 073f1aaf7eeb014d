#include <cstdio>
void comment() {
    float* d;
    cudaMalloc(&d, 40);
    d[0] = 1; // Größe
    cudaFree(d);
}
#include <cstdio>
void literal() {
    float* d;
    cudaMalloc(&d, 40);
    printf("Größe für später: %f", d[0]);
    cudaFree(d);
}
