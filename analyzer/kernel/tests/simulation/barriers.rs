use crate::*;

const EXCHANGE: &str = "__global__ void k(float* g, int n) {
    __shared__ float s[128];
    s[threadIdx.x] = g[threadIdx.x];
    BETWEEN
    g[threadIdx.x] = s[127 - threadIdx.x];
}";

#[test]
fn whatever_may_be_a_barrier_is_taken_for_one() {
    for between in [
        "__syncthreads();",
        "cg::sync(cg::this_thread_block());",
        "auto block = cg::this_thread_block(); block.sync();",
        "asm volatile(\"bar.sync 0;\");",
        "meet();",
        "BARRIER;",
        "n = block_total(n);",
        "if (Traits::wide) __syncthreads();",
        "[&] { __syncthreads(); }();",
    ] {
        check(block_of(128), &EXCHANGE.replace("BETWEEN", between));
    }
}

#[test]
fn fences_and_warp_barriers_do_not_order_warps() {
    for between in ["", "__threadfence_block();", "__syncwarp();", "g[0] = sqrtf(g[1]);", "printf(\"\");"] {
        check(
            block_of(128),
            &EXCHANGE.replace("BETWEEN", between).replace("- threadIdx.x];", "- threadIdx.x]; //~ race"),
        );
    }
}

#[test]
fn threads_that_go_round_a_barrier_are_not_ordered() {
    check(block_of(128), &EXCHANGE.replace("BETWEEN", "if (threadIdx.x < 64) __syncthreads(); //~ skipped"));
}

#[test]
fn barriers_pair_up_by_count() {
    check(block_of(128), &EXCHANGE.replace("BETWEEN", "if (threadIdx.x < 64) __syncthreads(); else __syncthreads();"));
}

#[test]
fn threads_may_leave_once_they_have_stored() {
    check(block_of(128), &EXCHANGE.replace("BETWEEN", "if (threadIdx.x >= 64) return; __syncthreads();"));
}

#[test]
fn thread_that_leaves_early_is_missed_only_if_it_is_needed() {
    let text = "__global__ void k(float* g, int n) {
        __shared__ float s[128];
        if (threadIdx.x >= n) return;
        s[threadIdx.x] = g[threadIdx.x];
        __syncthreads(); //~ skipped
        for (int j = 0; j < 128; ++j) g[threadIdx.x] += s[j];
    }";
    let config = launched(sure(1), 128, &[Input::Unknown, int(100)]);
    check(config.clone(), text);
    check(config, &text.replace("j < 128", "j < n").replace("//~ skipped", ""));
}

#[test]
fn mask_must_match_the_threads_that_call() {
    let text = "__global__ void k(int* g) {
        if (threadIdx.x < 16) g[0] = __shfl_down_sync(0xffffffff, g[threadIdx.x], 1); //~ mask
        if (threadIdx.x < 16) g[0] = __shfl_down_sync(0xffff, g[threadIdx.x], 1);
        if (threadIdx.x >= 16) return;
        g[0] = __shfl_xor_sync(0xffffffff, g[threadIdx.x], 1);
        g[0] = __shfl_down_sync(0xffffffff, g[threadIdx.x], 1); //~ mask
    }";
    check(block_of(64), text);
}

#[test]
fn locks_and_flags_order_what_they_guard() {
    let lock = "__device__ void lock(int* at) { while (atomicCAS(at, 0, 1) != 0) {} }
    __global__ void k(int* g) {
        __shared__ int total;
        if (threadIdx.x % 32 == 0) { lock(g); total += 1; atomicExch(g, 0); }
    }";
    check(block_of(128), lock);
    let flag = "__global__ void k(int* g) {
        __shared__ volatile int ready, value;
        if (threadIdx.x == 0) { value = g[0]; __threadfence_block(); ready = 1; }
        while (!ready) {}
        g[threadIdx.x] = value;
    }";
    check(block_of(128), flag);
}

#[test]
fn rounds_that_are_left_out_may_reach_a_barrier() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[128];
        for (int round = 0; round < 40; ++round) {
            if (round == 0) s[threadIdx.x] = g[threadIdx.x];
            if (round == 39) g[threadIdx.x] = s[127 - threadIdx.x]; //~ race
            WAIT
        }
    }";
    check(block_of(128), &text.replace("WAIT", ""));
    check(block_of(128), &text.replace("WAIT", "if (round >= 2) __syncthreads();").replace("//~ race", ""));
}
