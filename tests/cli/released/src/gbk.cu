#include <cstdio>
void gbk_comment() {
    float* d;
    cudaMalloc(&d, 40);
    /* 在设备上 */ d[0] = 1; // 分配内存并复制数据誠
    cudaFree(d);
}
#include <cstdio>
void gbk_literal() {
    float* d;
    cudaMalloc(&d, 40);
    printf("设备上的数据 %f", d[0]);
    cudaFree(d);
}
