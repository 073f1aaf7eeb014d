// PyTorch's macros for dispatch, checks and registration. What they name is in the models' `torch.h`.

// A dispatch runs its lambda once for each size of element, with a type of that size.
#define __AT_DISPATCH(HINT, TYPES, TYPE, ...) \
  at::__dispatch(TYPES, TYPE, [&]<class HINT>(HINT *) { return __VA_ARGS__(); })
#define AT_DISPATCH_FLOATING_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(A, B, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, A, B), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(A, B, C, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, A, B, C), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND4(A, B, C, D, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, A, B, C, D), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND5(A, B, C, D, E, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, A, B, C, D, E), TYPE, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_COMPLEX_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES_AND(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_COMPLEX_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(A, B, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A, B), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(A, B, C, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A, B, C), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND4(A, B, C, D, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A, B, C, D), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND5(A, B, C, D, E, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND6(A, B, C, D, E, F, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E, F), TYPE, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_INTEGRAL_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_INTEGRAL_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(A, B, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, A, B), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(A, B, C, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, A, B, C), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(A, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(A, B, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(A, B, C, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND4(A, B, C, D, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C, D), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND5(A, B, C, D, E, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND6(A, B, C, D, E, F, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E, F), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND7(A, B, C, D, E, F, G, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E, F, G), TYPE, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND8(A, B, C, D, E, F, G, H, TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_ALL_TYPES, AT_COMPLEX_TYPES, A, B, C, D, E, F, G, H), TYPE, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(AT_FLOATING_TYPES, at::kHalf), TYPE, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(TYPE, NAME, ...) __AT_DISPATCH(scalar_t, at::__types(at::kHalf, at::kBFloat16), TYPE, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(TYPE, NAME, ...) __AT_DISPATCH(index_t, at::__types(at::kInt, at::kLong), TYPE, __VA_ARGS__)
#define AT_DISPATCH_V2(TYPE, NAME, BODY, ...) __AT_DISPATCH(scalar_t, at::__types(__VA_ARGS__), TYPE, BODY)
#define THO_DISPATCH_V2(TYPE, NAME, BODY, ...) __AT_DISPATCH(scalar_t, at::__types(__VA_ARGS__), TYPE, BODY)
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(X) X
#define AT_FLOATING_TYPES at::kFloat, at::kDouble
#define AT_INTEGRAL_TYPES at::kByte, at::kShort, at::kInt, at::kLong
#define AT_INTEGRAL_TYPES_V2 AT_INTEGRAL_TYPES
#define AT_BAREBONES_UNSIGNED_TYPES at::kUInt16, at::kUInt32, at::kUInt64
#define AT_FLOAT8_TYPES at::kFloat8_e4m3fn
#define AT_COMPLEX_TYPES at::kComplexFloat, at::kComplexDouble
#define AT_ALL_TYPES AT_FLOATING_TYPES, AT_INTEGRAL_TYPES
#define AT_ALL_TYPES_AND_COMPLEX AT_ALL_TYPES, AT_COMPLEX_TYPES

#define AT_DISPATCH_SWITCH(TYPE, NAME, ...) \
  [&] { const at::ScalarType _st = at::ScalarType(TYPE); switch (_st) { __VA_ARGS__ default: __builtin_trap(); } }()
#define AT_PRIVATE_CASE_TYPE_USING_HINT(CODE, HINT, ...) \
  case CODE: { using HINT = typename at::impl::ScalarTypeToCPPType<CODE>::type; __model_dispatch_case(sizeof(HINT)); return __VA_ARGS__(); }
#define AT_DISPATCH_CASE(CODE, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(CODE, scalar_t, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__) AT_DISPATCH_CASE(at::kDouble, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND(A, ...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_TYPES_AND2(A, B, ...) AT_DISPATCH_CASE_FLOATING_TYPES_AND(A, __VA_ARGS__) AT_DISPATCH_CASE(B, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) \
  AT_DISPATCH_CASE(at::kByte, __VA_ARGS__) AT_DISPATCH_CASE(at::kShort, __VA_ARGS__) AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) AT_DISPATCH_CASE(at::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__)
#define THO_DISPATCH_SWITCH(...) AT_DISPATCH_SWITCH(__VA_ARGS__)
#define THO_DISPATCH_CASE(...) AT_DISPATCH_CASE(__VA_ARGS__)
#define THO_PRIVATE_CASE_TYPE_USING_HINT(...) AT_PRIVATE_CASE_TYPE_USING_HINT(__VA_ARGS__)

#define C10_LIKELY(x) (x)
#define C10_UNLIKELY(x) (x)
#define C10_CUDA_ERROR_HANDLED(x) (x)
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))

// A function that such a body names as a value is an operator, which Python calls.
#define PYBIND11_MODULE(name, m, ...) static void __python_module(pybind11::module_ &m)
#define TORCH_LIBRARY(name, m) static void __python_module(torch::Library &m)
#define TORCH_LIBRARY_FRAGMENT(name, m) TORCH_LIBRARY(name, m)
#define TORCH_LIBRARY_IMPL(name, key, m) TORCH_LIBRARY(name, m)
#define STABLE_TORCH_LIBRARY(name, m) TORCH_LIBRARY(name, m)
#define STABLE_TORCH_LIBRARY_FRAGMENT(name, m) TORCH_LIBRARY(name, m)
#define STABLE_TORCH_LIBRARY_IMPL(name, key, m) TORCH_LIBRARY(name, m)
