//! What other files, and code that was skipped, change about a file's findings.

use crate::{assert_marked, check, default_rules, lint};

#[test]
fn a_kernel_may_be_opted_in_to_more_shared_memory_elsewhere() {
    check(
        "//- init.cu
        __global__ void opted(float *o);
        void init() { cudaFuncSetAttribute(opted, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536); }
        //- run.cu
        __global__ void opted(float *o) { extern __shared__ float s[]; o[0] = s[0] = 1; }
        __global__ void handed(float *o) { extern __shared__ float s[]; o[0] = s[0] = 1; }
        __global__ void forgotten(float *o) { extern __shared__ float s[]; o[0] = s[0] = 1; }
        void run(float *d) {
            opted<<<1, 1, 65536>>>(d);
            allow((const void *)handed);
            handed<<<1, 1, 65536>>>(d);
            forgotten<<<1, 1, 65536>>>(d); //~ launch-config
        }",
    );
    check(
        "__global__ void stage(float *o) { extern __shared__ float s[]; o[0] = s[0] = 1; }
        void run(float *d) { stage<<<1, 1, 65536>>>(d); } //~ launch-config",
    );
}

const MANAGED_NEW: &str = "void *operator new(size_t n) { void *p; cudaMallocManaged(&p, n); return p; }
    void operator delete(void *p) noexcept { cudaFree(p); }";

#[test]
fn a_replaced_operator_new_serves_its_whole_program_and_no_other() {
    let main = "int main() { float *p = new float[64]; fill<<<1, 64>>>(p); cudaDeviceSynchronize(); }";
    check(&format!("{main}\n//- memory.cu\n{MANAGED_NEW}"));
    check(&format!("{main} //~ host-pointer-on-device\n//- other.cu\n{MANAGED_NEW}\nint main() {{}}"));
}

#[test]
fn a_trait_may_be_specialised_by_an_includer() {
    let program = |specialisation: &str, mark: &str| {
        format!(
            "#include \"picture.h\"
            {specialisation}
            //- picture.h
            template <int KIND> struct Layout {{ enum {{ planes = 0 }}; }};
            template <int PLANES> struct Stack {{
                float *start[PLANES];
                float *plane(unsigned which) {{ if (which >= PLANES) return NULL; return start[which]; }}
            }};
            template <int KIND> struct Picture : Stack<Layout<KIND>::planes> {{
                float corner(unsigned which) {{
                    float value = 1;
                    cudaMemcpy(&value, this->plane(which), sizeof(float), cudaMemcpyDeviceToHost); {mark}
                    return value;
                }}
            }};"
        )
    };
    check(&program("template <> struct Layout<1> { enum { planes = 2 }; };", ""));
    check(&program("", "//~ uninitialized-pointer"));
}

#[test]
fn a_file_with_no_api_call_is_hip_by_its_suffix() {
    let launch = "__global__ void deep() {}\nvoid run() { deep<<<1, dim3(1, 1, 256)>>>(); }";
    check(&format!("//- deep.hip\n{launch}"));
    check(&format!("//- deep.cu\n{launch} //~ launch-config"));
}

#[test]
fn a_function_that_was_skipped_may_set_a_global() {
    let program = |between: &str, reserve: &str, mark: &str| {
        format!(
            "static float *scratch = nullptr;
            static void obtain(float *&p) {{ cudaMalloc(&p, 256); }}
            {between}
            static void reserve() {{ {reserve} }}
            int main() {{
                reserve();
                fill<<<1, 64>>>(scratch); {mark}
                cudaDeviceSynchronize();
            }}"
        )
    };
    let (sources, analysis) =
        lint(default_rules(), &program("<<<<<<< ours\n=======\n>>>>>>> theirs", "obtain(scratch);", ""));
    assert!(!analysis.skipped.is_empty());
    assert_marked(&sources, &analysis);
    check(&program("", "", "//~ uninitialized-pointer"));
}

#[test]
fn what_one_file_explains_holds_for_the_runs_of_all() {
    check(
        "//- flags.h
        struct Flags { int *ready; void raise(); void use(float *p); };
        //- flags.cu
        #include \"flags.h\"
        __global__ void when(const int *ready, float *p) { int is_set = *ready; if (is_set) p[threadIdx.x] = 0; }
        void Flags::raise() { cudaMalloc(&ready, sizeof(int)); cudaMemset(ready, 1, sizeof(int)); }
        void Flags::use(float *p) { when<<<1, 64>>>(ready, p); }
        //- user.cu
        #include \"flags.h\"
        int main() { static Flags flags; flags.raise(); }",
    );
    check(
        "//- slots.h
        inline size_t slots(size_t n) { return n * sizeof(long); }
        //- split.cu
        #include \"slots.h\"
        void split(long *both, size_t n) { cudaMemset(both + slots(n), 0, 8); }
        //- size.cu
        #include \"slots.h\"
        void reserve(void **both, size_t n) { cudaMalloc(both, 2 * slots(n) * sizeof(long)); }",
    );
}

#[test]
fn an_operator_new_that_only_counts_gives_pageable_memory() {
    check(
        "void run() { float *h = new float[32]; fill<<<1, 32>>>(h); } //~ host-pointer-on-device
        //- test.cu
        int count;
        void *operator new(size_t n) { count++; return malloc(n); }
        int main() { cudaDeviceSynchronize(); }",
    );
}

#[test]
fn a_header_that_nothing_includes_lends_no_macros() {
    check(
        "#define WIDTH 256
        #include \"staged.cu\"
        void run(float *p) { staged<<<1, WIDTH>>>(p); }
        //- leftover.h
        #define WIDTH 32
        #include \"staged.cu\"
        //- staged.cu
        __global__ void staged(float *p) { __shared__ float s[WIDTH]; s[threadIdx.x] = p[0]; }",
    );
}

#[test]
fn a_definition_sees_the_struct_that_its_header_only_declares() {
    for (release, mark) in [("cudaFree(codec->table);", ""), ("", "//~ leak")] {
        check(&format!(
            "#include \"codec.h\"
            int main() {{
                Codec *codec = open_codec(); {mark}
                run_codec(*codec);
                close_codec(codec);
                fill<<<1, 64>>>(scratch());
            }}
            //- codec.h
            struct Codec;
            Codec *open_codec();
            void run_codec(Codec &codec);
            void close_codec(Codec *codec);
            float *scratch();
            //- codec.cu
            #include \"codec.h\"
            struct Codec {{ int rows; float *table; }};
            Codec *open_codec() {{
                Codec *codec = (Codec *)calloc(1, sizeof(Codec));
                cudaMalloc(&codec->table, 256);
                return codec;
            }}
            void run_codec(Codec &codec) {{ cudaMemset(codec.table, 0, 256); }}
            void close_codec(Codec *codec) {{ {release} free(codec); }}"
        ));
    }
}
