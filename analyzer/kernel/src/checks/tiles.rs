//! The last block of a grid that is made by dividing an extent. The division itself says where the data ends.

use super::{Access, bounds};
use crate::fault::{Action, Overrun, Shortfall, Storage};
use crate::launch::Number;
use crate::state::{Block, State, Tile};
use crate::values::{Lanes, Mask, Taint, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_numbers::{Inputs, Rounding};
use cuda_lint_preprocess::Span;

/// An index that is compared with a smaller constant is tested for an edge, and not for a capacity.
const LEAST_CAPACITY: i64 = 64;
/// A bound that fewer threads pass tells the edge of the data from its inside.
const MAX_EDGE: i64 = 8;
/// In bytes of source: a test that starts this soon after a read is part of the same condition.
const SAME_CONDITION: u32 = 80;

/// The numbers that the block's threads have in the whole grid.
struct Index {
    lanes: Lanes,
    /// A thread for each number, in their order.
    chain: Vec<usize>,
}

#[derive(Default)]
struct Axis {
    /// The latest, and the one before it if that differs, as when a tile is transposed.
    indices: [Option<Index>; 2],
    /// A test against the extent that lets the extent itself through.
    loose_test: Option<Span>,
    overrun: Option<Overrun>,
    /// The kernel has a bound that we cannot tie to the extent, which may be the one that holds.
    has_other_bound: bool,
    /// The first and the end of the indices that were compared with the extent, and where.
    guarded: Option<(i64, i64, Span)>,
    /// Likewise for the extent from which another axis's grid is made.
    crossed: Option<(Tile, (i64, i64, Span))>,
    /// Likewise for a product of the extent and other inputs.
    multiple: Option<(Tile, (i64, i64, Span))>,
    /// How often an index has been tested.
    tests: u32,
    /// A loop goes on until it meets the extent.
    strides: bool,
}

/// A read whose index may be tested only afterwards.
struct Read {
    place: Value,
    threads: Mask,
    control: Taint,
    overrun: Overrun,
}

#[derive(Default)]
pub struct Tiles {
    axes: [Axis; 3],
    last_read: Option<Read>,
    tested_late: Option<Overrun>,
}

fn tiles<'s>(state: &'s State, taint: Taint) -> impl Iterator<Item = (usize, Tile)> + 's {
    let axes =
        (0..3).filter(move |axis| state.geometry.setup.block == Block::Last && taint.contains(Taint::block(*axis)));
    axes.filter_map(|axis| Some((axis, state.geometry.tiles[axis]?)))
}

impl Tiles {
    /// The taint that a sum gets if it numbers the items of the last tile.
    #[inline]
    pub fn sum(&mut self, state: &State, sum: &Value) -> Taint {
        let Some((axis, tile)) = tiles(state, sum.taint).next() else { return Taint::empty() };
        let (start, threads) = (state.geometry.block_index[axis] * tile.size, state.geometry.threads);
        if !sum.is_exact() || !sum.lanes.is_each() || sum.taint & Taint::BLOCK != Taint::block(axis) || start == 0 {
            return Taint::empty();
        }
        let (low, high) = sum.lanes.hull();
        if low < start || high != start + tile.size - 1 || high < tile.extent || high - low >= threads as i64 {
            return Taint::empty();
        }
        let mut chain = vec![usize::MAX; (high - low + 1) as usize];
        (0..threads).rev().for_each(|thread| chain[(sum.lanes.at(thread) - low) as usize] = thread);
        let is_index = chain.len() > 1 && !chain.contains(&usize::MAX);
        let indices = &mut self.axes[axis].indices;
        if indices[0].as_ref().is_some_and(|latest| latest.lanes != sum.lanes) {
            indices.swap(0, 1);
        }
        indices[0] = is_index.then(|| Index { lanes: sum.lanes.clone(), chain });
        Taint::spare(axis).when(is_index)
    }

