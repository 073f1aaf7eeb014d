//! Two threads of a launch on one element of global memory, with nothing to order them.

use super::wording::{Context, label, named, spell, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{GlobalRace, GlobalRaceKind};

pub(super) fn report(context: &Context, race: &GlobalRace) -> Diagnostic {
    let is_across = race.blocks[0] != race.blocks[1];
    let [first, second] = [(&race.earlier, 0), (&race.later, 1)].map(|(by, side)| match is_across {
        true => format!("thread {} of block {}", spell(by.thread), spell(race.blocks[side])),
        false => format!("thread {}", spell(by.thread)),
    });
    let name = named(race.name);
    let element = race.element.map_or(name.clone(), |index| format!("element {index} of {name}"));
    let (earlier, later) = (verb(race.earlier.action), verb(race.later.action));
    let atomic = "update it with an atomic, or reduce the values first and let one thread store";
    let (message, help) = match race.kind {
        GlobalRaceKind::Update => (format!("{first} and {second} both read {element} and write it back"), atomic),
        GlobalRaceKind::Crowded(values) => (
            format!(
                "more threads read and write back an element of {name} than the {values} that its index can choose"
            ),
            atomic,
        ),
        GlobalRaceKind::Exchange if is_across => (
            format!("{second} {later} {element}, which {first} {earlier}, and nothing orders two blocks"),
            "write to another buffer, or do the two in separate launches",
        ),
        GlobalRaceKind::Exchange => (
            format!("{second} {later} {element}, which {first} {earlier} with no barrier between"),
            "call `__syncthreads()` between the two accesses, or write to another buffer",
        ),
        GlobalRaceKind::Unpublished => (
            format!(
                "{second} tells the other blocks that this one is done, though {first} may yet have to write {name}"
            ),
            "call `__syncthreads()` before the atomic; a fence covers only its own thread's writes",
        ),
    };
    let other =
        (race.earlier.span != race.later.span).then(|| label(race.earlier.span, format!("{first} {earlier} it here")));
    let (primary, call) = context.places(&race.later, &format!("{second} gets here"));
    context.diagnostic(
        Rule::GlobalMemoryRace,
        message + &context.proviso(&race.assumed),
        primary,
        [other, call],
        ["the result depends on which thread goes first, and is wrong on some runs with no error", help],
    )
}
