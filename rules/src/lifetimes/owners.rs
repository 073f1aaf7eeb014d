//! The findings of `leak` that need no run, since they follow from who owns what.

use super::leak::{SYMPTOM, words};
use crate::finding::{Blame, Finding};
use crate::judge::Judge;
use crate::{Report, Rule};
use cuda_lint_host::{Analyzer, Earlier, Forgotten, LeftOut, Overwritten, Regrown, Remade, Site, Unreleased};
use cuda_lint_ir::{Function, FunctionId, Program};
use cuda_lint_preprocess::Span;

pub(crate) fn check(analyzer: &Analyzer, program: &Program, id: FunctionId, judge: &mut Judge) {
    let overwritten_member = analyzer.overwritten(id);
    judge.hindsight.seen.moved_over.extend(overwritten_member.as_ref().map(|it| it.store));
    let members = analyzer.forgotten_members(id).into_iter().filter_map(|it| forgotten(it, &program.function(id)));
    members
        .chain(analyzer.left_out_fields(id).into_iter().filter_map(left_out))
        .chain(analyzer.unreleased(id).into_iter().filter_map(unreleased))
        .chain(analyzer.remade(id).into_iter().filter_map(remade))
        .chain(analyzer.regrown(id).and_then(regrown))
        .chain(overwritten_member.and_then(overwritten))
        .for_each(|report| judge.mistakes.add(report.diagnostic));
}

fn at(span: Span) -> Site {
    Site { span, call: None }
}

fn leak(span: Span, message: String, label: impl Into<String>) -> Finding {
    Finding::new(Rule::Leak, Blame::at(&at(span)), message, label)
}

fn forgotten(Forgotten { member, acquired }: Forgotten, destructor: &Function) -> Option<Report> {
    let [noun, made, released] = words(acquired.allocator, "memory");
    let message =
        format!("the {noun} in `{member}` is {made} by its class, but not {released} by `{}`", destructor.name);
    leak(acquired.call, message, format!("{made} here"))
        .related(&at(acquired.span), format!("it is {made} here"))
        .related(&at(destructor.span), "each object that ends loses it")
        .explain(SYMPTOM, "release it in the destructor")
}

fn left_out(LeftOut { field, acquired, sibling }: LeftOut) -> Option<Report> {
    let [noun, made, released] = words(acquired.allocator, "memory");
    let message = format!("the {noun} in `{field}` is never {released}, though other members of its struct are");
    leak(acquired.call, message, format!("{made} here"))
        .related(&at(sibling), "this releases another")
        .explain(SYMPTOM, "release it along with the others")
}

fn unreleased(Unreleased { acquired, sibling }: Unreleased) -> Option<Report> {
    let [noun, made, released] = words(acquired.allocator, "memory");
    let message = format!("this {noun} is never {released}, and the program goes on without it");
    leak(acquired.call, message, format!("{made} here"))
        .related(&at(sibling), "this is lent to the same function, and then released")
        .explain(SYMPTOM, "release it before the function returns")
}

fn remade(Remade { acquired, flag, test }: Remade) -> Option<Report> {
    let [noun, made, _] = words(acquired.allocator, "memory");
    let message = format!("this {noun} is {made} again on every call, as nothing sets `{flag}`");
    leak(acquired.span, message, "this overwrites the last one")
        .related(&at(test), "this always holds")
        .explain(SYMPTOM, format!("set `{flag}` once it is {made}"))
}

fn regrown(Regrown { acquired, buffer, earlier }: Regrown) -> Option<Report> {
    let [noun, made, released] = words(acquired.allocator, "memory");
    let (when, span, label) = match earlier {
        Earlier::Test(test) => ("outgrown", test, "a later call with another size passes this test again".to_string()),
        Earlier::Constructor(first) => ("replaced", first, format!("the old one is {made} here")),
    };
    let message = format!("the old {noun} in `{buffer}` is not {released} when it is {when}");
    leak(acquired.span, message, "this overwrites the last one")
        .related(&at(span), label)
        .explain(SYMPTOM, "release the old one first")
}

fn overwritten(Overwritten { member, store, release }: Overwritten) -> Option<Report> {
    let message = format!("this move assignment overwrites `{member}` without releasing what it held");
    leak(store, message, "the old one is lost here")
        .related(&at(release), "the destructor releases it, so the object owns it")
        .explain(SYMPTOM, "release the old one first, or swap it with the other object's")
}