    /// Any comparison of something that comes from `blockIdx`.
    pub fn guard(&mut self, state: &State, op: BinaryOp, [index, bound]: [&Value; 2], ends_loop: bool, span: Span) {
        for (axis, tile) in tiles(state, index.taint - bound.taint).filter(|_| index.lanes.is_each()) {
            let own = &mut self.axes[axis];
            own.tests += 1;
            let is_constant = bound.is_exact() && !bound.taint.intersects(Taint::UNCERTAIN - Taint::SHAPE);
            // The extent may be the length of a range, whose start the index has had added.
            let of_start = tile.inputs & !bound.taint.inputs();
            let start = bound.lanes.at(0).wrapping_sub(tile.extent);
            let is_end = of_start != 0 && state.geometry.launch.sum_of(of_start) == start;
            let is_extent = bound.is_exact()
                && !bound.lanes.is_each()
                && (is_end || (start, of_start) == (0, 0))
                && bound.taint.inputs() & !tile.inputs == 0
                && state.geometry.is_witnessed(bound.taint);
            let is_strict = matches!(op, BinaryOp::Lt | BinaryOp::Ge);
            // With one block more than the extent needs, the element at the extent may be meant too.
            let is_loose = matches!(op, BinaryOp::Le | BinaryOp::Gt) && tile.rounding == Rounding::Up;
            own.has_other_bound |=
                !(is_extent && (is_strict || is_loose)) && !(is_constant && bound.lanes.hull().1 < LEAST_CAPACITY);
            own.loose_test = own.loose_test.or((is_extent && is_loose).then_some(span));
            own.strides |= ends_loop || (is_extent && !state.geometry.is_witnessed(index.taint));
            if is_extent && is_strict && index.is_exact() {
                own.guarded = Some(covering(own.guarded, state, &index.lanes.plus(-start), span));
            } else if is_strict && index.is_exact() && index.taint & Taint::BLOCK == Taint::block(axis) {
                let is_bound = |other: &Tile| {
                    other.inputs & tile.inputs == 0
                        && bound.taint.inputs() == other.inputs
                        && bound.lanes == Lanes::Same(other.extent)
                        && bound.is_exact()
                        && state.geometry.is_witnessed(bound.taint | index.taint)
                };
                if let Some(other) = state.geometry.tiles.into_iter().flatten().find(is_bound) {
                    own.crossed = Some((other, covering(own.crossed.map(|it| it.1), state, &index.lanes, span)));
                } else if let Some(whole) = multiple_of(state, tile, axis, [index, bound]) {
                    own.multiple = Some((whole, covering(own.multiple.map(|it| it.1), state, &index.lanes, span)));
                }
            }
        }
    }

    /// The axis and tile whose items a value numbers.
    pub fn of_index(&self, state: &State, value: &Value) -> Option<(usize, Tile)> {
        let numbers = |axis: usize| self.axes[axis].indices.iter().flatten().any(|index| index.lanes == value.lanes);
        tiles(state, value.taint).find(|(axis, _)| value.taint.contains(Taint::spare(*axis)) && numbers(*axis))
    }

    pub fn has_other_bound(&self, axis: usize) -> bool {
        self.axes[axis].has_other_bound
    }

    pub fn loose_test(&self, axis: usize) -> Option<Span> {
        self.axes[axis].loose_test
    }

    /// `index < bound`, where the index has just been used.
    pub fn late_guard(&mut self, state: &State, index: &Value, bound: &Value, span: Span) {
        let Some(Read { place, threads, control, overrun }) = self.last_read.take() else { return };
        let (read, inputs) = (overrun.by.span, (place.taint | control).inputs());
        let is_next =
            read.file == span.file && span.start.checked_sub(read.end).is_some_and(|gap| gap < SAME_CONDITION);
        let Lanes::Same(size) = bound.lanes else { return };
        // The indices run as far as they do because of the bound itself, rounded up. One that the block's size is taken
        // from is the bound of another index.
        if is_next
            && !bound.taint.contains(Taint::SHAPE)
            && inputs != 0
            && inputs == bound.taint.inputs()
            && state.geometry.is_witnessed(bound.taint)
            && index.lanes.map(|index| index.wrapping_mul(overrun.width)) == place.lanes
            && index.lanes.hull_of(&threads).is_some_and(|(_, last)| last >= size.saturating_add(MAX_EDGE))
            && let Some(thread) = threads.threads().find(|thread| index.lanes.at(*thread) == size)
        {
            let (by, size) = (state.use_by(thread, Action::Read, read), size * overrun.width);
            self.tested_late.get_or_insert(Overrun { by, offset: Some(size), size, ..overrun });
        }
    }

