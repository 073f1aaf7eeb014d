use crate::{check_expressions, dump_expression};

#[test]
fn literals() {
    check_expressions(&[
        ("f(1, 1u, 1L, 1ull, 010, 0b11, 1'000)", "(call f 1 1u32 1i64 1u64 8 3 1000)"),
        (
            "f(0xFFFFFFFF, 4294967295, 0x1e, 0xFFFFFFFFFFFFFFFF)",
            "(call f 4294967295u32 4294967295i64 30 18446744073709551615u64)",
        ),
        ("f(1.5f, .5, 1e3, 2., 0x1.8p1, 1.0L)", "(call f 1.5f32 0.5f64 1000f64 2f64 3f64 1f128)"),
        (r"f('a', '\n', '\0', '\x41', '\'')", "(call f 97i8 10i8 0i8 65i8 39i8)"),
        ("f(10ms, 1.0_hf, 'ab')", "(call f (unknown) (unknown) (unknown))"),
        (r#""a\n" L"b" R"x(")x""#, r#"'a\nb"'"#),
        ("f(true, nullptr, NULL, this)", "(call f true null null This)"),
    ]);
}

#[test]
fn names_and_members() {
    check_expressions(&[
        ("::a::b<T, 3>::c", "::a::b<T =3>::c"),
        ("p->a.Base::b[1]", "([] (. (-> p a) Base b) 1)"),
        ("x.template f<T>()", "(call (. x f<T>))"),
        ("T::template f<U...>(a...)", "(call T::f<U...> a...)"),
        ("p->~T()", "(call (-> p ~T))"),
        ("x.operator[](1) + operator>>(a, b)", "(Add (call (. x operator[]) 1) (call operator>> a b))"),
        ("::operator new(n)", "(call ::operatornew n)"),
        ("(x.*m)(1)", "(call (unknown x m) 1)"),
        ("f<void(int), int(N), T*, T[], const T&>()", "(call f<void() =(cast i32 N) T* T[] T.const&>)"),
    ]);
}

#[test]
fn launches() {
    check_expressions(&[
        ("k<<<1, 2>>>(a)", "(launch k [1 2] a)"),
        ("k << < g, b, 0, s >> > ()", "(launch k [g b 0 s])"),
        ("n::k<T, A<4>><<<n >> 1, dim3(2, 2)>>>(a, b)", "(launch n::k<T A<=4>> [(Shr n 1) (call dim3 2 2)] a b)"),
        ("k<<<a < b ? a : b, c > d>>>(x)", "(launch k [(?: (Lt a b) a b) (Gt c d)] x)"),
        ("k<<<1, size<T>>>>(x)", "(launch k [1 size<T>] x)"),
        ("(*k)<<<{1, 2}, 3>>>(x)", "(launch (Deref k) [{1 2} 3] x)"),
        ("table[i]<<<1, 1>>>()", "(launch ([] table i) [1 1])"),
    ]);
}

#[test]
fn casts_and_construction() {
    check_expressions(&[
        ("(void**)&p", "(cast void** (AddressOf p))"),
        ("(float (*)[4])p", "(cast f32[4]* p)"),
        ("(char((*)[4]))p", "(cast i8[4]* p)"),
        ("(void (*)(int))p", "(cast void()* p)"),
        ("(struct S*)p->q", "(cast S* (-> p q))"),
        ("(float* __restrict__)p", "(cast f32* p)"),
        ("reinterpret_cast<A<B>*>(p)[1]", "([] (cast A<B>* p) 1)"),
        ("int(x) + unsigned() + T(x)", "(Add (Add (cast i32 x) (construct u32)) (call T x))"),
        (
            "f(T{1, 2}, (S){.a = 1}, typename T::U{}, {})",
            "(call f (construct T 1 2) (construct S (.a 1)) (construct T::U) {})",
        ),
        ("decltype(x)(y)", "(cast (decltype x) y)"),
        ("{[2] = a}", "(unknown (unknown a))"),
    ]);
}

#[test]
fn sizes() {
    check_expressions(&[
        ("sizeof(T) * n", "(Mul (sizeof T) n)"),
        ("sizeof(float) * n - 1", "(Sub (Mul (sizeof-type f32) n) 1)"),
        ("f(sizeof(T*), sizeof(A<B>), sizeof(a::b))", "(call f (sizeof-type T*) (sizeof-type A<B>) (sizeof a::b))"),
        ("sizeof a / sizeof(a[0])", "(Div (sizeof a) (sizeof ([] a 0)))"),
        ("sizeof *p * sizeof(int[3])", "(Mul (sizeof (Deref p)) (sizeof-type i32[3]))"),
        ("(sizeof...(T) + 1)", "(Add (sizeof... T) 1)"),
    ]);
}

#[test]
fn new_and_delete() {
    check_expressions(&[
        ("new T*[n]", "(new T* (count n))"),
        ("new unsigned char[n][4]()", "(new u8[4] (count n) ())"),
        ("::new (p) A<B>{1}", "(new (at p) A<B> (1))"),
        ("new (std::nothrow) float[2 * n]", "(new (at std::nothrow) f32 (count (Mul 2 n)))"),
        ("f(new T, new T(a))", "(call f (new T) (new T (a)))"),
        ("delete[] p->q, delete r", "(Comma (delete[] (-> p q)) (delete r))"),
    ]);
}

#[test]
fn lambdas() {
    check_expressions(&[
        (
            "[=, &a, b = 1, this] __device__ (int i) mutable -> int { return i; }",
            "(lambda = &a b=1 (fn operator() device (i i32) -> i32 {(return i)}))",
        ),
        ("[&] { f(); }()", "(call (lambda (fn operator() const -> auto {(call f)})))"),
        ("T{[]<class A, int N>(A) {}}", "(construct T (lambda (fn operator() <(A) (N i32)> const (A) -> auto {})))"),
    ]);
}

#[test]
fn rare_forms() {
    check_expressions(&[
        ("(a = b, c)", "(Comma (= a b) c)"),
        ("({ int a = 1; a; })", "(statements {(var a i32 1) a})"),
        ("f((a + ... + 0), (g(b), ...), (... >> c))", "(call f (unknown a 0) (unknown (call g b)) (unknown c))"),
        ("a ?: b", "(unknown a b)"),
        ("a ? b : throw E(1)", "(?: a b (throw (call E 1)))"),
        ("typeid(int).name()", "(call (. (unknown) name))"),
        ("not a and b", "(And (Not a) b)"),
    ]);
}

#[test]
fn a_data_table_is_unknown() {
    assert_eq!(dump_expression("", "", &format!("{{{}}}", "{1, -2.5}, ".repeat(500))), "(unknown)");
    assert!(dump_expression("", "", &format!("{{{}x}}", "1, ".repeat(500))).ends_with("1 x}"));
}

/// Source text with as few parentheses as C++ needs, its tree, and how tightly it binds.
struct Sample(String, String, u8);

impl Sample {
    fn at_least(&self, level: u8) -> String {
        if self.2 < level { format!("({})", self.0) } else { self.0.clone() }
    }
}

fn sample(random: &mut impl FnMut(usize) -> usize, depth: usize) -> Sample {
    #[rustfmt::skip]
    const BINARY: [(&str, &str, u8); 16] = [
        ("||", "Or", 3), ("&&", "And", 4), ("|", "BitOr", 5), ("^", "BitXor", 6), ("&", "BitAnd", 7), ("==", "Eq", 8),
        ("!=", "Ne", 8), ("<", "Lt", 9), (">", "Gt", 9), (">=", "Ge", 9), ("<<", "Shl", 10), (">>", "Shr", 10),
        ("+", "Add", 11), ("-", "Sub", 11), ("*", "Mul", 12), ("/", "Div", 12),
    ];
    const PREFIX: [(&str, &str); 6] =
        [("-", "Neg"), ("!", "Not"), ("*", "Deref"), ("&", "AddressOf"), ("++", "PreInc"), ("(int)", "cast i32")];
    if depth == 0 || random(8) == 0 {
        let name = ["a", "b", "c"][random(3)];
        return Sample(name.into(), name.into(), 15);
    }
    let (x, y) = (sample(random, depth - 1), sample(random, depth - 1));
    match random(12) {
        0 | 1 => {
            let (op, name) = PREFIX[random(PREFIX.len())];
            Sample(format!("{op} {}", x.at_least(13)), format!("({name} {})", x.1), 13)
        }
        2 => Sample(format!("{} ++", x.at_least(14)), format!("(PostInc {})", x.1), 14),
        3 => Sample(format!("{}[{}]", x.at_least(14), y.at_least(2)), format!("([] {} {})", x.1, y.1), 14),
        4 => Sample(format!("{}({}, a)", x.at_least(14), y.at_least(2)), format!("(call {} {} a)", x.1, y.1), 14),
        5 => Sample(format!("{} = {}", x.at_least(13), y.at_least(2)), format!("(= {} {})", x.1, y.1), 2),
        6 => {
            let z = sample(random, depth - 1);
            Sample(
                format!("{} ? {} : {}", x.at_least(3), y.0, z.at_least(2)),
                format!("(?: {} {} {})", x.1, y.1, z.1),
                2,
            )
        }
        7 => Sample(format!("{}, {}", x.at_least(2), y.at_least(2)), format!("(Comma {} {})", x.1, y.1), 1),
        _ => {
            let (op, name, level) = BINARY[random(BINARY.len())];
            Sample(
                format!("{} {op} {}", x.at_least(level), y.at_least(level + 1)),
                format!("({name} {} {})", x.1, y.1),
                level,
            )
        }
    }
}

#[test]
fn random_expressions_follow_the_precedence_of_cpp() {
    let mut random = crate::random(1);
    for round in 0..3000 {
        let Sample(source, tree, _) = sample(&mut random, 2 + round % 3);
        assert_eq!(dump_expression("", "int a, int b, int c", &source), tree, "{source}");
    }
}
