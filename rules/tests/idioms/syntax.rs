//! Code that is half written, or in a dialect.

use crate::check;

#[test]
fn the_rest_of_a_function_outlives_a_bad_statement() {
    check(
        "void run(int x) {
            float *a, *b;
            cudaMalloc(&a, 256);
            cudaMalloc(&b, 256);
            cudaFree(a);
            cudaFree(b);
            if (x > ) { g(; cudaMalloc(&b, 256); }
            cudaFree(b);
            float *c;
            cudaMalloc(&c, 256);
            c[0] = 1; //~ host-access-to-device-memory
            cudaFree(c);
        }",
    );
}

#[test]
fn a_bad_statement_may_leave_the_function() {
    check(
        "void run(int x, int y) {
            float *a;
            cudaMalloc(&a, 256);
            if (x) { cudaFree(a); if (y > ) return; else return; }
            fill<<<1, 64>>>(a);
            cudaFree(a);
        }",
    );
}

#[test]
fn a_lambda_in_a_registration_is_analysed() {
    check(
        r#"REGISTER_OP("a").Input("x").SetBody([](int n) {
            float *a;
            cudaMalloc(&a, 256);
            a[0] = n; //~ host-access-to-device-memory
            cudaFree(a);
        });"#,
    );
}

#[test]
fn one_case_of_a_dispatch_runs() {
    check(
        "void run(int type) {
            float *a;
            cudaMalloc(&a, 256);
            SWITCH(type, CASE(1, [&] { fill<<<1, 64>>>(a); cudaFree(a); }) CASE(2, [&] { scale<<<1, 64>>>(a); cudaFree(a); }));
        }
        void too_wide(int type, float *a) {
            SWITCH(type, CASE(1, [&] { fill<<<1, 64>>>(a); }) CASE(2, [&] {
                scale<<<1, 2048>>>(a); //~ launch-config
            }));
        }",
    );
}

#[test]
fn a_nested_function_uses_the_variables_around_it() {
    check(
        "void run() {
            float *a;
            void obtain() { cudaMalloc(&a, 256); }
            obtain();
            a[0] = 1; //~ host-access-to-device-memory
            cudaFree(a);
        }",
    );
}

#[test]
fn a_pack_is_not_one_element_of_an_array() {
    check(
        "#define UNROLL #pragma unroll
        template <int... Ds> __global__ void permute(int *out) {
            constexpr int order[] = {Ds...};
            UNROLL
            for (int i = 0; i < sizeof...(Ds); ++i) out[i] = order[i];
        }
        void run(int *out) { permute<2, 0, 1><<<1, 1>>>(out); }",
    );
}