    /// Of global memory.
    #[inline]
    pub fn access(&mut self, state: &State, access: &Access) {
        let (place, object, control) = (access.place, &state.memory[access.object], state.paths.control());
        self.last_read = None;
        if (place.taint | control).inputs() == 0
            || !place.is_exact()
            || !place.lanes.is_each()
            || !state.geometry.is_witnessed((place.taint - Taint::NOMINAL) | control)
        {
            return;
        }
        let (active, width) = (state.paths.active(), state.room(place.ty));
        if let Some(size) = object.size {
            return self.access_with_size(state, access, size);
        }
        let overrun = |thread: usize, size: i64| Overrun {
            storage: Storage::Buffer,
            name: object.name,
            origin: None,
            by: state.use_by(thread, access.action, state.callers.blame(access.span)),
            block: state.geometry.block_index,
            offset: Some(place.lanes.at(thread)),
            width,
            element_size: state.element_size(access.object, place.ty),
            size,
            example: true,
            inputs: (place.taint | control).inputs(),
            is_implied: true,
            is_ragged: true,
            loose_test: None,
        };
        if access.action == Action::Read {
            self.last_read = Some(Read { place: place.clone(), threads: *active, control, overrun: overrun(0, 0) });
        }
        for (axis, tile) in tiles(state, place.taint).filter(|(axis, _)| place.taint.contains(Taint::spare(*axis))) {
            let Axis { indices, overrun: found @ None, loose_test, .. } = &mut self.axes[axis] else { continue };
            *found = indices.iter().flatten().find_map(|Index { lanes, chain }| {
                let stride = place.lanes.at(chain[1]) - place.lanes.at(chain[0]);
                let is_linear =
                    chain.windows(2).all(|pair| place.lanes.at(pair[1]) - place.lanes.at(pair[0]) == stride);
                // A row that has a length of its own may be padded.
                let of_grid = state.geometry.extents | state.geometry.grid_taint().inputs();
                let has_pitch = place.taint.inputs() & !of_grid != 0 && stride <= width;
                (stride >= width && is_linear && !has_pitch).then_some(())?;
                let spare = active.threads().filter(|thread| lanes.at(*thread) >= tile.extent);
                let thread = spare.min_by_key(|thread| lanes.at(*thread))?;
                starts_whole_rows(state, place.lanes.at(thread) - lanes.at(thread) * stride, stride, tile)
                    .then_some(())?;
                let whole = overrun(thread, place.lanes.at(thread) - (lanes.at(thread) - tile.extent) * stride);
                let whole = Overrun { loose_test: *loose_test, ..whole };
                Some(if state.unit.size_of(place.ty).is_some() { whole } else { of_floats(whole) })
            });
        }
    }

    /// A spare thread leaves a buffer whose size is made from the same inputs as the grid and the index.
    fn access_with_size(&mut self, state: &State, access: &Access, size: Number) {
        let (place, of_size) = (access.place, state.geometry.launch.inputs_of([Some(size)]));
        let inputs = (place.taint | state.paths.control()).inputs();
        if inputs & !of_size != 0 || state.unit.size_of(place.ty).is_none() {
            return;
        }
        for (axis, tile) in tiles(state, place.taint).filter(|(axis, _)| place.taint.contains(Taint::spare(*axis))) {
            let Axis { indices, overrun: found @ None, loose_test, .. } = &mut self.axes[axis] else { continue };
            let is_spare = |thread: &usize| indices.iter().flatten().all(|it| it.lanes.at(*thread) >= tile.extent);
            let outside = state.paths.active().threads().filter(|thread| place.lanes.at(*thread) >= size.value);
            let thread = outside.filter(is_spare).min_by_key(|thread| place.lanes.at(*thread));
            *found = thread.filter(|_| indices[0].is_some()).map(|thread| Overrun {
                loose_test: *loose_test,
                is_ragged: true,
                ..bounds::describe(state, access, size, thread)
            });
        }
    }

