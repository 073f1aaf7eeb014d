use crate::*;

const TREE: &str = "__global__ void k(float* out) {
    extern __shared__ float s[];
    s[threadIdx.x] = out[threadIdx.x];
    for (int stride = blockDim.x / 2; stride >= 1; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride) s[threadIdx.x] += s[threadIdx.x + stride];
    }
    out[threadIdx.x] = s[0]; //~ race
}";

#[test]
fn last_round_of_a_tree_races_with_what_follows() {
    check(block_of(256), TREE);
    check(unlaunched(), TREE);
    check(block_of(256), &TREE.replace("out[threadIdx.x] = s[0]; //~ race", "if (threadIdx.x == 0) *out = s[0];"));
}

#[test]
fn loop_of_unknown_length_races_across_its_back_edge() {
    let text = "__global__ void k(float* g, int n) {
        __shared__ float s[128];
        float sum = 0;
        for (int base = 0; base < n; base += 128) {
            s[threadIdx.x] = g[base + threadIdx.x]; //~ race
            __syncthreads();
            for (int j = 0; j < 128; ++j) sum += s[j];
        }
    }";
    check(block_of(128), text);
    check(unlaunched(), text);
}

#[test]
fn threads_may_all_store_what_they_then_read() {
    let text = "__global__ void k(float* g) {
        __shared__ float row[32], scale;
        row[threadIdx.x % 32] = 2 * g[threadIdx.x % 32];
        scale = g[blockIdx.x];
        g[threadIdx.x] = scale * row[threadIdx.x % 32];
    }";
    check(block_of(128), text);
}

#[test]
fn threads_store_different_values_in_one_place() {
    let text = "__global__ void k(float* g) {
        __shared__ float last;
        last = g[threadIdx.x]; //~ race
    }";
    check(block_of(32), text);
}

#[test]
fn data_may_pick_a_single_writer() {
    let text = "__global__ void k(int* g, int key) {
        __shared__ int found;
        if (g[threadIdx.x] == key) { found = threadIdx.x; g[0] = found; }
    }";
    check(block_of(128), text);
}

#[test]
fn index_from_data_may_be_any_element_of_its_row() {
    let histogram = "__global__ void k(int* g) {
        __shared__ int bins[128];
        bins[threadIdx.x] = 0;
        atomicAdd(&bins[g[threadIdx.x] & 127], 1); //~ race
    }";
    check(block_of(128), histogram);
    let own_rows = "__global__ void k(int* g) {
        __shared__ int bins[128 * 4];
        for (int i = 0; i < 4; ++i) bins[threadIdx.x * 4 + i] = 0;
        bins[threadIdx.x * 4 + g[threadIdx.x]]++;
    }";
    check(block_of(128), own_rows);
}

#[test]
fn read_before_a_compare_and_swap_is_harmless() {
    let text = "__device__ void raise(int* at, int value) {
        int old = *at, seen;
        do { seen = old; old = atomicCAS(at, seen, max(seen, value)); } while (seen != old);
    }
    __global__ void k(int* g) { __shared__ int top; raise(&top, g[threadIdx.x]); }";
    check(block_of(128), text);
}

#[test]
fn modes_that_exclude_each_other_do_not_race() {
    let text = "__global__ void k(float* g, int mode) {
        __shared__ float s[128];
        if (mode == 0) s[threadIdx.x] = 1;
        if (mode == 1) g[0] = s[127 - threadIdx.x];
        if (g[1] > 0) s[threadIdx.x] = 1;
        if (!(g[1] > 0) && mode != 0) g[0] = s[127 - threadIdx.x];
    }";
    check(block_of(128), text);
}

#[test]
fn guessed_count_proves_no_overlap_of_rows() {
    let text = "__global__ void k(float* g, int depth) {
        extern __shared__ float s[];
        for (int i = 0; i < depth; ++i) s[threadIdx.x * 4 + i] = g[i];
        for (int i = 0; i < depth; ++i) g[i] = s[threadIdx.x * 4 + i];
    }";
    check(block_of(1024), text);
}

