//! Reading and writing places, and converting values.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::event::{Event, HostAccess};
use crate::memory::Space;
use crate::numbers::{Definition, Poly};
use crate::value::{Int, Measure, Note, Pointer, Value};
use cuda_lint_preprocess::{Span, Symbol, Token, symbol};
use cuda_lint_sema::{Entity, Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, TypeExpr};
use std::rc::Rc;

impl Machine<'_, '_> {
    /// The value of a scalar, or the address of an array or record.
    pub(super) fn read(&mut self, operand: &Operand) -> Value {
        match (&operand.kind, self.unit.kind(operand.ty)) {
            (Kind::Value, _) => self.world.resolve(operand.value.clone(), &self.state.facts),
            (Kind::List(items), _) => match &items[..] {
                [] => Value::int(0),
                [(_, only)] => self.read(only),
                _ => {
                    self.give_away(operand);
                    Value::Unknown
                }
            },
            (_, TypeKind::Array(..)) => self.decayed(operand).value,
            (_, TypeKind::Record(_) | TypeKind::Void) => operand.value.clone(),
            _ => self.load(&operand.value, operand.ty, operand.span),
        }
    }

    fn load(&mut self, address: &Value, ty: Type, span: Span) -> Value {
        let Value::Pointer(place) = self.world.settle(address, &self.state.facts) else { return Value::Unknown };
        // A place of unknown type may be an array, which is not read when it is named.
        let may_be_array = ty == Type::UNKNOWN;
        if !may_be_array && self.touch(&place, Some(ty), false, span, None) {
            return Value::Unknown;
        }
        if self.is_shared_between_threads(&place) && !self.unit.is_pointer(ty) {
            return Value::Unknown;
        }
        // Of a table of pointers, the first thread's entry speaks for all; the load gives the others up.
        let first =
            self.kernel.as_ref().filter(|_| place.offset.as_constant().is_none() && self.unit.is_pointer(ty)).and_then(
                |_| {
                    let cell = self.state.contents(place.object)?.cell(&self.world.numbers.first(&place.offset))?;
                    Some(cell.value.clone()).filter(|value| {
                        value.as_pointer().is_some_and(|pointer| self.world.object(pointer.object).is_pageable())
                    })
                },
            );
        let loaded = self.world.load(&self.state, &place, ty);
        let value = first.unwrap_or(loaded);
        let value = self.world.resolve(value, &self.state.facts);
        match (value, self.unit.element(ty)) {
            (Value::Pointer(pointer), Some(pointee)) => Value::Pointer(self.retype(pointer, pointee)),

            (value, _) => value,
        }
    }

    pub(super) fn write(&mut self, place: &Operand, value: Value) {
        let (targets, whole) = self.world.targets(&place.value, &self.state.facts);
        match &targets[..] {
            [target] if whole => {
                if self.touch(target, Some(place.ty), true, place.span, None) {
                    return self.world.escape(&value);
                }
                if self.is_shared_between_threads(target) {
                    return self.store_from_thread(target, &value);
                }
                if let Some(old) = self.state.contents(target.object).and_then(|contents| contents.cell(&target.offset))
                {
                    self.suspect(&old.value.clone());
                }
                if self.unit.is_unresolved(place.ty) {
                    self.world.escape(&value);
                }
                if let Some(stores) = &mut self.stores {
                    stores.push((target.clone(), value.clone()));
                }
                self.world.store(&mut self.state, target, place.ty, value);
            }
            _ => {
                if let Value::Pointer(any) = self.world.settle(&place.value, &self.state.facts) {
                    self.touch(&any, Some(place.ty), true, place.span, None);
                }
                self.world.escape(&value);
                let size = self.unit.room_of(place.ty) as i64;
                targets.iter().for_each(|target| drop(self.world.scramble(&mut self.state, target, Some(size))));
            }
        }
    }

    /// Reports an access, and returns whether it was a fault.
    pub(super) fn touch(
        &mut self,
        place: &Pointer,
        ty: Option<Type>,
        write: bool,
        span: Span,
        through: Option<Symbol>,
    ) -> bool {
        if self.kernel.is_some() {
            self.record_access(place, ty, write, false, span);
            return false;
        }
        if self.world.object(place.object).space == Space::Unknown {
            self.learn_space(place.object);
        }
        let object = self.world.object_mut(place.object);
        object.consumed |= !write;
        let is_plain = matches!(object.space, Space::Stack | Space::Global) && !object.transferred;
        if is_plain && place.scaled().is_none() {
            return false;
        }
        let size = ty.map(|ty| self.size_poly(ty));
        let volatile = !self.state.streams.pending.is_empty() && self.polls();
        let access = HostAccess { site: self.site(span), pointer: place.clone(), size, write, through, volatile };
        self.emit(Event::HostAccess(&access))
    }

