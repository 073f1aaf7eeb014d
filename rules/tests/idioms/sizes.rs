//! Launches whose sizes are inputs.

use crate::{check, check_rules};
use cuda_lint_rules::Rule;

const INDEX: &str = "#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x";

#[test]
fn a_rounded_up_grid_needs_a_strict_guard_before_each_access() {
    check(&format!(
        "{INDEX}
        __global__ void none(float *o) {{ INDEX; o[i] = 1; }} //~ kernel-out-of-bounds
        __global__ void loose(float *o, int n) {{ INDEX; if (i > n) return; o[i] = 1; }} //~ kernel-out-of-bounds
        __global__ void late(int *g, float *o, int n) {{ INDEX; if (g[i] && i < n) o[i] = 1; }} //~ kernel-out-of-bounds
        __global__ void sound(float *o, int n) {{ INDEX; if (n > i) o[i] = 1; }}
        __global__ void edge(int *g, float *o, int n) {{ INDEX; if (i < n) o[i] = g[i] - (i < n - 1 ? g[i + 1] : 0); }}
        __global__ void clamped(const float *p, float *o, int n) {{ INDEX; float v = p[min(i, n - 1)]; if (i < n) o[i] = v; }}
        void f(int *g, float *p, float *o, int n) {{
          int blocks = (n + 127) / 128;
          none<<<blocks, 128>>>(o); loose<<<blocks, 128>>>(o, n); late<<<blocks, 128>>>(g, o, n);
          sound<<<blocks, 128>>>(o, n); edge<<<blocks, 128>>>(g, o, n); clamped<<<blocks, 128>>>(p, o, n);
        }}"
    ));
}

#[test]
fn every_way_of_rounding_up_counts() {
    for blocks in [
        "ceil(n / 256.0)",
        "(int)ceilf((float)n / 256)",
        "cuda::ceil_div(n, 256)",
        "(n - 1) / 256 + 1",
        "n / 256 + 1",
        "n / 256 + (n % 256 != 0)",
        "n % 256 ? n / 256 + 1 : n / 256",
    ] {
        check(&format!(
            "{INDEX}
            __global__ void k(float *o) {{ INDEX; o[i] = 1; }} //~ kernel-out-of-bounds
            void f(float *o, int n) {{ k<<<{blocks}, 256>>>(o); }}"
        ));
    }
}

#[test]
fn a_multiple_a_pitch_or_another_bound_may_cover_the_spare_threads() {
    check(&format!(
        "{INDEX}
        __global__ void bare(float *o) {{ INDEX; o[i] = 1; }}
        __global__ void pitched(float *o, int pitch) {{ INDEX; o[blockIdx.y * pitch + i] = 1; }}
        __global__ void by_rows(float *o, int rows, int width) {{ INDEX; if (i / width < rows) o[i] = 1; }}
        __global__ void most(float *o) {{ INDEX; o[i] = 1; }}
        void e(float *o, int skipped) {{ most<<<(100000 - skipped) / 128, 128>>>(o); }}
        __global__ void offsets(int *o, int n) {{ INDEX; if (i <= n) o[i] = 1; }}
        void a(float *o, int n) {{ if (n % 128) return; bare<<<(n + 127) / 128, 128>>>(o); }}
        void b(float *o, int n, int pitch) {{ pitched<<<dim3((n + 127) / 128, 4), 128>>>(o, pitch); }}
        void c(float *o, int n, int rows, int width) {{ by_rows<<<(n + 127) / 128, 128>>>(o, rows, width); }}
        void d(int *o, int n) {{ offsets<<<n / 128 + 1, 128>>>(o, n); }}"
    ));
}

