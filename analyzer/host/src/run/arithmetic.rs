//! Arithmetic, comparison and conversion.

use super::{Passed, Side, pointers, ratios};
use crate::event::Event;
use crate::measure::{Int, Measure};
use crate::memory::choice;
use crate::path::Path;
use crate::value::{Choice, Value};
use cuda_lint_ir::{Binary, BinaryOp, is_comparison};
use cuda_lint_numbers::{Definition, Poly};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind, fold};
use std::rc::Rc;

/// A size is seldom made long before its allocation.
const MAX_PRODUCTS: usize = 16;

pub(super) fn binary<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    binary: &Binary,
    [left, right]: [&Passed; 2],
    span: Span,
) -> Value {
    let (op, ty, unit) = (binary.op, binary.common, path.unit);
    let holds_pointer = |side: &Passed| !path.targets(&side.value).is_empty();
    match (&left.value, &right.value) {
        (a, b) if is_comparison(op) => compare(path, op, a, b, ty),
        _ if op == BinaryOp::Sub && unit.is_pointer(left.ty) && unit.is_pointer(right.ty) => {
            pointers::distance(path, left, right)
        }
        (Value::Time(stop), Value::Time(start)) if op == BinaryOp::Sub => {
            side.emit(path, Event::Interval { start: *start, stop: *stop });
            Value::Unknown
        }
        (time @ Value::Time(_), _) | (_, time @ Value::Time(_)) if op != BinaryOp::Shl => time.clone(),
        (a, b) if holds_pointer(left) || holds_pointer(right) => match op {
            // An address that is held in an integer.
            BinaryOp::Add | BinaryOp::Sub if !holds_pointer(right) && unit.is_integer(left.ty) => {
                pointers::offset(path, side, left, right, op == BinaryOp::Sub, span)
            }
            BinaryOp::Add if !holds_pointer(left) && unit.is_integer(right.ty) => {
                pointers::offset(path, side, right, left, false, span)
            }
            // Printing it, or testing its alignment.
            BinaryOp::Shl | BinaryOp::Rem => {
                path.world.tests_addresses |= op == BinaryOp::Rem;
                Value::Unknown
            }
            _ => {
                path.world.tests_addresses = true;
                [a, b].into_iter().for_each(|value| path.escape(value));
                Value::Unknown
            }
        },
        (a @ Value::Float(_), b) | (a, b @ Value::Float(_)) => match (op, as_float(a).zip(as_float(b))) {
            (BinaryOp::Add, Some((a, b))) => Value::Float(a + b),
            (BinaryOp::Sub, Some((a, b))) => Value::Float(a - b),
            (BinaryOp::Mul, Some((a, b))) => Value::Float(a * b),
            (BinaryOp::Div, Some((a, b))) => Value::Float(a / b),
            _ => ratios::binary(op, &left.value, &right.value),
        },
        (a @ Value::Ratio(_), b) | (a, b @ Value::Ratio(_)) => ratios::binary(op, a, b),
        _ if matches!(unit.kind(ty), TypeKind::Float { .. }) => Value::Unknown,
        // An output stream, or a number whose width we do not know.
        _ if op == BinaryOp::Shl && left.ty == Type::UNKNOWN => Value::Unknown,
        (a, b) if a.as_int().is_none() && b.as_int().is_none() => Value::Unknown,
        (a, b) => {
            let [a, b] =
                [a, b].map(|value| value.as_int().cloned().unwrap_or_else(|| Int::plain(path.world.lost_number())));
            let result = on_integers(path, side, op, [&a, &b], ty);
            match (op, unit.kind(ty), result.as_int()) {
                (BinaryOp::Mul, TypeKind::Int { bytes: 4, .. }, Some(product)) => {
                    note_product(path, [&a.poly, &b.poly], &product.poly, span)
                }
                // A product of twos, whose size rests on the count alone.
                (BinaryOp::Shl, TypeKind::Int { bytes: 4, .. }, Some(power)) if b.poly.as_constant().is_none() => {
                    note_product(path, [&b.poly, &b.poly], &power.poly, span)
                }
                _ => {}
            }
            result
        }
    }
}

