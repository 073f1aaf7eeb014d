//! Free functions, lambdas and plain data between the user and the API.

use crate::check;

#[test]
fn a_helper_allocates_through_a_pointer_to_a_pointer() {
    check(
        "template <class T> void allocate(T **p, size_t n) { cudaMalloc((void **)p, n * sizeof(T)); }
        void good() { float *d; allocate(&d, 64); fill<<<1, 64>>>(d); cudaFree(d); }
        void bad() {
            float *d; allocate(&d, 64);
            d[0] = 1; //~ host-access-to-device-memory
            cudaFree(d);
        }",
    );
}

#[test]
fn a_helper_allocates_through_a_reference() {
    check(
        "template <class T> void allocate(T *&p, size_t n) { cudaMalloc(&p, n * sizeof(T)); }
        void good(float *h) { float *d; allocate(d, 64); cudaMemcpy(d, h, 256, cudaMemcpyHostToDevice); cudaFree(d); }
        void bad(float *h) {
            float *d; allocate(d, 32);
            cudaMemcpy(d, h, 64 * sizeof(float), cudaMemcpyHostToDevice); //~ out-of-bounds-copy
            cudaFree(d);
        }",
    );
}

#[test]
fn a_helper_that_takes_the_pointer_by_value_sets_nothing() {
    check(
        "void allocate(float *p) { cudaMalloc(&p, 256); keep(p); }
        void bad() {
            float *d; allocate(d);
            fill<<<1, 64>>>(d); //~ uninitialized-pointer
        }",
    );
}

#[test]
fn a_helper_that_nulls_the_pointer_may_be_called_twice() {
    check(
        "template <class T> void release(T *&p) { if (p) cudaFree(p); p = nullptr; }
        template <class T> void release_at(T **p) { cudaFree(*p); *p = 0; }
        void drop(float *p) { cudaFree(p); p = nullptr; }
        void good() { float *a, *b; cudaMalloc(&a, 4); cudaMalloc(&b, 4); release(a); release(a); release_at(&b); release_at(&b); }
        void bad() {
            float *d; cudaMalloc(&d, 4); drop(d);
            cudaFree(d); //~ double-free
        }",
    );
}

#[test]
fn a_copy_helper_blames_its_caller() {
    check(
        "template <class T> void upload(T *to, const T *from, int n) { cudaMemcpy(to, from, n * sizeof(T), cudaMemcpyHostToDevice); }
        void good() { float h[64] = {1}, *d; cudaMalloc(&d, sizeof h); upload(d, h, 64); scale<<<1, 64>>>(d); cudaFree(d); }
        void bad() {
            float h[64] = {1}, *d; cudaMalloc(&d, sizeof h);
            upload(h, d, 64); //~ copy-direction
            cudaFree(d);
        }",
    );
}

#[test]
fn a_helper_grows_a_buffer_on_demand() {
    check(
        "void reserve(float **p, size_t *room, size_t n) {
            if (n <= *room) return;
            if (*p) cudaFree(*p);
            cudaMalloc(p, n * sizeof(float)); *room = n;
        }
        void good(size_t n, size_t m) {
            float *d = nullptr; size_t room = 0;
            reserve(&d, &room, n); cudaMemset(d, 0, n * sizeof(float));
            reserve(&d, &room, m); cudaMemset(d, 0, m * sizeof(float));
            cudaFree(d);
        }
        void bad() {
            float *d = nullptr; size_t room = 0;
            reserve(&d, &room, 64); float *old = d; reserve(&d, &room, 128);
            fill<<<1, 64>>>(old); //~ use-after-free
            cudaFree(d);
        }",
    );
}

#[test]
fn variadic_helpers_reach_every_argument() {
    check(
        "template <class... T> void free_all(T *...p) { (cudaFree(p), ...); }
        void each() {}
        template <class T, class... R> void each(T *&p, R &...rest) { cudaMalloc(&p, 64 * sizeof(T)); each(rest...); }
        void good() { float *a, *b; each(a, b); fill<<<1, 64>>>(a); fill<<<1, 64>>>(b); free_all(a, b); }
        void bad() {
            float *a, *b; each(a, b);
            b[0] = 1; //~ host-access-to-device-memory
            free_all(a, b);
        }",
    );
}