#[test]
fn a_grid_must_reach_the_bound_that_its_kernel_tests() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o, int n) {{ INDEX; if (i < n) o[i] = 1; }}
        __global__ void four(float *o, int n) {{ INDEX; if (4 * i < n) o[4 * i] = 1; }}
        __global__ void strided(float *o, int n, int step) {{ INDEX; for (; i < n; i += step) o[i] = 1; }}
        void down(float *o, int n) {{ k<<<n / 256, 256>>>(o, n); }} //~ launch-config
        void coarse(float *o, int n) {{ k<<<(n + 511) / 512, 256>>>(o, n); }} //~ launch-config
        void clamp(float *o, int n, int b, int most) {{ k<<<n / b + 1, min(b, most)>>>(o, n); }} //~ launch-config
        void swapped(float *o, int n) {{ k<<<256, (n + 255) / 256>>>(o, n); }} //~ launch-config
        void chosen(float *o, int n, int b) {{ k<<<n / b, b>>>(o, n); }}
        void one_of(float *o, int n, int b) {{ int blocks = n / b; if (b == 256) k<<<blocks, 256>>>(o, n); }}
        void items(float *o, int n) {{ four<<<(n + 511) / 512, 128>>>(o, n); }}
        void loops(float *o, int n) {{ strided<<<n / 256, 256>>>(o, n, n / 256 * 256); }}"
    ));
}

#[test]
fn a_limit_of_the_code_may_admit_too_much() {
    check(
        "__global__ void k(float *o) {}
        void threads(float *o, int d) { k<<<1, min(d, 2048)>>>(o); } //~ launch-config
        void area(float *o, int x, int y) { k<<<1, dim3(min(x, 64), min(y, 32))>>>(o); } //~ launch-config
        void height(float *o, int y) { k<<<dim3(1, min(y, 65536)), 32>>>(o); } //~ launch-config
        void bytes(float *o, int d) { if (d > 16384) return; k<<<1, 32, d * 4>>>(o); } //~ launch-config
        void tied(float *o, int x, int y) { if (x > 64 || y > 32 || x * y > 1024) return; k<<<1, dim3(x, y)>>>(o); }
        void free(float *o, int d) { k<<<dim3(1, d), d, d * 4>>>(o); }",
    );
}

#[test]
fn a_fixed_array_is_overrun_only_where_the_code_admits_it() {
    check(
        "__global__ void always(float *o, int n) {
          float d[3];
          if (threadIdx.x < n) for (int j = 0; j <= 3; j++) d[j] = o[j]; //~ kernel-out-of-bounds
        }
        __global__ void assumed(float *o, int n) { __shared__ float s[64]; if (threadIdx.x < n) s[threadIdx.x] = o[0]; }
        __global__ void stated(float *o, int k) { float d[32]; for (int j = 0; j < k; j++) d[j] = o[j]; } //~ kernel-out-of-bounds
        __global__ void later(float *o, int n) {
          __shared__ float s[256];
          for (int j = 1; j < n; j++) o[threadIdx.x] = s[threadIdx.x + 128]; //~ kernel-out-of-bounds
        }
        void h(float *o, int n) { later<<<1, 256>>>(o, n); }
        __global__ void moded(float *o, int mode) {
          __shared__ float s[256];
          if (mode == 1) s[2 * threadIdx.x] = o[0]; //~ kernel-out-of-bounds
        }
        void f(float *o, int n, int mode) { always<<<1, 256>>>(o, n); assumed<<<1, 256>>>(o, n); moded<<<1, 256>>>(o, mode); }
        void g(float *o, int k) { if (k <= 64) stated<<<1, 32>>>(o, k); }",
    );
}

#[test]
fn a_shared_size_and_its_layout_may_both_be_inputs() {
    check(
        "__global__ void k(float *o, int r) { extern __shared__ float s[]; for (int j = threadIdx.x; j < 128 + 2 * r; j += 128) s[j] = 0; }
        __global__ void same(float *o, int r) { extern __shared__ float s[]; for (int j = threadIdx.x; j < 128 + 2 * r; j += 128) s[j] = 0; }
        void short_of(float *o, int r) { k<<<1, 128, (128 + r) * 4>>>(o, r); } //~ dynamic-shared-memory
        void enough(float *o, int r) { same<<<1, 128, (128 + 2 * r) * 4>>>(o, r); }
        void given(float *o, int r, int bytes) { same<<<1, 128, bytes>>>(o, r); }",
    );
}

