// RMM, and the streams of libcu++. The `__model_` functions are in the API table.

namespace cuda {

struct stream_ref {
  cudaStream_t stream;
  stream_ref() : stream(nullptr) {}
  stream_ref(cudaStream_t stream) : stream(stream) {}
  cudaStream_t get() const { return stream; }
  void sync() const { cudaStreamSynchronize(stream); }
};

}  // namespace cuda

// With a memory resource of the caller's, no constructor matches and the memory is unknown.
namespace rmm {

struct cuda_stream_view {
  cudaStream_t stream;
  cuda_stream_view() : stream(nullptr) {}
  cuda_stream_view(cudaStream_t stream) : stream(stream) {}
  operator cudaStream_t() const { return stream; }
  cudaStream_t value() const { return stream; }
  void synchronize() const { cudaStreamSynchronize(stream); }
  void synchronize_no_throw() const { cudaStreamSynchronize(stream); }
};

struct device_buffer {
  void *bytes;
  size_t count;
  __stream own_stream;
  device_buffer() : bytes(nullptr), count(0) {}
  explicit device_buffer(size_t n, const __stream &) : bytes(__model_allocate_device(n)), count(n) {}
  device_buffer(device_buffer &&other) : bytes(other.bytes), count(other.count) { other.bytes = nullptr; other.count = 0; }
  device_buffer &operator=(device_buffer &&other) { __model_escape(bytes); bytes = other.bytes; count = other.count; other.bytes = nullptr; other.count = 0; return *this; }
  ~device_buffer() { __model_free(bytes); }
  void *data() const { return bytes; }
  size_t size() const { return count; }
};

template <class T> struct device_uvector {
  typedef T value_type;
  device_buffer storage;
  size_t count;
  explicit device_uvector(size_t n, const __stream &stream) : storage(n * sizeof(T), stream), count(n) {}
  T *data() const { return (T *)storage.bytes; }
  T *begin() const { return data(); }
  T *end() const { return data() + count; }
  T *element_ptr(size_t i) const { return data() + i; }
  size_t size() const { return count; }
};

template <class T> struct device_scalar {
  device_buffer storage;
  explicit device_scalar(const __stream &stream) : storage(sizeof(T), stream) { __model_touch(storage.bytes); }
  T *data() const { return (T *)storage.bytes; }
};

template <class... S> thrust::__on_device exec_policy(S &&...) { return {2, 1, nullptr}; }
template <class... S> thrust::__on_device exec_policy_nosync(S &&...) { return {2, 0, nullptr}; }

}  // namespace rmm