    pub fn overruns(&mut self) -> impl Iterator<Item = Overrun> + use<> {
        let found = self.axes.each_mut().map(|axis| axis.overrun.take().filter(|_| !axis.has_other_bound));
        found.into_iter().flatten().chain(self.tested_late.take()).take(1)
    }

    /// The axes that are tested only against another's extent, if there are two.
    fn crossed(&self) -> impl Iterator<Item = usize> + '_ {
        let is_crossed = |axis: &usize| {
            let own = &self.axes[*axis];
            own.crossed.is_some() && own.guarded.is_none() && !own.strides
        };
        let are_two = (0..3).filter(is_crossed).count() > 1;
        (0..3).filter(is_crossed).filter(move |_| are_two)
    }

    pub fn crossed_inputs(&self) -> Inputs {
        self.crossed().find_map(|axis| self.axes[axis].crossed).map_or(0, |(tile, _)| tile.inputs)
    }

    /// The blocks lie side by side, so none has more to do than was seen of this one, and it ends before the extent.
    pub fn shortfall(&self, state: &State, is_winding: bool) -> Option<Shortfall> {
        tiles(state, Taint::BLOCK).find_map(|(axis, tile)| {
            let (own, block) = (&self.axes[axis], state.geometry.block_index[axis]);
            let crossed = own.crossed.filter(|_| self.crossed().any(|it| it == axis));
            let crossed = crossed.or(own.multiple.filter(|_| own.tests == 1 && !is_winding));
            let (tile, guarded) = crossed.map_or((tile, own.guarded), |(other, guarded)| (other, Some(guarded)));
            let (first, covered, evidence) = guarded.filter(|_| !own.strides && block > 0)?;
            (first == block * (covered - first) && covered < tile.extent).then_some(Shortfall {
                axis,
                covered,
                needed: tile.extent,
                inputs: tile.inputs,
                evidence,
                guarded: true,
                is_of_block: false,
            })
        })
    }
}

/// The tile that a grid would need whose thread index is tested against its extent times other inputs.
fn multiple_of(state: &State, tile: Tile, axis: usize, [index, bound]: [&Value; 2]) -> Option<Tile> {
    let (geometry, inputs) = (&state.geometry, bound.taint.inputs());
    let Lanes::Same(extent) = bound.lanes else { return None };
    let is_only_axis = (0..3).all(|other| other == axis || geometry.launch.grid[other] == Some(Number::sure(1)));
    let is_product = inputs & tile.inputs == tile.inputs
        && inputs != tile.inputs
        && extent > tile.extent
        && extent % tile.extent == 0;
    (bound.is_exact()
        && is_product
        && is_only_axis
        && !geometry.launch.formulas.is_in_loop
        && index.taint.inputs() & !tile.inputs == 0
        && geometry.is_global_index(index, axis, 1)
        && geometry.is_witnessed(bound.taint | index.taint))
    .then_some(Tile { extent, inputs, ..tile })
}

/// The range of indices that have been tested, with these too.
fn covering(so_far: Option<(i64, i64, Span)>, state: &State, lanes: &Lanes, test: Span) -> (i64, i64, Span) {
    let (low, high) = lanes.hull();
    let above = (0..state.geometry.threads).map(|thread| lanes.at(thread)).filter(|it| *it > low);
    let end = high + above.min().map_or(1, |next| next - low);
    let (first, last, test) = so_far.unwrap_or((low, end, test));
    (first.min(low), last.max(end), test)
}

/// A witness for a type that is not known is one for `float`.
fn of_floats(overrun: Overrun) -> Overrun {
    let bytes = |room: i64| room / overrun.width * 4;
    Overrun { offset: overrun.offset.map(bytes), size: bytes(overrun.size), width: 4, element_size: 4, ..overrun }
}

/// Whether the part of an offset that is not the index's own leaves no room for padding: it lies within one item, or
/// it is a count of rows as long as the extent.
fn starts_whole_rows(state: &State, rest: i64, stride: i64, tile: Tile) -> bool {
    let has_rows = state.geometry.tiles.iter().flatten().count() > 1 || rest >= tile.extent * stride;
    (0..stride).contains(&rest) || (has_rows && rest >= 0 && rest % (tile.extent * stride) < stride)
}
