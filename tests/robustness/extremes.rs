//! Extreme code ends quickly, names the limit if anything is skipped, and loses no finding elsewhere.

use crate::sandbox::{Run, Sandbox};
use std::fs::{self, File};
use std::time::{Duration, Instant};

/// Far more than any case needs unoptimised on a busy machine; one that has no bound would take years.
const DEADLINE: Duration = Duration::from_secs(600);
const NEIGHBOUR: &str = "void neighbour() { float *d; cudaMalloc(&d, 4); d[0] = 1; cudaFree(d); }\n";

enum Outcome {
    Analysed,
    SkipsFunction(&'static str),
    SkipsFile(&'static str),
}
use Outcome::*;

fn run_in_time(sandbox: &Sandbox) -> Run {
    let mut command = sandbox.command("--format sarif -o out.sarif --select all");
    let mut child = command.stderr(File::create(sandbox.path("log")).unwrap()).spawn().unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > DEADLINE {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let (status, stderr) = (child.wait().unwrap(), sandbox.read("log"));
    let code = status.code().unwrap_or_else(|| panic!("{status} after {:?}: {stderr}", start.elapsed()));
    Run { code, stdout: fs::read_to_string(sandbox.path("out.sarif")).unwrap_or_default(), stderr }
}

#[track_caller]
fn check_file(text: &str, outcome: &Outcome) {
    let sandbox = Sandbox::repository().with("a.cu", format!("{text}\n{NEIGHBOUR}")).with("b.cu", NEIGHBOUR);
    let run = run_in_time(&sandbox).exits(1);
    let is_reported = |file: &str, line: usize| {
        run.json()["runs"][0]["results"].as_array().unwrap().iter().any(|result| {
            let place = &result["locations"][0]["physicalLocation"];
            result["ruleId"] == "host-access-to-device-memory"
                && place["artifactLocation"]["uri"] == file
                && place["region"]["startLine"] == line
        })
    };
    assert!(is_reported("b.cu", 1));
    assert_eq!(is_reported("a.cu", text.matches('\n').count() + 2), !matches!(outcome, SkipsFile(_)));
    match outcome {
        Analysed => assert!(!run.stderr.contains("kipped"), "{}", run.stderr),
        SkipsFunction(limit) => assert!(run.says(limit).says("Skipped 1 function.").notifications().contains(limit)),
        SkipsFile(limit) => assert!(run.says(limit).says("Skipped 1 file.").notifications().contains(limit)),
    }
}

/// `USE` stands for a use of the device memory `d`, and `FN` for what makes a function callable.
fn on_host(declarations: &str, body: &str) -> String {
    format!("{declarations}\nvoid extreme(int n, int *c) {{ float *d; cudaMalloc(&d, 64);\n{body}\ncudaFree(d); }}")
        .replace("USE", "cudaMemset(d, 0, 4);")
        .replace("FN", "")
}

fn in_kernel(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n__global__ void extreme(float *d, int n, int *c) {{\n\
         __shared__ float s[16]; s[threadIdx.x] = 0; __syncthreads();\n{body}\n}}\n\
         void launch(float *d, int n, int *c) {{ extreme<<<1, 16>>>(d, n, c); }}"
    )
    .replace("USE", "d[threadIdx.x] += 1;")
    .replace("FN", "__device__")
}

/// Host code and kernels have an interpreter each.
#[track_caller]
fn check(declarations: &str, body: &str, outcome: Outcome) {
    check_file(&on_host(declarations, body), &outcome);
    check_file(&in_kernel(declarations, body), &outcome);
}

/// `pattern` for each `$` from 1 to `count`, with `@` one less.
fn series(count: usize, pattern: &str) -> String {
    (1..=count).map(|n| pattern.replace('$', &n.to_string()).replace('@', &(n - 1).to_string()) + "\n").collect()
}

fn nested(count: usize, open: &str, core: &str, close: &str) -> String {
    open.repeat(count) + core + &close.repeat(count)
}

#[test]
fn a_macro_that_doubles_50_times() {
    let macros = format!("#define M0 n++;\n{}", series(50, "#define M$ M@ M@"));
    check_file(&on_host(&macros, "M50"), &SkipsFile("macro expansion limit of 5 million tokens"));
}

#[test]
fn a_file_that_includes_itself() {
    let twice = "#include \"a.cu\"\n".repeat(2);
    check_file(&on_host(&twice, ""), &SkipsFile("include depth limit of 200"));
    check_file(&on_host("", &twice), &SkipsFile("include depth limit of 200"));
    check_file(&on_host(&format!("#pragma once\n{twice}"), ""), &Analysed);
}

#[test]
fn a_call_chain_that_doubles_50_times() {
    let chain = series(50, "FN void f$(float *d) { f@(d); f@(d); }");
    check(&format!("FN void f0(float *d) {{ USE }}\n{chain}"), "f50(d);", Analysed);
}

#[test]
fn nesting_100_000_deep() {
    for body in [format!("n = {};", nested(100_000, "(", "1", ")")), nested(100_000, "{", "USE", "}")] {
        check_file(&on_host("", &body), &SkipsFunction("limit of 256 levels of nesting"));
    }
    check_file(&nested(100_000, "namespace a {", &on_host("", ""), "}"), &SkipsFunction("limit of 256 levels"));
}

#[test]
fn an_enum_of_30_000_names() {
    check_file(&format!("enum Huge {{ {} }};", series(30_000, "name$,")), &SkipsFunction("50000 tokens"));
}

#[test]
fn an_else_if_of_20_000_arms() {
    let arms = series(20_000, "if (n == $) n++; else") + ";";
    check_file(&on_host("", &arms), &SkipsFunction("limit of 2500 chained operators or `else if` arms"));
}

#[test]
fn three_hundred_independent_branches() {
    check("", &series(300, "if (c[$]) { USE n += $; }"), Analysed);
    let allocations = series(300, "float *p$ = 0; if (c[$]) cudaMalloc(&p$, 4);");
    check_file(&on_host("", &(allocations + &series(300, "if (c[$]) cudaFree(p$);"))), &Analysed);
}

#[test]
fn thousands_of_streams() {
    let stream = "cudaStream_t s$; cudaStreamCreate(&s$); cudaMemsetAsync(d + $ % 16, 0, 4, s$);";
    check_file(&on_host("", &series(5_000, &format!("{stream} cudaStreamSynchronize(s$); if (c[$]) n++;"))), &Analysed);
    check_file(&on_host("", &series(2_000, stream)), &Analysed);
}

#[test]
fn nested_loops() {
    let loops = |count| series(count, "for (int i$ = 0; i$ < n; i$++)") + "USE";
    check("", &loops(2_000), SkipsFunction("limit of 256 levels of nesting"));
    check("", &loops(100), Analysed);
}

#[test]
fn two_thousand_gotos() {
    let jumps = String::from_iter((1..=2_000).rev().map(|n| format!("if (c[{n}]) goto l{n};\n")));
    check_file(&on_host("", &(series(2_000, "l$: USE") + &jumps)), &SkipsFunction("limit of 3000000 steps"));
}

#[test]
fn endless_template_recursion() {
    check("template <int N> FN void f(float *d) { USE f<N + 1>(d); f<N + 2>(d); }", "f<0>(d);", Analysed);
    check("template <class... T> FN void f(float *d, T... t) { USE f(d, t..., t...); }", "f(d, 1);", Analysed);
    check(
        "template <class T> struct A : A<A<T>> {
            A<T *> x; static const int v = A<A<T>>::v + A<T *>::v;
            FN void f(float *d) { USE x.f(d); }
        };",
        "A<int> a; a.f(d); n = A<int>::v + sizeof(a);",
        Analysed,
    );
}

#[test]
fn objects_that_double_at_each_level() {
    check(
        "template <class T> struct Two { T a, b; };
        template <class T> FN void f(float *d, T t) { USE f(d, Two<T>{t, t}); }",
        "f(d, n);",
        Analysed,
    );
    let leaf = "struct S0 { float *d; FN S0() { USE } FN ~S0() { USE } };";
    check(&(series(50, "struct S$ { S@ a, b; };") + leaf), "S50 s; S50 t = s; t = s; delete new S50();", Analysed);
    check(leaf, &format!("S0 all{};", "[8]".repeat(12)), Analysed);
    let diamonds = series(50, "struct L$ : S@ {}; struct R$ : S@ {}; struct S$ : L$, R$ {};");
    check(&(diamonds + leaf), "S50 s; s.d = d; s.absent();", Analysed);
}

#[test]
fn declarations_that_depend_on_themselves() {
    check(
        "struct B; struct A : B { FN virtual void f(float *d) { USE } }; struct B : A {}; struct C : C, C {};",
        "A a; B b = a; C x; x.g(); A *p = &b; p->f(d); n = sizeof(A);",
        Analysed,
    );
    check(
        "typedef B A; typedef A B; using X = X *; typedef Z Z[2]; namespace N = M; namespace M = N;",
        "A a; X x; Z z; z[0] = sizeof(A) + sizeof(X); a.f(); N::g();",
        Analysed,
    );
    check(
        "extern const int b; const int a = b + b; const int b = a + a; enum { E = F, F = E };",
        "char all[a]; n = a + E; auto x = x; decltype(y) y;",
        Analysed,
    );
    check("struct S { S s, t[4]; float *d; FN ~S() { USE } };", "S a; S b = a; b = a; a.s.s.d = d; S z{};", Analysed);
}

#[test]
fn recursive_lambdas_constructors_and_operators() {
    check("", "auto f = [&](auto g) -> void { USE g(g); g(g); }; f(f);", Analysed);
    check("FN int f(float *d = 0, int x = f() + f()) { USE return 0; }", "f(d);", Analysed);
    check(
        "struct S {
            float *d; int m = S().m + S().m;
            FN S() : S() {} FN S(float *d) { USE S a(d), b(d); } FN S(S other) {} FN ~S() { S t; USE }
            FN S &operator=(S other) { *this = other; } FN S operator->() { return *this; }
            FN operator int() { return *this; }
        };",
        "S a(d); S b = a; a = b; a->x; n = a; S e;",
        Analysed,
    );
}

