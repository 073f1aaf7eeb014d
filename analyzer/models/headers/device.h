// The classes of device code. The `__model_` functions are in the tables. A method with no model may hold a barrier.

// Their values matter to no check, but they are no unknowns that could hide anything.
const float INFINITY = 1 / 0.f, NAN = 0 / 0.f, HUGE_VALF = INFINITY, CUDART_INF_F = INFINITY, CUDART_NAN_F = NAN, CUDART_PI_F = 3.14159265f;
const double HUGE_VAL = INFINITY, CUDART_INF = INFINITY, M_PI = 3.141592653589793, M_SQRT2 = 1.4142135623730951,
  M_SQRT1_2 = 0.7071067811865476, M_2_SQRTPI = 1.1283791670955126, M_LOG2E = 1.4426950408889634, M_LN2 = 0.6931471805599453;

void cudaGridDependencySynchronize() { asm volatile("griddepcontrol.wait;"); }
void cudaTriggerProgrammaticLaunchCompletion() {}

namespace cooperative_groups {

enum { __whole_block = 0, __some_lanes = -1, __other = -2 };

// Any group. `width` and `parent` are each the size of a tile, or one of the above.
struct thread_group {
  int width, parent;
  thread_group(int width, int parent) : width(width), parent(parent) {}
  void sync() const {
    if (__model_certain(width == __whole_block)) __syncthreads();
    else if (__model_certain(width != __other) && __model_certain(width <= 32)) __syncwarp();
    else __model_possible_barrier();
  }
  static unsigned __rank(int width) {
    if (__model_certain(width == __whole_block)) return __model_thread_rank();
    if (__model_certain(width > 0)) return (unsigned)__model_thread_rank() % width;
    return __model_unknown();
  }
  static unsigned __size(int width) {
    if (__model_certain(width == __whole_block)) return blockDim.x * blockDim.y * blockDim.z;
    if (__model_certain(width > 0)) return width;
    return __model_unknown();
  }
  unsigned thread_rank() const { return __rank(width); }
  unsigned size() const { return __size(width); }
  unsigned num_threads() const { return __size(width); }
};

struct thread_block : thread_group {
  thread_block() : thread_group(__whole_block, __other) {}
  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return __model_thread_rank(); }
  static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned num_threads() { return size(); }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_index() { return blockIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

struct grid_group : thread_group {
  grid_group() : thread_group(__other, __other) {}
  static void sync() { __threadfence(); __syncthreads(); }
  static size_t num_blocks() { return (size_t)gridDim.x * gridDim.y * gridDim.z; }
  static size_t block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + (size_t)gridDim.y * blockIdx.z); }
  static size_t thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static size_t size() { return num_blocks() * thread_block::size(); }
  static size_t num_threads() { return size(); }
  static dim3 block_index() { return blockIdx; }
  static dim3 group_dim() { return gridDim; }
  static dim3 dim_blocks() { return gridDim; }
};

struct coalesced_group : thread_group {
  coalesced_group() : thread_group(__some_lanes, __other) {}
  static void sync() { __syncwarp(); }
  static unsigned meta_group_rank() { return __model_unknown(); }
  static unsigned meta_group_size() { return __model_unknown(); }
  template <class T> static T __exchange(T value) { return __model_exchange(value); }
#define EXCHANGES(name) template <class T> static T name(T value, int) { return __model_exchange(value); }
#define VOTES(name) template <class T> static unsigned name(T value) { return __model_exchange(value); }
  EXCHANGES(shfl) EXCHANGES(shfl_up) EXCHANGES(shfl_down)
  VOTES(any) VOTES(all) VOTES(ballot) VOTES(match_any)
};

