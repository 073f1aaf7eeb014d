// PyTorch's tensors, streams and guards. The `__model_` functions are in the API table.

namespace at {

// A handle: its copies share `data_`. Storage that is made here has an `owner_`, and lives while a tensor holds that.
struct Tensor {
  void *data_, *owner_;
  Device device_;
  ScalarType type_;
  bool dense_, defined_;
  IntArrayRef sizes_;

  Tensor() : data_(nullptr), owner_(nullptr), device_(kCPU), type_(kFloat), dense_(true), defined_(false), sizes_(0) {}
  Tensor(const Tensor &other) { __model_relocate(this, &other, sizeof(Tensor)); }
  Tensor &operator=(const Tensor &other) { __model_relocate(this, &other, sizeof(Tensor)); return *this; }
  ~Tensor() { __model_tensor_ends(this); }
  Tensor(const IntArrayRef &sizes, const TensorOptions &options, bool dense, bool is_written)
      : device_(options.device_), type_(options.type_), dense_(dense), defined_(true), sizes_(sizes) {
    __model_tensor_make(this, options.pinned_);
    if (is_written) __model_touch(data_);
  }

  bool defined() const { return defined_; }
  long dim() const { return sizes_.dim_; }
  long ndimension() const { return sizes_.dim_; }
  long numel() const { return sizes_.numel_; }
  long size(long d) const { return __model_size(&sizes_, d); }
  IntArrayRef sizes() const { return sizes_; }
  ScalarType scalar_type() const { return type_; }
  ScalarType dtype() const { return type_; }
  long element_size() const { __model_tensor_asks_element(this); return __model_element_size(type_); }
  long itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * element_size(); }
  TensorOptions options() const { return TensorOptions(device_, type_); }

  Device device() const { __model_tensor_asks_device(this); return device_; }
  TensorOptions type() const { __model_tensor_asks_device(this); return options(); }
  bool is_cuda() const { __model_tensor_asks_device(this); return device_.number_ >= 0; }
  bool is_cpu() const { return !is_cuda(); }
  long get_device() const { __model_tensor_asks_device(this); return device_.number_; }
  long get_device_index() const { return get_device(); }

  bool is_contiguous() const { __model_tensor_asks_layout(this); return dense_; }
  template <class Format> bool is_contiguous(Format) const { return __layout(); }
  auto __layout() const { __model_tensor_asks_layout(this); return __model_unknown(); }
  long stride(long) const { return __layout(); }
  auto strides() const { return __layout(); }
  auto suggest_memory_format() const { return __layout(); }
  bool is_non_overlapping_and_dense() const { return __layout(); }
#define PROPERTY(T, name) T name() const { return __model_unknown(); }
  PROPERTY(bool, requires_grad) PROPERTY(bool, is_meta) PROPERTY(bool, is_sparse) PROPERTY(bool, is_floating_point)
  PROPERTY(bool, is_pinned) PROPERTY(long, storage_offset) PROPERTY(int, layout)

#define POINTER(name)                                                      \
  void *name() const { __model_tensor_data(this, 0); return data_; }       \
  template <class T> T *name() const { __model_tensor_data(this, sizeof(T)); return (T *)data_; }
  POINTER(data_ptr) POINTER(mutable_data_ptr) POINTER(const_data_ptr)
  template <class T> T *data() const { return data_ptr<T>(); }
  template <class T, size_t N, class I> TensorAccessor<T, N, DefaultPtrTraits, I> __accessor() const {
    TensorAccessor<T, N, DefaultPtrTraits, I> it;
    __model_write(&it);
    __layout();
    it.data_ = data_ptr<T>();
    it.sizes_[0] = size(0);
    if (N > 1) it.sizes_[1] = size(1);
    if (N > 2) it.sizes_[2] = size(2);
    if (N > 3) it.sizes_[3] = size(3);
    if (N > 4) it.sizes_[4] = size(4);
    return it;
  }
  template <class T, size_t N> TensorAccessor<T, N> accessor() const { return __accessor<T, N, long>(); }
  template <class T, size_t N, class P = void> PackedTensorAccessor32<T, N> packed_accessor32() const { return __accessor<T, N, int>(); }
  template <class T, size_t N, class P = void> PackedTensorAccessor64<T, N> packed_accessor64() const { return __accessor<T, N, long>(); }
  template <class T> T item() const { __wait(); return __model_unknown(); }
  void __wait() const { cudaStreamSynchronize((cudaStream_t)__model_current_stream()); }

