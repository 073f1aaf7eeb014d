//! What orders the threads of a launch: copies, named barriers, and nothing at all in global memory.

use crate::{check, check_rules};
use cuda_lint_rules::Rule;

#[test]
fn updates_of_one_element_race() {
    check(
        "__global__ void block(float *o, const float *p) { o[0] += p[threadIdx.x]; } //~ global-memory-race
        __global__ void grid(float *o, const float *p) { if (threadIdx.x == 0) o[0] += p[blockIdx.x]; } //~ global-memory-race
        __global__ void bins(int *o, const unsigned char *p) { o[p[blockIdx.x * 256 + threadIdx.x]]++; } //~ global-memory-race
        __global__ void scatter(int *o, const int *p) { o[p[blockIdx.x * 256 + threadIdx.x]]++; }
        __global__ void first(float *o, const float *p) { if (threadIdx.x == 0 && blockIdx.x == 0) o[0] += p[0]; }
        __global__ void found(float *o, const int *p) { if (p[threadIdx.x] == 7) o[blockIdx.x] += 1; }
        __global__ void flag(int *o, const float *p) { if (p[threadIdx.x] > 0) o[0] = 1; }
        void f(float *o, float *p, int *i, int *j, unsigned char *c) {
          block<<<1, 256>>>(o, p); grid<<<8, 256>>>(o, p); bins<<<8, 256>>>(i, c); scatter<<<8, 256>>>(i, j);
          first<<<8, 256>>>(o, p); found<<<8, 256>>>(o, i); flag<<<8, 256>>>(i, p);
        }",
    );
}

#[test]
fn what_comes_out_the_same_in_any_order_is_no_race() {
    check(
        "struct Body { float x, v; }; __device__ int mode;
        __global__ void set(int *o, int m) { mode = m; o[blockIdx.x * 256 + threadIdx.x] = mode; }
        __global__ void whole(Body *b) { Body own = b[threadIdx.x]; own.v += b[0].x; b[threadIdx.x] = own; }
        __global__ void pairs(float2 *o, int w) { for (int j = 2 * threadIdx.x; j < w; j += 512) o[(blockIdx.x * w + j) / 2].x *= 2; }
        void f(int *o, Body *b, float2 *p, int m, int w) { set<<<4, 256>>>(o, m); whole<<<1, 256>>>(b); pairs<<<4, 256>>>(p, w); }",
    );
}

#[test]
fn a_barrier_orders_a_block_and_no_more() {
    let kernel = "{ int i = blockIdx.x * 256 + threadIdx.x; float v = o[i + 1]; __syncthreads(); o[i] = v; }";
    check(&format!(
        "__global__ void one(float *o) {kernel}
        __global__ void many(float *o) {kernel} //~ global-memory-race
        __global__ void cleared(int *o) {{
          if (blockIdx.x == 0 && threadIdx.x == 0) o[0] = 0;
          __syncthreads();
          atomicAdd(o, 1); //~ global-memory-race
        }}
        __global__ void synced(float *o) {{
          int i = blockIdx.x * 256 + threadIdx.x; float v = o[i + 1]; cooperative_groups::this_grid().sync(); o[i] = v;
        }}
        void f(float *o, int *i) {{ one<<<1, 256>>>(o); many<<<4, 256>>>(o); cleared<<<4, 256>>>(i); synced<<<4, 256>>>(o); }}"
    ));
}

#[test]
fn the_last_block_needs_a_barrier_before_the_ticket() {
    let fires = "//~ global-memory-race";
    for (between, mark) in [("__threadfence();", fires), ("", fires), ("__threadfence(); __syncthreads();", "")] {
        check(&format!(
            "__global__ void k(float *parts, unsigned *tickets, float *o) {{
              __shared__ bool last;
              parts[blockIdx.x * 256 + threadIdx.x] = 1;
              {between}
              if (threadIdx.x == 0) last = atomicInc(tickets, gridDim.x) == gridDim.x - 1; {mark}
              __syncthreads();
              if (last) o[threadIdx.x] = parts[threadIdx.x];
            }}
            void f(float *p, unsigned *t, float *o) {{ k<<<8, 256>>>(p, t, o); }}"
        ));
    }
}

fn after_copy(middle: &str, index: &str, mark: &str) {
    check(&format!(
        r#"__global__ void k(const float *p, float *o) {{
          __shared__ float s[256];
          unsigned at = __cvta_generic_to_shared(s + threadIdx.x);
          asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(at), "l"(p + threadIdx.x));
          {middle}
          o[threadIdx.x] = s[{index}]; {mark}
        }}
        void f(float *p, float *o) {{ k<<<1, 256>>>(p, o); }}"#
    ));
}

