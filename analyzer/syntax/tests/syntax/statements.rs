use crate::{check_items, check_statements};

#[test]
fn branches() {
    check_statements(&[
        ("if (a) b(); else if (c) d(); else { e(); }", "(if a (call b) (if c (call d) {(call e)}))"),
        ("if (a) if (b) c(); else d();", "(if a (if b (call c) (call d)))"),
        ("if constexpr (int n = 1; n) [[likely]] {}", "(if constexpr (var n i32 1) n {})"),
        (
            "switch (x) { case A::b: case c ? 1 : 2: f(); break; default: ; }",
            "(switch x {(case A::b) (case (?: c 1 2)) (call f) break (case) ;})",
        ),
        ("switch (x) case 1 ... 3: f();", "(switch x {(case (unknown)) (call f)})"),
        (
            "again: goto again; if (a) l: return; done:",
            "(label again) (goto again) (if a {(label l) (return)}) (label done)",
        ),
        ("try { f(); } catch (E& e) { throw; } catch (...) {}", "(try {(call f)} {(var e E& (unknown)) (throw)} {})"),
    ]);
}

#[test]
fn loops() {
    check_statements(&[
        (
            "for (int i = 0, j; i < n; ++i, --j) continue;",
            "(for (var i i32 0) (var j i32) ; (Lt i n) ; (Comma (PreInc i) (PreDec j)) continue)",
        ),
        ("for (;;) {}", "(for ; ; {})"),
        ("while (auto p = next()) ;", "(for ; (var p auto (call next)) p ; ;)"),
        ("do f(); while (0);", "(do (call f) 0)"),
        ("for (enum E e : {a, b}) ;", "(each (var e E) {a b} ;)"),
        ("for (const auto& [k, v] : m) ;", "(each (var auto.const&) k v m ;)"),
        ("\n#define UNROLL #pragma unroll 4\nUNROLL for (;;) ;", "(for ; ; ;)"),
        ("_Pragma(\"unroll\") for (i = 0; ; ) ;", "(for (= i 0) ; ; ;)"),
    ]);
}

#[test]
fn local_declarations() {
    check_statements(&[
        ("extern __shared__ __align__(16) float s[];", "(var s Shared extern f32[])"),
        ("auto [a, b] = f();", "(bind a b (var auto (call f)))"),
        ("using T = int; typedef T* P; using std::min;", "(alias T i32) (alias P T*) (using std::min)"),
        ("namespace cg = a::b; static_assert(x, \"\");", "(namespace-alias cg a::b) ;"),
        ("struct L { int f() { return 1; } } l;", "(record L (fn f -> i32 {(return 1)})) (var l L)"),
        ("auto f = []<class A, class B>() {};", "(var f auto (lambda (fn operator() <(A) (B)> const -> auto {})))"),
        ("bool a = x < y, b = z > w;", "(var a bool (Lt x y)) (var b bool (Gt z w))"),
        ("float *a = 0, b, *c[2];", "(var a f32* 0) (var b f32) (var c f32*[2])"),
    ]);
}

#[test]
fn inline_assembly() {
    check_statements(&[
        (
            r#"asm volatile("mov " "%0;" : "=r"(a) : "r"(b), [n] "l"(p + 1) : "memory");"#,
            "(asm mov %0; (out a) (in b (Add p 1)))",
        ),
        (r#"__asm__ __volatile__("st" :: "r"(b));"#, "(asm st (in b))"),
        (r#"asm("bar.sync 0;" ::: "memory");"#, "(asm bar.sync 0;)"),
        (r#"asm(PREFIX ".sync 0;");"#, "(asm PREFIX;.sync 0;)"),
    ]);
}

#[test]
fn c_may_use_the_keywords_of_cpp_as_names() {
    check_items(&[(
        "int f(S *this, int class) { int *new = this->private; new[class] = template; }",
        "(fn f (this S*) (class i32) -> i32 {(var new i32* (-> this private)) (= ([] new class) template)})",
    )]);
}

#[test]
fn an_error_spoils_one_statement() {
    check_statements(&[
        ("a(); x = y + ; b();", "(call a) (opaque x y) (call b)"),
        ("a(); if (x > ) { g(; } b();", "(call a) (opaque if x g) (call b)"),
        ("if (y + ) a(); else if (z) c(); else d(); b();", "(opaque if y a else z c d) (call b)"),
        ("if (x) { g(; } b();", "(if x {(opaque g)}) (call b)"),
        ("if (x) y +; else b();", "(if x (opaque y) (call b))"),
        ("if (x > 0 { a(); } b();", "(opaque if x a) (call b)"),
        ("for (i = 0; i < n; i++ { a(); } b();", "(opaque for i n a) (call b)"),
        ("while (x +) a(); do c(); while (+); b();", "(opaque while x a) (opaque do c while) (call b)"),
        ("f(a; b();", "(opaque f a) (call b)"),
        ("else a(); b();", "(opaque else a) (call b)"),
        ("try { a(); } catch (+) {} b();", "(opaque try a catch) (call b)"),
        ("b(); if (x)", "(call b) (opaque if x)"),
        ("g([] { a +; c(); });", "(call g (lambda (fn operator() const -> auto {(opaque a) (call c)})))"),
    ]);
}

#[test]
fn a_jump_outlives_an_error() {
    check_statements(&[
        ("return y + ;", "(opaque y) (return (unknown))"),
        ("throw y + ;", "(opaque y) (throw)"),
        ("x = 1 return; b();", "(opaque x) (return) (call b)"),
        ("while (x) { break }", "(for ; x ; {break})"),
        ("switch (x) { case y +: a(); }", "(switch x {(case (unknown)) (call a)})"),
    ]);
}

#[test]
fn a_branch_left_out_on_a_guess_is_opaque() {
    check_statements(&[
        ("a();\n#ifdef MAYBE\nsync(p);\n#endif\nb();", "(call a) (opaque sync p) (call b)"),
        ("if (c)\n#ifdef MAYBE\nx();\n#endif\ny();", "(if c {(opaque x) (call y)})"),
        ("f(a\n#ifdef MAYBE\n, b\n#endif\n);", "(call f a)"),
    ]);
}
