//! Objects, loads and stores.

use crate::fault::Action;
use crate::lanes::Lanes;
use crate::launch::Number;
use crate::machine::Machine;
use crate::mask::Mask;
use crate::value::{Form, ObjectId, Operand, Part, Taint, Value, identity};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Scope, Type, TypeKind};
use cuda_lint_syntax::ast::{MemorySpace, Variable};
use smallvec::SmallVec;

/// An object with more parts than this forgets them.
const MAX_PARTS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Each thread has its own.
    Private,
    Shared,
    DynamicShared,
    /// A `__device__` or `__constant__` variable.
    Static,
    /// An allocation that the host knows.
    Buffer,
    /// The target of an unknown pointer, which may also be null.
    Unsized,
}

impl Space {
    pub fn is_shared(self) -> bool {
        matches!(self, Space::Shared | Space::DynamicShared)
    }
}

pub struct Object {
    pub space: Space,
    pub name: Symbol,
    pub ty: Type,
    pub origin: Option<Span>,
    pub size: Option<Number>,
    pub volatile: bool,
    /// The threads that have a private object, unless all do.
    pub owners: Option<Box<Mask>>,
    pub parts: SmallVec<[Part; 1]>,
    /// The step of the last store.
    pub stored: u32,
}

impl Object {
    pub fn new(space: Space, name: Symbol, ty: Type) -> Object {
        let (owners, parts) = Default::default();
        Object { space, name, ty, origin: None, size: None, volatile: false, owners, parts, stored: 0 }
    }
}

