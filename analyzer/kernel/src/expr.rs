//! Expressions.

use crate::control::Wish;
use crate::lanes::Lanes;
use crate::machine::{Frame, Machine};
use crate::memory::Space;
use crate::value::{Form, Operand, Taint, Value, identity};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Entity, Global, Scope, Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, Init, MemorySpace, Path, TypeExpr, UnaryOp};

impl<'p> Machine<'_, 'p> {
    pub fn value(&mut self, expr: &'p Expr, scope: Scope) -> Value {
        let operand = self.operand(expr, scope);
        self.value_of(operand, expr.span)
    }

    /// Evaluates an expression for its effects.
    pub fn discard(&mut self, expr: &'p Expr, scope: Scope) {
        match &expr.kind {
            ExprKind::Call(callee, args) => _ = self.call(callee, args, scope, expr.span, true),
            // A macro that nothing defines.
            ExprKind::Name(path) if matches!(self.unit.lookup(path, scope), Entity::Unknown) => self.hidden_code(),
            _ => _ = self.operand(expr, scope),
        }
    }

    pub fn operand(&mut self, expr: &'p Expr, scope: Scope) -> Operand {
        self.steps += 1;
        let span = expr.span;
        Operand::Value(match &expr.kind {
            ExprKind::Int { value, .. } => Value::int(*value as i64, self.unit.static_type(expr, scope)),
            ExprKind::Float { value, .. } => self.real(*value, self.unit.static_type(expr, scope), Taint::empty()),
            ExprKind::Bool(value) => Value::int(i64::from(*value), Type::BOOL),
            ExprKind::Null => Value::int(0, Type::VOID_POINTER),
            ExprKind::Str(text) => {
                self.data(Value::unknown(identity(text), self.unit.pointer_to(Type::CHAR), Taint::DATA))
            }
            ExprKind::This => match self.frame().this.clone() {
                Some(this) => Value { ty: self.unit.pointer_to(this.ty), ..this },
                None => return self.lost(Type::UNKNOWN),
            },
            ExprKind::Name(path) => return self.name(path, scope),
            ExprKind::Unary(op, inner) => return self.prefixed(*op, inner, scope, span),
            ExprKind::Binary(BinaryOp::Comma, first, second) => {
                self.discard(first, scope);
                return self.operand(second, scope);
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                let mut taint = Taint::empty();
                let holds = self.test(expr, scope, Wish::to(true), &mut taint);
                let lanes = match holds {
                    _ if holds == self.active => Lanes::Same(1),
                    _ if holds.is_empty() => Lanes::Same(0),
                    _ => Lanes::from_fn(self.threads, |thread| i64::from(holds.has(thread))),
                };
                Value::exact(lanes, Type::BOOL, taint)
            }
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (self.read_scalar(a, scope), self.read_scalar(b, scope));
                return self.operate(*op, a, b, scope, span);
            }
            ExprKind::Assign(op, target, value) => return self.assign(*op, target, value, scope, span),
            ExprKind::Conditional(condition, then, otherwise) => {
                return self.choose(condition, [then, otherwise], scope);
            }
            ExprKind::Index(base, index) => return self.index(base, index, scope, span),
            ExprKind::Member { base, arrow, name, .. } => {
                if let ExprKind::Name(path) = &base.kind
                    && let Some(value) = self.coordinate(path, &name.name, scope)
                {
                    return Operand::Value(value);
                }
                let object = self.object_of(base, *arrow, scope);
                return self.member(object, name.name);
            }
            ExprKind::Call(callee, args) => return self.call(callee, args, scope, span, false),
            ExprKind::Cast(ty, inner) => {
                let (ty, operand) = (self.unit.resolve_type(ty, scope), self.operand(inner, scope));
                match self.unit.referent(ty) {
                    Some(ty) => return Operand::Place(self.place_of(operand).with_type(ty)),
                    None => self.convert(operand, ty, inner.span),
                }
            }
            ExprKind::Construct(ty, args) => return self.make(self.unit.resolve_type(ty, scope), args, scope, span),
            ExprKind::List(items) => return self.make(Type::UNKNOWN, items, scope, span),
            ExprKind::Designated(_, inner) => return self.operand(inner, scope),
            ExprKind::SizeofType(_) | ExprKind::SizeofExpr(_) | ExprKind::SizeofPack(_) => {
                match self.unit.constant(expr, scope) {
                    Some(size) => Value::int(size, Type::SIZE),
                    None => Value::unknown(identity(std::ptr::from_ref(expr)), Type::SIZE, Taint::OPAQUE),
                }
            }
            ExprKind::Lambda(lambda) => {
                let (unit, key) = (self.unit, (std::ptr::from_ref(expr) as usize, scope));
                let callables = self.caches.lambdas.entry(key).or_insert_with(|| unit.lambda(&lambda.function, scope));
                self.closures.push((callables.clone(), self.frames.last().and_then(|frame| frame.this.clone())));
                Value::of(Form::Closure(self.closures.len() - 1), Type::FUNCTION)
            }
            ExprKind::Statements(block) => {
                let Some(cfg) = self.unit.block_cfg(block, scope) else { return self.lost(Type::UNKNOWN) };
                let Frame { this, volatile, .. } = self.frame();
                let (locals, this) = (vec![None; cfg.locals.len()], this.clone());
                self.frames.push(Frame { cfg, locals, this, call: Some(span), volatile: *volatile });
                return self.run_frame(Type::UNKNOWN);
            }
            ExprKind::Unknown(operands) => {
                for operand in operands {
                    let operand = self.operand(operand, scope);
                    self.escape(&operand, true);
                }
                return self.lost(Type::UNKNOWN);
            }
            ExprKind::Launch { .. }
            | ExprKind::New(_)
            | ExprKind::Delete { .. }
            | ExprKind::Throw(_)
            | ExprKind::Expansion(_) => return self.lost(Type::UNKNOWN),
        })
    }

    /// Leaves a record in its place, where an operator may want it.
    fn read_scalar(&mut self, expr: &'p Expr, scope: Scope) -> Operand {
        match self.operand(expr, scope) {
            operand if self.unit.as_record(operand.ty()).is_some() => operand,
            operand => Operand::Value(self.value_of(operand, expr.span)),
        }
    }

    pub fn place_of(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Place(place) => place,
            Operand::Value(value) => self.temporary(value),
        }
    }

    fn name(&mut self, path: &'p Path, scope: Scope) -> Operand {
        let entity = self.unit.lookup(path, scope);
        if let Some(place) = self.variable(&entity) {
            return place;
        }
        Operand::Value(match entity {
            Entity::Constant(value, ty) => Value::int(value, ty),
            Entity::Functions(functions, None) => {
                self.closures.push((functions, None));
                Value::of(Form::Closure(self.closures.len() - 1), Type::FUNCTION)
            }
            Entity::Local(_, Some(variable), home) if let Some(value) = self.unit.constant_entity(&entity) => {
                Value::int(value, self.unit.variable_type(variable, home))
            }
            Entity::Local(..) | Entity::Field(..) => return self.lost(Type::UNKNOWN),
            _ => self.undeclared(path, scope),
        })
    }

    pub fn variable(&mut self, entity: &Entity<'p>) -> Option<Operand> {
        match *entity {
            Entity::Local(id, ..) => {
                let frame = self.frames.iter().rev().find(|frame| frame.cfg.id == id.body)?;
                Some(Operand::Place(frame.locals.get(id.slot)?.clone()?))
            }
            Entity::Field(owner, name) => {
                let this = self.frame().this.clone()?;
                let offset = self.unit.base_offset(self.unit.as_record(this.ty)?, owner)?;
                let base = Self::within(this, offset, self.unit.intern(TypeKind::Record(owner)));
                Some(self.member(base, name))
            }
            Entity::Global(Global { variable, scope }) => {
                let is_constant = variable.is_constexpr || matches!(variable.ty, TypeExpr::Const(_));
                let ty = self.unit.variable_type(variable, scope);
                Some(match self.unit.constant_entity(entity) {
                    Some(value) => Operand::Value(Value::int(value, ty)),
                    // Its value is fixed, so none may be made up for it.
                    None if is_constant
                        && variable.space == MemorySpace::Plain
                        && !matches!(variable.init, Init::None)
                        && self.unit.element(ty).is_none() =>
                    {
                        let taint = if self.unit.is_integer(ty) { Taint::OPAQUE } else { Taint::empty() };
                        Operand::Value(Value::unknown(identity(std::ptr::from_ref(variable)), ty, taint))
                    }
                    None => Operand::Place(self.common_variable(variable, scope)),
                })
            }
            _ => None,
        }
    }

    pub fn within(place: Value, offset: u64, ty: Type) -> Value {
        let moves = offset != 0 && matches!(place.form, Form::Exact | Form::Partial);
        let lanes = if moves { place.lanes.plus(offset as i64) } else { place.lanes.clone() };
        Value { lanes, ty, id: if place.is_exact() { 0 } else { identity((place.id, offset)) }, ..place }
    }

    /// The place of the object before a `.` or `->`.
    pub fn object_of(&mut self, base: &'p Expr, arrow: bool, scope: Scope) -> Value {
        let operand = self.operand(base, scope);
        if !arrow {
            return self.place_of(operand);
        }
        let pointer =
            self.overloaded(symbol!("operator->"), std::slice::from_ref(&operand), scope, base.span).unwrap_or(operand);
        let pointer = self.value_of(pointer, base.span);
        self.pointee(pointer)
    }

    pub fn pointee(&mut self, pointer: Value) -> Value {
        match self.unit.element(pointer.ty) {
            Some(element) => pointer.with_type(element),
            None => Value { target: None, ..Value::derived("pointee", &[&pointer], Type::UNKNOWN) },
        }
    }

    fn member(&mut self, object: Value, name: Symbol) -> Operand {
        let record = self.unit.as_record(object.ty);
        if let Some((record, field)) = record.and_then(|record| Some((record, self.unit.field(record, name)?))) {
            let is_nominal = field.offset != 0 && !self.unit.layout(record).exact;
            let mut place = Self::within(object, field.offset, field.ty);
            self.charge(&place.lanes);
            let is_private = self.space(&place) == Some(Space::Private);
            if is_nominal && !is_private {
                place.taint |= Taint::NOMINAL;
            }
            return Operand::Place(match self.unit.referent(field.ty) {
                Some(referent) => {
                    let slot = place.with_type(self.unit.pointer_to(referent));
                    self.load(&slot, field.variable.name_span).with_type(referent)
                }
                None => place,
            });
        }
        if let Some(entity @ (Entity::Global(_) | Entity::Constant(..))) =
            record.and_then(|r| self.unit.member(r, name))
        {
            let constant = self.unit.constant_entity(&entity).map(|value| Operand::Value(Value::int(value, Type::INT)));
            return constant.or_else(|| self.variable(&entity)).unwrap_or_else(|| self.lost(Type::UNKNOWN));
        }
        // Where in the object it lies is not known.
        let id = identity((object.fingerprint(), name));
        Operand::Place(Value { form: Form::Unknown, id, ty: Type::UNKNOWN, ..object }.tainted(Taint::OPAQUE))
    }

    fn index(&mut self, base: &'p Expr, index: &'p Expr, scope: Scope, span: Span) -> Operand {
        let (mut array, subscript) = (self.operand(base, scope), self.read_scalar(index, scope));
        if self.unit.as_record(array.ty()).is_some() {
            if let Some(result) =
                self.overloaded(symbol!("operator[]"), &[array.clone(), subscript.clone()], scope, span)
            {
                return result;
            }
            array = self.converted_by_operator(&array, Type::VOID_POINTER, span).unwrap_or(array);
        }
        let (bound, pointer) = (self.unit.kind(array.ty()), self.value_of(array, base.span));
        let mut count = self.value_of(subscript, index.span);
        if !self.unit.is_pointer(pointer.ty) {
            return Operand::Place(self.pointee(pointer));
        }
        // Data that is used as an index may be any element.
        if matches!(count.form, Form::Free) && self.space(&pointer) == Some(Space::Shared) {
            let is_open =
                self.free.get(&count.id).is_none_or(|(rank, chosen)| chosen.is_none() && *rank >= self.free_arguments);
            if is_open {
                count = Value::unknown(count.id, count.ty, Taint::DATA | Taint::VARIES | Taint::GUESS);
            }
        }
        let mut count = self.settle(count, None);
        if let TypeKind::Array(_, Some(length)) = bound {
            self.vet_guessed_index(&pointer, &mut count, length as i64);
        }
        self.vet_index_into_cut(&pointer, &mut count);
        let element = self.advance(pointer, count, 1);
        Operand::Place(self.pointee(element))
    }

    fn prefixed(&mut self, op: UnaryOp, inner: &'p Expr, scope: Scope, span: Span) -> Operand {
        let operand = self.operand(inner, scope);
        let name = match op {
            UnaryOp::Deref => symbol!("operator*"),
            UnaryOp::Neg => symbol!("operator-"),
            UnaryOp::PreInc | UnaryOp::PostInc => symbol!("operator++"),
            UnaryOp::PreDec | UnaryOp::PostDec => symbol!("operator--"),
            _ => symbol!(""),
        };
        if let Some(result) = self.overloaded(name, std::slice::from_ref(&operand), scope, span) {
            return result;
        }
        let step = match op {
            UnaryOp::AddressOf => {
                let place = self.place_of(operand);
                return Operand::Value(Value { ty: self.unit.pointer_to(place.ty), ..place });
            }
            UnaryOp::Deref => {
                let pointer = self.value_of(operand, inner.span);
                return Operand::Place(self.pointee(pointer));
            }
            UnaryOp::PreInc | UnaryOp::PostInc => BinaryOp::Add,
            UnaryOp::PreDec | UnaryOp::PostDec => BinaryOp::Sub,
            _ => {
                let value = self.value_of(operand, inner.span);
                return Operand::Value(self.unary(op, value, span));
            }
        };
        let place = self.place_of(operand);
        let old = self.load(&place, inner.span);
        let new = self.binary(step, old.clone(), Value::int(1, Type::INT), span);
        let new = self.cast(new, place.ty);
        self.store(&place, new.clone(), inner.span);
        Operand::Value(if matches!(op, UnaryOp::PostInc | UnaryOp::PostDec) { old } else { new })
    }

    pub fn operate(&mut self, op: BinaryOp, a: Operand, b: Operand, scope: Scope, span: Span) -> Operand {
        let Some(record) = [a.ty(), b.ty()].into_iter().find(|ty| self.unit.as_record(*ty).is_some()) else {
            let (a, b) = (self.value_of(a, span), self.value_of(b, span));
            return Operand::Value(self.binary(op, a, b, span));
        };
        let operands = [a, b];
        self.overloaded(op.function(), &operands, scope, span).unwrap_or_else(|| {
            let [a, b] = operands.map(|operand| {
                let operand = self.converted_by_operator(&operand, Type::UNKNOWN, span).unwrap_or(operand);
                self.value_of(operand, span)
            });
            let is_scalar = [&a, &b].iter().all(|value| self.unit.as_record(value.ty).is_none());
            Operand::Value(if is_scalar { self.binary(op, a, b, span) } else { Value::derived(op, &[&a, &b], record) })
        })
    }

    fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &'p Expr,
        source: &'p Expr,
        scope: Scope,
        span: Span,
    ) -> Operand {
        if let (None, ExprKind::List(items)) = (op, &source.kind) {
            let place = self.operand(target, scope);
            let (value, place) = (self.make(place.ty(), items, scope, source.span), self.place_of(place));
            let value = self.value_of(value, source.span);
            self.store(&place, value, target.span);
            return Operand::Place(place);
        }
        let logged = self.trace.accesses.len();
        let (mut operand, place) = (self.read_scalar(source, scope), self.operand(target, scope));
        if op.is_none() && is_clamp(target, source) && !operand.inner().legacy().contains(Taint::VARIES) {
            // All threads get one result, whether they read the old value or the new.
            self.trace.drop_reads(logged, place.inner().target);
        }
        if self.unit.as_record(place.ty()).is_some() {
            let name = op.map_or(symbol!("operator="), BinaryOp::assigning_function);
            if let Some(result) = self.overloaded(name, &[place.clone(), operand.clone()], scope, span) {
                return result;
            }
        }
        let place = self.place_of(place);
        if let Some(op) = op {
            let (old, other) = (self.load(&place, target.span), self.value_of(operand, source.span));
            operand = Operand::Value(self.binary(op, old, other, span));
        }
        let value = self.convert(operand, place.ty, source.span);
        self.store(&place, value.clone(), target.span);
        Operand::Value(value)
    }

    fn choose(&mut self, condition: &'p Expr, sides: [&'p Expr; 2], scope: Scope) -> Operand {
        let mut taint = Taint::empty();
        let taken = self.test(condition, scope, Wish::to(!self.setup.contrary), &mut taint);
        let rest = self.active - taken;
        if taken.is_empty() || rest.is_empty() {
            let side = sides[usize::from(taken.is_empty())];
            let value = self.under(self.active, taint, |this| this.value(side, scope));
            return Operand::Value(value.tainted(taint));
        }
        let then = self.under(taken, taint, |this| this.value(sides[0], scope));
        let otherwise = self.under(rest, taint, |this| this.value(sides[1], scope));
        let common = self.unit.common_type(then.ty, otherwise.ty);
        let (then, otherwise) = (self.cast(then, common), self.cast(otherwise, common));
        Operand::Value(self.merge(then, otherwise, &taken).tainted(taint))
    }
}

/// `x = min(x, …)` or the like.
fn is_clamp(target: &Expr, source: &Expr) -> bool {
    let name = |expr: &Expr| if let ExprKind::Name(path) = &expr.kind { Some(path.last().name) } else { None };
    let ExprKind::Call(callee, args) = &source.kind else { return false };
    name(callee).is_some_and(|callee| ["min", "max", "fmin", "fmax", "fminf", "fmaxf"].contains(&callee.as_str()))
        && name(target).is_some_and(|target| args.iter().any(|arg| name(arg) == Some(target)))
}
