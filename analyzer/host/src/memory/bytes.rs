//! Operations on runs of bytes: copying, filling and forgetting. A size of None is unknown.

use super::{Cell, Fill, ObjectId, Region};
use crate::path::Path;
use crate::value::{Pointer, Value};
use cuda_lint_sema::Type;
use rustc_hash::FxHashSet;

/// More regions than this are merged into one unknown.
const MAX_REGIONS: usize = 48;
/// Copies can double an object's cells again and again. One that would leave more than this forgets the object.
const MAX_COPIED_CELLS: usize = 512;

/// The bytes that an operation may cover; None for the whole object.
fn extent(path: &Path, place: &Pointer, size: Option<i64>) -> Option<(i64, i64)> {
    let extent = match (place.offset.as_constant(), size) {
        (Some(start), Some(size)) => (start, start.saturating_add(size)),
        (start, _) => place.window().or(start.map(|start| (start, i64::MAX)))?,
    };
    let total = path.object(place.object).size.as_ref().and_then(|size| size.poly.as_constant());
    (extent.0 > 0 || extent.1 < total.unwrap_or(i64::MAX)).then_some(extent)
}

/// Overwrites the bytes, and returns the cells that were there.
pub(crate) fn fill(path: &mut Path, place: &Pointer, size: Option<i64>, fill: Fill) -> Vec<Cell> {
    let (extent, spare) = (extent(path, place, size), path.world.unknown_fill(None));
    let is_exact = place.offset.as_constant().is_some() && size.is_some();
    let fill = if is_exact || matches!(fill, Fill::Unknown { .. }) { fill } else { path.world.unknown_fill(None) };
    let contents = path.contents_mut(place.object);
    contents.usage.written = true;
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

/// The bytes get unknown values. The pointers that they held may live on in them, and so escape.
pub(crate) fn forget(path: &mut Path, place: &Pointer, size: Option<i64>) -> Vec<Cell> {
    let object = path.object(place.object);
    if object.read_only || (object.is_made_by_a_path() && path.state.contents(place.object).is_none()) {
        return Vec::new();
    }
    let unknown = path.world.unknown_fill(None);
    let lost = fill(path, place, size, unknown);
    path.contents_mut(place.object).usage.write();
    lost.iter().for_each(|cell| path.escape(&cell.value));
    lost
}

pub(crate) fn forget_object(path: &mut Path, object: ObjectId) {
    forget(path, &Pointer::to(object, Type::VOID), None);
}

/// Forgets the bytes, and every object that can be reached from them.
pub(crate) fn forget_reachable(path: &mut Path, place: &Pointer, size: Option<i64>) {
    let (mut seen, mut cells) = (FxHashSet::default(), forget(path, place, size));
    while let Some(cell) = cells.pop() {
        cell.value.each_pointer(&mut |pointer| {
            if pointer.object != place.object && seen.insert(pointer.object) {
                cells.extend(forget(path, &Pointer::to(pointer.object, Type::VOID), None));
            }
        });
    }
}

/// A kernel or a device library wrote numbers somewhere in the object. Its pointers stay.
pub(crate) fn forget_numbers(path: &mut Path, object: ObjectId) {
    let like = path.state.contents(object).and_then(|contents| contents.fill.like());
    let (fill, mut cells) = (path.world.unknown_fill(like), std::mem::take(&mut path.contents_mut(object).cells));
    // The device may have made the object again, with its own virtual table.
    cells.retain(|cell| cell.value.as_pointer().is_some_and(|it| !path.object(it.object).is_virtual_table));
    let contents = path.contents_mut(object);
    contents.cells = cells;
    (contents.fill, contents.regions) = (fill, Vec::new());
    contents.usage.write();
}

/// The values of the cells in a run of bytes.
pub(crate) fn held(path: &Path, place: &Pointer, size: Option<i64>) -> Vec<Value> {
    let (start, end) = extent(path, place, size).unwrap_or((i64::MIN, i64::MAX));
    let cells = path.state.contents(place.object).into_iter().flat_map(|contents| &contents.cells);
    let inside = cells.filter(|cell| cell.offset.as_constant().is_none_or(|offset| (start..end).contains(&offset)));
    inside.map(|cell| cell.value.clone()).collect()
}

pub(crate) fn escape_held(path: &mut Path, place: &Pointer, size: Option<i64>) {
    held(path, place, size).iter().for_each(|value| path.escape(value));
}

pub(crate) fn copy(path: &mut Path, to: &Pointer, from: &Pointer, size: Option<i64>) {
    let is_gone = path.object(from.object).is_made_by_a_path() && path.state.contents(from.object).is_none();
    let (Some(target), Some(start), false) = (to.offset.as_constant(), from.offset.as_constant(), is_gone) else {
        escape_held(path, from, size);
        return drop(forget(path, to, size));
    };
    let source = path.world.contents(&path.state, from.object).into_owned();
    path.world.note_copy(from.object, source.fill);
    // A copy of unknown length is taken to cover whatever was stored in the source.
    let (end, shift) = (size.map_or(i64::MAX, |size| start.saturating_add(size)), start.wrapping_sub(target));
    let may_be_set_unseen = source.usage.escaped && !matches!(source.fill, Fill::Unknown { .. });
    let base = if may_be_set_unseen { path.world.unknown_fill(None) } else { source.fill.shifted(shift) };
    let lost = fill(path, to, size, base);
    lost.iter().filter(|_| size.is_none()).for_each(|cell| path.escape(&cell.value));
    let (mut copied, is_shared) = (Vec::new(), path.usage(to.object).escaped);
    for cell in source.cells {
        match cell.offset.as_constant() {
            Some(offset) if offset < start || offset >= end => {}
            Some(offset) if offset.saturating_add(cell.size) <= end => {
                if is_shared {
                    path.escape(&cell.value);
                }
                copied.push(Cell { offset: offset.wrapping_sub(shift).into(), ..cell });
            }
            _ => {
                path.escape(&cell.value);
                let unknown = path.world.unknown_fill(source.fill.like());
                fill(path, to, size, unknown);
            }
        }
    }
    let contents = path.contents_mut(to.object);
    for region in source.regions.iter().filter(|region| region.start < end && region.end > start) {
        let (first, last) = (region.start.max(start).saturating_sub(shift), region.end.min(end).saturating_sub(shift));
        contents.cover(Region { start: first, end: last, fill: region.fill.shifted(shift) });
    }
    contents.usage.write();
    contents.cells.extend(copied);
    if contents.cells.len() > MAX_COPIED_CELLS || contents.regions.len() > MAX_COPIED_CELLS {
        forget_object(path, to.object);
    }
}
