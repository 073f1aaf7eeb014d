// The toolkit declares these only for GPUs before Volta.
#define OLD_SHUFFLE(name)                                                      \
  template <class T> __device__ T name(T value, int lane, int width = 32) {    \
    return name##_sync(__activemask(), value, lane, width);                    \
  }
OLD_SHUFFLE(__shfl)
OLD_SHUFFLE(__shfl_up)
OLD_SHUFFLE(__shfl_down)
OLD_SHUFFLE(__shfl_xor)
#undef OLD_SHUFFLE
