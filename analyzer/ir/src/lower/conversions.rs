//! Reading places, converting values and binding references.

use super::builder::Builder;
use super::term::{Kind, Term};
use super::{calls, names, objects};
use crate::body::*;
use cuda_lint_preprocess::{Span, View, symbol};
use cuda_lint_sema::{Entity, Instance, Type, TypeKind};
use std::rc::Rc;

/// The value of a scalar, an array as a pointer, or the address of a class.
pub(super) fn read(b: &mut Builder, term: &Term) -> Operand {
    let (ty, span) = (term.ty(), term.span());
    match (&term.kind, b.unit.kind(ty)) {
        (Kind::Value, _) => term.operand,
        (Kind::List(items), _) => match &items[..] {
            [] => Term::int(0, Type::INT, span).operand,
            [(_, only)] => read(b, only),
            _ => {
                escape(b, term);
                term.operand
            }
        },
        (_, TypeKind::Array(element, _)) => b.compute(Op::Decay(term.operand), b.unit.pointer_to(element), span),
        (_, TypeKind::Record(_) | TypeKind::Void) => term.operand,
        _ => b.compute(Op::Load { place: term.operand, is_volatile: term.volatile & 1 != 0 }, ty, span),
    }
}

/// As [`read`], for a term that is used again.
pub(super) fn to_value(b: &mut Builder, term: &Term) -> Term {
    let is_array = matches!(b.unit.kind(term.ty()), TypeKind::Array(..));
    let volatile = if is_array { term.volatile << 1 } else { term.volatile & !1 };
    let origin = if term.in_memory() && !is_array { Some(term.operand) } else { term.origin };
    Term { volatile, origin, ..Term::value(read(b, term)) }
}

/// The term's value as a scalar of the given type.
pub(super) fn convert(b: &mut Builder, term: &Term, to: Type) -> Operand {
    if b.unit.as_record(term.ty()).is_some() && term.in_memory() {
        let converted = by_operator(b, term, to).and_then(|result| b.nested(|b| convert(b, &result, to)));
        return converted.or_else(|| by_toolkit(b, term, to)).unwrap_or_else(|| {
            escape(b, term);
            Term::unknown(to, term.span()).operand
        });
    }
    let value = read(b, term);
    match value.source {
        _ if value.ty == to => value,
        Source::Int(constant) if b.unit.is_integer(to) => Term::int(b.unit.wrap(constant, to), to, value.span).operand,
        Source::Int(_) if b.unit.is_pointer(to) => value.with_type(to),
        Source::Unknown => value.with_type(to),
        _ if b.unit.is_unresolved(to) || b.unit.is_callable(to) => value.with_type(to),
        _ => b.compute(Op::Cast(value), to, value.span),
    }
}

/// Whether this is device code, and the type `half`, `float4` or their like.
pub(super) fn is_device_value(b: &Builder, ty: Type) -> bool {
    b.view == View::Device && b.unit.as_record(ty).is_some_and(|it| b.unit.is_model(it) && b.unit.is_trivial(it))
}

/// Such types convert through operators in headers that we do not read.
fn by_toolkit(b: &mut Builder, object: &Term, to: Type) -> Option<Operand> {
    is_device_value(b, object.ty()).then_some(())?;
    let callee = Unseen { is_standard: true, ..calls::plain(symbol!("operator"), UnseenKind::Operator) };
    Some(calls::emit(b, Callee::Unseen(callee), None, vec![Argument::place(object.operand)], to, object.span()))
}

fn conversion_operators<'p>(b: &Builder<'_, 'p>, ty: Type) -> Vec<Rc<Instance<'p>>> {
    match b.unit.as_record(ty).and_then(|record| b.unit.member(record, symbol!("operator"))) {
        Some(Entity::Functions(all, _)) => all.iter().map(|it| b.unit.generic_instance(*it)).collect(),
        _ => Vec::new(),
    }
}

/// The result of the class's conversion operator that suits `to`.
pub(super) fn by_operator(b: &mut Builder, object: &Term, to: Type) -> Option<Term> {
    let all = conversion_operators(b, object.ty());
    let gives = |it: &Rc<Instance>| b.unit.decay(it.result);
    let is_alike = |it: &&Rc<Instance>| {
        b.unit.as_record(gives(it)).or(b.unit.as_record(to)).is_none()
            && (b.unit.is_pointer(gives(it)) || !b.unit.is_pointer(to))
    };
    let mut alike = all.iter().filter(is_alike);
    let only = alike.next().filter(|first| alike.all(|other| gives(other) == gives(first)));
    let chosen = all.iter().find(|it| gives(it) == to).or(only)?.clone();
    Some(calls::invoke(b, &chosen, Some(object.as_place()), Vec::new(), object.span()))
}