    /// Whether the current function declares, or casts to, a pointer to `volatile`.
    pub(super) fn polls(&self) -> bool {
        let Some(frame) = self.frames.last() else { return false };
        let function = frame.instance.function;
        let mut types = function
            .params
            .iter()
            .map(|param| &param.ty)
            .chain(frame.cfg.locals.iter().filter_map(|local| Some(&local.variable?.ty)));
        let casts = |tokens: &[Token]| {
            tokens
                .windows(6)
                .any(|run| run[0].text != "," && run[1].text == "(" && run[2].text == "volatile" && run[5].text == ")")
        };
        *frame.polls.get_or_init(|| {
            types.any(|ty| matches!(ty, TypeExpr::Pointer(inner) if is_volatile(inner)))
                || function.body.as_ref().is_some_and(|body| casts(body.tokens()))
        })
    }

    /// `sizeof`. A class of uncertain layout gets the size that its own offsets assume.
    pub(super) fn size_poly(&mut self, ty: Type) -> Poly {
        match self.unit.kind(ty) {
            TypeKind::Opaque(_) => self.world.numbers.defined(Definition::SizeOf(ty), (1, i64::MAX)),
            TypeKind::Unknown | TypeKind::Array(_, None) => self.world.numbers.fresh(Definition::Blur, (1, i64::MAX)),
            TypeKind::Array(element, Some(count)) => {
                let each = self.size_poly(element);
                self.world.numbers.binary(BinaryOp::Mul, &each, &(count as i64).into())
            }
            _ => (self.unit.room_of(ty) as i64).into(),
        }
    }

    /// An array as the pointer to its first element.
    pub(super) fn decayed(&mut self, array: &Operand) -> Operand {
        let element = self.unit.element(array.ty).unwrap_or(Type::UNKNOWN);
        let room = self.unit.room_of(array.ty) as i64;
        let value = self.map_pointers(&array.value, &mut |this, pointer| {
            let is_member =
                this.unit.as_record(this.unit.innermost_element(this.world.object(pointer.object).ty)).is_some()
                    && this.unit.innermost_element(this.world.object(pointer.object).ty)
                        != this.unit.innermost_element(element);
            let window = pointer.offset.as_constant().filter(|_| is_member && pointer.note.is_none());
            let note = window.map(|start| Rc::new(Note::Window(start, start.saturating_add(room)))).or(pointer.note);
            Pointer { pointee: element, note, ..pointer }
        });
        Operand::value(self.unit.pointer_to(element), value, array.span)
    }

    /// Applies a change to each pointer that a value may be.
    pub(super) fn map_pointers(
        &mut self,
        value: &Value,
        change: &mut dyn FnMut(&mut Self, Pointer) -> Pointer,
    ) -> Value {
        self.map_choice(value, &mut |this, value| match value {
            Value::Pointer(pointer) => Value::Pointer(change(this, pointer)),
            other => other,
        })
    }

    pub(super) fn map_choice(&mut self, value: &Value, change: &mut dyn FnMut(&mut Self, Value) -> Value) -> Value {
        match self.world.resolve(value.clone(), &self.state.facts) {
            Value::Choice(choice) => {
                let (first, second) = (self.map_choice(&choice.first, change), self.map_choice(&choice.second, change));
                let unchanged =
                    first.is_same(&choice.first) && second.is_same(&choice.second) && choice.number.is_some();
                if unchanged { Value::Choice(choice) } else { self.world.choose(choice.junction, first, second) }
            }
            value => change(self, value),
        }
    }

    fn retype(&mut self, pointer: Pointer, pointee: Type) -> Pointer {
        if pointee == Type::VOID {
            return pointer;
        }
        // An allocation holds whatever it is first used as.
        let object = self.world.object_mut(pointer.object);
        if object.ty == Type::VOID {
            object.ty = pointee;
        }
        Pointer { pointee, ..pointer }
    }

    /// The operand's value as a scalar of the given type.
    pub(super) fn convert(&mut self, operand: &Operand, to: Type) -> Value {
        if self.unit.as_record(operand.ty).is_some() && operand.in_memory() {
            return self.convert_record(operand, to);
        }
        let (value, from) = (self.read(operand), self.unit.decay(operand.ty));
        if from == to {
            return value;
        }
        self.map_choice(&value, &mut |this, value| this.convert_scalar(value, from, to))
    }

