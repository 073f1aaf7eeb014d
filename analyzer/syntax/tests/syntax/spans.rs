use crate::body;
use cuda_lint_preprocess::Span;
use cuda_lint_syntax::ast::{Expr, ExprKind, Stmt, StmtKind};

/// An inexact span has `~` in front.
fn quote(source: &str, span: Span) -> String {
    format!("{}{}", if span.exact { "" } else { "~" }, &source[span.start as usize..span.end as usize])
}

fn statements(source: &str) -> Vec<Stmt> {
    let StmtKind::Block(statements) = body(source).parse().unwrap().block.kind.clone() else {
        panic!("a body is a block")
    };
    statements
}

/// The calls' arguments and the operators' operands, outermost first.
fn parts(macros: &str, expression: &str) -> Vec<String> {
    fn walk(source: &str, expr: &Expr, found: &mut Vec<String>) {
        found.push(quote(source, expr.span));
        match &expr.kind {
            ExprKind::Call(_, args) => args.iter().for_each(|arg| walk(source, arg, found)),
            ExprKind::Binary(_, left, right) => [left, right].iter().for_each(|side| walk(source, side, found)),
            _ => {}
        }
    }
    let source = format!("{macros}\nvoid f() {{ {expression}; }}");
    let StmtKind::Expr(expr) = &statements(&source)[0].kind else { panic!("an expression") };
    let mut found = Vec::new();
    walk(&source, expr, &mut found);
    found
}

#[test]
fn parentheses_belong_to_the_expression() {
    assert_eq!(parts("", "g((a + b) * (c))"), ["g((a + b) * (c))", "(a + b) * (c)", "(a + b)", "a", "b", "(c)"]);
}

#[test]
fn a_whole_expansion_is_exact_and_a_piece_is_not() {
    assert_eq!(parts("#define N 4", "g(N * sizeof(T))"), ["g(N * sizeof(T))", "N * sizeof(T)", "N", "sizeof(T)"]);
    assert_eq!(parts("#define N (1 << 4)", "g(N)"), ["g(N)", "N", "~N", "~N"]);
    assert_eq!(parts("#define N 1 + 2", "g(N * x)"), ["g(N * x)", "N * x", "~N", "~N * x", "~N", "x"]);
}

#[test]
fn macro_arguments_are_exact() {
    let macros = "#define N 4\n#define CHECK(x) check(x, 1)";
    assert_eq!(parts(macros, "CHECK(g(&p, N))"), ["CHECK(g(&p, N))", "g(&p, N)", "&p", "N", "~CHECK(g(&p, N))"]);
}

#[test]
fn a_mix_of_body_and_arguments_has_the_invocations_span() {
    assert_eq!(parts("#define M(a, b) g(a + b)", "M(x, y)"), ["M(x, y)", "~M(x, y)", "x", "y"]);
}

#[test]
fn a_statement_runs_from_its_qualifiers_to_its_end() {
    let source = "void f() { __shared__ int s; if (a) b(); else if (c) {} k<<<1, 1>>>(); }";
    let quoted: Vec<_> = statements(source).iter().map(|statement| quote(source, statement.span)).collect();
    assert_eq!(quoted, ["__shared__ int s;", "if (a) b(); else if (c) {}", "k<<<1, 1>>>();"]);
}
