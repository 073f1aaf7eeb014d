//! Faults of kernels that show only in a later round, in another block, or through a helper.

use crate::{check, check_rules};
use cuda_lint_rules::Rule;

const STRIDE: &str =
    "#define STRIDE for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)";

#[test]
fn a_loop_that_strides_by_the_grid_must_outlive_its_first_round() {
    check(&format!(
        "{STRIDE}
        __global__ void ends(const int *p, int *o, int n) {{ STRIDE {{
          if (p[i] < 0) return; //~ grid-stride-misuse
          o[i] = 1;
        }} }}
        __global__ void drifts(const int *p, int *o, int n) {{ STRIDE {{
          p += i / 4; //~ grid-stride-misuse
          o[i] = *p;
        }} }}
        __global__ void covered(const int *p, int *o, int n) {{ STRIDE {{ if (p[i] < 0) return; o[i] = 1; }} }}
        __global__ void finds(const int *p, int *o, int n) {{ STRIDE {{ if (p[i] < 0) {{ *o = 1; return; }} }} }}
        __global__ void walks(const int *p, int *o, int n) {{ STRIDE {{ o[i] = *p; p += blockDim.x * gridDim.x; }} }}
        void f(int *p, int *o, int n) {{
          int all = (n + 127) / 128, blocks = min(all, 4096);
          ends<<<blocks, 128>>>(p, o, n); drifts<<<blocks, 128>>>(p, o, n); covered<<<all, 128>>>(p, o, n);
          finds<<<blocks, 128>>>(p, o, n); walks<<<blocks, 128>>>(p, o, n);
        }}"
    ));
}

#[test]
fn a_loop_with_one_round_for_typical_sizes_gets_a_second() {
    let kernel = |barrier: &str, mark: &str| {
        format!(
            "__global__ void k(const float *p, float *o, int n) {{
              __shared__ float s[1024];
              float sum = 0;
              for (int at = 0; at < (n + 1023) / 1024; ++at) {{
                s[threadIdx.x] = p[at]; {mark}
                __syncthreads();
                sum += s[1023 - threadIdx.x];
                {barrier}
              }}
              o[threadIdx.x] = sum;
            }}
            void f(float *p, float *o, int n) {{ k<<<1, 1024>>>(p, o, n); }}"
        )
    };
    check(&kernel("", "//~ shared-memory-race"));
    check(&kernel("__syncthreads();", ""));
}

#[test]
fn the_block_that_is_partly_idle_need_not_be_the_last() {
    let kernel = |guard: &str, mark: &str, grid: &str| {
        format!(
            "__global__ void k(const float *p, float *o, int n) {{
              __shared__ float s[256];
              int i = blockIdx.x * blockDim.x + threadIdx.x;
              {guard}
              s[threadIdx.x] = i < n ? p[i] : 0;
              __syncthreads(); {mark}
              if (threadIdx.x == 0) o[blockIdx.x] = s[0] + s[blockDim.x - 1];
            }}
            void f(float *p, float *o, int n, int blocks) {{ k<<<{grid}, 256>>>(p, o, n); }}"
        )
    };
    check(&kernel("if (i >= n) return;", "//~ divergent-barrier", "64"));
    check(&kernel("if (i >= n) return;", "", "blocks"));
    check(&kernel("", "", "64"));
}

#[test]
fn a_reduction_of_the_block_needs_all_its_threads() {
    check(
        "#define START using Reduce = cub::BlockReduce<float, 128>; __shared__ Reduce::TempStorage room; int i = blockIdx.x * 128 + threadIdx.x
        __global__ void leaves(const float *p, float *o, int n) {
          START;
          if (i >= n) return;
          float sum = Reduce(room).Sum(p[i]); //~ divergent-barrier
          if (threadIdx.x == 0) o[blockIdx.x] = sum;
        }
        __global__ void stays(const float *p, float *o, int n) {
          START;
          float sum = Reduce(room).Sum(i < n ? p[i] : 0);
          if (threadIdx.x == 0) o[blockIdx.x] = sum;
        }
        __global__ void counts(const float *p, float *o, int n) {
          START;
          if (i >= n) return;
          float sum = Reduce(room).Sum(p[i], n - blockIdx.x * 128);
          if (threadIdx.x == 0) o[blockIdx.x] = sum;
        }
        void f(float *p, float *o, int n) {
          int blocks = (n + 127) / 128;
          leaves<<<blocks, 128>>>(p, o, n); stays<<<blocks, 128>>>(p, o, n); counts<<<blocks, 128>>>(p, o, n);
        }",
    );
}

