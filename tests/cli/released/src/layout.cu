// Faults in layouts that a formatter changes.
void joined(const float* h) {
    float* d; cudaMalloc(&d, 10 * sizeof(float));
    for (int i = 0; i < 10; i++) { d[i] = h[i]; }
    cudaFree(d);
}

void split(const float* values_on_the_host) {
    float* d;
    cudaMalloc(&d, 10 * sizeof(float));
    cudaMemcpy(
        &d,
        values_on_the_host,
        10 * sizeof(float),
        cudaMemcpyHostToDevice);
    cudaFree(d);
}

void wide(float a_rather_long_name_for_a_scale, float another_long_name_for_an_offset) {
    float* d;
    cudaMalloc(&d, 10 * sizeof(float));
    d[0] = a_rather_long_name_for_a_scale * a_rather_long_name_for_a_scale + another_long_name_for_an_offset;
    cudaFree(d);
}
