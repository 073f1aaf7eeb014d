//! Operations on runs of bytes: copying, filling and forgetting.

use super::{Cell, Fill, ObjectId, Region, State, World, window};
use crate::value::{Pointer, Value};

/// More regions than this are merged into one unknown.
const MAX_REGIONS: usize = 48;
/// Copies can double an object's cells again and again. One that would leave more than this forgets the object.
const MAX_COPIED_CELLS: usize = 512;

impl World<'_, '_> {
    /// The bytes that an operation of `size` at `place` may cover; None for the whole object.
    fn extent(&self, place: &Pointer, size: Option<i64>) -> Option<(i64, i64)> {
        let extent = match (place.offset.as_constant(), size) {
            (Some(start), Some(size)) => (start, start.saturating_add(size)),
            (start, _) => window(place).or(start.map(|start| (start, i64::MAX)))?,
        };
        let total = self.object(place.object).size.as_ref().and_then(|size| size.poly.as_constant());
        (extent.0 > 0 || extent.1 < total.unwrap_or(i64::MAX)).then_some(extent)
    }

    /// Overwrites the bytes, and returns the cells that were there.
    pub fn fill(&mut self, state: &mut State, place: &Pointer, size: Option<i64>, fill: Fill) -> Vec<Cell> {
        let extent = self.extent(place, size);
        let exact = place.offset.as_constant().is_some() && size.is_some();
        let fill = if exact || matches!(fill, Fill::Unknown { .. }) { fill } else { self.unknown_fill(None) };
        let spare = self.unknown_fill(None);
        let contents = self.contents_mut(state, place.object);
        let Some((start, end)) = extent else {
            (contents.fill, contents.regions) = (fill, Vec::new());
            return std::mem::take(&mut contents.cells);
        };
        if contents.regions.len() >= MAX_REGIONS {
            (contents.fill, contents.regions) = (spare, Vec::new());
        }
        contents.cover(Region { start, end, fill });
        let inside = |cell: &mut Cell| {
            cell.offset.as_constant().is_none_or(|offset| offset < end && offset.saturating_add(cell.size) > start)
        };
        contents.cells.extract_if(.., inside).collect()
    }

    /// The bytes get unknown values; the pointers that they held may live on in them.
    pub fn scramble(&mut self, state: &mut State, place: &Pointer, size: Option<i64>) -> Vec<Cell> {
        if self.object(place.object).read_only {
            return Vec::new();
        }
        let fill = self.unknown_fill(None);
        let lost = self.fill(state, place, size, fill);
        lost.iter().for_each(|cell| self.escape(&cell.value));
        let object = self.object_mut(place.object);
        (object.written, object.filled) = (true, true);
        lost
    }

    /// Unknown code got this pointer: it may have changed all that can be reached from it.
    pub fn havoc(&mut self, state: &mut State, place: &Pointer, size: Option<i64>) {
        let mut seen = vec![place.object];
        let mut cells = self.scramble(state, place, size);
        while let Some(cell) = cells.pop() {
            let mut reached = Vec::new();
            cell.value.each_pointer(&mut |pointer| reached.push(pointer.object));
            for object in reached {
                if !seen.contains(&object) {
                    seen.push(object);
                    cells.extend(self.scramble(state, &Pointer::to(object, place.pointee), None));
                }
            }
        }
    }

    /// Unknown code may read, but not change, these bytes: it can still use the pointers in them.
    pub fn expose(&mut self, state: &mut State, place: &Pointer, size: Option<i64>) {
        for value in self.held(state, place, size) {
            self.escape(&value);
            let mut reached = Vec::new();
            value.each_pointer(&mut |pointer| reached.push(pointer.clone()));
            reached.iter().for_each(|pointer| self.havoc(state, pointer, None));
        }
    }

    /// The values of the cells in a run of bytes.
    pub fn held(&self, state: &State, place: &Pointer, size: Option<i64>) -> Vec<Value> {
        let (start, end) = self.extent(place, size).unwrap_or((i64::MIN, i64::MAX));
        let cells = state.contents(place.object).into_iter().flat_map(|contents| &contents.cells);
        let inside = cells.filter(|cell| cell.offset.as_constant().is_none_or(|offset| (start..end).contains(&offset)));
        inside.map(|cell| cell.value.clone()).collect()
    }

    pub fn copy(&mut self, state: &mut State, to: &Pointer, from: &Pointer, size: Option<i64>) {
        let source = state.contents(from.object).cloned().unwrap_or_else(|| self.object(from.object).first_contents());
        let object = self.object_mut(to.object);
        (object.written, object.filled) = (true, true);
        let shared = !object.distinct || object.escaped;
        let (Some(target), Some(start)) = (to.offset.as_constant(), from.offset.as_constant()) else {
            self.held(state, from, size).iter().for_each(|value| self.escape(value));
            self.scramble(state, to, size);
            return;
        };
        // A copy of unknown length is taken to cover whatever was stored in the source.
        let end = size.map_or(i64::MAX, |size| start.saturating_add(size));
        let shift = start.wrapping_sub(target);
        let distrusted = self.object(from.object).escaped && !matches!(source.fill, Fill::Unknown { .. });
        let base = if distrusted { self.unknown_fill(None) } else { source.fill.shifted(shift) };
        let lost = self.fill(state, to, size, base);
        if size.is_none() {
            lost.iter().for_each(|cell| self.escape(&cell.value));
        }
        let mut copied = Vec::new();
        for cell in source.cells {
            match cell.offset.as_constant() {
                Some(offset) if offset < start || offset >= end => {}
                Some(offset) if offset.saturating_add(cell.size) <= end => {
                    if shared {
                        self.escape(&cell.value);
                    }
                    copied.push(Cell { offset: offset.wrapping_sub(shift).into(), ..cell });
                }
                _ => {
                    self.escape(&cell.value);
                    let fill = self.unknown_fill(source.fill.like());
                    self.fill(state, to, size, fill);
                }
            }
        }
        let contents = self.contents_mut(state, to.object);
        for region in source.regions.iter().filter(|region| region.start < end && region.end > start) {
            let (first, last) =
                (region.start.max(start).saturating_sub(shift), region.end.min(end).saturating_sub(shift));
            contents.cover(Region { start: first, end: last, fill: region.fill.shifted(shift) });
        }
        contents.cells.extend(copied);
        if contents.cells.len() > MAX_COPIED_CELLS || contents.regions.len() > MAX_COPIED_CELLS {
            self.scramble(state, &Pointer::to(to.object, to.pointee), None);
        }
    }

    /// A kernel or a device library wrote numbers somewhere in the object. Its pointers stay.
    pub fn scramble_numbers(&mut self, state: &mut State, object: ObjectId) {
        let like = state.contents(object).and_then(|contents| contents.fill.like());
        let fill = self.unknown_fill(like);
        let contents = self.contents_mut(state, object);
        contents.cells.retain(|cell| matches!(cell.value, Value::Pointer(_)));
        (contents.fill, contents.regions) = (fill, Vec::new());
        let object = self.object_mut(object);
        (object.written, object.filled) = (true, true);
    }
}
