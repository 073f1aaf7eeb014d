//! PyTorch's tensors, dispatch macros and operators.

use crate::{check_rules, default_rules};
use cuda_lint_rules::Rule;

const PRELUDE: &str = "#define STREAM at::cuda::getCurrentCUDAStream()
#define GPU torch::dtype(torch::kFloat32).device(torch::kCUDA)
#define RUN(kernel, ...) kernel<<<1, 64, 0, STREAM>>>(__VA_ARGS__)
template <class T> __global__ void typed(T *p) { p[threadIdx.x] = p[0]; }
__global__ void strided(float *p, long step) { p[threadIdx.x * step] = 1; }\n";

#[track_caller]
fn check(program: &str) {
    check_rules(default_rules(), &format!("{PRELUDE}{program}"));
}

#[track_caller]
fn check_only(rule: Rule, program: &str) {
    check_rules(vec![rule], &format!("{PRELUDE}{program}"));
}

#[test]
fn a_tensors_device_is_what_the_path_has_tested() {
    check(
        "float unknown(at::Tensor x) { return x.data_ptr<float>()[0]; }
        float tested(at::Tensor x) { TORCH_CHECK(x.is_cuda()); return x.data_ptr<float>()[0]; } //~ host-access-to-device-memory
        float alike(at::Tensor x, at::Tensor y) {
            TORCH_CHECK(x.device().type() == at::kCUDA && y.device() == x.device());
            return y.data_ptr<float>()[0]; //~ host-access-to-device-memory
        }
        float either(at::Tensor x) {
            float *p = x.data_ptr<float>();
            if (x.is_cuda()) { RUN(fill, p); return 0; }
            return p[0];
        }
        float moved(at::Tensor x) { TORCH_CHECK(x.is_cuda()); auto h = x.cpu(); return h.data_ptr<float>()[0]; }",
    );
}

#[test]
fn only_a_pageable_tensor_is_out_of_a_kernels_reach() {
    check(
        "void plain() { auto t = at::zeros({64}); RUN(fill, t.data_ptr<float>()); } //~ host-pointer-on-device
        void typed_only() { auto t = torch::zeros({64}, torch::kFloat); RUN(fill, t.data_ptr<float>()); } //~ host-pointer-on-device
        void pinned() { auto t = at::zeros({64}).pin_memory(); RUN(fill, t.data_ptr<float>()); }
        void uploaded() { auto t = at::zeros({64}).to(at::kCUDA); RUN(fill, t.data_ptr<float>()); }
        void like(at::Tensor x) { auto t = at::zeros_like(x, at::TensorOptions().dtype(at::kFloat)); RUN(fill, t.data_ptr<float>()); }
        void given(at::Tensor x) { TORCH_CHECK(x.is_cpu()); RUN(fill, x.data_ptr<float>()); }",
    );
}

#[test]
fn an_empty_tensor_is_unwritten_until_anything_may_have_written_it() {
    let run = |between: &str, mark: &str| {
        check(&format!(
            "void run(at::Tensor x) {{ auto t = at::empty({{64}}, x.options()); {between}
                RUN(scale, t.data_ptr<float>()); {mark}
            }}"
        ))
    };
    run("", "//~ uninitialized-device-read");
    for writes in
        ["t.zero_();", "t.copy_(x);", "at::add_out(t, x, x);", "t.index_put_({0}, 1);", "t.narrow(0, 0, 64).fill_(1);"]
    {
        run(writes, "");
    }
}

#[test]
fn storage_lives_as_long_as_a_tensor_holds_it() {
    let run = |first: &str, mark: &str| {
        check(&format!(
            "void run(at::Tensor x) {{ float *p; {first}
                RUN(scale, p); {mark}
            }}"
        ))
    };
    for first in [
        "p = x.contiguous().data_ptr<float>();",
        "{ auto t = at::zeros({64}, GPU); auto u = t; p = u.data_ptr<float>(); }",
    ] {
        run(first, "//~ use-after-free");
    }
    for first in [
        "p = x.view({-1}).data_ptr<float>();",
        "TORCH_CHECK(x.is_contiguous()); p = x.contiguous().data_ptr<float>();",
        "x = x.contiguous(); p = x.data_ptr<float>();",
        "at::Tensor kept; { auto t = at::zeros({64}, GPU); kept = t.view({8, 8}); p = t.data_ptr<float>(); }",
        "std::vector<at::Tensor> all = {at::zeros({64}, GPU)}; p = all[0].data_ptr<float>();",
        "{ auto t = at::zeros({64}, GPU); keep(t); p = t.data_ptr<float>(); }",
        "const auto &t = x.contiguous(); p = t.data_ptr<float>();",
    ] {
        run(first, "");
    }
    check("void run(at::Tensor x) { RUN(scale, x.contiguous().data_ptr<float>()); }");
}

