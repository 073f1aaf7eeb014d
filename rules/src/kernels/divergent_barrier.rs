//! A barrier that some threads skip while others depend on them.

use super::wording::{Context, deed, label, spell, witness};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Coordinates, Race};
use cuda_lint_preprocess::Span;

pub(super) fn skipped_barrier(context: &Context, race: &Race, barrier: Span, absent: Coordinates) -> Diagnostic {
    let message = format!("thread {} skips this barrier, so nothing orders it when {}", spell(absent), witness(race));
    let earlier = format!("{} here", deed(&race.earlier, &race.element));
    let symptom = "the result is wrong on some runs with no error, or the kernel hangs";
    report(context, race, (barrier, absent), [message, earlier], symptom)
}

pub(super) fn skipped_write(context: &Context, race: &Race, barrier: Span) -> Diagnostic {
    let (absent, element) = (spell(race.earlier.thread), &race.element);
    let reader = spell(race.later.thread);
    let message =
        format!("thread {absent} skips this barrier and its store to `{element}`, which thread {reader} then reads");
    let earlier = format!("thread {absent} would write `{element}` here");
    let symptom = "the other threads read what happens to be in shared memory, with no error";
    report(context, race, (barrier, race.earlier.thread), [message, earlier], symptom)
}

fn report(
    context: &Context,
    race: &Race,
    (barrier, absent): (Span, Coordinates),
    [message, earlier]: [String; 2],
    symptom: &str,
) -> Diagnostic {
    let mut related = context.race_labels(race, earlier);
    related.push(context.race_place(race));
    let exit = race.exit.filter(|exit| exit.file == barrier.file && exit.start < barrier.start);
    related.extend(exit.map(|exit| label(exit, format!("thread {} returns here", spell(absent)))));
    Diagnostic {
        rule: Rule::DivergentBarrier,
        message,
        primary: label(barrier, format!("thread {} does not get here", spell(absent))),
        related,
        symptom: symptom.into(),
        help: "let every thread do its share and reach the barrier, and guard only the accesses that need it".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