#[test]
fn a_value_that_every_path_overwrites_races_with_nothing() {
    let kernel = |condition: &str, mark: &str| {
        format!(
            "template <class T> __global__ void k(T *o) {{
              __shared__ T s[64];
              s[threadIdx.x] = o[threadIdx.x];
              __syncthreads();
              T own = s[0];
              {condition} own = o[64];
              s[threadIdx.x] = own; {mark}
            }}
            template <class T> void f(T *o) {{ k<T><<<1, 64>>>(o); }}"
        )
    };
    check(&kernel("", ""));
    check(&kernel("if (threadIdx.x < 8)", "//~ shared-memory-race"));
}

#[test]
fn lanes_may_agree_after_a_shuffle_in_ptx() {
    check(
        "__global__ void k(float *o) {
          __shared__ float s[2];
          float sum = o[threadIdx.x], other;
          for (int by = 16; by > 0; by /= 2) {
            asm volatile(\"shfl.sync.bfly.b32 %0, %1, %2, 0x1f, 0xffffffff;\" : \"=f\"(other) : \"f\"(sum), \"r\"(by));
            sum += other;
          }
          s[threadIdx.x / 32] = sum;
        }
        void f(float *o) { k<<<1, 64>>>(o); }",
    );
}

#[test]
fn a_short_warp_has_no_sum_to_share() {
    let kernel = |threads: u32, mark: &str| {
        format!(
            "//- sum.cuh
            __device__ float sum(float own) {{ for (int by = 16; by > 0; by /= 2) own += __shfl_xor_sync(~0u, own, by); return own; }}
            //- k.cu
            #include \"sum.cuh\"
            __global__ void k(float *o) {{
              __shared__ float s[2];
              float all = sum(o[threadIdx.x]); {mark}
              if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = all;
            }}
            void f(float *o) {{ k<<<1, {threads}>>>(o); }}"
        )
    };
    check_rules(vec![Rule::WarpMask], &kernel(50, "//~ warp-mask"));
    check_rules(vec![Rule::WarpMask], &kernel(64, ""));
}

#[test]
fn a_lane_that_has_returned_has_no_value() {
    check_rules(
        vec![Rule::WarpMask],
        "#define START int i = blockIdx.x * 256 + threadIdx.x
        #define SUM for (int by = 16; by > 0; by /= 2) own += __shfl_down_sync(~0u, own, by)
        #define END if (i % 32 == 0) atomicAdd(o, own)
        __global__ void leaves(float *p, float *o, int n) { START; if (i >= n) return; float own = p[i]; SUM; END; } //~ warp-mask
        __global__ void stays(float *p, float *o, int n) { START; float own = i < n ? p[i] : 0; SUM; END; }
        __global__ void by_warps(float *p, float *o, int n) { START; if (i / 32 * 32 >= n) return; float own = p[i / 32]; SUM; END; }
        void f(float *p, float *o, int n) {
          int b = (n + 255) / 256;
          leaves<<<b, 256>>>(p, o, n); stays<<<b, 256>>>(p, o, n); by_warps<<<b, 256>>>(p, o, n);
        }",
    );
}

#[test]
fn a_counter_may_be_narrower_than_its_bound() {
    check_rules(
        vec![Rule::NarrowIndex],
        &format!(
            "{STRIDE}
            __global__ void wide(float *o, long n) {{ STRIDE o[i] = 0; }} //~ narrow-index
            __global__ void narrow(float *o, int n) {{ STRIDE o[i] = 0; }}
            __global__ void given_less(float *o, long n) {{ STRIDE o[i] = 0; }}
            void f(float *o, long n, int m) {{ wide<<<64, 256>>>(o, n); narrow<<<64, 256>>>(o, m); }}
            void g(float *o, long n) {{ if (n < 100000) given_less<<<64, 256>>>(o, n); }}
            void h(float *o, int n) {{ given_less<<<64, 256>>>(o, n); }}"
        ),
    );
}

#[test]
fn a_transposed_tile_has_two_indices_along_one_axis() {
    check(
        "__global__ void k(const float *p, float *o, int n) {
          int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.x * 16 + threadIdx.y;
          float own = row < n ? p[row] : 0;
          if (threadIdx.y == 0) o[column] = own; //~ kernel-out-of-bounds
        }
        void f(float *p, float *o, int n) { k<<<(n + 15) / 16, dim3(16, 16)>>>(p, o, n); }",
    );
}

