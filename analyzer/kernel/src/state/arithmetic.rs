//! Operators and conversions on scalars. They go by the types of the values, which may say more than the IR's.

use super::State;
use crate::values::{Form, Lanes, Space, Taint, Value, WARP, identity};
use cuda_lint_ir::{BinaryOp, is_comparison};
use cuda_lint_sema::{Type, TypeKind};

/// Beyond any object, and far enough from the end of `i64` to add sizes to.
const MAX_OFFSET: i64 = 1 << 56;

/// How an integer type holds a number.
#[derive(Clone, Copy)]
struct Width {
    spare: u32,
    signed: bool,
}

impl Width {
    const ADDRESS: Width = Width { spare: 0, signed: true };

    fn of(kind: TypeKind) -> Width {
        match kind {
            TypeKind::Int { bytes, signed } => Width { spare: 64 - 8 * u32::from(bytes.clamp(1, 8)), signed },
            _ => Width::ADDRESS,
        }
    }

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
        (BinaryOp::Shl, _) if let Lanes::Same(count @ 0..32) = b => {
            Lanes::Same(0).plus_times(a, 1 << count, |product| w.wrap(product))
        }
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

#[inline(always)]
pub fn binary(state: &mut State, op: BinaryOp, a: &Value, b: &Value) -> Value {
    // Most arithmetic is that of indices.
    let is_index = |it: &Value| it.is_exact() && it.target.is_none() && matches!(it.ty, Type::INT | Type::UNSIGNED);
    if is_index(a) && is_index(b) && !matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr) {
        let common = if a.ty == b.ty { a.ty } else { Type::UNSIGNED };
        let lanes = compute(op, &a.lanes, &b.lanes, Width { spare: 32, signed: common == Type::INT });
        return Value::exact(lanes, if is_comparison(op) { Type::BOOL } else { common }, a.taint | b.taint);
    }
    on_any(state, op, a, b)
}

fn on_any(state: &mut State, op: BinaryOp, a: &Value, b: &Value) -> Value {
    let unit = state.unit;
    match (op, unit.is_pointer(a.ty), unit.is_pointer(b.ty)) {
        (BinaryOp::Add, true, _) => return offset(state, a, b, 1),
        (BinaryOp::Add, _, true) => return offset(state, b, a, 1),
        (BinaryOp::Sub, true, false) => return offset(state, a, b, -1),
        // A test and its negation must agree, however they are spelt.
        (BinaryOp::Eq | BinaryOp::Ne, ..) if a.form == Form::Unknown && b.is_null() => {
            return Value { id: a.id ^ u64::from(op == BinaryOp::Eq), ty: Type::BOOL, target: None, ..a.clone() };
        }
        (_, false, false) if a.target.is_none() && b.target.is_none() => {}
        _ => return on_addresses(state, op, a, b),
    }
    let common = unit.common_type(a.ty, if matches!(op, BinaryOp::Shl | BinaryOp::Shr) { a.ty } else { b.ty });
    let (kind, ty) = (unit.kind(common), if is_comparison(op) { Type::BOOL } else { common });
    if matches!(kind, TypeKind::Float { .. }) {
        return on_reals(state, op, a, b, ty).unwrap_or_else(|| Value::derived(op, [a, b], ty));
    }
    // The difference of two unknowns is a length, as of a row between two offsets.
    if op == BinaryOp::Sub && a.form == Form::Free && b.form == Form::Free {
        state.unknowns.choose_in_order(b, a);
    }
    // An unknown that is applied to the thread's id as a mask keeps its low bits.
    let guess = state.geometry.setup.guess;
    let [for_a, for_b] = [b, a].map(|other| (op == BinaryOp::BitAnd && other.lanes.is_each()).then_some(guess - 1));
    let (a, b) = (state.unknowns.concretize(a, for_a), state.unknowns.concretize(b, for_b));
    let taint = a.taint | b.taint;
    if a.is_exact() && b.is_exact() {
        let is_undefined = matches!(op, BinaryOp::Div | BinaryOp::Rem) && b.is_null();
        let taint = if is_undefined { taint | Taint::OPAQUE } else { taint };
        return Value::exact(compute(op, &a.lanes, &b.lanes, Width::of(kind)), ty, taint);
    }
    let is_scale = |value: &Value| value.is_exact() && !value.lanes.is_each();
    let is_linear =
        matches!(op, BinaryOp::Add | BinaryOp::Sub) || (op == BinaryOp::Mul && (is_scale(&a) || is_scale(&b)));
    if is_linear
        && unit.is_integer(common)
        && let Some((x, y)) = known_part(&a).zip(known_part(&b))
        && let lanes = compute(op, &x, &y, Width::ADDRESS)
        && !matches!(lanes, Lanes::Same(0))
    {
        let id = identity((op, a.fingerprint(), b.fingerprint()));
        return Value { form: Form::Partial, lanes, id, target: None, ty, taint };
    }
    let mut result = Value::derived(op, [&*a, &*b], ty);
    // Groups of lanes that each take their own bits of a vote get different data.
    if op == BinaryOp::BitAnd
        && let Some((_, mask)) = [(&a, &b), (&b, &a)].into_iter().find(|(it, mask)| it.is_data() && is_of_groups(mask))
    {
        let taint = (taint - Taint::MIXED) | Taint::VARIES;
        return Value { lanes: mask.lanes.clone(), taint, ..result };
    }
    // Data can tip a comparison either way, whatever the thread id adds to it.
    if is_comparison(op) && !taint.contains(Taint::OPAQUE) && (a.is_data() || b.is_data()) {
        result.taint -= Taint::OPAQUE;
    }
    result
}

