//! Shared memory that is used while an asynchronous copy may still be at work on it.

use super::wording::{Context, spell, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{CopyRace, CopyRaceKind, Race};

const SYMPTOM: &str = "threads get the old contents on some runs, with no error";

pub(super) fn report(context: &Context, race: &CopyRace) -> Diagnostic {
    let (name, starter, other) = (race.name, spell(race.copy.thread), spell(race.other.thread));
    let (message, help) = match race.kind {
        CopyRaceKind::Unwaited => (
            format!("thread {other} reads `{name}` before thread {starter} has waited for its copy there"),
            "wait for the copy's group, and call `__syncthreads()` before other threads read it",
        ),
        CopyRaceKind::SourceReused => (
            format!("thread {other} writes `{name}` while the bulk store of thread {starter} may still read it"),
            "wait with `cp.async.bulk.wait_group.read`, and then call `__syncthreads()`",
        ),
        CopyRaceKind::Unfenced => (
            format!(
                "the bulk store of thread {starter} reads `{name}`, though thread {other} may not have fenced its write"
            ),
            "let each writer make a `fence.proxy.async`, and call `__syncthreads()` after that",
        ),
    };
    let access = context.places(&race.other, &format!("thread {other} {} `{name}` here", verb(race.other.action)));
    let copy = context.places(&race.copy, "the copy starts here");
    let [first, second] = if race.kind == CopyRaceKind::Unfenced { [copy, access] } else { [access, copy] };
    context.diagnostic(
        Rule::AsyncCopyRace,
        message + &context.proviso(&race.assumed),
        first.0,
        [first.1, Some(second.0), second.1],
        [SYMPTOM, help],
    )
}

/// A race in which one side is a copy.
pub(super) fn unordered(context: &Context, race: &Race) -> Diagnostic {
    Diagnostic {
        rule: Rule::AsyncCopyRace,
        symptom: SYMPTOM.into(),
        help: "a thread waits only for its own copies, so call `__syncthreads()` after the wait, and before a stage is filled again".into(),
        fix: None,
        ..super::shared_memory_race::report(context, race)
    }
}
