//! Splits the active threads at a test. Where nothing decides it, they all take one side, on an assumption.

use super::frame::Frame;
use super::loops::ActiveLoop;
use crate::checks::rounds::LoopTest;
use crate::code::{Graph, Preference};
use crate::run::Run;
use crate::state::{Block, arithmetic};
use crate::values::{Form, Lanes, Mask, Taint, Value};
use cuda_lint_ir::{BinaryOp, BlockId, Exit};
use cuda_lint_preprocess::Span;

#[derive(Default)]
pub struct Decision {
    /// If it is one of the first tests of a counted loop.
    pub counted: Option<LoopTest>,
    /// A later block that no thread goes to, and what that rests on.
    pub untaken: Option<BlockId>,
    pub taint: Taint,
}
pub fn branch(
    run: &mut Run,
    frame: &Frame,
    graph: &Graph,
    id: BlockId,
    innermost: Option<&ActiveLoop>,
    mut go: impl FnMut(BlockId, Mask),
) -> Decision {
    let Exit::Branch { test, span, then, otherwise } = frame.body.blocks[id].exit else { return Decision::default() };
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
    let ends_loop = innermost.is_some_and(|it| it.shape.test.contains(&id));
    inspect_guard(run, op, [&a, &b], ends_loop, span);
    run.checks.is_winding |= innermost.is_some() || graph.fails[then] || graph.fails[otherwise];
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
            let bound = [&*a, &*b].into_iter().find(|it| it.form == Form::Unknown && ends_loop);
            let uneven = bound.map_or(Taint::empty(), |bound| run.checks.masks.loop_test(&run.state, bound));
            let matches = Taint::MATCH.when(matches!(op, BinaryOp::Eq | BinaryOp::Ne));
            (if holds { active } else { Mask::NONE }, taint | uneven | matches)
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
        return Decision::default();
    }
    // Whatever a guard that all threads share is about, the code behind it is there to be run.
    let is_shared = !taint.contains(Taint::VARIES) && !a.lanes.is_each() && !b.lanes.is_each() && !ends_loop;
    // In a callee, a name that is not in sight may stand for each thread's own number.
    let is_whole_block = run.state.paths.is_in_kernel() || (is_known && run.state.paths.diverged().is_none());
    let passes = || preference().is_needed && preference().outcome != taken.is_empty();
    let is_passed = taint.contains(Taint::OPAQUE) && is_shared && is_whole_block && passes();
    let taint = if is_passed { (taint - Taint::OPAQUE) | Taint::GUESS } else { taint };
    if taken != active && !taken.is_empty() {
        run.checks.trace.split(active);
    }
    run.state.assume(taint, graph.joins[id]);
    go(then, taken);
    go(otherwise, active - taken);
    run.state.paths.activate(taken);
    let untaken = [(then, taken), (otherwise, active - taken)].into_iter().find(|(_, threads)| threads.is_empty());
    let untaken = untaken.map(|(side, _)| side).filter(|side| *side > id);
    let (index, bound) = if matches!(op, BinaryOp::Gt | BinaryOp::Ge) { (&b, &a) } else { (&a, &b) };
    let (of_index, of_bound, bound) = (index.taint, bound.taint, bound.lanes.at(0));
    let counted = margin.map(|margin| LoopTest { margin, passed: taken, bound, of_bound, of_index, span });
    Decision { counted, untaken, taint }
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

/// Tells the checks of a comparison.
fn inspect_guard(run: &mut Run, op: BinaryOp, [a, b]: [&Value; 2], ends_loop: bool, span: Span) {
    let (state, checks) = (&run.state, &mut run.checks);
    checks.guesses.wraps |=
        [a, b].iter().any(|it| it.taint.contains(Taint::WRAPPED | Taint::GUESS) && !it.lanes.is_each());
    if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
        checks.global.compare(state, a, b);
    }
    if !(a.taint | b.taint).intersects(Taint::BLOCK | Taint::PICK) {
        return;
    }
    let is_swapped = b.lanes.is_each() && !a.lanes.is_each();
    let (index, bound, op) = if is_swapped { (b, a, mirrored(op)) } else { (a, b, op) };
    checks.tiles.guard(state, op, [index, bound], ends_loop, span);
    checks.coverage.row_guard(state, [index, bound], span);
    if !index.is_exact() || !bound.is_exact() || index.target != bound.target || bound.lanes.is_each() {
        return;
    }
    match op {
        BinaryOp::Eq | BinaryOp::Ne => return checks.guesses.compare(state, index, bound),
        BinaryOp::Lt => checks.tiles.late_guard(state, index, bound, span),
        _ => {}
    }
    if index.taint.intersects(Taint::BLOCK) && !bound.taint.intersects(Taint::BLOCK) {
        checks.overflow.guard(state, index, bound);
        checks.coverage.guard(state, index, bound, span);
        if ends_loop {
            checks.overflow.loop_test(state, index, bound, span);
        } else if state.geometry.setup.block == Block::First {
            checks.guesses.guard(state, index, bound);
        }
    }
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        other => other,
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

/// Where nothing decides, takes the first case, and in a second run the last. Returns what the choice rests on.
pub fn switch(run: &mut Run, frame: &Frame, graph: &Graph, id: BlockId, mut go: impl FnMut(BlockId, Mask)) -> Taint {
    let Exit::Switch { value, cases, default } = &frame.body.blocks[id].exit else { return Taint::empty() };
    let (value, state) = (frame.value(&run.state, value), &mut run.state);
    let preferred = if state.geometry.setup.takes_other_side { cases.last() } else { cases.first() };
    run.decided_tests += 1;
    run.profile.has_choice |= !value.is_exact();
    let value = state.unknowns.concretize(&value, preferred.and_then(|(label, _)| label.as_int()));
    let mut rest = *state.paths.active();
    if !value.is_exact() || cases.iter().any(|(label, _)| label.as_int().is_none()) {
        let taint = if value.is_data() { Taint::ASSUMED | Taint::MATCH } else { Taint::OPAQUE };
        state.assume(taint, graph.joins[id]);
        go(preferred.map_or(*default, |(_, to)| *to), rest);
        return taint;
    }
    if let Some(label) = preferred.and_then(|(label, _)| label.as_int()) {
        run.checks.guesses.compare(state, &value, &Value::int(label, value.ty));
    }
    state.assume(value.taint, graph.joins[id]);
    for (label, to) in cases {
        let taken = value.lanes.map(|value| i64::from(Some(value) == label.as_int())).nonzero(rest);
        go(*to, taken);
        rest = rest - taken;
    }
    go(*default, rest);
    value.taint
}