/// Whether it is the mask of each thread's half, quarter or eighth of its warp.
fn is_of_groups(mask: &Value) -> bool {
    let (first, threads) = (mask.lanes.at(0) as u32, mask.lanes.threads());
    let width = first.count_ones() as usize;
    let is_own = |thread: usize| mask.lanes.at(thread) as u32 == first << (thread % WARP / width * width);
    mask.is_exact() && mask.lanes.is_each() && matches!(first, 0xf | 0xff | 0xffff) && (0..threads).all(is_own)
}

pub fn real(state: &State, number: f64, ty: Type) -> Value {
    Value::real(
        if state.unit.kind(ty) == (TypeKind::Float { bytes: 4 }) { f64::from(number as f32) } else { number },
        ty,
    )
}

fn on_reals(state: &State, op: BinaryOp, a: &Value, b: &Value, ty: Type) -> Option<Value> {
    let (x, y) = (a.as_real()?, b.as_real()?);
    let result = match op {
        BinaryOp::Add => real(state, x + y, ty),
        BinaryOp::Sub => real(state, x - y, ty),
        BinaryOp::Mul => real(state, x * y, ty),
        BinaryOp::Div => real(state, x / y, ty),
        BinaryOp::Lt => Value::int((x < y).into(), ty),
        BinaryOp::Le => Value::int((x <= y).into(), ty),
        BinaryOp::Gt => Value::int((x > y).into(), ty),
        BinaryOp::Ge => Value::int((x >= y).into(), ty),
        _ => return None,
    };
    Some(result.tainted(a.taint | b.taint))
}

/// Comparisons and differences of pointers, and arithmetic on pointers that were cast to integers.
fn on_addresses(state: &mut State, op: BinaryOp, a: &Value, b: &Value) -> Value {
    let [a, b] = [a, b].map(|value| state.unknowns.concretize(value, None).into_owned());
    let (taint, ty) = (a.taint | b.taint, if is_comparison(op) { Type::BOOL } else { Type::LONG });
    let lanes = || compute(op, &a.lanes, &b.lanes, Width::ADDRESS);
    match op {
        _ if !a.is_exact() || !b.is_exact() => Value::derived(op, [&a, &b], ty),
        _ if a.target == b.target && is_comparison(op) => Value::exact(lanes(), ty, taint),
        BinaryOp::Eq | BinaryOp::Ne => {
            Value::int(i64::from(op == BinaryOp::Ne), ty).tainted(taint | not_null(&a) | not_null(&b))
        }
        BinaryOp::Sub if a.target == b.target => {
            let stride = state.unit.element(a.ty).map_or(1, |element| state.room(element));
            Value::exact(lanes().map(|distance| distance / stride), ty, taint)
        }
        BinaryOp::Add | BinaryOp::Sub if b.target.is_none() => Value { lanes: lanes(), taint, ..a },
        _ => Value::derived(op, [&a, &b], ty).tainted(Taint::OPAQUE),
    }
}

