//! Values that depend on the path taken, and tests of values.

use super::{Space, World};
use crate::numbers::{ANY, Definition, Fact, Facts, Junction};
use crate::value::{Choice, Int, Measure, Pointer, Value};
use cuda_lint_syntax::ast::BinaryOp;
use smallvec::SmallVec;
use std::rc::Rc;

/// Choices nested deeper than this are blurred into one unknown.
const MAX_DEPTH: u32 = 4;

impl World<'_, '_> {
    pub fn choose(&mut self, junction: Junction, first: Value, second: Value) -> Value {
        if first.is_same(&second) {
            return first;
        }
        let depth = first.depth().max(second.depth()) + 1;
        let numeric = |value: &Value| matches!(value, Value::Unknown | Value::Float(_) | Value::Undefined);
        if numeric(&first) && numeric(&second) {
            return Value::Unknown;
        }
        if depth > MAX_DEPTH {
            let (first, second) = (self.flatten(first), self.flatten(second));
            return self.choose(junction, first, second);
        }
        let number = match (&first, &second) {
            (Value::Undefined, other) | (other, Value::Undefined) => other.as_int().cloned(),
            _ => first.as_int().zip(second.as_int()).map(|(a, b)| self.blur_ints(a, b, true)),
        };
        Value::Choice(Rc::new(Choice { junction, first, second, depth, number }))
    }

    fn flatten(&mut self, value: Value) -> Value {
        match &value {
            Value::Choice(choice) => {
                choice.number.clone().map_or_else(|| self.blur(&choice.first, &choice.second), Value::Int)
            }
            _ => value,
        }
    }

    fn blur_ints(&mut self, a: &Int, b: &Int, only_these: bool) -> Int {
        let (x, y) = (self.numbers.range(&a.poly, &Facts::default()), self.numbers.range(&b.poly, &Facts::default()));
        let range = if only_these { (x.0.min(y.0), x.1.max(y.1)) } else { ANY };
        Int { poly: self.numbers.fresh(Definition::Blur, range), measure: Measure::of_either(a, b) }
    }