#[test]
fn a_flag_is_not_cleared_by_one_block_for_all() {
    check(
        "__global__ void k(volatile int *flag, const float *p, int n, int step) {
          int i = (blockIdx.x * blockDim.x + threadIdx.x) * step;
          if (i == 0) *flag = 0;
          __syncthreads();
          if (i < n && p[i] < 0) *flag = 1; //~ global-memory-race
        }
        void f(int *flag, float *p, int n, int step) { k<<<((n + step - 1) / step + 511) / 512, 512>>>(flag, p, n, step); }",
    );
}

#[test]
fn a_counter_is_cleared_before_others_take_slots_from_it() {
    let kernel = |clear: &str, mark: &str| {
        format!(
            "__global__ void k(int *counts, int *lists, int n) {{
              int i = blockIdx.x * blockDim.x + threadIdx.x;
              if (i + 1 >= n) return;
              {clear}
              lists[2 * i + atomicAdd(counts + i, 1)] = i + 1;
              lists[2 * i + 2 + atomicAdd(counts + i + 1, 1)] = i; {mark}
            }}
            void f(int *counts, int *lists, int n) {{ k<<<(n + 127) / 128, 128>>>(counts, lists, n); }}"
        )
    };
    check(&kernel("counts[i] = 0;", "//~ global-memory-race"));
    check(&kernel("", ""));
}

#[test]
fn an_array_may_be_carved_behind_one_element_for_each_warp() {
    check(
        "template <int ROUND> __global__ void k(float4 *o) {
          extern __shared__ float s[];
          float4 *rest = (float4 *)(s + (blockDim.y + ROUND - 1) / ROUND * ROUND);
          rest[threadIdx.y * 32 + threadIdx.x] = o[0]; //~ misaligned-access
        }
        __global__ void rounded(float4 *o) {
          extern __shared__ float s[];
          ((float4 *)(s + (blockDim.y + 3) / 4 * 4))[threadIdx.y * 32 + threadIdx.x] = o[0];
        }
        void f(float4 *o, int d) {
          dim3 block(32, (min(d, 1024) + 31) / 32);
          k<1><<<1, block, 20000>>>(o); rounded<<<1, block, 20000>>>(o);
        }",
    );
}

#[test]
fn overloads_for_both_precisions_lead_to_a_launch() {
    check(
        "template <class T> __global__ void k(T *o, int n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i > n) return;
          o[i] = 1; //~ kernel-out-of-bounds
        }
        void start(int blocks, float *o, int n) { k<<<blocks, 128>>>(o, n); }
        void start(int blocks, double *o, int n) { k<<<blocks, 128>>>(o, n); }
        template <class Real> void f(Real *o, int n) { start((n + 127) / 128, o, n); }",
    );
}

#[test]
fn an_open_type_is_no_pointer_to_itself() {
    check_rules(
        vec![Rule::ImplicitWarpSync],
        "template <class T> __device__ void move(volatile T *to, T &from) { *to = from; }
        template <class T> __device__ void move(T &to, volatile T *from) { to = *from; } //~ implicit-warp-sync
        template <class T> __global__ void k(T *o) {
          __shared__ T s[32];
          T own = o[threadIdx.x], other;
          move(s + threadIdx.x, own);
          move(other, s + (threadIdx.x ^ 1));
          o[threadIdx.x] = other;
        }
        template <class T> void f(T *o) { k<T><<<1, 32>>>(o); }",
    );
}

#[test]
fn halves_of_a_warp_that_count_their_own_votes_part() {
    check_rules(
        vec![Rule::WarpMask],
        "__global__ void k(const int *p, int *o) {
          int own = p[threadIdx.x], sum = 0, half = threadIdx.x % 32 / 16 * 16;
          unsigned votes = __ballot_sync(~0u, own > 0);
          for (int i = 0, n = __popc(votes); i < n; ++i) sum += __shfl_sync(~0u, own, i);
          for (int i = 0, n = __popc(votes & 0xffff << half); i < n; ++i) sum += __shfl_sync(~0u, own, half + i); //~ warp-mask
          o[threadIdx.x] = sum;
        }
        void f(int *p, int *o) { k<<<1, 64>>>(p, o); }",
    );
}

