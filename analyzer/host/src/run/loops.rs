//! Loops: a few real rounds, then one that stands for all the rest.

use super::control::{run_block, run_blocks, send, take};
use super::frame::Frame;
use crate::measure::Int;
use crate::memory::{cells, join};
use crate::path::{Path, Position};
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{BinaryOp, BlockId, LocalIndex, Loop};
use cuda_lint_numbers::{Definition, NATURAL, Poly};
use cuda_lint_sema::Type;

/// A loop of known length runs in full if it has at most this many rounds, by whether it uses the GPU.
const MAX_GPU_ROUNDS: i64 = 16;
const MAX_HOST_ROUNDS: i64 = 4;
/// Once a loop's own rounds have taken this many steps, the general round stands for the rest.
const MAX_ROUND_STEPS: usize = 3_000;

pub(super) fn run(frame: &mut Frame, header: BlockId, around: &Loop, entry: State) {
    let Position { guessed_rounds, skipped_rounds, is_repeat, is_in_loop, .. } = frame.path.at;
    frame.path.at.is_in_loop = true;
    frame.path.resume(Some(entry));
    let is_unrolled = !is_repeat
        && frame.side.wants_rounds(frame.path, &frame.body.blocks[header..around.end], !around.assigned.is_empty());
    let (entry, mut dense) = (frame.path.suspend(), Vec::new());
    if let Some(head) =
        if is_unrolled { real_rounds(frame, header, around, entry, !is_in_loop, &mut dense) } else { entry }
    {
        let head = generalise(frame, head, around, is_unrolled, &dense);
        frame.path.at.skipped_rounds += usize::from(!is_unrolled);
        frame.path.at.guessed_rounds += 1;
        general_round(frame, header, around, head);
    }
    let at = &mut frame.path.at;
    (at.guessed_rounds, at.skipped_rounds, at.is_repeat, at.is_in_loop) =
        (guessed_rounds, skipped_rounds, is_repeat, is_in_loop);
}

/// Runs the test at the top of a loop. Returns the states that go into the body and out of the loop.
fn test(frame: &mut Frame, header: BlockId, around: &Loop, head: State) -> (Option<State>, Option<State>) {
    let left_earlier = frame.waiting[around.end].take();
    run_block(frame, header, head);
    run_blocks(frame, header + 1..around.body);
    let left = std::mem::replace(&mut frame.waiting[around.end], left_earlier);
    (take(frame, around.body), left.map(|left| left.0))
}

fn has_test(frame: &Frame, header: BlockId, around: &Loop) -> bool {
    header < around.body && around.body < around.end && around.end < frame.body.blocks.len()
}

/// Runs the body, and returns the state that comes back to the header.
fn body(frame: &mut Frame, header: BlockId, around: &Loop, state: Option<State>) -> Option<State> {
    if has_test(frame, header, around) {
        send(frame, around.body, state, false);
        run_blocks(frame, around.body..around.end);
    } else {
        run_block(frame, header, state?);
        run_blocks(frame, header + 1..around.end);
    }
    take(frame, header)
}

fn general_round(frame: &mut Frame, header: BlockId, around: &Loop, head: State) {
    if !has_test(frame, header, around) {
        let back = body(frame, header, around, Some(head));
        // A `break` near the top may follow any number of whole rounds.
        if let Some((back, (left, _))) = back.zip(frame.waiting.get_mut(around.end).and_then(Option::as_deref_mut)) {
            *left = join::include_usage(frame.path, std::mem::take(left), &back);
        }
        return;
    }
    let (inside, _) = test(frame, header, around, head.clone());
    let facts = head.facts.clone();
    let mut last = match body(frame, header, around, inside) {
        Some(back) => join::widen(frame.path, &head, back),
        None => head,
    };
    last.facts = facts.clone();
    // That the loop ended says nothing worth keeping, and would hide that what follows always runs.
    let left = test(frame, header, around, last).1.map(|left| State { facts, ..left });
    send(frame, around.end, left, false);
}

