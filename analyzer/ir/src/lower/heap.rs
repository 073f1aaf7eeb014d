//! `new` and `delete`.

use super::builder::Builder;
use super::expressions::{self, arguments, lower};
use super::term::Term;
use super::{calls, conversions, objects, operators, special};
use crate::body::*;
use crate::program::Special;
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, New};

pub(super) fn new<'p>(b: &mut Builder<'_, 'p>, new: &'p New, span: Span) -> Term {
    let (unit, ty) = (b.unit, b.unit.resolve_type(&new.ty, b.scope));
    let (placement, pointer) = (arguments(b, &new.placement), unit.pointer_to(ty));
    let count = new.count.as_ref().map(|count| Term::value(expressions::scalar(b, count)));
    let args = new.args.as_ref().map(|args| arguments(b, args));
    let address = match &placement[..] {
        [at] if unit.is_pointer(unit.decay(at.ty())) => conversions::convert(b, at, pointer),
        _ if has_own_operator(b, ty, ["operatornew", "operatornew[]"])
            || placement.iter().any(|other| other.ty() != Type::UNKNOWN) =>
        {
            let callee = Unseen { is_standard: true, ..calls::plain(symbol!("operatornew"), UnseenKind::Function) };
            calls::emit(b, Callee::Unseen(callee), None, Vec::new(), pointer, span)
        }
        _ => {
            let each = expressions::size_of(b, ty, span);
            let bytes =
                count.clone().map_or(each.clone(), |count| operators::binary(b, BinaryOp::Mul, count, each, span));
            b.compute(Op::New { bytes: bytes.operand, is_array: count.is_some() }, pointer, span)
        }
    };
    let length = count.map(|count| count.operand.as_int().and_then(|count| u64::try_from(count).ok()));
    let place = Term::place(address.with_type(length.map_or(ty, |length| unit.intern(TypeKind::Array(ty, length)))));
    let is_aggregate = unit.as_record(ty).is_some_and(|record| unit.constructors(record).is_none());
    match args {
        args if length.is_some() && (args.is_some() || !unit.is_plain_data(ty) || unit.is_unresolved(ty)) => {
            args.iter().flatten().for_each(|arg| conversions::escape(b, arg));
            conversions::forget(b, &place);
            if !unit.is_plain_data(ty) && length.flatten().is_some() {
                objects::default_initialize(b, &place, false);
            }
        }
        Some(args) if is_aggregate && args.first().is_some_and(|first| first.ty() != ty) => {
            objects::initialize(b, &place, Term::list(args, span))
        }
        Some(args) => objects::construct(b, &place, args),
        None if unit.is_unresolved(ty) => conversions::forget(b, &place),
        None => objects::default_initialize(b, &place, false),
    }
    Term::value(address)
}

/// Whether a class has, or may have, one of these.
fn has_own_operator(b: &Builder, ty: Type, names: [&str; 2]) -> bool {
    let declares = |record| names.iter().any(|name| b.unit.member(record, (*name).into()).is_some());
    b.unit.as_record(ty).is_some_and(|record| declares(record) || !b.unit.layout_is_known(ty))
}

pub(super) fn delete<'p>(b: &mut Builder<'_, 'p>, is_array: bool, expr: &'p Expr, span: Span) -> Term {
    let (operand, done) = (lower(b, expr), Term::unknown(Type::VOID, span));
    let ty = b.unit.element(operand.ty()).unwrap_or(Type::UNKNOWN);
    if !b.unit.is_pointer(operand.ty()) || has_own_operator(b, ty, ["operatordelete", "operatordelete[]"]) {
        calls::unseen(b, calls::plain(symbol!("operatordelete"), UnseenKind::Function), None, vec![operand], span);
        return done;
    }
    let pointer = conversions::read(b, &operand);
    let object = Term::place(Operand { ty, span, ..pointer });
    if (is_array && !b.unit.is_plain_data(ty)) || b.unit.is_unresolved(ty) {
        conversions::forget(b, &object.with_type(b.unit.intern(TypeKind::Array(ty, None))));
    } else if b.unit.as_record(ty).is_some_and(|record| b.unit.layout(record).polymorphic) {
        let destructor = b.program.special(Special::Destroy, ty, span);
        calls::emit(b, Callee::Virtual(destructor), Some(object.operand), Vec::new(), Type::VOID, span);
    } else {
        special::destroy(b, &object);
    }
    b.emit(Op::Delete { pointer, is_array }, span);
    done
}
