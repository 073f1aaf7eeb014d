//! The built-in operators, and the way to overloaded ones.

use super::builder::Builder;
use super::conversions::{self, read, to_value};
use super::term::{Kind, Term};
use super::{calls, special};
use crate::body::*;
use cuda_lint_preprocess::{Span, View, symbol};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, UnaryOp};

pub(super) fn unary(b: &mut Builder, op: UnaryOp, operand: Term, span: Span) -> Term {
    let int = |value: i64| Term::int(value, Type::INT, span);
    let is_class = b.unit.as_record(operand.ty()).is_some();
    match op {
        UnaryOp::Deref => dereference(b, operand, span),
        UnaryOp::Not if is_class => {
            let truth = Term::value(conversions::convert(b, &operand, Type::BOOL));
            binary(b, BinaryOp::Eq, truth, int(0), span)
        }
        UnaryOp::Not => binary(b, BinaryOp::Eq, operand, int(0), span),
        UnaryOp::Plus | UnaryOp::AddressOf => operand,
        UnaryOp::Neg if is_class => calls::overloaded(b, symbol!("operator-"), vec![operand], span),
        UnaryOp::Neg => match (&operand.kind, operand.operand.source) {
            (Kind::Value, Source::Float(value)) => {
                Term::value(Operand { source: Source::Float(-value), span, ..operand.operand })
            }
            _ => binary(b, BinaryOp::Sub, int(0), operand, span),
        },
        UnaryOp::BitNot => binary(b, BinaryOp::BitXor, operand, int(-1), span),
        UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec => {
            let (rises, after) =
                (matches!(op, UnaryOp::PreInc | UnaryOp::PostInc), matches!(op, UnaryOp::PostInc | UnaryOp::PostDec));
            if is_class {
                let name = if rises { symbol!("operator++") } else { symbol!("operator--") };
                return calls::overloaded(b, name, [operand].into_iter().chain(after.then(|| int(0))).collect(), span);
            }
            if !operand.in_memory() {
                return Term::unknown(operand.ty(), span);
            }
            let old = update(b, if rises { BinaryOp::Add } else { BinaryOp::Sub }, &operand, int(1), span);
            if after { old } else { operand }
        }
    }
}

/// `target op= source`; returns the old value.
fn update(b: &mut Builder, op: BinaryOp, target: &Term, source: Term, span: Span) -> Term {
    let old = to_value(b, target);
    let new = binary(b, op, old.clone(), source, span);
    let value = conversions::convert(b, &new, target.ty());
    b.emit(Op::Store { place: target.operand, value, update: Some(op), is_volatile: target.volatile & 1 != 0 }, span);
    old
}

pub(super) fn assign(b: &mut Builder, op: Option<BinaryOp>, target: Term, source: Term, span: Span) -> Term {
    match op {
        _ if !target.in_memory() => conversions::escape(b, &source),
        Some(op) if b.unit.as_record(target.ty()).is_some() => {
            let operands = vec![target.clone(), source];
            if let Some(result) = calls::operator(b, op.assigning_function(), &operands, span) {
                return result;
            }
            // The arithmetic of `half` and its like is in headers that we do not read.
            let result = calls::unseen_operator(b, op.assigning_function(), operands, span);
            return if b.unit.is_plain_data(target.ty()) { target } else { result };
        }
        Some(op) => drop(update(b, op, &target, source, span)),
        None => special::assign(b, &target, source, span),
    }
    target
}

pub(super) fn binary(b: &mut Builder, op: BinaryOp, left: Term, right: Term, span: Span) -> Term {
    let unit = b.unit;
    let may_be_stream = unit.is_unresolved(left.ty()) && b.view == View::Host;
    if op == BinaryOp::Shr && may_be_stream && right.is_lvalue() {
        match unit.is_aggregate(right.ty()) || unit.is_unresolved(right.ty()) {
            true => conversions::forget(b, &right),
            false => special::assign(b, &right, Term::unknown(right.ty(), span), span),
        }
        return Term::unknown(Type::UNKNOWN, span);
    }
    if unit.is_callable(right.ty()) && unit.is_unresolved(left.ty()) {
        // An operator that we cannot see takes a closure, as in `Defer{} + [&] {…}`.
        conversions::escape(b, &right);
    }
    if unit.as_record(left.ty()).or(unit.as_record(right.ty())).is_some() {
        return on_classes(b, op, [left, right], may_be_stream, span);
    }
    let (left, right) = (to_value(b, &left), to_value(b, &right));
    match (op, unit.is_pointer(left.ty()), unit.is_pointer(right.ty())) {
        (BinaryOp::Add | BinaryOp::Sub, true, false) => {
            offset(b, &left, right.operand, op == BinaryOp::Sub, None, span)
        }
        (BinaryOp::Add, false, true) => offset(b, &right, left.operand, false, None, span),
        (_, points, _) => {
            let binary = comparison(b, op, left.operand, right.operand);
            let integers = [&left, &right].map(|side| side.operand.as_int().filter(|_| unit.is_integer(side.ty())));
            if let [Some(x), Some(y)] = integers
                && let Some((value, ty)) = unit.fold(op, (x, left.ty()), (y, right.ty()))
            {
                return Term::int(value, ty, span);
            }
            let ty = if is_comparison(op) {
                Type::BOOL
            } else if points {
                Type::LONG
            } else {
                binary.common
            };
            Term::value(b.compute(Op::Binary(binary), ty, span))
        }
    }
}

