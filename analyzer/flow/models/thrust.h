// Thrust and RMM. The `__model_` functions are in the API table.

namespace thrust {

template <class T> struct device_reference {
  T *place;
  operator T() const { __model_wait(); return __model_unknown(); }
  void operator=(const T &) { __model_touch(place); __model_wait(); }
  device_ptr<T> operator&() const { return device_ptr<T>(place); }
};

template <class T> struct device_ptr {
  T *raw;
  device_ptr() : raw(nullptr) {}
  explicit device_ptr(T *p) : raw(p) {}
  T *get() const { return raw; }
  device_ptr operator+(long n) const { return device_ptr(raw + n); }
  device_reference<T> operator[](long i) const { return {raw + i}; }
  device_reference<T> operator*() const { return {raw}; }
};
template <class T> device_ptr<T> device_pointer_cast(T *p) { return device_ptr<T>(p); }
template <class T> T *raw_pointer_cast(const device_ptr<T> &p) { return p.raw; }
template <class T> T *raw_pointer_cast(T *p) { return p; }

template <class T, class A = std::allocator<T>> struct host_vector : std::vector<T, A> {
  using std::vector<T, A>::vector;
};

template <class T, class A = void> struct device_vector {
  T *items;
  size_t count;
  device_vector() : items(nullptr), count(0) {}
  explicit device_vector(size_t n) : items(nullptr) { resize(n); }
  device_vector(size_t n, const T &value) : items(nullptr) { resize(n); __model_escape(value); }
  device_vector(const device_vector &other) : items(nullptr) { resize(other.count); }
  device_vector(device_vector &&other) : items(other.items), count(other.count) { other.items = nullptr; other.count = 0; }
  template <class U, class B> device_vector(const std::vector<U, B> &other) : items(nullptr) { resize(other.count); __model_touch(other.items); }
  ~device_vector() { __model_free(items); __model_wait(); }
  device_vector &operator=(const device_vector &other) { resize(other.count); return *this; }
  template <class U, class B> device_vector &operator=(const std::vector<U, B> &other) { resize(other.count); __model_touch(other.items); return *this; }
  void resize(size_t n) { __model_escape(items); items = (T *)__model_allocate_device(n * sizeof(T)); count = n; __model_touch(items); __model_wait(); }
  void resize(size_t n, const T &) { resize(n); }
  device_ptr<T> data() const { if (std::is_same<A, void>::value) __model_assume_device(items); return device_ptr<T>(items); }
  device_ptr<T> begin() const { return data(); }
  device_ptr<T> end() const { return data() + count; }
  device_reference<T> operator[](size_t i) const { return data()[i]; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
};

}  // namespace thrust
