use crate::dump::Dump;
use crate::{body, outline, tokens};

/// With the stack that the command gives its threads.
fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

fn refusal(statements: &str) -> Option<String> {
    body(&format!("void f(int v) {{ {statements}; }}")).parse().err().map(ToString::to_string)
}

const NESTING: &str = "it is over the limit of 256 levels of nesting";
const CHAIN: &str = "it is over the limit of 2500 chained operators or `else if` arms";

#[test]
fn deep_nesting_is_refused() {
    on_large_stack(|| {
        assert_eq!(refusal(&nest("(", "x", ")", 100_000)).as_deref(), Some(NESTING));
        let forms = [
            ("{", "}"),
            ("g(", ")"),
            ("a[", "]"),
            ("if (a) ", ""),
            ("do ", "; while (a)"),
            ("[] {", ";}"),
            ("T{", "}"),
            ("int(", ")"),
            ("sizeof(", ")"),
            ("(a, ", ")"),
            ("throw ", ""),
            ("try {", ";} catch (...) {}"),
            ("EACH(a) {", ";}"),
        ];
        for (open, close) in forms {
            assert_eq!(refusal(&nest(open, "x", close, 20)), None, "{open}");
            assert_eq!(refusal(&nest(open, "x", close, 10_000)).as_deref(), Some(NESTING), "{open}");
        }
    });
}

#[test]
fn deep_declarations_are_refused_and_their_neighbours_kept() {
    on_large_stack(|| {
        let forms = [
            ("namespace n {", "", "}"),
            ("struct S {", "", "};"),
            ("extern \"C\" {", "", "}"),
            ("template <", "class T", "> class T"),
        ];
        let types =
            [nest("A<", "B", ">", 10_000), nest("decltype(", "b", ")", 10_000), format!("int {}", "*".repeat(10_000))];
        let sources = forms
            .map(|(open, middle, close)| nest(open, middle, close, 10_000))
            .into_iter()
            .chain(types.map(|ty| ty + " x"));
        for source in sources {
            let outline = outline(&format!("{source}; int last;"));
            assert_eq!(outline.items.last().unwrap().dump(), "(var last i32)", "{source:.20}");
            assert!(outline.unparsed[0].reason.to_string().contains("limit"), "{source:.20}");
        }
    });
}

#[test]
fn long_chains_work_up_to_the_limit() {
    on_large_stack(|| {
        for link in ["if (a) b(); else ", "v + ", "v = ", "v ? 1 : ", "! ", "v, "] {
            assert_eq!(refusal(&(link.repeat(2_000) + "x")), None, "{link}");
            assert_eq!(refusal(&(link.repeat(10_000) + "x")).as_deref(), Some(CHAIN), "{link}");
        }
        assert_eq!(refusal(&"if (a) b(); else ".repeat(20_000)).as_deref(), Some(CHAIN));
    });
}

#[test]
fn chains_inside_chains_add_up() {
    on_large_stack(|| {
        assert_eq!(refusal(&nest("int(", "x", &format!("){}", " + 1".repeat(1_000)), 5)).as_deref(), Some(CHAIN))
    });
}

#[test]
fn sizes_are_limited() {
    assert_eq!(refusal(&";".repeat(1_000_000)).unwrap(), "it is over the limit of 1000000 tokens in one function");
    assert_eq!(
        refusal(&format!("g({}x)", "x, ".repeat(30_000))).unwrap(),
        "it is over the limit of 50000 tokens in one expression"
    );
}

#[test]
fn a_function_of_bad_statements_is_given_up_on() {
    assert_eq!(refusal(&"a +; ".repeat(1_000)), None);
    assert_eq!(refusal(&"a +; ".repeat(1_001)).unwrap(), "it is over the limit of 1000 statements that do not parse");
}

#[test]
fn a_file_of_bad_declarations_is_given_up_on() {
    let outline = outline(&format!("int first; {}", "using a {} ".repeat(1_000)));
    assert_eq!((outline.items.len(), outline.unparsed.len()), (1, 201));
    assert_eq!(outline.unparsed[200].reason.to_string(), "it is over the limit of 200 declarations that do not parse");
}

/// Whatever is done to the tokens, each result is a tree or an error.
#[test]
fn damaged_code_never_panics() {
    let source = r#"
        namespace a::b { template <class T, int N = (1 > 2), class... R> struct __align__(8) S : B<T>, virtual C {
            S(int n) try : m{n}, B<T>(n) {} catch (...) {} ~S(); operator T*() const; friend void f() {} int x : 3;
            enum class E : int { p = 1 }; using U = decltype(m)::V; T (*q)[N]; bool operator>>(S&&) noexcept; }; }
        extern "C" { typedef struct { int y; } P; int old(a) int a; { return a; } } TEST(a, b) { CHECK(g()) MACRO }
        __global__ void __launch_bounds__(1) k(float* p, ...) requires C<T> {
            for (auto& [i, j] : v) if (int z = (T)*p; z) k<T><<<1, 2>>>(new (p) T[2]{}, sizeof...(R), "a" PRIu64);
            else switch (z) { case 1: do asm("" : "=r"(z) :: "memory"); while ((z + ...)); default: goto l; }
            auto g = [=, &w]<class A>(A u) -> int { l: throw static_cast<A>(x.template f<1>({.m = 1})) ?: ({ 1; }); };
            SWITCH(t, CASE(a, [&, c{1}] { co_await (x = y); }) CASE(b, _Generic(p, int: f))); THROWS(auto e = f(), E);
            complex float n(int v[*], S s = {}) { if consteval {} } for (; T* q = next();) using a::b, a::c;
        }"#;
    let original = tokens(source);
    assert!(!cuda_lint_syntax::outline(original.clone()).items.dump().contains("ERROR"));
    let mut random = crate::random(2);
    for _ in 0..10_000 {
        let mut damaged = original.clone();
        for _ in 0..=random(6) {
            let (at, other) = (random(damaged.len()), original[random(original.len())]);
            match random(8) {
                0 => damaged.truncate(at + 1),
                1 => drop(damaged.drain(..at)),
                2 | 3 => damaged.insert(at, other),
                4 | 5 if damaged.len() > 1 => drop(damaged.remove(at)),
                _ => damaged[at] = other,
            }
        }
        let outline = cuda_lint_syntax::outline(damaged);
        outline.items.dump();
        assert!(outline.unparsed.iter().all(|unparsed| unparsed.span.start < unparsed.span.end));
    }
    assert!(cuda_lint_syntax::outline(Vec::new()).items.is_empty());
}
