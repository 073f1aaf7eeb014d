//! Parses source text and compares the trees, as S-expressions, with what a reader of C++ expects.

mod ambiguities;
mod bodies;
mod declarations;
mod dialects;
mod dump;
mod expressions;
mod limits;
mod missing_macros;
mod spans;
mod statements;

use cuda_lint_preprocess::{Sources, Token, View};
use cuda_lint_syntax::{Body, Outline, ast::Item};
use dump::Dump;

fn tokens(source: &str) -> Vec<Token> {
    let sources = Sources::from_memory(&[("/p/a.cu", source)]);
    sources.preprocess(sources.files()[0], View::Host).unwrap().tokens
}

fn outline(source: &str) -> Outline {
    cuda_lint_syntax::outline(tokens(source))
}

/// That of the last function.
fn body(source: &str) -> Body {
    let body = |item| if let Item::Function(function) = item { function.body } else { None };
    outline(source).items.into_iter().rev().find_map(body).expect("a function with a body")
}

fn check(cases: &[(&str, &str)], dump: impl Fn(&str) -> String) {
    let wrong =
        cases.iter().map(|(source, expected)| (source, expected, dump(source))).filter(|case| *case.1 != case.2);
    let report: String = wrong
        .map(|(source, expected, found)| format!("\n{source}\n  expected {expected}\n  found    {found}"))
        .collect();
    assert!(report.is_empty(), "{report}");
}

/// Each unparsed declaration adds ` UNPARSED`.
fn check_items(cases: &[(&str, &str)]) {
    check(cases, |source| {
        let outline = outline(source);
        (outline.items.dump() + &" UNPARSED".repeat(outline.unparsed.len())).trim().to_owned()
    });
}

fn dump_statements(before: &str, parameters: &str, statements: &str) -> String {
    match body(&format!("{before}\nvoid test({parameters}) {{ {statements}\n}}"))
        .parse()
        .map(|parsed| parsed.block.dump())
    {
        Ok(block) => block[1..block.len() - 1].to_owned(),
        Err(_) => "ERROR".into(),
    }
}

fn check_statements(cases: &[(&str, &str)]) {
    check(cases, |source| dump_statements("", "", source));
}

fn dump_expression(before: &str, parameters: &str, expression: &str) -> String {
    let statement = dump_statements(before, parameters, &format!("return {expression};"));
    statement.strip_prefix("(return ").and_then(|rest| rest.strip_suffix(')')).unwrap_or(&statement).to_owned()
}

fn check_expressions(cases: &[(&str, &str)]) {
    check(cases, |source| dump_expression("", "", source));
}

/// Seeded numbers below a bound.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}
