//! Declarations, initialisers and conversions of records.

use crate::machine::Machine;
use crate::memory::Space;
use crate::survey::has_cooperative_words;
use crate::value::{Form, Operand, Taint, Value};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Entity, RecordId, Scope, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind, Init, MemorySpace, Path, TypeExpr, Variable};

/// A longer list is a table of data.
const MAX_LIST: usize = 32;

impl<'p> Machine<'_, 'p> {
    /// Creates a local variable, and gives its place.
    pub fn declare(&mut self, variable: &'p Variable, scope: Scope) -> Value {
        let (name, span) = (variable.name.last().name, variable.name_span);
        let is_constant = variable.is_constexpr
            || self.unit.constant_entity(&Entity::Global(cuda_lint_sema::Global { variable, scope })).is_some();
        if variable.space != MemorySpace::Plain || (variable.is_static && !is_constant) {
            return self.common_variable(variable, scope);
        }
        let is_auto = self.unit.deduce_auto(&variable.ty, Type::UNKNOWN).is_some();
        let ty = match (self.unit.variable_type(variable, scope), &variable.ty) {
            _ if is_auto => Type::UNKNOWN,
            (Type::UNKNOWN, TypeExpr::Named(path)) => self.shared_memory_class(path, scope).unwrap_or(Type::UNKNOWN),
            (ty, _) => ty,
        };
        let (args, braced) = match &variable.init {
            Init::None => (&[][..], false),
            Init::Value(Expr { kind: ExprKind::List(items), .. }) => (&items[..], true),
            Init::Value(value) => (std::slice::from_ref(value), false),
            Init::Args(args) => (&args[..], false),
        };
        if let [only] = args
            && (is_auto || self.unit.referent(ty).is_some())
        {
            let operand = self.operand(only, scope);
            let ty = self.unit.deduce_auto(&variable.ty, operand.ty()).unwrap_or(ty);
            let place = self.bind(operand, ty, name, only.span);
            if self.unit.referent(ty).is_none() {
                self.note_cut(&place, span);
            }
            return place;
        }
        let place = self.private(ty, name, Some(span));
        self.initialise(&place, args, braced, scope, span);
        self.note_cut(&place, span);
        place
    }

    /// A pointer to a fixed place in dynamic memory, made before any of it is used, starts an array.
    fn note_cut(&mut self, place: &Value, span: Span) {
        if !self.habits.uses_dynamic || !self.unit.is_pointer(place.ty) {
            return;
        }
        let start = self.load(place, span);
        let is_unused = self.trace.accesses.iter().all(|access| Some(access.object) != start.target);
        if is_unused && self.space(&start) == Some(Space::DynamicShared) && start.is_exact() && !start.lanes.is_each() {
            self.cuts.push(start.lanes.at(0));
        }
    }

    /// The specialisations of a class that hands out dynamic shared memory differ only in how they name it.
    pub fn shared_memory_class(&self, path: &'p Path, scope: Scope) -> Option<Type> {
        let record = self.unit.primary_instance(path, scope)?;
        let is_handle =
            self.unit.layout(record).fields.is_empty() && has_cooperative_words(self.unit.record(record).definition);
        is_handle.then(|| self.unit.intern(TypeKind::Record(record)))
    }

    /// The place of a variable or parameter of this type that starts with the operand.
    pub fn bind(&mut self, operand: Operand, ty: Type, name: Symbol, span: Span) -> Value {
        if let Some(referent) = self.unit.referent(ty) {
            return self.bind_reference(operand, referent, span);
        }
        let value = self.convert(operand, ty, span);
        let place = self.private(if self.unit.is_unresolved(ty) { value.ty } else { ty }, name, Some(span));
        self.store_private(&place, value);
        place
    }

    pub fn bind_reference(&mut self, operand: Operand, referent: Type, span: Span) -> Value {
        match operand {
            Operand::Place(place) if let Some(offset) = self.upcast(place.ty, referent) => {
                Self::within(place, offset, referent)
            }
            Operand::Place(place)
                if place.ty == referent
                    || [place.ty, referent].iter().any(|ty| self.unit.is_unresolved(*ty))
                    || matches!(self.unit.kind(referent), TypeKind::Array(..)) =>
            {
                place
            }
            _ => {
                let value = self.convert(operand, referent, span);
                self.temporary(value)
            }
        }
    }

    pub fn upcast(&self, from: Type, to: Type) -> Option<u64> {
        self.unit.base_offset(self.unit.as_record(from)?, self.unit.as_record(to)?)
    }

    /// A temporary of this type.
    pub fn make(&mut self, ty: Type, args: &'p [Expr], scope: Scope, span: Span) -> Operand {
        let place = self.private(ty, symbol!(""), None);
        self.initialise(&place, args, true, scope, span);
        Operand::Value(self.load(&place, span))
    }

    pub fn initialise(&mut self, place: &Value, args: &'p [Expr], braced: bool, scope: Scope, span: Span) {
        let ty = place.ty;
        match (self.unit.kind(ty), args) {
            (TypeKind::Record(record), _) => self.initialise_record(place, record, args, braced, scope, span),
            (TypeKind::Array(..), []) if !braced => {}
            (TypeKind::Array(element, _), _) => {
                let is_table = args.len() > MAX_LIST || !braced;
                let rest = if is_table { Value::opaque(ty) } else { Value::float(0.0, ty) };
                self.store_private(place, rest);
                for (index, item) in args.iter().enumerate().filter(|_| !is_table) {
                    let offset = index as u64 * self.unit.room_of(element);
                    self.initialise_part(Self::within(place.clone(), offset, element), item, scope);
                }
            }
            (TypeKind::Unknown | TypeKind::Opaque(_), [_, ..]) => {
                let operands: Vec<_> = args.iter().map(|arg| self.operand(arg, scope)).collect();
                let value = self.library_object(operands, span);
                self.store_private(place, value);
            }
            (_, [only]) => {
                let operand = self.operand(only, scope);
                let value = self.convert(operand, ty, only.span);
                self.store_private(place, value);
            }
            // An unknown type may be a constant in disguise, so `T{}` need not be zero.
            (_, []) if braced && !self.unit.is_unresolved(ty) => {
                let zero = self.cast(Value::int(0, Type::INT), ty);
                self.store_private(place, zero);
            }
            _ => {}
        }
    }

    pub fn initialise_part(&mut self, place: Value, item: &'p Expr, scope: Scope) {
        if let Some(referent) = self.unit.referent(place.ty) {
            let (operand, pointer) = (self.operand(item, scope), self.unit.pointer_to(referent));
            let target = self.bind_reference(operand, referent, item.span);
            return self.store_private(&place.with_type(pointer), target.with_type(pointer));
        }
        match &item.kind {
            ExprKind::List(items) => self.initialise(&place, items, true, scope, item.span),
            _ => self.initialise(&place, std::slice::from_ref(item), false, scope, item.span),
        }
    }

    fn initialise_record(
        &mut self,
        place: &Value,
        record: RecordId,
        args: &'p [Expr],
        braced: bool,
        scope: Scope,
        span: Span,
    ) {
        let (constructors, layout) = (self.unit.constructors(record), self.unit.layout(record));
        if constructors.is_none()
            && (args.len() != 1 || matches!(args[0].kind, ExprKind::List(_) | ExprKind::Designated(..)))
        {
            self.default_members(place, record);
            let nests = |ty| matches!(self.unit.kind(ty), TypeKind::Array(..));
            for (index, item) in args.iter().enumerate() {
                let (field, item) = match &item.kind {
                    ExprKind::Designated(name, item) => (self.unit.field(record, *name), &**item),
                    _ => (layout.fields.get(index).copied().filter(|_| layout.bases.is_empty()), item),
                };
                match field.filter(|field| !nests(field.ty) || matches!(item.kind, ExprKind::List(_))) {
                    Some(field) => {
                        self.initialise_part(Self::within(place.clone(), field.offset, field.ty), item, scope)
                    }
                    None => return self.store_private(place, Value::opaque(place.ty)),
                }
            }
            return;
        }
        let operands: Vec<_> = args.iter().map(|arg| self.operand(arg, scope)).collect();
        let value = match (&operands[..], layout.fields.first()) {
            ([only], _) if self.upcast(only.ty(), place.ty).is_some() => {
                self.convert(only.clone(), place.ty, args[0].span)
            }
            ([only], Some(field))
                if constructors.is_none()
                    && braced
                    && self.unit.element(field.ty).is_none_or(|_| self.unit.is_pointer(field.ty)) =>
            {
                let value = self.convert(only.clone(), field.ty, args[0].span);
                return self.store_private(&Self::within(place.clone(), field.offset, field.ty), value);
            }
            _ if self.construct(place, record, &operands, span) => return,
            ([only], _) => self.convert(only.clone(), place.ty, args[0].span),
            ([], _) => return,
            _ => self.library_object(operands, span).with_type(place.ty),
        };
        self.store_private(place, value);
    }

    /// Members whose declarations give them a constant.
    pub fn default_members(&mut self, place: &Value, record: RecordId) {
        for field in &self.unit.layout(record).fields {
            if let Init::Value(value) = &field.variable.init
                && self.unit.is_integer(field.ty)
                && let Some(value) = self.unit.constant(value, field.scope)
            {
                self.store_private(&Self::within(place.clone(), field.offset, field.ty), Value::int(value, field.ty));
            }
        }
    }

    fn construct(&mut self, place: &Value, record: RecordId, operands: &[Operand], span: Span) -> bool {
        let instance = self.unit.constructors(record).and_then(|all| self.select(&all, None, operands));
        instance.and_then(|instance| self.invoke(&instance, Some(place.clone()), operands, span)).is_some()
    }

    pub fn convert(&mut self, operand: Operand, ty: Type, span: Span) -> Value {
        let from = operand.ty();
        if from == ty || self.unit.is_unresolved(ty) {
            return self.value_of(operand, span);
        }
        if let Some(offset) = self.upcast(from, ty) {
            let place = self.place_of(operand);
            return self.load(&Self::within(place, offset, ty), span);
        }
        if let Some(record) = self.unit.as_record(ty).filter(|_| !self.unit.is_unresolved(from)) {
            let place = self.private(ty, symbol!(""), None);
            if self.construct(&place, record, std::slice::from_ref(&operand), span) {
                return self.load(&place, span);
            }
        }
        let operand = self.converted_by_operator(&operand, ty, span).unwrap_or(operand);
        let value = self.value_of(operand, span);
        self.cast(value, ty)
    }

    /// The result of the record's conversion operator that suits `ty` best.
    pub fn converted_by_operator(&mut self, operand: &Operand, ty: Type, span: Span) -> Option<Operand> {
        let record = self.unit.as_record(operand.ty())?;
        let Entity::Functions(conversions, _) = self.unit.member(record, symbol!("operator"))? else { return None };
        let instances = conversions.iter().map(|conversion| self.unit.generic_instance(*conversion));
        let suits = |result| (result == ty, self.unit.is_pointer(result) == self.unit.is_pointer(ty));
        let instance = instances.rev().max_by_key(|instance| suits(self.unit.without_reference(instance.result)))?;
        let this = self.place_of(operand.clone());
        self.invoke(&instance, Some(this), &[], span)
    }

    /// An object of a type that is not declared in the project.
    pub fn library_object(&mut self, operands: Vec<Operand>, span: Span) -> Value {
        if let [Operand::Place(storage)] = &operands[..]
            && self.space(storage) == Some(Space::Shared)
            && storage.ty == Type::UNKNOWN
            && storage.is_exact()
        {
            return Value { form: Form::Collective, ..storage.clone() };
        }
        let values: Vec<_> = operands.into_iter().map(|operand| self.value_of(operand, span)).collect();
        match &values[..] {
            [only] if only.target.is_none() || self.space(only) != Some(Space::Private) => only.clone(),
            _ => {
                values.iter().for_each(|value| self.escape(&Operand::Value(value.clone()), true));
                Value::derived("object", &values.iter().collect::<Vec<_>>(), Type::UNKNOWN).tainted(Taint::MIXED)
            }
        }
    }
}
