//! Splits the active threads at a test. Where nothing decides it, they all take one side, on an assumption.

use super::frame::Frame;
use super::loops::ActiveLoop;
use crate::code::{Graph, Preference};
use crate::run::Run;
use crate::state::arithmetic;
use crate::values::{Form, Lanes, Mask, Taint, Value};
use cuda_lint_ir::{BinaryOp, BlockId, Exit};
use cuda_lint_preprocess::Span;

/// If it is the test of a counted loop, returns how far that was from failing.
pub fn branch(
    run: &mut Run,
    frame: &Frame,
    graph: &Graph,
    id: BlockId,
    innermost: Option<&ActiveLoop>,
    mut go: impl FnMut(BlockId, Mask),
) -> Option<Lanes> {
    let Exit::Branch { test, span, then, otherwise } = frame.body.blocks[id].exit else { return None };
    let (op, active, round) = (test.op, *run.state.paths.active(), innermost.as_ref().map_or(0, |it| it.round));
    let takes_other_side = run.state.geometry.setup.takes_other_side;
    let preference = || graph.preference(frame.body, id, round, takes_other_side);
    let (a, b) = (frame.value(&run.state, &test.left), frame.value(&run.state, &test.right));
    if a.form == Form::Free || b.form == Form::Free {
        run.profile.has_choice |= matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        choose(run, op, &a, &b, preference());
    }
    let (a, b) = (run.state.unknowns.concretize(&a, None), run.state.unknowns.concretize(&b, None));
    let is_known = a.is_exact() && b.is_exact() && a.target == b.target;
    // A lock is compared with a constant; an atomic that is made from a loop, with what was there.
    let tests_lock = (a.taint | b.taint).contains(Taint::LOCK) && (a.is_exact() || b.is_exact());
    if is_known {
        inspect_guard(run, op, &a, &b, span);
    }
    run.checks.trace.is_locked |= tests_lock && innermost.is_some();
    let is_bound = innermost.is_some_and(|it| it.shape.is_counted && it.shape.bound == Some(id));
    let margin =
        (is_bound && is_known && otherwise > then && round <= 2).then(|| margin(op, &a.lanes, &b.lanes)).flatten();
    run.decided_tests +=
        u32::from(is_known && !is_bound && !(a.taint | b.taint).intersects(Taint::ASSUMED | Taint::OPAQUE));
    let result = arithmetic::binary(&mut run.state, op, &a, &b);
    let (taken, taint) = match result.is_exact() {
        true => (result.lanes.nonzero(active), result.taint),
        false => {
            let (holds, taint) = assume(run, &result, preference());
            (if holds { active } else { Mask::NONE }, taint)
        }
    };
    // All threads get past an assertion, so that the rest of the kernel is seen.
    if let Some((holds, fails)) = match [then, otherwise].map(|side| graph.fails[side]) {
        [false, true] => Some((then, taken != active)),
        [true, false] => Some((otherwise, !taken.is_empty())),
        _ => None,
    } {
        if fails {
            run.fail(taint);
        }
        go(holds, active);
        return None;
    }
    if taken != active && !taken.is_empty() {
        run.checks.trace.split(active);
    }
    run.state.assume(taint, graph.joins[id]);
    go(then, taken);
    go(otherwise, active - taken);
    run.state.paths.activate(taken);
    margin.filter(|_| !taken.is_empty())
}

/// Gives free integers the values that lead to the preferred side.
fn choose(run: &mut Run, op: BinaryOp, a: &Value, b: &Value, Preference { outcome, is_needed, .. }: Preference) {
    let (first, unknowns) = (run.state.paths.active().first().unwrap_or(0), &mut run.state.unknowns);
    match (op, outcome) {
        (BinaryOp::Lt | BinaryOp::Le, true) | (BinaryOp::Gt | BinaryOp::Ge, false) if is_needed => {
            unknowns.choose_in_order(a, b)
        }
        (BinaryOp::Lt | BinaryOp::Le, false) | (BinaryOp::Gt | BinaryOp::Ge, true) if is_needed => {
            unknowns.choose_in_order(b, a)
        }
        (BinaryOp::Eq, true) | (BinaryOp::Ne, false) => {
            let matching = |other: &Value| other.is_exact().then(|| other.lanes.at(first));
            let a = unknowns.concretize(a, matching(b));
            unknowns.concretize(b, matching(&a));
        }
        _ => {}
    }
}

/// The outcome of a test of an unknown, and what it rests on.
fn assume(run: &mut Run, test: &Value, preference: Preference) -> (bool, Taint) {
    run.profile.has_choice = true;
    let taint = match test.is_data() {
        true if test.taint.contains(Taint::VARIES) => Taint::ASSUMED,
        true => Taint::GUESS,
        false => Taint::OPAQUE,
    };
    let earlier = run.state.unknowns.outcome(test, preference.outcome);
    (if preference.is_firm { preference.outcome } else { earlier }, test.taint | taint)
}

/// Tells the checks of a comparison of an index that comes from `blockIdx` with a bound that all blocks share.
fn inspect_guard(run: &mut Run, op: BinaryOp, a: &Value, b: &Value, span: Span) {
    // A guard that lets the bound itself through more often has one too many than needs one more.
    let (index, bound) = match op {
        BinaryOp::Gt | BinaryOp::Le if b.lanes.is_each() => (b, a),
        BinaryOp::Lt | BinaryOp::Ge | BinaryOp::Gt | BinaryOp::Le => (a, b),
        _ => return,
    };
    if index.taint.contains(Taint::BLOCK) && !bound.taint.contains(Taint::BLOCK) && !bound.lanes.is_each() {
        run.checks.overflow.guard(&run.state, index, bound);
        run.checks.coverage.guard(&run.state, index, bound, span);
    }
}

/// How far a test was from failing.
fn margin(op: BinaryOp, a: &Lanes, b: &Lanes) -> Option<Lanes> {
    match op {
        BinaryOp::Lt => Some(b.minus(a)),
        BinaryOp::Le => Some(b.minus(a).plus(1)),
        BinaryOp::Gt => Some(a.minus(b)),
        BinaryOp::Ge => Some(a.minus(b).plus(1)),
        BinaryOp::Ne => Some(a.minus(b).map(i64::wrapping_abs)),
        _ => None,
    }
}

/// Where nothing decides, takes the first case, and in a second run the last.
pub fn switch(run: &mut Run, frame: &Frame, graph: &Graph, id: BlockId, mut go: impl FnMut(BlockId, Mask)) {
    let Exit::Switch { value, cases, default } = &frame.body.blocks[id].exit else { return };
    let (value, state) = (frame.value(&run.state, value), &mut run.state);
    let preferred = if state.geometry.setup.takes_other_side { cases.last() } else { cases.first() };
    run.decided_tests += 1;
    run.profile.has_choice |= !value.is_exact();
    let value = state.unknowns.concretize(&value, preferred.and_then(|(label, _)| label.as_int()));
    let mut rest = *state.paths.active();
    if !value.is_exact() || cases.iter().any(|(label, _)| label.as_int().is_none()) {
        state.assume(if value.is_data() { Taint::ASSUMED } else { Taint::OPAQUE }, graph.joins[id]);
        return go(preferred.map_or(*default, |(_, to)| *to), rest);
    }
    state.assume(value.taint, graph.joins[id]);
    for (label, to) in cases {
        let taken = value.lanes.map(|value| i64::from(Some(value) == label.as_int())).nonzero(rest);
        go(*to, taken);
        rest = rest - taken;
    }
    go(*default, rest);
}
