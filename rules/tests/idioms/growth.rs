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

#[test]
fn an_earlier_caller_takes_nothing_from_a_later_one() {
    check(
        r#"void t1(){} void t2(){} void t3(){}
        __global__ void k(float*p){p[threadIdx.x]=1;}
        int clear(float* d,int n){ t1(); t2(); t3(); cudaMemset(d,0,n); return n*2; }
        void a(float*d){ clear(d,1024); }
        void b(float*d){ k<<<2,clear(d,1024)>>>(d); } //~ launch-config"#,
    );
    check(
        r#"void t1(){} void t2(){} void t3(){}
        __global__ void k(float*p){p[threadIdx.x]=1;}
        void step(float* h,float* d,size_t b){ t1(); t2(); t3(); cudaMemcpy(d,h,b,cudaMemcpyHostToDevice); k<<<1,32>>>(d); }
        void good(float*d,int n){ float*h=(float*)malloc(n*sizeof(float)); step(h,d,n*sizeof(float)); free(h); }
        void bad(float*d,int n){ float*h=(float*)malloc(n*sizeof(float)); step(h,d,2*n*sizeof(float)); free(h); } //~ out-of-bounds-copy"#,
    );
}

#[test]
fn trivial_callees_add_no_weight() {
    check(
        r#"inline void check(bool){}
        int threads(int w){ check(1);check(1);check(1);check(1);check(1);check(1);check(1);check(1);check(1); return w*32; }
        __global__ void k(float*p){p[threadIdx.x]=1;}
        void f(float*p){ k<<<1,threads(64)>>>(p); } //~ launch-config"#,
    );
    check(
        r#"void t1(){} void t2(){} void t3(){}
        __global__ void k(float*p){p[threadIdx.x]=1;}
        class S{ float* m; public: S(){cudaMallocManaged(&m,128);} ~S(){cudaFree(m);} void step(){ t1();t2();t3(); k<<<1,32>>>(m);} 
         float f(){ m[0]=0; step(); return m[0]; } }; //~ missing-sync-before-read"#,
    );
}

#[test]
fn a_witness_keeps_to_a_guard_that_is_far_back_or_not_run() {
    check(
        r#"__global__ void e(float*p){ p[blockIdx.x*64+threadIdx.x]=0; }
        void g(int n,const int*o){ if(n>512||n<512) return; for(int a=0;a<12;a++){ for(int b=0;b<12;b++){ if(o[a*12+b]<0) exit(1); cudaDeviceSynchronize(); } }
        float*d; cudaMalloc(&d,n*sizeof(float)); e<<<(n+63)/64,64>>>(d); cudaFree(d);}"#,
    );
    check(
        r#"inline void require(bool b){ if(!b) throw std::invalid_argument("x"); }
        void validate(int n,int a,int b){ require(a>0);require(b>0);require(a<99);require(b<99);require(a!=b);require(a!=7);require(b!=7);require(n>0); require(n%64==0); }
        __global__ void e(float*p){ p[blockIdx.x*64+threadIdx.x]=0; }
        void g(int n,int a,int b){ validate(n,a,b); float*d; cudaMalloc(&d,n*sizeof(float)); e<<<(n+63)/64,64>>>(d); cudaFree(d);}"#,
    );
}

#[test]
fn functions_that_call_each_other_and_launch() {
    check(
        "void odd(float *p, int n);
        void even(float *p, int n) { if (n) odd(p, n - 1); }
        void odd(float *p, int n) { scale<<<1, 64>>>(p); even(p, n); }
        void run(int n) {
            float host[64] = {};
            fill<<<1, 64>>>(host); //~ host-pointer-on-device
            even(nullptr, n);
        }",
    );
}

#[test]
fn checks_of_a_status_do_not_make_a_function_too_heavy_to_follow() {
    let checked = "verify(cudaEventRecord(mark, 0));\n".repeat(40);
    check(&format!(
        "const char *describe(cudaError_t status) {{ return cudaGetErrorName(status); }}
        void verify(cudaError_t status) {{ if (status) {{ puts(describe(status)); exit(1); }} }}
        void measure() {{
            cudaEvent_t mark;
            verify(cudaEventCreate(&mark)); //~ leak
            {checked}
        }}
        int main() {{ measure(); float *p; cudaMalloc(&p, 128); fill<<<1, 32>>>(p); cudaFree(p); }}"
    ));
}