#[test]
fn numel_is_no_size_unless_the_elements_may_be_bytes() {
    check(
        "void floats(at::Tensor t) { cudaMemsetAsync(t.data_ptr<float>(), 0, t.numel(), STREAM); } //~ size-in-elements
        void bytes(at::Tensor t) { cudaMemsetAsync(t.data_ptr<uint8_t>(), 0, t.numel(), STREAM); }
        void untyped(at::Tensor t) { cudaMemsetAsync(t.data_ptr(), 0, t.numel(), STREAM); }
        void right(at::Tensor t) { cudaMemsetAsync(t.data_ptr<float>(), 0, t.nbytes(), STREAM); }",
    );
}

#[test]
fn a_grid_that_is_rounded_up_from_a_tensor_needs_a_guard_or_a_multiple() {
    let run = |claim: &str, mark: &str| {
        check(&format!(
            "__global__ void all(float *p) {{ p[blockIdx.x * blockDim.x + threadIdx.x] = 1; }} {mark}
            void run(at::Tensor x, at::Tensor y) {{ {claim} all<<<(x.numel() + 255) / 256, 256, 0, STREAM>>>(y.data_ptr<float>()); }}"
        ))
    };
    run("TORCH_CHECK_EQ(y.numel(), x.numel());", "//~ kernel-out-of-bounds");
    run("", "//~ kernel-out-of-bounds");
    run("TORCH_CHECK(y.numel() == x.numel() && x.numel() % 256 == 0);", "");
}

#[test]
fn a_dispatch_runs_its_lambda_for_each_size_of_element() {
    let kernel = "template <class T> __global__ void staged(T *p) { extern __shared__ char s[]; ((T *)s)[threadIdx.x] = p[0]; }
        #define CASES(...) AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__) AT_DISPATCH_CASE(at::ScalarType::Double, __VA_ARGS__)";
    let launch = "[&] {\nstaged<scalar_t><<<1, 64, 64 * sizeof(float), STREAM>>>(x.data_ptr<scalar_t>()); MARK\n}";
    for (dispatch, mark) in [
        ("AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), \"\", LAUNCH)", "//~ dynamic-shared-memory"),
        ("AT_DISPATCH_SWITCH(x.scalar_type(), \"\", CASES(LAUNCH))", "//~ dynamic-shared-memory"),
        ("AT_DISPATCH_V2(x.scalar_type(), \"\", AT_WRAP(LAUNCH), at::kHalf, at::kLong)", "//~ dynamic-shared-memory"),
        ("AT_DISPATCH_REDUCED_FLOATING_TYPES(x.scalar_type(), \"\", LAUNCH)", ""),
        ("TORCH_CHECK(x.dtype() == torch::kFloat32); AT_DISPATCH_ALL_TYPES(x.type(), \"\", LAUNCH)", ""),
    ] {
        let dispatch = dispatch.replace("LAUNCH", launch).replace("MARK", mark);
        check(&format!("{kernel}\nvoid run(at::Tensor x) {{ {dispatch}; }}"));
    }
}

#[test]
fn a_strided_tensor_needs_its_strides() {
    check(
        "void original(at::Tensor x) { auto c = x.contiguous(); RUN(fill, x.data_ptr<float>()); } //~ non-contiguous-tensor
        void dropped(at::Tensor x) { x.contiguous(); RUN(fill, x.data_ptr<float>()); } //~ non-contiguous-tensor
        void column(at::Tensor x) { RUN(fill, x.select(1, 0).data_ptr<float>()); } //~ non-contiguous-tensor
        void turned() { auto t = at::zeros({8, 8}, GPU).t(); RUN(fill, t.data_ptr<float>()); } //~ non-contiguous-tensor
        void row(at::Tensor x) { RUN(fill, x.select(0, 1).data_ptr<float>()); }
        void turned_back(at::Tensor x) { auto t = x.t(); RUN(fill, t.data_ptr<float>()); }
        void stepped(at::Tensor x) { RUN(strided, x.select(1, 0).data_ptr<float>(), x.stride(0)); }
        void replaced(at::Tensor x) { x = x.contiguous(); RUN(fill, x.data_ptr<float>()); }",
    );
}

