use crate::{check_items, outline};
use cuda_lint_syntax::ast::Item;

#[test]
fn variables_and_types() {
    check_items(&[
        (
            "static const unsigned long long a = 1, *const b;",
            "(var a static u64.const 1) (var b static u64.const*.const)",
        ),
        (
            "int a[2][3], *b[4], (*c)[4], (*d[2])(int);",
            "(var a i32[3][2]) (var b i32*[4]) (var c i32[4]*) (var d i32()*[2])",
        ),
        ("long double a{1}; short volatile b = {2};", "(var a f128 {1}) (var b i16.volatile {2})"),
        (
            "__device__ int a; __constant__ float b[4]; __device__ __managed__ int c;",
            "(var a Device i32) (var b Constant f32[4]) (var c Managed i32)",
        ),
        ("template <class T> int A<T>::n = 0;", "(var A<T>::n <(T)> i32 0)"),
        ("int A::*m; decltype(a)::b c;", "(var m ?) (var c ?)"),
        ("typedef void (CUDART_CB *F)(void*), G(int);", "(alias F void()*) (alias G void())"),
        ("typedef float V __attribute__((vector_size(16)));", "(alias V ?)"),
        ("typedef int bool; int a;", "(var a i32)"),
        ("template <class T> using P = typename T::template R<int>::type*;", "(alias P <(T)> T::R<i32>::type*)"),
    ]);
}

#[test]
fn functions() {
    check_items(&[
        (
            "extern \"C\" __global__ void __launch_bounds__(2 * N, 1) k(const float* __restrict__ p) {}",
            "(fn k global (bounds (Mul 2 N) 1) (p f32.const*) -> void {})",
        ),
        ("static __host__ __device__ __forceinline__ int* f(void);", "(fn f host device static -> i32*)"),
        ("__attribute__((global)) void k();", "(fn k global -> void)"),
        (
            "[[noreturn]] void a(const char*, ...); void b() __attribute__((__noreturn__));",
            "(fn a noreturn variadic (i8.const*) -> void) (fn b noreturn -> void)",
        ),
        (
            "auto f(S s = {}, T* = nullptr, int (&a)[2]) noexcept(x) -> decltype(s);",
            "(fn f (s S {}) (T* null) (a i32[2]&) -> (decltype s))",
        ),
        ("int (*f(int a))(char) {}", "(fn f (a i32) -> i32()* {})"),
        ("T (max)(T a);", "(fn max (a T) -> T)"),
        ("int f(a, b, c) int a; char *b; { return a; }", "(fn f (a i32) (b i8*) (c i32) -> i32 {(return a)})"),
        ("void f() try { a(); } catch (...) {} int b;", "(fn f -> void (try {(call a)} {})) (var b i32)"),
        (
            "bool operator<(A, A); O& operator<< <T>(O&, T); void* operator new[](size_t);",
            "(fn operator< (A) (A) -> bool) (fn operator<<<T> (O&) (T) -> O&) (fn operatornew[] (size_t) -> void*)",
        ),
    ]);
}

#[test]
fn templates() {
    check_items(&[
        (
            "template <typename T = A<int>, int N = 2, class... R, template <class> class C, class = void> void f(R&&... r);",
            "(fn f <(T default A<i32>) (N i32 default =2) (R ...) (C) (default void)> (r ... R&&) -> void)",
        ),
        ("template <typename If<B>::type* = nullptr> void f();", "(fn f <(If<B>::type* default =null)> -> void)"),
        ("template <class T> template <class U> void A<T>::f() {}", "(fn A<T>::f <(T)> <(U)> -> void {})"),
        ("template <> __global__ void k<float>() {}", "(fn k<f32> <> global -> void {})"),
        ("template <class T> requires C<T> && (N > 1) void f() requires D<T> {}", "(fn f <(T)> -> void {})"),
        (
            "template __global__ void k<int>(int*); extern template class A<int>; template <class T> concept C = true;",
            "",
        ),
        ("template <class T> A(T) -> A<T>; static_assert(a < b);", ""),
    ]);
}

