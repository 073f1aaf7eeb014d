use crate::*;

fn flat(guard: &str, mark: &str) -> String {
    format!(
        "__global__ void k(float* g, int n) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            {guard} g[i] = 0; {mark}
        }}"
    )
}

#[test]
fn grid_that_is_rounded_up_needs_an_exact_guard() {
    for number in [sure, picked] {
        let config = launched(number(4), 256, &[buffer(number(4004)), Input::Int(number(1001))]);
        check(config.clone(), &flat("", "//~ overrun"));
        check(config.clone(), &flat("if (i <= n)", "//~ overrun"));
        check(config, &flat("if (i < n)", ""));
    }
}

#[test]
fn picks_for_unrelated_sizes_prove_nothing() {
    check(launched(picked(4), 256, &[buffer(picked(4004)), Input::Int(picked(1009))]), &flat("if (i < n)", ""));
    check(launched(sure(4), 256, &[buffer(sure(400)), Input::Unknown]), &flat("if (i < n)", ""));
}

#[test]
fn long_loop_is_checked_in_its_last_round() {
    let config = launched(sure(1), 64, &[buffer(sure(400_000)), int(100_000)]);
    let looped = |test: &str, mark| flat(&format!("for (; {test}; i += gridDim.x * blockDim.x)"), mark);
    check(config.clone(), &looped("i <= n", "//~ overrun"));
    check(config, &looped("i < n", ""));
}

#[test]
fn counter_that_wraps_round_is_not_carried_forward() {
    let text = "__global__ void k(float* g) {
        float ring[8];
        int slot = 0;
        for (int i = 0; i < 1000; ++i) { ring[slot] = g[i]; slot++; if (slot == 8) slot = 0; }
        for (int i = 0; i < 1000; ++i) { if (i == 8) break; ring[i] = 0; }
    }";
    check(block_of(1), text);
}

#[test]
fn grid_that_is_rounded_down_misses_elements() {
    let config = launched(sure(3), 256, &[buffer(sure(4000)), int(1000)]);
    check(config.clone(), &flat("if (i < n)", "//~ shortfall"));
    check(config, &flat("for (; i < n; i += gridDim.x * blockDim.x)", ""));
}

#[test]
fn dynamic_memory_is_bounded_by_the_launch() {
    let text = "extern __shared__ double s[];
    __global__ void k() { s[threadIdx.x] = 0; } //~ dynamic";
    let with = |bytes| Config { shared_bytes: Some(sure(bytes)), ..block_of(64) };
    check(with(0), text);
    check(with(256), text);
    check(with(512), &text.replace("//~ dynamic", ""));
}

#[test]
fn accessor_leaves_the_blame_to_its_caller() {
    let text = "__device__ float at(const float* g, int i) { return g[i]; }
    __global__ void k(float* g) {
        g[0] = at(g, threadIdx.x + 1); //~ overrun
    }";
    check(launched(sure(1), 64, &[buffer(sure(256))]), text);
}

#[test]
fn product_that_wraps_is_no_overrun() {
    let text = "__global__ void k(char* g) { int row = blockIdx.x; g[row * 100000] = 0; } //~ overflow";
    check(launched(sure(100_000), 32, &[buffer(sure(10_000_000_000))]), text);
}

#[test]
fn code_that_cannot_be_seen_may_be_a_guard() {
    let config = launched(sure(4), 256, &[buffer(sure(4000)), int(1000)]);
    check(config.clone(), &flat("RETURN_IF(i >= n);", ""));
    check(config, &flat("if (i >= n) asm(\"exit;\");", ""));
}

#[test]
fn empty_braces_of_an_unknown_type_are_not_zero() {
    let text = "template <class T> __global__ void k(float* g) { g[int(typename T::Count{}) - 1] = 0; }";
    check(launched(sure(1), 1, &[buffer(sure(256))]), text);
}

#[test]
fn a_loop_that_only_crunches_data_hides_no_overrun() {
    let text = "__global__ void k(float* g, float* h) {
        float sum = 0;
        for (int i = 0; i < 100; i++) sum += h[i];
        for (int i = 0; i < 100; i++) sum += g[i]; //~ overrun
        for (int i = 0; i < 100; i++) if (i == 99) h[0] = sum;
    }";
    check(launched(sure(1), 32, &[buffer(sure(99 * 4)), Input::Unknown]), text);
}
