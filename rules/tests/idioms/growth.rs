//! Code that has nothing to do with a fault does not hide it.

use crate::check;

fn series(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('$', &n.to_string()) + "\n").collect()
}

#[test]
fn however_much_comes_before() {
    let helper = format!("int helper$(int x) {{ {} return x; }}", "x = x * 3 + (x > 7 ? 1 : 2);".repeat(30));
    check(&format!(
        "{}
        void poke(float *p) {{ p[0] = 1; }}
        void run(int x) {{
            float *d;
            cudaMalloc(&d, 256);
            {}
            poke(d); //~ host-access-to-device-memory
            cudaFree(d);
        }}",
        series(200, &helper),
        series(200, "x = helper$(x);"),
    ));
}

#[test]
fn however_many_callers_are_right() {
    check(&format!(
        "void start(float *p, int threads) {{ fill<<<1, threads>>>(p); }} //~ launch-config
        {}
        void last(float *p) {{ start(p, 4096); }}",
        series(100, "void caller$(float *p) { start(p, 1 + $); }"),
    ));
}

#[test]
fn logging_and_profiling_wait_for_nothing() {
    for between in
        ["LOG(WARNING) << 1", "fmt::print(\"a\")", "spdlog::debug(\"a\")", "nvtxMarkA(\"a\")", "ASSERT_TRUE(m)"]
    {
        check(&format!(
            "void run() {{
                float *m;
                cudaMallocManaged(&m, 256);
                fill<<<1, 64>>>(m);
                {between};
                printf(\"%f\", m[0]); //~ missing-sync-before-read
                cudaFree(m);
            }}"
        ));
    }
}

#[test]
fn what_a_path_that_returns_did_is_not_kept() {
    check(
        "void fetch(bool is_dry) {
            float *d, to[64];
            cudaMalloc(&d, 256);
            if (is_dry) { fill<<<1, 64>>>(d); cudaFree(d); return; }
            cudaMemcpy(to, d, 256, cudaMemcpyDeviceToHost); //~ uninitialized-device-read
            cudaFree(d);
        }
        void reset(bool is_other) {
            float *d;
            cudaMalloc(&d, 256);
            if (is_other) { cudaFree(d); cudaSetDevice(2); return; }
            cudaDeviceReset();
            cudaMemset(d, 0, 256); //~ use-after-free
        }",
    );
}

#[test]
fn a_directive_concerns_its_own_function() {
    check(
        "void offloaded() {
            float *d;
            cudaMalloc(&d, 256);
            #pragma omp target is_device_ptr(d)
            d[0] = 1;
            cudaFree(d);
        }
        void plain() { float *d; cudaMalloc(&d, 256); d[1] = 1; cudaFree(d); } //~ host-access-to-device-memory",
    );
}
