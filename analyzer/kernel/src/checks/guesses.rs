//! Signs that a value of ours is not one that the kernel is meant for.

use super::Access;
use crate::fault::Action;
use crate::state::State;
use crate::values::{Lanes, Space, Taint, Value};
use cuda_lint_numbers::Inputs;

/// An input that is compared with no more than this chooses among a kernel's paths.
const MAX_MODE: i64 = 16;

#[derive(Default)]
pub struct Guesses {
    /// The guessed shape overruns an array or fails an assertion.
    pub rejects_shape: bool,
    /// The guessed values fail an assertion.
    pub is_contradicted: bool,
    /// A test is decided by a product of guesses that did not fit.
    pub wraps: bool,
    /// A guess decides where in shared memory each thread reads.
    pub steers_reads: bool,
    /// Inputs that the kernel compares with a small constant, which they are not.
    pub modes: Vec<(Inputs, i64)>,
    /// Inputs that the kernel computes with, and so are no modes.
    pub operands: Inputs,
    /// The block along x in which only some threads would pass the first test of an index against a bound.
    pub edge: Option<i64>,
    /// The offsets at which the kernel divides its dynamic memory into arrays.
    array_starts: Vec<i64>,
    has_used_dynamic: bool,
}

impl Guesses {
    /// Of shared memory.
    pub fn access(&mut self, Access { object, place, action, .. }: &Access) {
        self.has_used_dynamic |= object.space == Space::DynamicShared;
        self.steers_reads |= *action == Action::Read
            && place.lanes.is_each()
            && place.taint & (Taint::GUESS | Taint::OPAQUE) == Taint::GUESS;
    }

    /// A test for equality.
    pub fn compare(&mut self, state: &State, value: &Value, constant: &Value) {
        let (input, values) = (value.taint.inputs(), state.geometry.launch.values.inputs());
        if let (Lanes::Same(own), Lanes::Same(wanted @ 0..=MAX_MODE), 1) =
            (&value.lanes, &constant.lanes, input.count_ones())
            && constant.taint.is_empty()
            && own != wanted
            && values[input.ilog2() as usize] == *own
            && self.modes.iter().all(|(other, _)| *other != input)
        {
            self.modes.push((input, *wanted));
        }
    }

    /// In the first block, a comparison of an index that comes from `blockIdx` with a bound that all blocks share.
    pub fn guard(&mut self, state: &State, index: &Value, bound: &Value) {
        let (geometry, is_along_x) = (&state.geometry, index.taint & Taint::BLOCK == Taint::block(0));
        if self.edge.is_none() && is_along_x && index.lanes.is_each() && geometry.is_flat() && geometry.threads > 1 {
            let each = index.lanes.at(1).saturating_sub(index.lanes.at(0)).saturating_mul(geometry.threads as i64);
            let (size, is_sure) = (bound.lanes.at(0), geometry.is_witnessed(index.taint | bound.taint));
            self.edge = (is_sure && each > 0 && size % each != 0).then(|| size / each);
        }
    }

    pub fn leaves_array(&mut self, space: Space, index: Taint) {
        self.rejects_shape |= space == Space::Shared && index & Taint::UNCERTAIN == Taint::SHAPE;
    }

    /// A pointer to a fixed place in dynamic memory, kept before any of it is used, starts an array.
    pub fn keep(&mut self, value: &Value) {
        if value.space() == Some(Space::DynamicShared)
            && !self.has_used_dynamic
            && value.is_exact()
            && !value.lanes.is_each()
        {
            self.array_starts.push(value.lanes.at(0));
        }
    }

    /// Whether an uncertain index leaves its row or array in shared memory. That shows a bad guess, and no use of the next.
    pub fn is_stray_index(&mut self, state: &State, array: &Value, index: &Value, length: Option<u64>) -> bool {
        let rests_on = |taint: Taint| index.is_exact() && (index.taint | state.paths.control()).intersects(taint);
        match (array.space(), length) {
            (Some(Space::Shared), Some(length)) if rests_on(Taint::UNCERTAIN) => {
                let leaves = |(low, high): (i64, i64)| low < 0 || high > length as i64;
                let is_stray =
                    leaves(index.lanes.hull()) && index.lanes.hull_of(state.paths.active()).is_some_and(leaves);
                self.leaves_array(Space::Shared, if is_stray { index.taint } else { Taint::empty() });
                is_stray
            }
            (Some(Space::DynamicShared), _) if rests_on(Taint::GUESS | Taint::PICK) && !array.lanes.is_each() => {
                let (start, width) = (array.lanes.at(0), state.unit.element(array.ty).map_or(1, |it| state.room(it)));
                self.array_starts.iter().filter(|next| **next > start).min().is_some_and(|end| {
                    let (low, high) = index.lanes.hull_of(state.paths.active()).unwrap_or_default();
                    low < (end - start) / width && high > (end - start) / width
                })
            }
            _ => false,
        }
    }
}