template <unsigned N, class Parent = void> struct thread_block_tile : thread_group {
  thread_block_tile(int width, int parent) : thread_group(width, parent) {}
  thread_block_tile(const thread_group &other) : thread_group(N, other.parent) {}
  static void sync() { if (__model_certain(N <= 32)) __syncwarp(); else __model_possible_barrier(); }
  static unsigned thread_rank() { return thread_block::thread_rank() % N; }
  static unsigned size() { return N; }
  static unsigned num_threads() { return N; }
  unsigned meta_group_rank() const { return __rank(parent) / N; }
  unsigned meta_group_size() const { return (__size(parent) + N - 1) / N; }
  template <class T> static T __exchange(T value) { sync(); return __model_exchange(value); }
#define SHUFFLES(name) \
  template <class T> static T name(T value, int lane) { if (N <= 32) return __##name(value, lane, N); return __exchange(value); }
#define TILE_VOTES(name) static unsigned name(int vote) { if (N == 32) return __##name(vote); return __exchange(vote); }
  SHUFFLES(shfl) SHUFFLES(shfl_up) SHUFFLES(shfl_down) SHUFFLES(shfl_xor)
  TILE_VOTES(any) TILE_VOTES(all) TILE_VOTES(ballot) VOTES(match_any)
};

inline thread_block this_thread_block(...) { return thread_block(); }
inline grid_group this_grid() { return grid_group(); }
inline coalesced_group coalesced_threads() { return coalesced_group(); }
template <class G, class T> coalesced_group labeled_partition(const G &, T) { __syncwarp(); return coalesced_group(); }
template <class G> coalesced_group binary_partition(const G &, bool) { __syncwarp(); return coalesced_group(); }
template <unsigned N, class G> thread_block_tile<N> tiled_partition(const G &parent) { return thread_block_tile<N>(N, parent.width); }
inline coalesced_group tiled_partition(const coalesced_group &, unsigned) { return coalesced_group(); }
inline thread_group tiled_partition(const thread_group &parent, unsigned size) {
  return thread_group(__model_certain(parent.width >= 0) ? size : parent.width, parent.width);
}

template <class G> void sync(const G &group) { group.sync(); }
template <class G> auto thread_rank(const G &group) { return group.thread_rank(); }
template <class G> auto group_size(const G &group) { return group.size(); }
#define COMBINES(name) template <class G, class T, class... F> T name(const G &group, T value, F...) { return group.__exchange(value); }
COMBINES(reduce) COMBINES(inclusive_scan) COMBINES(exclusive_scan)
#define OPERATOR(name) template <class T> struct name {};
OPERATOR(plus) OPERATOR(less) OPERATOR(greater) OPERATOR(bit_and) OPERATOR(bit_or) OPERATOR(bit_xor)

}  // namespace cooperative_groups

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

template <class T, class U> auto ceil_div(T a, U b) { return (a + b - 1) / b; }
template <class T, class U> auto round_up(T a, U b) { return ceil_div(a, b) * b; }

template <thread_scope S> struct pipeline { __rest rest; };
// A thread's own pipeline waits for no other thread.
template <> struct pipeline<thread_scope_thread> {
  void producer_acquire() {}
  void producer_commit() { __pipeline_commit(); }
  // It waits for the oldest stage. Which that is, we do not count.
  void consumer_wait() { __pipeline_wait_prior(__model_unknown()); }
  void consumer_release() {}
};
inline pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <int N> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) { __pipeline_wait_prior(N); }
template <class T, class U, class S, class W> void memcpy_async(T *to, U *from, S, W &) { __pipeline_memcpy_async(to, from); }

}  // namespace cuda

namespace cub {

#define HOLDS_STORAGE(name)               \
  struct TempStorage { __rest rest; };    \
  TempStorage *storage;                   \
  name() : storage(nullptr) {}            \
  name(TempStorage &given) : storage(&given) {}
// Unless it is told how many are valid, it needs a value from each of its threads. More sides come after the algorithm.
#define REDUCES(name, extras) \
  template <class I, class... A> T name(I, A...) { return __model_collective(storage, sizeof...(A) > extras || sizeof...(R) > 1 ? 0 : X); }
#define SCANS(name) template <class I, class O, class... A> void name(I, O &out, A &&...rest) { __model_collective(storage, &out, &rest...); }
#define SORTS(name) template <class... A> void name(A &&...items) { __model_collective(storage, &items...); }

template <class T, int X, int... R> struct BlockReduce { HOLDS_STORAGE(BlockReduce) REDUCES(Sum, 0) REDUCES(Reduce, 1) };
template <class T, int X, int... R> struct BlockScan {
  HOLDS_STORAGE(BlockScan) SCANS(InclusiveSum) SCANS(ExclusiveSum) SCANS(InclusiveScan) SCANS(ExclusiveScan)
};
template <class T, int X, int... R> struct BlockRadixSort {
  HOLDS_STORAGE(BlockRadixSort) SORTS(Sort) SORTS(SortDescending) SORTS(SortBlockedToStriped) SORTS(SortDescendingBlockedToStriped)
};
template <class T, int X, int... R> struct BlockMergeSort { HOLDS_STORAGE(BlockMergeSort) SORTS(Sort) SORTS(StableSort) };

#define WARP_REDUCES(name) template <class... A> T name(T value, A...) { return __model_exchange(value); }
#define WARP_SCANS(name) template <class... A> void name(T value, T &out, A &&...rest) { out = __model_exchange(value, &rest...); }
template <class T, int... R> struct WarpReduce {
  HOLDS_STORAGE(WarpReduce) WARP_REDUCES(Sum) WARP_REDUCES(Reduce) WARP_REDUCES(HeadSegmentedSum) WARP_REDUCES(TailSegmentedSum)
};
template <class T, int... R> struct WarpScan {
  HOLDS_STORAGE(WarpScan) WARP_SCANS(InclusiveSum) WARP_SCANS(ExclusiveSum) WARP_SCANS(InclusiveScan) WARP_SCANS(ExclusiveScan)
};

}  // namespace cub

namespace hipcub = cub;
