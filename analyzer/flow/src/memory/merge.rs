//! Joining the states of two paths.

use super::{Cell, Contents, Life, ObjectId, Region, State, World};
use crate::numbers::{Definition, Junction};
use crate::value::{Pointer, Value};
use std::rc::Rc;

impl World<'_, '_> {
    pub fn merge(&mut self, first: State, second: State) -> (State, Junction) {
        let (junction, facts) = self.numbers.junction(&first.facts, &second.facts);
        let mut merged = self.join(first, &second, Some(junction));
        merged.facts = facts;
        (merged, junction)
    }

    /// The state after any number of rounds of a loop that took `before` to `after`.
    pub fn widen(&mut self, before: &State, after: State) -> State {
        let streams = after.streams.clone();
        State { streams, ..self.join(after, before, None) }
    }

    fn join(&mut self, first: State, second: &State, junction: Option<Junction>) -> State {
        let mut changed = Vec::new();
        for object in first.memory.differences(&second.memory).into_iter().map(ObjectId) {
            let info = self.object(object);
            // Every object that a path creates is in its state, so one that is missing does not exist there.
            let created = info.distinct && !info.permanent;
            let contents = match (first.contents(object), second.contents(object)) {
                (Some(_), None) if created => continue,
                (None, Some(only)) if created => only.clone(),
                _ => self.join_contents(object, &first, second, junction),
            };
            changed.push((object, contents));
        }
        let mut joined = first;
        changed.into_iter().for_each(|(object, contents)| joined.memory.insert(object.0, contents));
        let dropped: Vec<_> = second.dropped.iter().filter(|object| !joined.dropped.contains(object)).collect();
        joined.dropped.extend(dropped);
        if let Some(junction) = junction
            && !Rc::ptr_eq(&joined.streams, &second.streams)
        {
            joined.streams = Rc::new(joined.streams.join(&second.streams, junction));
        }
        joined
    }

    fn join_contents(
        &mut self,
        object: ObjectId,
        first: &State,
        second: &State,
        junction: Option<Junction>,
    ) -> Contents {
        let untouched = self.object(object).first_contents();
        let (a, b) = (first.contents(object).unwrap_or(&untouched), second.contents(object).unwrap_or(&untouched));
        let is_blank = |side: &Contents| {
            side.fill == untouched.fill || side.cells.is_empty() || !matches!(side.fill, super::Fill::Unknown { .. })
        };
        let like = match (a.fill.like(), b.fill.like()) {
            (Some(x), Some(y)) => Some(x).filter(|_| self.object(x).space == self.object(y).space),
            (x, y) => x.filter(|_| is_blank(b)).or(y.filter(|_| is_blank(a))),
        };
        let fill = if a.fill == b.fill { a.fill } else { self.unknown_fill(like) };
        let shared = a.regions.iter().zip(&b.regions).take_while(|(a, b)| a == b).count();
        let mut joined = Contents {
            cells: Vec::new(),
            fill,
            regions: a.regions[..shared].to_vec(),
            life: join_life(&a.life, &b.life, junction),
        };
        for region in a.regions[shared..].iter().chain(&b.regions[shared..]) {
            joined.cover(Region { fill: self.unknown_fill(region.fill.like()), ..*region });
        }
        joined.cells.reserve_exact(a.cells.len().max(b.cells.len()));
        for (cell, sides) in paired_cells(a, b) {
            if let [Some(x), Some(y)] = sides
                && x.size == y.size
                && x.value.is_same(&y.value)
                && !matches!(x.value, Value::Unknown)
            {
                joined.cells.push(cell.clone());
                continue;
            }
            let place = Pointer { offset: cell.offset.clone(), ..Pointer::to(object, cell.ty) };
            let exact = cell.offset.as_constant().is_some();
            let [x, y] = [(sides[0], first), (sides[1], second)].map(|(own, state)| match own {
                Some(own) if own.size == cell.size => Some(own.value.clone()),
                Some(own) => {
                    self.escape(&own.value);
                    Some(Value::Unknown)
                }
                None => exact.then(|| self.load(state, &place, cell.ty)),
            });
            let value = match (x, y, junction) {
                (Some(x), Some(y), _) if x.is_same(&y) => x,
                (Some(x), Some(y), Some(junction)) => {
                    let (x, y) = (self.resolve(x, &first.facts), self.resolve(y, &second.facts));
                    self.choose(junction, x, y)
                }
                (Some(x), Some(y), None) => self.blur(&x, &y),
                _ => {
                    self.escape(&cell.value);
                    continue;
                }
            };
            let value = if matches!(value, Value::Unknown) { self.fresh(cell.ty, Definition::Blur) } else { value };
            joined.cells.push(Cell { value, ..cell.clone() });
        }
        joined
    }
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

fn join_life(first: &Life, second: &Life, junction: Option<Junction>) -> Life {
    match (first, second, junction) {
        (Life::Live, Life::Live, _) => Life::Live,
        (Life::Freed(_), Life::Freed(_), _) | (Life::Moved, Life::Moved, _) => first.clone(),
        (Life::FreedIf(a, x, _), Life::FreedIf(b, y, _), _) if a == b && x == y => first.clone(),
        (Life::Freed(freed), Life::Live, Some(junction)) => Life::FreedIf(junction, true, freed.clone()),
        (Life::Live, Life::Freed(freed), Some(junction)) => Life::FreedIf(junction, false, freed.clone()),
        _ => Life::Unsure,
    }
}