#[test]
fn global_memory_waits_for_the_grid_before() {
    check_rules(
        vec![Rule::DependentLaunchOrder],
        "__device__ void wait() { asm volatile(\"griddepcontrol.wait;\"); }
        __constant__ float bias;
        __global__ void early(float *o, const float *p) {
          float by = *p; //~ dependent-launch-order
          wait();
          o[threadIdx.x] = by;
        }
        __global__ void late(float *o) { float b = bias; cudaGridDependencySynchronize(); o[threadIdx.x] += b; wait(); }
        __global__ void roles(float *o) { if (threadIdx.x >= 32) o[threadIdx.x] = 1; else wait(); }
        void f(float *o) { roles<<<1, 64>>>(o); }",
    );
}

#[test]
fn a_warps_unguarded_tree_races_only_in_sums_that_nobody_uses() {
    for (distances, mark) in [([16, 8, 4, 2, 1], ""), ([1, 2, 4, 8, 16], "//~ shared-memory-race")] {
        let steps = distances.map(|it| format!("part[t] = sum = sum + part[t + {it}]; __syncthreads();")).concat();
        check(&format!(
            "__global__ void totals(float *p) {{
                __shared__ float part[256 + 16];
                int t = threadIdx.x;
                float sum = p[t];
                part[t] = sum;
                if (t < 16) part[256 + t] = 0;
                __syncthreads();
                {steps} {mark}
                if (t % 32 == 0) p[t] = part[t];
            }}
            void run(float *p) {{ totals<<<1, 256>>>(p); }}"
        ));
    }
}

#[test]
fn a_limit_on_one_input_says_nothing_of_anothers_alignment() {
    for (test, mark) in [("radius <= 16", ""), ("radius <= 16 && pitch <= 4096", "//~ misaligned-access")] {
        check(&format!(
            "__global__ void shift(const unsigned char *from, int pitch, float *to, int w, int h, int radius) {{
                int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
                if (x + radius >= w || y >= h) return;
                to[y * w + x] = ((const float *)(from + y * pitch))[x + radius]; {mark}
            }}
            void run(const unsigned char *from, int pitch, float *to, int w, int h, int radius) {{
                if ({test}) shift<<<dim3((w + 15) / 16, (h + 15) / 16), dim3(16, 16)>>>(from, pitch, to, w, h, radius);
            }}"
        ));
    }
}

#[test]
fn two_inputs_are_not_equal_because_their_picks_are() {
    for (count, mark) in [("entries", ""), ("rows", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void lengths(const int *offsets, int *out, int rows) {{
                int row = blockIdx.x * blockDim.x + threadIdx.x;
                if (row < rows) out[row] = offsets[row + 1]; {mark}
            }}
            void run(int *out, int entries, int rows) {{
                int *offsets;
                cudaMalloc(&offsets, {count} * sizeof(int));
                cudaMemset(offsets, 0, {count} * sizeof(int));
                lengths<<<(rows + 255) / 256, 256>>>(offsets, out, rows);
                cudaFree(offsets);
            }}"
        ));
    }
}

#[test]
fn a_tree_of_compound_assignments_has_spare_lanes_too() {
    check(
        "__global__ void sums(float *p) {
            __shared__ float part[256];
            int t = threadIdx.x;
            part[t] = p[t];
            __syncthreads();
            for (int step = 16; step > 0; step /= 2) {
                if (t < 240) part[t] += part[t + step];
                __syncthreads();
            }
            if (t % 32 == 0) p[t] = part[t];
        }
        void run(float *p) { sums<<<1, 256>>>(p); }",
    );
}

#[test]
fn a_warps_own_count_keeps_it_in_its_own_list() {
    check(
        "__global__ void gather(const int *score, int *out) {
            __shared__ int list[4 * 8], count[4];
            int warp = threadIdx.x / 32, lane = threadIdx.x % 32, *mine = &list[warp * 8];
            if (lane == 0) count[warp] = 0;
            for (int i = 0; i < 8; i++)
                if (lane == 0 && score[warp * 8 + i] > 3) mine[atomicAdd(&count[warp], 1)] = i;
            __syncwarp();
            if (lane < count[warp]) out[warp * 8 + lane] = mine[lane];
        }
        void run(const int *score, int *out) { gather<<<1, 128>>>(score, out); }",
    );
}