#[test]
fn warp_exchange_needs_volatile_to_work_at_all() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[64];
        int t = threadIdx.x;
        s[t] += s[t + 16];
        s[t] += s[t + 8]; //~ race
        s[t] += s[t + 4];
    }";
    check(block_of(16), text);
    check(block_of(16), &text.replace("float s", "volatile float s").replace("race", "lock-step"));
}

#[test]
fn kernel_whose_array_fits_one_warp_is_not_tried_with_more() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[32];
        s[threadIdx.x] = g[threadIdx.x];
        g[threadIdx.x] = s[0];
    }";
    check(unlaunched(), text);
}

#[test]
fn kernel_that_reads_a_second_axis_may_have_one_row() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[256];
        s[threadIdx.x] = g[threadIdx.y * 256 + threadIdx.x];
        __syncthreads();
    }";
    check(unlaunched(), text);
}

#[test]
fn argument_that_splits_an_array_is_no_index_from_data() {
    let text = "__global__ void k(float* g, int n) {
        __shared__ float s[4096];
        float* second = &s[n];
        second[threadIdx.x] = s[threadIdx.x + 1];
    }";
    check(block_of(64), text);
}

#[test]
fn volatile_exchange_in_groups_of_unknown_size_stays_within_a_warp() {
    let text = "__global__ void k(float* g, int group) {
        __shared__ volatile float s[256];
        for (int half = group / 2; half > 0; half /= 2)
            if (threadIdx.x % group < half) s[threadIdx.x] += s[threadIdx.x + half];
    }";
    check(block_of(256), text);
}

#[test]
fn picked_size_that_is_no_power_of_two_proves_no_race() {
    let text = "__global__ void k(int length) {
        __shared__ int s[1024];
        for (int stride = length / 2; stride > 0; stride >>= 1) {
            __syncthreads();
            int at = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
            if (s[at] > s[at + stride]) s[at] = s[at + stride];
        }
    }";
    check(launched(sure(1), 512, &[Input::Int(picked(1009))]), text);
}

#[test]
fn index_from_data_proves_nothing_in_an_array_of_guessed_place() {
    let text = "__global__ void k(int* g, int n) {
        extern __shared__ int s[];
        s[threadIdx.x + n] = 0;
        g[0] = s[n + 64 + g[threadIdx.x] - 1];
    }";
    check(block_of(64), text);
}

#[test]
fn tree_of_unknown_width_is_tried_at_the_width_of_the_block() {
    let text = "__global__ void k(float* g, int width, int mask) {
        extern __shared__ float s[];
        s[threadIdx.x] = g[threadIdx.x];
        for (int offset = width / 2; offset > 0; offset /= 2) {
            if ((threadIdx.x & mask) < offset) s[threadIdx.x] += s[threadIdx.x + offset]; //~ race
            __syncthreads();
        }
    }";
    check(block_of(64), text);
    check(block_of(64), &text.replace("for (", "__syncthreads(); for (").replace("//~ race", ""));
}

#[test]
fn kernel_with_no_barrier_is_for_one_warp_only_if_it_says_volatile() {
    let text = "__global__ void k(int* g) {
        __shared__ int count;
        if (threadIdx.x == 0) count = g[blockDim.x];
        g[threadIdx.x] = count; //~ race
    }";
    check(unlaunched(), text);
    check(unlaunched(), &text.replace("int count", "volatile int count").replace("//~ race", ""));
}

#[test]
fn guard_on_an_unknown_constant_hides_nothing_behind_it() {
    let text = "template <int N> __global__ void k(int* g) {
        __shared__ int s[128];
        if (N > 4) return;
        s[threadIdx.x] = g[threadIdx.x];
        g[threadIdx.x] = s[127 - threadIdx.x]; //~ race
    }";
    check(block_of(128), text);
    check(block_of(128), &text.replace("N > 4", "threadIdx.x > N").replace("//~ race", ""));
}