impl<'p> Machine<'_, 'p> {
    pub fn named_object(&mut self, id: u64, make: impl FnOnce(&mut Self) -> Object) -> ObjectId {
        if let Some(object) = self.named.get(&id) {
            return *object;
        }
        let object = make(self);
        self.objects.push(object);
        self.named.insert(id, self.objects.len() - 1);
        self.objects.len() - 1
    }

    fn array_size(&self, ty: Type) -> Option<Number> {
        let TypeKind::Array(..) = self.unit.kind(ty) else { return None };
        Some(Number { value: self.unit.size_of(ty)? as i64, guessed: false })
    }

    pub fn private(&mut self, ty: Type, name: Symbol, origin: Option<Span>) -> Value {
        let size = self.array_size(ty);
        let owners = (!(self.alive - self.active).is_empty()).then(|| Box::new(self.active));
        self.objects.push(Object { origin, size, owners, ..Object::new(Space::Private, name, ty) });
        Value::pointer(self.objects.len() - 1, ty)
    }

    pub fn temporary(&mut self, value: Value) -> Value {
        let place = self.private(value.ty, symbol!(""), None);
        self.store_private(&place, value);
        place
    }

    /// The place of a variable that all threads see.
    pub fn common_variable(&mut self, variable: &'p Variable, scope: Scope) -> Value {
        let ty = self.unit.variable_type(variable, scope);
        let (space, id) = match variable.space {
            MemorySpace::Shared if variable.is_extern => (Space::DynamicShared, identity("dynamic")),
            MemorySpace::Shared => (Space::Shared, identity((std::ptr::from_ref(variable), scope))),
            _ => (Space::Static, identity((std::ptr::from_ref(variable), scope))),
        };
        let target = self.named_object(id, |this| {
            let size = match space {
                Space::DynamicShared => this.launch.shared_bytes.filter(|size| this.setup.keeps_picks || !size.guessed),
                _ => this.array_size(ty),
            };
            this.habits.uses_shared |= space.is_shared();
            this.habits.uses_dynamic |= space == Space::DynamicShared;
            if space == Space::Shared {
                this.habits.static_shared_bytes += this.unit.size_of(ty).unwrap_or(0) as i64;
            }
            Object { origin: Some(variable.name_span), size, ..Object::new(space, variable.name.last().name, ty) }
        });
        self.objects[target].volatile |= crate::survey::is_volatile(&variable.ty);
        Value::pointer(target, ty)
    }

    pub fn space(&self, place: &Value) -> Option<Space> {
        place.target.map(|target| self.objects[target].space)
    }

    pub fn room(&self, ty: Type) -> i64 {
        self.unit.room_of(ty) as i64
    }

    pub fn value_of(&mut self, operand: Operand, span: Span) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Place(place) => match self.unit.kind(place.ty) {
                TypeKind::Array(element, _) => place.with_type(self.unit.pointer_to(element)),
                _ => self.load(&place, span),
            },
        }
    }

    #[inline]
    pub fn load(&mut self, place: &Value, span: Span) -> Value {
        match self.scalar_variable(place) {
            Some(value) => value.clone().tainted(place.taint & Taint::DOUBT),
            None => self.load_from_anywhere(place, span),
        }
    }

    /// The value of a whole private variable, which is what most loads read.
    #[inline]
    fn scalar_variable(&self, place: &Value) -> Option<&Value> {
        let object = &self.objects[place.target?];
        match (&place.form, &place.lanes, object.space, &object.parts[..]) {
            (Form::Exact, Lanes::Same(0), Space::Private, [Part { offset: 0, size, value, .. }])
                if value.ty == place.ty && object.size.is_none() && *size == self.room(place.ty) =>
            {
                Some(value)
            }
            _ => None,
        }
    }

    fn load_from_anywhere(&mut self, place: &Value, span: Span) -> Value {
        self.access(place, Action::Read, None, span);
        let Some(target) = place.target else {
            let taint = if place.is_data() { Taint::DATA } else { Taint::DATA | Taint::OPAQUE };
            return Value::unknown(identity(("at", place.id)), place.ty, taint | Taint::VARIES | Taint::MIXED);
        };
        let offset = place.lanes.common(&self.active).filter(|_| place.is_exact());
        if self.objects[target].space == Space::Private {
            return self.load_private(target, place, offset);
        }
        let (object, size) = (&self.objects[target], self.room(place.ty));
        let offset = offset.filter(|_| !place.taint.intersects(Taint::ASSUMED | Taint::OPAQUE));
        if let Some(part) = object.parts.iter().find(|part| Some(part.offset) == offset && part.size == size) {
            return self.retype(part.value.clone(), place.ty);
        }
        let id = self.identity_of_load(target, offset, place.id);
        match offset {
            Some(_) => self.data(Value::unknown(id, place.ty, Taint::DATA)),
            None if place.is_exact() && !place.taint.contains(Taint::OPAQUE) => {
                Value { lanes: place.lanes.clone(), ..Value::unknown(id, place.ty, Taint::DATA | Taint::VARIES) }
            }
            None => self.fresh(place.ty, Taint::DATA | Taint::VARIES | Taint::MIXED),
        }
    }

    pub fn identity_of_load(&self, target: ObjectId, offset: Option<i64>, address: u64) -> u64 {
        identity((target, self.objects[target].stored, offset, address))
    }

    /// The bits of a value as another type of the same size.
    fn retype(&mut self, value: Value, ty: Type) -> Value {
        if value.ty == ty || self.unit.is_unresolved(ty) {
            value
        } else if self.unit.is_pointer(ty) && self.unit.is_pointer(value.ty) {
            value.with_type(ty)
        } else {
            Value::derived("bits", &[&value], ty)
        }
    }

    fn load_private(&mut self, target: ObjectId, place: &Value, offset: Option<i64>) -> Value {
        let (parts, size) = (&self.objects[target].parts, self.room(place.ty));
        let Some(offset) = offset else {
            if let Some(value) = self.gather(parts, place) {
                return value;
            }
            let taint = parts.iter().fold(Taint::VARIES | Taint::MIXED, |all, part| all | part.value.taint);
            let follows_thread = parts.iter().any(|part| part.value.is_exact());
            return self.fresh(place.ty, if follows_thread { taint | Taint::OPAQUE } else { taint });
        };
        let overlaps = |part: &&Part| part.offset < offset + size && offset < part.offset + part.size;
        let inside = |part: &&Part| offset <= part.offset && part.offset + part.size <= offset + size;
        let Some(last) = parts.iter().rev().find(overlaps) else {
            return Value::of(Form::Unset, place.ty).tainted(Taint::OPAQUE | Taint::VARIES);
        };
        let doubt = place.taint & Taint::DOUBT;
        let piece = |part: &Part| Value::derived(("piece", offset - part.offset), &[&part.value], place.ty);
        if matches!(self.unit.kind(place.ty), TypeKind::Record(_) | TypeKind::Array(..))
            && !(last.size == size && last.value.ty == place.ty)
        {
            let moved = |part: &Part| match inside(&part) {
                true => Part { offset: part.offset - offset, ..part.clone() },
                false => Part { offset: 0, size, value: piece(part), stored: part.stored },
            };
            return Value::of(Form::Record(parts.iter().filter(overlaps).map(moved).collect()), place.ty)
                .tainted(doubt);
        }
        if last.offset == offset && last.size == size {
            return self.retype(last.value.clone(), place.ty).tainted(doubt);
        }
        let piece = piece(last);
        self.data(piece).tainted(doubt)
    }

    /// Each thread's own element of a private table of known numbers, or of pointers into one object.
    fn gather(&self, parts: &[Part], place: &Value) -> Option<Value> {
        let last = &parts.last().filter(|_| place.is_exact())?.value;
        let element = |thread: usize| {
            let part = parts.iter().rev().find(|part| part.offset == place.lanes.at(thread))?;
            Some(&part.value).filter(|value| value.is_exact() && value.target == last.target && value.ty == place.ty)
        };
        let taint = self
            .active
            .threads()
            .try_fold(place.taint & Taint::DOUBT, |all, thread| Some(all | element(thread)?.taint))?;
        let lanes = Lanes::from_fn(self.threads, |thread| element(thread).map_or(0, |value| value.lanes.at(thread)));
        Some(Value { target: last.target, ..Value::exact(lanes, place.ty, taint) })
    }

    pub fn store(&mut self, place: &Value, value: Value, span: Span) {
        self.access(place, Action::Write, Some(&value), span);
        let Some(target) = place.target else { return };
        if self.objects[target].space == Space::Private {
            return self.store_private(place, value);
        }
        let offset = place.lanes.common(&self.active).filter(|_| place.is_exact());
        let (size, control, steps) = (self.room(place.ty), self.control(), self.steps);
        let object = &mut self.objects[target];
        object.stored = steps;
        object.parts.retain(|part| offset.is_some_and(|at| part.offset >= at + size || at >= part.offset + part.size));
        // What one thread leaves in a shared scalar is what all of them find there.
        if let Some(offset) = offset
            && object.space.is_shared()
            && object.parts.len() < MAX_PARTS
        {
            let kept = match (&value.form, value.lanes.common(&self.active)) {
                (Form::Exact | Form::Free, Some(number)) => Value { lanes: Lanes::Same(number), ..value },
                _ if value.is_data() => return,
                _ => Value::unknown(value.id, value.ty, value.taint - Taint::VARIES),
            };
            // Whichever threads' data led here, all threads read one value.
            let taint =
                if control.contains(Taint::ASSUMED) { (control - Taint::ASSUMED) | Taint::GUESS } else { control };
            object.parts.push(Part { offset, size, value: kept.tainted(taint), stored: steps });
        }
    }

    pub fn store_private(&mut self, place: &Value, value: Value) {
        let Some(target) = place.target else { return };
        let offset = place.lanes.common(&self.active).filter(|_| place.is_exact());
        let Some(offset) = offset.filter(|_| self.objects[target].parts.len() < MAX_PARTS) else {
            let parts = &self.objects[target].parts;
            let all_data =
                value.is_data() && parts.iter().all(|part| !part.value.lanes.is_each() || part.value.is_data());
            return self.forget(target, if all_data { Taint::DATA } else { Taint::OPAQUE });
        };
        let outlived = self.doubts.iter().filter(|doubt| target < doubt.first_object);
        let taint = outlived.fold(place.taint & Taint::DOUBT, |all, doubt| all | doubt.taint);
        match &value.form {
            Form::Record(parts) => {
                for part in parts.iter() {
                    self.put(target, offset + part.offset, part.size, part.value.clone().tainted(taint | value.taint));
                }
            }
            _ => self.put(target, offset, self.room(place.ty), value.tainted(taint)),
        }
    }

    fn put(&mut self, target: ObjectId, offset: i64, size: i64, mut value: Value) {
        let idle = self.alive - self.active;
        if !idle.is_empty() && self.objects[target].owners.as_deref().is_none_or(|owners| !(*owners & idle).is_empty())
        {
            let place = Value { lanes: Lanes::Same(offset), ..Value::pointer(target, value.ty) };
            let old = self.load_private(target, &place, Some(offset));
            value = self.merge(value, old, &self.active.clone());
        }
        let (stored, object) = (self.steps, &mut self.objects[target]);
        object.stored = stored;
        object.parts.retain(|part| part.offset < offset || part.offset + part.size > offset + size);
        object.parts.push(Part { offset, size, value, stored });
    }

    pub fn merge(&mut self, value: Value, other: Value, mask: &Mask) -> Value {
        if matches!(other.form, Form::Unset) {
            return value;
        }
        let merged = self.settle(value, None).merge(&self.settle(other, None), mask, self.threads);
        self.charge(&merged.lanes);
        merged
    }

    /// Gives an object unknown contents.
    pub fn forget(&mut self, target: ObjectId, taint: Taint) {
        let ty = self.objects[target].ty;
        let (value, size) = (self.fresh(ty, taint | Taint::VARIES | Taint::MIXED), self.room(ty));
        let object = &mut self.objects[target];
        object.stored = self.steps;
        object.parts.clear();
        match object.space {
            Space::Private => object.parts.push(Part { offset: 0, size, value, stored: self.steps }),
            space if space.is_shared() => self.trace.lose_track(target),
            _ => {}
        }
    }
}