#[test]
fn helpers_return_structs_and_pairs() {
    check(
        "struct Pair { float *host, *device; };
        Pair make() { Pair p; p.host = new float[64](); cudaMalloc(&p.device, 256); return p; }
        void good() { auto [h, d] = make(); h[0] = 1; fill<<<1, 64>>>(d); cudaFree(d); delete[] h; }
        void bad() {
            auto [h, d] = make();
            d[0] = h[0]; //~ host-access-to-device-memory
            cudaFree(d); delete[] h;
        }",
    );
}

#[test]
fn globals_are_set_in_one_file_and_used_in_another() {
    check(
        "extern float *weights, *staging;
        void good() { staging[0] = 1; cudaMemcpy(weights, staging, 256, cudaMemcpyHostToDevice); }
        float bad() { cudaDeviceSynchronize(); return weights[0]; } //~ host-access-to-device-memory
        //- setup.cu
        float *weights, *staging;
        void setup() { cudaMalloc(&weights, 256); cudaMallocHost(&staging, 256); }",
    );
}

#[test]
fn a_static_local_is_allocated_once() {
    check(
        "float *scratch() { static float *p = nullptr; if (!p) cudaMalloc(&p, 256); return p; }
        int main() { fill<<<1, 64>>>(scratch()); scale<<<1, 64>>>(scratch()); cudaFree(scratch()); }",
    );
}

#[test]
fn lambdas_capture_by_reference() {
    check(
        "void good() { float *d = nullptr; auto make = [&] { cudaMalloc(&d, 256); }; make(); fill<<<1, 64>>>(d); cudaFree(d); }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            auto drop = [&] { cudaFree(d); };
            drop();
            fill<<<1, 64>>>(d); //~ use-after-free
        }",
    );
}

#[test]
fn lambdas_capture_by_value_when_they_are_made() {
    check(
        "void good() {
            float h[64] = {}, *p = h;
            auto first = [p] { return p[0]; };
            cudaMalloc(&p, 256); first(); cudaFree(p);
        }
        void bad() {
            float *d; cudaMalloc(&d, 256);
            auto first = [=] { return d[0]; }; //~ host-access-to-device-memory
            first(); cudaFree(d);
        }",
    );
}

#[test]
fn lambdas_rename_and_change_what_they_capture() {
    check(
        "void renames() { float *d; auto make = [&p = d] { cudaMalloc(&p, 256); }; make(); fill<<<1, 64>>>(d); cudaFree(d); }
        void changes() { float *d; cudaMalloc(&d, 256); auto drop = [d]() mutable { cudaFree(d); d = nullptr; }; drop(); drop(); }
        void once() { static std::once_flag flag; float *d = nullptr; std::call_once(flag, [&] { cudaMalloc(&d, 256); }); fill<<<1, 64>>>(d); }",
    );
}

#[test]
fn generic_lambdas_are_passed_to_templates() {
    check(
        "template <class F> void with_buffer(F use) {
            float *d; cudaMalloc(&d, 256);
            use(d); //~ host-access-to-device-memory
            cudaFree(d);
        }
        void good() { with_buffer([](auto *p) { fill<<<1, 64>>>(p); }); }
        void bad() { with_buffer([](auto *p) { p[0] = 1; }); }",
    );
}

#[test]
fn device_lambdas_run_on_the_device() {
    check(
        "template <class F> __global__ void for_each(F f) { f(threadIdx.x); }
        void good(float *out) {
            float *d; cudaMalloc(&d, 256);
            for_each<<<1, 64>>>([=] __device__(int i) { d[i] = i; });
            cudaMemcpy(out, d, 256, cudaMemcpyDeviceToHost); cudaFree(d);
        }
        void bad() {
            float *h = (float *)malloc(256);
            for_each<<<1, 64>>>([=] __device__(int i) { h[i] = i; }); //~ host-pointer-on-device
        }",
    );
}

#[test]
fn an_arena_hands_out_parts_of_one_allocation() {
    check(
        "struct Arena {
            char *base; size_t used = 0;
            explicit Arena(size_t bytes) { cudaMalloc(&base, bytes); }
            ~Arena() { cudaFree(base); }
            template <class T> T *take(size_t n) { T *p = reinterpret_cast<T *>(base + used); used += n * sizeof(T); return p; }
        };
        void good() { Arena arena(512); float *a = arena.take<float>(64), *b = arena.take<float>(64); fill<<<1, 64>>>(a); fill<<<1, 64>>>(b); }
        void frees_a_part() {
            Arena arena(512); arena.take<float>(64);
            cudaFree(arena.take<float>(64)); //~ mismatched-free
        }
        void overruns() {
            Arena arena(300); arena.take<float>(64);
            cudaMemset(arena.take<float>(64), 0, 64 * sizeof(float)); //~ out-of-bounds-copy
        }",
    );
}

