use crate::{check_expressions, check_items, check_statements};

#[test]
fn wrappers_stay_calls() {
    check_statements(&[
        ("CHECK(f(p)); CHECK(g()) x = 1;", "(call CHECK (call f p)) (call CHECK (call g)) (= x 1)"),
        (
            "check(f()) if (a) CHECK(g()) else CHECK(h())",
            "(call check (call f)) (if a (call CHECK (call g)) (call CHECK (call h)))",
        ),
        (
            "CHECK(f()) { g(); } CHECK(h()) *p = 1;",
            "(call CHECK (call f)) {(call g)} (call CHECK (call h)) (= (Deref p) 1)",
        ),
        (r#"CHECK(f()) "why";"#, "(call CHECK (call f)) 'why'"),
        ("EXPECT_EQ(a, b) << c;", "(Shl (call EXPECT_EQ a b) c)"),
    ]);
}

#[test]
fn bare_lines() {
    check_statements(&[
        ("SYNC_ALL\n  x = 1;", "(opaque SYNC_ALL) (= x 1)"),
        ("int x; MACRO\nx = 1;", "(var x i32) (opaque MACRO) (= x 1)"),
        ("MACRO\n  a.b = 1; MACRO c[0] = 1;", "(opaque MACRO) (= (. a b) 1) (opaque MACRO) (= ([] c 0) 1)"),
        ("MACRO\n  cudaFree(p);", "(opaque MACRO) (call cudaFree p)"),
        ("int* p; MACRO\n  *p = 1;", "(var p i32*) (opaque MACRO) (= (Deref p) 1)"),
        ("MACRO; MACRO return; MACRO", "(opaque MACRO) (opaque MACRO) (return) (opaque MACRO)"),
        ("if (a) PRAGMA_UNROLL for (;;) ;", "(if a (for ; ; ;))"),
        ("int x; __half_raw   raw(x);", "(var x i32) (var raw __half_raw (args x))"),
        ("MAYBE_UNUSED int a; MAYBE_UNUSED Foo b;", "(var a i32) (var b Foo)"),
        ("REAL a = 1; DATA_TYPE   b = 2; FLOAT_PAIR *c;", "(var a REAL 1) (var b DATA_TYPE 2) (var c FLOAT_PAIR*)"),
    ]);
}

#[test]
fn loops() {
    check_statements(&[
        ("FOREACH(i, v) { f(i); }", "(opaque FOREACH i v) (for ; (unknown) ; {(call f i)})"),
        ("KERNEL_LOOP(i, n) y[i] = 0;", "(opaque KERNEL_LOOP i n) (for ; (unknown) ; (= ([] y i) 0))"),
    ]);
}

#[test]
fn in_expressions() {
    check_expressions(&[
        (r#""%" PRIu64 " of %" PRId32"#, "'%lu of %d'"),
        (r#"f(RED "a" STR(x))"#, "(call f 'a')"),
        ("f(va_arg(ap, int), va_arg(ap, T**))", "(call f (call va_arg ap (unknown)) (call va_arg ap (unknown)))"),
        ("(GLOBAL half*)(float* RESTRICT)p", "(cast half* (cast f32* p))"),
    ]);
}

#[test]
fn a_row_of_macros_is_a_choice_among_those_that_differ() {
    check_expressions(&[
        (
            "SWITCH(t, CASE(a, f(p)) CASE(b, g(p)))",
            "(call SWITCH t (?: (unknown) (call CASE a (call f p)) (call CASE b (call g p))))",
        ),
        (
            "SWITCH(t, CASE(a, [&] { f(); }) CASE(b, [&] { f(); }))",
            "(call SWITCH t (call CASE a (lambda (fn operator() const -> auto {(call f)}))))",
        ),
        (r#"f(QUOTE(a) "b")"#, "(call f 'b')"),
    ]);
}

#[test]
fn a_statement_as_an_argument_is_a_lambda() {
    check_expressions(&[
        ("THROWS({ f(); }, E)", "(call THROWS (lambda (fn operator() const -> auto {(call f)})) E)"),
        ("THROWS(auto x = f())", "(call THROWS (lambda (fn operator() const -> auto {(var x auto (call f))})))"),
        ("THROWS(do f(); while (0), E)", "(call THROWS (lambda (fn operator() const -> auto {(do (call f) 0)})) E)"),
    ]);
}

#[test]
fn in_declarations() {
    check_items(&[
        ("TEST(Suite, 2d) { f(); }", "(fn TEST -> void {(call f)})"),
        ("struct Suite; TEST(Suite, 2d) { f(); }", "(fn TEST -> void {(call f)})"),
        (
            "API void a(); API Foo b(); Foo API c(); Foo* WINAPI d();",
            "(fn a -> void) (fn b -> Foo) (fn c -> Foo) (fn d -> Foo*)",
        ),
        ("DEPRECATED(\"x\") int f(float* RESTRICT p, int n UNUSED) NOTHROW;", "(fn f (p f32*) (n i32) -> i32)"),
        ("int a ALIGN(16) = 1; FILE* OUT; REAL SCALE;", "(var a i32 1) (var OUT FILE*) (var SCALE REAL)"),
        ("BEGIN_NS template <class T> void f(); END_NS", "(fn f <(T)> -> void)"),
        ("REGISTER(a, b) DEFINE(c, 1); int x;", "(var x i32)"),
        ("REGISTER(a, g(p)); int x;", "(var x i32) UNPARSED"),
        ("class LIB_API Foo; class LIB_API Foo : Bar {};", "(record Foo irregular (bases Bar))"),
        (
            "struct A { HOST_DEVICE A(int); HOST_DEVICE ~A(); HOST_DEVICE operator int(); };",
            "(record A (fn A (i32) -> void) (fn ~A -> void) (fn operator -> i32))",
        ),
        ("struct A { NO_COPY(A); int x; };", "(record A irregular incomplete (var x i32))"),
        ("struct A { OBJECT public: int x; };", "(record A irregular incomplete (var x i32))"),
    ]);
}

#[test]
fn an_unknown_qualifier_on_code_that_uses_threads_means_device() {
    check_items(&[
        ("INLINE int a() { return threadIdx.x; }", "(fn a device -> i32 {(return (. threadIdx x))})"),
        ("INLINE int b() { return 0; }", "(fn b -> i32 {(return 0)})"),
    ]);
}