#[test]
fn a_product_overflows_where_more_is_expected() {
    check(
        "__global__ void stored(float *o, int w) { size_t at = blockIdx.x * w; o[at] = 1; } //~ index-overflow
        __global__ void added(char *o, const long *start, const int *row, int w) { o[start[0] + row[blockIdx.x] * w] = 1; } //~ index-overflow
        __global__ void row(float *o, int heads, int w) { o[(size_t)(blockIdx.x * heads + 1) * w] = 1; }
        __global__ void inner(float *o, long stride, int w) { o[blockIdx.y * stride + blockIdx.x * w] = 1; }
        __global__ void within(float *o, long stride, int w) { int at = blockIdx.x * w; o[blockIdx.y * stride + (long)at] = 1; }
        __global__ void undone(float *o, int w) { int i = blockIdx.x * 256 + threadIdx.x, r = i / w; size_t at = r * w; o[at] = 1; }
        __global__ void halo(float *o) { int i = (blockIdx.x * 8 - 1) * 32 + threadIdx.x; o[i + 32] = 1; }
        __device__ void put(float *o, size_t at) { o[at] = 1; }
        __global__ void passed(float *o, int w) { put(o, blockIdx.x * w); }
        __global__ void small(float *o, int w) { size_t at = blockIdx.x * w; o[at] = 1; }
        void f(float *o, int rows, int w) { if (w <= 1024 && rows <= 1024) small<<<rows, 1>>>(o, w); }",
    );
}

#[test]
fn an_allocations_size_may_wrap() {
    check_rules(
        vec![Rule::IndexOverflow, Rule::NarrowIndex],
        "void known(float **o) { int n = 70000; cudaMalloc(o, n * n * sizeof(float)); } //~ index-overflow
        void given(float **o, int w, int h) { cudaMalloc(o, w * h * sizeof(float)); } //~ narrow-index
        void wide(float **o, int w, int h) { cudaMalloc(o, sizeof(float) * w * h); }
        void tested(float **o, int w, int h) { if (w < 4096 && h < 4096) cudaMalloc(o, w * h * sizeof(float)); }",
    );
}

#[test]
fn sizes_in_a_struct_reach_the_kernel() {
    check(
        "struct Shape { int rows, columns; };
        __global__ void k(float *o, Shape s) { int i = blockIdx.x * 256 + threadIdx.x; if (i < s.columns) o[i] = 1; }
        void f(float *o, const Shape &s) { k<<<s.columns / 256, 256>>>(o, s); } //~ launch-config",
    );
}

#[test]
fn a_size_that_no_index_depends_on_is_the_callers_to_give() {
    check(
        "__global__ void k(float *o) { o[2048 + threadIdx.x] = 1; }
        void f(int n) { float *o; cudaMalloc(&o, n * sizeof(float)); k<<<1, 32>>>(o); cudaFree(o); }",
    );
}

#[test]
fn an_unchecked_input_is_a_matter_of_hardening() {
    check_rules(
        vec![Rule::UnboundedLaunch, Rule::NarrowIndex],
        "__global__ void k(float *o, int w) { o[blockIdx.x * w] = 1; } //~ narrow-index
        __global__ void none() {}
        void empty(int n) { none<<<(n + 31) / 32, 32>>>(); } //~ unbounded-launch
        void tall(int n) { if (n > 0) none<<<dim3(1, n), 32>>>(); } //~ unbounded-launch
        void roomy(int n) { none<<<1, 32, n * 4>>>(); } //~ unbounded-launch
        void sound(int n) { if (n > 0 && n < 65536) none<<<dim3(1, n), 32>>>(); }",
    );
}