#[test]
fn functions_that_reach_themselves_through_globals_and_captures() {
    let hooks = "void log_line(); void (*on_error)(); void (*on_exit_hook)();";
    let body = "on_error = log_line; on_exit_hook = on_error; log_line(); install(on_error);
        Callback again; again = [&] { again(); USE }; install(again);";
    check_file(&on_host(hooks, body), &Analysed);
}

#[test]
fn numbers_at_the_ends_of_their_range() {
    const ENDS: &str = "const long lo = -9223372036854775807L - 1, hi = 9223372036854775807L;";
    check(
        ENDS,
        "char a[1ULL << 62]; float b[0xffffffffffffffff][hi]; int e[-1]; a[lo] = 1;
        b[lo][hi] = lo / -1 + lo % -1 - lo * lo + (1 << 1000) + (1 << -1) + (lo >> 64) + 1 / 0 + 1 % 0;
        n = -lo; n = 99999999999999999999999999999; n = 1e999; (d + lo - lo + hi)[hi] = 0; new float[1ULL << 63];
        for (long i = lo; i < hi; i += hi) { USE } for (long i = 0; i > lo; i += lo) { USE }
        for (int i = 0; i < 4; i += 0) { USE }",
        Analysed,
    );
    let kernel = "__global__ void k(float *p, long n) {
        extern __shared__ float s[]; s[n * threadIdx.x] = p[n * blockIdx.x * n + threadIdx.x];
        p[n] = __shfl_sync(n, 1, n, n) + __shfl_down_sync(-1, 1, n, 0) + __shfl_xor_sync(-1, 1, n, -1);
    }";
    let calls = "float *e; size_t pitch; cudaMalloc(&e, hi); cudaMalloc(&e, lo); cudaMemset(e + hi, lo, hi);
        cudaMemcpy((char *)e + hi, (char *)d + lo, hi, cudaMemcpyDefault); cudaMallocPitch(&e, &pitch, hi, hi);
        cudaMemcpy2D(e, hi, d, lo, hi, hi, cudaMemcpyDefault); cudaMemset2D(e, hi, 0, hi, lo);
        k<<<hi, hi, hi>>>(e, hi); k<<<dim3(-1, -1, -1), dim3(-1, -1, -1), lo>>>(e, lo);
        k<<<dim3(2147483647, 65535, 65535), 1024, 4>>>((float *)((char *)d + hi), hi);";
    check_file(&on_host(&format!("{ENDS}\n{kernel}"), calls), &Analysed);
}
