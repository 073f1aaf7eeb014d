// A race that needs a picked value to overrun one of the arrays is no race.
extern "C" __global__ __launch_bounds__(128) void cut(const float *in, float *out, int steps) {
  if (steps <= 0) return;
  extern __shared__ char raw[];
  float *dt = (float *)raw, *state = (float *)(raw + 128);
  int t = threadIdx.x;
  for (int e = 0; e < 4; ++e) state[t * 4 + e] = 0.0f;
  if (t < steps) dt[t] = log1pf(in[t]);
  __syncthreads();
  out[t] = state[127 - t] + dt[0];
}
extern "C" __global__ __launch_bounds__(128) void by_element(const float *in, float *out, int steps) {
  extern __shared__ float dt[];
  float *state = &dt[32];
  int t = threadIdx.x;
  state[127 - t] = 0.0f;
  for (int i = t; i < steps; i += 128) dt[i] = in[i];
  __syncthreads();
  out[t] = state[t] + dt[0];
}
extern "C" __global__ __launch_bounds__(128) void no_barrier(const float *in, float *out, int steps) {
  extern __shared__ char raw[];
  float *dt = (float *)raw, *state = (float *)(raw + 128);
  int t = threadIdx.x;
  state[t] = in[t];
  if (t < steps) dt[t] = in[t];
  out[t] = state[(t + 32) % 128]; //~ shared-memory-race
}
