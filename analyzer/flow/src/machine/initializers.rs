//! Initialising objects: from values, lists and a constructor's initialisers.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::memory::Fill;
use crate::value::Value;
use cuda_lint_preprocess::{Symbol, symbol};
use cuda_lint_sema::{Callable, Entity, Instance, RecordId, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::{Init, Initializer};

/// The constructors and destructors of a longer array are not run.
const MAX_ELEMENTS: u64 = 8;
/// How deep members within members are followed: always, and while the budget lasts.
const SURE_PART_DEPTH: usize = 6;
const MAX_PART_DEPTH: usize = 48;

type Items = [(Option<Symbol>, Operand)];

impl<'p> Machine<'_, 'p> {
    /// Works on an object's parts, or forgets it: a class can hold itself, or twice as many parts at each level.
    pub(super) fn within_parts(&mut self, place: &Operand, work: impl FnOnce(&mut Self)) {
        self.steps += 1;
        let limit = if self.is_exhausted() { SURE_PART_DEPTH } else { MAX_PART_DEPTH };
        if self.part_depth >= limit || self.must_stop() {
            self.analyzer.count_cut();
            self.give_away(place);
            return self.forget(place);
        }
        self.part_depth += 1;
        work(self);
        self.part_depth -= 1;
    }

    /// Initialises an object from one operand.
    pub(super) fn initialize(&mut self, place: &Operand, source: Operand) {
        match (self.unit.kind(place.ty), source.kind.clone()) {
            (TypeKind::Reference(referent) | TypeKind::RvalueReference(referent), _) => {
                let bound = self.bind_reference(referent, source);
                self.extend_life(&Operand { kind: Kind::Temporary, ..bound.clone() });
                self.write(place, bound.value);
            }
            (TypeKind::Record(record), Kind::List(items)) => self.initialize_from_list(place, record, &items, &source),
            (TypeKind::Record(_), Kind::Temporary)
                if source.ty == place.ty && (self.extend_life(&source) || self.frames.is_empty()) =>
            {
                self.relocate(place, &source);
                source.value.each_pointer(&mut |pointer| self.state.discard(pointer.object));
            }
            (TypeKind::Record(record), _) => self.run_constructor(place, record, vec![source]),
            (TypeKind::Array(element, _), Kind::List(items)) => self.initialize_array(place, element, &items),
            (TypeKind::Array(..), _) if source.ty == place.ty && source.in_memory() => self.relocate(place, &source),
            (TypeKind::Array(..), _) => self.forget(place),
            (TypeKind::Unknown | TypeKind::Opaque(_), Kind::List(_)) => {
                self.give_away(&source);
                self.forget(place);
            }
            _ => {
                let value = self.convert(&source, place.ty);
                // A class that we cannot see may call the closure, as a scope guard does.
                if matches!(value, Value::Function(_)) && self.unit.is_unresolved(place.ty) {
                    self.give_away(&source);
                }
                self.write(place, value);
            }
        }
    }

    /// `T place(args)`
    pub(super) fn construct(&mut self, place: &Operand, mut args: Vec<Operand>) {
        match (self.unit.as_record(place.ty), args.len()) {
            (_, 0) => self.default_initialize(place, true),
            (_, 1) => self.initialize(place, args.remove(0)),
            (Some(record), _) => self.run_constructor(place, record, args),
            (None, _) => {
                self.unknown_call(None, &args, !self.unit.is_unresolved(place.ty));
                self.forget(place);
            }
        }
    }

    pub(super) fn default_initialize(&mut self, place: &Operand, zeroed: bool) {
        let record = self.unit.as_record(self.unit.innermost_element(place.ty));
        if zeroed
            && record.is_none_or(|record| self.unit.constructors(record).is_none())
            && !self.unit.is_unresolved(place.ty)
        {
            self.fill_object(place, Fill::Zero);
        }
        match self.unit.kind(place.ty) {
            _ if self.is_trivial(place.ty) => {
                if record.is_some_and(|record| !self.unit.layout(record).exact) && !zeroed {
                    self.forget(place);
                }
            }
            TypeKind::Record(record) => self.run_constructor(place, record, Vec::new()),
            _ => self.each_element(place, &mut |this, element| this.default_initialize(&element, zeroed)),
        }
    }

    pub(super) fn each_element(&mut self, array: &Operand, visit: &mut dyn FnMut(&mut Self, Operand)) {
        match self.unit.kind(array.ty) {
            TypeKind::Array(element, Some(count @ 0..=MAX_ELEMENTS)) => self.within_parts(array, |this| {
                for index in 0..count {
                    let element = this.part(array, index * this.unit.room_of(element), element);
                    visit(this, element);
                }
            }),
            _ => self.forget(array),
        }
    }

    fn fill_object(&mut self, place: &Operand, fill: Fill) {
        if let Value::Pointer(pointer) = self.world.settle(&place.value, &self.state.facts) {
            let size = self.unit.room_of(place.ty) as i64;
            self.world.fill(&mut self.state, &pointer, Some(size), fill);
            self.world.object_mut(pointer.object).written = true;
        }
    }

    fn initialize_array(&mut self, place: &Operand, element: Type, items: &Items) {
        let flat = matches!(self.unit.kind(element), TypeKind::Array(..) | TypeKind::Record(_))
            && items.iter().any(|(_, item)| !matches!(item.kind, Kind::List(_)) && item.ty != element);
        if items.len() > 64
            || (flat && !matches!(items, [(_, only)] if only.value.is_null()))
            || self.unit.is_unresolved(element)
        {
            items.iter().for_each(|(_, item)| self.give_away(item));
            return self.forget(place);
        }
        if self.is_trivial(element) {
            self.fill_object(place, Fill::Zero)
        } else {
            self.forget(place)
        }
        for (index, (_, item)) in
            items.iter().enumerate().filter(|(_, (_, item))| !(flat || items.len() == 1 && item.value.is_null()))
        {
            let element = self.part(place, index as u64 * self.unit.room_of(element), element);
            self.initialize(&element, item.clone());
        }
    }

    fn initialize_from_list(&mut self, place: &Operand, record: RecordId, items: &Items, list: &Operand) {
        let args: Vec<Operand> = items.iter().map(|(_, item)| item.clone()).collect();
        let info = self.unit.record(record);
        if let [only] = &args[..]
            && only.ty == place.ty
        {
            return self.initialize(place, only.clone());
        }
        if let (true, Some(cuda_lint_sema::Arg::Type(element))) = (info.name == "initializer_list", info.args.first()) {
            let array = self.variable(
                self.unit.intern(TypeKind::Array(*element, Some(args.len() as u64))),
                symbol!(""),
                list.span,
            );
            self.initialize(&array, list.clone());
            let parts = vec![
                (None, self.decayed(&array)),
                (None, Operand::value(Type::SIZE, Value::int(args.len() as i64), list.span)),
            ];
            return self.initialize_aggregate(place, record, &parts);
        }
        let provided =
            |constructor: &Callable| !constructor.function.traits.defaulted && !constructor.function.traits.deleted;
        let Some(constructors) = self.unit.constructors(record).filter(|all| all.iter().any(provided)) else {
            return self.initialize_aggregate(place, record, items);
        };
        let takes_list = |instance: &Instance| {
            instance
                .params
                .first()
                .and_then(|ty| self.unit.as_record(self.unit.decay(*ty)))
                .is_some_and(|param| self.unit.record(param).name == "initializer_list")
        };
        match self.unit.select(&constructors, None, &[list.shape()]) {
            Selection::One(instance) if !args.is_empty() && takes_list(&instance) => {
                drop(self.invoke(&instance, Some(place.clone()), vec![list.clone()], list.span))
            }
            _ => self.run_constructor(place, record, args),
        }
    }

    fn initialize_aggregate(&mut self, place: &Operand, record: RecordId, items: &Items) {
        let layout = self.unit.layout(record);
        let is_scalar = |ty| !matches!(self.unit.kind(ty), TypeKind::Record(_) | TypeKind::Array(..));
        if let ([only], false) =
            (&layout.fields[..], items.is_empty() || matches!(items, [(_, Operand { kind: Kind::List(_), .. })]))
            && let TypeKind::Array(element, _) = self.unit.kind(only.ty)
        {
            let array = self.part(place, only.offset, only.ty);
            return self.initialize_array(&array, element, items);
        }
        let just_zero = matches!(items, [(None, only)] if matches!(only.kind, Kind::Value) && only.value.is_null());
        let items = if just_zero { &[] } else { items };
        let elides = items.iter().zip(&layout.fields).any(|((name, item), field)| {
            name.is_none()
                && !is_scalar(field.ty)
                && self.is_trivial(field.ty)
                && !matches!(item.kind, Kind::List(_))
                && self.unit.is_integer(item.ty)
        });
        if elides
            || items.len() > layout.fields.len()
            || (!layout.bases.is_empty() && !items.is_empty())
            || self.unit.record(record).definition.incomplete
        {
            items.iter().for_each(|(_, item)| self.give_away(item));
            return self.forget(place);
        }
        self.fill_object(place, Fill::Zero);
        let mut given = vec![None; layout.fields.len()];
        let mut next = 0;
        for (name, item) in items {
            next = name
                .map_or(Some(next), |name| layout.fields.iter().position(|field| field.name == name))
                .unwrap_or(given.len());
            match given.get_mut(next) {
                Some(slot) => *slot = Some(item.clone()),
                None => {
                    self.give_away(item);
                    self.forget(place);
                }
            }
            next += 1;
        }
        let mut for_field = |_: &mut Self, index: usize| given[index].take().map(|item| vec![item]);
        self.within_parts(place, |this| this.initialize_parts(place, record, |_, _| None, &mut for_field));
        given.iter().flatten().for_each(|item| self.give_away(item));
    }

    /// Initialises the bases and then the fields, each from its arguments or by default.
    pub(super) fn initialize_parts(
        &mut self,
        place: &Operand,
        record: RecordId,
        mut for_base: impl FnMut(&mut Self, Type) -> Option<Vec<Operand>>,
        for_field: &mut dyn FnMut(&mut Self, usize) -> Option<Vec<Operand>>,
    ) {
        let layout = self.unit.layout(record);
        for &(ty, offset) in &layout.bases {
            let base = self.part(place, offset, ty).as_place();
            match for_base(self, ty) {
                Some(args) => self.construct(&base, args),
                None if self.unit.is_unresolved(ty) => self.forget(&base),
                None => self.default_initialize(&base, false),
            }
        }
        for (index, field) in layout.fields.iter().enumerate() {
            let args = for_field(self, index).or_else(|| match &field.variable.init {
                Init::None => None,
                Init::Value(value) => Some(vec![self.as_member_of(place, field.scope, |this| this.eval(value))]),
                Init::Args(args) => Some(self.as_member_of(place, field.scope, |this| this.arguments(args))),
            });
            let member = self.part(place, field.offset, field.ty).as_place();
            match args {
                Some(args) => self.construct(&member, args),
                None if self.unit.is_unresolved(self.unit.innermost_element(field.ty)) => self.forget(&member),
                None if self.is_trivial(field.ty) => {}
                None => self.default_initialize(&member, false),
            }
        }
    }

    fn as_member_of<T>(
        &mut self,
        object: &Operand,
        scope: cuda_lint_sema::Scope,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame().this.replace(object.as_place());
        let result = self.in_scope(scope, run);
        self.frame().this = outer;
        result
    }

    /// A constructor's work before its body.
    pub(super) fn run_initializers(&mut self, this: &Operand, record: RecordId, initializers: &'p [Initializer]) {
        let scope = self.scope;
        let class_of =
            |machine: &Self, initializer: &'p Initializer| match machine.unit.lookup(&initializer.name, scope) {
                Entity::Type(ty) => Some(ty),
                _ => None,
            };
        if let [only] = initializers
            && class_of(self, only) == Some(this.ty)
        {
            let args = self.arguments(&only.args);
            return self.run_constructor(&this.at(only.span), record, args);
        }
        let layout = self.unit.layout(record);
        let mut unused: Vec<_> = initializers.iter().collect();
        let for_base = |machine: &mut Self, base: Type| {
            let found = initializers.iter().find(|initializer| class_of(machine, initializer) == Some(base))?;
            Some(machine.arguments(&found.args))
        };
        self.initialize_parts(this, record, for_base, &mut |machine, index| {
            let found = unused.remove(
                unused.iter().position(|initializer| initializer.name.simple() == Some(layout.fields[index].name))?,
            );
            let args = machine.arguments(&found.args);
            // We cannot tell braces from parentheses here, and only braces suit an aggregate.
            let is_aggregate = |ty| match machine.unit.kind(ty) {
                TypeKind::Record(inner) => {
                    machine.unit.constructors(inner).is_none() && args.first().is_some_and(|first| first.ty != ty)
                }
                kind => matches!(kind, TypeKind::Array(..)),
            };
            let as_list = || Operand { kind: Kind::list(args.clone()), ..Operand::unknown(found.span) };
            Some(if is_aggregate(layout.fields[index].ty) { vec![as_list()] } else { args })
        });
        for initializer in unused {
            if class_of(self, initializer).is_none_or(|ty| layout.bases.iter().all(|(base, _)| *base != ty)) {
                let args = self.arguments(&initializer.args);
                args.iter().for_each(|arg| self.give_away(arg));
                match initializer.name.simple().and_then(|name| self.field(this, name)) {
                    Some(member) => self.forget(&member),
                    None => {
                        for &(ty, offset) in &layout.bases {
                            let base = self.part(this, offset, ty);
                            self.forget(&base);
                        }
                    }
                }
            }
        }
    }
}
