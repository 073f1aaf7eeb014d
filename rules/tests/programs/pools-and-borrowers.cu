static std::multimap<size_t, void *> cache;
static std::map<void *, size_t> sizes;
void *take(size_t bytes) {
  void *block;
  auto found = cache.lower_bound(bytes);
  if (found != cache.end()) {
    block = found->second;
    cache.erase(found);
  } else {
    cudaMalloc(&block, bytes);
  }
  sizes[block] = bytes;
  return block;
}
void give_back(void *block) {
  if (cache.size() > 64) cudaFree(block);
  else cache.insert(std::make_pair(sizes[block], block));
}
void sizes_carry_through(const float *host, int n) {
  float *d = (float *)take(n); //~ size-in-elements
  cudaMemcpy(d, host, n * sizeof(float), cudaMemcpyHostToDevice);
  give_back(d);
}
void spaces_carry_through(int n) {
  float *d = (float *)take(n * sizeof(float));
  d[0] = 1; //~ host-access-to-device-memory
  give_back(d);
}
void one_is_forgotten(int n) {
  void *matrix = take(n);
  void *inverse = take(n); //~ leak
  solver_invert(matrix, inverse);
  give_back(matrix);
}
void one_may_be_adopted(int n) {
  void *matrix = take(n), *workspace = take(n);
  solver_adopt(workspace);
  solver_invert(matrix, workspace);
  give_back(matrix);
}
void block_may_be_in_use(float **out, cudaStream_t stream) {
  *out = (float *)take(sizeof(float));
  cudaMemset(*out, 0, sizeof(float)); //~ wrong-stream
}
