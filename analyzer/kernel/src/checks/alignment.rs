//! Accesses at an offset that is no multiple of their alignment.

use super::Doubt;
use crate::fault::{Action, Misaligned};
use crate::state::State;
use crate::values::{ObjectId, Space, Taint, Value};
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::Span;
use rustc_hash::FxHashMap;

/// No instruction needs more, whatever a type asks for.
const MAX_ALIGNMENT: i64 = 16;

#[derive(Default)]
pub struct Alignment {
    pub found: Vec<(Misaligned, Option<Doubt>)>,
    /// A wide access lies at a multiple of `blockIdx` and an input, which the first block does not show.
    pub waits_for_block: Taint,
    /// The inputs by which wide arrays are carved from shared memory.
    pub carves: Inputs,
    /// Likewise those that reach such an array only through the block's shape.
    pub shapes_carves: Inputs,
    /// The inputs whose picks put a wide access off its alignment, whether or not that is a fault.
    pub skewed: Inputs,
    /// Faults at an input's multiple in global memory. They count if the kernel shows that it expects such an input.
    waiting: Vec<(ObjectId, Inputs, Misaligned)>,
    /// The inputs in the offsets of each object's accesses that need less alignment.
    narrow: FxHashMap<ObjectId, (Inputs, i64)>,
}

impl Alignment {
    #[inline]
    pub fn access(&mut self, state: &State, place: &Value, alignment: i64, action: Action, span: Span) {
        let Some(target) = place.target.filter(|it| it.space != Space::Private && place.is_exact()) else { return };
        let (alignment, inputs, active) = (alignment.min(MAX_ALIGNMENT), place.taint.inputs(), state.paths.active());
        if !state.geometry.is_witnessed(place.taint | state.paths.control()) {
            return;
        }
        let is_at_input = place.taint.contains(Taint::PICK) && target.space.is_global();
        if is_at_input {
            let narrow = self.narrow.entry(target).or_insert((0, alignment));
            *narrow = (narrow.0 | inputs, narrow.1.min(alignment));
            self.waits_for_block |= (place.taint & Taint::BLOCK).when(alignment > 8 || narrow.1 < alignment);
            self.settle(target);
        }
        if target.space.is_shared() && place.taint.contains(Taint::PICK) && alignment > 1 {
            self.carves |= inputs;
        }
        if target.space == Space::DynamicShared && alignment >= 8 {
            self.shapes_carves |= inputs & state.geometry.shape_taint().inputs();
        }
        let (object, launch) = (&state.memory[target], state.geometry.launch);
        let Some(thread) = misplaced(state, place, alignment) else { return };
        self.skewed |= inputs;
        // Where the start is the caller's business, only offsets that differ among themselves prove anything.
        let has_start = target.space != Space::Unsized
            && (target.space != Space::Buffer || (object.origin.is_some() && !launch.formulas.tests_addresses));
        let is_mixed = active.threads().any(|it| (place.lanes.at(it) - place.lanes.at(thread)) % alignment != 0);
        if !(has_start || is_mixed || (is_at_input && place.taint.intersects(Taint::BLOCK))) {
            return;
        }
        let fault = Misaligned {
            name: object.name,
            by: state.use_by(thread, action, state.callers.blame(span)),
            block: state.geometry.block_index,
            offset: place.lanes.at(thread),
            alignment,
            assumed: state.assumed(place.taint | state.paths.control()),
        };
        // A launcher that checks an input's range has said all that it asks of it.
        let unchecked = inputs & !launch.formulas.system.limited(i64::MAX);
        let is_checked = unchecked != inputs;
        // A pitch that bounds no loop may be padded, whatever the lengths are.
        let is_length = inputs & !(state.paths.control() | state.geometry.grid_taint()).inputs() == 0;
        // So may one in shared memory, if the launch's own sizes say nothing of it.
        let of_launch = launch.inputs_of(launch.block.into_iter().chain([launch.shared_bytes]));
        let is_pitch =
            is_mixed && inputs & !of_launch & !(state.paths.control() | state.geometry.grid_taint()).inputs() != 0;
        if target.space.is_shared() && is_pitch && !is_checked {
            return;
        }
        if !is_at_input {
            return self.keep(fault, None);
        }
        if launch.formulas.has_unseen_tests {
            return;
        }
        // The inputs that it has not checked may be what puts the access off.
        if is_checked {
            self.keep(fault.clone(), (unchecked != 0).then_some(Doubt::Rounding(unchecked)));
        }
        if is_length && self.waiting.iter().all(|(other, ..)| *other != target) {
            self.waiting.push((target, inputs, fault));
            self.settle(target);
        }
    }

    /// Narrow accesses beside the wide ones handle a tail, so the kernel expects lengths that have one.
    fn settle(&mut self, target: ObjectId) {
        let Some(&(inputs, least)) = self.narrow.get(&target) else { return };
        let is_due = |(object, own, fault): &(ObjectId, Inputs, Misaligned)| {
            *object == target && own & inputs != 0 && least < fault.alignment && fault.offset % least == 0
        };
        if let Some(index) = self.waiting.iter().position(is_due) {
            let (.., fault) = self.waiting.remove(index);
            self.keep(fault, None);
        }
    }

    fn keep(&mut self, fault: Misaligned, doubt: Option<Doubt>) {
        if self.found.iter().all(|(other, its)| other.name != fault.name || (its.is_some() && doubt.is_none())) {
            self.found.push((fault, doubt));
        }
    }
}

fn misplaced(state: &State, place: &Value, alignment: i64) -> Option<usize> {
    let threads = state.paths.active().threads().take(if place.lanes.is_linear() { 2 } else { usize::MAX });
    threads.into_iter().find(|thread| place.lanes.at(*thread) & (alignment - 1) != 0)
}