#[test]
fn a_pointer_is_lost_when_it_is_masked() {
    check(
        "float *aligned(void *p) { return (float *)(((uintptr_t)p + 255) & ~(uintptr_t)255); }
        void good(float *out) {
            void *raw; cudaMalloc(&raw, 512); fill<<<1, 64>>>(aligned(raw));
            cudaMemcpy(out, aligned(raw), 256, cudaMemcpyDeviceToHost); cudaFree(raw);
        }
        void bad() {
            void *raw; cudaMalloc(&raw, 512);
            aligned(raw)[0] = 1; // missed: host-access-to-device-memory
            cudaFree(raw);
        }",
    );
}

#[test]
fn a_pitch_counts_bytes() {
    check(
        "struct Image {
            float *data; size_t pitch;
            Image(int w, int h) { cudaMallocPitch(&data, &pitch, w * sizeof(float), h); }
            ~Image() { cudaFree(data); }
            float *row(int y) { return (float *)((char *)data + y * pitch); }
            float *row_by_elements(int y) { return data + y * (pitch / sizeof(float)); }
        };
        void good(int w, int h) { Image image(w, h); cudaMemset(image.row(1), 0, w * sizeof(float)); fill<<<1, 1>>>(image.row_by_elements(1)); }
        void bad(int w, int h) {
            Image image(w, h);
            cudaMemset(image.data + image.pitch, 0, w * sizeof(float)); //~ sizeof-scaled-offset
        }",
    );
}

#[test]
fn a_pitched_pointer_is_device_memory() {
    check(
        "void run() {
            cudaPitchedPtr volume; cudaExtent extent = make_cudaExtent(64 * sizeof(float), 8, 8);
            cudaMalloc3D(&volume, extent); cudaMemset3D(volume, 0, extent);
            scale<<<1, 64>>>((float *)volume.ptr);
            *(float *)volume.ptr = 1; //~ host-access-to-device-memory
            cudaFree(volume.ptr);
        }",
    );
}

#[test]
fn a_void_pointer_keeps_its_allocation() {
    check(
        "struct Blob { void *data; template <class T> T *as() const { return static_cast<T *>(data); } };
        void good() { Blob blob; cudaMallocHost(&blob.data, 256); blob.as<float>()[0] = 1; cudaFreeHost(blob.data); }
        void bad() {
            Blob blob; cudaMalloc(&blob.data, 256);
            blob.as<float>()[0] = 1; //~ host-access-to-device-memory
            cudaFree(blob.data);
        }",
    );
}

#[test]
fn an_opaque_handle_keeps_its_members() {
    check(
        "struct Context { float *d; };
        void *create() { Context *c = (Context *)malloc(sizeof *c); cudaMalloc(&c->d, 256); return c; }
        void destroy(void *handle) { cudaFree(((Context *)handle)->d); free(handle); }
        void good() { void *handle = create(); fill<<<1, 64>>>(((Context *)handle)->d); destroy(handle); }
        void bad() {
            void *handle = create(); float *d = ((Context *)handle)->d; destroy(handle);
            fill<<<1, 64>>>(d); //~ use-after-free
        }",
    );
}

#[test]
fn function_pointers_choose_the_allocator() {
    check(
        "struct Backend { void *(*get)(size_t); void (*put)(void *); };
        void *device_get(size_t n) { void *p; cudaMalloc(&p, n); return p; }
        void device_put(void *p) { cudaFree(p); }
        void good() { Backend b = {malloc, free}; float *p = (float *)b.get(256); p[0] = 1; b.put(p); }
        void unknown(Backend *b) { float *p = (float *)b->get(256); p[0] = 1; b->put(p); }
        void bad() {
            Backend b = {device_get, device_put}; float *p = (float *)b.get(256);
            p[0] = 1; //~ host-access-to-device-memory
            b.put(p);
        }",
    );
}

