//! Code with no `main`, judged by its own contradictions.

use crate::check;

#[test]
fn a_member_is_what_all_that_store_to_it_make_it() {
    check(
        "struct Image {
            float *pixels;
            int count;
            explicit Image(int count) : count(count) { cudaMalloc(&pixels, count * sizeof(float)); }
            ~Image() { cudaFree(pixels); }
            float first() { return pixels[0]; } //~ host-access-to-device-memory
            void load(const float *from) { cudaMemcpy(pixels, from, count, cudaMemcpyHostToDevice); } //~ size-in-elements
            void clear() { cudaMemset(pixels, 0, count * sizeof(float)); }
        };",
    );
}

#[test]
fn a_member_with_two_kinds_of_memory_has_no_invariant() {
    check(
        "struct Blob {
            float *data;
            void on_device() { cudaMalloc(&data, 256); }
            void adopt(float *given) { data = given; }
            float first() { return data[0]; }
        };",
    );
    check(
        "//- blob.h
        struct Blob { float *data; void on_device() { cudaMalloc(&data, 256); } float first() { return data[0]; } };
        //- host.cpp
        #include \"blob.h\"
        void on_host(Blob &blob) { blob.data = new float[64]; }",
    );
}

#[test]
fn a_count_that_changes_alone_is_not_the_size_of_the_buffer() {
    check(
        "struct Stack {
            float *items;
            int size;
            explicit Stack(int size) : size(size) { cudaMalloc(&items, size * sizeof(float)); }
            ~Stack() { cudaFree(items); }
            void pop() { size -= 1; }
            void clear() { cudaMemset(items, 0, (size + 1) * sizeof(float)); }
        };",
    );
}

#[test]
fn one_number_cannot_count_both_bytes_and_elements() {
    check(
        "__global__ void negate(float *p, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) p[i] = -p[i]; }
        void negated(float *to, const float *from, int n) {
            cudaMemcpy(to, from, n, cudaMemcpyDeviceToDevice); //~ size-in-elements
            negate<<<(n + 63) / 64, 64>>>(to, n);
        }
        void place(int *table, const void *row, size_t size, int index) {
            cudaMemcpy(table + index * size, row, size, cudaMemcpyHostToDevice); //~ sizeof-scaled-offset
        }
        void place_bytes(char *table, const void *row, size_t size, int index) {
            cudaMemcpy(table + index * size, row, size, cudaMemcpyHostToDevice);
        }
        void either(float *to, const float *from, int n, bool is_raw) {
            if (is_raw) cudaMemcpy(to, from, n, cudaMemcpyDeviceToDevice);
            else negate<<<(n + 63) / 64, 64>>>(to, n);
        }",
    );
}

#[test]
fn a_lambda_is_an_entry_whoever_calls_it() {
    check(
        "void start(Pool &pool) {
            pool.submit([] { float *d; cudaMalloc(&d, 256); *d = 0; cudaFree(d); }); //~ host-access-to-device-memory
        }
        const auto task = [] { float *d; cudaMalloc(&d, 256); d[1] = 0; cudaFree(d); }; //~ host-access-to-device-memory",
    );
}

#[test]
fn a_policy_class_is_followed_through_the_template_that_it_is_given_to() {
    check(
        "struct OnDevice {
            static void *get(size_t bytes) { void *p; cudaMalloc(&p, bytes); return p; }
            static void put(void *p) { cudaFree(p); }
        };
        struct OnHost { static void *get(size_t bytes) { return malloc(bytes); } static void put(void *p) { free(p); } };
        template <class Where> struct Box { int *p = (int *)Where::get(4); ~Box() { Where::put(p); } };
        void fine() { Box<OnHost> box; *box.p = 1; }
        void wrong() { Box<OnDevice> box; *box.p = 2; } //~ host-access-to-device-memory",
    );
}

#[test]
fn the_arguments_of_a_template_reach_its_launch() {
    check(
        "void before(); void note(int step) { before(); }
        template <int THREADS> void start(float *p) {
            note(1); note(2); note(3); note(4);
            fill<<<1, THREADS>>>(p); //~ launch-config
        }
        void small(float *p) { start<64>(p); }
        void large(float *p) { start<2048>(p); }",
    );
}

