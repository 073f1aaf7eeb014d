void same_line() {
  float* d;
  cudaMalloc(&d, 40);
  d[0] = 1;  // cuda-lint: ignore[host-access-to-device-memory] a reason
  cudaFree(d);
}

void next_statement() {
  float* d;
  cudaMalloc(&d, 40);
  // cuda-lint: ignore[memory-spaces]
  cudaMemcpy(
      &d, "text", 4, cudaMemcpyHostToDevice);
  cudaFree(d);
}

void every_rule() {
  float* d;
  cudaMalloc(&d, 40);
  d[0] = 1;  /* cuda-lint: ignore[all] */
  cudaFree(d);
}

void nolint() {
  float* d;
  cudaMalloc(&d, 40);
  d[0] = 1;  // NOLINT(bugprone-other, cuda-lint-host-access-to-device-memory)
  cudaFree(d);
}

void nolint_next_line() {
  float* d;
  cudaMalloc(&d, 40);
  // NOLINTNEXTLINE(cuda-lint-*)
  d[0] = 1;
  cudaFree(d);
}

void nolint_range() {
  float* d;
  cudaMalloc(&d, 40);
  // NOLINTBEGIN(cuda-lint-host-access-to-device-memory)
  d[0] = 1;
  // NOLINTEND(cuda-lint-host-access-to-device-memory)
  cudaFree(d);
}

void for_another_tool() {
  float* d;
  cudaMalloc(&d, 40);
  d[0] = 1;  // NOLINT
  cudaFree(d);
}

void unused() {
  float* d;
  cudaMalloc(&d, 40);
  // cuda-lint: ignore[leak]
  cudaMemset(d, 0, 40);
  cudaFree(d);
}