fn note_product(path: &mut Path, [a, b]: [&Poly; 2], product: &Poly, span: Span) {
    let factors = match (a.as_constant(), b.as_constant()) {
        (Some(a @ 1..), Some(b @ 1..)) if a.checked_mul(b) != product.as_constant() => None,
        (None, None) => Some([a.clone(), b.clone()]),
        _ => return,
    };
    let products = &mut path.world.narrow_products;
    products.truncate(MAX_PRODUCTS - 1);
    products.insert(0, (product.clone(), factors, span));
}

/// Keeps the conversion of an input between 64 bits and 32.
pub(super) fn note_width(path: &mut Path, value: &Value, types: [Type; 2], span: Span) {
    let Some(input) = value.as_int().and_then(|it| it.poly.as_sym()) else { return };
    let world = &mut path.world;
    match types.map(|ty| path.unit.kind(ty)) {
        _ if *world.numbers.definition(input) != Definition::Input => {}
        [TypeKind::Int { bytes: 8, .. }, TypeKind::Int { bytes: 4, .. }] => {
            world.cut_inputs.truncate(MAX_PRODUCTS - 1);
            world.cut_inputs.insert(0, (input, span));
        }
        [TypeKind::Int { bytes: ..=4, .. }, TypeKind::Int { bytes: 8, .. }] => _ = world.widened_inputs.insert(input),
        _ => {}
    }
}

fn on_integers<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    op: BinaryOp,
    [a, b]: [&Int; 2],
    ty: Type,
) -> Value {
    let is_negative = [a, b].iter().any(|int| int.poly.as_constant().is_some_and(|value| value < 0));
    if is_negative && ty == Type::SIZE && matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr) {
        return Value::Unknown;
    }
    for (count, size) in [(a, b), (b, a)] {
        if let (BinaryOp::Mul, Measure::SizeOf(of), true) = (op, &count.measure, size.measure.is_bytes())
            && of.factors > 0
        {
            side.emit(path, Event::ScaledAgain(&of.site));
        }
    }
    if op == BinaryOp::Mul && side.view() == cuda_lint_preprocess::View::Host {
        crate::padding::note_product(path, [&a.poly, &b.poly]);
    }
    let poly = path.world.numbers.binary(op, &a.poly, &b.poly);
    let poly = poly.as_constant().map_or(poly, |constant| path.unit.wrap(constant, ty).into());
    Value::Int(Int { poly, measure: Measure::of(op, a, b) })
}

/// How far apart two constants, or two pointers into one object, are.
pub(super) fn gap(a: &Value, b: &Value) -> Option<i64> {
    let (a, b) = match (a, b) {
        (Value::Pointer(a), Value::Pointer(b)) if a.object == b.object => {
            (a.offset.as_constant()?, b.offset.as_constant()?)
        }
        _ => (a.as_constant()?, b.as_constant()?),
    };
    b.checked_sub(a)?.checked_abs()
}

pub(super) fn compare(path: &mut Path, op: BinaryOp, a: &Value, b: &Value, common: Type) -> Value {
    let unit = path.unit;
    let unsigned = matches!(unit.kind(common), TypeKind::Int { signed: false, .. });
    let (x, y) = match (a, b) {
        (Value::Choice(_), other)
            if !matches!(other, Value::Choice(_)) && (a.as_int().is_none() || other.as_constant().is_some()) =>
        {
            let result = choice::map(path, a, &mut |path, side| compare(path, op, &side, b, common));
            return with_test(path, result, op, [a, b], unsigned);
        }
        (other, Value::Choice(_)) if other.as_constant().is_some() => {
            let result = choice::map(path, b, &mut |path, side| compare(path, op, a, &side, common));
            return with_test(path, result, op, [a, b], unsigned);
        }
        (Value::Pointer(x), Value::Pointer(y)) if x.object == y.object => (x.offset.clone(), y.offset.clone()),
        (Value::Pointer(x), Value::Pointer(y)) => {
            // A variable that has begun since the other object was met cannot be it.
            let (older, newer) = (path.object(x.object.min(y.object)), path.object(x.object.max(y.object)));
            let is_known = newer.distinct
                && (older.distinct || newer.space == cuda_lint_models::Space::Stack)
                && matches!(op, BinaryOp::Eq | BinaryOp::Ne);
            return if is_known { Value::int(i64::from(op == BinaryOp::Ne)) } else { Value::Unknown };
        }
        (Value::Pointer(_) | Value::Function(..), _) | (_, Value::Pointer(_) | Value::Function(..))
            if a.is_null() || b.is_null() =>
        {
            let Some(pair) = path.world.as_number(a).zip(path.world.as_number(b)) else { return Value::Unknown };
            pair
        }
        (Value::Float(_), _) | (_, Value::Float(_)) => {
            let order = as_float(a).zip(as_float(b)).and_then(|(x, y)| x.partial_cmp(&y));
            return order.and_then(|order| fold(op, order as i64, 0)).map_or(Value::Unknown, Value::int);
        }
        _ => match a.as_int().zip(b.as_int()) {
            Some((x, y)) => (x.poly.clone(), y.poly.clone()),
            None => return Value::Unknown,
        },
    };
    match (x.as_constant(), y.as_constant()) {
        (Some(x), Some(y)) => {
            let order =
                if unsigned { (unit.wrap(x, common) as u64).cmp(&(unit.wrap(y, common) as u64)) } else { x.cmp(&y) };
            fold(op, order as i64, 0).map_or(Value::Unknown, Value::int)
        }
        // It wraps round to a large number, which ranges do not model.
        (Some(constant), _) | (_, Some(constant)) if constant < 0 && unsigned => Value::Unknown,
        _ => x.minus(&y).map_or(Value::Unknown, |gap| Value::int(path.world.numbers.test(op, &gap, &path.state.facts))),
    }
}

