//! Two threads on one shared location, with no barrier between.

use super::wording::{Context, deed, witness};
use crate::{Applicability, Diagnostic, Edit, Fix, Rule};
use cuda_lint_kernel::{Race, RaceKind, Use};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::may_jump;
use cuda_lint_syntax::ast::StmtKind;

pub(super) fn report(context: &Context, race: &Race) -> Diagnostic {
    let is_one_statement = race.earlier.span == race.later.span && race.earlier.call == race.later.call;
    let (message, help) = match race.kind {
        RaceKind::Collective => (
            format!(
                "this block collective reuses `{}` while thread 0 may still read it in the one before",
                race.element
            ),
            "call `__syncthreads()` between the two, or give each its own storage",
        ),
        RaceKind::Cached => (
            format!("{} with no `__syncwarp` between", witness(race)),
            "call `__syncwarp()` between the steps, or exchange the values by shuffle",
        ),
        _ if is_one_statement => (
            format!("{} with no barrier between", witness(race)),
            "let one thread make this store, use an atomic, or put a `__syncthreads()` between the rounds",
        ),
        _ => (format!("{} with no barrier between", witness(race)), "call `__syncthreads()` between the two accesses"),
    };
    let symptom = match race.kind {
        RaceKind::Cached => "the compiler may keep the element in a register, so the result is wrong with no error",
        _ => "the result depends on which thread goes first, and is wrong on some runs with no error",
    };
    Diagnostic {
        rule: Rule::SharedMemoryRace,
        message,
        primary: context.race_place(race),
        related: context.race_labels(race, format!("{} here", deed(&race.earlier, &race.element))),
        symptom: symptom.into(),
        help: help.into(),
        fix: barrier_between(context, race),
        consequences: Vec::new(),
        witness: None,
    }
}

/// A barrier between two statements of the kernel's outermost block, which no thread can have left before.
fn barrier_between(context: &Context, race: &Race) -> Option<Fix> {
    let body = context.kernel.instance()?.function.body.as_ref()?.parse().ok()?;
    let StmtKind::Block(statements) = &body.block.kind else { return None };
    let position = |by: &Use| statements.iter().position(|it| it.span.contains(by.call.unwrap_or(by.span)));
    let (earlier, later) = (position(&race.earlier)?, position(&race.later)?);
    let span = statements[later].span;
    if earlier >= later || !span.exact || statements[..later].iter().any(may_jump) {
        return None;
    }
    let indent = context.text(Span { start: 0, end: span.start, ..span }).rsplit('\n').next()?;
    // A statement under a directive may be the subject of a pragma, or be left out in another configuration.
    let gap = context.text(Span { start: statements[later - 1].span.end, end: span.start, ..span });
    (indent.trim().is_empty() && !gap.contains(['#', '\\'])).then(|| Fix {
        title: "Insert `__syncthreads();`".into(),
        applicability: Applicability::Unsafe,
        edits: vec![Edit {
            span: Span { end: span.start, ..span },
            replacement: format!("__syncthreads();\n{indent}"),
        }],
    })
}
