//! Running a function's graph: always the lowest block that a path is waiting at.

use super::frame::{Frame, own_locals};
use super::{arithmetic, instructions, loops};
use crate::path::Path;
use crate::state::{CAPACITY, State};
use crate::value::Value;
use cuda_lint_ir::{Binary, BinaryOp, BlockId, Exit, Operand};
use cuda_lint_numbers::Fact;
use cuda_lint_preprocess::{Span, View};
use std::ops::Range;

/// A run that takes more steps than this is stopped.
pub(crate) const MAX_STEPS: usize = 3_000_000;

pub(crate) fn must_stop(path: &Path) -> bool {
    path.world.steps > MAX_STEPS || path.world.next_object().0 as usize > CAPACITY / 2
}

/// From the path's current state.
pub(super) fn run_body(frame: &mut Frame) {
    let (end, mut next) = (frame.body.blocks.len(), 0);
    if frame.body.blocks[0].header_of.is_some() || frame.path.is_over || must_stop(frame.path) {
        let state = frame.path.suspend();
        send(frame, 0, state, false);
    } else {
        next = run_straight(frame, 0, end) + 1;
    }
    run_blocks(frame, next..end);
}

pub(super) fn run_blocks(frame: &mut Frame, blocks: Range<BlockId>) {
    let mut next = blocks.start;
    while next < blocks.end && !must_stop(frame.path) {
        let id = next;
        next += 1;
        let Some(state) = take(frame, id) else { continue };
        match &frame.body.blocks[id].header_of {
            Some(around) => {
                loops::run(frame, id, around, state);
                next = around.end;
            }
            None => {
                frame.path.resume(Some(state));
                next = run_straight(frame, id, blocks.end) + 1;
            }
        }
    }
}

/// The state that is waiting at a block.
pub(super) fn take(frame: &mut Frame, id: BlockId) -> Option<State> {
    frame.waiting[id].take().map(|waiting| waiting.0)
}

pub(super) fn run_block(frame: &mut Frame, id: BlockId, state: State) {
    frame.path.resume(Some(state));
    run_straight(frame, id, id + 1);
}

/// Runs a block and then, while no other path is waiting ahead of this one, the blocks before `end` that it surely
/// goes to. That spares most blocks the putting away of the state. Returns the last that it ran.
fn run_straight(frame: &mut Frame, mut id: BlockId, end: BlockId) -> BlockId {
    while let Some((target, from_test)) = step(frame, id) {
        let is_next = (id + 1..end).contains(&target)
            && frame.body.blocks[target].header_of.is_none()
            && frame.waiting[id + 1..=target].iter().all(Option::is_none);
        if !is_next || must_stop(frame.path) {
            let state = frame.path.suspend();
            send(frame, target, state, from_test);
            break;
        }
        id = target;
    }
    id
}

/// Runs one block. If the path surely goes to one other, it stays current, and the result is that block and whether
/// a test led there.
fn step(frame: &mut Frame, id: BlockId) -> Option<(BlockId, bool)> {
    let block = &frame.body.blocks[id];
    frame.path.world.steps += 1 + block.instrs.len();
    frame.path.at.selected_from = frame.selections.at(id);
    for instr in &block.instrs {
        instructions::execute(frame, instr);
        if frame.path.is_over {
            return None;
        }
        if instr.ends_statement {
            frame.side.end_statement(frame.path, frame.span(instr.span));
        }
    }
    match &block.exit {
        Exit::Jump(target) => return Some((*target, false)),
        Exit::Branch { test, then, otherwise, .. } => return branch(frame, id, test, [*then, *otherwise]),
        Exit::Switch { value, cases, default } => switch(frame, value, cases, *default),
        Exit::MayThrow { next, handler } => {
            let state = frame.path.suspend();
            let mut thrown = state.clone();
            thrown.iter_mut().for_each(|state| state.facts.push(Fact::Opaque));
            send(frame, *handler, thrown, false);
            send(frame, *next, state, false);
        }
        Exit::Return(value, span) => leave(frame, id, value.as_ref(), frame.span(*span)),
        Exit::Stop(_) => frame.path.resume(None),
    }
    None
}

