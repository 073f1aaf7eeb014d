use crate::{check_expressions, check_items, check_statements};

#[test]
fn c99() {
    check_items(&[
        ("complex float a; double complex b, *c; long double complex *d;", "(var a ?) (var b ?) (var c ?*) (var d ?*)"),
        ("float complex; void f(double complex);", "(var complex f32) (fn f (complex f64) -> void)"),
        (
            "void f(int n, float a[n][n], int b[*], int c[static 2]);",
            "(fn f (n i32) (a f32[n][n]) (b i32[]) (c i32[2]) -> void)",
        ),
        ("void f(int *restrict p, int q[restrict]);", "(fn f (p i32*) (q i32[]) -> void)"),
        ("_Atomic int a; _Atomic(int) b;", "(var a i32) (var b i32)"),
    ]);
    check_expressions(&[("sizeof(float complex) * sizeof(complex double)", "(Mul (sizeof-type ?) (sizeof-type ?))")]);
    check_statements(&[("int* p; _Generic(p, int*: f, default: g)(p);", "(var p i32*) (call (unknown p) p)")]);
}

#[test]
fn gnu_c() {
    check_statements(&[
        (
            "int f(int a) { return a; } f(1);",
            "(var f auto (lambda (fn operator() const (a i32) -> i32 {(return a)}))) (call f 1)",
        ),
        ("x = __real__ z;", "(= x (unknown z))"),
        ("S s = {a: 1}; int v[] = {[0 ... 3] = x};", "(var s S {(.a 1)}) (var v i32[] (unknown (unknown x)))"),
        (r#"asm goto("jmp %l0" :::: done);"#, "(asm jmp %l0)"),
        ("goto *p;", "(opaque p) (goto)"),
    ]);
}

#[test]
fn cpp20_and_23() {
    check_statements(&[
        ("x = co_await f(); co_yield x; co_return y;", "(= x (unknown (call f))) (unknown x) (return y)"),
        ("if consteval { a(); } else { b(); }", "(if (unknown) {(call a)} {(call b)})"),
        ("if !consteval { a(); }", "(if (unknown) {(call a)})"),
        ("if constexpr (requires(T t) { t.f(); }) a();", "(if constexpr (unknown) (call a))"),
        ("std::integral auto n = auto(m);", "(var n auto (cast auto m))"),
        ("a[i, j] = b <=> c;", "(= (unknown a i j) (unknown b c))"),
        ("for (int i = 0; auto x : v) ;", "{(var i i32 0) (each (var x auto) v ;)}"),
        ("for (; T* p = next();) ;", "(for ; (var p T* (call next)) p ; ;)"),
        ("S s{.a{1}, .b = 2}; using enum E;", "(var s S {(.a {1}) (.b 2)}) (using-namespace E)"),
        ("g([...a = b, c{1}] static {});", "(call g (lambda a=b c={1} (fn operator() const -> auto {})))"),
    ]);
    check_items(&[
        ("template <class T> concept C = true; template <C T, std::integral U> void f();", "(fn f <(T) (U)> -> void)"),
        ("struct A { int f(this A& self, int n); };", "(record A (fn f (n i32) -> i32))"),
        (r#"void f() = delete("why");"#, "(fn f deleted -> void)"),
        ("template <class F = auto(int)->void> void f();", "(fn f <(F default void())> -> void)"),
        ("export module m; import std; import <vector>; export int a; export { int b; }", "(var a i32) (var b i32)"),
    ]);
}

#[test]
fn registration_macros() {
    check_items(&[
        (r#"REGISTER_OP("A").Input("x").Output("y"); int a;"#, "(var a i32)"),
        (
            r#"REGISTER_OP("A").SetShapeFn([](C* c) { g(c); });"#,
            "(var $ ? (call (. (call REGISTER_OP 'A') SetShapeFn) (lambda (fn operator() const (c C*) -> auto {(call g c)}))))",
        ),
        ("SUITE(a, [] { g(); });", "(var $ ? (call SUITE a (lambda (fn operator() const -> auto {(call g)}))))"),
    ]);
}
