//! Loading and storing scalars.

use super::{Cell, Contents, Fill, Found, ObjectId, Region, World};
use crate::path::Path;
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_numbers::{Definition, Facts, Poly};
use cuda_lint_sema::Type;

/// Beyond this many cells, a store forgets the oldest number.
const MAX_CELLS: usize = 160;
/// The length of a string of unknown bytes is kept this far from its start.
const TEXT_LENGTH: i64 = 1 << 45;

pub(crate) fn load(path: &mut Path, place: &Pointer, ty: Type) -> Value {
    let (value, aliased) = read(&mut path.world, &path.state, place, ty);
    aliased.iter().for_each(|pointer| path.escape(pointer));
    value
}

/// The value at a place; and the pointers that it may be, which can now be freed or written through unseen.
pub(super) fn read(world: &mut World, state: &State, place: &Pointer, ty: Type) -> (Value, Vec<Value>) {
    let (unit, object, mut aliased) = (world.unit, world.object(place.object), Vec::new());
    if object.is_made_by_a_path() && state.contents(place.object).is_none() {
        return (Value::Unknown, aliased);
    }
    let (contents, size) = (world.contents(state, place.object), unit.room_of(ty) as i64);
    let may_be_set_unseen = contents.usage.escaped && object.distinct;
    let value = match contents.cell(&place.offset) {
        Some(cell) if cell.size == size || unit.is_unresolved(ty) || unit.is_unresolved(cell.ty) => cell.value.clone(),
        Some(_) => Value::Unknown,
        None => {
            let overlaps = |cell: &&Cell| may_overlap(world, cell, place, size, &state.facts);
            let is_clear = !contents.cells.iter().any(|cell| overlaps(&cell));
            let fill = match place.offset.as_constant() {
                Some(offset) if is_clear => contents.fill_at(offset),
                None if is_clear && contents.regions.is_empty() => contents.fill,
                _ if world.holds_address(ty) => {
                    aliased.extend(contents.cells.iter().filter(overlaps).map(|cell| cell.value.clone()));
                    world.unknown_fill(common_space(world, &contents, place, None, &state.facts))
                }
                _ => {
                    let range = range_of_table(world, &contents, place, ty);
                    let entry = range.map(|range| Value::int(world.numbers.fresh(Definition::Lost, range)));
                    return (entry.unwrap_or_default(), aliased);
                }
            };
            world.reveal(Found { holder: place.object, offset: place.offset.clone(), fill }, ty)
        }
    };
    let is_empty = matches!(value, Value::Undefined) || (value.is_null() && unit.is_pointer(ty));
    (if is_empty && may_be_set_unseen { Value::Unknown } else { value }, aliased)
}

/// The least and the greatest entry of an object that is full of constants of this type.
fn range_of_table(world: &World, contents: &Contents, place: &Pointer, ty: Type) -> Option<(i64, i64)> {
    let (size, room) = (world.unit.room_of(ty) as i64, world.object(place.object).size.as_ref()?.poly.as_constant()?);
    (world.unit.is_integer(ty) && contents.cells.len() as i64 * size == room).then_some(())?;
    contents.cells.iter().try_fold((i64::MAX, i64::MIN), |(low, high), cell| {
        let value = cell.value.as_constant().filter(|_| cell.ty == ty && cell.offset.as_constant().is_some())?;
        Some((low.min(value), high.max(value)))
    })
}

/// That of a literal, or an unknown that stays the same for as long as the bytes do.
pub(crate) fn text_length(path: &mut Path, text: &Value) -> Option<Poly> {
    let start = text.as_pointer().filter(|it| it.offset.as_constant() == Some(0))?;
    let (object, contents) = (path.object(start.object), path.world.contents(&path.state, start.object));
    if object.read_only && object.permanent && object.origin.is_none() && !object.name.contains('\\') {
        return Some((object.name.len() as i64).into());
    }
    let is_whole = contents.cells.is_empty() && contents.regions.is_empty();
    let fill = Some(contents.fill).filter(|fill| is_whole && matches!(fill, Fill::Unknown { .. }))?;
    let length = path.world.reveal(Found { holder: start.object, offset: TEXT_LENGTH.into(), fill }, Type::SIZE);
    Some(length.as_int()?.poly.clone())
}

/// What was last stored at a place, with no unknown made for it if nothing was.
pub(crate) fn stored(path: &Path, place: &Value) -> Option<Value> {
    let place = place.as_pointer()?;
    Some(path.resolve(path.state.contents(place.object)?.cell(&place.offset)?.value.clone()))
}

/// The host's virtual table, if an object in device memory begins with its address.
pub(crate) fn virtual_table(path: &Path, object: &Pointer) -> Option<Pointer> {
    let first = path.state.contents(object.object)?.cell(&object.offset)?.value.as_pointer()?;
    path.object(first.object).is_virtual_table.then(|| first.clone())
}