pub(super) fn send(frame: &mut Frame, target: BlockId, state: Option<State>, from_test: bool) {
    let Some(state) = state else { return };
    frame.waiting[target] = Some(match frame.waiting[target].take() {
        None => Box::new((state, from_test)),
        Some(mut slot) => {
            let (waiting, was_from_test) = *slot;
            let (mut joined, junction) = crate::memory::join::merge(frame.path, waiting, &state);
            // The join drops both tests of an `a || b`, yet the path is no more certain than under one.
            if from_test && was_from_test {
                joined.facts.push(Fact::Either(junction));
            }
            *slot = (joined, from_test && was_from_test);
            slot
        }
    });
}

fn branch(frame: &mut Frame, id: BlockId, test: &Binary, targets: [BlockId; 2]) -> Option<(BlockId, bool)> {
    let (left, right) = (frame.value(&test.left), frame.value(&test.right));
    frame.last_gap = arithmetic::gap(&left, &right);
    let truth = match (test.op, test.right.as_int()) {
        (BinaryOp::Ne, Some(0)) => left.clone(),
        _ => arithmetic::compare(frame.path, test.op, &left, &right, test.common),
    };
    let holds = frame.path.world.truth(&truth, &frame.path.state.facts);
    frame.side.tests(frame.path, [&left, &right], holds.map(|holds| (frame.body, targets[usize::from(holds)])));
    let asserts = targets.iter().any(|target| frame.body.fails_assertion(*target));
    if let Some(holds) = holds {
        return Some((targets[usize::from(!holds)], !asserts));
    }
    if !matches!(test.op, BinaryOp::Eq | BinaryOp::Ne) && test.left.as_int().or(test.right.as_int()).is_none() {
        let sides = [&left, &right].into_iter().filter_map(Value::as_int);
        frame.path.world.thresholds.extend(sides.flat_map(|side| side.poly.syms()));
    }
    let before = frame.path.state.facts.clone();
    let (yes, no) = frame.path.fork(&truth);
    let (functions, function) = (frame.path.functions, &frame.path.at.function);
    let uses_gpu = || function.calls_cuda || (!function.is_model && functions.summary(function.id).uses_gpu);
    if frame.side.view() == View::Host && uses_gpu() {
        frame.selections.note(functions, frame.body, id, frame.path.world.next_object());
    }
    for (target, mut state) in targets.into_iter().zip([yes, no]) {
        // An assertion is expected to hold, so it makes nothing after it less certain.
        if let Some(state) = state.as_mut().filter(|_| asserts)
            && (frame.side.view() == View::Device || matches!(state.facts.iter().next(), Some(Fact::Opaque)))
        {
            state.facts = before.clone();
        }
        let is_certain = asserts && state.as_ref().is_some_and(|state| state.facts.is_same(&before));
        send(frame, target, state, !is_certain);
    }
    None
}

fn switch(frame: &mut Frame, value: &Operand, cases: &[(Operand, BlockId)], default: BlockId) {
    let subject = frame.value(value);
    for (label, target) in cases {
        let label = frame.value(label);
        let matches = arithmetic::compare(frame.path, BinaryOp::Eq, &subject, &label, value.ty);
        let (yes, no) = frame.path.fork(&matches);
        send(frame, *target, yes, false);
        frame.path.resume(no);
    }
    let state = frame.path.suspend();
    send(frame, default, state, false);
}

fn leave(frame: &mut Frame, block: BlockId, value: Option<&Operand>, span: Span) {
    let result = value.map_or(Value::Unknown, |value| frame.value(value));
    let locals = &frame.locals;
    frame.side.returns(
        frame.path,
        &mut own_locals(frame.body).filter_map(|index| locals[index].place()),
        &result,
        (frame.body, block),
        span,
    );
    let (earlier, this) = (frame.returned.take(), frame.path.suspend().map(|state| (state, result)));
    frame.returned = frame.path.join_outcomes(earlier, this);
}
