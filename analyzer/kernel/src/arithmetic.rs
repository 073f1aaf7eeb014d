//! Operators and conversions on scalars.

use crate::lanes::Lanes;
use crate::machine::Machine;
use crate::value::{Form, Taint, Value, identity};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, UnaryOp};

/// Beyond any object, and far enough from the end of `i64` to add sizes to.
const MAX_OFFSET: i64 = 1 << 56;

pub fn is_comparison(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge)
}

/// How an integer type holds a number.
#[derive(Clone, Copy)]
struct Width {
    spare: u32,
    signed: bool,
}

impl Width {
    #[inline]
    fn wrap(self, value: i64) -> i64 {
        let high = value << self.spare;
        if self.signed { high >> self.spare } else { (high as u64 >> self.spare) as i64 }
    }

    /// Orders the numbers of the type as `i64` is ordered.
    #[inline]
    fn rank(self, value: i64) -> i64 {
        if self.signed { value << self.spare } else { (value << self.spare) ^ i64::MIN }
    }
}

fn compute(op: BinaryOp, a: &Lanes, b: &Lanes, w: Width) -> Lanes {
    let divide = |a: i64, b: i64| match w.signed {
        true => w.wrap(a).checked_div(w.wrap(b)).unwrap_or(0),
        false => (w.wrap(a) as u64).checked_div(w.wrap(b) as u64).unwrap_or(0) as i64,
    };
    let fits = |value: i64| w.wrap(value) == value && (w.signed || value >= 0);
    let power = match b {
        Lanes::Same(b) if *b > 0 && b.count_ones() == 1 && matches!(op, BinaryOp::Div | BinaryOp::Rem) => {
            Some(*b).filter(|_| a.hull().0 >= 0)
        }
        _ => None,
    };
    match (op, power) {
        (BinaryOp::Div, Some(power)) => a.map(|a| a >> power.trailing_zeros()),
        (BinaryOp::Rem, Some(power)) => a.map(|a| a & (power - 1)),
        (BinaryOp::Add, _) => a.plus_times(b, 1, |sum| w.wrap(sum)),
        (BinaryOp::Sub, _) => a.plus_times(b, -1, |sum| w.wrap(sum)),
        (BinaryOp::Mul, _) => match (a, b) {
            (Lanes::Same(factor), other) | (other, Lanes::Same(factor)) => {
                Lanes::Same(0).plus_times(other, *factor, |product| w.wrap(product))
            }
            _ => a.zip(b, |a, b| w.wrap(a.wrapping_mul(b))),
        },
        (BinaryOp::Div, _) => a.zip(b, divide),
        (BinaryOp::Rem, _) => a.zip(b, |a, b| w.wrap(a.wrapping_sub(divide(a, b).wrapping_mul(b)))),
        (BinaryOp::Shl, _) => a.zip(b, |a, b| w.wrap(a << (b & 63))),
        (BinaryOp::Shr, _) if w.signed => a.zip(b, |a, b| a >> (b & 63)),
        (BinaryOp::Shr, _) => a.zip(b, |a, b| (a as u64 >> (b & 63)) as i64),
        (BinaryOp::BitAnd, _) => a.zip(b, |a, b| w.wrap(a & b)),
        (BinaryOp::BitOr, _) => a.zip(b, |a, b| w.wrap(a | b)),
        (BinaryOp::BitXor, _) => a.zip(b, |a, b| w.wrap(a ^ b)),
        (BinaryOp::And, _) => a.zip(b, |a, b| i64::from(a != 0 && b != 0)),
        (BinaryOp::Or, _) => a.zip(b, |a, b| i64::from(a != 0 || b != 0)),
        (BinaryOp::Eq, _) => a.ordered(b, fits, |a, b| w.rank(a) == w.rank(b)),
        (BinaryOp::Ne, _) => a.ordered(b, fits, |a, b| w.rank(a) != w.rank(b)),
        (BinaryOp::Lt, _) => a.ordered(b, fits, |a, b| w.rank(a) < w.rank(b)),
        (BinaryOp::Le, _) => a.ordered(b, fits, |a, b| w.rank(a) <= w.rank(b)),
        (BinaryOp::Gt, _) => a.ordered(b, fits, |a, b| w.rank(a) > w.rank(b)),
        (BinaryOp::Ge, _) => a.ordered(b, fits, |a, b| w.rank(a) >= w.rank(b)),
        (BinaryOp::Comma, _) => b.clone(),
    }
}

/// The known part of a sum whose rest is each thread's data.
fn known_part(value: &Value) -> Option<Lanes> {
    match value.form {
        Form::Exact | Form::Partial => Some(value.lanes.clone()),
        Form::Unknown if value.is_data() && value.taint.contains(Taint::VARIES) => Some(Lanes::Same(0)),
        _ => None,
    }
}