#[test]
fn a_handler_is_analysed() {
    check(
        "void step();
        void run() {
            float *d;
            cudaMalloc(&d, 256);
            try { step(); } catch (const std::exception &) { d[0] = 0; } //~ host-access-to-device-memory
            cudaFree(d);
        }",
    );
}

#[test]
fn a_member_that_is_copied_from_the_host_has_no_one_space() {
    check(
        r#"struct Matrix { int width,height; float* elements; };
        __global__ void k(Matrix a){ a.elements[threadIdx.x]*=2; }
        void ScaleGpu(Matrix A){ Matrix d; d.width=A.width; d.height=A.height; size_t size=A.width*A.height*sizeof(float);
         cudaMalloc(&d.elements,size); cudaMemcpy(d.elements,A.elements,size,cudaMemcpyHostToDevice);
         k<<<1,32>>>(d); cudaMemcpy(A.elements,d.elements,size,cudaMemcpyDeviceToHost); cudaFree(d.elements); }
        void ScaleCpu(Matrix A){ for(int i=0;i<A.width*A.height;i++) A.elements[i]*=2; }"#,
    );
    check(
        r#"struct Graph{ int n; int* row; };
        Graph* upload(const Graph& h){ Graph t=h; cudaMalloc(&t.row,(h.n+1)*sizeof(int)); cudaMemcpy(t.row,h.row,(h.n+1)*sizeof(int),cudaMemcpyHostToDevice); Graph*d; cudaMalloc(&d,sizeof t); cudaMemcpy(d,&t,sizeof t,cudaMemcpyHostToDevice); return d; }
        int edges(const Graph& h){ return h.row[h.n]; }"#,
    );
}

#[test]
fn initialisers_lists_and_references_store_to_a_member_too() {
    check(
        r#"class Small { float inl_[16]; float* p_ = inl_; bool dev_=false; public:
         void to_device(){ float* d; cudaMalloc(&d,64); cudaMemcpy(d,inl_,64,cudaMemcpyHostToDevice); p_=d; dev_=true; }
         float at(int i) const { if(dev_) return 0; return p_[i]; } };"#,
    );
    check(
        r#"static float table[64]; static float* cur = table; static bool on_gpu=false;
        void upload(){ float* d; cudaMalloc(&d,sizeof table); cudaMemcpy(d,table,sizeof table,cudaMemcpyHostToDevice); cur=d; on_gpu=true; }
        float lookup(int i){ return on_gpu?0.f:cur[i]; }"#,
    );
    check(
        r#"struct Mat { int w,h; float* e; };
        Mat make_dev(int w,int h){ Mat m; m.w=w;m.h=h; cudaMalloc(&m.e,w*h*sizeof(float)); return m; }
        Mat wrap(std::vector<float>& v,int w,int h){ return Mat{w,h,v.data()}; }
        float trace(const Mat& m){ float s=0; for(int i=0;i<m.w;i++) s+=m.e[i*m.w+i]; return s; }"#,
    );
    check(
        r#"struct Buf { float* p; int n;
         void on_device(int m){ n=m; cudaMalloc(&p,m*sizeof(float)); }
         float*& data(){ return p; }
         float first_on_host(){ return p[0]; } };
        void on_host(Buf& b,int m){ b.data()=(float*)malloc(m*sizeof(float)); }"#,
    );
}

#[test]
fn a_download_to_a_parameter_reads_its_source() {
    for (written, mark) in [("out", ""), ("other", "//~ uninitialized-device-read")] {
        check(&format!(
            "void run(float *host) {{
                float *out, *other;
                cudaMalloc(&out, 256);
                cudaMalloc(&other, 256);
                fill<<<1, 64>>>({written});
                cudaMemcpy(host, out, 256, cudaMemcpyDeviceToHost); {mark}
                cudaFree(out);
                cudaFree(other);
            }}"
        ));
    }
}