#[test]
fn alignment_follows_from_the_offset() {
    check(
        "__global__ void mixed(float *o, const float *p) { o[threadIdx.x] = 0; *(float4 *)(o + 2 * threadIdx.x + 64) = {}; } //~ misaligned-access
        __global__ void callers(float *o) { ((float4 *)(o + 1))[threadIdx.x] = {}; }
        __global__ void tail(float *o, int w) {
          float *row = o + (size_t)blockIdx.x * w;
          for (int j = threadIdx.x; j < w / 4; j += 32) ((float4 *)row)[j] = {}; //~ misaligned-access
          if (threadIdx.x < w % 4) row[w / 4 * 4 + threadIdx.x] = 0;
        }
        __global__ void whole(float *o, int w) { ((float4 *)(o + (size_t)blockIdx.x * w))[threadIdx.x] = {}; }
        __global__ void bytes(float *o) { __shared__ char s[64]; float v = 1; memcpy((float *)(s + 1), &v, 4); }
        void f(float *o, int rows, int w) {
          mixed<<<1, 32>>>(o, o); callers<<<1, 32>>>(o); tail<<<rows, 32>>>(o, w); whole<<<rows, 32>>>(o, w); bytes<<<1, 1>>>(o);
        }",
    );
}

#[test]
fn sizeof_must_multiply_the_whole_sum() {
    let run = |size: &str, mark: &str| {
        check(&format!(
            "void upload(int *device, const int *host, int n, int extra) {{
                cudaMemcpy(device, host, {size}, cudaMemcpyHostToDevice); {mark}
            }}"
        ))
    };
    for size in ["sizeof(int) * n + 1", "n + 1 * sizeof(int)", "sizeof(int) * n * n + 2 * n + 2"] {
        run(size, "//~ size-in-elements");
    }
    for size in ["sizeof(int) * (n + 1)", "sizeof(int) * n + 64", "sizeof(int) * n + extra", "sizeof(int) + n"] {
        run(size, "");
    }
    check(
        "void upload(char *device, const void *host, int n) { cudaMemcpy(device, host, n * sizeof(int) + n, cudaMemcpyDefault); }",
    );
}

#[test]
fn a_string_needs_room_for_its_terminator() {
    for text in ["\"name\"", "given"] {
        for (spare, mark) in [(0, "//~ out-of-bounds-copy"), (1, "")] {
            check(&format!(
                "char *share(const char *given) {{
                    char *copy;
                    cudaMallocManaged(&copy, strlen({text}) + {spare});
                    strcpy(copy, {text}); {mark}
                    return copy;
                }}"
            ));
        }
    }
}

#[test]
fn a_grid_may_be_rounded_down_through_floating_point() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o, int n) {{ INDEX; if (i < n) o[i] = 1; }}
        void up(float *o, int n) {{ k<<<ceil(n / 256.0), 256>>>(o, n); }}
        void late(float *o, int n) {{ k<<<ceil(n / 256), 256>>>(o, n); }} //~ launch-config
        void cut(float *o, int n) {{ k<<<(int)(n / 256.0f), 256>>>(o, n); }} //~ launch-config"
    ));
}

#[test]
fn an_index_may_start_where_a_range_does() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o, int from, int to) {{ INDEX + from; if (i < to) o[i] = 1; }}
        void whole(float *o, int from, int to) {{ k<<<(to - from - 1) / 64 + 1, 64>>>(o, from, to); }}
        void half(float *o, int from, int to) {{ k<<<(to - from - 1) / 128 + 1, 64>>>(o, from, to); }} //~ launch-config"
    ));
}

#[test]
fn a_copy_of_a_struct_holds_the_same_inputs() {
    check(
        "struct Shape { int sides[4]; };
        __global__ void k(float *o, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) o[i] = 1; }
        void f(float *o, const Shape *given) {
          Shape s = *given;
          for (int axis = 2; axis < 4; ++axis) s.sides[axis] = 1;
          k<<<s.sides[0] / 256, 256>>>(o, s.sides[0]); //~ launch-config
        }",
    );
}