#[test]
fn only_an_operator_must_check_its_tensors() {
    check_only(
        Rule::UncheckedTensor,
        "void launch(float *p) { RUN(fill, p); }
        void careless(at::Tensor x) { launch(x.data_ptr<float>()); } //~ unchecked-tensor
        void half(at::Tensor x) { TORCH_CHECK(x.is_cuda()); RUN(fill, x.data_ptr<float>()); } //~ unchecked-tensor
        void checked(at::Tensor x) { TORCH_CHECK(x.is_cuda() && x.is_contiguous()); RUN(fill, x.data_ptr<float>()); }
        void unseen(const at::Tensor &x) { CHECK_INPUT(x); RUN(fill, x.data_ptr<float>()); }
        void inner(at::Tensor x) { RUN(fill, x.data_ptr<float>()); }
        //- module.cpp
        PYBIND11_MODULE(ext, m) { m.def(\"a\", &careless); m.def(\"b\", checked); m.def(\"c\", &unseen); }
        TORCH_LIBRARY_IMPL(ext, CUDA, m) { m.impl(\"d\", TORCH_FN(half)); }",
    );
}

#[test]
fn an_operator_makes_its_tensors_device_current() {
    check_only(
        Rule::MissingDeviceGuard,
        "void bare(at::Tensor x) { RUN(fill, x.data_ptr<float>()); } //~ missing-device-guard
        void ended(at::Tensor x) { { c10::cuda::CUDAGuard guard(x.device()); } RUN(fill, x.data_ptr<float>()); } //~ missing-device-guard
        void guarded(at::Tensor x) { const at::cuda::OptionalCUDAGuard guard(device_of(x)); RUN(fill, x.data_ptr<float>()); }
        void set(at::Tensor x) { at::cuda::OptionalCUDAGuard guard; guard.set_index(x.get_device()); RUN(fill, x.data_ptr<float>()); }
        void stable(torch::stable::Tensor x) {
            torch::stable::accelerator::DeviceGuard guard(x.get_device_index());
            RUN(fill, (float *)x.data_ptr());
        }
        TORCH_LIBRARY(ext, m) { m.def(\"a\", bare).def(\"b\", ended).def(\"c\", guarded).def(\"d\", set).def(\"e\", stable); }",
    );
}

#[test]
fn a_method_chooses_the_device_as_its_siblings_do() {
    check_only(
        Rule::MissingDeviceGuard,
        "struct Shard {
            int device; float *p;
            void clear() { cudaSetDevice(device); inner(); }
            void double_it() { cudaSetDevice(device); scale<<<1, 64>>>(p); }
            void inner() { fill<<<1, 64>>>(p); }
            void forgets() { scale<<<1, 64>>>(p); } //~ missing-device-guard
        };
        struct Single { int device; float *p; void init() { cudaSetDevice(device); } void run() { fill<<<1, 64>>>(p); } };",
    );
}

#[test]
fn a_tensors_sizes_lie_on_the_host() {
    check(
        "__global__ void by_shape(float *p, const int64_t *shape) { p[threadIdx.x] = shape[0]; }
        void run(at::Tensor t) { by_shape<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(t.data_ptr<float>(), t.sizes().data()); } //~ host-pointer-on-device",
    );
}

#[test]
fn an_accessors_index_stays_within_its_axis() {
    let run = |body: &str, columns: &str| {
        check(&format!(
            "template <class T> using Matrix = torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits>;
            template <class T> __global__ void copy(Matrix<T> in, Matrix<T> out, int n) {{
                int row = blockIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
                {body}
            }}
            void run(at::Tensor x) {{
                int rows = x.size(0), n = x.size(1);
                auto y = torch::empty({{rows, {columns}}}, x.options());
                copy<float><<<dim3((n + 255) / 256, rows), 256, 0, STREAM>>>(
                    x.packed_accessor32<float, 2, torch::RestrictPtrTraits>(),
                    y.packed_accessor32<float, 2, torch::RestrictPtrTraits>(), n);
            }}"
        ))
    };
    run("out[row][column] = 0; //~ kernel-out-of-bounds", "n");
    run("if (column <= n) out[row][column] = 0; //~ kernel-out-of-bounds", "n");
    run("float v = 0; if (column - 1 < n) v = in[row][0];\nout[row][column] = v; //~ kernel-out-of-bounds", "n");
    run("out[row][column] = 0;", "(n + 255) / 256 * 256");
    run("if (column < n) out[row][column] = in[row][column];", "n");
    run("if (column >= out.size(1)) return; out[row][column] = 0;", "n");
    run("if (column < in.size(1)) out[row][column] = 0;", "n");
    run("out[row][min(column, n - 1)] = 0;", "n");
    run("float *slot = &out[row][column]; if (column < n) *slot = 0;", "n");
    run("float *slot = &out[row][column]; float first = out[0][0]; if (column < n) *slot = first;", "n");
    run("out[row][0] = column < n ? in[row][column] : 0;", "n");
    run("float *slot = &out[row][column]; out[row][min(column, n - 1)] = 0; if (column < n) *slot = 1;", "n");
}

#[test]
fn an_accessor_of_known_sizes_is_checked_against_them() {
    for (threads, mark) in [(64, ""), (96, "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void clear(torch::PackedTensorAccessor32<float, 2> out) {{
                out[1][threadIdx.x] = 0; {mark}
            }}
            void run() {{ auto y = torch::empty({{8, 64}}, GPU); clear<<<1, {threads}, 0, STREAM>>>(y.packed_accessor32<float, 2>()); }}"
        ));
    }
}

#[test]
fn an_accessors_row_is_not_blamed_for_another() {
    check(
        "__global__ void steps(torch::PackedTensorAccessor32<float, 2> x, float *out) {
            auto own = x[threadIdx.x], next = x[threadIdx.x + 1];
            out[threadIdx.x] = own[0];
            if (threadIdx.x + 1 < x.size(0)) out[threadIdx.x] -= next[0];
        }
        void run(float *out) { auto x = torch::ones({64, 8}, GPU); RUN(steps, x.packed_accessor32<float, 2>(), out); }",
    );
}

#[test]
fn an_accessors_axis_may_be_checked_to_have_room() {
    for (test, mark) in [("y.size(0) >= n + 256", ""), ("y.size(0) >= n", "//~ kernel-out-of-bounds")] {
        check(&format!(
            "__global__ void clear(torch::PackedTensorAccessor32<float, 1> y) {{ y[blockIdx.x * 256 + threadIdx.x] = 0; }} {mark}
            void run(at::Tensor y, int n) {{
                TORCH_CHECK({test});
                clear<<<(n + 255) / 256, 256, 0, STREAM>>>(y.packed_accessor32<float, 1>());
            }}"
        ));
    }
}

#[test]
fn a_convolutions_output_is_tiled_like_any_extent() {
    for (guard, mark) in [("", "//~ kernel-out-of-bounds"), ("if (at < length)", "")] {
        check(&format!(
            "__global__ void pool(torch::PackedTensorAccessor32<float, 1> out, int length) {{
                int at = blockIdx.x * blockDim.x + threadIdx.x;
                {guard} out[at] = 0; {mark}
            }}
            void run(at::Tensor x, at::Tensor out, int window, int pad, int stride, int dilation) {{
                int length = (x.size(0) + 2 * pad - ((window - 1) * dilation + 1)) / stride + 1;
                pool<<<(length + 63) / 64, 64, 0, STREAM>>>(out.packed_accessor32<float, 1>(), length);
            }}"
        ));
    }
}

