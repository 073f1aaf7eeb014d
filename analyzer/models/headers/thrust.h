// Thrust, RMM and cuSPARSE's descriptors. The `__model_` functions and `thrust::algorithm` are in the API table.

namespace thrust {

template <class T> struct device_reference {
  T *place;
  operator T() const { __model_wait(); return __model_unknown(); }
  void operator=(const T &value) { __model_touch(place); __model_escape(value); __model_wait(); }
  device_ptr<T> operator&() const { return device_ptr<T>(place); }
};

template <class T> struct device_ptr {
  T *raw;
  device_ptr() : raw(nullptr) {}
  explicit device_ptr(T *p) : raw(p) {}
  template <class U> device_ptr(const device_ptr<U> &other) : raw((T *)other.raw) {}
  T *get() const { return raw; }
  device_ptr operator+(long n) const { return device_ptr(raw + n); }
  device_reference<T> operator[](long i) const { return {raw + i}; }
  device_reference<T> operator*() const { return {raw}; }
};
template <class T> device_ptr<T> device_pointer_cast(T *p) { return device_ptr<T>(p); }
template <class T> T *raw_pointer_cast(const device_ptr<T> &p) { return p.raw; }
template <class T> T *raw_pointer_cast(T *p) { return p; }
template <class T = char> device_ptr<T> device_malloc(size_t n) { return device_ptr<T>((T *)__model_allocate_device(n * sizeof(T))); }
template <class T> void device_free(const device_ptr<T> &p) { __model_wait(); __model_free(p.raw); }

// An allocator of the user's may hand out managed memory.
template <class A> struct __memory {
  static void *allocate(size_t) { return __model_unknown(); }
  static void assume(void *) {}
};
template <> struct __memory<void> {
  static void *allocate(size_t bytes) { return __model_allocate_device(bytes); }
  static void assume(void *p) { __model_assume_device(p); }
};

template <class T, class A = void> struct device_vector {
  typedef T value_type;
  typedef device_ptr<T> iterator, const_iterator, pointer;
  T *items;
  size_t count;
  device_vector() : items(nullptr), count(0) {}
  explicit device_vector(size_t n) : items(nullptr) { renew(n); }
  device_vector(size_t n, const T &value) : items(nullptr) { renew(n); __model_escape(value); }
  device_vector(std::initializer_list<T> list) : items(nullptr) { renew(list.count); __model_escape(list.first); }
  device_vector(const device_vector &other) : items(nullptr) { renew(other.count); }
  device_vector(device_vector &&other) : items(other.items), count(other.count) { other.items = nullptr; other.count = 0; }
  template <class U, class B> device_vector(const std::vector<U, B> &other) : items(nullptr) { renew(other.count); __model_escape(other.items); }
  template <class U, class B> device_vector(const device_vector<U, B> &other) : items(nullptr) { renew(other.count); }
  ~device_vector() { __model_wait(); __model_free(items); }
  device_vector &operator=(const device_vector &other) { renew(other.count); return *this; }
  device_vector &operator=(device_vector &&other) { __model_escape(items); items = other.items; count = other.count; other.items = nullptr; other.count = 0; return *this; }
  template <class U, class B> device_vector &operator=(const std::vector<U, B> &other) { renew(other.count); __model_escape(other.items); return *this; }
  // The old storage may be kept, so it is not freed.
  void renew(size_t n) { __model_escape(items); items = (T *)__memory<A>::allocate(n * sizeof(T)); count = n; __model_touch(items); __model_wait(); }
  void resize(size_t n) { renew(n); }
  void resize(size_t n, const T &value) { renew(n); __model_escape(value); }
  device_ptr<T> data() const { __memory<A>::assume(items); return device_ptr<T>(items); }
  device_ptr<T> begin() const { return data(); }
  device_ptr<T> end() const { return data() + count; }
  device_ptr<T> cbegin() const { return data(); }
  device_ptr<T> cend() const { return data() + count; }
  device_reference<T> operator[](size_t i) const { return data()[i]; }
  device_reference<T> front() const { return data()[0]; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
};

template <class T, class A = std::allocator<T>> struct host_vector : std::vector<T, A> {
  host_vector() {}
  explicit host_vector(size_t n) { this->resize(n); }
  host_vector(size_t n, const T &value) { this->resize(n, value); }
  host_vector(std::initializer_list<T> list) { this->take(list.first, list.count); }
  host_vector(const std::vector<T, A> &other) { this->take(other.items, other.count); }
  host_vector(const host_vector &other) { this->take(other.items, other.count); }
  host_vector(host_vector &&other) { this->swap(other); }
  host_vector &operator=(const std::vector<T, A> &other) { this->drop(); this->take(other.items, other.count); return *this; }
  host_vector &operator=(const host_vector &other) { this->drop(); this->take(other.items, other.count); return *this; }
  host_vector &operator=(host_vector &&other) { this->drop(); __model_escape(this->items); this->items = nullptr; this->count = 0; this->swap(other); return *this; }
  template <class U, class B> host_vector(const device_vector<U, B> &other) { download(other.count); }
  template <class U, class B> host_vector &operator=(const device_vector<U, B> &other) { download(other.count); return *this; }
  void download(size_t n) { __model_wait(); __model_escape(this->items); this->count = 0; this->resize(n); }
};

struct __on_host {};
struct __on_device {
  bool has_stream;
  template <class S> __on_device on(const S &) const { return {true}; }
};
const __on_host host;
const __on_device device = {false};
namespace cuda { const __on_device par = {false}, par_nosync = {false}; }

// Where an algorithm's first range is used: raw pointers are on the host unless the policy says otherwise.
// Nothing is assumed of other iterators and policies, or of the arguments after that range.
#define DISPATCH(name, on_host, read, written)                                                                        \
  template <class T, class... R> T *name(T *p, R &&...rest) { on_host(p); __model_escape(rest...); __model_wait(); return p; } \
  template <class T, class... R> T *name(const __on_host &, T *p, R &&...rest) { on_host(p); __model_escape(rest...); return p; } \
  template <class T, class... R> T *name(const __on_device &policy, T *p, R &&...rest) { thrust::algorithm(read, written, policy.has_stream); __model_escape(rest...); return p; } \
  template <class T, class... R> device_ptr<T> name(const device_ptr<T> &p, R &&...rest) { name(device, p.raw, rest...); return p; } \
  template <class T, class... R> device_ptr<T> name(const __on_device &policy, const device_ptr<T> &p, R &&...rest) { name(policy, p.raw, rest...); return p; }
DISPATCH(__read, __model_read, p, nullptr)
DISPATCH(__write, __model_write, nullptr, p)
DISPATCH(__update, __model_write, p, p)
// A function object may ignore the element that it is given, or write through it.
inline void __lend(const void *p) { __model_read(p); __model_escape(p); }
DISPATCH(__visit, __lend, nullptr, p)

#define ALGORITHM(name, use) template <class... A> auto name(A &&...a) { use(a...); return __model_unknown(); }
// With no policy, all the iterators choose the system together, so a raw pointer beside another kind says nothing.
#define RANGES(name, use)                                                                                      \
  template <class T, class U, class... R> auto name(T *p, T *, U other, R &&...rest) {                         \
    if (__model_certain(std::__is_pointer<U>::value)) use(p, other, rest...);                                  \
    else { __model_escape(p, other, rest...); __model_wait(); }                                                \
    return __model_unknown();                                                                                  \
  }                                                                                                            \
  template <class T, class... R> auto name(const device_ptr<T> &p, R &&...rest) { use(p, rest...); return __model_unknown(); } \
  template <class... R> auto name(const __on_device &policy, R &&...rest) { use(policy, rest...); return __model_unknown(); } \
  template <class... R> auto name(const __on_host &policy, R &&...rest) { use(policy, rest...); return __model_unknown(); }
// The second range, a stencil, may be left out.
#define STENCIL(name) RANGES(name, __update) template <class T, class P> auto name(T *p, T *, P &&test) { __update(p, test); return __model_unknown(); }
#define SEARCH(name) template <class... A> auto name(A &&...a) { return __read(a...) + (long)__model_unknown(); }
ALGORITHM(reduce, __read) ALGORITHM(transform_reduce, __read) RANGES(inner_product, __read) RANGES(reduce_by_key, __read)
ALGORITHM(count, __read) ALGORITHM(count_if, __read) RANGES(equal, __read) ALGORITHM(is_sorted, __read)
ALGORITHM(all_of, __read) ALGORITHM(any_of, __read) ALGORITHM(none_of, __read) ALGORITHM(minmax_element, __read)
RANGES(inclusive_scan, __read) RANGES(exclusive_scan, __read) RANGES(adjacent_difference, __read)
ALGORITHM(fill, __write) ALGORITHM(fill_n, __write) ALGORITHM(sequence, __write) ALGORITHM(generate, __write) ALGORITHM(tabulate, __write)
ALGORITHM(for_each, __visit) RANGES(transform, __visit)
ALGORITHM(sort, __update) ALGORITHM(stable_sort, __update) RANGES(sort_by_key, __update) RANGES(stable_sort_by_key, __update)
ALGORITHM(unique, __update) STENCIL(remove_if) ALGORITHM(replace, __update) ALGORITHM(reverse, __update) STENCIL(partition)
SEARCH(min_element) SEARCH(max_element) SEARCH(find) SEARCH(find_if)

// A copy may also go from one side to the other, so only one between raw pointers is judged.
template <class T, class U> U *copy(T *first, T *last, U *out) { __model_read(first); __model_write(out); __model_escape(first); return out + (last - first); }

}  // namespace thrust

// With a memory resource of the caller's, no constructor matches and the memory is unknown.
namespace rmm {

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

template <class... S> thrust::__on_device exec_policy(S &&...) { return {true}; }
template <class... S> thrust::__on_device exec_policy_nosync(S &&...) { return {true}; }

}  // namespace rmm

#define SPARSE(name) inline int name(void *made, long, long, long, const void *a, const void *b, const void *c, ...) { cusparse::descriptor(a, b, c); __model_escape(made, a, b, c); return 0; }
SPARSE(cusparseCreateCsr) SPARSE(cusparseCreateCsc) SPARSE(cusparseCreateCoo)
inline int cusparseCreateDnVec(void *made, long, const void *p, ...) { cusparse::descriptor(p); __model_escape(made, p); return 0; }
inline int cusparseCreateDnMat(void *made, long, long, long, const void *p, ...) { cusparse::descriptor(p); __model_escape(made, p); return 0; }
