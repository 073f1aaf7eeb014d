//! Joining the states of two paths.

use super::{Cell, Contents, Fill, ObjectId, Region, cells, choice};
use crate::path::Path;
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_numbers::{Definition, Junction};

pub(crate) fn merge(path: &mut Path, first: State, second: &State) -> (State, Junction) {
    // Finding where the paths forked takes as long as they have differed.
    path.world.steps += first.facts.len().abs_diff(second.facts.len()) / 16;
    let (junction, facts) = path.world.numbers.junction(&first.facts, &second.facts);
    (State { facts, ..join(path, first, second, Some(junction)) }, junction)
}

/// The state after any number of rounds of a loop that took `before` to `after`.
pub(crate) fn widen(path: &mut Path, before: &State, after: State) -> State {
    join(path, after, before, None)
}

/// Adds to a state what another path may have done with its objects.
pub(crate) fn include_usage(path: &mut Path, state: State, other: &State) -> State {
    let differences = state.memory.differences(&other.memory).into_iter().map(ObjectId);
    let usages = differences.filter_map(|id| Some((id, &other.contents(id)?.usage)));
    path.within(state, |path| usages.for_each(|(id, usage)| path.mark(id, |own| own.join(usage)))).0
}

fn join(path: &mut Path, mut first: State, second: &State, junction: Option<Junction>) -> State {
    let differences = first.memory.differences(&second.memory);
    path.world.steps += 2 + differences.len();
    if differences.is_empty() {
        first.join_parts(second, junction);
        return first;
    }
    let joined = path.within(first.clone(), |path| {
        // Usage goes first, since a pointer that is lost in the join of one object's cells changes that of another.
        let mut in_both = smallvec::SmallVec::<[_; 16]>::new();
        for id in differences.into_iter().map(ObjectId) {
            match (first.contents(id), second.contents(id), path.object(id).is_made_by_a_path()) {
                (Some(_), None, true) => {}
                (None, Some(only), true) => path.state.memory.insert(id.0, only.clone()),
                _ => {
                    let other = path.world.contents(second, id).usage.clone();
                    path.mark(id, |usage| usage.join(&other));
                    in_both.push(id);
                }
            }
        }
        for id in in_both {
            let mut joined = join_contents(path, id, [&first, second], junction);
            joined.usage = path.usage(id);
            path.state.memory.insert(id.0, joined);
        }
        path.state.join_parts(second, junction);
    });
    joined.0
}

fn join_contents(path: &mut Path, id: ObjectId, states: [&State; 2], junction: Option<Junction>) -> Contents {
    let [a, b] = states.map(|state| path.world.contents(state, id));
    let is_blank = |side: &Contents| {
        side.fill == path.object(id).initial || side.cells.is_empty() || !matches!(side.fill, Fill::Unknown { .. })
    };
    let like = match (a.fill.like(), b.fill.like()) {
        (Some(x), Some(y)) => Some(x).filter(|_| path.object(x).space == path.object(y).space),
        (x, y) => x.filter(|_| is_blank(&b)).or(y.filter(|_| is_blank(&a))),
    };
    let mut joined =
        Contents::filled(if a.fill == b.fill { a.fill } else { path.world.unknown_fill(like) }, Default::default());
    let shared = a.regions.iter().zip(&b.regions).take_while(|(a, b)| a == b).count();
    (joined.life, joined.regions) = (a.life.join(&b.life, junction), a.regions[..shared].to_vec());
    for region in a.regions[shared..].iter().chain(&b.regions[shared..]) {
        joined.cover(Region { fill: path.world.unknown_fill(region.fill.like()), ..*region });
    }
    joined.cells.reserve_exact(a.cells.len().max(b.cells.len()));
    for (cell, sides) in paired_cells(&a, &b) {
        match sides {
            [Some(x), Some(y)]
                if x.size == y.size && x.value.is_same(&y.value) && !matches!(x.value, Value::Unknown) =>
            {
                joined.cells.push(cell.clone())
            }
            _ => joined.cells.extend(join_cell(path, id, cell, sides, states, junction)),
        }
    }
    joined
}

fn join_cell(
    path: &mut Path,
    id: ObjectId,
    cell: &Cell,
    sides: [Option<&Cell>; 2],
    states: [&State; 2],
    junction: Option<Junction>,
) -> Option<Cell> {
    let place = Pointer { offset: cell.offset.clone(), ..Pointer::to(id, cell.ty) };
    let [x, y] = [0, 1].map(|side| match sides[side] {
        Some(own) if own.size == cell.size => Some(own.value.clone()),
        Some(own) => {
            path.escape(&own.value);
            Some(Value::Unknown)
        }
        None => cell.offset.as_constant().map(|_| cells::read(&mut path.world, states[side], &place, cell.ty).0),
    });
    let value = match (x, y, junction) {
        (Some(x), Some(y), _) if x.is_same(&y) => x,
        (Some(x), Some(y), Some(junction)) => {
            let (x, y) = (path.world.resolve(x, &states[0].facts), path.world.resolve(y, &states[1].facts));
            choice::choose(path, junction, x, y)
        }
        (Some(x), Some(y), None) => choice::widen(path, &x, &y),
        _ => {
            path.escape(&cell.value);
            return None;
        }
    };
    let value = if matches!(value, Value::Unknown) { path.world.fresh(cell.ty, Definition::Lost) } else { value };
    Some(Cell { value, ..cell.clone() })
}

/// Each cell of either side, with what both sides hold at its offset.
fn paired_cells<'c>(a: &'c Contents, b: &'c Contents) -> impl Iterator<Item = (&'c Cell, [Option<&'c Cell>; 2])> {
    // Both sides began as one, so most cells are at the same index in each.
    let partner = |other: &'c Contents, index: usize, cell: &Cell| {
        other.cells.get(index).filter(|same| same.offset == cell.offset).or_else(|| other.cell(&cell.offset))
    };
    let of_first = a.cells.iter().enumerate().map(move |(index, cell)| (cell, [Some(cell), partner(b, index, cell)]));
    let only_second = b.cells.iter().enumerate().filter(move |(index, cell)| partner(a, *index, cell).is_none());
    of_first.chain(only_second.map(|(_, cell)| (cell, [None, Some(cell)])))
}
