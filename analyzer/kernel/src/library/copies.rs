//! Asynchronous copies between global and shared memory.

use crate::checks::copies::{Channel, Copy};
use crate::fault::Action;
use crate::run::Run;
use crate::values::{Taint, Value};
use cuda_lint_preprocess::Span;

/// `place` is the shared side. With no size, the copy has at least one element.
pub fn start(run: &mut Run, channel: Channel, place: Value, size: Option<&Value>, span: Span) {
    let (state, span) = (&run.state, run.state.callers.visible(span));
    let size = size.filter(|it| !it.taint.intersects(Taint::UNFOUNDED)).and_then(|it| it.common(state.paths.active()));
    let bytes = size.unwrap_or(state.unit.size_of(place.ty).unwrap_or(1) as i64).clamp(1, 1 << 18);
    let (threads, control, call) = (*state.paths.active(), state.paths.control(), state.callers.outermost);
    let copy = Copy { place, bytes, channel, threads, span, call, commits: 0, control };
    run.profile.starts_copies = true;
    run.checks.shared_accesses += 1;
    if let Some(target) = copy.place.target.filter(|_| channel != Channel::BulkGroups) {
        if channel == Channel::Groups && target.space.is_shared() {
            run.checks.trace.log_copy(&run.state, &copy);
        }
        run.forget(target, Taint::DATA);
    }
    run.checks.copies.start(&run.state, copy, &run.checks.trace);
}

/// Waits until at most this many groups are incomplete; for all copies if that is not known.
pub fn wait(run: &mut Run, channel: Channel, groups: Option<&Value>) {
    let groups =
        groups.filter(|it| !it.taint.intersects(Taint::UNFOUNDED)).map(|it| it.common(run.state.paths.active()));
    let done = run.checks.copies.wait(&run.state, channel, groups.flatten(), &run.checks.trace);
    // Other threads see a copy only after a barrier, as they would a store made here.
    for copy in done.iter().filter(|_| channel == Channel::Groups && groups != Some(None)) {
        run.checks.trace.log_copy(&run.state, copy);
    }
}

/// An instruction needs its address to be a multiple of this.
pub fn need_alignment(run: &mut Run, address: &Value, alignment: i64, action: Action, span: Span) {
    run.checks.alignment.access(&run.state, address, alignment, action, span);
}
