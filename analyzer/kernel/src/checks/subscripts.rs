//! Indices past one axis of a view, such as a tensor's accessor. Its strides are not known, so its addresses tell nothing.

use super::Access;
use super::tiles::Tiles;
use crate::fault::{Overrun, Storage};
use crate::state::{State, Tile};
use crate::values::{Mask, ObjectId, Taint, Value};
use cuda_lint_numbers::Rounding;
use cuda_lint_preprocess::Span;

/// A subscript that passes its axis. That does no harm unless its expression goes on to use the element.
struct Beyond {
    object: ObjectId,
    span: Span,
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
        [data, index, length]: [&Value; 3],
        tile: Option<(usize, Tile)>,
        span: Span,
    ) {
        let (Some(object), None, true) = (data.target, &self.found, index.is_exact()) else { return };
        let (active, span) = (state.paths.active(), state.callers.visible(span));
        let is_usable = span.exact && length.is_exact() && state.geometry.is_witnessed(length.taint);
        let Some(own) = length.common(active).filter(|_| is_usable) else { return };
        let is_implied = tile.is_some_and(|(_, tile)| length.taint.inputs() & !tile.inputs != 0);
        let limit = match tile {
            // With one block more than the extent needs, the element at the extent may be meant too. The path's tests may
            // ask for a longer axis.
            Some((_, tile)) if is_implied => own.max(tile.extent + i64::from(tile.rounding == Rounding::Over)),
            None if (index.taint | length.taint).intersects(Taint::UNCERTAIN) => return,
            _ => own,
        };
        self.unused.retain(|it| it.object != object || (span.contains(it.span) && span != it.span));
        if index.lanes.hull().1 >= limit && self.unused.iter().all(|it| it.object != object) {
            let threads = index.lanes.map(|index| i64::from(index >= limit)).nonzero(*active);
            let beyond = Beyond { object, span, index: index.clone(), length: limit, threads, tile, is_implied };
            self.unused.extend(threads.first().map(|_| beyond));
        }
    }

    /// Of global memory.
    pub fn access(&mut self, state: &State, access: &Access, tiles: &Tiles) {
        let Some(at) = self.unused.iter().position(|it| it.object == access.object) else { return };
        let Beyond { span, index, length, threads, tile, is_implied, .. } = self.unused.swap_remove(at);
        let control = state.paths.control();
        let holds = match tile {
            Some(_) => state.geometry.is_witnessed(index.taint | control),
            None => !control.intersects(Taint::UNCERTAIN),
        };
        let is_its_element = state.callers.visible(access.span).contains(span);
        // A witness for a type that is not known is one for `float`.
        let width = state.unit.size_of(access.place.ty).unwrap_or(4) as i64;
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
            offset: Some(index.lanes.at(thread).saturating_mul(width)),
            width,
            element_size: width.max(1),
            size: length.saturating_mul(width),
            example: tile.is_some(),
            inputs: (index.taint | control).inputs(),
            is_implied,
            is_ragged: tile.is_some(),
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
