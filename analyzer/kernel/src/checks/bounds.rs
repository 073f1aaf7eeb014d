//! Accesses outside their object.

use super::{Access, Doubt};
use crate::fault::{Overrun, Storage};
use crate::launch::{Input, Number};
use crate::state::State;
use crate::values::{Lanes, Space, Taint};
use cuda_lint_numbers::Rounding;

/// A larger limit on an input is there to keep arithmetic from wrapping, and says nothing of any array.
const MAX_STATED_LIMIT: i64 = 1 << 16;

/// The first overrun of each object.
#[derive(Default)]
pub struct Bounds {
    pub found: Vec<(Overrun, Option<Doubt>)>,
}

/// No index is right for it.
fn is_empty(access: &Access, size: Number) -> bool {
    access.object.space == Space::DynamicShared && size == Number::sure(0)
}

pub fn thread_outside(state: &State, access: &Access, size: Number) -> Option<usize> {
    let (place, active) = (access.place, state.paths.active());
    if is_empty(access, size) {
        return active.first().filter(|_| !state.paths.control().contains(Taint::OPAQUE));
    }
    if !place.is_exact() || place.taint.contains(Taint::WRAPPED) {
        return None;
    }
    let (inside, (low, high)) = (0..=size.value - state.room(place.ty), place.lanes.hull());
    let mut threads =
        active.threads().take(if inside.contains(&low) && inside.contains(&high) { 0 } else { usize::MAX });
    threads.find(|thread| !inside.contains(&place.lanes.at(*thread)))
}

impl Bounds {
    /// Keeps it if it does not rest on a value of ours.
    pub fn overrun(&mut self, state: &State, access: &Access, size: Number, thread: usize) {
        let (place, object, is_empty) = (access.place, &state.memory[access.object], is_empty(access, size));
        let (offset, address) = (place.lanes.at(thread), place.taint & Taint::UNCERTAIN);
        let rests_on = address | state.paths.control();
        let is_proven = match state.unit.size_of(place.ty) {
            _ if is_empty => true,
            None => false,
            Some(_) if rests_on.is_empty() && !size.guessed => true,
            // No size makes room before the start.
            Some(_) if offset < 0 && address.is_empty() && state.geometry.is_witnessed(rests_on) => true,
            Some(_) if size.guessed && lacks_last_slot(state, access, size) => true,
            Some(_) => size.guessed && offset >= 0 && overruns_any_size(state, access, size, rests_on),
        };
        let doubt = (!is_proven).then(|| doubt(state, access, size, offset)).flatten();
        let is_same = |(other, its): &(Overrun, Option<Doubt>)| {
            other.origin == object.origin && other.name == object.name && (its.is_none() || doubt.is_some())
        };
        if (!is_proven && doubt.is_none()) || self.found.iter().any(is_same) {
            return;
        }
        let offset = Some(offset).filter(|_| !is_empty || (place.is_exact() && address.is_empty()));
        let example = size.guessed || doubt.is_some();
        let is_ragged = size.guessed && is_unguarded(state, access, rests_on);
        self.found.push((Overrun { offset, example, is_ragged, ..describe(state, access, size, thread) }, doubt));
    }
}

pub fn describe(state: &State, access: &Access, size: Number, thread: usize) -> Overrun {
    let (place, object) = (access.place, &state.memory[access.object]);
    Overrun {
        storage: match object.space {
            Space::DynamicShared => Storage::DynamicShared,
            Space::Buffer => Storage::Buffer,
            _ => Storage::Array,
        },
        name: object.name,
        origin: object.origin,
        by: state.use_by(thread, access.action, state.callers.blame(access.span)),
        block: state.geometry.block_index,
        offset: Some(place.lanes.at(thread)),
        width: state.room(place.ty),
        element_size: state.element_size(access.object, place.ty),
        size: size.value,
        example: size.guessed,
        inputs: (place.taint | state.paths.control()).inputs() | state.geometry.launch.inputs_of([Some(size)]),
        is_implied: false,
        is_ragged: false,
        loose_test: None,
    }
}