/// Returns the state at the header for the general round, if the loop may go on.
/// `dense` gets the variables that the last round raised by one.
fn real_rounds(
    frame: &mut Frame,
    header: BlockId,
    around: &Loop,
    head: Option<State>,
    is_outermost: bool,
    dense: &mut Vec<LocalIndex>,
) -> Option<State> {
    let (first_step, gpu_calls) = (frame.path.world.steps, frame.side.gpu_calls());

    let (mut head, mut rounds, mut last_gap) = (head?, 0, None);
    loop {
        let (mut inside, mut is_undecided, mut gap) = (Some(head.clone()), false, None);
        if has_test(frame, header, around) {
            let left;
            (inside, left) = test(frame, header, around, head.clone());
            (is_undecided, gap) = (inside.is_some() && left.is_some(), frame.last_gap);
            send(frame, around.end, left, false);
        }
        let back = body(frame, header, around, inside)?;
        rounds += 1;
        frame.path.at.guessed_rounds += usize::from(is_undecided);
        let uses_gpu = frame.side.gpu_calls() > gpu_calls;
        let most = if uses_gpu { MAX_GPU_ROUNDS } else { MAX_HOST_ROUNDS };
        let is_short = match (last_gap, gap) {
            (Some(last), Some(gap)) if last > gap => gap / (last - gap) + rounds <= most + 1,
            (None, Some(gap)) => uses_gpu || gap <= most,
            _ => rounds < most.min(6),
        };
        let goes_on = if is_undecided { rounds < 2 && uses_gpu } else { is_short && rounds <= most };
        // The second round is the one that meets what the first has freed.
        let is_affordable = frame.path.world.steps - first_step <= MAX_ROUND_STEPS || (rounds == 1 && is_outermost);
        if !goes_on || !is_affordable {
            // Nested loops would otherwise double the cost at each level.
            frame.path.at.is_repeat = frame.path.world.steps - first_step > MAX_ROUND_STEPS * rounds as usize;
            return Some(widen(frame, around, head, back, dense));
        }
        (head, last_gap) = (back, gap);
    }
}

/// Widens all but the rising variables, which keep their latest values.
fn widen(frame: &mut Frame, around: &Loop, head: State, back: State, dense: &mut Vec<LocalIndex>) -> State {
    let rising = scalars(frame, &around.rising);
    let mut values = |state| {
        frame
            .path
            .within(state, |path| Vec::from_iter(rising.iter().map(|(_, place, ty)| cells::load(path, place, *ty))))
    };
    let ((head, old), (back, new)) = (values(head), values(back));
    let widened = join::widen(frame.path, &head, back);
    let restore = |path: &mut Path| {
        for (((index, place, ty), old), new) in rising.iter().zip(old).zip(new) {
            let step = old.as_constant().zip(new.as_constant()).and_then(|(old, new)| new.checked_sub(old));
            dense.extend((step == Some(1)).then_some(*index));
            cells::store(path, place, *ty, new);
        }
    };
    frame.path.within(widened, restore).0
}

fn scalars(frame: &Frame, locals: &[LocalIndex]) -> Vec<(LocalIndex, Pointer, Type)> {
    let all = locals
        .iter()
        .filter_map(|&index| Some((index, frame.locals[index].place()?.clone(), frame.body.locals[index].ty)));
    all.filter(|(.., ty)| !frame.path.unit.is_aggregate(*ty)).collect()
}

/// Gives the variables that the loop assigns the values of any round.
fn generalise(frame: &mut Frame, head: State, around: &Loop, is_unrolled: bool, dense: &[LocalIndex]) -> State {
    let assigned = scalars(frame, &around.assigned);
    let generalise = |path: &mut Path| {
        for (index, place, ty) in assigned {
            let (value, rises, unit) = (cells::load(path, &place, ty), around.rising.contains(&index), path.unit);
            let numbers = &mut path.world.numbers;
            let mut later = |start: &Poly, step: u64| {
                let rounds = numbers.fresh(Definition::Round { dense: dense.contains(&index) }, NATURAL);
                let advance = numbers.binary(BinaryOp::Mul, &rounds, &(step as i64).into());
                numbers.binary(BinaryOp::Add, start, &advance)
            };
            let value = match value {
                Value::Int(int) if rises && !unit.is_pointer(ty) => {
                    Value::Int(Int { poly: later(&int.poly, 1), ..int })
                }
                Value::Pointer(pointer) if rises => {
                    let step = unit.element(ty).and_then(|element| unit.size_of(element)).unwrap_or(1);
                    Value::Pointer(Pointer { offset: later(&pointer.offset, step), ..pointer })
                }
                // Real rounds have already widened a pointer that changes.
                Value::Pointer(_) if is_unrolled => continue,
                value => {
                    path.escape(&value);
                    Value::Unknown
                }
            };
            cells::store(path, &place, ty, value);
        }
    };
    frame.path.within(head, generalise).0
}
