// More of the C++ library: algorithms over pointers, strings, node containers and `function`.
// A member of the undeclared type `__rest` stands for what is not modelled.

namespace std {

// A function object may do anything, with the elements too.
template <class... F> void __apply(void *elements, F &&...f) { __model_escape(elements, f...); __model_wait(); }

#define READS(name) template <class T, class... R> auto name(T *first, T *, R &&...rest) { __model_read(first); __model_escape(rest...); return __model_unknown(); }
#define FINDS(name) template <class T, class... R> T *name(T *first, T *, R &&...rest) { __model_read(first); __model_escape(rest...); return first + (long)__model_unknown(); }
#define WRITES(name) template <class T, class... R> auto name(T *first, T *, R &&...rest) { __model_write(first); __model_escape(rest...); return __model_unknown(); }
READS(count) READS(count_if) READS(all_of) READS(any_of) READS(none_of) READS(equal) READS(mismatch) READS(is_sorted)
READS(inner_product) READS(minmax_element) READS(binary_search)
FINDS(find) FINDS(find_if) FINDS(min_element) FINDS(max_element) FINDS(lower_bound) FINDS(upper_bound)
WRITES(stable_sort) WRITES(nth_element) WRITES(partial_sort) WRITES(reverse) WRITES(unique) WRITES(shuffle) WRITES(random_shuffle)

template <class T, class F> void generate(T *first, T *, F &&f) { __model_write(first); __apply(nullptr, f); }
template <class T, class N, class F> void generate_n(T *first, N, F &&f) { __model_write(first); __apply(nullptr, f); }
template <class T, class U, class F> U *transform(T *first, T *last, U *out, F &&f) { __apply(first, f); __model_read(first); __model_write(out); return out + (last - first); }
template <class T, class U, class... R> U *partial_sum(T *first, T *last, U *out, R &&...) { __model_read(first); __model_write(out); return out + (last - first); }

namespace chrono {
#define CLOCK(name) struct name { static auto now() { return __model_clock(); } };
CLOCK(steady_clock) CLOCK(system_clock) CLOCK(high_resolution_clock)
}  // namespace chrono

struct string {
  char *text;
  __rest rest;
  string() { renew(); }
  string(const char *from) { __model_read(from); renew(); }
  string(const string &) { renew(); }
  string &operator=(const string &) { renew(); return *this; }
  void renew() { text = (char *)__model_allocate_host(__model_unknown()); __model_touch(text); }
  char *data() const { __model_assume_host(text); return text; }
  const char *c_str() const { __model_assume_host(text); return text; }
  char &operator[](size_t i) const { __model_assume_host(text); return text[i]; }
  size_t size() const { return __model_unknown(); }
  size_t length() const { return __model_unknown(); }
  bool empty() const { return __model_unknown(); }
};

// With no methods of their own, these forget what they are given, and never wait for the GPU.
#define CONTAINER(name) template <class... T> struct name { __rest rest; };
CONTAINER(map) CONTAINER(unordered_map) CONTAINER(multimap) CONTAINER(set) CONTAINER(unordered_set)
CONTAINER(list) CONTAINER(deque) CONTAINER(queue) CONTAINER(stack)

template <class S> struct function {
  void (*target)();
  __rest rest;
  function() : target(nullptr) {}
  function(void (*f)()) : target(f) {}
  template <class... A> auto operator()(A &&...a) const { return target(a...); }
};

}  // namespace std
