//! What the host knows of a launch.

use crate::{check, check_rules};
use cuda_lint_rules::Rule;

const GUARDED: &str =
    "__global__ void set(float *p, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) p[i] = 1; }";

#[test]
fn a_grid_may_stop_short_only_if_a_later_launch_takes_the_rest() {
    let run = |rest: &str, mark: &str| {
        check(&format!(
            "{GUARDED}
            __global__ void tail(float *p, int start) {{ p[start + threadIdx.x] = 1; }}
            void run(float *other, int step) {{
                float *d;
                cudaMalloc(&d, 300 * sizeof(float));
                set<<<300 / 128, 128>>>(d, 300); {mark}
                {rest}
                cudaFree(d);
            }}"
        ))
    };
    run("set<<<1, 300 % 128>>>(d + 256, 44);", "");
    run("tail<<<1, 44>>>(d, 256);", "");
    run("if (step % 2) set<<<1, 64>>>(other, 64);", "//~ launch-config");
    run("scale<<<1, 64>>>(d);", "//~ launch-config");
}

#[test]
fn a_block_is_the_whole_count_only_if_the_grid_is_made_from_it() {
    check(&format!(
        "{GUARDED}
        struct Box {{ int n; }};
        void whole(float *p, Box box) {{ set<<<(box.n - 1) / 128 + 1, box.n>>>(p, box.n); }} //~ launch-config
        void apart(float *p, int n, int threads) {{ set<<<(n + 127) / 128, threads>>>(p, n); }}
        void both(float *p, int n, int threads) {{ set<<<(32 * n + threads - 1) / threads, threads>>>(p, n); }}"
    ));
}

#[test]
fn a_caller_that_knows_no_size_settles_nothing() {
    check(
        "__global__ void seed(int *p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 1; } //~ kernel-out-of-bounds
        void start(int n) { int *p; cudaMalloc(&p, n * sizeof(int)); seed<<<(n + 255) / 256, 256>>>(p); cudaFree(p); }
        void run(float share) { start(share * 100); }",
    );
}

#[test]
fn a_size_is_picked_among_those_that_the_path_allows() {
    check(
        "__global__ void all(float *p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
        #define RUN float *p; cudaMalloc(&p, n * sizeof(float)); all<<<(n + 127) / 128, 128>>>(p); cudaFree(p)
        void listed(int n) { if (n == 128 || n == 640) { RUN; } }
        void power(int n) { if (n >= 128 && (n & (n - 1)) == 0) { RUN; } }",
    );
}

#[test]
fn a_kernel_in_a_table_may_be_opted_in() {
    check(
        "__global__ void listed(float *o) { extern __shared__ float s[]; o[0] = s[0] = 1; }
        void *const kernels[] = {(void *)listed};
        void allow(int index) { cudaFuncSetAttribute(kernels[index], cudaFuncAttributeMaxDynamicSharedMemorySize, 65536); }
        void run(float *d) { listed<<<1, 1, 65536>>>(d); }",
    );
}

#[test]
fn a_store_that_a_thread_skips_for_another_reason_is_not_skipped_with_the_barrier() {
    let run = |first: &str, second: &str, mark: &str| {
        check_rules(vec![Rule::DivergentBarrier], &format!(
            "__global__ void k(const int *from, int *out, int height, int width) {{
                __shared__ int order[128];
                int t = threadIdx.x, row = 128 * blockIdx.y, column = 128 * blockIdx.x + t;
                {first}
                if (row + t < height) order[t] = from[row + t];
                {second}
                __syncthreads(); {mark}
                out[column] = order[127];
            }}
            void run(int *a, int *b, int h, int w) {{ k<<<dim3((w + 127) / 128, (h + 127) / 128), 128>>>(a, b, h, w); }}"
        ))
    };
    run("", "if (column >= width) return;", "");
    run("if (column >= width) return;", "", "//~ divergent-barrier");
}

#[test]
fn the_limits_hold_for_a_kernel_that_is_not_in_sight() {
    check("void run(void (*kernel)(float *), float *p) { kernel<<<1, 2048>>>(p); } //~ launch-config");
}

#[test]
fn a_program_in_another_file_says_which_sizes_a_launcher_gets() {
    let run = |size: &str, mark: &str| {
        check(&format!(
            "void clear(float *p, int n);
            int main(int, char **argv) {{
                float *p; int n = {size};
                cudaMalloc(&p, n * sizeof(float));
                clear(p, n);
                cudaFree(p);
            }}
            //- clear.cu
            __global__ void zero(float *p) {{ p[blockIdx.x * blockDim.x + threadIdx.x] = 0; }} {mark}
            void clear(float *p, int n) {{ zero<<<(n + 255) / 256, 256>>>(p); }}"
        ))
    };
    run("1024", "");
    run("1000", "//~ kernel-out-of-bounds");
    run("atoi(argv[1])", "//~ kernel-out-of-bounds");
}

