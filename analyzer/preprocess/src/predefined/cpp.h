// What a C++17 compiler adds.

#define __cplusplus 201703L
#define __GNUG__ 13
#define __EXCEPTIONS 1
#define __GXX_RTTI 1
#define __cpp_exceptions 199711L
#define __cpp_rtti 199711L
#define __cpp_constexpr 201603L
#define __cpp_if_constexpr 201606L
#define __cpp_lambdas 200907L
#define __cpp_rvalue_references 200610L
#define __cpp_variadic_templates 200704L
#define __cpp_fold_expressions 201603L
#define __cpp_inline_variables 201606L
#define __cpp_deduction_guides 201703L
