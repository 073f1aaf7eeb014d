//! Indices past one axis of a view, such as a tensor's accessor. Its strides are not known, so its addresses tell nothing.

use super::Access;
use super::tiles::Tiles;
use crate::fault::{Overrun, Storage};
use crate::state::{State, Tile};
use crate::values::{Mask, ObjectId, Taint, Value};
use cuda_lint_numbers::Rounding;

/// A witness for a view's elements is one for `float`.
const WIDTH: i64 = 4;

/// A subscript that passes its axis. That does no harm until the same threads use the element.
struct Beyond {
    object: ObjectId,
    index: Value,
    length: i64,
    threads: Mask,
    /// The axis of the grid whose last block has made it.
    tile: Option<(usize, Tile)>,
    /// The length is the extent from which that is made, as the view's own is not tied to it.
    is_implied: bool,
}

#[derive(Default)]
pub struct Subscripts {
    unused: Vec<Beyond>,
    /// The first overrun, with the axis of the grid if a test of that may have let it through.
    found: Option<(Overrun, Option<usize>)>,
}

impl Subscripts {
    pub fn subscript(
        &mut self,
        state: &State,
        data: &Value,
        index: &Value,
        length: &Value,
        tile: Option<(usize, Tile)>,
    ) {
        let (Some(object), None, true) = (data.target, &self.found, index.is_exact()) else { return };
        let own = length
            .common(state.paths.active())
            .filter(|_| length.is_exact() && state.geometry.is_witnessed(length.taint));
        let own = own.filter(|_| length.taint.inputs() & !tile.map_or(0, |(_, tile)| tile.inputs) == 0);
        let is_known = !(index.taint | length.taint).intersects(Taint::UNCERTAIN);
        // With one block more than the extent needs, the element at the extent may be meant too.
        let implied = tile.map(|(_, tile)| tile.extent + i64::from(tile.rounding == Rounding::Over));
        let Some(limit) = own.filter(|_| is_known || tile.is_some()).or(implied) else {
            return;
        };
        if index.lanes.hull().1 >= limit && self.unused.iter().all(|it| it.object != object) {
            let threads = index.lanes.map(|index| i64::from(index >= limit)).nonzero(*state.paths.active());
            let beyond =
                Beyond { object, index: index.clone(), length: limit, threads, tile, is_implied: own.is_none() };
            self.unused.extend(threads.first().map(|_| beyond));
        }
    }

    /// Of global memory.
    pub fn access(&mut self, state: &State, access: &Access, tiles: &Tiles) {
        let Some(at) = self.unused.iter().position(|it| it.object == access.object) else { return };
        let Beyond { index, length, threads, tile, is_implied, .. } = self.unused.swap_remove(at);
        let control = state.paths.control();
        let holds = match tile {
            Some(_) => state.geometry.is_witnessed(index.taint | control),
            None => !control.intersects(Taint::UNCERTAIN),
        };
        // Another row of the view may be used first.
        let is_its_element = access.place.taint.contains(index.taint & Taint::BLOCK);
        let threads = threads & *state.paths.active();
        let Some(thread) = threads.threads().min_by_key(|it| index.lanes.at(*it)).filter(|_| holds && is_its_element)
        else {
            return;
        };
        let overrun = Overrun {
            storage: Storage::Buffer,
            name: state.memory[access.object].name,
            origin: None,
            by: state.use_by(thread, access.action, state.callers.blame(access.span)),
            block: state.geometry.block_index,
            offset: Some(index.lanes.at(thread).saturating_mul(WIDTH)),
            width: WIDTH,
            element_size: WIDTH,
            size: length.saturating_mul(WIDTH),
            example: tile.is_some(),
            inputs: (index.taint | control).inputs(),
            is_implied,
            loose_test: tile.and_then(|(axis, _)| tiles.loose_test(axis)),
        };
        let tested = tile.filter(|(_, tile)| control.inputs() & tile.inputs != 0);
        self.found.get_or_insert((overrun, tested.map(|(axis, _)| axis)));
    }

    pub fn overrun(&mut self, tiles: &Tiles) -> Option<Overrun> {
        let (overrun, tested) = self.found.take()?;
        tested.is_none_or(|axis| !tiles.has_other_bound(axis)).then_some(overrun)
    }
}
