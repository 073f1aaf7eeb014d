// Thrust. The `__model_` functions and the shapes of the algorithms are in the API tables.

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
  // The capacity, while it is known; else 0.
  size_t room = 0;
  device_vector() : items(nullptr), count(0) {}
  explicit device_vector(size_t n) : items(nullptr) { renew(n); room = n; }
  device_vector(size_t n, const T &value) : items(nullptr) { renew(n); room = n; __model_escape(value); }
  device_vector(std::initializer_list<T> list) : items(nullptr) { renew(list.count); __model_escape(list.first); }
  device_vector(const device_vector &other) : items(nullptr) { renew(other.count); }
  device_vector(device_vector &&other) : items(other.items), count(other.count) { other.items = nullptr; other.count = other.room = 0; }
  template <class U, class B> device_vector(const std::vector<U, B> &other) : items(nullptr) { renew(other.count); __model_escape(other.items); }
  template <class U, class B> device_vector(const device_vector<U, B> &other) : items(nullptr) { renew(other.count); }
  ~device_vector() { __model_wait(); __model_free(items); }
  device_vector &operator=(const device_vector &other) { renew(other.count); return *this; }
  device_vector &operator=(device_vector &&other) { __model_escape(items); items = other.items; count = other.count; other.items = nullptr; room = other.count = other.room = 0; return *this; }
  template <class U, class B> device_vector &operator=(const std::vector<U, B> &other) { renew(other.count); __model_escape(other.items); return *this; }
  // Within its capacity it keeps the old storage.
  void renew(size_t n) { if (__model_certain(room > 0) && __model_certain(n > room)) __model_free(items); else __model_escape(items); room = 0; items = (T *)__memory<A>::allocate(n * sizeof(T)); count = n; __model_touch(items); __model_wait(); }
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

// Its memory is managed, so the host uses its elements in place.
template <class T> struct universal_vector {
  typedef T value_type;
  T *items;
  size_t count;
  universal_vector() : items(nullptr), count(0) {}
  explicit universal_vector(size_t n) : items(nullptr) { resize(n); }
  universal_vector(size_t n, const T &value) : items(nullptr) { resize(n); __model_escape(value); }
  universal_vector(const universal_vector &other) : items(nullptr) { resize(other.count); }
  ~universal_vector() { __model_wait(); __model_escape(items); }
  universal_vector &operator=(const universal_vector &other) { resize(other.count); return *this; }
  void resize(size_t n) { __model_escape(items); items = (T *)__model_allocate_managed(n * sizeof(T)); count = n; __model_touch(items); __model_wait(); }
  device_ptr<T> data() const { return device_ptr<T>(items); }
  device_ptr<T> begin() const { return data(); }
  device_ptr<T> end() const { return data() + count; }
  T &operator[](size_t i) const { return items[i]; }
  size_t size() const { return count; }
};

// These have no memory, and leave the choice of a side to the other iterators.
struct __on_any {};
template <class... T> struct counting_iterator : __on_any {
  __rest rest;
  template <class... A> counting_iterator(A...) {}
  counting_iterator operator+(long) const { return *this; }
};
template <class T> counting_iterator<T> make_counting_iterator(T) { return counting_iterator<T>(); }

struct __on_host {};
struct __on_device {
  // 0 with no stream, 1 with `stream`, and 2 with one that we cannot tell.
  int has_stream;
  int waits;
  cudaStream_t stream;
  __on_device on(cudaStream_t chosen) const { return {1, waits, chosen}; }
  template <class A> __on_device operator()(A &&allocator) const { __model_escape(allocator); return *this; }
};
const __on_host host, seq;
const __on_device device = {0, 1, nullptr};
namespace cuda { const __on_device par = {0, 1, nullptr}, par_nosync = {0, 0, nullptr}; }

#define ALGORITHM(name, shape) template <class... A> auto name(A &&...a) { thrust::shape(a...); return __model_unknown(); }
ALGORITHM(reduce, __reads) ALGORITHM(transform_reduce, __reads) ALGORITHM(count, __reads) ALGORITHM(count_if, __reads)
ALGORITHM(all_of, __reads) ALGORITHM(any_of, __reads) ALGORITHM(none_of, __reads) ALGORITHM(is_sorted, __reads)
ALGORITHM(minmax_element, __reads) ALGORITHM(inner_product, __reads_two) ALGORITHM(equal, __reads_two) ALGORITHM(mismatch, __reads_two)
ALGORITHM(fill, __writes) ALGORITHM(fill_n, __writes) ALGORITHM(uninitialized_fill, __writes) ALGORITHM(sequence, __writes)
ALGORITHM(generate, __writes) ALGORITHM(generate_n, __writes) ALGORITHM(tabulate, __writes)
ALGORITHM(for_each, __visits) ALGORITHM(for_each_n, __visits)
ALGORITHM(sort, __updates) ALGORITHM(stable_sort, __updates) ALGORITHM(unique, __updates) ALGORITHM(reverse, __updates)
ALGORITHM(replace, __updates) ALGORITHM(replace_if, __updates) ALGORITHM(remove, __updates) ALGORITHM(shuffle, __updates)
ALGORITHM(sort_by_key, __updates_two) ALGORITHM(stable_sort_by_key, __updates_two) ALGORITHM(unique_by_key, __updates_two)
ALGORITHM(swap_ranges, __updates_two) ALGORITHM(remove_if, __filters) ALGORITHM(partition, __filters) ALGORITHM(stable_partition, __filters)
ALGORITHM(copy, __copies) ALGORITHM(copy_n, __copies) ALGORITHM(transform, __transforms)
ALGORITHM(copy_if, __selects) ALGORITHM(remove_copy_if, __selects)
ALGORITHM(inclusive_scan, __scans) ALGORITHM(exclusive_scan, __scans) ALGORITHM(adjacent_difference, __scans)
ALGORITHM(transform_inclusive_scan, __scans) ALGORITHM(transform_exclusive_scan, __scans)
ALGORITHM(unique_copy, __scans) ALGORITHM(reverse_copy, __scans) ALGORITHM(remove_copy, __scans)
ALGORITHM(gather, __permutes) ALGORITHM(scatter, __permutes)
ALGORITHM(inclusive_scan_by_key, __permutes) ALGORITHM(exclusive_scan_by_key, __permutes)
ALGORITHM(reduce_by_key, __reduces_by_key) ALGORITHM(merge, __merges) ALGORITHM(set_union, __merges)
ALGORITHM(set_intersection, __merges) ALGORITHM(set_difference, __merges)

// A search returns an iterator into its range.
template <class T, class... R> T *__found(T *p, R &&...) { return p + (long)__model_unknown(); }
template <class T, class... R> T *__found(const __on_host &, T *p, R &&...) { return __found(p); }
template <class T, class... R> T *__found(const __on_device &, T *p, R &&...) { return __found(p); }
template <class T, class... R> device_ptr<T> __found(const device_ptr<T> &p, R &&...) { return p + (long)__model_unknown(); }
template <class T, class... R> device_ptr<T> __found(const __on_device &, const device_ptr<T> &p, R &&...) { return __found(p); }
#define SEARCH(name) template <class... A> auto name(A &&...a) { thrust::__reads(a...); return __found(a...); }
SEARCH(min_element) SEARCH(max_element) SEARCH(find) SEARCH(find_if) SEARCH(find_if_not)

}  // namespace thrust