  // These give the tensor itself if it needs no copy, so the original's contents become unknown.
  Tensor __copy(const TensorOptions &options, bool dense) const { __model_escape(data_); return Tensor(sizes_, options, dense, true); }
  Tensor contiguous() const {
    if (__model_certain(dense_)) return *this;
    __model_tensor_made_dense(this);
    return __copy(options(), true);
  }
  template <class Format> Tensor contiguous(Format) const { __layout(); return __unknown_view(); }
  const Tensor *expect_contiguous() const { return new Tensor(contiguous()); }
  Tensor __moved(const TensorOptions &options) const {
    if (__model_certain(options.device_ == device_ && options.type_ == type_)) return *this;
    __model_wait();
    Tensor it = __copy(options, __like());
    if (!__model_certain(options.device_.is_cuda() != device_.is_cuda() || options.type_ != type_)) it.owner_ = nullptr;
    return it;
  }
  Tensor cpu() const { if (__model_certain(device_.is_cpu())) return *this; __wait(); return __moved(options().device(kCPU)); }
  Tensor cuda() const { return __model_certain(device_.is_cuda()) ? *this : __moved(options().device(kCUDA)); }
  template <class... A> Tensor to(ScalarType type, A...) const { return __moved(options().dtype(type)); }
  template <class... A> Tensor to(DeviceType type, A... rest) const { return to(Device(type), rest...); }
  template <class... A> Tensor to(const Device &device, A...) const {
    if (device.is_cpu()) __wait();
    // A download that does not block is to pinned memory.
    TensorOptions moved = options().device(device);
    if (sizeof...(A) > 0) moved = moved.dtype(__model_unknown()).pinned_memory(__model_unknown());
    return __moved(moved);
  }
  Tensor pin_memory() const { Tensor it = __copy(options().device(kCPU).pinned_memory(true), __like()); it.owner_ = nullptr; return it; }

  // A result is dense if its input is; otherwise it may keep the input's order of axes.
  bool __like() const { return __model_certain(dense_) ? true : (bool)__model_unknown(); }
  Tensor __result() const { return Tensor(sizes_, options(), __like(), true); }
  Tensor __reshaped(bool keeps_type) const {
    Tensor it(IntArrayRef((long)__model_unknown()), keeps_type ? options() : options().dtype(__model_unknown()), __model_unknown(), true);
    __model_write(&it.sizes_);
    return it;
  }
#define POINTWISE(name) template <class... A> Tensor name(const A &...) const { return __result(); }
  POINTWISE(clone) POINTWISE(neg) POINTWISE(abs) POINTWISE(clamp) POINTWISE(clamp_min) POINTWISE(clamp_max) POINTWISE(relu)
#define COMPUTED(name) template <class... A> Tensor name(const A &...) const { return __reshaped(false); }
  COMPUTED(operator+) COMPUTED(operator-) COMPUTED(operator*) COMPUTED(operator/) COMPUTED(add) COMPUTED(sub) COMPUTED(mul) COMPUTED(div)
  COMPUTED(exp) COMPUTED(log) COMPUTED(sqrt) COMPUTED(rsqrt) COMPUTED(pow) COMPUTED(reciprocal) COMPUTED(sigmoid) COMPUTED(tanh)
  COMPUTED(sum) COMPUTED(mean) COMPUTED(cumsum) COMPUTED(softmax) COMPUTED(matmul) COMPUTED(mm) COMPUTED(index_select) COMPUTED(repeat)
#define IN_PLACE(name) template <class... A> const Tensor &name(const A &...) const { __model_touch(data_); return *this; }
  IN_PLACE(zero_) IN_PLACE(fill_) IN_PLACE(add_) IN_PLACE(sub_) IN_PLACE(mul_) IN_PLACE(div_) IN_PLACE(normal_) IN_PLACE(uniform_)
  template <class... A> const Tensor &copy_(const A &...) const { __model_wait(); __model_touch(data_); return *this; }
#define NEW(name, is_written)                                                                                          \
  Tensor name(const IntArrayRef &sizes) const { return Tensor(sizes, options(), true, is_written); }                  \
  Tensor name(const IntArrayRef &sizes, ScalarType type) const { return Tensor(sizes, options().dtype(type), true, is_written); }
  NEW(new_empty, false) NEW(new_zeros, true) NEW(new_ones, true)

