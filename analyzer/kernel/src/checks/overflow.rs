//! Offsets that come from a 32-bit product of `blockIdx`.

use super::Access;
use crate::fault::Fault;
use crate::launch::{Input, Number};
use crate::state::State;
use crate::values::{Taint, Value};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::TypeKind;

#[derive(Default)]
pub struct Overflow {
    pub found: Option<Fault>,
    last_product: Option<Span>,
    /// Such a product has been compared with a 64-bit size.
    has_wide_guard: bool,
}

impl Overflow {
    /// The taint that a product of these factors adds.
    pub fn product(&mut self, state: &State, [a, b]: [&Value; 2], product: &Value, span: Span) -> Taint {
        let is_narrow = matches!(state.unit.kind(product.ty), TypeKind::Int { bytes: 4, .. });
        if !is_narrow || state.callers.of_hidden_code.is_some() {
            return Taint::empty();
        }
        self.last_product = Some(span);
        let last = state.paths.active().last().filter(|_| state.geometry.setup.is_last_block).unwrap_or(0);
        let fits = a.lanes.at(last).checked_mul(b.lanes.at(last)) == Some(product.lanes.at(last));
        if fits { Taint::NARROW } else { Taint::NARROW | Taint::WRAPPED }
    }

    pub fn guard(&mut self, state: &State, index: &Value, bound: &Value) {
        self.has_wide_guard |= index.taint.contains(Taint::NARROW)
            && bound.taint.intersects(Taint::GUESS | Taint::PICK)
            && state.unit.size_of(bound.ty) == Some(8);
    }

    pub fn access(&mut self, state: &State, access: &Access) {
        let (None, Some(product)) = (&self.found, self.last_product) else { return };
        let (taint, object, launch) = (access.place.taint, &state.memory[access.object], state.geometry.launch);
        let wraps = taint.contains(Taint::WRAPPED) && !taint.intersects(Taint::UNCERTAIN);
        let is_known = |size: &Option<Number>| size.is_some_and(|size| !size.guessed);
        let is_bounded = is_known(&object.size) || launch.grid.iter().all(is_known);
        let pick =
            |arg: &Input| if let Input::Int(Number { value, guessed: true }) = arg { Some(*value) } else { None };
        // Two unknown sizes multiply to it.
        let is_area = |size: Number| {
            let side = launch.args.iter().filter_map(pick).max();
            side.is_some_and(|side| size.value / state.room(access.place.ty) / 256 > side)
        };
        let is_wide = taint.contains(Taint::WIDENED) || self.has_wide_guard;
        let allocated = object.origin.filter(|_| object.size.is_none_or(is_area));
        if wraps || ((is_wide || allocated.is_some()) && !is_bounded) {
            self.found = Some(Fault::IndexOverflow {
                access: state.callers.blame(access.span),
                product,
                block: wraps.then_some(state.geometry.block_index),
                unless_narrow: allocated.filter(|_| !wraps && !is_wide),
            });
        }
    }
}
