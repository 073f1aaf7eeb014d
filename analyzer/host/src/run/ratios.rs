//! Floating-point numbers that are made from integers alone, as in `ceil(n / 256.0)`.

use crate::measure::{Int, Measure};
use crate::path::Path;
use crate::value::Value;
use cuda_lint_ir::BinaryOp;
use cuda_lint_numbers::Poly;
use std::rc::Rc;

/// A constant with a finer fraction than this is no part of a size.
const MAX_HALVINGS: u32 = 10;

/// The dividend and the divisor.
fn parts(value: &Value) -> Option<[Poly; 2]> {
    match value {
        Value::Ratio(parts) => Some((**parts).clone()),
        Value::Float(number) => (0..=MAX_HALVINGS).find_map(|bits| {
            let whole = number * f64::from(1 << bits);
            (whole.fract() == 0.0 && whole.abs() < 1e9).then(|| [(whole as i64).into(), (1 << bits).into()])
        }),
        _ => value.as_int().filter(|it| matches!(it.measure, Measure::Plain)).map(|it| [it.poly.clone(), 1.into()]),
    }
}

fn ratio(parts: Option<[Poly; 2]>) -> Value {
    let is_sound = |[_, divisor]: &[Poly; 2]| divisor.grows();
    parts.filter(is_sound).map_or(Value::Unknown, |parts| Value::Ratio(Rc::new(parts)))
}

pub(super) fn of_integer(value: &Value) -> Value {
    ratio(parts(value))
}

pub(super) fn binary(op: BinaryOp, a: &Value, b: &Value) -> Value {
    ratio(parts(a).zip(parts(b)).and_then(|([a, under_a], [b, under_b])| match op {
        BinaryOp::Mul => Some([a.times(&b)?, under_a.times(&under_b)?]),
        BinaryOp::Div => Some([a.times(&under_b)?, under_a.times(&b)?]),
        BinaryOp::Add => Some([a.times(&under_b)?.plus(&b.times(&under_a)?)?, under_a.times(&under_b)?]),
        BinaryOp::Sub => Some([a.times(&under_b)?.minus(&b.times(&under_a)?)?, under_a.times(&under_b)?]),
        _ => None,
    }))
}

/// `ceil` or `floor` of a size.
pub(super) fn rounded(path: &mut Path, value: &Value, is_up: bool) -> Value {
    ratio(parts(value).and_then(|[dividend, divisor]| {
        let dividend = if is_up { dividend.plus(&divisor)?.minus(&1.into())? } else { dividend };
        Some([path.world.numbers.binary(BinaryOp::Div, &dividend, &divisor), 1.into()])
    }))
}

pub(super) fn truncated(path: &mut Path, [dividend, divisor]: &[Poly; 2]) -> Value {
    Value::Int(Int::mixed(path.world.numbers.binary(BinaryOp::Div, dividend, divisor)))
}