/// A class that converts to a pointer or a number, as that; any other as an unknown value.
pub(super) fn as_scalar(b: &mut Builder, term: Term) -> Term {
    if b.unit.as_record(term.ty()).is_none() {
        return term;
    }
    let results = conversion_operators(b, term.ty()).into_iter().map(|it| b.unit.decay(it.result));
    let ty = results.into_iter().find(|ty| b.unit.as_record(*ty).is_none() && *ty != Type::BOOL);
    if let Some(value) = ty.map(|ty| convert(b, &term, ty)).or_else(|| by_toolkit(b, &term, Type::UNKNOWN)) {
        return Term::value(value);
    }
    if b.view == View::Host {
        escape(b, &term);
    }
    Term::unknown(Type::UNKNOWN, term.span())
}

pub(super) fn cast(b: &mut Builder, term: Term, to: Type, span: Span) -> Term {
    match b.unit.kind(to) {
        TypeKind::Void => Term::unknown(to, span),
        TypeKind::Reference(referent) | TypeKind::RvalueReference(referent) => {
            let kind = if matches!(b.unit.kind(to), TypeKind::Reference(_)) { Kind::Place } else { Kind::Expiring };
            let place = match term.in_memory() {
                true if referent == Type::UNKNOWN => term,
                true => names::as_base(b, &term, referent),
                false => bind_reference(b, referent, term),
            };
            Term { kind, ..place.at(span) }
        }
        TypeKind::Unknown | TypeKind::Opaque(_) if let Kind::List(items) = &term.kind => {
            calls::unseen_constructor(b, to, items.iter().map(|(_, item)| item.clone()).collect(), span)
        }
        TypeKind::Record(_) if term.ty() == to && matches!(term.kind, Kind::Temporary(_)) => term.at(span),
        TypeKind::Record(_) | TypeKind::Array(..) => {
            let made = b.scratch(to, span);
            objects::initialize(b, &made.1, term);
            b.temporary(made)
        }
        _ => {
            let is_variable = term.in_memory() && !b.unit.is_aggregate(term.ty());
            let origin = if is_variable { Some(term.operand) } else { term.origin };
            Term { origin, ..Term::value(Operand { span, ..convert(b, &term, to) }) }
        }
    }
}

/// The place that a reference to `referent` is bound to: the source itself, or a temporary.
pub(super) fn bind_reference(b: &mut Builder, referent: Type, source: Term) -> Term {
    let (unit, ty) = (b.unit, source.ty());
    let is_direct = match unit.as_record(referent).zip(unit.as_record(ty)) {
        _ if !source.in_memory() => false,
        Some((wanted, given)) => {
            unit.base_offset(given, wanted).is_some() || unit.record(wanted).name == unit.record(given).name
        }
        None if unit.is_unresolved(referent) => return source,
        None => {
            let is_same_kind = std::mem::discriminant(&unit.kind(referent)) == std::mem::discriminant(&unit.kind(ty));
            unit.is_unresolved(ty)
                || (is_same_kind && (unit.room_of(referent) == unit.room_of(ty) || unit.element(referent).is_some()))
        }
    };
    if is_direct {
        let base = names::as_base(b, &source, referent);
        return Term { kind: source.kind, ..base };
    }
    let made = b.scratch(if referent == Type::UNKNOWN { unit.decay(ty) } else { referent }, source.span());
    objects::initialize(b, &made.1, source);
    b.temporary(made)
}

/// The term as something in memory.
pub(super) fn materialize(b: &mut Builder, term: Term) -> Term {
    if term.in_memory() { term } else { bind_reference(b, Type::UNKNOWN, term) }
}

/// A term as code that is not followed gets it. A list gives its items.
pub(super) fn as_written(b: &mut Builder, term: &Term, into: &mut Vec<Argument>) {
    let passing = match (&term.kind, b.unit.kind(term.ty())) {
        (Kind::List(items), _) => return items.iter().for_each(|(_, item)| as_written(b, item, into)),
        (Kind::Value, _) | (_, TypeKind::Array(..)) => {
            return into.push(Argument { origin: term.origin, ..Argument::value(read(b, term)) });
        }
        (Kind::Place | Kind::Forwardable, _) => Passing::Place,
        _ => Passing::Expiring,
    };
    into.push(Argument { passing, ..Argument::value(term.operand) });
}

pub(super) fn escape(b: &mut Builder, term: &Term) {
    let mut args = Vec::new();
    as_written(b, term, &mut args);
    for arg in args.into_iter().filter(|arg| matches!(arg.operand.source, Source::Register(_) | Source::Local(_))) {
        b.emit(Op::Escape(arg), term.span());
    }
}

pub(super) fn forget(b: &mut Builder, term: &Term) {
    if term.in_memory() {
        b.emit(Op::Forget(term.operand), term.span());
    }
}