  // The same elements in the same order.
  Tensor __same() const { Tensor it = *this; __model_write(&it.sizes_); it.sizes_.numel_ = sizes_.numel_; return it; }
  // Some of the elements, or all in another order.
  Tensor __view(bool dense) const { Tensor it = *this; __model_write(&it.sizes_); it.dense_ = dense; __model_tensor_view(&it, this); return it; }
  Tensor __unknown_view() const { return __view(__model_unknown()); }
  Tensor __along(long d) const { return __view(__model_certain(d == 0) ? __like() : __model_certain(d > 0) ? false : (bool)__model_unknown()); }
  // An argument of unknown layout may be transposed to make it contiguous.
  Tensor __permuted(bool differ) const {
    Tensor it = __view(__model_certain(dense_ && differ)  ? false : (bool)__model_unknown());
    it.sizes_.numel_ = sizes_.numel_;
    return it;
  }
  Tensor detach() const { return *this; }
  Tensor view(const IntArrayRef &) const { return __same(); }
  Tensor view(ScalarType type) const { Tensor it = __view(__like()); it.type_ = type; return it; }
#define SAME(name) template <class... A> Tensor name(const A &...) const { return __same(); }
  SAME(view_as) SAME(squeeze) SAME(unsqueeze)
  Tensor reshape(const IntArrayRef &) const { return flatten(); }
  template <class... A> Tensor flatten(A...) const { return __model_certain(dense_) ? __same() : __unknown_view(); }
  Tensor t() const { return __permuted(true); }
  Tensor transpose(long a, long b) const { return __permuted(__model_certain(a != b)); }
  Tensor permute(const IntArrayRef &) const { return __unknown_view(); }
  Tensor expand(const IntArrayRef &) const { return __unknown_view(); }
  Tensor select(long d, long) const { return __along(d); }
  Tensor narrow(long d, long, long) const { return __along(d); }
  template <class... A> Tensor slice(long d, A...) const { return sizeof...(A) < 3 ? __along(d) : __unknown_view(); }
  Tensor operator[](long) const { return __along(0); }
};
typedef Tensor TensorBase;

#define FACTORY(name, is_written)                                                                                                \
  inline Tensor name(const IntArrayRef &sizes, const TensorOptions &options = TensorOptions()) { return Tensor(sizes, options, true, is_written); } \
  inline Tensor name##_like(const Tensor &like) { __model_tensor_imitated(&like); return Tensor(like.sizes_, like.options(), like.__like(), is_written); } \
  inline Tensor name##_like(const Tensor &like, ScalarType type) { Tensor it = name##_like(like); return Tensor(it.sizes_, it.options().dtype(type), it.dense_, is_written); } \
  inline Tensor name##_like(const Tensor &like, const TensorOptions &options) {                                                  \
    /* Options that name no device or type leave the tensor's own. */                                                            \
    TensorOptions known = options.dtype(__model_unknown());                                                                      \
    if (!__model_certain(options.device_.is_cuda())) known.device_.number_ = __model_unknown();                                  \
    return Tensor(like.sizes_, known, like.__like(), is_written);                                                                \
  }
FACTORY(empty, false) FACTORY(zeros, true) FACTORY(ones, true) FACTORY(rand, true) FACTORY(randn, true)
template <class V> Tensor full(const IntArrayRef &sizes, V, const TensorOptions &options) { return Tensor(sizes, options, true, true); }
inline Tensor new_empty(const Tensor &like, const IntArrayRef &sizes) { return like.new_empty(sizes); }
inline Tensor new_zeros(const Tensor &like, const IntArrayRef &sizes) { return like.new_zeros(sizes); }
inline Tensor contiguous(const Tensor &tensor) { return tensor.contiguous(); }