#[test]
fn namespaces() {
    check_items(&[
        (
            "namespace a::b { inline namespace v1 { namespace { int x; } } }",
            "(namespace a (namespace b (namespace (namespace (var x i32)))))",
        ),
        (
            "extern \"C\" { int x; } using namespace ::a; using a::b, a::c;",
            "(var x i32) (using-namespace ::a) (using a::b) (using a::c)",
        ),
        ("namespace a { int x;", "(namespace a (var x i32))"),
        ("int x; } int y;", "(var x i32) (var y i32)"),
    ]);
}

#[test]
fn records() {
    check_items(&[
        ("struct A; struct A* p; struct A a{1};", "(var p A*) (var a A {1})"),
        ("typedef struct { int x; } A, *P;", "(record $ (var x i32)) (alias A $) (alias P $*)"),
        ("struct A { union { int x; }; };", "(record A (union $ (var x i32)) (var $))"),
        (
            "template <class T> class A<T*> final : public B<T, 2>, C { public: T x = 1; };",
            "(record A<T*> <(T)> (bases B<T =2> C) (var x T 1))",
        ),
        ("struct A { friend class B; friend void f(); friend int g(A) {} };", "(record A) (fn g (A) -> i32 {})"),
        (
            "enum class E : char { a, b = 2, }; enum { c } v; enum F : int;",
            "(enum E scoped i8 (a) (b 2)) (enum $ (c)) (var v $)",
        ),
    ]);
}

#[test]
fn special_members() {
    check_items(&[
        (
            "struct A { explicit A(int n) : B<T>(n), m{n, 1} {} virtual ~A() = default; A(A&) = delete; };",
            "(record A (fn A explicit (n i32) -> void (init B<T> n) (init m n 1){}) (fn ~A virtual defaulted -> void) (fn A deleted (A&) -> void))",
        ),
        (
            "struct A { operator const T*() const; int operator()(int) override = 0; A& operator=(A&&) &; };",
            "(record A (fn operator const -> T.const*) (fn operator() virtual (i32) -> i32) (fn operator= (A&&) -> A&))",
        ),
        (
            "A<T>::A(N) {} A<T>::~A() {} A::operator int() {}",
            "(fn A<T>::A (N) -> void {}) (fn A<T>::~A -> void {}) (fn A::operator -> i32 {})",
        ),
    ]);
}

#[test]
fn irregular_layouts() {
    check_items(&[
        ("struct __align__(16) A {};", "(record A irregular)"),
        ("struct A {} __attribute__((packed));", "(record A irregular)"),
        ("struct A { alignas(8) int x; };", "(record A irregular (var x i32))"),
        ("struct A { int x : 3, : 2; };", "(record A irregular (var x i32))"),
        ("struct A : virtual B {};", "(record A irregular (bases B))"),
        ("struct A {\n#ifdef MAYBE\nint x;\n#endif\n};", "(record A irregular)"),
        ("struct A { int 3; int y; };", "(record A irregular incomplete (var y i32)) UNPARSED"),
    ]);
}

#[test]
fn unnamed_records_get_distinct_names() {
    let items = outline("#define TWO struct {} a; struct {} b;\nTWO TWO struct {} c;").items;
    let name = |item: &Item| if let Item::Record(record) = item { record.name.simple() } else { None };
    assert_eq!(items.iter().filter_map(name).collect::<std::collections::HashSet<_>>().len(), 5);
}

#[test]
fn a_bad_declaration_leaves_its_neighbours() {
    check_items(&[
        ("int a; int b = ; int c;", "(var a i32) (var c i32) UNPARSED"),
        ("void f(int a { g(); } int c;", "(var c i32) UNPARSED"),
        ("int a = 1 namespace n { int c; }", "(namespace n (var c i32)) UNPARSED"),
        ("void f() { g(; } void h() {}", "(fn f -> void {(opaque g)}) (fn h -> void {})"),
    ]);
    let source = "int a; void f(int 3) { k<<<1, 1>>>(p, p); } int b;";
    let [unparsed] = &outline(source).unparsed[..] else { panic!("one declaration is bad") };
    assert_eq!(
        &source[unparsed.span.start as usize..unparsed.span.end as usize],
        "void f(int 3) { k<<<1, 1>>>(p, p); }"
    );
    assert_eq!(unparsed.identifiers, ["void", "f", "int", "k", "p", "p"]);
    assert_eq!((unparsed.launches, unparsed.has_body), (1, true));
}
