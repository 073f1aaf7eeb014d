// What `main` needs to make a launch. The program's arguments choose what the finding leaves open:
//   random, zeros, ramp   what the buffers hold
//   small, tiny           sizes that cuda-lint chose are smaller and rounder
//   last                  with -DONE_BLOCK, the block is the last along x
//   short                 with -DONE_BLOCK, the threads stop at their 512th barrier
namespace gpu_verify {

extern "C" unsigned alarm(unsigned seconds) noexcept;

static int option_count;
static char** options;

static bool option(const char* name) {
  for (int i = 1; i < option_count; ++i)
    if (!std::strcmp(options[i], name)) return true;
  return false;
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("setup: %s\n", cudaGetErrorName(status));
  std::exit(2);
}

// A size that nothing in the project bears on, and one that its launcher allows.
static long long made_up(long long size) { return size / (option("tiny") ? 64 : option("small") ? 8 : 1); }
static long long allowed(long long size) { return option("tiny") || option("small") ? size / 64 * 64 : size; }

static char* allocate(size_t bytes) {
  char* memory = nullptr;
  check(cudaMalloc(&memory, bytes ? bytes : 1));
  check(cudaMemset(memory, 0, bytes));
  return memory;
}

// A buffer whose size is not at issue. Those of a launch lie far apart in one allocation, with room at both ends.
constexpr size_t kSpacing = ROOM / 2 / ROOMY_BUFFERS / 512 * 512;
static char* roomy() {
  static char* memory = allocate(ROOM);
  static size_t made = 0;
  if (made == 0) std::printf("room: %p\n", memory);
  return memory + ROOM / 16 + made++ % ROOMY_BUFFERS * kSpacing;
}

// Writes to the host's memory or the device's.
template <class T, class Value> void set(const T& place, Value value) {
  const auto converted = (std::remove_cv_t<T>)value;
  check(cudaMemcpy((void*)&place, &converted, sizeof converted, cudaMemcpyDefault));
}

template <class T> const T& at(const void* start, long long offset) { return *(const T*)((const char*)start + offset); }

template <class T> T* point(T* const& pointer, char* memory) {
  set(pointer, memory);
  return (T*)memory;
}

template <class T> T& symbol(T& variable) {
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, (const void*)&variable));
  return *(T*)address;
}

// For a value that the fault does not depend on.
template <class T> void any(const T& place) {
  if constexpr (std::is_arithmetic_v<T>) set(place, 1);
  if constexpr (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) set(place, roomy());
}

// The first MiB is repeated.
template <class T> void upload(char* start, size_t bytes, T (*element)(size_t)) {
  static T host[(1 << 20) / sizeof(T)];
  size_t done = bytes < sizeof host ? bytes : sizeof host;
  for (size_t i = 0; i < done / sizeof(T); ++i) host[i] = element(i);
  check(cudaMemcpy(start, host, done, cudaMemcpyHostToDevice));
  for (; done < bytes; done *= 2)
    check(cudaMemcpy(start + done, start, done < bytes - done ? done : bytes - done, cudaMemcpyDeviceToDevice));
}

// Integers stay small, since they may be indices.
template <class Element> void fill(Element* start, size_t bytes = kSpacing) {
  using T = std::remove_cv_t<std::remove_all_extents_t<Element>>;
  using Number = std::conditional_t<std::is_arithmetic_v<T>, T, int>;
  char* memory = (char*)start;
  if constexpr (std::is_pointer_v<T>) {
    static char* row = roomy();
    upload<char*>(memory, bytes, [](size_t) { return row; });
  } else if (option("zeros")) {
    return;
  } else if (option("ramp")) {
    upload<Number>(memory, bytes, [](size_t i) { return (Number)i; });
  } else if constexpr (std::is_floating_point_v<T>) {
    upload<T>(memory, bytes, [](size_t) { return T(std::rand()) / T(RAND_MAX); });
  } else {
    upload<Number>(memory, bytes, [](size_t) { return (Number)(std::rand() % 64); });
  }
}

// A kernel with its arguments, which start as zeros. No constructor of theirs runs.
template <class... Parameters> struct Launch {
  template <class T> using Stored = std::conditional_t<std::is_reference_v<T>, std::remove_reference_t<T>*, T>;
  const void* kernel;
  void* arguments[sizeof...(Parameters) + 1] = {std::calloc(1, sizeof(Stored<Parameters>))...};

  explicit Launch(void (*kernel)(Parameters...)) : kernel((const void*)kernel) {}

  template <int N> auto& argument() {
    return *(Stored<std::tuple_element_t<N, std::tuple<Parameters...>>>*)arguments[N];
  }

  // Asks for this much dynamic shared memory, or for all that there is, and returns what it got.
  size_t allow_shared(size_t bytes = ~size_t(0)) {
    cudaFuncAttributes own;
    int most = 0;
    check(cudaFuncGetAttributes(&own, kernel));
    check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    if (bytes > most - own.sharedSizeBytes) bytes = most - own.sharedSizeBytes;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes));
    return bytes;
  }

  int run(dim3 grid, dim3 block, size_t shared_bytes) {
    check(cudaFree(nullptr));
    alarm(SECONDS);
#ifdef ONE_BLOCK
    if (option("last")) set(symbol(gpu_verify_block).x, grid.x - 1);
    if (option("short")) set(symbol(gpu_verify_last_barrier), 512);
    grid = 1;
#endif
    cudaError_t status = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, nullptr);
    std::printf("launch: %s\n", cudaGetErrorName(status));
    if (status != cudaSuccess) return 1;
    status = cudaDeviceSynchronize();
    std::printf("kernel: %s\n", cudaGetErrorName(status));
    #ifdef ONE_BLOCK
    int is_stopped = 0;
    if (status == cudaSuccess) check(cudaMemcpyFromSymbol(&is_stopped, gpu_verify_is_stopped, sizeof is_stopped));
    if (is_stopped) std::puts("stopped: at a barrier");
#endif
    return status != cudaSuccess;
  }
};

}  // namespace gpu_verify