/// None unless the code itself ties the index to the size, or admits the values that lead past it.
fn doubt(state: &State, access: &Access, size: Number, offset: i64) -> Option<Doubt> {
    let (geometry, address) = (&state.geometry, access.place.taint);
    let (launch, rests_on) = (geometry.launch, address | state.paths.control());
    state.unit.size_of(access.place.ty).filter(|_| geometry.is_witnessed(rests_on) && offset >= 0)?;
    if size.guessed {
        let own = launch.inputs_of([Some(size)]);
        return (rests_on.inputs() & own != 0 && address.inputs() & !own == 0).then_some(Doubt::Varying(own));
    }
    let of_block = launch.inputs_of(launch.block);
    let admitted = launch.formulas.system.limited(MAX_STATED_LIMIT) | (geometry.extents & of_block);
    let is_fixed = access.object.space != Space::Buffer && rests_on.inputs() != 0;
    (is_fixed && address.inputs() & !admitted == 0).then_some(Doubt::Keeping(admitted | geometry.extents))
}

/// A buffer has an element for each block, but its size is rounded down where the grid is rounded up.
fn lacks_last_slot(state: &State, access: &Access, size: Number) -> bool {
    let (place, geometry) = (access.place, &state.geometry);
    let rests_on = place.taint | state.paths.control();
    geometry.tiles[0].is_some_and(|tile| {
        tile.rounding != Rounding::Down
            && access.object.space == Space::Buffer
            && place.taint.contains(Taint::block(0))
            && place.lanes == Lanes::Same(size.value)
            && size.value == geometry.block_index[0] * state.room(place.ty)
            && size.value > 0
            && geometry.launch.inputs_of([Some(size)]) == tile.inputs
            && rests_on.inputs() & !tile.inputs == 0
            && geometry.is_witnessed(rests_on)
    })
}

/// The overruns of a guessed size that do not depend on the value that was picked.
fn overruns_any_size(state: &State, access: &Access, size: Number, rests_on: Taint) -> bool {
    let (place, geometry, width) = (access.place, &state.geometry, state.room(access.place.ty));
    let (launch, of_size, size) = (geometry.launch, geometry.launch.inputs_of([Some(size)]), size.value);
    // Two inputs get equal picks by chance.
    let is_tied = |inputs| inputs == of_size || inputs & of_size != 0;
    let is_count = |number: &Number, value| number.is_pick_of(value) && is_tied(launch.inputs_of([Some(*number)]));
    let is_argument = |value| launch.args.iter().any(|arg| matches!(arg, Input::Int(it) if is_count(it, value)));
    let rests_on = rests_on & Taint::UNCERTAIN;
    if !(rests_on - Taint::GRID - Taint::PICK).is_empty() {
        return false;
    }
    let (first, last) = place.lanes.hull_of(state.paths.active()).unwrap_or_default();
    // A count of elements for a size in bytes.
    if access.object.space == Space::DynamicShared
        && width > 1
        && is_argument(size)
        && size.checked_mul(width) == Some(last + width)
    {
        return true;
    }
    // The guard lets exactly one thread too many through.
    let is_off_by_one = rests_on.contains(Taint::PICK) && last == size && is_argument(size / width);
    size % width == 0 && first < size && (is_off_by_one || is_unguarded(state, access, rests_on))
}

/// The grid is rounded up from the buffer's size, and nothing holds the spare threads back.
fn is_unguarded(state: &State, Access { place, .. }: &Access, rests_on: Taint) -> bool {
    let geometry = &state.geometry;
    rests_on & Taint::UNCERTAIN == Taint::GRID
        && geometry.is_flat()
        && geometry.is_global_index(place, 0, state.room(place.ty))
}
