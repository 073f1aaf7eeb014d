//! A grid that ends before its data does, and a block that does not fit its collective.

use super::Access;
use crate::fault::{Action, Fault, Shortfall};
use crate::launch::Number;
use crate::state::State;
use crate::values::{Lanes, Taint, Value};
use cuda_lint_preprocess::Span;

/// A buffer with no more spare elements is padded.
const MAX_PADDING: i64 = 8;

#[derive(Default)]
pub struct Coverage {
    pub found: Option<Shortfall>,
    pub wrong_block: Option<Fault>,
    /// The thread's global index has been compared with a size.
    is_guarded: bool,
    /// `threadIdx.x` has been tested against the size that the block is clamped from.
    row: Option<Shortfall>,
    /// Something else has been tested against what that is made from.
    has_more_of_row: bool,
    /// Global memory has been written since.
    pub has_stored: bool,
}

impl Coverage {
    /// A comparison of an index that comes from `blockIdx` with a bound that all blocks share.
    pub fn guard(&mut self, state: &State, index: &Value, bound: &Value, span: Span) {
        if (index.taint | bound.taint | state.paths.control()).intersects(Taint::UNCERTAIN) {
            return;
        }
        for axis in (0..3).filter(|axis| state.geometry.is_global_index(index, *axis, 1)) {
            self.is_guarded = true;
            self.need(state, axis, bound.lanes.at(0), span);
        }
    }

    /// Any comparison of something that rests on an input.
    pub fn row_guard(&mut self, state: &State, [index, bound]: [&Value; 2], span: Span) {
        let (geometry, inputs) = (&state.geometry, state.geometry.shape_taint().inputs());
        let Some(needed) = geometry.row.filter(|_| bound.taint.inputs() & inputs != 0) else { return };
        let is_own = index.is_exact()
            && index.lanes == Lanes::counting(geometry.threads)
            && !index.taint.intersects(Taint::BLOCK);
        self.has_more_of_row |= !is_own || !bound.is_exact() || bound.lanes != Lanes::Same(needed);
        self.has_stored &= self.row.is_some();
        if geometry.is_witnessed(index.taint | bound.taint | state.paths.control()) {
            let (covered, evidence) = (geometry.threads as i64, state.callers.visible(span));
            self.row.get_or_insert(Shortfall {
                axis: 0,
                covered,
                needed,
                inputs,
                evidence,
                guarded: true,
                is_of_block: true,
            });
        }
    }

    pub fn short_row(&self) -> Option<Shortfall> {
        self.row.filter(|_| self.has_stored && !self.has_more_of_row)
    }

    /// A collective that is made for another number of threads than a flat block has. A caller that gives the block's
    /// size may know which it must be.
    pub fn collective(&mut self, state: &State, storage: &Value, meant: i64, span: Span) {
        let geometry = &state.geometry;
        let is_chosen = geometry.is_as_launched && geometry.shape_taint().inputs() & !geometry.extents == 0;
        if is_chosen
            && geometry.is_flat()
            && state.paths.diverged().is_none()
            && geometry.is_witnessed(state.paths.control())
            && storage.common(state.paths.active()).is_some()
        {
            self.wrong_block.get_or_insert(Fault::WrongBlock { call: state.callers.visible(span), meant });
        }
    }

    /// With no guard, a buffer of which each thread writes its own element shows how many threads are needed.
    pub fn access(&mut self, state: &State, access: &Access, size: Number) {
        if self.is_guarded || access.action != Action::Write || size.guessed || state.paths.diverged().is_some() {
            return;
        }
        let (place, geometry, width) = (access.place, &state.geometry, state.room(access.place.ty));
        let rests_on = (place.taint | state.paths.control()) & (Taint::UNCERTAIN - Taint::GRID);
        let is_flat =
            geometry.is_flat() && geometry.launch.grid[1..].iter().all(|it| it.is_some_and(|it| it.value == 1));
        let is_padded = size.value / width % geometry.setup.shape[0] <= MAX_PADDING;
        if place.is_exact() && rests_on.is_empty() && is_flat && !is_padded && geometry.is_global_index(place, 0, width)
        {
            self.need(state, 0, size.value / width, state.callers.visible(access.span));
        }
    }

    fn need(&mut self, state: &State, axis: usize, needed: i64, evidence: Span) {
        let Some(Number { value: blocks, guessed: false, .. }) = state.geometry.launch.grid[axis] else { return };
        let threads = state.geometry.setup.shape[axis];
        let covered = blocks * threads;
        if state.geometry.block_index[axis] == blocks - 1 && (covered + 1..covered + threads).contains(&needed) {
            let guarded = self.is_guarded;
            self.found.get_or_insert(Shortfall {
                axis,
                covered,
                needed,
                inputs: 0,
                evidence,
                guarded,
                is_of_block: false,
            });
        }
    }
}
