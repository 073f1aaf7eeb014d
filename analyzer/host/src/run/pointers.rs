//! Making pointers from others.

use super::{Passed, Side};
use crate::event::Event;
use crate::measure::{Int, Measure};
use crate::memory::{cells, choice};
use crate::path::Path;
use crate::value::{AddressOf, Note, Pointer, Scaled, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Space;
use cuda_lint_preprocess::{Span, Symbol, View};
use cuda_lint_sema::Type;
use std::rc::Rc;

/// Members of a type that we cannot see are kept this far into its object, at a place chosen by their name.
pub(super) const UNSEEN_MEMBERS: i64 = 1 << 46;

fn map(path: &mut Path, value: &Value, change: &mut dyn FnMut(&mut Path, Pointer) -> Pointer) -> Value {
    choice::map(path, value, &mut |path, value| match value {
        Value::Pointer(pointer) => Value::Pointer(change(path, pointer)),
        other => other,
    })
}

/// A value as it is read from a place of this type.
pub(super) fn as_type(path: &mut Path, value: Value, ty: Type) -> Value {
    match value {
        Value::Pointer(pointer) if let Some(pointee) = path.unit.element(ty) => {
            Value::Pointer(retype(path, pointer, pointee))
        }
        value => value,
    }
}

fn retype(path: &mut Path, pointer: Pointer, pointee: Type) -> Pointer {
    if pointee == Type::VOID {
        return pointer;
    }
    // An allocation holds whatever it is first used as.
    let object = path.world.object_mut(pointer.object);
    if object.ty == Type::VOID {
        object.ty = pointee;
    }
    Pointer { pointee, ..pointer }
}

/// The place at a constant distance from another.
pub(crate) fn part(path: &mut Path, whole: &Value, distance: i64, ty: Type) -> Value {
    choice::map(path, whole, &mut |path, value| match value {
        Value::Pointer(pointer) => {
            let offset = path.world.numbers.binary(BinaryOp::Add, &pointer.offset, &distance.into());
            let note = pointer.note.filter(|note| !matches!(**note, Note::AddressOf(_)));
            Value::Pointer(Pointer { offset, pointee: ty, note, ..pointer })
        }
        _ => Value::Unknown,
    })
}

pub(super) fn unseen_member(path: &mut Path, whole: Value, name: Symbol) -> Value {
    let slot = name.bytes().fold(0, |hash, byte| (hash * 131 + i64::from(byte)) % 1_000_003);
    let member = part(path, &whole, UNSEEN_MEMBERS + 64 * slot, Type::UNKNOWN);
    // It may be an array, through which the object itself is written.
    if let Some(place) = whole.as_pointer().filter(|it| path.object(it.object).space.is_cuda()) {
        path.mark(place.object, |usage| usage.written = true);
    }
    if let (Value::Pointer(place), true) = (&member, cuda_lint_models::tells_pageable_access(&name)) {
        let answer = super::library::pageable_access(path);
        cells::store(path, place, Type::INT, answer);
    }
    member
}

/// An array as the pointer to its first element.
pub(crate) fn decay(path: &mut Path, array: &Passed) -> Value {
    let unit = path.unit;
    let (element, room) = (unit.element(array.ty).unwrap_or(Type::UNKNOWN), unit.room_of(array.ty) as i64);
    map(path, &array.value, &mut |path, pointer| {
        let holder = unit.innermost_element(path.object(pointer.object).ty);
        let is_member = unit.as_record(holder).is_some() && holder != unit.innermost_element(element);
        let window = pointer.offset.as_constant().filter(|_| is_member && pointer.note.is_none());
        let note = window.map(|start| Rc::new(Note::Window(start, start.saturating_add(room)))).or(pointer.note);
        Pointer { pointee: element, note, ..pointer }
    })
}

pub(super) fn address_of(path: &mut Path, place: &Passed, element: bool, span: Span) -> Value {
    let note =
        Rc::new(Note::AddressOf(AddressOf { site: path.site(span), operand: place.span, ty: place.ty, element }));
    let is_pointer = path.unit.is_pointer(place.ty);
    map(path, &place.value, &mut |_, pointer| {
        let keeps = pointer.scaled().is_some() || (!is_pointer && (pointer.note.is_some() || element));
        Pointer { pointee: place.ty, note: if keeps { pointer.note } else { Some(note.clone()) }, ..pointer }
    })
}

/// A pointer plus or minus a number of elements; or of bytes, for an address that is held in an integer.
pub(super) fn offset<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    base: &Passed,
    count: &Passed,
    subtracts: bool,
    span: Span,
) -> Value {
    let element = path.unit.element(base.ty).unwrap_or(Type::CHAR);
    let mut steps = count.value.as_int().cloned().unwrap_or_else(|| Int::plain(path.world.lost_number()));
    let each = path.world.size_of(element);
    let bytes = path.world.numbers.binary(BinaryOp::Mul, &steps.poly, &each);
    let is_wide = each.as_constant() != Some(1) && side.view() == View::Host;
    if let (Value::Pointer(pointer), Measure::Plain, None, true) =
        (&base.value, &steps.measure, steps.poly.as_constant(), is_wide)
    {
        if !path.object(pointer.object).distinct && side.counts_bytes(path, &steps.poly) {
            steps.measure = Measure::Bytes;
        } else if path.object(pointer.object).space != Space::Stack {
            let site = path.site(span);
            side.emit(path, Event::Offset { object: pointer.object, count: &steps, element, site: &site });
        }
    }
    let scaled = (is_wide && steps.measure.is_bytes()).then(|| {
        Rc::new(Note::Scaled(Scaled { site: path.site(span), offset_span: count.span, bytes: steps, element }))
    });
    let (op, stays) = (if subtracts { BinaryOp::Sub } else { BinaryOp::Add }, bytes.as_constant() == Some(0));
    choice::map(path, &base.value, &mut |path, value| match value {
        Value::Pointer(pointer) => {
            let offset = path.world.numbers.binary(op, &pointer.offset, &bytes);
            let note = scaled.clone().or(pointer.note.filter(|note| stays || !matches!(**note, Note::AddressOf(_))));
            Value::Pointer(Pointer { offset, note, ..pointer })
        }
        value if stays || matches!(value, Value::Undefined) => value,
        _ => Value::Unknown,
    })
}

pub(super) fn distance(path: &mut Path, left: &Passed, right: &Passed) -> Value {
    match (&left.value, &right.value) {
        (Value::Pointer(a), Value::Pointer(b)) if a.object == b.object => {
            let each = path.world.size_of(path.unit.element(left.ty).unwrap_or(Type::UNKNOWN));
            let bytes = path.world.numbers.binary(BinaryOp::Sub, &a.offset, &b.offset);
            Value::Int(Int::mixed(path.world.numbers.binary(BinaryOp::Div, &bytes, &each)))
        }
        (a, b) if a.is_null() && b.is_null() => Value::int(0),
        _ => Value::Unknown,
    }
}

/// A pointer to a class moves to or from its base.
pub(super) fn cast(path: &mut Path, mut pointer: Pointer, from: Type, pointee: Type) -> Pointer {
    let unit = path.unit;
    if let Some((old, new)) = unit.element(from).and_then(|ty| unit.as_record(ty)).zip(unit.as_record(pointee)) {
        let up = unit.base_offset(old, new).map(|offset| offset as i64);
        let shift = up.or_else(|| unit.base_offset(new, old).map(|offset| -(offset as i64)));
        pointer.offset = path.world.numbers.binary(BinaryOp::Add, &pointer.offset, &shift.unwrap_or(0).into());
    }
    retype(path, pointer, pointee)
}
