//! Values that depend on the path taken, and tests of values.

use super::World;
use super::cells::{self, virtual_table};
use crate::measure::{Int, Measure};
use crate::path::Path;
use crate::value::{Choice, Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Space;
use cuda_lint_numbers::{ANY, Definition, Fact, Facts, Junction, Poly};
use cuda_lint_sema::Type;
use smallvec::SmallVec;
use std::rc::Rc;

/// Choices nested deeper than this become one unknown.
const MAX_DEPTH: u32 = 4;

pub(crate) fn choose(path: &mut Path, junction: Junction, first: Value, second: Value) -> Value {
    if first.is_same(&second) {
        return first;
    }
    let depth = first.depth().max(second.depth()) + 1;
    let numeric =
        |value: &Value| matches!(value, Value::Unknown | Value::Float(_) | Value::Ratio(_) | Value::Undefined);
    if numeric(&first) && numeric(&second) {
        return Value::Unknown;
    }
    if depth > MAX_DEPTH {
        let (first, second) = (flatten(path, first), flatten(path, second));
        return choose(path, junction, first, second);
    }
    let number = match (&first, &second) {
        (Value::Undefined, other) | (other, Value::Undefined) => other.as_int().cloned(),
        _ => first.as_int().zip(second.as_int()).map(|(a, b)| {
            let poly = path.world.numbers.either(junction, &a.poly, &b.poly);
            Int { poly, measure: Measure::of_either(a, b) }
        }),
    };
    Value::Choice(Rc::new(Choice { junction, first, second, depth, number }))
}

fn flatten(path: &mut Path, value: Value) -> Value {
    match &value {
        Value::Choice(choice) => {
            choice.number.clone().map_or_else(|| widen(path, &choice.first, &choice.second), Value::Int)
        }
        _ => value,
    }
}

/// One value that stands for these two, and for any that a loop may go on to make of them.
pub(crate) fn widen(path: &mut Path, a: &Value, b: &Value) -> Value {
    if a.is_same(b) {
        return a.clone();
    }
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        return Value::Int(Int {
            poly: path.world.numbers.fresh(Definition::Lost, ANY),
            measure: Measure::of_either(a, b),
        });
    }
    let mut pointers = Vec::new();
    let purity = alternatives(a, &mut pointers).min(alternatives(b, &mut pointers));
    let Some(first) = pointers.first().cloned() else { return Value::Unknown };
    if purity == Purity::Pointers && pointers.iter().all(|other| other.object == first.object) {
        return Value::Pointer(Pointer { offset: path.world.lost_number(), note: None, ..first });
    }
    [a, b].into_iter().for_each(|value| path.escape(value));
    Value::Pointer(stand_in(path, &pointers, purity != Purity::Other))
}

/// The one pointer that a use of this value goes through, or a stand-in with what the several have in common.
pub(crate) fn settle(path: &mut Path, value: &Value) -> Value {
    let value = path.resolve(value.clone());
    let Value::Choice(choice) = &value else { return value };
    let (pointers, whole) = path.world.targets(&value, &path.state.facts);
    let Some(first) = pointers.first().cloned() else { return Value::Unknown };
    Value::Pointer(match whole && pointers.iter().all(|other| other.object == first.object) {
        true if pointers.len() == 1 => first,
        true => Pointer { offset: path.world.lost_number(), note: None, ..first },
        false => {
            path.escape(&value);
            let is_scaled = whole && pointers.iter().all(|other| other.scaled().is_some());
            let stand_in = if whole {
                lasting_stand_in(path, choice.junction, &pointers)
            } else {
                stand_in(path, &pointers, false)
            };
            Pointer { note: first.note.filter(|_| is_scaled), ..stand_in }
        }
    })
}

/// As for a buffer that is made on first use, and is otherwise the one that its member held.
fn lasting_stand_in(path: &mut Path, junction: Junction, pointers: &[Pointer]) -> Pointer {
    if !pointers.iter().any(|it| path.object(it.object).space.is_cuda()) {
        return stand_in(path, pointers, true);
    }
    let key = (junction, pointers.iter().map(|it| (it.object, it.offset.clone())).collect());
    if let Some(known) = path.world.stand_ins.get(&key) {
        return Pointer { pointee: pointers[0].pointee, ..known.clone() };
    }
    for pointer in pointers {
        if path.world.uses_invariants && path.object(pointer.object).space == Space::Unknown {
            crate::invariants::apply(path, pointer.object);
        }
    }
    let made = stand_in(path, pointers, true);
    path.world.stand_ins.insert(key, made.clone());
    made
}

/// A pointer to a new object, in the space that these share if they are all that it can be.
fn stand_in(path: &mut Path, pointers: &[Pointer], are_all: bool) -> Pointer {
    let Pointer { object, pointee, .. } = pointers[0];
    let space = path.object(object).space;
    let alike =
        are_all && space != Space::Unknown && pointers.iter().all(|other| path.object(other.object).space == space);
    let stand_in = Pointer::to(path.world.outside_object(pointee, alike.then_some(object)), pointee);
    if pointers.iter().any(|it| path.object(it.object).space == Space::Handle && !path.object(it.object).permanent) {
        path.world.object_mut(stand_in.object).space = Space::Handle;
    }
    if let Some(table) = virtual_table(path, &pointers[0])
        && alike
        && pointers.iter().all(|other| virtual_table(path, other).is_some())
    {
        cells::store(path, &stand_in, Type::VOID_POINTER, Value::Pointer(table));
    }
    stand_in
}

/// Applies a change to each thing that a value may be.
pub(crate) fn map(path: &mut Path, value: &Value, change: &mut dyn FnMut(&mut Path, Value) -> Value) -> Value {
    match path.resolve(value.clone()) {
        Value::Choice(choice) => {
            let (first, second) = (map(path, &choice.first, change), map(path, &choice.second, change));
            let unchanged = first.is_same(&choice.first) && second.is_same(&choice.second) && choice.number.is_some();
            if unchanged { Value::Choice(choice) } else { choose(path, choice.junction, first, second) }
        }
        value => change(path, value),
    }
}

impl World<'_, '_> {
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
            value => (SmallVec::new(), value.is_empty()),
        }
    }

    /// The value as a test for zero sees it.
    pub fn as_number(&self, value: &Value) -> Option<Poly> {
        match value {
            Value::Int(int) => Some(int.poly.clone()),
            Value::Float(value) => Some(i64::from(*value != 0.0).into()),
            Value::Pointer(pointer) => Some(self.object(pointer.object).address.clone().unwrap_or_else(|| 1.into())),
            Value::Function(..) => Some(1.into()),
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
        _ if value.is_empty() => Purity::PointersOrNull,
        _ => Purity::Other,
    }
}
