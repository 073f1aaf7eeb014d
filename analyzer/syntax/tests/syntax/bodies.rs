use crate::body;
use cuda_lint_syntax::Outline;

#[test]
fn tokens_tell_of_a_body_that_does_not_parse() {
    let body = body("A::A() : m(+) { if (+) a(x, x); b<T<U>>(y); C{}; k<T><<<1, 1>>>(); l<<<1, 1>>>(); n < 2; }");
    assert_eq!(body.callees(), ["m", "a", "b", "C", "k", "l"]);
    assert_eq!(body.identifiers(), ["m", "if", "a", "x", "b", "T", "U", "y", "C", "k", "l", "n"]);
    assert_eq!(body.launches(), 2);
    assert_eq!(body.parse().unwrap_err().to_string(), "its syntax is not understood");
}

#[test]
fn opaque_statements_are_listed_also_from_lambdas() {
    let source = "void f() { a +; g([] { b +; }); h([] { c +; }, +); MACRO; }";
    let body = body(source);
    let quoted: Vec<_> = body.opaque_statements().map(|span| &source[span.start as usize..span.end as usize]).collect();
    assert_eq!(quoted, ["a +;", "b +;", "h([] { c +; }, +);"]);
    assert_eq!(body.opaque_tokens().map(<[_]>::len).collect::<Vec<_>>(), [3, 3, 13]);
}

#[test]
fn a_body_is_parsed_once_for_all_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<Outline>();
    let body = body("void f() { g(); }");
    let elsewhere = std::thread::scope(|scope| scope.spawn(|| body.parse().unwrap()).join().unwrap());
    assert!(std::ptr::eq(elsewhere, body.parse().unwrap()));
}
