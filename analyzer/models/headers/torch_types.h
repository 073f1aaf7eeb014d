// PyTorch's element types, devices, options and accessors. Everything is declared in `at`, which `c10` and `torch` repeat.

namespace c10 { using namespace at; namespace cuda { using namespace at::cuda; } namespace impl { using namespace at::impl; } }
namespace torch {
using namespace at;
namespace headeronly { using namespace at; namespace impl { using namespace at::impl; } }
namespace stable { using namespace at; namespace accelerator { using namespace at; } }
struct Library { __rest rest; };
}
namespace pybind11 { struct module_ { __rest rest; }; typedef module_ module; }

namespace at {

struct Half { unsigned short x; };
struct BFloat16 { unsigned short x; };
struct Float8_e4m3fn { unsigned char x; };
struct Float8_e5m2 { unsigned char x; };
template <class T> struct complex { T real_, imag_; };

// Each number is 64 times the element's size, plus one that no other type has.
enum class ScalarType {
  Byte = 64, Char, Bool, Float8_e4m3fn, Float8_e5m2, Float8_e4m3fnuz, Float8_e5m2fnuz, Float8_e8m0fnu, Float4_e2m1fn_x2,
  Half = 128 + 10, BFloat16, Short, UInt16,
  Float = 256 + 20, Int, UInt32, ComplexHalf,
  Double = 512 + 30, Long, UInt64, ComplexFloat,
  ComplexDouble = 1024 + 40
};
typedef ScalarType Dtype;
namespace impl {
template <ScalarType code> struct ScalarTypeToCPPType {};
template <ScalarType code> using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<code>::type;
}
#define SCALAR(name, T) \
  constexpr ScalarType k##name = ScalarType::name; \
  namespace impl { template <> struct ScalarTypeToCPPType<ScalarType::name> { typedef T type; }; }
SCALAR(Byte, unsigned char) SCALAR(Char, signed char) SCALAR(Bool, bool) SCALAR(Float8_e4m3fn, Float8_e4m3fn) SCALAR(Float8_e5m2, Float8_e5m2)
SCALAR(Half, Half) SCALAR(BFloat16, BFloat16) SCALAR(Short, short) SCALAR(UInt16, unsigned short)
SCALAR(Float, float) SCALAR(Int, int) SCALAR(UInt32, unsigned int)
SCALAR(Double, double) SCALAR(Long, long) SCALAR(UInt64, unsigned long) SCALAR(ComplexFloat, complex<float>) SCALAR(ComplexDouble, complex<double>)
constexpr ScalarType kUInt8 = kByte, kU8 = kByte, kInt8 = kChar, kI8 = kChar, kInt16 = kShort, kI16 = kShort, kInt32 = kInt, kI32 = kInt,
  kInt64 = kLong, kI64 = kLong, kFloat16 = kHalf, kF16 = kHalf, kFloat32 = kFloat, kF32 = kFloat, kFloat64 = kDouble, kF64 = kDouble;
inline size_t elementSize(ScalarType type) { return __model_element_size(type); }

#define BIT(type) (1L << (long)type % 64)
inline long __types(ScalarType only) { return BIT(only); }
template <class... T> long __types(ScalarType first, ScalarType next, T... rest) { return BIT(first) | __types(next, rest...); }
#define TYPE(code, T) if ((types & BIT(code)) && size == sizeof(T)) { __model_dispatch_case(sizeof(T)); return run((T *)nullptr); }
template <class F> auto __dispatch(long types, ScalarType type, F &&run) {
  const size_t size = __model_element_size(type);
  // Of two types of one size, the first is taken.
  TYPE(kFloat, float) TYPE(kHalf, Half) TYPE(kBFloat16, BFloat16) TYPE(kDouble, double) TYPE(kInt, int) TYPE(kLong, long) TYPE(kShort, short)
  TYPE(kByte, unsigned char) TYPE(kBool, bool) TYPE(kFloat8_e4m3fn, Float8_e4m3fn) TYPE(kComplexFloat, complex<float>) TYPE(kComplexDouble, complex<double>)
  __builtin_trap();
}

enum class DeviceType { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
typedef int DeviceIndex;

// The number of a GPU, or -1 for the CPU.
struct Device {
  long number_;
  Device() = default;
  Device(DeviceType type) : number_((long)type - 1) { if (!__model_certain(type == kCPU || type == kCUDA)) number_ = __model_unknown(); }
  Device(DeviceType type, long index) : number_(__model_certain(type == kCPU) ? -1 : __model_certain(type == kCUDA) && !__model_certain(index < 0) ? index : (long)__model_unknown()) {}
  Device(const char *) : number_(__model_unknown()) {}
  bool is_cuda() const { return number_ >= 0; }
  bool is_cpu() const { return number_ < 0; }
  DeviceType type() const { return (DeviceType)(number_ >= 0); }
  int index() const { return number_; }
  bool operator==(const Device &other) const { return number_ == other.number_; }
  bool operator!=(const Device &other) const { return number_ != other.number_; }
};

struct TensorOptions {
  Device device_;
  ScalarType type_;
  bool pinned_;
  TensorOptions() : device_(kCPU), type_(kFloat), pinned_(false) {}
  TensorOptions(ScalarType type) : device_(kCPU), type_(type), pinned_(false) {}
  TensorOptions(DeviceType device) : device_(device), type_(kFloat), pinned_(false) {}
  TensorOptions(const Device &device, ScalarType type = kFloat) : device_(device), type_(type), pinned_(false) {}
  TensorOptions device(const Device &device) const { TensorOptions it = *this; it.device_ = device; return it; }
  TensorOptions device(DeviceType type, long index) const { return device(Device(type, index)); }
  TensorOptions dtype(ScalarType type) const { TensorOptions it = *this; it.type_ = type; return it; }
  TensorOptions pinned_memory(bool pinned) const { TensorOptions it = *this; it.pinned_ = pinned; return it; }
  TensorOptions requires_grad(bool) const { return *this; }
  template <class L> TensorOptions layout(L) const { return *this; }
  Device device() const { return device_; }
  ScalarType dtype() const { return type_; }
  // As the result of the deprecated `Tensor::type()`.
  bool is_cuda() const { return device_.is_cuda(); }
  ScalarType scalarType() const { return type_; }
  operator ScalarType() const { return type_; }
};
inline TensorOptions dtype(ScalarType type) { return TensorOptions(type); }
inline TensorOptions device(const Device &device) { return TensorOptions(device); }

// A copy of up to six sizes, with their product.
struct IntArrayRef {
  size_t size_[6], dim_, numel_;
  IntArrayRef(long size) : dim_(1), numel_(size) { size_[0] = size; }
  IntArrayRef() = default;
  IntArrayRef(std::initializer_list<long> list) { __model_take_sizes(this, list.first, list.count); }
  IntArrayRef(const std::vector<long> &list) { __model_take_sizes(this, list.items, list.count); }
  long operator[](long i) const { return __model_size(this, i); }
  size_t size() const { return dim_; }
  long *data() const { long *items = (long *)__model_unknown(); __model_assume_host(items); return items; }
  bool operator==(const IntArrayRef &other) const { return numel_ == other.numel_ && (bool)__model_unknown(); }
  bool operator!=(const IntArrayRef &other) const { return !(*this == other); }
};

struct DefaultPtrTraits {};
struct RestrictPtrTraits {};
template <class T, size_t N, class P = DefaultPtrTraits, class I = long> struct TensorAccessor {
  T *data_;
  I sizes_[N], strides_[N];
  __host__ __device__ I size(I i) const { return sizes_[i]; }
  __host__ __device__ I stride(I i) const { return strides_[i]; }
  __host__ __device__ T *data() const { return data_; }
  __host__ __device__ TensorAccessor<T, N - 1, P, I> operator[](I i) const {
    TensorAccessor<T, N - 1, P, I> row;
    __model_subscript(data_, i, sizes_[0]);
    row.data_ = data_ + i * strides_[0];
    row.sizes_[0] = sizes_[1];
    row.strides_[0] = strides_[1];
#define AXIS(i) if (N > i + 1) { row.sizes_[i] = sizes_[i + 1]; row.strides_[i] = strides_[i + 1]; }
    AXIS(1) AXIS(2) AXIS(3) AXIS(4)
    return row;
  }
};
template <class T, class P, class I> struct TensorAccessor<T, 1, P, I> {
  T *data_;
  I sizes_[1], strides_[1];
  __host__ __device__ I size(I i) const { return sizes_[i]; }
  __host__ __device__ I stride(I i) const { return strides_[i]; }
  __host__ __device__ T *data() const { return data_; }
  __host__ __device__ T &operator[](I i) const { __model_subscript(data_, i, sizes_[0]); return data_[i * strides_[0]]; }
};
template <class T, size_t N, class P = DefaultPtrTraits, class I = long> using GenericPackedTensorAccessor = TensorAccessor<T, N, DefaultPtrTraits, I>;
template <class T, size_t N, class P = DefaultPtrTraits, class I = long> using PackedTensorAccessor = TensorAccessor<T, N, DefaultPtrTraits, I>;
template <class T, size_t N, class P = DefaultPtrTraits> using PackedTensorAccessor32 = TensorAccessor<T, N, DefaultPtrTraits, int>;
template <class T, size_t N, class P = DefaultPtrTraits> using PackedTensorAccessor64 = TensorAccessor<T, N, DefaultPtrTraits, long>;

}  // namespace at
