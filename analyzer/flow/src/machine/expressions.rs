//! Evaluating expressions.

use super::operand::{Kind, Operand};
use super::{Callee, Machine};
use crate::memory::{Object, Space};
use crate::numbers::{ANY, Definition};
use crate::value::{AddressOf, Int, Measure, Note, Pointer, SizeOf, Value};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Entity, Type, TypeKind};
use cuda_lint_syntax::ast::*;
use std::rc::Rc;

/// Members of a type that we cannot see are kept this far into its object, at a place chosen by their name.
pub(super) const UNSEEN_MEMBERS: i64 = 1 << 46;

impl<'p> Machine<'_, 'p> {
    pub(super) fn eval(&mut self, expr: &'p Expr) -> Operand {
        let span = expr.span;
        self.steps += 1;
        if self.dead {
            return Operand::unknown(span);
        }
        let value = |ty, value| Operand::value(ty, value, span);
        match &expr.kind {
            ExprKind::Int { value: number, bytes, signed } => {
                value(self.unit.intern(TypeKind::Int { bytes: *bytes, signed: *signed }), Value::int(*number as i64))
            }
            ExprKind::Float { value: number, bytes } => {
                value(self.unit.intern(TypeKind::Float { bytes: *bytes }), Value::Float(*number))
            }
            ExprKind::Bool(truth) => value(Type::BOOL, Value::int(i64::from(*truth))),
            ExprKind::Null => value(Type::VOID_POINTER, Value::int(0)),
            ExprKind::Str(text) => {
                let mut object = Object::new(Space::Global, Type::CHAR, self.world.unknown_fill(None));
                (object.name, object.written, object.filled, object.read_only) = (*text, true, true, true);
                value(
                    self.unit.pointer_to(Type::CHAR),
                    Value::Pointer(Pointer::to(self.world.create(object), Type::CHAR)),
                )
            }
            ExprKind::This => match self.frame().this.clone() {
                Some(this) => value(self.unit.pointer_to(this.ty), this.value),
                None => Operand::unknown(span),
            },
            ExprKind::Name(path) => self.named(self.unit.lookup(path, self.scope), path.last().name, span),
            ExprKind::Unary(UnaryOp::AddressOf, inner) => self.address_of(inner, span),
            ExprKind::Unary(op, inner) => {
                let operand = self.eval(inner);
                self.unary(*op, operand, span)
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => self.logical(expr),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.eval(left), self.eval(right));
                self.binary(*op, left, right, span)
            }
            ExprKind::Assign(op, target, source) => {
                let (source, target) = (self.eval(source), self.eval(target));
                self.assignment(*op, target, source, span)
            }
            ExprKind::Conditional(condition, then, otherwise) => self.conditional(condition, then, otherwise, span),
            ExprKind::Index(base, index) => {
                let (base, index) = (self.eval(base), self.eval(index));
                self.index(base, index, span)
            }
            ExprKind::Member { base, arrow, name, .. } => {
                let object = self.member_base(base, *arrow);
                self.member(object.at(span), name.name)
            }
            ExprKind::Call(callee, args) => self.call(callee, args, span),
            ExprKind::Launch { kernel, config, args } => self.launch_expression(kernel, config, args, span),
            ExprKind::Cast(ty, inner) => {
                let operand = self.eval(inner);
                self.cast(operand, self.resolve_type(ty), span)
            }
            ExprKind::Construct(ty, items) => {
                let list = self.list(items, span);
                self.cast(list, self.resolve_type(ty), span)
            }
            ExprKind::List(items) => self.list(items, span),
            ExprKind::Designated(_, inner) | ExprKind::Expansion(inner) => self.eval(inner),
            ExprKind::SizeofType(ty) => self.size_of(self.unit.without_reference(self.resolve_type(ty)), span),
            ExprKind::SizeofExpr(inner) => self.size_of_expression(inner, span),
            ExprKind::SizeofPack(_) => {
                value(Type::SIZE, self.unit.constant(expr, self.scope).map_or(Value::Unknown, Value::int))
            }
            ExprKind::New(new) => self.new_expression(new, span),
            ExprKind::Delete { array, operand } => self.delete_expression(*array, operand, span),
            ExprKind::Lambda(lambda) => self.lambda(lambda, span),
            ExprKind::Statements(block) => self.statement_expression(block, span),
            ExprKind::Throw(_) => {
                self.dead = true;
                Operand::unknown(span)
            }
            ExprKind::Unknown(operands) => {
                for operand in operands {
                    let operand = self.eval(operand);
                    self.give_away(&operand);
                    self.forget(&operand);
                }
                Operand::unknown(span)
            }
        }
    }

    pub(super) fn named(&mut self, entity: Entity<'p>, name: Symbol, span: Span) -> Operand {
        let found = match entity {
            Entity::Local(id, ..) => {
                let frame = self.frame();
                let captured = || frame.captured.iter().find(|(other, _)| *other == id).map(|(_, place)| place);
                let place = if id.body == frame.cfg.id { frame.slots[id.slot].as_ref() } else { captured() };
                place.map(|place| place.at(span))
            }
            Entity::Global(global) => Some(self.global(global).at(span)),
            Entity::Field(_, name) => self.frame().this.clone().and_then(|this| self.field(&this.at(span), name)),
            Entity::Constant(value, ty) => Some(Operand::value(ty, Value::int(value), span)),
            Entity::Symbolic(name) => Some(Operand::value(
                Type::INT,
                Value::int(self.world.numbers.defined(Definition::Named(name), ANY)),
                span,
            )),
            Entity::Functions(overloads, template_args) => {
                Some(self.function_value(Callee { overloads, template_args, ..Callee::default() }, span))
            }
            _ => Some(self.undeclared(name, span)),
        };
        found.unwrap_or_else(|| Operand::place(Type::UNKNOWN, Value::Unknown, span))
    }

    /// A name from a missing header: a constant, a variable, or one of the device's own.
    fn undeclared(&mut self, name: Symbol, span: Span) -> Operand {
        self.asked_pageable_access |= name.contains("ageableMemoryAccess");
        if let Some(builtin) = self.kernel.as_ref().and_then(|kernel| kernel.builtin(name)) {
            return builtin.at(span);
        }
        if self.analyzer.shared.api.get(name).is_some_and(|api| api.effect == cuda_lint_models::Effect::Free) {
            let deleter = Callee { library: Some(name), ..Callee::default() };
            return self.function_value(deleter, span);
        }
        let is_constant = !name.contains(|letter: char| letter.is_ascii_lowercase()) || name.starts_with("cuda");
        match is_constant {
            true => Operand::value(
                Type::UNKNOWN,
                Value::Int(Int {
                    poly: self.world.numbers.defined(Definition::Named(name), ANY),
                    measure: Measure::Mixed,
                }),
                span,
            ),
            false => Operand::place(Type::UNKNOWN, Value::Unknown, span),
        }
    }

    pub(super) fn function_value(&mut self, callee: Callee<'p>, span: Span) -> Operand {
        self.functions.push(callee);
        Operand::value(Type::FUNCTION, Value::Function(self.functions.len() - 1), span)
    }

    /// Evaluates an argument list, with its pack expansions spread out.
    pub(super) fn arguments(&mut self, args: &'p [Expr]) -> Vec<Operand> {
        let mut operands = Vec::with_capacity(args.len());
        for arg in args {
            match &arg.kind {
                ExprKind::Expansion(pattern) => {
                    let (slot, pack) =
                        (self.frame().instance.function.params.len().wrapping_sub(1), self.frame().pack.clone());
                    if !self.frame().instance.function.params.last().is_some_and(|param| param.pack) {
                        operands.push(Operand::unknown(arg.span));
                        continue;
                    }
                    for element in pack {
                        self.frame().slots[slot] = Some(element);
                        operands.push(self.eval(pattern));
                    }
                }
                _ => operands.push(self.eval(arg)),
            }
        }
        operands
    }

    fn list(&mut self, items: &'p [Expr], span: Span) -> Operand {
        let designator = |index: usize| match items.get(index).map(|item| &item.kind) {
            Some(ExprKind::Designated(name, _)) => Some(*name),
            _ => None,
        };
        let items =
            self.arguments(items).into_iter().enumerate().map(|(index, item)| (designator(index), item)).collect();
        Operand { kind: Kind::List(Rc::new(items)), ..Operand::unknown(span) }
    }

    fn address_of(&mut self, inner: &'p Expr, span: Span) -> Operand {
        let place = self.eval(inner);
        if place.ty == Type::FUNCTION && !place.in_memory() {
            return place;
        }
        if self.unit.as_record(place.ty).is_some()
            && let Some(result) = self.call_method(&place, symbol!("operator&"), Vec::new(), span)
        {
            return result;
        }
        let address = if place.in_memory() { place.value } else { Value::Unknown };
        let element = !matches!(inner.kind, ExprKind::Name(_) | ExprKind::Member { .. });
        let note =
            Rc::new(Note::AddressOf(AddressOf { site: self.site(span), operand: inner.span, ty: place.ty, element }));
        let is_pointer = self.unit.is_pointer(place.ty);
        let address = self.map_pointers(&address, &mut |_, pointer| {
            let keeps =
                pointer.scaled().is_some() || (pointer.note.is_some() && !is_pointer) || (element && !is_pointer);
            Pointer { pointee: place.ty, note: if keeps { pointer.note } else { Some(note.clone()) }, ..pointer }
        });
        Operand::value(self.unit.intern(TypeKind::Pointer(place.ty)), address, span)
    }

    pub(super) fn dereference(&mut self, pointer: Operand, span: Span) -> Operand {
        if self.unit.as_record(pointer.ty).is_some() {
            return self.overloaded(symbol!("operator*"), vec![pointer], span);
        }
        if pointer.ty == Type::FUNCTION {
            return pointer;
        }
        let address = self.read(&pointer);
        let ty = self
            .unit
            .element(pointer.ty)
            .or(address.as_pointer().map(|pointer| pointer.pointee))
            .unwrap_or(Type::UNKNOWN);
        // What we took for a pointer may be a class that holds one.
        let address = if self.unit.element(pointer.ty).is_some() { address } else { self.lose(&address) };
        Operand::place(if self.unit.element(pointer.ty).is_some() { ty } else { Type::UNKNOWN }, address, span)
    }

    fn lose(&mut self, value: &Value) -> Value {
        self.give_away(&Operand::value(Type::UNKNOWN, value.clone(), self.frames[0].instance.function.name_span));
        Value::Unknown
    }

    fn index(&mut self, base: Operand, index: Operand, span: Span) -> Operand {
        match self.unit.kind(base.ty) {
            TypeKind::Pointer(_) | TypeKind::Array(..) => {
                let address = self.binary(BinaryOp::Add, base, index, span);
                self.dereference(address, span)
            }
            TypeKind::Record(record) if self.unit.member(record, symbol!("operator[]")).is_some() => {
                self.overloaded(symbol!("operator[]"), vec![base, index], span)
            }
            TypeKind::Record(record)
                if let Some(Entity::Functions(conversions, _)) = self.unit.member(record, symbol!("operator")) =>
            {
                let ty = self.unit.generic_instance(conversions[0]).result;
                let pointer = Operand::value(ty, self.convert(&base, ty), base.span);
                if self.unit.is_pointer(ty) {
                    self.index(pointer, index, span)
                } else {
                    Operand::place(Type::UNKNOWN, Value::Unknown, span)
                }
            }
            _ => {
                self.read(&index);
                self.give_away(&base);
                Operand::place(Type::UNKNOWN, Value::Unknown, span)
            }
        }
    }

    /// The object before a `.` or `->`.
    pub(super) fn member_base(&mut self, base: &'p Expr, arrow: bool) -> Operand {
        let mut object = self.eval(base);
        if !arrow {
            return if object.in_memory() {
                object
            } else {
                Operand::place(object.ty, self.lose_unless_time(object.value), object.span)
            };
        }
        for _ in 0..3 {
            if self.unit.as_record(object.ty).is_some() {
                object = self.overloaded(symbol!("operator->"), vec![object], base.span);
            }
        }
        self.dereference(object, base.span)
    }

    fn lose_unless_time(&mut self, value: Value) -> Value {
        if matches!(value, Value::Time(_)) { value } else { self.lose(&value) }
    }

    pub(super) fn member(&mut self, object: Operand, name: Symbol) -> Operand {
        self.asked_pageable_access |= name.starts_with("pageableMemoryAccess");
        if let Some(field) = self.field(&object, name) {
            return field;
        }
        match self.unit.as_record(object.ty).and_then(|record| self.unit.member(record, name)) {
            Some(entity @ (Entity::Global(_) | Entity::Constant(..))) => self.named(entity, name, object.span),
            _ => {
                let slot = name.bytes().fold(0u64, |hash, byte| (hash * 131 + u64::from(byte)) % 1_000_003);
                self.part(&object, UNSEEN_MEMBERS as u64 + 64 * slot, Type::UNKNOWN).as_place()
            }
        }
    }

    pub(super) fn cast(&mut self, operand: Operand, to: Type, span: Span) -> Operand {
        match self.unit.kind(to) {
            TypeKind::Void => Operand::value(to, Value::Unknown, span),
            TypeKind::Reference(referent) | TypeKind::RvalueReference(referent) => {
                let kind =
                    if matches!(self.unit.kind(to), TypeKind::Reference(_)) { Kind::Place } else { Kind::Expiring };
                let place = if operand.in_memory() {
                    self.as_base(&operand, referent)
                } else {
                    self.bind_reference(referent, operand)
                };
                Operand { kind, span, ..place }
            }
            TypeKind::Unknown | TypeKind::Opaque(_) if matches!(operand.kind, Kind::List(_)) => {
                self.give_away(&operand);
                Operand::value(to, Value::Unknown, span)
            }
            TypeKind::Record(_) | TypeKind::Array(..) => {
                let made = self.variable(to, symbol!(""), span);
                self.initialize(&made, operand);
                self.temporary(made)
            }
            _ => {
                let value = self.convert(&operand, to);
                Operand::value(to, value, span)
            }
        }
    }

    pub(super) fn size_of(&mut self, ty: Type, span: Span) -> Operand {
        let measure = self.measure_of_type(ty, span);
        Operand::value(Type::SIZE, Value::Int(Int { poly: self.size_poly(ty), measure }), span)
    }

    fn measure_of_type(&self, ty: Type, span: Span) -> Measure {
        // A type that we know nothing of has an unknown for its size, which is no stand-in.
        let rough = self.unit.size_of(ty).is_none() && !self.unit.is_unresolved(self.unit.innermost_element(ty));
        Measure::SizeOf(Rc::new(SizeOf { factors: 0, rough, ty, site: self.site(span) }))
    }

    fn size_of_expression(&mut self, inner: &'p Expr, span: Span) -> Operand {
        let mut ty = self.unit.static_type(inner, self.scope);
        if let ExprKind::Name(path) = &inner.kind
            && let Entity::Unknown = self.unit.lookup(path, self.scope)
        {
            ty = self.unit.intern(TypeKind::Opaque(path.last().name));
        } else if ty == Type::UNKNOWN || matches!(self.unit.kind(ty), TypeKind::Array(_, None)) {
            let operand = self.unevaluated(inner);
            ty = operand.ty;
            if let (TypeKind::Array(element, None), ExprKind::Name(_), Some(pointer)) =
                (self.unit.kind(ty), &inner.kind, operand.value.as_pointer())
                && let Some(size) = self.world.object(pointer.object).size.clone()
            {
                let measure = self.measure_of_type(element, span);
                return Operand::value(Type::SIZE, Value::Int(Int { measure, ..size }), span);
            }
        }
        self.size_of(ty, span)
    }

    /// Finds an expression's type and place, with no effect and no event.
    pub(super) fn unevaluated(&mut self, expr: &'p Expr) -> Operand {
        let (state, dead, temporaries) = (self.state.clone(), self.dead, self.frame().temporaries.len());
        let outer = self.kernel.replace(super::device::KernelRun::silent(self.steps));
        let operand = self.eval(expr);
        self.frame().temporaries.truncate(temporaries);
        (self.kernel, self.state, self.dead) = (outer, state, dead);
        operand
    }
}