#[test]
fn a_device_allows_1024_threads() {
    check(
        "__global__ void k() {}
        void f(const cudaDeviceProp &device) { k<<<1, dim3(device.maxThreadsPerBlock, 2)>>>(); } //~ launch-config
        void g(const cudaDeviceProp &device) { k<<<1, device.maxThreadsPerBlock>>>(); }
        void h(const cudaFuncAttributes &kernel) { k<<<1, dim3(kernel.maxThreadsPerBlock, 2)>>>(); }",
    );
}

#[test]
fn a_limit_may_come_through_helpers() {
    check(
        "__global__ void k() {}
        int current() { int device; cudaGetDevice(&device); return device; }
        cudaDeviceProp &properties(int device) { static cudaDeviceProp all; cudaGetDeviceProperties(&all, device); return all; }
        int most(int device) { return properties(device).maxThreadsPerBlock; }
        int most() { return most(current()); }
        void f() { k<<<1, 2 * most()>>>(); } //~ launch-config",
    );
}

#[test]
fn a_size_of_an_unseen_type_is_a_number() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o) {{ INDEX; o[i] = 1; }} //~ kernel-out-of-bounds
        count_t tiles(count_t n, count_t size) {{ return (n + size - 1) / size; }}
        void f(float *o, int n) {{ int size = n >= 4096 ? 256 : 128; dim3 grid(tiles(n, size)); k<<<grid, size>>>(o); }}"
    ));
}

#[test]
fn a_capped_grid_needs_a_kernel_that_strides() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o, int n) {{ INDEX; if (i < n) o[i] = 1; }}
        __global__ void strides(float *o, int n) {{ INDEX; for (; i < n; i += gridDim.x * blockDim.x) o[i] = 1; }}
        __global__ void steps(float *o, int n, int step) {{ INDEX; for (; i < n; i += step) o[i] = 1; }}
        int tiles(int n) {{ return min((n + 255) / 256, 4096); }}
        void lesser(float *o, int n) {{ k<<<tiles(n), 256>>>(o, n); }} //~ launch-config
        void tested(float *o, int n) {{ int b = (n + 255) / 256; if (b > 65535) b = 65535; k<<<b, 256>>>(o, n); }} //~ launch-config
        void sound(float *o, int n) {{ strides<<<tiles(n), 256>>>(o, n); steps<<<tiles(n), 256>>>(o, n, tiles(n) * 256); }}
        void small(float *o, int n) {{ if (n <= 4096 * 256) k<<<tiles(n), 256>>>(o, n); }}
        void pieces(float *o, int n) {{ for (int at = 0; at < n; at += 4096 * 256) k<<<tiles(n - at), 256>>>(o + at, n - at); }}
        void widest(float *o, int n) {{ k<<<min((n + 255) / 256, 2147483647), 256>>>(o, n); }}"
    ));
}

#[test]
fn each_axis_needs_the_grid_of_its_own_extent() {
    check(
        "#define START int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y
        __global__ void k(float *o, int w, int h) { START; if (x < w && y < h) o[y * w + x] = 1; }
        __global__ void both(float *o, int w, int h) { START; if (x < h && y < w) o[0] = 1; if (x < w && y < h) o[1] = 1; }
        dim3 tiles(int x, int y) { return dim3((x + 15) / 16, (y + 15) / 16); }
        void swapped(float *o, int w, int h) { k<<<tiles(h, w), dim3(16, 16)>>>(o, w, h); } //~ launch-config
        void sound(float *o, int w, int h) { k<<<tiles(w, h), dim3(16, 16)>>>(o, w, h); both<<<tiles(w, h), dim3(16, 16)>>>(o, w, h); }
        void square(float *o, int w, int h) { if (w == h) k<<<tiles(h, w), dim3(16, 16)>>>(o, w, h); }",
    );
}