#[test]
fn a_constant_grid_says_nothing_of_the_arguments() {
    let run = |size: &str, mark: &str| {
        check(&format!(
            "void count(int *p, int n);
            int main() {{ count(unseen_buffer(), {size}); }}
            //- count.cu
            __global__ void k(int *p, int n) {{
              for (int round = 0; round < (n - 1) / 1024 + 1; ++round) {{
                int i = threadIdx.x + round * 1024;
                if (p[i] != 0 && i < n) p[i] = 1; {mark}
              }}
            }}
            void count(int *p, int n) {{ k<<<1, 1024>>>(p, n); }}"
        ))
    };
    run("2048", "");
    run("unseen_size()", "//~ kernel-out-of-bounds");
}

#[test]
fn an_entry_of_a_table_lies_between_its_least_and_its_greatest() {
    let run = |last: i32, mark: &str| {
        check(&format!(
            "void run(float *p, int choice) {{
                const int depths[] = {{1, 4, 16, {last}}};
                int z = depths[choice];
                if (2 * z == 256) fill<<<1, dim3(2, 1, z)>>>(p); {mark}
            }}"
        ))
    };
    run(64, "");
    run(128, "//~ launch-config");
}

#[test]
fn a_quotient_of_an_open_type_that_is_rounded_up_had_a_fraction() {
    for (ty, mark) in [("T", ""), ("int", "//~ launch-config")] {
        check(&format!(
            "__global__ void zero(float *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) p[i] = 0; }}
            template <class T> void run(float *p, int n) {{
                zero<<<(int)ceil(({ty})n / 128), 128>>>(p, n); {mark}
            }}"
        ));
    }
}

#[test]
fn a_pitch_in_shared_memory_is_the_callers_to_align() {
    for (bytes, mark) in [("bytes", ""), ("8 * pitch + 128", "//~ misaligned-access")] {
        check(&format!(
            "__global__ void words(unsigned *out, int pitch) {{
                extern __shared__ unsigned char rows[];
                rows[threadIdx.y * pitch + threadIdx.x] = 1;
                __syncthreads();
                out[threadIdx.y * 32 + threadIdx.x] = *(unsigned *)(rows + threadIdx.y * pitch); {mark}
            }}
            void run(unsigned *out, int pitch, int bytes) {{ words<<<1, dim3(32, 8), {bytes}>>>(out, pitch); }}"
        ));
    }
}

#[test]
fn a_second_pack_takes_no_argument_of_the_first() {
    check(
        "template <class... T> __global__ void add(long whole, const T *...in, long rest, float *out, const T *...tail) {
            float sums[] = {in[0]...};
            if (threadIdx.x < rest) out[threadIdx.x] = sums[0];
        }
        void run(float *a, float *b) {
            float *out;
            cudaMalloc(&out, 256);
            add<float, float><<<1, 64>>>(64, a, b, 0, out + 64, a + 64, b + 64);
            cudaFree(out);
        }",
    );
}

#[test]
fn a_stored_threshold_may_keep_an_empty_grid_from_its_launch() {
    for (test, mark) in [("parts > plan->threshold", ""), ("parts > 0", "//~ launch-config")] {
        check(&format!(
            "struct Plan {{ unsigned threshold; }};
            const Plan *find(int handle);
            __global__ void merge(int *keys) {{ keys[threadIdx.x] = 0; }}
            void sort(int *keys, int n, const Plan *plan) {{
                int parts = (n + 1023) / 1024;
                if ({test}) merge<<<parts / 2, 32>>>(keys); {mark}
            }}
            int main() {{ int *d; cudaMalloc(&d, 39 * sizeof(int)); sort(d, 39, find(1)); cudaFree(d); }}"
        ));
    }
}