impl Machine<'_, '_> {
    fn width(&self, ty: Type) -> Width {
        match self.unit.kind(ty) {
            TypeKind::Int { bytes, signed } => Width { spare: 64 - 8 * u32::from(bytes.clamp(1, 8)), signed },
            _ => Width { spare: 0, signed: true },
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value, span: Span) -> Value {
        let (a_points, b_points) = (self.unit.is_pointer(a.ty), self.unit.is_pointer(b.ty));
        match op {
            BinaryOp::Add if a_points => return self.advance(a, b, 1),
            BinaryOp::Add if b_points => return self.advance(b, a, 1),
            BinaryOp::Sub if a_points && !b_points => return self.advance(a, b, -1),
            _ if a_points || b_points || a.target.is_some() || b.target.is_some() => {
                return self.on_addresses(op, a, b);
            }
            _ => {}
        }
        let shifts = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let common = self.unit.common_type(a.ty, if shifts { a.ty } else { b.ty });
        let ty = if is_comparison(op) { Type::BOOL } else { common };
        if matches!(self.unit.kind(common), TypeKind::Float { .. }) {
            return self.real_binary(op, &a, &b, ty).unwrap_or_else(|| Value::derived(op, &[&a, &b], ty));
        }
        // An unknown that is applied to the thread's id as a mask keeps its low bits.
        let mask = |other: &Value| (op == BinaryOp::BitAnd && other.lanes.is_each()).then_some(self.setup.guess - 1);
        let (for_a, for_b) = (mask(&b), mask(&a));
        let (a, b) = (self.settle(a, for_a), self.settle(b, for_b));
        let (width, mut taint) = (self.width(common), a.taint | b.taint);
        if a.is_exact() && b.is_exact() {
            let lanes = compute(op, &a.lanes, &b.lanes, width);
            self.charge(&lanes);
            if matches!(op, BinaryOp::Div | BinaryOp::Rem) && b.lanes == Lanes::Same(0) {
                taint |= Taint::OPAQUE;
            }
            if op == BinaryOp::Mul && width.spare == 32 && taint.contains(Taint::BLOCK) {
                taint |= self.narrow_product(&a, &b, &lanes, span);
            }
            return Value::exact(lanes, ty, taint);
        }
        let is_scale = |value: &Value| value.is_exact() && !value.lanes.is_each();
        let is_linear = match op {
            BinaryOp::Add | BinaryOp::Sub => true,
            BinaryOp::Mul => is_scale(&a) || is_scale(&b),
            _ => false,
        };
        if is_linear
            && self.unit.is_integer(common)
            && let Some((x, y)) = known_part(&a).zip(known_part(&b))
            && let lanes = compute(op, &x, &y, Width { spare: 0, signed: true })
            && lanes != Lanes::Same(0)
        {
            self.charge(&lanes);
            let id = identity((op, a.fingerprint(), b.fingerprint()));
            return Value { form: Form::Partial, lanes, id, target: None, ty, taint };
        }
        let mut result = Value::derived(op, &[&a, &b], ty);
        // Data can tip a comparison either way, whatever the thread id adds to it.
        if is_comparison(op) && !taint.contains(Taint::OPAQUE) && (a.is_data() || b.is_data()) {
            result.taint -= Taint::OPAQUE;
        }
        result
    }

    fn narrow_product(&mut self, a: &Value, b: &Value, product: &Lanes, span: Span) -> Taint {
        self.product = Some(span);
        let last = self.active.threads().last().filter(|_| self.setup.last_block).unwrap_or(0);
        let fits = a.lanes.at(last).checked_mul(b.lanes.at(last)) == Some(product.at(last));
        if fits { Taint::NARROW } else { Taint::NARROW | Taint::WRAPPED }
    }

    /// Comparisons and differences of pointers, and arithmetic on pointers that were cast to integers.
    fn on_addresses(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let (a, b) = (self.settle(a, None), self.settle(b, None));
        let (signed, mut taint) = (Width { spare: 0, signed: true }, a.taint | b.taint);
        let ty = if is_comparison(op) { Type::BOOL } else { Type::LONG };
        if !a.is_exact() || !b.is_exact() {
            return Value::derived(op, &[&a, &b], ty);
        }
        match op {
            _ if a.target == b.target && is_comparison(op) => {
                Value::exact(compute(op, &a.lanes, &b.lanes, signed), ty, taint)
            }
            BinaryOp::Eq | BinaryOp::Ne => {
                taint |= self.null_doubt(&a) | self.null_doubt(&b);
                Value::int(i64::from(op == BinaryOp::Ne), ty).tainted(taint)
            }
            BinaryOp::Sub if a.target == b.target => {
                let stride = self.unit.element(a.ty).map_or(1, |element| self.room(element).max(1));
                Value::exact(a.lanes.zip(&b.lanes, |a, b| a.wrapping_sub(b) / stride), ty, taint)
            }
            BinaryOp::Add | BinaryOp::Sub if b.target.is_none() => {
                Value { lanes: compute(op, &a.lanes, &b.lanes, signed), taint, ..a }
            }
            _ => Value::derived(op, &[&a, &b], ty).tainted(Taint::OPAQUE),
        }
    }

    pub fn null_doubt(&self, pointer: &Value) -> Taint {
        if self.space(pointer) == Some(crate::memory::Space::Unsized) { Taint::GUESS } else { Taint::empty() }
    }

    /// `pointer + sign * count`
    pub fn advance(&mut self, pointer: Value, count: Value, sign: i64) -> Value {
        let element = self.unit.element(pointer.ty).unwrap_or(Type::UNKNOWN);
        let stride = self.room(element) * sign;
        let count = self.settle(count, None);
        let mut taint = pointer.taint | count.taint;
        if self.unit.size_of(element).is_none() {
            taint |= Taint::NOMINAL;
        }
        let has_offset = matches!(pointer.form, Form::Exact | Form::Partial);
        let id = if pointer.is_exact() && count.is_exact() { 0 } else { identity((pointer.id, count.fingerprint())) };
        let Some(known) = known_part(&count).filter(|_| has_offset) else {
            let taint = if pointer.target.is_some() { taint | Taint::OPAQUE } else { taint | count.legacy() };
            return Value { form: Form::Unknown, lanes: Lanes::Same(0), id, taint, ..pointer };
        };
        let lanes = pointer.lanes.plus_times(&known, stride, |offset| offset.clamp(-MAX_OFFSET, MAX_OFFSET));
        self.charge(&lanes);
        let form = if pointer.is_exact() && count.is_exact() { Form::Exact } else { Form::Partial };
        Value { form, lanes, id, taint, ..pointer }
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value, span: Span) -> Value {
        let constant = |number| Value::int(number, Type::INT);
        match op {
            UnaryOp::Neg => self.binary(BinaryOp::Sub, constant(0), value, span),
            UnaryOp::BitNot => self.binary(BinaryOp::BitXor, value, constant(-1), span),
            UnaryOp::Not if matches!(value.form, Form::Unknown) => Value { id: value.id ^ 1, ty: Type::BOOL, ..value },
            UnaryOp::Not => self.binary(BinaryOp::Eq, value, constant(0), span),
            _ => value,
        }
    }

    /// Converts a value that is no record.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        if value.ty == ty || matches!(value.form, Form::Group(_) | Form::Closure(_) | Form::Collective) {
            return value;
        }
        let from_float = matches!(self.unit.kind(value.ty), TypeKind::Float { .. });
        match (self.unit.kind(ty), &value.form) {
            (TypeKind::Unknown | TypeKind::Opaque(_), _) => value,
            (TypeKind::Bool, Form::Exact) if value.target.is_some() => {
                Value::int(1, ty).tainted(value.taint | self.null_doubt(&value))
            }
            (TypeKind::Bool, Form::Exact) => Value::exact(value.lanes.map(|v| i64::from(v != 0)), ty, value.taint),
            (TypeKind::Int { .. }, Form::Exact) if value.target.is_none() => {
                let (from, to) = (self.width(value.ty), self.width(ty));
                let (low, high) = value.lanes.hull();
                let fits = to.wrap(low) == low && to.wrap(high) == high;
                let widens = from.spare == 32 && to.spare == 0 && value.taint.contains(Taint::NARROW);
                let mut taint = if widens { value.taint | Taint::WIDENED } else { value.taint };
                // A number of ours that overflows a narrower type is larger than the kernel expects.
                if !fits && to.spare > from.spare && taint.intersects(Taint::GUESS | Taint::PICK) {
                    taint |= Taint::OPAQUE;
                }
                Value::exact(if fits { value.lanes } else { value.lanes.map(|v| to.wrap(v)) }, ty, taint)
            }
            (TypeKind::Int { .. }, Form::Unknown) if let Some(number) = self.as_real(&value) => {
                Value::int(self.unit.wrap(number as i64, ty), ty).tainted(value.taint)
            }
            (TypeKind::Int { .. } | TypeKind::Enum { .. }, Form::Unknown) if from_float => {
                self.data(value.with_type(ty))
            }
            (TypeKind::Float { .. } | TypeKind::Record(_), Form::Exact) => match value.lanes {
                Lanes::Same(number) => self.real(number as f64, ty, value.legacy()),
                _ => Value { lanes: value.lanes.clone(), ..Value::derived("float", &[&value], ty) },
            },
            (TypeKind::Float { .. } | TypeKind::Record(_), Form::Free) => Value::unknown(value.id, ty, Taint::GUESS),
            (TypeKind::Float { .. } | TypeKind::Record(_) | TypeKind::Bool, Form::Partial) | (_, Form::Record(_)) => {
                Value::derived("cast", &[&value], ty)
            }
            (TypeKind::Pointer(_), Form::Free) => self.data(Value::unknown(value.id, ty, Taint::DATA)),
            (TypeKind::Pointer(_) | TypeKind::Int { .. }, Form::Unknown) if value.target.is_none() => {
                self.data(value.with_type(ty))
            }
            _ => value.with_type(ty),
        }
    }
}