#[test]
fn a_remainder_sends_several_threads_to_one_element() {
    check(&format!(
        "{INDEX}
        __global__ void k(float *o, const float *p, int n, int c) {{ INDEX; if (i < n) o[i % c] += p[i]; }} //~ global-memory-race
        __global__ void reads(float *o, const float *p, int n, int c) {{ INDEX; if (i < n) o[i] += p[i % c]; }}
        __global__ void rows(float *o, int n, int c, int pitch) {{ INDEX; if (i < n) o[i / c * pitch + i % c] += 1; }}
        __global__ void turns(float *o, int c, int by) {{ INDEX; if (i < c) o[(i + by) % c] += 1; }}
        void f(float *o, float *p, int n, int c, int pitch) {{
          int b = (n + 255) / 256;
          k<<<b, 256>>>(o, p, n, c); reads<<<b, 256>>>(o, p, n, c); rows<<<b, 256>>>(o, n, c, pitch); turns<<<b, 256>>>(o, c, pitch);
        }}"
    ));
}

#[test]
fn a_block_has_the_size_of_its_reduction() {
    check(
        "#define START using Reduce = cub::BlockReduce<float, 256>; __shared__ Reduce::TempStorage room; float own = o[threadIdx.x]
        __global__ void k(float *o) { START; own = Reduce(room).Sum(own); if (threadIdx.x == 0) o[999] = own; }
        __global__ void told(float *o) { START; own = Reduce(room).Sum(own, blockDim.x); if (threadIdx.x == 0) o[999] = own; }
        void half(float *o) { k<<<1, 128>>>(o); } //~ launch-config
        void clamped(float *o, int n) { k<<<1, min(n, 1024)>>>(o); } //~ launch-config
        void sound(float *o, int threads) { k<<<1, 256>>>(o); k<<<1, threads>>>(o); told<<<1, 128>>>(o); }",
    );
}

#[test]
fn each_block_needs_its_slot() {
    let run = |slots: &str, mark: &str| {
        check(&format!(
            "__global__ void k(float *o) {{ if (threadIdx.x == 0) o[blockIdx.x] = 1; }} {mark}
            void f(int n) {{ float *o; cudaMalloc(&o, {slots} * sizeof(float)); k<<<(n + 255) / 256, 256>>>(o); cudaFree(o); }}"
        ))
    };
    run("n / 256", "//~ kernel-out-of-bounds");
    run("(n + 255) / 256", "");
    run("(n / 256 + 1)", "");
}

#[test]
fn a_helper_that_makes_a_grid_may_admit_too_much() {
    check(
        "void loose(dim3 *grid, dim3 *block, int n) { grid->y = n; assert(grid->y <= 65536); } //~ launch-config
        void split(dim3 &grid, dim3 block) { if (65536 < grid.z) grid.z /= 2; } //~ launch-config
        void tight(dim3 *grid, dim3 *block, int n) { grid->y = n; assert(grid->y < 65536); }
        void along_x(dim3 *grid, dim3 *block, int n) { grid->x = n; assert(grid->x <= 65536); }
        void extents(uint3 *size, uint3 *tile) { assert(size->y <= 65536); }
        bool fits_texture(dim3 image) { if (image.y > 65536) return false; return true; }
        bool fits(dim3 volume, dim3 brick) { if (volume.y > 100000) return false; return true; }",
    );
}

#[test]
fn a_size_may_be_narrow_in_other_ways() {
    check_rules(
        vec![Rule::NarrowIndex],
        "void shifted(float **o, int bits) { cudaMalloc(o, (size_t)(1 << bits) * sizeof(float)); } //~ narrow-index
        void wide(float **o, int bits) { cudaMalloc(o, ((size_t)1 << bits) * sizeof(float)); }
        void partly(float **o, int w, int h, size_t d) { cudaMalloc(o, w * h * d); } //~ narrow-index
        __global__ void k(float *o, int n) {}
        void cut(at::Tensor t) { int n = t.numel(); k<<<1, 32>>>(t.data_ptr<float>(), n); } //~ narrow-index
        void checked(at::Tensor t) { TORCH_CHECK(t.numel() < 100000); int n = t.numel(); k<<<1, 32>>>(t.data_ptr<float>(), n); }
        template <class I> __global__ void either(float *o, I w) { o[(I)blockIdx.x * w] = 1; }
        void chosen(float *o, int rows, long w) {
          if (rows * w > 2000000000) either<long><<<rows, 1>>>(o, w); else either<int><<<rows, 1>>>(o, w);
        }",
    );
}