#[test]
fn an_offset_within_a_slice_may_be_narrow() {
    for (offset, mark) in [
        ("size_t(s) * size_t(n.y * n.z) + size_t(y * n.z + z)", ""),
        ("size_t(s) + size_t(y * n.z + z)", "//~ index-overflow"),
    ] {
        check(&format!(
            "__global__ void sum(const float *x, float *out, int3 n) {{
                int y = blockIdx.x * blockDim.x + threadIdx.x, z = blockIdx.y * blockDim.y + threadIdx.y;
                if (y >= n.y || z >= n.z) return;
                float sum = 0;
                for (int s = 0; s < n.x; s++) sum += x[{offset}]; {mark}
                out[size_t(y) * n.z + z] = sum;
            }}
            void run(const float *x, float *out, int3 n) {{ sum<<<dim3((n.y + 7) / 8, (n.z + 7) / 8), dim3(8, 8)>>>(x, out, n); }}"
        ));
    }
    check(
        "struct Box { int nx, ny, nz; };
        __global__ void gather(const float *volume, const Box *box, float *out) {
            float sum = 0;
            for (int k = 0; k < box->nz; k++)
                for (int i = 0; i < box->nx; i++) sum += volume[size_t(k) * size_t(box->ny * box->nx) + size_t(i)];
            out[threadIdx.x] = sum;
        }",
    );
}

#[test]
fn a_spare_thread_leaves_a_buffer_of_known_size() {
    let run = |size: &str, guard: &str, mark: &str| {
        check(&format!(
            "__global__ void paint(float *out, int w, int h) {{
                int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
                {guard} out[y * w + x] = 1; {mark}
            }}
            float *run(int w, int h) {{
                float *out;
                cudaMalloc(&out, sizeof(float) * {size});
                paint<<<dim3((w + 15) / 16, (h + 15) / 16), dim3(16, 16)>>>(out, w, h);
                return out;
            }}"
        ))
    };
    run("h * w", "", "//~ kernel-out-of-bounds");
    run("h * w", "if (x < w)", "//~ kernel-out-of-bounds");
    run("h * w", "if (x < w && y < h)", "");
    run("h * w", "if (y * w + x < w * h)", "");
    run("(h + 16) * (w + 16)", "", "");
}

#[test]
fn a_grid_that_is_rounded_down_is_tried_with_sizes_that_fill_a_block() {
    for (start, mark) in [("3", "//~ kernel-out-of-bounds"), ("2", "")] {
        check(&format!(
            "__global__ void rows(float *p, int n) {{ p[blockIdx.y * n + blockIdx.x * blockDim.x + threadIdx.x] = 1; }} {mark}
            void run(int n) {{
                float *all;
                cudaMalloc(&all, sizeof(float) * 4 * n);
                rows<<<dim3(n / 256, 2), 256>>>(all + {start} * n, n);
                cudaFree(all);
            }}"
        ));
    }
}

#[test]
fn a_guard_that_all_threads_share_is_passed_in_a_callee() {
    for (barrier, mark) in [("__syncthreads();", ""), ("", "//~ shared-memory-race")] {
        check(&format!(
            "__device__ void body(const float *in, float *out) {{
                __shared__ float s[64];
                __shared__ bool any;
                int t = threadIdx.x;
                any = false;
                __syncthreads();
                if (in[t] * (float(t) - in[64]) > 0) any = true;
                __syncthreads();
                if (!any) return;
                s[t] = t;
                {barrier}
                out[t] = s[63 - t]; {mark}
            }}
            __global__ void reverse(const float *in, float *out) {{ body(in, out); }}
            void run(const float *in, float *out) {{ reverse<<<1, 64>>>(in, out); }}"
        ));
    }
}

#[test]
fn a_product_has_wrapped_before_it_is_scaled_down() {
    for (first, mark) in [("zs[threadIdx.x]", "//~ index-overflow"), ("size_t(zs[threadIdx.x])", "")] {
        check(&format!(
            "__global__ void mark(unsigned w, const int *zs, unsigned *bits) {{
                size_t at = {first} * w * w;
                atomicOr(&bits[at / 32], 1u << (at % 32)); {mark}
            }}
            void run(unsigned w, const int *zs, unsigned *bits) {{ mark<<<1, 32>>>(w, zs, bits); }}"
        ));
    }
}