#[test]
fn a_pack_is_forwarded() {
    check(
        "void set(float *p, int n) { p[0] = n; }
        template <class F, class... A> void time(F f, A &&...a) { f(std::forward<A>(a)...); }
        void bad() {
            float *d; cudaMalloc(&d, 4);
            time(set, d, 1); //~ host-access-to-device-memory
            cudaFree(d);
        }",
    );
}

#[test]
fn a_repeated_launch_sees_what_changed_in_between() {
    check(
        "__global__ void clear(float *p, bool on) { if (on) p[0] = 0; }
        __global__ void first(float **rows) { rows[0][0] = 1; }
        void freed(float *h) {
            float *d; cudaMalloc(&d, 256);
            fill<<<1, 64>>>(d); cudaFree(d);
            fill<<<1, 32>>>(d); //~ use-after-free
        }
        void switched_on() {
            float h[4] = {};
            clear<<<1, 1>>>(h, false);
            clear<<<1, 1>>>(h, true); //~ host-pointer-on-device
        }
        void refilled(float *d) {
            float h[4] = {}, *row = h, **rows; cudaMalloc(&rows, 8);
            cudaMemcpy(rows, &d, 8, cudaMemcpyHostToDevice);
            first<<<1, 1>>>(rows);
            cudaMemcpy(rows, &row, 8, cudaMemcpyHostToDevice);
            first<<<1, 1>>>(rows); //~ host-pointer-on-device
            cudaFree(rows);
        }",
    );
}

#[test]
fn a_test_macro_may_take_strings_and_types() {
    check(
        "TEMPLATE_TEST_CASE(\"fills\", \"[gpu]\", int, Pair<1, 2>) {
            float *d; cudaMalloc(&d, 4);
            d[0] = 1; //~ host-access-to-device-memory
            cudaFree(d);
        }
        BENCHMARK(run).axis(\"size\", {1, 2});",
    );
}

#[test]
fn a_block_is_not_guessed_where_another_file_gives_it() {
    let program = "#include \"rows.cuh\"
        void run(float *out) { clear<<<1, 32, 64 * sizeof(float)>>>(out); }
        //- rows.cuh
        __global__ void clear(float *out) {
            extern __shared__ float rows[];
            rows[threadIdx.x] = out[threadIdx.x];
            __syncwarp();
            out[threadIdx.x] = rows[0]; // MARK
            __syncthreads();
        }";
    check(program);
    let racing = program.replace("// MARK", "//~ shared-memory-race");
    check(&racing.replace("<<<1, 32, 64 *", "<<<1, 64, 96 *"));
    check(&racing.replace("clear<<<1, 32, 64 * sizeof(float)>>>(out);", ""));
}

#[test]
fn a_size_is_not_picked_for_a_launcher_that_has_a_caller() {
    let program = "__global__ void mirror(float *g, int n) {
            __shared__ float s[128];
            if (blockIdx.x * 128 + threadIdx.x >= n) return;
            s[threadIdx.x] = g[blockIdx.x * 128 + threadIdx.x];
            __syncthreads(); // MARK
            g[blockIdx.x * 128 + threadIdx.x] = s[127 - threadIdx.x];
        }
        void run(float *g, int n) { for (int i = 0; i < 200; i++) mirror<<<(n + 127) / 128, 128>>>(g, n); }";
    let skipping = program.replace("// MARK", "//~ divergent-barrier");
    check(&skipping);
    check(&format!("{program} void whole(float *g) {{ run(g, 512); }}"));
    check(&format!("{skipping} void any(float *g, int n) {{ run(g, n); }}"));
}

#[test]
fn an_unknown_macro_may_make_a_kernel_or_be_a_statement() {
    check(
        "__device__ int ticks;
        APP_KERNEL void reset() { ticks = 0; }
        void bad(Net *self) {
            Py_BEGIN_ALLOW_THREADS
            self->load();
            Py_END_ALLOW_THREADS
            if (self) ticks = 0; //~ symbol-misuse
        }",
    );
}

#[test]
fn a_length_is_not_picked_where_the_caller_gives_one() {
    let program = "void run(int n) {
            float *d; cudaMalloc(&d, n * sizeof(float));
            clear<<<(n + 255) / 256, 256>>>(d);
            cudaFree(d);
        }";
    let kernel = "__global__ void clear(float *p) { p[blockIdx.x * blockDim.x + threadIdx.x] = 0; }";
    check(&format!("{kernel} //~ kernel-out-of-bounds\n{program}"));
    check(&format!("{kernel}\n{program} void whole() {{ run(1024); }}"));
}