pub(super) fn comparison(b: &Builder, op: BinaryOp, left: Operand, right: Operand) -> Binary {
    let other = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) { Type::INT } else { right.ty };
    Binary { op, left, right, common: b.unit.common_type(left.ty, other) }
}

fn on_classes(b: &mut Builder, op: BinaryOp, operands: [Term; 2], may_be_stream: bool, span: Span) -> Term {
    if op == BinaryOp::Shl && may_be_stream {
        return Term::unknown(Type::UNKNOWN, span);
    }
    if let Some(result) = calls::operator(b, op.function(), &operands, span) {
        return result;
    }
    let converts =
        |term: &Term| b.unit.as_record(term.ty()).is_none_or(|it| b.unit.member(it, symbol!("operator")).is_some());
    if !operands.iter().all(converts) {
        return calls::unseen_operator(b, op.function(), operands.into(), span);
    }
    let [left, right] = operands.map(|operand| conversions::as_scalar(b, operand));
    binary(b, op, left, right, span)
}

fn offset(b: &mut Builder, pointer: &Term, count: Operand, subtracts: bool, length: Option<u64>, span: Span) -> Term {
    let moved = b.compute(Op::Offset { pointer: pointer.operand, count, subtracts, length }, pointer.ty(), span);
    Term { volatile: pointer.volatile, ..Term::value(moved) }
}

pub(super) fn index(b: &mut Builder, base: Term, index: Term, span: Span) -> Term {
    let length = match b.unit.kind(base.ty()) {
        TypeKind::Pointer(_) => None,
        TypeKind::Array(_, length) => length,
        TypeKind::Record(record) if b.unit.member(record, symbol!("operator[]")).is_some() => {
            return calls::overloaded(b, symbol!("operator[]"), vec![base, index], span);
        }
        TypeKind::Record(_) if let Some(pointer) = conversions::by_operator(b, &base, Type::VOID_POINTER) => {
            return b
                .nested(|b| self::index(b, pointer, index, span))
                .unwrap_or(Term::unknown_place(Type::UNKNOWN, span));
        }
        _ => {
            let index = if b.unit.is_aggregate(index.ty()) { index } else { to_value(b, &index) };
            return calls::unseen_operator(b, symbol!("operator[]"), vec![base, index], span);
        }
    };
    let (pointer, index) = (to_value(b, &base), conversions::as_scalar(b, index));
    let count = read(b, &index);
    let element = offset(b, &pointer, count, false, length, span);
    dereference(b, element, span)
}

pub(super) fn dereference(b: &mut Builder, pointer: Term, span: Span) -> Term {
    if b.unit.is_callable(pointer.ty()) {
        return pointer;
    }
    let Some(element) = b.unit.element(pointer.ty()) else {
        return match b.unit.as_record(pointer.ty()) {
            Some(_) => calls::overloaded(b, symbol!("operator*"), vec![pointer], span),
            None => calls::unseen_operator(b, symbol!("operator*"), vec![pointer], span),
        };
    };
    let address = to_value(b, &pointer);
    Term { volatile: address.volatile >> 1, ..Term::place(Operand { ty: element, span, ..address.operand }) }
}

pub(super) fn address_of(b: &mut Builder, place: Term, is_element: bool, span: Span) -> Term {
    if place.ty() == Type::FUNCTION && !place.in_memory() {
        return place;
    }
    if let Some(result) = calls::method(b, &place, symbol!("operator&"), Vec::new(), span) {
        return result;
    }
    let pointer = b.unit.intern(TypeKind::Pointer(place.ty()));
    if place.ty() == Type::UNKNOWN && !place.in_memory() {
        return Term::unknown(pointer, span);
    }
    let place = conversions::materialize(b, place);
    Term {
        volatile: place.volatile << 1,
        ..Term::value(b.compute(Op::AddressOf { place: place.operand, is_element }, pointer, span))
    }
}