/// What it rests on that a pointer is not null.
fn not_null(pointer: &Value) -> Taint {
    if pointer.space() == Some(Space::Unsized) { Taint::GUESS } else { Taint::empty() }
}

/// `pointer + sign * count`
pub fn offset(state: &mut State, pointer: &Value, count: &Value, sign: i64) -> Value {
    let element = state.unit.element(pointer.ty).unwrap_or(Type::UNKNOWN);
    let (size, count) = (state.unit.size_of(element), state.unknowns.concretize(count, None));
    let taint = pointer.taint | count.taint | if size.is_none() { Taint::NOMINAL } else { Taint::empty() };
    let is_exact = pointer.is_exact() && count.is_exact();
    let id = if is_exact { 0 } else { identity((pointer.id, count.fingerprint())) };
    let Some(known) = known_part(&count).filter(|_| matches!(pointer.form, Form::Exact | Form::Partial)) else {
        let taint = if pointer.target.is_some() { taint | Taint::OPAQUE } else { taint | count.derived_taint() };
        return Value { form: Form::Unknown, lanes: Lanes::Same(0), id, taint, ..*pointer };
    };
    let stride = sign * size.map_or_else(|| state.room(element), |size| size as i64);
    let lanes = pointer.lanes.plus_times(&known, stride, |offset| offset.clamp(-MAX_OFFSET, MAX_OFFSET));
    Value { form: if is_exact { Form::Exact } else { Form::Partial }, lanes, id, taint, ..*pointer }
}

/// A class stands for a number that we do not compute with, such as a `half`.
pub fn cast(state: &mut State, value: Value, ty: Type) -> Value {
    match (state.unit.kind(ty), value.form) {
        _ if value.ty == ty => value,
        (TypeKind::Unknown | TypeKind::Opaque(_), _) | (_, Form::Callable(_)) => value,
        (TypeKind::Bool, Form::Exact) if value.target.is_some() => {
            Value::int(1, ty).tainted(value.taint | not_null(&value))
        }
        (TypeKind::Bool, Form::Exact) => Value::exact(value.lanes.map(|v| i64::from(v != 0)), ty, value.taint),
        (kind @ TypeKind::Int { .. }, Form::Exact) if value.target.is_none() => {
            let (from, to) = (Width::of(state.unit.kind(value.ty)), Width::of(kind));
            let fits = to.spare == 0 || <[i64; 2]>::from(value.lanes.hull()).iter().all(|end| to.wrap(*end) == *end);
            let mut taint = value.taint;
            // A number of ours that overflows a narrower type is larger than the kernel expects.
            if !fits && to.spare > from.spare && taint.intersects(Taint::GUESS | Taint::PICK) {
                taint |= Taint::OPAQUE;
            }
            Value::exact(if fits { value.lanes } else { value.lanes.map(|v| to.wrap(v)) }, ty, taint)
        }
        (TypeKind::Int { .. }, Form::Real(number)) => {
            Value::int(state.unit.wrap(number as i64, ty), ty).tainted(value.taint)
        }
        (TypeKind::Float { .. } | TypeKind::Record(_), Form::Exact) => match value.lanes {
            Lanes::Same(number) => real(state, number as f64, ty).tainted(value.derived_taint()),
            _ => Value { lanes: value.lanes.clone(), ..Value::derived("float", [&value], ty) },
        },
        (TypeKind::Float { .. } | TypeKind::Record(_), Form::Free) => Value::unknown(value.id, ty, Taint::GUESS),
        (TypeKind::Float { .. } | TypeKind::Record(_) | TypeKind::Bool, Form::Partial) => {
            Value::derived("cast", [&value], ty)
        }
        (TypeKind::Pointer(_), Form::Free) => state.refine(Value::unknown(value.id, ty, Taint::DATA)),
        (TypeKind::Pointer(_) | TypeKind::Int { .. } | TypeKind::Enum { .. }, Form::Unknown)
            if value.target.is_none() =>
        {
            state.refine(value.with_type(ty))
        }
        _ => value.with_type(ty),
    }
}
