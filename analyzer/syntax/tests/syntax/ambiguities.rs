use crate::{check, check_expressions, check_items, check_statements, dump_expression, dump_statements};

#[test]
fn declaration_or_expression() {
    check_statements(&[
        ("T x(a);", "(var x T (args a))"),
        ("std::vector<int> v(n * 2, int(1));", "(var v std::vector<i32> (args (Mul n 2) (cast i32 1)))"),
        ("T x(a * b, &c), y;", "(var x T (args (Mul a b) (AddressOf c))) (var y T)"),
        ("T* p(q); T& r(*p); T x(a = b);", "(var p T* (args q)) (var r T& (args (Deref p))) (var x T (args (= a b)))"),
        ("(T&)a = b; *(T*)p = c;", "(= (cast T& a) b) (= (Deref (cast T* p)) c)"),
        ("int f(int), g(T t), h();", ";"),
        (
            "f(x); f(*p); f(&p); f(*p)[0].x = 1;",
            "(call f x) (call f (Deref p)) (call f (AddressOf p)) (= (. ([] (call f (Deref p)) 0) x) 1)",
        ),
        ("a * b; a & c = d;", "(var b a*) (var c a& d)"),
        ("ok && f(x);", "(And ok (call f x))"),
        ("T (*rows)[4] = p;", "(var rows T[4]* p)"),
        ("void (*f)(int) = g;", "(var f void()* g)"),
        ("int(x) + 1; void(p);", "(Add (cast i32 x) 1) (cast void p)"),
        ("(f)(x);", "(call f x)"),
        ("f<T>(x); A<B, C> y;", "(call f<T> x) (var y A<B C>)"),
        ("cout << a << b; cin >> c;", "(Shl (Shl cout a) b) (Shr cin c)"),
        ("if (a * b) ; if (a & b) ; if (T* p = q) ;", "(if (Mul a b) ;) (if (BitAnd a b) ;) (if (var p T* q) p ;)"),
    ]);
}

#[test]
fn variable_or_prototype() {
    check_items(&[
        ("dim3 block(16, 16);", "(var block dim3 (args 16 16))"),
        ("int n; V v(n);", "(var n i32) (var v V (args n))"),
        ("V v(a.b + 1);", "(var v V (args (Add (. a b) 1)))"),
        ("int d; V f(n::d& x);", "(var d i32) (fn f (x n::d&) -> V)"),
        ("V f(A, B*);", "(fn f (A) (B*) -> V)"),
        ("V f(pair<A, B> p);", "(fn f (p pair<A B>) -> V)"),
    ]);
}

#[test]
fn cast_or_parentheses() {
    let cases = [
        ("(T)(x)", "(cast T x)"),
        ("(T)*p", "(cast T (Deref p))"),
        ("(T)&x", "(cast T (AddressOf x))"),
        ("(T)-1", "(cast T (Neg 1))"),
        ("(Used)-1", "(cast Used (Neg 1))"),
        ("(size_t)*p", "(cast size_t (Deref p))"),
        ("(Unseen)x + (Unseen)(y)", "(Add (cast Unseen x) (cast Unseen y))"),
        ("(Unseen)&x", "(cast Unseen (AddressOf x))"),
        ("(n)*m", "(Mul n m)"),
        ("(n)&m", "(BitAnd n m)"),
        ("(a) & b", "(BitAnd a b)"),
        ("(N) - 1", "(Sub N 1)"),
        ("(N)*m", "(Mul N m)"),
        ("(n)(x)", "(call n x)"),
        ("(std::max)(a, b)", "(call std::max a b)"),
        ("(n)++ + 1", "(Add (PostInc n) 1)"),
        ("(a * b) * c", "(Mul (Mul a b) c)"),
        ("(a[1]) - 1", "(Sub ([] a 1) 1)"),
    ];
    check(&cases, |source| dump_expression("typedef float T; Used used;", "int n", source));
}

#[test]
fn a_local_hides_a_type() {
    let statements = dump_statements("struct n {};", "", "{ int n; (n) * m; } (n) * m;");
    assert_eq!(statements, "{(var n i32) (Mul n m)} (cast n (Deref m))");
}

#[test]
fn comparison_or_template() {
    check_expressions(&[
        ("a < b && c > d", "(And (Lt a b) (Gt c d))"),
        ("a < b || c > (d)", "(Or (Lt a b) (Gt c d))"),
        ("t.x<b && t.y>(d)", "(And (Lt (. t x) b) (Gt (. t y) d))"),
        ("a < b && c > -1", "(And (Lt a b) (Gt c (Neg 1)))"),
        ("a < b ? c : d > *e", "(?: (Lt a b) c (Gt d (Deref e)))"),
        ("f(a < b, c > d)", "(call f (Lt a b) (Gt c d))"),
        ("a < typename T::U(0) || a > b", "(Or (Lt a (call T::U 0)) (Gt a b))"),
        ("a < n >> 1", "(Lt a (Shr n 1))"),
        ("a < b && c < n >> s", "(And (Lt a b) (Lt c (Shr n s)))"),
        ("a < b && c < d && e > f", "(And (And (Lt a b) (Lt c d)) (Gt e f))"),
        ("a < limit<T>::value && b > c", "(And (Lt a limit<T>::value) (Gt b c))"),
        ("x.call<&f>(y)", "(call (. x call<=(AddressOf f)>) y)"),
        ("foo<T>(x)", "(call foo<T> x)"),
        ("foo<A && B, 2>(x)", "(call foo<=(And A B) =2> x)"),
        ("same<A, B> && size<C<D>> - 1", "(And same<A B> (Sub size<C<D>> 1))"),
        ("get<Int<1>{}>(x)", "(call get<=(construct Int<=1>)> x)"),
    ]);
    assert_eq!(dump_expression("", "int a", "f(a<b, c>(d))"), "(call f (Lt a b) (Gt c d))");
    check_items(&[(
        "template <int N> using A = If<N < 4, B<(N > 2)>>;",
        "(alias A <(N i32)> If<=(Lt N 4) B<=(Gt N 2)>>)",
    )]);
}
