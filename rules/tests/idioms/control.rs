//! Jumps, exceptions, flags and error paths.

use crate::check;

#[test]
fn goto_cleans_up_after_any_failure() {
    check(
        "int good(float *h) {
            float *a = 0, *b = 0; int status = 1;
            if (cudaMalloc(&a, 256) != cudaSuccess) goto done;
            if (cudaMalloc(&b, 256) != cudaSuccess) goto free_a;
            if (load(h)) goto free_b;
            fill<<<1, 64>>>(a); status = 0;
        free_b: cudaFree(b);
        free_a: cudaFree(a);
        done: return status;
        }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            if (ready()) goto done;
            fill<<<1, 64>>>(d);
        done: cudaFree(d);
            cudaFree(d); //~ double-free
        }",
    );
}

#[test]
fn goto_retries_an_allocation() {
    check(
        "void good(float *out) {
            float *d; size_t bytes = 1 << 20;
        again:
            cudaMalloc(&d, bytes); fill<<<1, 64>>>(d);
            if (too_small()) { cudaFree(d); bytes *= 2; goto again; }
            cudaMemcpy(out, d, 256, cudaMemcpyDeviceToHost); cudaFree(d);
        }",
    );
}

#[test]
fn a_handler_frees_and_rethrows() {
    check(
        "void good() {
            float *d; cudaMalloc(&d, 256);
            try { work(); fill<<<1, 64>>>(d); } catch (...) { cudaFree(d); throw; }
            cudaFree(d);
        }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            try { d[0] = 1; } catch (const std::exception &) {} //~ host-access-to-device-memory
            cudaFree(d);
        }",
    );
}

#[test]
fn a_throw_ends_the_path() {
    check(
        "void fail(float *d) { cudaFree(d); throw std::runtime_error(\"no\"); }
        [[noreturn]] void die();
        void good(int n) {
            float *d; cudaMalloc(&d, 256);
            if (n < 0) fail(d);
            if (n > 64) { cudaFree(d); die(); }
            if (n == 7) throw n;
            fill<<<1, 64>>>(d); cudaFree(d);
        }",
    );
}

#[test]
fn a_handler_is_analysed() {
    check(
        "void bad() {
            float *d; cudaMalloc(&d, 256);
            try { work(); } catch (...) { d[0] = 0; } //~ host-access-to-device-memory
            cudaFree(d);
        }",
    );
}

#[test]
fn if_constexpr_takes_one_branch() {
    check(
        "struct Gpu {}; struct Cpu {};
        template <class Where> float *make() {
            float *p;
            if constexpr (std::is_same_v<Where, Gpu>) cudaMalloc(&p, 256); else p = new float[64];
            return p;
        }
        template <bool OnDevice> void clear(float *p) { if constexpr (OnDevice) cudaMemset(p, 0, 256); else p[0] = 0; }
        void good() { float *h = make<Cpu>(), *d = make<Gpu>(); clear<false>(h); clear<true>(d); cudaFree(d); delete[] h; }
        void bad() { float *d = make<Gpu>(); d[0] = 1; cudaFree(d); } //~ host-access-to-device-memory",
    );
}

#[test]
fn one_flag_guards_allocation_use_and_free() {
    check(
        "void good(bool gpu) {
            float *p;
            if (gpu) cudaMalloc(&p, 256); else p = (float *)malloc(256);
            if (!gpu) p[0] = 1; else fill<<<1, 64>>>(p);
            gpu ? (void)cudaFree(p) : free(p);
        }
        void bad(bool gpu) {
            float *p;
            if (gpu) cudaMalloc(&p, 256); else p = (float *)malloc(256);
            if (gpu) p[0] = 1; //~ host-access-to-device-memory
            if (gpu) cudaFree(p); else free(p);
        }",
    );
}