#[test]
fn a_copy_is_seen_after_its_wait_and_a_barrier() {
    let (commit, fires) = (r#"asm volatile("cp.async.commit_group;");"#, "//~ async-copy-race");
    let wait = |groups: u8| format!(r#"asm volatile("cp.async.wait_group {groups};");"#);
    after_copy(&format!("{commit} {} __syncthreads();", wait(0)), "255 - threadIdx.x", "");
    after_copy(&format!("{commit} {}", wait(0)), "threadIdx.x", "");
    after_copy(&format!("{commit} {}", wait(0)), "255 - threadIdx.x", fires);
    after_copy(&format!("{commit} __syncthreads(); {}", wait(0)), "255 - threadIdx.x", fires);
    after_copy(&format!("{commit} {} __syncthreads();", wait(1)), "threadIdx.x", fires);
    after_copy(&format!("{} __syncthreads();", wait(0)), "threadIdx.x", fires);
    after_copy(r#"asm volatile("cp.async.wait_all;");"#, "threadIdx.x", "");
    after_copy("unseen();", "255 - threadIdx.x", "");
}

#[test]
fn a_bulk_store_follows_a_fence_and_then_a_barrier() {
    let (fence, wait) =
        (r#"asm volatile("fence.proxy.async;");"#, r#"asm volatile("cp.async.bulk.wait_group.read 0;");"#);
    let (sound, late) = (format!("{fence} __syncthreads();"), format!("__syncthreads(); {fence}"));
    let fires = "//~ async-copy-race";
    for (before, after, at_copy, at_reuse) in
        [(&sound, wait, "", ""), (&late, wait, fires, ""), (&sound, "", "", fires)]
    {
        check(&format!(
            r#"__global__ void k(float *o) {{
              __shared__ float s[256];
              s[threadIdx.x] = 1; {before}
              if (threadIdx.x == 0) {{
                asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;" :: "l"(o), "r"((unsigned)__cvta_generic_to_shared(s))); {at_copy}
                asm volatile("cp.async.bulk.commit_group;"); {after}
              }}
              __syncthreads();
              s[threadIdx.x] = 2; {at_reuse}
            }}
            void f(float *o) {{ k<<<1, 256>>>(o); }}"#
        ));
    }
}

#[test]
fn a_kernel_that_is_told_its_block_is_run_with_that() {
    check(
        "__global__ void k(float *o, int size) {
          extern __shared__ float s[];
          s[threadIdx.x] = o[threadIdx.x];
          __syncthreads();
          for (int half = size / 2; half > 0; half /= 2) if (threadIdx.x < half) s[threadIdx.x] += s[threadIdx.x + half]; //~ shared-memory-race
        }
        void f(float *o, int size) { k<<<1, size, size * 4>>>(o, size); }",
    );
}

#[test]
fn a_loop_whose_test_is_not_linear_has_no_last_round_to_jump_to() {
    check(
        "__global__ void k(float *o) {
          __shared__ float s[1024];
          s[threadIdx.x] = o[threadIdx.x];
          for (long u = 0; (1 << u) < 1024; u++) {
            __syncthreads();
            if (threadIdx.x < (1024 >> (u + 1))) s[(threadIdx.x * 2) << u] += s[(threadIdx.x * 2 + 1) << u];
          }
        }
        void f(float *o) { k<<<1, 1024>>>(o); }",
    );
}

#[test]
fn a_ticket_may_reach_its_test_through_shared_memory() {
    check(
        "__global__ void k(float *parts, unsigned *tickets, float *o) {
          __shared__ unsigned ticket;
          parts[blockIdx.x * 256 + threadIdx.x] = 1;
          if (threadIdx.x == 0) ticket = atomicAdd(tickets, 1); //~ global-memory-race
          __syncthreads();
          if (ticket == gridDim.x - 1) o[threadIdx.x] = parts[threadIdx.x];
        }
        void f(float *p, unsigned *t, float *o) { k<<<8, 256>>>(p, t, o); }",
    );
}

#[test]
fn a_named_barrier_orders_its_own_threads() {
    for (index, mark) in [("127 - threadIdx.x", ""), ("255 - threadIdx.x", "//~ shared-memory-race")] {
        check(&format!(
            r#"__global__ void k(float *o) {{
              __shared__ float s[256];
              s[threadIdx.x] = o[threadIdx.x];
              if (threadIdx.x < 128) {{
                asm volatile("bar.sync 1, 128;");
                o[threadIdx.x] = s[{index}]; {mark}
              }}
            }}
            void f(float *o) {{ k<<<1, 256>>>(o); }}"#
        ));
    }
}

#[test]
fn an_unwritten_element_counts_only_if_it_is_used() {
    let fires = "//~ uninitialized-shared-read";
    for (first, discard, mark) in [(16, "", fires), (4, "", ""), (16, "if (threadIdx.x >= 8) v = 0;", "")] {
        check(&format!(
            "__global__ void k(float *o) {{
              __shared__ float s[32];
              if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = o[threadIdx.x + 1];
              __syncthreads();
              float v = s[threadIdx.x % 32]; {mark}
              {discard}
              for (int d = {first}; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
              if (threadIdx.x == 0) o[0] = v;
            }}
            void f(float *o) {{ k<<<1, 256>>>(o); }}"
        ));
    }
}

#[test]
fn a_full_mask_needs_a_whole_warp_in_step() {
    check_rules(
        vec![Rule::WarpMask],
        "__global__ void partial(float *o, const float *p) {
          float v = p[threadIdx.x];
          for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d); //~ warp-mask
          if (threadIdx.x % 32 == 0) o[threadIdx.x / 32] = v;
        }
        __global__ void uneven(float *o, const int *ends) {
          for (int j = 0; j < ends[threadIdx.x / 16]; j++) o[threadIdx.x] = __shfl_sync(~0u, o[threadIdx.x], 0, 16); //~ warp-mask
        }
        __global__ void even(float *o, const int *ends) {
          for (int j = 0; j < ends[threadIdx.x / 32]; j++) o[threadIdx.x] = __shfl_sync(~0u, o[threadIdx.x], 0);
        }
        void f(float *o, float *p, int *e, int d) { partial<<<1, min(d, 1024)>>>(o, p); uneven<<<1, 64>>>(o, e); even<<<1, 64>>>(o, e); }",
    );
}