#[test]
fn a_stored_type_tag_is_taken_to_fit_its_buffer() {
    for (plan, mark) in [("Plan plan = *find(1);", ""), ("Plan plan = {DOUBLE};", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "enum Type {{ FLOAT, DOUBLE }};
            struct Plan {{ Type type; }};
            const Plan *find(int handle);
            template <class T> __global__ void clear(T *p) {{ p[blockIdx.x * 128 + threadIdx.x] = 0; }} {mark}
            void run(const Plan *plan, void *p, int n) {{
                switch (plan->type) {{
                    case FLOAT: clear<<<n / 128, 128>>>((float *)p); break;
                    case DOUBLE: clear<<<n / 128, 128>>>((double *)p); break;
                }}
            }}
            int main() {{ float *d; cudaMalloc(&d, 4096 * sizeof(float)); {plan} run(&plan, d, 4096); cudaFree(d); }}"
        ));
    }
}

#[test]
fn an_unrelated_setting_hides_nothing() {
    for test in ["p->verbose == 1", "p->verbose > 0", "p->verbose"] {
        check(&format!(
            "struct Plan {{ int verbose; }};
            const Plan *find(int);
            __global__ void mark(double *p) {{
                p[threadIdx.x] = 0; //~ kernel-out-of-bounds
            }}
            __global__ void none() {{}}
            void empty(int n, const Plan *p) {{
                if ({test}) none<<<n / 256, 32>>>(); //~ launch-config
            }}
            void wide(float *d, const Plan *p) {{ if ({test}) mark<<<1, 100>>>((double *)d); }}
            int main() {{ float *d; cudaMalloc(&d, 400); wide(d, find(1)); empty(100, find(2)); cudaFree(d); }}"
        ));
    }
}

#[test]
fn a_bound_less_the_block_guards_another_index() {
    check(
        "unsigned round_up(unsigned x) { --x; x |= x >> 1; x |= x >> 2; x |= x >> 4; x |= x >> 8; x |= x >> 16; return ++x; }
        __global__ void halves(float *d, unsigned n) {
            extern __shared__ float s[];
            s[threadIdx.x] = d[threadIdx.x + blockIdx.x * n];
            if (threadIdx.x < n - blockDim.x) s[threadIdx.x + blockDim.x] = d[threadIdx.x + blockDim.x + blockIdx.x * n];
            __syncthreads();
            d[blockIdx.x * n] = s[0];
        }
        void run(float *d, unsigned n, unsigned systems) { halves<<<systems, round_up(n) / 2, 8192>>>(d, n); }",
    );
}

const ADD_ONE: &str =
    "__global__ void add(float *p, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) p[i] += 1; }";

#[test]
fn a_constructor_may_see_to_it_that_a_size_fills_its_blocks() {
    for (setup, mark) in [
        ("n = m; assert(m % 256 == 0);", ""),
        ("n = (m + 255) / 256 * 256;", ""),
        ("n = (m + 255) & ~255;", ""),
        ("n = whole_blocks(m, 256);", ""),
        ("assert(m >= 256 && (m & (m - 1)) == 0); n = m;", ""),
        ("n = m;", "//~ launch-config"),
    ] {
        check(&format!(
            "{ADD_ONE}
            int whole_blocks(int n, int size) {{ return (n + size - 1) / size * size; }}
            class Field {{
                int n;
            public:
                Field(int m) {{ {setup} }}
                void step(float *p) {{ add<<<n / 256, 256>>>(p, n); }} {mark}
            }};"
        ));
    }
}

#[test]
fn a_member_may_be_padded_to_whole_blocks() {
    for (size, mark) in [("(m + 255) / 256 * 256", ""), ("m", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void ones(float *p) {{ p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }} {mark}
            class Field {{
                int n;
                float *p;
            public:
                Field(int m) : n(m) {{ cudaMalloc(&p, ({size}) * sizeof(float)); }}
                ~Field() {{ cudaFree(p); }}
                void step() {{ ones<<<(n + 255) / 256, 256>>>(p); }}
            }};"
        ));
    }
}

#[test]
fn a_host_that_works_out_the_grids_end_has_seen_to_it() {
    for (rest, mark) in
        [("finish(p + blocks * 256, n - blocks * 256);", ""), ("finish(p, blocks);", "//~ launch-config")]
    {
        check(&format!(
            "{ADD_ONE}
            void run(float *p, int n) {{
                int blocks = n / 256;
                add<<<blocks, 256>>>(p, n); {mark}
                {rest}
            }}"
        ));
    }
    for (size, mark) in [("blocks * 256", ""), ("n", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void ones(float *p) {{ p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }} {mark}
            float *workspace(int count);
            void run(int n) {{ int blocks = (n + 255) / 256; ones<<<blocks, 256>>>(workspace({size})); }}"
        ));
    }
}

