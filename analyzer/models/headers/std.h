// The C++ library, as far as it owns or touches memory. The `__model_` functions are in the API table.

namespace std {

template <class T, T v> struct integral_constant { static constexpr T value = v; };
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;
template <class A, class B> struct is_same { static constexpr bool value = false; };
template <class A> struct is_same<A, A> { static constexpr bool value = true; };
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <bool B, class T = void> struct enable_if { typedef T type; };
template <bool B, class T = void> using enable_if_t = T;
template <bool B, class T, class F> struct conditional { typedef T type; };
template <class T, class F> struct conditional<false, T, F> { typedef F type; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;
template <class T> struct remove_const { typedef T type; };
template <class T> struct remove_cv { typedef T type; };
template <class T> struct remove_extent { typedef T type; };
template <class T> struct remove_extent<T[]> { typedef T type; };
template <class T, size_t N> struct remove_extent<T[N]> { typedef T type; };
template <class T> using remove_extent_t = typename remove_extent<T>::type;
template <class T> using remove_const_t = T;
template <class T> using remove_cv_t = T;
typedef unsigned char byte;

template <class T> struct numeric_limits {};
template <> struct numeric_limits<int> { static int max() { return 2147483647; } static int min() { return -2147483647 - 1; } };
template <> struct numeric_limits<unsigned int> { static unsigned int max() { return 4294967295u; } };
template <> struct numeric_limits<float> { static float max() { return 3.40282347e+38f; } static float lowest() { return -3.40282347e+38f; } };

// With a power of two, as for the width of a vector, it is the other's lowest bit.
template <class A, class B> B gcd(A a, B b) {
  if (__model_certain(a > 0 && (a & (a - 1)) == 0)) return min((B)a, -b & b);
  if (__model_certain(b > 0 && (b & (b - 1)) == 0)) return min(b, (B)(-a & a));
  return __model_unknown();
}

template <class T> T &&move(T &value) { return value; }
template <class T> T &forward(T &value) { return value; }
template <class T> T *addressof(T &value) { return &value; }
template <class T> void swap(T &a, T &b) { __model_read(&a); __model_read(&b); T held; __model_relocate(&held, &a, sizeof(T)); __model_relocate(&a, &b, sizeof(T)); __model_relocate(&b, &held, sizeof(T)); __model_escape(&held); }
template <class T> void swap(T *&a, T *&b) { T *held = a; a = b; b = held; }
template <class T, class U> T exchange(T &target, U value) { T old = move(target); target = value; return old; }

template <class T> struct initializer_list {
  T *first;
  size_t count;
  T *begin() const { return first; }
  T *end() const { return first + count; }
  size_t size() const { return count; }
};

template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {a, b}; }

template <class T> struct allocator {
  T *allocate(size_t n) { return (T *)__model_allocate_host(n * sizeof(T)); }
  void deallocate(T *p, size_t) { __model_free(p); }
};

template <class T, size_t N> struct array {
  T items[N];
  T *data() { return items; }
  T *begin() { return items; }
  T *end() { return items + N; }
  size_t size() const { return N; }
  T &operator[](size_t i) { return items[i]; }
  T &at(size_t i) { return items[i]; }
  T &front() { return items[0]; }
  T &back() { return items[N - 1]; }
  void fill(const T &value) { __model_write(items); __model_escape(value); }
};

template <class T> struct __is_pointer : false_type {};
template <class T> struct __is_pointer<T *> : true_type {};

template <class T, class A = allocator<T>> struct vector {
  typedef T value_type;
  typedef T *iterator, *const_iterator;
  T *items;
  size_t count;
  vector() : items(nullptr), count(0) {}
  explicit vector(size_t n) : items(A().allocate(n)), count(n) { __model_touch(items); }
  vector(size_t n, const T &value) : items(A().allocate(n)), count(n) { __model_touch(items); __model_escape(value); }
  vector(initializer_list<T> list) : items(nullptr), count(0) { take(list.first, list.count); }
  vector(const vector &other) : items(nullptr), count(0) { take(other.items, other.count); }
  vector(vector &&other) : items(other.items), count(other.count) { other.items = nullptr; other.count = 0; }
  vector(T *first, T *last) : items(nullptr), count(0) { __model_read(first); take(first, last - first); }
  ~vector() { release(); }
  vector &operator=(const vector &other) { drop(); take(other.items, other.count); return *this; }
  vector &operator=(initializer_list<T> list) { assign(list); return *this; }
  vector &operator=(vector &&other) { release(); items = other.items; count = other.count; other.items = nullptr; other.count = 0; return *this; }
  // Another allocator, or one that we cannot name, may hand out pinned or managed memory.
#define ON_HEAP __model_certain(is_same<A, allocator<T>>::value)
  // The elements' destructors are not run, and may free what the elements hold.
  void drop() { if (!__model_certain(__is_pointer<T>::value)) __model_share(items); }
  void release() { drop(); if (ON_HEAP) __model_free(items); else __model_escape(items); }
  // Within its capacity a vector keeps its storage, so the old is not freed and the new stays registered.
  T *renew(size_t n) { T *fresh = A().allocate(n); __model_may_be(fresh, items); return fresh; }
  void take(T *from, size_t n) { T *fresh = renew(n); __model_relocate(fresh, from, n * sizeof(T)); __model_escape(items); items = fresh; count = n; }
  void grow(size_t n) { T *fresh = renew(n); __model_touch(fresh); __model_relocate(fresh, items, count * sizeof(T)); if (!ON_HEAP) __model_escape(items); items = fresh; }
  // Which element ends up where is not kept.
  T *rearrange() { __model_escape(items); items = renew(__model_unknown()); __model_escape(items); count = __model_unknown(); return items + (long)__model_unknown(); }
  // The commonest calls of all, so they make none of their own.
  T *data() const { if (ON_HEAP) __model_assume_host(items); return items; }
  T &operator[](size_t i) const { if (ON_HEAP) __model_assume_host(items); return items[i]; }
  T *begin() const { return data(); }
  T *end() const { return data() + count; }
  T *cbegin() const { return data(); }
  T *cend() const { return data() + count; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T &at(size_t i) const { return data()[i]; }
  T &front() const { return data()[0]; }
  T &back() const { return data()[count - 1]; }
  void resize(size_t n) { if (!__model_certain(n >= count)) drop(); grow(n); count = n; }
  void resize(size_t n, const T &value) { resize(n); __model_escape(value); }
  void assign(size_t n, const T &value) { clear(); resize(n, value); }
  void assign(initializer_list<T> list) { drop(); take(list.first, list.count); }
  template <class U> void assign(U *first, U *last) { __model_read(first); __model_share(first); clear(); resize(last - first); }
  template <class... Args> T *insert(Args &&...args) { __model_escape(args...); return rearrange(); }
  template <class... Args> T *emplace(Args &&...args) { __model_escape(args...); return rearrange(); }
  template <class... Args> T *erase(Args &&...) { return rearrange(); }
  void swap(vector &other) { std::swap(items, other.items); size_t n = count; count = other.count; other.count = n; }
  size_t capacity() const { return __model_unknown(); }
  void reserve(size_t) { grow(__model_unknown()); }
  void clear() { drop(); count = 0; }
  void push_back(const T &value) { grow(count + 1); new (items + count) T(value); count = count + 1; }
  void push_back(T &&value) { grow(count + 1); new (items + count) T(move(value)); count = count + 1; }
  template <class... Args> T &emplace_back(Args &&...args) { grow(count + 1); new (items + count) T(args...); count = count + 1; return back(); }
  void pop_back() { drop(); count = count - 1; }
};

template <class T> struct default_delete { void operator()(T *p) const { delete p; } };
template <class T> struct default_delete<T[]> { void operator()(T *p) const { delete[] p; } };
template <class T> struct __element { typedef T type; };
template <class T> struct __element<T[]> { typedef T type; };

template <class T, class D = default_delete<T>> struct unique_ptr {
  typedef typename __element<T>::type E;
  E *held;
  D deleter;
  unique_ptr() : held(nullptr) {}
  unique_ptr(E *p) : held(p) {}
  unique_ptr(E *p, D d) : held(p), deleter(d) {}
  unique_ptr(unique_ptr &&other) : held(other.release()), deleter(other.deleter) {}
  template <class U, class V> unique_ptr(unique_ptr<U, V> &&other) : held(other.release()) {}
  ~unique_ptr() { reset(); }
  unique_ptr &operator=(unique_ptr &&other) { reset(other.release()); deleter = other.deleter; return *this; }
  void reset(E *p = nullptr) { E *old = held; held = p; if (old) deleter(old); }
  E *release() { E *old = held; held = nullptr; return old; }
  E *get() const { return held; }
  E *operator->() const { return held; }
  E &operator*() const { return *held; }
  E &operator[](size_t i) const { return held[i]; }
  explicit operator bool() const { return held != nullptr; }
};
template <class T, class... Args> unique_ptr<T> make_unique(Args &&...args) {
  if (is_same<T, typename __element<T>::type>::value) return unique_ptr<T>(new T(args...));
  return unique_ptr<T>(new typename __element<T>::type[size_t(args...)]());
}

// The count of owners is not kept, so what a shared pointer holds is never seen to be freed.
template <class T> struct shared_ptr {
  typedef typename __element<T>::type E;
  E *held;
  shared_ptr() : held(nullptr) {}
  shared_ptr(E *p) : held(p) {}
  template <class D> shared_ptr(E *p, D deleter) : held(p) { __model_touch(p); __model_escape(p, deleter); }
  template <class U> shared_ptr(const shared_ptr<U> &other) : held(other.held) {}
  void reset(E *p = nullptr) { held = p; }
  template <class D> void reset(E *p, D deleter) { held = p; __model_escape(p, deleter); }
  E *get() const { return held; }
  E *operator->() const { return held; }
  E &operator*() const { return *held; }
  E &operator[](size_t i) const { return held[i]; }
  explicit operator bool() const { return held != nullptr; }
};
template <class T, class... Args> shared_ptr<T> make_shared(Args &&...args) { return shared_ptr<T>(new T(args...)); }

template <class T, class F> void for_each(T *first, T *last, F f) { for (; first != last; ++first) f(*first); }
template <class T, class V> void fill(T *first, T *, const V &value) { __model_write(first); __model_escape(value); }
template <class T, class N, class V> T *fill_n(T *first, N n, const V &value) { fill(first, first, value); return first + n; }
template <class T, class V> void iota(T *first, T *, V value) { fill(first, first, value); }
template <class T, class... Rest> void sort(T *first, T *, Rest &&...rest) { __model_write(first); __model_escape(rest...); }
template <class T, class U> U *copy(T *first, T *last, U *out) { __model_read(first); __model_write(out); __model_share(first); return out + (last - first); }
template <class T, class N, class U> U *copy_n(T *first, N n, U *out) { return copy(first, first + n, out); }
template <class T, class V, class... Rest> V accumulate(T *first, T *, V, Rest &&...rest) { __model_read(first); __model_escape(rest...); return __model_unknown(); }

}  // namespace std
