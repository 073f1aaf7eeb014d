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