/// Ties the comparison of a choice to the number that stands for that choice.
fn with_test(path: &mut Path, result: Value, op: BinaryOp, [a, b]: [&Value; 2], unsigned: bool) -> Value {
    let wraps = unsigned && [a, b].iter().any(|side| side.as_constant().is_some_and(|value| value < 0));
    let gap = a.as_int().zip(b.as_int()).and_then(|(a, b)| a.poly.minus(&b.poly)).filter(|_| !wraps);
    let (Value::Choice(choice), Some(gap)) = (&result, gap) else { return result };
    let number = Some(Int::plain(path.world.numbers.test(op, &gap, &path.state.facts)));
    Value::Choice(Rc::new(Choice { first: choice.first.clone(), second: choice.second.clone(), number, ..**choice }))
}

pub(super) fn cast(path: &mut Path, value: &Value, from: Type, to: Type) -> Value {
    let unit = path.unit;
    choice::map(path, value, &mut |path, value| match (value, unit.kind(to)) {
        (value @ (Value::Undefined | Value::Time(_)), _) => value,
        (value, TypeKind::Bool) => match path.world.as_number(&value) {
            Some(number) => Value::int(path.world.numbers.test(BinaryOp::Ne, &number, &path.state.facts)),
            None => Value::Unknown,
        },
        (Value::Pointer(pointer), TypeKind::Pointer(pointee)) => {
            Value::Pointer(pointers::cast(path, pointer, from, pointee))
        }
        (Value::Int(int), TypeKind::Int { bytes, .. }) => match int.poly.as_constant() {
            Some(constant) => Value::Int(Int { poly: unit.wrap(constant, to).into(), ..int }),
            None if bytes < 4 => Value::Unknown,
            None => Value::Int(int),
        },
        (value @ Value::Int(_), TypeKind::Float { .. }) => {
            value.as_constant().map_or_else(|| ratios::of_integer(&value), |constant| Value::Float(constant as f64))
        }
        (Value::Ratio(parts), TypeKind::Int { bytes: 4.., .. }) => ratios::truncated(path, &parts),
        (Value::Ratio(_), kind) if !matches!(kind, TypeKind::Float { .. }) => Value::Unknown,
        (Value::Float(value), TypeKind::Int { .. }) if value.abs() < 1e15 => {
            Value::Int(Int::mixed(unit.wrap(value as i64, to)))
        }
        (Value::Float(value), TypeKind::Float { bytes: 4 }) => Value::Float(f64::from(value as f32)),
        (Value::Float(_), TypeKind::Int { .. } | TypeKind::Pointer(_)) => Value::Unknown,
        (Value::Int(int), TypeKind::Pointer(_)) if int.poly.as_constant().is_none() => Value::Unknown,
        (value, _) => value,
    })
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(value) => Some(*value),
        other => other.as_constant().map(|value| value as f64),
    }
}