    fn convert_scalar(&mut self, value: Value, from: Type, to: Type) -> Value {
        match (value, self.unit.kind(to)) {
            (value @ (Value::Undefined | Value::Time(_)), _) => value,
            (value, TypeKind::Bool) => match self.world.as_number(&value) {
                Some(number) => Value::int(self.world.numbers.test(BinaryOp::Ne, &number, &self.state.facts)),
                None => Value::Unknown,
            },
            (Value::Pointer(mut pointer), TypeKind::Pointer(pointee)) => {
                let class = |ty| self.unit.as_record(ty);
                if let Some((old, new)) = self.unit.element(from).and_then(class).zip(class(pointee)) {
                    let up = self.unit.base_offset(old, new).map(|offset| offset as i64);
                    let shift = up.or_else(|| self.unit.base_offset(new, old).map(|offset| -(offset as i64)));
                    pointer.offset =
                        self.world.numbers.binary(BinaryOp::Add, &pointer.offset, &shift.unwrap_or(0).into());
                }
                Value::Pointer(self.retype(pointer, pointee))
            }
            (Value::Int(int), TypeKind::Int { bytes, .. }) => match int.poly.as_constant() {
                Some(constant) => Value::Int(Int { poly: self.unit.wrap(constant, to).into(), ..int }),
                None if bytes < 4 => Value::Unknown,
                None => Value::Int(int),
            },
            (Value::Int(int), TypeKind::Float { .. }) => {
                int.poly.as_constant().map_or(Value::Unknown, |constant| Value::Float(constant as f64))
            }
            (Value::Float(value), TypeKind::Int { .. }) if value.abs() < 1e15 => {
                Value::Int(Int { poly: self.unit.wrap(value as i64, to).into(), measure: Measure::Mixed })
            }
            (Value::Float(value), TypeKind::Float { bytes: 4 }) => Value::Float(f64::from(value as f32)),
            (Value::Float(_), TypeKind::Int { .. } | TypeKind::Pointer(_)) => Value::Unknown,
            (Value::Int(int), TypeKind::Pointer(_)) if int.poly.as_constant().is_none() => Value::Unknown,
            (value, _) => value,
        }
    }

    fn convert_record(&mut self, operand: &Operand, to: Type) -> Value {
        let conversions =
            self.unit.as_record(operand.ty).and_then(|record| self.unit.member(record, symbol!("operator")));
        if let Some(Entity::Functions(conversions, _)) = conversions {
            let instances: Vec<_> =
                conversions.iter().map(|conversion| self.unit.generic_instance(*conversion)).collect();
            let exact = instances.iter().find(|instance| self.unit.decay(instance.result) == to);
            let only = instances.first().filter(|first| instances.iter().all(|other| other.result == first.result));
            if let Some(instance) =
                exact.or(only).filter(|instance| self.unit.as_record(self.unit.decay(instance.result)).is_none())
            {
                let result = self.invoke(instance, Some(operand.as_place()), Vec::new(), operand.span);
                return self.convert(&result, to);
            }
        }
        self.give_away(operand);
        Value::Unknown
    }

    /// The place at a constant distance from another.
    pub(super) fn part(&mut self, whole: &Operand, offset: u64, ty: Type) -> Operand {
        let address = self.map_choice(&whole.value, &mut |this, value| match value {
            Value::Pointer(pointer) => {
                let offset = this.world.numbers.binary(BinaryOp::Add, &pointer.offset, &(offset as i64).into());
                let note = pointer.note.filter(|note| !matches!(**note, Note::AddressOf(_)));
                Value::Pointer(Pointer { offset, pointee: ty, note, ..pointer })
            }
            _ => Value::Unknown,
        });
        let kind = if matches!(whole.kind, Kind::Expiring | Kind::Temporary) { Kind::Expiring } else { Kind::Place };
        Operand { ty, value: address, kind, span: whole.span }
    }

    /// A field of a record, or what it refers to if it is a reference.
    pub(super) fn field(&mut self, whole: &Operand, name: Symbol) -> Option<Operand> {
        let field = self.unit.field(self.unit.as_record(whole.ty)?, name)?;
        let place = self.part(whole, field.offset, field.ty);
        Some(match self.unit.referent(field.ty) {
            Some(referent) => Operand::place(referent, self.load(&place.value, field.ty, place.span), place.span),
            None => place,
        })
    }

    /// The part of an object that is of one of its base classes.
    pub(super) fn as_base(&mut self, object: &Operand, base: Type) -> Operand {
        let offset = self
            .unit
            .as_record(object.ty)
            .zip(self.unit.as_record(base))
            .and_then(|(own, base)| self.unit.base_offset(own, base));
        match offset {
            _ if object.ty == base => object.clone(),
            Some(offset) => self.part(object, offset, base),
            None => Operand { ty: base, ..object.clone() },
        }
    }
}

fn is_volatile(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::Const(inner) => is_volatile(inner),
        other => matches!(other, TypeExpr::Volatile(_)),
    }
}