#[test]
fn a_flag_may_be_a_member_a_mode_or_a_call() {
    check(
        "struct Options { int mode; bool extra; };
        bool use_gpu();
        void by_member(const Options &o) {
            float *d;
            if (o.extra) cudaMalloc(&d, 256);
            report(o.mode);
            if (o.extra) { fill<<<1, 64>>>(d); cudaFree(d); }
        }
        void by_mode(Options *o) {
            float *p;
            switch (o->mode) { case 0: p = new float[64]; break; case 1: cudaMallocHost(&p, 256); break; default: cudaMalloc(&p, 256); }
            if (o->mode == 0 || o->mode == 1) p[0] = 1;
            if (o->mode == 0) delete[] p; else if (o->mode == 1) cudaFreeHost(p); else cudaFree(p);
        }
        void by_call() {
            float *p;
            if (use_gpu()) cudaMalloc(&p, 256); else p = new float[64];
            if (use_gpu()) { fill<<<1, 64>>>(p); cudaFree(p); } else { p[0] = 1; delete[] p; }
        }",
    );
}

#[test]
fn the_first_and_last_rounds_of_a_loop_differ() {
    check(
        "void good(int n) {
            float *d;
            for (int i = 0; i < n; i++) {
                if (i == 0) { cudaMalloc(&d, 256); fill<<<1, 64>>>(d); } else scale<<<1, 64>>>(d);
                if (i == n - 1) cudaFree(d);
            }
        }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            for (int i = 0; i < 3; i++) {
                fill<<<1, 64>>>(d); //~ use-after-free
                cudaFree(d);
            }
        }",
    );
}

#[test]
fn buffers_are_swapped_in_a_loop() {
    check(
        "__global__ void step(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
        void good(int n, float *out) {
            float *a, *b; cudaMalloc(&a, 256); cudaMalloc(&b, 256); fill<<<1, 64>>>(a);
            while (n--) { step<<<1, 64>>>(b, a); std::swap(a, b); }
            cudaMemcpy(out, a, 256, cudaMemcpyDeviceToHost); cudaFree(a); cudaFree(b);
        }",
    );
}

#[test]
fn error_paths_may_leak_and_fall_back() {
    check(
        "#define TRY(call) do { cudaError_t e = (call); if (e != cudaSuccess) return e; } while (0)
        cudaError_t returns_early(FILE *file, float *h) {
            float *d; TRY(cudaMalloc(&d, 256));
            if (fread(h, 4, 64, file) != 64) return cudaErrorUnknown;
            TRY(cudaMemcpy(d, h, 256, cudaMemcpyHostToDevice));
            return cudaFree(d);
        }
        void falls_back() {
            float *p; bool pinned = cudaMallocHost(&p, 256) == cudaSuccess;
            if (!pinned) p = (float *)malloc(256);
            p[0] = 1;
            if (pinned) cudaFreeHost(p); else free(p);
        }",
    );
}

#[test]
fn a_status_tells_whether_a_helper_allocated() {
    check(
        "bool open(float **p, int n) { if (n <= 0) return false; cudaMalloc(p, 256); return true; }
        int step(float *p) { if (broken()) { cudaFree(p); return -1; } return 0; }
        void good(int n) {
            float *d;
            if (!open(&d, n)) return;
            if (step(d) < 0) return;
            fill<<<1, 64>>>(d); cudaFree(d);
        }",
    );
}

#[test]
fn overwriting_the_only_pointer_leaks() {
    check(
        "struct Cache { float *p = nullptr; void resize(int n) { cudaFree(p); cudaMalloc(&p, n); } ~Cache() { cudaFree(p); } };
        void good() { Cache c; c.resize(256); c.resize(512); }
        void bad(int n) {
            float *d;
            for (int i = 0; i < n; i++) {
                cudaMalloc(&d, 256); //~ leak
                fill<<<1, 64>>>(d);
            }
            cudaFree(d);
        }",
    );
}