#[test]
fn a_counter_in_global_memory_needs_an_atomic() {
    for (count, mark) in [("atomicAdd(count, 1)", ""), ("(*count)++", "//~ global-memory-race")] {
        check(&format!(
            "__global__ void tally(int *count, int n) {{ if (blockIdx.x * blockDim.x + threadIdx.x < n) {count}; }} {mark}
            void run(int *count, int n) {{ tally<<<(n + 255) / 256, 256>>>(count, n); }}"
        ));
    }
}

#[test]
fn no_size_makes_room_before_the_start() {
    for (guard, mark) in [("i > 0 && i < n", ""), ("i < n", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void differ(const float *in, float *out, int n) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if ({guard}) out[i] = in[i] - in[i - 1]; {mark}
            }}
            void run(float *out, int n) {{
                float *in;
                cudaMalloc(&in, n * sizeof(float));
                cudaMemset(in, 0, n * sizeof(float));
                differ<<<(n + 255) / 256, 256>>>(in, out, n);
                cudaFree(in);
            }}"
        ));
    }
}

#[test]
fn a_count_of_batches_is_no_pitch() {
    for (row, mark) in [("pitch", ""), ("n", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void clear(float *out, int n, int pitch) {{ out[blockIdx.y * {row} + (blockIdx.x * blockDim.x + threadIdx.x)] = 0; }} {mark}
            void run(float *out, int n, int pitch, int batches) {{ clear<<<dim3((n + 255) / 256, batches), 256>>>(out, n, pitch); }}"
        ));
    }
}

#[test]
fn a_row_is_not_as_long_as_a_column() {
    for (index, mark) in [("y * w + x", ""), ("x * h + y", ""), ("y * h + x", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void paint(float *out, int w, int h) {{
                int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
                if (x < w && y < h) out[{index}] = 1; {mark}
            }}
            float *run(int w, int h) {{
                float *out;
                cudaMalloc(&out, sizeof(float) * w * h);
                paint<<<dim3((w + 15) / 16, (h + 15) / 16), dim3(16, 16)>>>(out, w, h);
                return out;
            }}"
        ));
    }
}

#[test]
fn a_loop_that_updates_global_memory_goes_round_again() {
    for (first, mark) in [("3 * i", ""), ("i", "//~ global-memory-race")] {
        check(&format!(
            "__global__ void spread(float *out, const float *in) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                for (int j = 0; j < 3; j++) out[{first} + j] += in[i]; {mark}
            }}
            void run(float *out, const float *in) {{ spread<<<4, 256>>>(out, in); }}"
        ));
    }
}

#[test]
fn a_name_out_of_sight_may_single_out_a_lane() {
    check(
        "__device__ void add(float *s, float v) { if (LANE_ID == 0) s[threadIdx.x / 32] = v; }
        __global__ void sum(const float *in, float *out) {
            __shared__ float s[2];
            add(s, in[threadIdx.x]);
            __syncthreads();
            out[threadIdx.x] = s[0] + s[1];
        }
        void run(const float *in, float *out) { sum<<<1, 64>>>(in, out); }",
    );
}

#[test]
fn shared_bins_need_clearing_and_atomics() {
    let run = |clear: &str, count: &str, marks: [&str; 2]| {
        check(&format!(
            "__global__ void histogram(const unsigned char *in, int *out, int n) {{
                __shared__ int bins[256];
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                {clear}
                __syncthreads();
                if (i < n) {count}; {}
                __syncthreads();
                atomicAdd(&out[threadIdx.x], bins[threadIdx.x]); {}
            }}
            void run(const unsigned char *in, int *out, int n) {{ histogram<<<(n + 255) / 256, 256>>>(in, out, n); }}",
            marks[0], marks[1]
        ))
    };
    run("bins[threadIdx.x] = 0;", "atomicAdd(&bins[in[i]], 1)", ["", ""]);
    run("bins[threadIdx.x] = 0;", "bins[in[i]]++", ["//~ shared-memory-race", ""]);
    run("bins[threadIdx.x] = 0;", "bins[out[i]] += 2", ["", ""]);
    run("atomicExch(&bins[threadIdx.x], 0);", "atomicAdd(&bins[in[i]], 1)", ["", ""]);
    run("bins[threadIdx.x] = 0;", "bins[in[threadIdx.x]] += out[i]", ["", ""]);
    run("", "atomicAdd(&bins[in[i]], 1)", ["", "//~ uninitialized-shared-read"]);
}