#[test]
fn a_given_vectors_size_counts_its_elements() {
    check(
        "void plain(float *d, const std::vector<float> &h) { cudaMemcpy(d, h.data(), h.size(), cudaMemcpyHostToDevice); } //~ size-in-elements
        void cleared(thrust::device_vector<int> &v) { cudaMemset(thrust::raw_pointer_cast(v.data()), 0, v.size()); } //~ size-in-elements
        void narrow(double *d, const std::vector<double> &h) { cudaMemcpy(d, h.data(), h.size() * sizeof(float), cudaMemcpyHostToDevice); } //~ sizeof-mismatch
        void bytes(void *d, const std::vector<char> &h) { cudaMemcpy(d, h.data(), h.size(), cudaMemcpyHostToDevice); }
        void of_another(float *d, const std::vector<float> &h, const std::vector<char> &raw) { cudaMemcpy(d, h.data(), raw.size(), cudaMemcpyHostToDevice); }",
    );
}

#[test]
fn a_call_contradicts_itself_with_no_allocation_in_sight() {
    check(
        "void narrow(double *h, double *d, int n) { cudaMemcpy(h, d, n * sizeof(float), cudaMemcpyDeviceToHost); } //~ sizeof-mismatch
        void halves(double *h, double *d, int n) { cudaMemcpy(h, d, 2 * n * sizeof(float), cudaMemcpyDeviceToHost); }
        void lanes(float2 *h, float2 *d, int n) { cudaMemcpy(h, d, n * sizeof(float), cudaMemcpyDeviceToHost); }
        void swapped(float *d, size_t bytes) { cudaMemset(d, bytes, 0); } //~ memset-value
        void rows(float *d, size_t pitch, float *h, int w, int n) { cudaMemcpy2D(d, pitch, h, w * sizeof(float), w, n, cudaMemcpyHostToDevice); } //~ pitch-misuse
        void column(float *d, float *h, int w, int n) { cudaMemcpy2D(d, sizeof(float), h, w * sizeof(float), sizeof(float), n, cudaMemcpyHostToDevice); }",
    );
}

#[test]
fn a_flag_that_kernels_only_clear_may_be_raised_by_a_memset() {
    for (update, mark) in [("*flag = 0;", ""), ("*flag += 1;", "//~ memset-value")] {
        check(&format!(
            "__global__ void relax(float *v, int *flag) {{ if (threadIdx.x == 0 && v[0] > 1) {update} }}
            bool is_settled(float *v) {{
                int *flag, answer;
                cudaMalloc(&flag, sizeof(int));
                cudaMemset(flag, 1, sizeof(int)); {mark}
                relax<<<1, 32>>>(v, flag);
                cudaMemcpy(&answer, flag, sizeof(int), cudaMemcpyDeviceToHost);
                cudaFree(flag);
                return answer > 0;
            }}"
        ));
    }
}

#[test]
fn a_table_of_pointers_may_be_storage_for_numbers() {
    for (used, mark) in [("memcpy(staged, from, n * sizeof(float));", ""), ("staged[1] = from;", "//~ sizeof-mismatch")]
    {
        check(&format!(
            "void stage(float *from, float *to, size_t n) {{
                float **staged;
                cudaMallocHost((void **)&staged, n * sizeof(float)); {mark}
                {used}
                cudaMemcpy(to, staged, n * sizeof(float), cudaMemcpyHostToDevice);
                cudaFreeHost(staged);
            }}"
        ));
    }
}

#[test]
fn a_count_of_halves_is_not_one_of_floats() {
    check(
        "void wide(half *p, int n) { cudaMemset(p, 0, n * sizeof(float)); } //~ sizeof-mismatch
        void right(half *p, int n) { cudaMemset(p, 0, n * sizeof(__nv_bfloat16)); }",
    );
}
