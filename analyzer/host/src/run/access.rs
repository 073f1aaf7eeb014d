//! Reading and writing through an address, which may be one of several.

use super::{Access, AccessKind, Passed, Side};
use crate::event::Event;
use crate::memory::{Fill, Usage, bytes, cells, choice};
use crate::path::Path;
use crate::value::{Pointer, Value};
use cuda_lint_ir::CopyKind;
use cuda_lint_models::Space;
use cuda_lint_sema::Type;

pub(crate) fn load<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, from: &Passed, is_volatile: bool) -> Value {
    let Value::Pointer(place) = choice::settle(path, &from.value) else { return Value::Unknown };
    let access = Access { is_volatile, ..Access::new(&place, Some(from.ty), AccessKind::Read, from.span) };
    // A place of unknown type may be an array, which is not read when it is named.
    let value = match from.ty {
        Type::UNKNOWN if side.view() == cuda_lint_preprocess::View::Host => cells::load(path, &place, from.ty),
        Type::UNKNOWN if path.object(place.object).space == Space::Stack => cells::load(path, &place, from.ty),
        ty => side.load(path, access, ty),
    };
    super::pointers::as_type(path, path.resolve(value), from.ty)
}

pub(crate) fn store<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    to: &Passed,
    value: Value,
    kind: AccessKind,
    is_volatile: bool,
) {
    let size = Some(path.unit.room_of(to.ty) as i64);
    let access = |place| Access { is_volatile, ..Access::new(place, Some(to.ty), kind, to.span) };
    let (targets, whole) = path.world.targets(&to.value, &path.state.facts);
    let ([place], true) = (&targets[..], whole) else {
        let any = choice::settle(path, &to.value);
        any.as_pointer()
            .into_iter()
            .for_each(|any| _ = side.access(path, Access { place: any, ..access(&targets[0]) }));
        path.escape(&value);
        return targets.iter().for_each(|target| drop(bytes::forget(path, target, size)));
    };
    if !side.access(path, access(place)) {
        return side.store_unfollowed(path, place, &value);
    }
    side.drop_values(path, place, size);
    if path.unit.is_unresolved(to.ty) {
        path.escape(&value);
    }
    let holder = path.object(place.object);
    if holder.space != Space::Stack || path.unit.is_aggregate(holder.ty) {
        side.emit(path, Event::Store(place, &value));
    }
    cells::store(path, place, to.ty, value);
}

/// Copies an object's bytes.
pub(super) fn copy<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, to: &Passed, from: &Passed, kind: CopyKind) {
    let size = Some(path.unit.room_of(to.ty) as i64);
    let source = choice::settle(path, &from.value);
    let source = source
        .as_pointer()
        .filter(|source| side.access(path, Access::new(source, Some(to.ty), AccessKind::Read, from.span)));
    let (targets, whole) = path.world.targets(&to.value, &path.state.facts);
    let is_followed =
        matches!(&targets[..], [only] if side.access(path, Access::new(only, Some(to.ty), AccessKind::Write, to.span)));
    let is_known = |it: &Pointer| {
        let fill = path.world.contents(&path.state, it.object).fill_at(it.offset.constant_part());
        !matches!(fill, Fill::Unknown { .. })
    };
    if !source.is_some_and(is_known) || targets.iter().any(|it| it.offset.as_constant().is_none()) {
        side.overwrite(path, to);
    }
    match (source, &targets[..]) {
        (Some(source), [place]) if whole && is_followed => {
            side.drop_values(path, place, size);
            bytes::copy(path, place, source, size);
            announce_copy(path, side, place, size);
            if kind == CopyKind::Shallow {
                let site = path.site(from.span);
                let note = |usage: &mut Usage| usage.note_shallow_copy(site.clone());
                // A pointer that nothing has read yet is in no cell.
                let unread = path.unit.is_pointer(to.ty).then(|| cells::load(path, source, to.ty));
                bytes::held(path, place, size)
                    .iter()
                    .chain(&unread)
                    .for_each(|value| value.each_pointer(&mut |held| path.mark(held.object, note)));
            }
        }
        (source, _) => {
            source.into_iter().for_each(|source| bytes::escape_held(path, source, size));
            if is_followed || targets.len() > 1 {
                targets.iter().for_each(|target| drop(bytes::forget(path, target, size)));
            }
        }
    }
    if let Some(source) =
        source.filter(|source| kind == CopyKind::Elided && path.object(source.object).space == Space::Stack)
    {
        path.state.memory.remove(source.object.0);
    }
}

fn announce_copy<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, place: &Pointer, size: Option<i64>) {
    let (Some(start), Some(contents)) = (place.offset.as_constant(), path.state.contents(place.object)) else { return };
    let copied = contents
        .cells
        .iter()
        .filter(|cell| cell.offset.as_constant().is_some_and(|at| at >= start && Some(at - start) < size));
    let pointers = copied.filter(|cell| !matches!(cell.value, Value::Int(_) | Value::Float(_) | Value::Ratio(_)));
    for (offset, value) in Vec::from_iter(pointers.map(|cell| (cell.offset.clone(), cell.value.clone()))) {
        side.emit(path, Event::Store(&Pointer { offset, ..place.clone() }, &value));
    }
}

/// The value of a field of a struct that a library reads, by the names that lead to it.
pub(crate) fn member(path: &mut Path, whole: &Passed, names: &[&str]) -> Value {
    let Some((place, ty)) = member_place(path, whole, names) else { return Value::Unknown };
    let value = cells::load(path, &place, ty);
    path.resolve(value)
}

/// `whole` is the struct, or a pointer to it.
pub(crate) fn member_place(path: &mut Path, whole: &Passed, names: &[&str]) -> Option<(Pointer, Type)> {
    let mut ty = if whole.is_place() { whole.ty } else { path.unit.element(whole.ty)? };
    let mut place = choice::settle(path, &whole.value).as_pointer()?.clone();
    for name in names {
        let field = path.unit.field(path.unit.as_record(ty)?, (*name).into())?;
        (ty, place.offset) = (field.ty, place.offset.plus(&(field.offset as i64).into())?);
    }
    Some((Pointer { note: None, pointee: ty, ..place }, ty))
}
