//! A finding that rests on a value of ours names it.

use crate::{default_rules, lint};
use cuda_lint_rules::Rule;

/// The program has one finding. `proviso` is what its message says after ", when ".
#[track_caller]
fn assert_assumes(rule: Rule, proviso: Option<&str>, program: &str) {
    let (_, analysis) = lint(default_rules(), program);
    let found = analysis.diagnostics.iter().map(|it| (it.rule, it.message.split_once(", when ").map(|parts| parts.1)));
    assert_eq!(Vec::from_iter(found), [(rule, proviso)]);
}

fn overrun(size: &str) -> String {
    format!(
        "__global__ void all(float *o) {{ o[blockIdx.x * blockDim.x + threadIdx.x] = 1; }}
        struct Grid {{
            int cells;
            void run(int rows, int columns) {{
                float *o; cudaMalloc(&o, {size} * sizeof(float));
                all<<<({size} + 255) / 256, 256>>>(o);
                cudaFree(o);
            }}
        }};"
    )
}

#[test]
fn an_overrun_names_the_sizes_that_were_picked_and_no_others() {
    for (size, proviso) in [
        ("rows", Some("`rows` is 1009")),
        ("rows * columns", Some("`rows` and `columns` are 1009")),
        ("cells", Some("`cells` is 1009")),
        ("1000", None),
    ] {
        assert_assumes(Rule::KernelOutOfBounds, proviso, &overrun(size));
    }
}

#[test]
fn too_little_shared_memory_names_the_picked_size() {
    assert_assumes(
        Rule::DynamicSharedMemory,
        Some("`width` is 1009"),
        "__global__ void stage(float *o, int n) {
            extern __shared__ float s[];
            for (int i = threadIdx.x; i < n; i += blockDim.x) s[i] = o[i];
        }
        void run(float *o, int width) { stage<<<1, 256, width>>>(o, width); }",
    );
}

#[test]
fn a_race_names_a_guessed_block_or_argument() {
    let mirror = "__global__ void mirror(float *o) {
        __shared__ float s[1024];
        s[threadIdx.x] = o[threadIdx.x];
        o[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];
    }";
    assert_assumes(Rule::SharedMemoryRace, Some("a block has 256 threads"), mirror);
    assert_assumes(Rule::SharedMemoryRace, None, &format!("{mirror} void run(float *o) {{ mirror<<<1, 64>>>(o); }}"));
    assert_assumes(
        Rule::SharedMemoryRace,
        Some("`steps` is 1009"),
        "__global__ void rounds(float *o, int steps) {
            __shared__ float s[64];
            for (int i = 0; i < steps; i++) { s[threadIdx.x] = o[i]; __syncthreads(); o[threadIdx.x] += s[63 - threadIdx.x]; }
        }
        void run(float *o, int steps) { rounds<<<1, 64>>>(o, steps); }",
    );
}

#[test]
fn a_skipped_barrier_names_the_picked_size() {
    assert_assumes(
        Rule::DivergentBarrier,
        Some("`length` is 1009"),
        "__global__ void early(float *o, int n) {
            __shared__ float s[256];
            int i = blockIdx.x * 256 + threadIdx.x;
            if (i >= n) return;
            s[threadIdx.x] = o[i];
            __syncthreads();
            o[i] = s[255 - threadIdx.x];
        }
        void run(float *o, int length) { early<<<(length + 255) / 256, 256>>>(o, length); }",
    );
}

#[test]
fn an_element_is_counted_as_its_buffer_is_declared() {
    for (ty, access, said) in [
        ("float4", "p[threadIdx.x].y = 0", "element 64 of `p`, which has 64"),
        ("float", "((float4 *)p)[threadIdx.x] = float4{}", "element 256 of `p`, which has 256"),
    ] {
        let program = format!(
            "__global__ void k({ty} *p) {{ {access}; }}
            void run() {{ {ty} *p; cudaMalloc(&p, 64 * sizeof(float4)); k<<<1, 128>>>(p); cudaFree(p); }}"
        );
        let message = lint(default_rules(), &program).1.diagnostics.remove(0).message;
        assert!(message.ends_with(said), "{message}");
    }
}

#[test]
fn a_call_through_a_pointer_names_its_own_argument() {
    let program = "void twice(float *p) { scale<<<1, 64>>>(p); }
        void measure(void (*work)(float *)) {
            float *set, *unset;
            cudaMalloc(&set, 256); cudaMalloc(&unset, 256); cudaMemset(set, 0, 256);
            work(set);
            work(unset);
            cudaFree(set); cudaFree(unset);
        }
        void run() { measure(twice); }";
    let message = lint(default_rules(), program).1.diagnostics.remove(0).message;
    assert_eq!(message, "`scale` reads `unset`, which nothing has written");
}

#[test]
fn the_end_of_a_row_is_not_called_the_end_of_the_data() {
    let program = "__global__ void k(float *p, int n) {
            int column = blockIdx.x * blockDim.x + threadIdx.x;
            for (int row = 0; row < 4; row++) p[row * n + column] = 0;
        }
        void run(float *p, int n) { k<<<(n + 255) / 256, 256>>>(p, n); }";
    let message = lint(default_rules(), program).1.diagnostics.remove(0).message;
    assert!(message.contains("element 1009 of `p`, past the end of its row or buffer"), "{message}");
}

#[test]
fn an_element_of_uncertain_size_is_counted_whole() {
    let program = "struct Parts { float x, y, z, w; };
        struct Vector : Parts {};
        __global__ void k(Vector *p) { p[blockIdx.x * blockDim.x + threadIdx.x].w = 0; }
        void run(Vector *p, int n) { k<<<(n + 255) / 256, 256>>>(p); }";
    let message = lint(default_rules(), program).1.diagnostics.remove(0).message;
    assert!(message.contains("element 1009 of `p`"), "{message}");
}

#[test]
fn an_entry_of_a_missing_table_lacks_no_ampersand() {
    let (_, analysis) = lint(
        default_rules(),
        "struct Buffers { float **per_gpu; };
        void run(int gpu) { Buffers all; cudaMalloc((void **)&all.per_gpu[gpu], 128); }",
    );
    let found = Vec::from_iter(analysis.diagnostics.iter().map(|it| (it.rule, it.message.as_str())));
    let message = "`cudaMalloc` stores an address through `(void **)&all.per_gpu[gpu]`, which points to no memory";
    assert_eq!(found, [(Rule::BadAllocationTarget, message)]);
}