#[inline]
fn may_overlap(world: &World, cell: &Cell, place: &Pointer, size: i64, facts: &Facts) -> bool {
    if let (Some((start, end)), Some(offset)) = (place.window(), cell.offset.as_constant())
        && !(start..end).contains(&offset)
    {
        return false;
    }
    match cell.offset.as_constant().zip(place.offset.as_constant()) {
        Some((start, offset)) => start.checked_sub(offset).is_none_or(|gap| gap < size && -cell.size < gap),
        None => may_overlap_at_unknown_offset(world, cell, place, size, facts),
    }
}

fn may_overlap_at_unknown_offset(world: &World, cell: &Cell, place: &Pointer, size: i64, facts: &Facts) -> bool {
    let Some(gap) = cell.offset.minus(&place.offset) else { return true };
    if let Some(gap) = gap.as_constant() {
        return gap < size && -cell.size < gap;
    }
    // Different fields of an array's elements never meet.
    let (stride, (low, high)) = (gap.stride(), world.numbers.range(&gap, facts));
    let residue = gap.constant_part().rem_euclid(stride);
    low < size && -cell.size < high && (residue < size || stride - residue < cell.size)
}

/// An object whose space is shared by every pointer that `place` may hold, and by `extra`.
fn common_space(
    world: &World,
    contents: &Contents,
    place: &Pointer,
    extra: Option<&Value>,
    facts: &Facts,
) -> Option<ObjectId> {
    let mut all = Vec::new();
    let cells = contents.cells.iter().filter(|cell| may_overlap(world, cell, place, 8, facts));
    for value in cells.map(|cell| &cell.value).chain(extra) {
        value.each_pointer(&mut |pointer| all.push(pointer.object));
    }
    all.extend(place.window().map_or(contents.fill, |(start, _)| contents.fill_at(start)).like());
    // An array of structs has pointers of several kinds, and one `like` cannot describe them.
    let is_table =
        place.window().is_some() || world.unit.is_pointer(world.unit.innermost_element(world.object(place.object).ty));
    let space = world.object(*all.first()?).space;
    (is_table && place.offset.stride() <= 8 && all.iter().all(|other| world.object(*other).space == space))
        .then_some(all[0])
}

pub(crate) fn store(path: &mut Path, place: &Pointer, ty: Type, value: Value) {
    let value = if matches!(value, Value::Unknown) { path.world.fresh(ty, Definition::Lost) } else { value };
    if matches!(value, Value::Pointer(_) | Value::Choice(_)) && path.usage(place.object).escaped {
        let is_handed_on = path.usage(place.object).handed_on;
        value.each_pointer(&mut |held| {
            if path.object(held.object).space.is_cuda() {
                path.mark(held.object, |usage| {
                    (usage.escaped, usage.handed_on) = (true, usage.handed_on | is_handed_on)
                });
            }
        });
    }
    let cell = Cell { offset: place.offset.clone(), size: path.unit.room_of(ty) as i64, ty, value };
    let (contents, is_exact) = (path.contents_mut(place.object), place.offset.as_constant().is_some());
    contents.usage.write();
    let is_first = contents.cells.is_empty();
    match contents.cells.iter_mut().find(|old| old.offset == cell.offset && old.size == cell.size) {
        Some(old) if is_exact => *old = cell,
        _ if is_exact && is_first => contents.cells = vec![cell],
        _ => store_among_others(path, place, cell),
    }
}

fn store_among_others(path: &mut Path, place: &Pointer, cell: Cell) {
    let (facts, is_exact) = (path.state.facts.clone(), place.offset.as_constant().is_some());
    let blank = Contents::filled(Fill::Undefined, Default::default());
    let mut contents = std::mem::replace(path.contents_mut(place.object), blank);
    let world = &mut path.world;
    if !is_exact {
        let like =
            world.unit.is_pointer(cell.ty).then(|| common_space(world, &contents, place, Some(&cell.value), &facts));
        let fill = world.unknown_fill(like.flatten());
        match place.window() {
            Some((start, end)) => contents.cover(Region { start, end, fill }),
            None => (contents.fill, contents.regions) = (fill, Vec::new()),
        }
    }
    let mut lost: Vec<Cell> =
        contents.cells.extract_if(.., |old| may_overlap(world, old, place, cell.size, &facts)).collect();
    if contents.cells.len() >= MAX_CELLS {
        let oldest = contents.cells.iter().position(|old| !matches!(old.value, Value::Pointer(_))).unwrap_or(0);
        lost.push(contents.cells.remove(oldest));
        // The number may be the flag that tells whether another member has been set.
        if contents.fill == Fill::Undefined {
            contents.fill = world.unknown_fill(None);
        }
        contents
            .regions
            .iter_mut()
            .filter(|it| it.fill == Fill::Undefined)
            .for_each(|it| it.fill = world.unknown_fill(None));
    }
    lost.retain(|old| old.offset != cell.offset || old.size != cell.size);
    for old in &lost {
        if let Some(start) = old.offset.as_constant().filter(|_| is_exact) {
            contents.cover(Region { start, end: start.saturating_add(old.size), fill: world.unknown_fill(None) });
        }
    }
    contents.cells.extend((is_exact || !matches!(cell.value, Value::Unknown)).then_some(cell));
    *path.contents_mut(place.object) = contents;
    lost.iter().for_each(|old| path.escape(&old.value));
}