#[test]
fn a_library_in_c_cannot_replace_a_freed_pointer() {
    check(
        "void bad(cublasHandle_t handle) {
            float *d; cudaMalloc(&d, 256); cudaFree(d);
            cublasSomethingNew(handle, d);
            cudaFree(d); //~ double-free
        }",
    );
}

#[test]
fn a_file_of_statements_holds_no_function_to_skip() {
    check("void run(int w, float *p) {\n#include \"cases.c\"\n}\n//- cases.c\nif (w) { p[0] = 1; } else { p[0] = 2; }");
}

#[test]
fn a_name_that_starts_with_cuda_need_not_return_a_status() {
    check(
        r#"__global__ void k(float*p){p[threadIdx.x]=1;}
        void a(fw::Tensor& t){ float* p=t.cudaData(); k<<<1,32>>>(p); }
        void b(fw::Tensor& t){ float* p=t.gpuData(); k<<<1,32>>>(p); }
        void c(fw::Device& v,float*p){ k<<<v.cudaSmCount(),32>>>(p); }"#,
    );
    check(
        r#"__global__ void k(float*p){p[threadIdx.x]=1;}
        void a(float*d){ int t=cudaPickThreads(3); k<<<1,t>>>(d); }
        void b(float*d){ int t=pickThreads(3); k<<<1,t>>>(d); }
        void c(const float*h){ float* w=cudaWorkspace(16); cudaMemcpy(w,h,16,cudaMemcpyHostToDevice); }
        void d(const float*h){ float* w=getWorkspace(16); cudaMemcpy(w,h,16,cudaMemcpyHostToDevice); }"#,
    );
    check(
        r#"namespace cpu { inline int cudaMalloc(void**p,size_t n){ *p=malloc(n); return 0; } inline int cudaFree(void*p){ free(p); return 0; }
        float f(){ float*d; cudaMalloc((void**)&d,16); d[0]=1; float r=d[0]; cudaFree(d); return r; } }"#,
    );
}

#[test]
fn the_standard_library_may_call_a_functor_that_waits() {
    check(
        r#"struct B{ void operator()()const{cudaDeviceSynchronize();} };
        __global__ void k(int*p){*p=1;}
        int f(){ int*p; cudaMallocManaged(&p,4); k<<<1,1>>>(p); std::invoke(B{}); int r=*p; cudaFree(p); return r; }"#,
    );
    check(
        r#"struct B{ __device__ void operator()()const{__syncthreads();} };
        __device__ void bar(){__syncthreads();}
        __global__ void k(float*o){ __shared__ float s[64]; s[threadIdx.x]=o[threadIdx.x]; cuda::std::invoke(B{}); o[threadIdx.x]=s[63-threadIdx.x]; }
        __global__ void k2(float*o){ __shared__ float s[64]; s[threadIdx.x]=o[threadIdx.x]; cuda::std::apply([](int){__syncthreads();},cuda::std::make_tuple(1)); o[threadIdx.x]=s[63-threadIdx.x]; }
        __global__ void k3(float*o){ __shared__ float s[64]; s[threadIdx.x]=o[threadIdx.x]; cuda::std::invoke(bar); o[threadIdx.x]=s[63-threadIdx.x]; }
        void run(float*o){ k<<<1,64>>>(o); k2<<<1,64>>>(o); k3<<<1,64>>>(o);}"#,
    );
}

#[test]
fn unseen_code_may_wait_after_a_lambda_and_set_its_only_argument() {
    check(
        r#"__global__ void k(){printf("x");}
        int main(){ auto go=[]{ k<<<1,1>>>(); }; lib::time_it(go); Kokkos::fence(); }"#,
    );
    check(
        r#"__global__ void k(float*p){p[threadIdx.x]=1;}
        void f(float*p){ int t=2048; lib::clamp_to_device(t); k<<<1,t>>>(p); }"#,
    );
}

#[test]
fn a_lambda_with_parameters_is_an_entry_though_it_is_called() {
    check(
        r#"void f(){ bool dry=true;
         auto work=[](bool dry){ if(dry) return; float*d; cudaMalloc(&d,16); cudaFree(d); cudaMemset(d,0,16); }; //~ use-after-free
         work(true); std::thread t(work,false); t.join(); }"#,
    );
}
