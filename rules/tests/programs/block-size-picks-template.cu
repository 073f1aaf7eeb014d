template <int THREADS> __global__ void vote(int *total) {
  __shared__ int votes[THREADS];
  int seat = threadIdx.x % THREADS;
  votes[seat] = threadIdx.x + 1;
  if (THREADS == 32) __syncwarp();
  else __syncthreads();
  atomicAdd(total, votes[THREADS - 1 - seat] > 0);
}
int preferred() { const char *text = getenv("NARROW"); return text && atoi(text) ? 32 : 256; }
void chain(int *total) {
  static int threads = 0;
  if (threads == 0) threads = preferred();
  dim3 shape(threads);
  if (threads == 32) vote<32><<<1, shape>>>(total);
  else if (threads == 256) vote<256><<<1, shape>>>(total);
}
void cases(int *total) {
  int threads = preferred();
  dim3 shape(threads);
  switch (threads) {
    case 32: vote<32><<<1, shape>>>(total); break;
    default: vote<256><<<1, shape>>>(total);
  }
}
void bounded(int *total) { int threads = preferred(); dim3 shape(threads); if (threads < 64) vote<32><<<1, shape>>>(total); }

template <int THREADS> __global__ void crowd() { __shared__ int votes[THREADS]; votes[threadIdx.x] = 1; } //~ kernel-out-of-bounds
void swapped() { int threads = preferred(); dim3 shape(threads); if (threads == 256) crowd<32><<<1, shape>>>(); }