// The thread's current device and stream. A guard puts back what it found.
struct DeviceGuard {
  bool was_chosen_;
  DeviceGuard() : was_chosen_(__model_choose_device(__model_unknown(), false)) {}
  template <class D> DeviceGuard(const D &) : was_chosen_(__model_choose_device(true, true)) {}
  ~DeviceGuard() { __model_choose_device(was_chosen_, true); }
#define CHOOSE(name) template <class D> void name(const D &) { __model_choose_device(true, true); }
  CHOOSE(set_index) CHOOSE(set_device) CHOOSE(reset_device)
};
typedef DeviceGuard OptionalDeviceGuard;
inline Device device_of(const Tensor &tensor) { return tensor.device(); }

namespace cuda {

// Unlike the general one, it refuses a device that is no GPU.
struct CUDAGuard : DeviceGuard {
  CUDAGuard() {}
  CUDAGuard(const Device &device) : DeviceGuard(device) { assert(device.is_cuda()); }
  CUDAGuard(int index) : DeviceGuard(index) {}
};
typedef CUDAGuard OptionalCUDAGuard;
inline void set_device(int) { __model_choose_device(true, true); }
inline void synchronize(long = -1) { cudaDeviceSynchronize(); }
inline void device_synchronize() { cudaDeviceSynchronize(); }
inline int current_device() { return __model_unknown(); }

struct CUDAStream {
  cudaStream_t stream_;
  operator cudaStream_t() const { return stream_; }
  cudaStream_t stream() const { return stream_; }
  void synchronize() const { cudaStreamSynchronize(stream_); }
};
inline CUDAStream getCurrentCUDAStream(int = -1) { return {(cudaStream_t)__model_current_stream()}; }
inline CUDAStream getDefaultCUDAStream(int = -1) { return {cudaStreamLegacy}; }
inline CUDAStream getStreamFromExternal(cudaStream_t stream, int) { return {stream}; }
template <class... A> CUDAStream getStreamFromPool(A...) { return {(cudaStream_t)__model_unknown()}; }
inline void setCurrentCUDAStream(const CUDAStream &stream) { __model_set_current_stream(stream.stream_); }

struct CUDAStreamGuard : DeviceGuard {
  CUDAStream original_;
  CUDAStreamGuard() : original_(getCurrentCUDAStream()) {}
  CUDAStreamGuard(const CUDAStream &stream) : DeviceGuard(stream), original_(getCurrentCUDAStream()) { setCurrentCUDAStream(stream); }
  ~CUDAStreamGuard() { setCurrentCUDAStream(original_); }
  void reset_stream(const CUDAStream &stream) { setCurrentCUDAStream(stream); }
};
typedef CUDAStreamGuard OptionalCUDAStreamGuard;

namespace detail {
template <class T, class I> struct TensorInfo { T *data; I sizes[25], strides[25]; int dims; };
template <class T, class I> TensorInfo<T, I> getTensorInfo(const Tensor &tensor) {
  TensorInfo<T, I> it;
  __model_write(&it);
  tensor.__layout();
  it.data = tensor.data_ptr<T>();
  return it;
}
}  // namespace detail

}  // namespace cuda

template <class T> using optional = std::optional<T>;

}  // namespace at

using at::device_of;
inline int aoti_torch_get_current_cuda_stream(int, void **stream) { *stream = __model_current_stream(); return 0; }

namespace std {
template <class T> struct optional { __rest rest; };
template <> struct optional<at::Tensor> {
  at::Tensor tensor_;
  bool engaged_;
  optional() : engaged_(false) {}
  optional(const at::Tensor &tensor) : tensor_(tensor), engaged_(true) {}
  bool has_value() const { return engaged_; }
  explicit operator bool() const { return engaged_; }
  at::Tensor &value() { assert(engaged_); return tensor_; }
  at::Tensor &operator*() { return tensor_; }
  at::Tensor *operator->() { return &tensor_; }
  at::Tensor value_or(const at::Tensor &other) const { if (engaged_) return tensor_; return other; }
};
}

namespace at {
template <class T> T ceil_div(T a, T b) { return (a + b - 1) / b; }
template <class T> T round_up(T a, T b) { return ceil_div(a, b) * b; }
namespace cuda {
template <class T> T ATenCeilDiv(T a, T b) { return (a + b - 1) / b; }
}
}  // namespace at
