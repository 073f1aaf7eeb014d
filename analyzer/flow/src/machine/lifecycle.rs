//! A class's special members: constructors, assignment and the destructor.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::value::{Pointer, Value};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Callable, Entity, Instance, RecordId, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::Item;
use smallvec::SmallVec;
use std::rc::Rc;

impl<'p> Machine<'_, 'p> {
    /// Whether making, copying and destroying the type runs no code.
    pub(super) fn is_trivial(&self, ty: Type) -> bool {
        self.unit.as_record(self.unit.innermost_element(ty)).is_none_or(|record| self.unit.is_trivial(record))
    }

    pub(super) fn run_constructor(&mut self, place: &Operand, record: RecordId, args: Vec<Operand>) {
        let shapes: SmallVec<[_; 8]> = args.iter().map(Operand::shape).collect();
        let selection =
            self.unit.constructors(record).map_or(Selection::None, |all| self.unit.select(&all, None, &shapes));
        let copies = matches!(&args[..], [only] if self.derives_from(only.ty, record));
        let complete = !self.unit.record(record).definition.incomplete && self.frames.len() < 40;
        match selection {
            Selection::One(instance)
                if !instance.traits().defaulted && (!copies || self.takes_own_class(&instance)) =>
            {
                let span = match &args[..] {
                    [only] if copies => only.span,
                    _ => place.span,
                };
                self.invoke(&instance, Some(place.as_place()), args, span);
            }
            _ if complete && copies && !self.declares_copying(record, self.unit.record(record).name, &selection) => {
                self.copy_members(place, record, &args[0], false)
            }
            Selection::One(_) | Selection::None if complete && args.is_empty() && !self.frames.is_empty() => {
                self.within_parts(place, |this| this.initialize_parts(place, record, |_, _| None, &mut |_, _| None))
            }
            _ => {
                // A conversion operator, or a constructor that we cannot find.
                self.unknown_call(None, &args, self.unit.is_model(record));
                self.forget(place);
            }
        }
    }

    fn derives_from(&self, ty: Type, base: RecordId) -> bool {
        self.unit.as_record(ty).is_some_and(|own| self.unit.base_offset(own, base).is_some())
    }

    fn takes_own_class(&self, instance: &Instance) -> bool {
        instance.params.first().and_then(|ty| self.unit.as_record(self.unit.decay(*ty))).is_some()
    }

    /// Whether the class has its own way to copy, which we failed to choose.
    fn declares_copying(&self, record: RecordId, name: Symbol, selection: &Selection<'p>) -> bool {
        let copies = |own: &Callable<'p>| {
            let takes =
                own.function.params.first().map(|param| self.unit.decay(self.unit.resolve_type(&param.ty, own.scope)));
            !own.function.traits.defaulted && takes.and_then(|ty| self.unit.as_record(ty)) == Some(record)
        };
        !matches!(selection, Selection::One(instance) if instance.traits().defaulted)
            && self.unit.own_functions(record, name).iter().any(copies)
    }

    /// What the compiler's own copy constructor or assignment does.
    fn copy_members(&mut self, place: &Operand, record: RecordId, source: &Operand, assigns: bool) {
        let source = self.as_base(source, place.ty);
        if self.unit.is_trivial(record) {
            return self.relocate(place, &source);
        }
        let mut uncopied = Some(&source);
        self.within_parts(place, |this| {
            uncopied = None;
            this.copy_parts(place, record, &source, assigns);
        });
        uncopied.into_iter().for_each(|source| self.give_away(source));
    }

    fn copy_parts(&mut self, place: &Operand, record: RecordId, source: &Operand, assigns: bool) {
        let layout = self.unit.layout(record);
        let owns = self.destructor(record).is_some();
        for (ty, offset) in
            layout.bases.iter().copied().chain(layout.fields.iter().map(|field| (field.ty, field.offset)))
        {
            let (to, from) = (self.part(place, offset, ty).as_place(), self.part(source, offset, ty));
            match self.unit.kind(ty) {
                TypeKind::Record(_) if assigns => self.assign(&to, from, source.span),
                TypeKind::Record(_) => self.initialize(&to, from),
                TypeKind::Array(..) if !self.is_trivial(ty) => {
                    self.give_away(&from);
                    self.forget(&to);
                }
                _ => self.relocate(&to, &from),
            }
            if let (true, Value::Pointer(member)) = (owns, &to.value) {
                let site = self.site(source.span);
                for value in self.world.held(&self.state, member, Some(self.unit.room_of(ty) as i64)) {
                    value
                        .each_pointer(&mut |held| self.world.object_mut(held.object).shallow_copy = Some(site.clone()));
                }
            }
        }
    }

    /// Copies an object's bytes.
    pub(super) fn relocate(&mut self, place: &Operand, source: &Operand) {
        let size = Some(self.unit.room_of(place.ty) as i64);
        let from = self.world.settle(&source.value, &self.state.facts);
        let readable = from.as_pointer().filter(|from| !self.touch(from, Some(place.ty), false, source.span, None));
        match (self.world.targets(&place.value, &self.state.facts), readable) {
            ((targets, true), Some(from)) if targets.len() == 1 => {
                let to: &Pointer = &targets[0];
                if self.touch(to, Some(place.ty), true, place.span, None) || self.is_shared_between_threads(to) {
                    return self.world.held(&self.state, from, size).iter().for_each(|value| self.world.escape(value));
                }
                self.world.held(&self.state, to, size).iter().for_each(|old| self.suspect(old));
                self.world.copy(&mut self.state, to, from, size);
                if let (Some(stores), Some(contents)) = (&mut self.stores, self.state.contents(to.object)) {
                    stores.extend(
                        contents
                            .cells
                            .iter()
                            .map(|cell| (Pointer { offset: cell.offset.clone(), ..to.clone() }, cell.value.clone())),
                    );
                }
            }
            ((targets, _), from) => {
                from.iter()
                    .flat_map(|from| self.world.held(&self.state, from, size))
                    .collect::<Vec<_>>()
                    .iter()
                    .for_each(|value| self.world.escape(value));
                if let [to] = &targets[..] {
                    self.touch(to, Some(place.ty), true, place.span, None);
                }
                self.forget(place);
            }
        }
    }

    /// `place = source`
    pub(super) fn assign(&mut self, place: &Operand, source: Operand, span: Span) {
        let Some(record) = self.unit.as_record(place.ty) else {
            if self.unit.is_unresolved(place.ty) {
                self.forget(place);
            }
            return self.initialize(place, source);
        };
        let name = symbol!("operator=");
        let own = self
            .unit
            .member(record, name)
            .filter(|_| !self.unit.own_functions(record, name).is_empty() || !self.derives_from(source.ty, record));
        let selection = match own {
            Some(Entity::Functions(overloads, _)) => self.unit.select(&overloads, None, &[source.shape()]),
            _ => Selection::None,
        };
        match selection {
            Selection::One(instance) if !instance.traits().defaulted => {
                drop(self.invoke(&instance, Some(place.as_place()), vec![source], span))
            }
            _ if self.declares_copying(record, name, &selection)
                || self.unit.record(record).definition.incomplete
                || self.unit.is_unresolved(source.ty) && !matches!(source.kind, Kind::List(_)) =>
            {
                if let Value::Pointer(to) = self.world.settle(&place.value, &self.state.facts)
                    && self.unit.is_trivial(record)
                {
                    self.touch(&to, Some(place.ty), true, place.span, None);
                }
                self.give_away(&source);
                self.forget(place);
            }
            _ => {
                let source =
                    if self.derives_from(source.ty, record) { source } else { self.cast(source, place.ty, span) };
                self.copy_members(place, record, &source, true);
            }
        }
    }

    fn destructor(&self, record: RecordId) -> Option<Rc<Instance<'p>>> {
        let info = self.unit.record(record);
        let found = info.definition.members.iter().find_map(|item| match item {
            Item::Function(function) if function.name.last().name.starts_with('~') && !function.traits.defaulted => {
                Some(function.name.last().name)
            }
            _ => None,
        })?;
        let Entity::Functions(overloads, _) = self.unit.member(record, found)? else { return None };
        match self.unit.select(&overloads, None, &[]) {
            Selection::One(instance) if !instance.traits().defaulted => Some(instance),
            _ => None,
        }
    }

    pub(super) fn destroy(&mut self, place: &Operand) {
        if self.dead || self.is_trivial(place.ty) || self.frames.len() >= 40 {
            return;
        }
        let Some(record) = self.unit.as_record(place.ty) else {
            return self.each_element(place, &mut |this, element| this.destroy(&element));
        };
        match self.destructor(record) {
            Some(destructor) => drop(self.invoke(&destructor, Some(place.clone()), Vec::new(), place.span)),
            None if self.unit.record(record).definition.incomplete => self.unknown_call(Some(place), &[], false),
            None => {}
        }
        let layout = self.unit.layout(record);
        let fields = layout
            .fields
            .iter()
            .filter(|_| !self.unit.record(record).definition.union)
            .map(|field| (field.ty, field.offset));
        let parts: Vec<_> =
            layout.bases.iter().copied().chain(fields).filter(|(ty, _)| !self.is_trivial(*ty)).collect();
        if !parts.is_empty() {
            self.within_parts(place, |this| {
                for (ty, offset) in parts.into_iter().rev() {
                    let part = this.part(place, offset, ty);
                    this.destroy(&part);
                }
            });
        }
    }
}