#[test]
fn block_size_that_the_path_has_chosen_is_used() {
    let text = "__global__ void k(int* g) {
        extern __shared__ int s[];
        s[threadIdx.x] = 1;
        if (blockDim.x >= 512) g[0] = s[0]; //~ race
    }";
    let mut config = block_of(512);
    config.block[0] = Some(picked(512));
    check(config, text);
}

#[test]
fn known_width_does_not_make_a_picked_height_the_chosen_one() {
    let text = "__global__ void k(int* g) {
        __shared__ int s[4][32];
        s[threadIdx.y][threadIdx.x] = 1;
        __syncthreads();
        s[threadIdx.y][threadIdx.x] = 2;
        g[threadIdx.x] = s[0][threadIdx.x]; //~ race
    }";
    let mut config = block_of(32);
    config.block[1] = Some(picked(31));
    check(config, text);
}

#[test]
fn a_uniform_clamp_is_harmless_but_another_update_is_not() {
    let text = "__global__ void k(int* g, int last) {
        __shared__ int at;
        if (threadIdx.x == 0) at = *g;
        __syncthreads();
        at = min(at, last);
        g[threadIdx.x] = at;
    }";
    check(block_of(128), text);
    check(block_of(128), &text.replace("min(at, last);", "at + last; //~ race"));
    check(block_of(128), &text.replace("min(at, last);", "min(at, g[threadIdx.x]); //~ race"));
}

#[test]
fn the_spare_lanes_of_a_volatile_tree_may_read_the_next_warp() {
    let text = "__global__ void k(float* g) {
        __shared__ volatile float s[128 + 64];
        float sum = g[threadIdx.x];
        s[threadIdx.x] = sum;
        s[threadIdx.x] = sum = sum + s[threadIdx.x + 16]; //~ lock-step
        if (threadIdx.x % 32 == 0) g[threadIdx.x / 32] = sum;
    }";
    check(block_of(128), text);
    let racing = text.replace("lock-step", "race");
    check(block_of(128), &racing.replace("+ 16]", "+ 32]"));
    check(block_of(128), &racing.replace("s[threadIdx.x] = sum = sum", "g[threadIdx.x] = sum"));
}

#[test]
fn putting_back_what_an_element_holds_is_harmless() {
    let text = "__global__ void k(float* g) {
        __shared__ float s[128];
        if (threadIdx.x < 32) s[threadIdx.x] = g[threadIdx.x];
        __syncthreads();
        s[threadIdx.x] = s[threadIdx.x % 32];
    }";
    check(block_of(128), text);
    check(block_of(128), &text.replace("% 32];", "% 32] + 1; //~ race"));
    check(block_of(128), &text.replace("% 32];", "/ 32]; //~ race"));
}

#[test]
fn a_guessed_block_must_fit_the_arrays_that_are_cut_from_dynamic_memory() {
    let text = "__global__ void k(float* g) {
        extern __shared__ float all[];
        float *sums = all, *squares = all + 32;
        sums[threadIdx.x] = g[threadIdx.x];
        squares[threadIdx.x] = 0;
        __syncthreads();
        g[threadIdx.x] = sums[0] + squares[0];
    }";
    check(unlaunched(), text);
    check(block_of(64), &text.replace("= 0;", "= 0; //~ race"));
}

#[test]
fn a_guess_that_overflows_a_narrow_type_proves_nothing() {
    let text = "__global__ void k(float* g, unsigned long width) {
        __shared__ float s[128];
        const unsigned short usable = 64 - (width - 1);
        s[threadIdx.x] = g[threadIdx.x];
        __syncthreads();
        if (threadIdx.x < usable) s[64 + threadIdx.x] = s[threadIdx.x + 1];
    }";
    check(launched(sure(1), 64, &[Input::Unknown, Input::Int(picked(1009))]), text);
    check(launched(sure(1), 64, &[Input::Unknown, int(1)]), &text.replace("+ 1];", "+ 1]; //~ race"));
}