#[test]
fn a_test_of_a_function_of_a_size_may_refuse_any_size() {
    let run = |test: &str, mark: &str| {
        check(&format!(
            "{GUARDED}
            bool is_supported(int n);
            void run(float *p, int n, int m) {{
                {test}
                set<<<n / 256, 256>>>(p, n); {mark}
            }}"
        ))
    };
    run("assert(n >= 256 && __builtin_popcount(n) == 1);", "");
    run("if (!std::has_single_bit(n)) return;", "");
    run("if (!is_supported(n)) throw 1;", "");
    run("for (int size : {n, m}) if (size % 256) throw 1;", "");
    run("if (!is_supported(m)) throw 1;", "//~ launch-config");
    run("int bits = __builtin_popcount(n);", "//~ launch-config");
}

#[test]
fn a_grid_is_rounded_down_for_any_block() {
    for grid in ["n / 512, 512", "n / 1024, 1024", "std::max(1, n / 256), 256"] {
        check(&format!("{GUARDED}\nvoid run(float *p, int n) {{ set<<<{grid}>>>(p, n); }} //~ launch-config"));
    }
    check(&format!("{GUARDED}\nvoid run(float *p, int n) {{ set<<<std::max(1, (n + 1023) / 1024), 1024>>>(p, n); }}"));
}

#[test]
fn a_grid_may_leave_out_a_factor_of_its_bound() {
    for (count, mark) in [("n * c", ""), ("n", "//~ launch-config")] {
        check(&format!(
            "{GUARDED}\nvoid run(float *p, int n, int c) {{ set<<<({count} + 255) / 256, 256>>>(p, n * c); }} {mark}"
        ));
    }
}

#[test]
fn a_clamped_block_needs_a_loop_over_its_row() {
    let run = |each: &str, test: &str, mark: &str| {
        check(&format!(
            "__global__ void rows(float *out, int d) {{ {each} out[blockIdx.x * d + t] = 0; }}
            void run(float *out, int count, int d) {{ {test} rows<<<count, std::min(d, 1024)>>>(out, d); }} {mark}"
        ))
    };
    run("int t = threadIdx.x; if (t < d)", "", "//~ launch-config");
    run("int t = threadIdx.x; if (t < d)", "assert(d <= 1024);", "");
    run("for (int t = threadIdx.x; t < d; t += blockDim.x)", "", "");
    run("for (int t = threadIdx.x; t < d; t += 1024)", "", "");
}

#[test]
fn a_size_that_is_fixed_padded_or_vetted_is_not_any_size() {
    let run = |members: &str, test: &str, mark: &str| {
        check(&format!(
            "__global__ void paint(float *p, int w) {{ p[(blockIdx.y * 16 + threadIdx.y) * w + blockIdx.x * 16 + threadIdx.x] = 0; }} {mark}
            class Image {{ public: {members} float *make(); }};
            float *Image::make() {{
                float *p;
                {test}
                cudaMalloc(&p, sizeof(float) * w * h);
                paint<<<dim3((w + 15) / 16, (h + 15) / 16), dim3(16, 16)>>>(p, w);
                return p;
            }}"
        ))
    };
    let given = "int w, h; Image(int a, int b) : w(a), h(b) {}";
    run(given, "", "//~ kernel-out-of-bounds");
    run(given, "CHECK_DIVISIBLE(w, 16); CHECK_DIVISIBLE(h, 16);", "");
    run("int w, h; Image(int a, int b) : w((a + 15) / 16 * 16), h((b + 15) / 16 * 16) {}", "", "");
    run("const int w = 512, h = 512;", "", "");
    run("int w = 1000, h = 1000;", "", "//~ kernel-out-of-bounds");
    run(given, "check_tiles(w, h);", "");
    run("int w, h; Image(bool big) : w(512), h(512) { if (big) w = 1024; }", "", "");
}

#[test]
fn a_clamped_block_is_fine_if_a_caller_or_a_loop_sees_to_longer_rows() {
    let run = |body: &str, mark: &str, caller: &str| {
        check(&format!(
            "__global__ void twice(float *x, int d) {{ float *row = x + blockIdx.x * d; {body} }}
            void rows(float *x, int n, int d) {{ twice<<<n, std::min(d, 256)>>>(x, d); }} {mark}
            {caller}"
        ))
    };
    let once = "if (threadIdx.x < d) row[threadIdx.x] *= 2;";
    run(once, "//~ launch-config", "");
    run(once, "", "void all(float *x, int n, int d) { if (d <= 256) rows(x, n, d); }");
    run("for (int left = d; left > 0; left -= 256, row += 256) if (threadIdx.x < left) row[threadIdx.x] *= 2;", "", "");
}