#[test]
fn a_case_of_a_switch_fixes_the_size_of_its_launch() {
    check(
        "__global__ void fold(float *p) { extern __shared__ float s[]; s[threadIdx.x + 16] = 0; }
        void run(float *d, int threads) {
            switch (threads) {
            case 32: fold<<<1, threads, 2 * threads * sizeof(float)>>>(d); break;
            case 8: fold<<<1, threads, 2 * threads * sizeof(float)>>>(d); break; //~ dynamic-shared-memory
            case 4: fold<<<1, threads, 2 * threads * sizeof(float)>>>(d); break;
            }
        }",
    );
}

#[test]
fn a_name_is_found_past_hundreds_of_locals() {
    let locals = String::from_iter((0..300).map(|n| format!("int v{n} = {n}; {{ float *d = h; d[0] = v{n}; }}\n")));
    check(&format!(
        "void bad(float *h) {{
            float *d; cudaMalloc(&d, 4);
            {locals}
            d[0] = 1; //~ host-access-to-device-memory
            cudaFree(d);
        }}"
    ));
}

#[test]
fn only_a_benchmark_downloads_the_same_bytes_again_and_again() {
    let program = "void run(float *other) {
            float h[1], *d; cudaMalloc(&d, 256);
            for (int i = 0; i < 1000; i++) {
                cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost); // MARK
            }
            cudaFree(d);
        }";
    check(program);
    let faulty = program.replace("// MARK", "//~ uninitialized-device-read");
    check(&faulty.replace("i++) {", "i++) { fill<<<1, 64>>>(other);"));
    check(&faulty.replace("(h, d, 4", "(h, d + i, 4").replace("1000", "64"));
}

#[test]
fn a_range_loop_follows_iterators_of_a_class() {
    check(
        r#"struct It{ int i,s; __device__ int operator*()const{return i;} __device__ void operator++(){i+=s;} __device__ bool operator!=(const It&o)const{return i<o.i;} };
        struct R{ int n; __device__ It begin()const{return {(int)threadIdx.x,(int)blockDim.x};} __device__ It end()const{return {n,0};} };
        __global__ void h(const int*in,int*o){ __shared__ int b[256]; R r{256}; for(int i:r) b[i]=in[i]; o[threadIdx.x]=b[255-threadIdx.x]; } //~ shared-memory-race
        void run(const int*in,int*o){ h<<<1,256>>>(in,o);}"#,
    );
}

#[test]
fn a_break_at_the_top_of_a_loop_follows_its_earlier_rounds() {
    check(
        "void run(float *h, int *left) {
            float *d; cudaMalloc(&d, 256);
            while (true) { if (!next(left)) break; fill<<<1, 64>>>(d); }
            cudaMemcpy(h, d, 256, cudaMemcpyDeviceToHost); cudaFree(d);
        }",
    );
}

#[test]
fn an_offloaded_loop_may_fill_device_memory() {
    check(
        "void run(int n) {
            float *p; cudaMalloc(&p, n * sizeof(float));
            #pragma acc parallel loop deviceptr(p)
            for (int i = 0; i < n; i++) p[i] = i;
            scale<<<1, 64>>>(p);
            cudaFree(p);
        }",
    );
}

#[test]
fn a_loop_of_unknown_length_may_end_with_its_table() {
    for (first, mark) in [(1, ""), (2, "//~ uninitialized-pointer")] {
        check(&format!(
            "void run() {{
                float *table[3];
                cudaMalloc(&table[1], 256);
                keep(table[1]);
                for (int i = {first}; i < layers(); i++) cudaFree(table[i]); {mark}
            }}"
        ));
    }
}

#[test]
fn a_flag_may_choose_between_the_host_and_a_helper_that_uses_the_gpu() {
    for (other, mark) in [("on_gpu(p);", ""), ("puts(\"skipped\");", "//~ host-access-to-device-memory")] {
        check(&format!(
            "void on_gpu(float *p) {{ fill<<<1, 32>>>(p); }}
            void run(const int *gpus, int worker) {{
                float *p;
                cudaMalloc(&p, 128);
                if (gpus[worker] >= 0) {other}
                else p[0] = 0; {mark}
                cudaFree(p);
            }}"
        ));
    }
}
