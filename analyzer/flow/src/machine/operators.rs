//! Arithmetic, comparison and assignment.

use super::Machine;
use super::fields::Asking;
use super::operand::{Kind, Operand};
use crate::event::Event;
use crate::numbers::{ANY, Definition};
use crate::value::{Choice, Int, Measure, Note, Pointer, Scaled, Value};
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::{Type, TypeKind, fold};
use cuda_lint_syntax::ast::{BinaryOp, UnaryOp};
use std::rc::Rc;

impl Machine<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Operand, span: Span) -> Operand {
        let int = |value: i64| Operand::value(Type::INT, Value::int(value), span);
        let is_record = self.unit.as_record(operand.ty).is_some();
        match op {
            UnaryOp::Deref => self.dereference(operand, span),
            UnaryOp::Not if is_record => {
                let truth = Operand::value(Type::BOOL, self.convert(&operand, Type::BOOL), span);
                self.binary(BinaryOp::Eq, truth, int(0), span)
            }
            UnaryOp::Not => self.binary(BinaryOp::Eq, operand, int(0), span),
            UnaryOp::Plus | UnaryOp::AddressOf => operand,
            UnaryOp::Neg if is_record => self.overloaded(symbol!("operator-"), vec![operand], span),
            UnaryOp::Neg => self.binary(BinaryOp::Sub, int(0), operand, span),
            UnaryOp::BitNot => self.binary(BinaryOp::BitXor, operand, int(-1), span),
            UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec => {
                let (rises, after) = (
                    matches!(op, UnaryOp::PreInc | UnaryOp::PostInc),
                    matches!(op, UnaryOp::PostInc | UnaryOp::PostDec),
                );
                if is_record {
                    let operands = std::iter::once(operand).chain(after.then(|| int(0))).collect();
                    return self.overloaded(
                        if rises { symbol!("operator++") } else { symbol!("operator--") },
                        operands,
                        span,
                    );
                }
                let old = self.update(if rises { BinaryOp::Add } else { BinaryOp::Sub }, &operand, int(1), span);
                if after { old } else { operand }
            }
        }
    }

    /// `target op= source`; returns the old value.
    fn update(&mut self, op: BinaryOp, target: &Operand, source: Operand, span: Span) -> Operand {
        let old = Operand::value(target.ty, self.read(target), target.span);
        let new = self.binary(op, old.clone(), source, span);
        let value = self.convert(&new, target.ty);
        self.updating(|this| this.write(target, value));
        old
    }

    pub(super) fn assignment(&mut self, op: Option<BinaryOp>, target: Operand, source: Operand, span: Span) -> Operand {
        match op {
            _ if !target.in_memory() => self.give_away(&source),
            Some(op) if self.unit.as_record(target.ty).is_some() => {
                return self.overloaded(op.assigning_function(), vec![target, source], span);
            }
            Some(op) => drop(self.update(op, &target, source, span)),
            None => self.assign(&target, source, span),
        }
        target
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand, span: Span) -> Operand {
        if op == BinaryOp::Comma {
            return right;
        }
        if op == BinaryOp::Shr && self.unit.is_unresolved(left.ty) && matches!(right.kind, Kind::Place) {
            // An input stream, unless it is a shift of a number whose type we do not know.
            if let Some(place) = right.value.as_pointer().filter(|_| !self.unit.is_unresolved(right.ty)) {
                self.touch(place, Some(right.ty), true, right.span, None);
            }
            self.forget(&right);
            return Operand::unknown(span);
        }
        if right.ty == Type::FUNCTION && self.unit.is_unresolved(left.ty) {
            // An operator that we cannot see takes a closure, as in `Defer{} + [&] {…}`.
            self.give_away(&right);
        }
        if self.unit.as_record(left.ty).or(self.unit.as_record(right.ty)).is_some() {
            return self.binary_on_records(op, left, right, span);
        }
        let (a, b) = (self.read(&left), self.read(&right));
        let (left, right) = (
            Operand::value(self.unit.decay(left.ty), a, left.span),
            Operand::value(self.unit.decay(right.ty), b, right.span),
        );
        let compares =
            matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge);
        let (left_points, right_points) = (self.unit.is_pointer(left.ty), self.unit.is_pointer(right.ty));
        let common = self
            .unit
            .common_type(left.ty, if matches!(op, BinaryOp::Shl | BinaryOp::Shr) { Type::INT } else { right.ty });
        let (ty, value) = match op {
            _ if compares => (Type::BOOL, self.compare(op, &left.value, &right.value, common)),
            BinaryOp::Sub if left_points && right_points => (Type::LONG, self.distance(&left, &right)),
            BinaryOp::Add | BinaryOp::Sub if left_points => (left.ty, self.advance(op, &left, &right, span)),
            BinaryOp::Add if right_points => (right.ty, self.advance(op, &right, &left, span)),
            _ => (common, self.arithmetic(op, &left, &right, common, span)),
        };
        Operand::value(ty, value, span)
    }

    fn binary_on_records(&mut self, op: BinaryOp, left: Operand, right: Operand, span: Span) -> Operand {
        if op == BinaryOp::Shl && self.unit.is_unresolved(left.ty) {
            // An output stream.
            return Operand::unknown(span);
        }
        let operands = vec![left, right];
        if let Some(result) = self.call_operator(op.function(), &operands, span) {
            return result;
        }
        // A class that converts to a pointer or a number takes part as one.
        let [left, right] = [0, 1].map(|index| match self.unit.as_record(operands[index].ty) {
            Some(record) => {
                let ty = match self.unit.member(record, symbol!("operator")) {
                    Some(cuda_lint_sema::Entity::Functions(conversions, _)) => {
                        self.unit.decay(self.unit.generic_instance(conversions[0]).result)
                    }
                    _ => Type::UNKNOWN,
                };
                let ty = if self.unit.as_record(ty).is_some() || ty == Type::BOOL { Type::UNKNOWN } else { ty };
                let value = self.convert(&operands[index], ty);
                Operand::value(ty, if ty == Type::UNKNOWN { Value::Unknown } else { value }, operands[index].span)
            }
            None => operands[index].clone(),
        });
        self.binary(op, left, right, span)
    }

    fn compare(&mut self, op: BinaryOp, a: &Value, b: &Value, common: Type) -> Value {
        let unsigned = matches!(self.unit.kind(common), TypeKind::Int { signed: false, .. });
        let (x, y) = match (a, b) {
            (Value::Choice(_), other)
                if !matches!(other, Value::Choice(_)) && (a.as_int().is_none() || other.as_constant().is_some()) =>
            {
                let result = self.map_choice(a, &mut |this, side| this.compare(op, &side, b, common));
                return self.with_test(result, op, a, b, unsigned);
            }
            (other, Value::Choice(_)) if other.as_constant().is_some() => {
                let result = self.map_choice(b, &mut |this, side| this.compare(op, a, &side, common));
                return self.with_test(result, op, a, b, unsigned);
            }
            (Value::Pointer(x), Value::Pointer(y)) if x.object == y.object => (x.offset.clone(), y.offset.clone()),
            (Value::Pointer(x), Value::Pointer(y)) => {
                let apart = self.world.object(x.object).distinct && self.world.object(y.object).distinct;
                return if apart && matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
                    Value::int(i64::from(op == BinaryOp::Ne))
                } else {
                    Value::Unknown
                };
            }
            (Value::Pointer(_) | Value::Function(_), _) | (_, Value::Pointer(_) | Value::Function(_))
                if a.is_null() || b.is_null() =>
            {
                let Some(pair) = self.world.as_number(a).zip(self.world.as_number(b)) else { return Value::Unknown };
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
                self.last_gap = y.checked_sub(x).and_then(i64::checked_abs);
                let order = if unsigned {
                    (self.unit.wrap(x, common) as u64).cmp(&(self.unit.wrap(y, common) as u64))
                } else {
                    x.cmp(&y)
                };
                fold(op, order as i64, 0).map_or(Value::Unknown, Value::int)
            }
            // It wraps round to a large number, which ranges do not model.
            (Some(constant), _) | (_, Some(constant)) if constant < 0 && unsigned => Value::Unknown,
            _ => x
                .minus(&y)
                .map_or(Value::Unknown, |gap| Value::int(self.world.numbers.test(op, &gap, &self.state.facts))),
        }
    }

    /// Ties the comparison of a choice to the number that stands for that choice.
    fn with_test(&mut self, result: Value, op: BinaryOp, a: &Value, b: &Value, unsigned: bool) -> Value {
        let wraps = unsigned && [a, b].iter().any(|side| side.as_constant().is_some_and(|value| value < 0));
        let gap = a.as_int().zip(b.as_int()).and_then(|(a, b)| a.poly.minus(&b.poly)).filter(|_| !wraps);
        let (Value::Choice(choice), Some(gap)) = (&result, gap) else { return result };
        let number = Some(Int::plain(self.world.numbers.test(op, &gap, &self.state.facts)));
        Value::Choice(Rc::new(Choice {
            first: choice.first.clone(),
            second: choice.second.clone(),
            number,
            ..**choice
        }))
    }

    fn distance(&mut self, left: &Operand, right: &Operand) -> Value {
        match (&left.value, &right.value) {
            (Value::Pointer(a), Value::Pointer(b)) if a.object == b.object => {
                let each = self.size_poly(self.unit.element(left.ty).unwrap_or(Type::UNKNOWN));
                let bytes = self.world.numbers.binary(BinaryOp::Sub, &a.offset, &b.offset);
                Value::Int(Int {
                    poly: self.world.numbers.binary(BinaryOp::Div, &bytes, &each),
                    measure: Measure::Mixed,
                })
            }
            (a, b) if a.is_null() && b.is_null() => Value::int(0),
            _ => Value::Unknown,
        }
    }

    /// A pointer plus or minus a number of elements.
    fn advance(&mut self, op: BinaryOp, base: &Operand, count: &Operand, span: Span) -> Value {
        let element = self.unit.element(base.ty).unwrap_or(Type::CHAR);
        let mut steps = count
            .value
            .as_int()
            .cloned()
            .unwrap_or_else(|| Int::plain(self.world.numbers.fresh(Definition::Blur, ANY)));
        let each = self.size_poly(element);
        let bytes = self.world.numbers.binary(BinaryOp::Mul, &steps.poly, &each);
        let is_outside = base.value.as_pointer().is_some_and(|pointer| !self.world.object(pointer.object).distinct);
        if is_outside
            && self.kernel.is_none()
            && each.as_constant() != Some(1)
            && matches!(steps.measure, Measure::Plain)
            && self.counts_bytes(&steps.poly, Asking::NearCuda)
        {
            steps.measure = Measure::Bytes;
        }
        let scaled = (steps.measure.is_bytes()
            && each.as_constant() != Some(1)
            && self.unit.is_pointer(base.ty)
            && self.kernel.is_none())
        .then(|| {
            Rc::new(Note::Scaled(Scaled {
                site: self.site(span),
                offset_span: count.span,
                bytes: steps.clone(),
                element,
            }))
        });
        self.map_choice(&base.value, &mut |this, value| match value {
            Value::Pointer(pointer) => {
                let offset = this.world.numbers.binary(op, &pointer.offset, &bytes);
                let note = scaled.clone().or(pointer
                    .note
                    .filter(|note| bytes.as_constant() == Some(0) || !matches!(**note, Note::AddressOf(_))));
                Value::Pointer(Pointer { offset, note, ..pointer })
            }
            value if bytes.as_constant() == Some(0) || matches!(value, Value::Undefined) => value,
            _ => Value::Unknown,
        })
    }

    fn arithmetic(&mut self, op: BinaryOp, left: &Operand, right: &Operand, ty: Type, span: Span) -> Value {
        let holds_pointer = |value: &Value| !self.world.targets(value, &self.state.facts).0.is_empty();
        match (&left.value, &right.value) {
            (Value::Time(stop), Value::Time(start)) if op == BinaryOp::Sub => {
                self.measure_time(*start, *stop);
                Value::Unknown
            }
            (time @ Value::Time(_), _) | (_, time @ Value::Time(_)) if op != BinaryOp::Shl => time.clone(),
            (a, b) if holds_pointer(a) || holds_pointer(b) => match op {
                // An address that is held in an integer.
                BinaryOp::Add | BinaryOp::Sub if !holds_pointer(b) && self.unit.is_integer(left.ty) => {
                    self.advance(op, left, right, span)
                }
                BinaryOp::Add if !holds_pointer(a) && self.unit.is_integer(right.ty) => {
                    self.advance(op, right, left, span)
                }
                // Printing it, or testing its alignment.
                BinaryOp::Shl | BinaryOp::Rem => Value::Unknown,
                _ => {
                    [a, b].into_iter().for_each(|value| self.world.escape(value));
                    Value::Unknown
                }
            },
            (a @ Value::Float(_), b) | (a, b @ Value::Float(_)) => match (op, as_float(a).zip(as_float(b))) {
                (BinaryOp::Add, Some((a, b))) => Value::Float(a + b),
                (BinaryOp::Sub, Some((a, b))) => Value::Float(a - b),
                (BinaryOp::Mul, Some((a, b))) => Value::Float(a * b),
                (BinaryOp::Div, Some((a, b))) => Value::Float(a / b),
                _ => Value::Unknown,
            },
            _ if matches!(self.unit.kind(ty), TypeKind::Float { .. }) => Value::Unknown,
            (a, b) if a.as_int().is_none() && b.as_int().is_none() => Value::Unknown,
            (a, b) => {
                let [a, b] = [a, b].map(|value| {
                    value.as_int().cloned().unwrap_or_else(|| Int {
                        poly: self.world.numbers.fresh(Definition::Blur, ANY),
                        measure: Measure::Plain,
                    })
                });
                let negative = [&a, &b].iter().any(|int| int.poly.as_constant().is_some_and(|value| value < 0));
                if negative && ty == Type::SIZE && matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr) {
                    return Value::Unknown;
                }
                for (count, size) in [(&a, &b), (&b, &a)] {
                    if let (BinaryOp::Mul, Measure::SizeOf(of), true) = (op, &count.measure, size.measure.is_bytes())
                        && of.factors > 0
                    {
                        self.emit(Event::ScaledAgain(&of.site));
                    }
                }
                let poly = self.world.numbers.binary(op, &a.poly, &b.poly);
                let poly = poly.as_constant().map_or(poly, |constant| self.unit.wrap(constant, ty).into());
                Value::Int(Int { poly, measure: measure_of(op, &a, &b) })
            }
        }
    }
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(value) => Some(*value),
        other => other.as_constant().map(|value| value as f64),
    }
}

fn measure_of(op: BinaryOp, a: &Int, b: &Int) -> Measure {
    match (op, &a.measure, &b.measure) {
        (_, Measure::Plain, Measure::Plain) => Measure::Plain,
        (BinaryOp::Add | BinaryOp::Sub, ..) => Measure::of_either(a, b),
        (BinaryOp::Mul, Measure::SizeOf(of), Measure::Plain | Measure::Mixed)
        | (BinaryOp::Mul, Measure::Plain | Measure::Mixed, Measure::SizeOf(of)) => {
            Measure::SizeOf(Rc::new(crate::SizeOf { factors: of.factors + 1, site: of.site.clone(), ..**of }))
        }
        (BinaryOp::Mul, bytes, Measure::Plain | Measure::Mixed)
        | (BinaryOp::Mul, Measure::Plain | Measure::Mixed, bytes)
            if bytes.is_bytes() =>
        {
            bytes.clone()
        }
        (BinaryOp::Div, x, y) if x.is_bytes() && y.is_bytes() => Measure::Plain,
        (_, x, y) => Measure::blend(x, y, false),
    }
}