    /// One value that stands for these two, and for any that a loop may go on to make of them.
    pub fn blur(&mut self, a: &Value, b: &Value) -> Value {
        if a.is_same(b) {
            return a.clone();
        }
        if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
            return Value::Int(self.blur_ints(a, b, false));
        }
        let mut pointers = Vec::new();
        let only_pointers =
            [a, b].map(|value| alternatives(value, &mut pointers)).into_iter().min().unwrap_or(Purity::Other);
        let Some(first) = pointers.first().cloned() else { return Value::Unknown };
        if only_pointers == Purity::Pointers && pointers.iter().all(|other| other.object == first.object) {
            return Value::Pointer(Pointer { offset: self.numbers.fresh(Definition::Blur, ANY), note: None, ..first });
        }
        let space = self.object(first.object).space;
        let alike =
            only_pointers != Purity::Other && pointers.iter().all(|other| self.object(other.object).space == space);
        [a, b].into_iter().for_each(|value| self.escape(value));
        Value::Pointer(Pointer::to(self.outside_object(first.pointee, alike.then_some(first.object)), first.pointee))
    }

    /// Drops the sides of a choice that the facts rule out.
    #[inline]
    pub fn resolve(&self, value: Value, facts: &Facts) -> Value {
        if matches!(value, Value::Choice(_)) { self.resolve_choice(value, facts) } else { value }
    }

    fn resolve_choice(&self, mut value: Value, facts: &Facts) -> Value {
        while let Value::Choice(choice) = &value {
            match self.numbers.took(choice.junction, facts) {
                Some(true) => value = choice.first.clone(),
                Some(false) => value = choice.second.clone(),
                None => break,
            }
        }
        value
    }

    /// The pointers that a value may be when it is used as one, and whether that list is whole.
    pub fn targets(&self, value: &Value, facts: &Facts) -> (SmallVec<[Pointer; 1]>, bool) {
        match self.resolve(value.clone(), facts) {
            Value::Pointer(pointer) => ([pointer].into(), true),
            Value::Choice(choice) => {
                let (mut pointers, first_whole) = self.targets(&choice.first, facts);
                let (more, second_whole) = self.targets(&choice.second, facts);
                for pointer in more {
                    if !pointers.iter().any(|known| known.object == pointer.object && known.offset == pointer.offset) {
                        pointers.push(pointer);
                    }
                }
                (pointers, first_whole && second_whole)
            }
            value => (SmallVec::new(), value.is_null() || matches!(value, Value::Undefined)),
        }
    }

    /// The value as a test for zero sees it.
    pub fn as_number(&self, value: &Value) -> Option<crate::numbers::Poly> {
        match value {
            Value::Int(int) => Some(int.poly.clone()),
            Value::Float(value) => Some(i64::from(*value != 0.0).into()),
            Value::Pointer(pointer) => Some(self.object(pointer.object).address.clone().unwrap_or_else(|| 1.into())),
            Value::Function(_) => Some(1.into()),
            _ => None,
        }
    }

    pub fn truth(&self, value: &Value, facts: &Facts) -> Option<bool> {
        match self.resolve(value.clone(), facts) {
            Value::Choice(choice) => {
                let first = self.truth(&choice.first, facts);
                let told = || self.numbers.decide(BinaryOp::Ne, &choice.number.as_ref()?.poly, facts);
                first.filter(|_| first == self.truth(&choice.second, facts)).or_else(told)
            }
            value => self.numbers.decide(BinaryOp::Ne, &self.as_number(&value)?, facts),
        }
    }

    pub fn assume(&self, value: &Value, holds: bool, facts: &mut Facts) {
        let op = if holds { BinaryOp::Ne } else { BinaryOp::Eq };
        match self.resolve(value.clone(), facts) {
            Value::Choice(choice) => {
                // A comparison of a choice also bounds the number that stands for it, of which copies were made.
                let compared = choice.number.as_ref().filter(|number| self.numbers.is_test(&number.poly));
                let sides = [(true, &choice.first, &choice.second), (false, &choice.second, &choice.first)];
                match sides.into_iter().find(|(_, _, other)| self.truth(other, facts) == Some(!holds)) {
                    Some((first, side, _)) => {
                        self.numbers.assume_took(choice.junction, first, facts);
                        if self.truth(side, facts).is_none() {
                            self.assume(side, holds, facts);
                        }
                        compared.into_iter().for_each(|number| self.numbers.assume(op, &number.poly, facts));
                    }
                    None => match &choice.number {
                        Some(number) => self.numbers.assume(op, &number.poly, facts),
                        None => facts.push(Fact::Opaque),
                    },
                }
            }
            value => match self.as_number(&value) {
                Some(number) => self.numbers.assume(op, &number, facts),
                None => facts.push(Fact::Opaque),
            },
        }
    }

    /// The one pointer that a use of this value goes through, or a stand-in with what the several have in common.
    pub fn settle(&mut self, value: &Value, facts: &Facts) -> Value {
        let value = self.resolve(value.clone(), facts);
        if !matches!(value, Value::Choice(_)) {
            return value;
        }
        match self.targets(&value, facts) {
            (pointers, true) if pointers.len() == 1 => Value::Pointer(pointers[0].clone()),
            (pointers, _) if pointers.is_empty() => Value::Unknown,
            (pointers, whole) => {
                let first = &pointers[0];
                if whole && pointers.iter().all(|other| other.object == first.object) {
                    return Value::Pointer(Pointer {
                        offset: self.numbers.fresh(Definition::Blur, ANY),
                        note: None,
                        ..first.clone()
                    });
                }
                let space = self.object(first.object).space;
                let alike = whole
                    && space != Space::Unknown
                    && pointers.iter().all(|other| self.object(other.object).space == space);
                self.escape(&value);
                let is_scaled = whole && pointers.iter().all(|other| other.scaled().is_some());
                let stand_in =
                    Pointer::to(self.outside_object(first.pointee, alike.then_some(first.object)), first.pointee);
                Value::Pointer(Pointer { note: first.note.clone().filter(|_| is_scaled), ..stand_in })
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purity {
    Other,
    PointersOrNull,
    Pointers,
}

fn alternatives(value: &Value, pointers: &mut Vec<Pointer>) -> Purity {
    match value {
        Value::Pointer(pointer) => {
            pointers.push(pointer.clone());
            Purity::Pointers
        }
        Value::Choice(choice) => alternatives(&choice.first, pointers).min(alternatives(&choice.second, pointers)),
        _ if value.is_null() || matches!(value, Value::Undefined) => Purity::PointersOrNull,
        _ => Purity::Other,
    }
}
