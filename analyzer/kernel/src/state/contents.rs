//! What is known of an object's bytes.

use crate::values::{Form, Value};
use cuda_lint_sema::Type;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone)]
pub struct Cell {
    /// The bytes that still hold some of the value.
    pub bytes: Range<i64>,
    /// The bytes that the value was stored in.
    pub whole: Range<i64>,
    pub value: Value,
    /// The time of the store.
    pub stored: u32,
}

/// In order, and with no overlap.
#[derive(Default)]
pub struct Contents(SmallVec<[Cell; 1]>);

impl Cell {
    pub fn new(bytes: Range<i64>, value: Value, stored: u32) -> Cell {
        Cell { whole: bytes.clone(), bytes, value, stored }
    }

    /// Some of its bytes, as an unknown that is the same wherever the value is copied to.
    pub fn piece(&self, start: i64, ty: Type) -> Value {
        match self.value.form {
            Form::Zeroes => self.value.clone().with_type(ty),
            _ => Value::derived(("piece", start - self.whole.start), [&self.value], ty),
        }
    }

    /// The part of it that lies in `bytes`, moved by a distance.
    pub fn moved(&self, bytes: &Range<i64>, by: i64) -> Cell {
        let bytes = self.bytes.start.max(bytes.start) + by..self.bytes.end.min(bytes.end) + by;
        Cell { bytes, whole: self.whole.start + by..self.whole.end + by, ..self.clone() }
    }
}

impl Contents {
    pub fn cells(&self) -> &[Cell] {
        &self.0
    }

    pub fn cells_mut(&mut self) -> &mut [Cell] {
        &mut self.0
    }

    fn positions(&self, bytes: &Range<i64>) -> Range<usize> {
        let first = self.0.partition_point(|cell| cell.bytes.end <= bytes.start);
        first..first + self.0[first..].iter().take_while(|cell| cell.bytes.start < bytes.end).count()
    }

    pub fn overlapping(&self, bytes: &Range<i64>) -> &[Cell] {
        &self.0[self.positions(bytes)]
    }

    /// The value that was stored in exactly these bytes.
    #[inline]
    pub fn whole(&self, bytes: &Range<i64>) -> Option<&Value> {
        let cell = self.0.get(self.0.partition_point(|cell| cell.bytes.end <= bytes.start))?;
        (cell.bytes == *bytes && cell.whole == *bytes).then_some(&cell.value)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Returns the position of the gap.
    pub fn erase(&mut self, bytes: &Range<i64>) -> usize {
        let positions = self.positions(bytes);
        let covered = &self.0[positions.clone()];
        let before = covered.first().filter(|cell| cell.bytes.start < bytes.start);
        let after = covered.last().filter(|cell| cell.bytes.end > bytes.end);
        let gap = positions.start + usize::from(before.is_some());
        let before = before.map(|cell| cell.moved(&(i64::MIN..bytes.start), 0));
        let after = after.map(|cell| cell.moved(&(bytes.end..i64::MAX), 0));
        self.0.drain(positions.clone());
        [after, before].into_iter().flatten().for_each(|rest| self.0.insert(positions.start, rest));
        gap
    }

    #[inline]
    pub fn put(&mut self, cell: Cell) {
        match &mut self.0[..] {
            [] => self.0.push(cell),
            [only] if only.bytes == cell.bytes => *only = cell,
            _ => {
                let gap = self.erase(&cell.bytes);
                self.0.insert(gap, cell);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_leaves_the_pieces_around_it() {
        let mut contents = Contents::default();
        for (bytes, number) in [(0..16, 1), (20..24, 2), (4..8, 3), (12..22, 4)] {
            contents.put(Cell::new(bytes, Value::int(number, Type::INT), 0));
        }
        let left = Vec::from_iter(contents.cells().iter().map(|cell| (cell.bytes.clone(), cell.value.lanes.at(0))));
        assert_eq!(left, [(0..4, 1), (4..8, 3), (8..12, 1), (12..22, 4), (22..24, 2)]);
        assert!(contents.whole(&(4..8)).is_some() && contents.whole(&(8..12)).is_none());
        assert_eq!(contents.overlapping(&(7..13)).len(), 3);
    }
}