#[test]
fn a_count_of_elements_is_a_multiple_of_each_axis() {
    for (test, mark) in
        [("x.size(-1) % 256 == 0", ""), ("x.size(1) == 256", ""), ("x.size(1) == 3", "//~ launch-config")]
    {
        check(&format!(
            "__global__ void add(float *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) p[i] += 1; }}
            void run(at::Tensor x) {{
                TORCH_CHECK({test});
                add<<<x.numel() / 256, 256, 0, STREAM>>>(x.data_ptr<float>(), x.numel()); {mark}
            }}"
        ));
    }
}

#[test]
fn pytorchs_own_wait_orders_the_default_stream() {
    for wait in ["torch::cuda::synchronize();", "c10::cuda::device_synchronize();"] {
        check(&format!("void run(at::Tensor x) {{ {wait} fill<<<1, 64>>>(x.data_ptr<float>()); {wait} }}"));
    }
}

#[test]
fn a_tensor_info_leads_to_its_tensor() {
    for (stream, mark) in [("", "//~ wrong-stream"), (", 0, at::cuda::getCurrentCUDAStream()", "")] {
        check(&format!(
            "__global__ void clear(at::cuda::detail::TensorInfo<float, int64_t> t) {{ t.data[threadIdx.x * t.strides[0]] = 0; }}
            void run(at::Tensor t) {{ clear<<<1, 32{stream}>>>(at::cuda::detail::getTensorInfo<float, int64_t>(t.t())); }} {mark}"
        ));
    }
}

#[test]
fn pytorchs_atomics_build_on_what_was_there() {
    for (make, mark) in [("zeros", ""), ("empty", "//~ uninitialized-device-read")] {
        check(&format!(
            "__global__ void add(float *total) {{ gpuAtomicAdd(total, 1.f); }}
            at::Tensor run() {{ auto y = torch::{make}({{1}}, GPU); RUN(add, y.data_ptr<float>()); return y; }} {mark}"
        ));
    }
}

#[test]
fn pytorchs_half_has_two_bytes() {
    for (ty, mark) in [("float", ""), ("at::Half", "//~ dynamic-shared-memory")] {
        check(&format!(
            "__global__ void stage(float *out) {{ extern __shared__ float s[]; s[threadIdx.x] = 1; out[threadIdx.x] = s[threadIdx.x]; }}
            void run(at::Tensor y) {{ stage<<<1, 256, 256 * sizeof({ty}), STREAM>>>(y.data_ptr<float>()); }} {mark}"
        ));
    }
}
