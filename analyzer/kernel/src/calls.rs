//! Calls of the project's own functions, and of those that cannot be followed.

use crate::lanes::Lanes;
use crate::machine::{Frame, Machine};
use crate::memory::Space;
use crate::survey::suggests_waiting;
use crate::value::{Form, Operand, Taint, Value};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{Arg, Argument, Callable, Entity, Instance, Scope, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind, Path, Segment};
use std::rc::Rc;

const MAX_DEPTH: usize = 16;

/// A call with its arguments evaluated.
pub struct Call<'p> {
    pub name: &'p Segment,
    pub operands: Vec<Operand>,
    pub args: &'p [Expr],
    pub scope: Scope,
    pub span: Span,
    /// Its result is not used, so it is made for an effect.
    pub discarded: bool,
}

impl<'p> Machine<'_, 'p> {
    pub fn call(&mut self, callee: &'p Expr, args: &'p [Expr], scope: Scope, span: Span, discarded: bool) -> Operand {
        let call = |this: &mut Self, name| {
            let operands = args.iter().map(|arg| this.operand(arg, scope)).collect();
            Call { name, operands, args, scope, span, discarded }
        };
        match &callee.kind {
            ExprKind::Name(path) => match self.callee(path, scope) {
                Entity::Type(Type::UNKNOWN) if let Some(ty) = self.shared_memory_class(path, scope) => {
                    self.make(ty, args, scope, span)
                }
                Entity::Type(ty) | Entity::Enum(ty, ..) => self.make(ty, args, scope, span),
                _ if matches!(path.last().name.as_str(), "assert" | "__builtin_assume") && args.len() == 1 => {
                    self.assertion(&args[0], scope);
                    self.lost(Type::VOID)
                }
                Entity::Functions(functions, written) => {
                    let call = call(self, path.last());
                    let is_library = self.unit.project().sources().is_builtin(functions[0].file);
                    let this = self.frame().this.clone();
                    (is_library || crate::intrinsics::is_reserved(&call.name.name))
                        .then(|| self.intrinsic(&call))
                        .flatten()
                        .unwrap_or_else(|| self.call_one_of(&functions, written.as_ref(), this, &call))
                }
                entity => {
                    let (object, call) = (self.variable(&entity), call(self, path.last()));
                    match object {
                        Some(object) => self.call_object(object, &call),
                        None => self.intrinsic(&call).unwrap_or_else(|| self.unknown_call(&call, false)),
                    }
                }
            },
            ExprKind::Member { base, arrow, name, .. } => {
                let object = self.object_of(base, *arrow, scope);
                let call = call(self, name);
                self.call_method(object, &call)
            }
            _ => {
                let object = self.operand(callee, scope);
                let operands: Vec<_> = args.iter().map(|arg| self.operand(arg, scope)).collect();
                self.call_value(object, &operands, scope, span).unwrap_or_else(|| {
                    self.trace.maybe_barrier();
                    operands.iter().for_each(|operand| self.escape(operand, true));
                    self.lost(Type::UNKNOWN)
                })
            }
        }
    }

    /// A template parameter may stand for a function.
    fn callee(&self, path: &'p Path, scope: Scope) -> Entity<'p> {
        match self.unit.lookup(path, scope) {
            Entity::Symbolic(name) if name != path.last().name => self.unit.lookup_name(name, scope),
            entity => entity,
        }
    }

    fn call_object(&mut self, object: Operand, call: &Call<'p>) -> Operand {
        self.call_value(object, &call.operands, call.scope, call.span).unwrap_or_else(|| self.unknown_call(call, false))
    }

    fn call_value(&mut self, object: Operand, operands: &[Operand], scope: Scope, span: Span) -> Option<Operand> {
        if self.unit.as_record(object.ty()).is_some() {
            return self.overloaded(symbol!("operator()"), &[&[object], operands].concat(), scope, span);
        }
        let Form::Closure(index) = self.value_of(object, span).form else { return None };
        let (functions, this) = self.closures[index].clone();
        let instance = self.select(&functions, None, operands)?;
        self.invoke(&instance, this, operands, span)
    }

    fn call_method(&mut self, object: Value, call: &Call<'p>) -> Operand {
        if let Some(record) = self.unit.as_record(object.ty) {
            match self.unit.member_with_args(record, call.name.name, call.name.args.as_deref(), call.scope) {
                Entity::Functions(functions, written) => {
                    return self.call_one_of(&functions, written.as_ref(), Some(object), call);
                }
                Entity::Field(..) if let Some(field) = self.unit.field(record, call.name.name) => {
                    return self.call_object(Operand::Place(Self::within(object, field.offset, field.ty)), call);
                }
                _ => {}
            }
        }
        let is_private = self.space(&object) == Some(Space::Private);
        let handle = is_private.then(|| self.load(&object, call.span));
        match handle {
            Some(Value { form: Form::Group(group), .. }) => self.group_call(group, call, 0),
            Some(storage @ Value { form: Form::Collective, .. }) => self.collective(&storage, call),
            _ => {
                self.escape(&Operand::Place(object), call.discarded);
                let result = self.unknown_call(call, !is_private);
                Operand::Value(result.inner().clone().tainted(Taint::OPAQUE | Taint::VARIES))
            }
        }
    }

    fn call_one_of(
        &mut self,
        functions: &Rc<[Callable<'p>]>,
        written: Option<&Rc<[Arg<'p>]>>,
        this: Option<Value>,
        call: &Call<'p>,
    ) -> Operand {
        let spreads = call.args.iter().any(|arg| matches!(arg.kind, ExprKind::Expansion(_)));
        let instance = self.select(functions, written, &call.operands).filter(|_| !spreads);
        if let Some(instance) = &instance
            && self.only_computes(instance, &call.operands)
            && !self.caches.survey.cooperates(self.unit, functions)
        {
            let values: Vec<_> =
                call.operands.iter().map(|operand| self.value_of(operand.clone(), call.span)).collect();
            let values: Vec<_> = values.iter().collect();
            // It may read the thread's id, or make equal things of unequal ones.
            let taint = Taint::VARIES | Taint::MIXED;
            return Operand::Value(Value::derived(call.name.name, &values, instance.result).tainted(taint));
        }
        let this = this.filter(|_| instance.as_ref().is_some_and(|instance| instance.is_method()));
        instance.as_ref().and_then(|instance| self.invoke(instance, this, &call.operands, call.span)).unwrap_or_else(
            || {
                let cooperates = self.caches.survey.cooperates(self.unit, functions);
                let result = self.unknown_call(call, cooperates).inner().clone().tainted(Taint::OPAQUE | Taint::VARIES);
                Operand::Value(
                    result.with_type(instance.map_or(Type::UNKNOWN, |it| self.unit.without_reference(it.result))),
                )
            },
        )
    }

    /// A function from floating-point numbers to such numbers has nothing to show.
    fn only_computes(&self, instance: &Instance<'p>, operands: &[Operand]) -> bool {
        let is_float = |ty| matches!(self.unit.kind(ty), TypeKind::Float { .. });
        let holds_floats = |ty| match self.unit.as_record(ty) {
            Some(record) => self.unit.layout(record).fields.iter().all(|field| is_float(field.ty)),
            None => is_float(ty),
        };
        instance.owner.is_none()
            && !operands.is_empty()
            && holds_floats(instance.result)
            && instance.params.iter().all(|param| holds_floats(*param))
    }

    pub fn select(
        &self,
        functions: &Rc<[Callable<'p>]>,
        written: Option<&Rc<[Arg<'p>]>>,
        operands: &[Operand],
    ) -> Option<Rc<Instance<'p>>> {
        let argument = |operand: &Operand| Argument {
            lvalue: matches!(operand, Operand::Place(_)),
            null: matches!(
                operand,
                Operand::Value(Value { form: Form::Exact, lanes: Lanes::Same(0), target: None, .. })
            ),
            ..Argument::value(operand.ty())
        };
        match self.unit.select(
            functions,
            written,
            &operands.iter().map(argument).collect::<smallvec::SmallVec<[_; 8]>>(),
        ) {
            Selection::One(instance) => Some(instance),
            Selection::None | Selection::Ambiguous => None,
        }
    }

    /// Calls the operator that a record declares, or that is declared for it.
    pub fn overloaded(&mut self, name: Symbol, operands: &[Operand], scope: Scope, span: Span) -> Option<Operand> {
        if name.is_empty() || operands.iter().all(|operand| self.unit.as_record(operand.ty()).is_none()) {
            return None;
        }
        if let Some(record) = self.unit.as_record(operands[0].ty())
            && let Some(Entity::Functions(functions, _)) = self.unit.member(record, name)
            && let Some(instance) = self.select(&functions, None, &operands[1..])
        {
            let this = self.place_of(operands[0].clone());
            return self.invoke(&instance, Some(this), &operands[1..], span);
        }
        if matches!(name.as_str(), "operator=" | "operator()" | "operator[]" | "operator->") {
            return None;
        }
        let Entity::Functions(functions, _) = self.unit.lookup_name(name, scope) else { return None };
        let instance = self.select(&functions, None, operands).filter(|it| it.owner.is_none())?;
        if self.only_computes(&instance, operands) {
            return None;
        }
        self.invoke(&instance, None, operands, span)
    }

    /// None if the function cannot be followed.
    pub fn invoke(
        &mut self,
        instance: &Instance<'p>,
        this: Option<Value>,
        operands: &[Operand],
        span: Span,
    ) -> Option<Operand> {
        // Converting an argument calls functions before the callee has a frame.
        if self.calls >= MAX_DEPTH {
            return None;
        }
        self.calls += 1;
        let result = self.enter(instance, this, operands, span);
        self.calls -= 1;
        result
    }

    fn enter(
        &mut self,
        instance: &Instance<'p>,
        this: Option<Value>,
        operands: &[Operand],
        span: Span,
    ) -> Option<Operand> {
        let function = instance.function;
        if function.traits.is_virtual || instance.declaration.traits.is_virtual || self.has_ended() {
            return None;
        }
        let cfg = self.unit.cfg(instance, View::Device)?;
        if self.frames.iter().filter(|frame| Rc::ptr_eq(&frame.cfg, &cfg)).count() > 1 {
            return None;
        }
        self.steps += 4;
        let mut locals = vec![None; cfg.locals.len()];
        for (slot, (param, ty)) in function.params.iter().zip(&instance.params).enumerate().filter(|(_, it)| !it.0.pack)
        {
            let default = instance.declaration.params.get(slot).and_then(|param| param.default.as_ref());
            let operand = match (operands.get(slot), default) {
                (Some(operand), _) => operand.clone(),
                (None, Some(default)) => self.operand(default, instance.declaration_scope),
                (None, None) => self.lost(*ty),
            };
            // A conversion that needs this very constructor would never end.
            if instance.owner.is_some()
                && instance.owner == self.unit.as_record(*ty)
                && self.upcast(operand.ty(), *ty).is_none()
            {
                return None;
            }
            self.steps += 1;
            locals[slot] = Some(self.bind(operand, *ty, param.name, span));
        }
        let this = this.map(|this| match instance.owner.map(|owner| self.unit.intern(TypeKind::Record(owner))) {
            Some(owner) if let Some(offset) = self.upcast(this.ty, owner) => Self::within(this, offset, owner),
            _ => this,
        });
        let volatile = self.frame().volatile || self.caches.survey.says_volatile(function);
        self.frames.push(Frame { cfg: cfg.clone(), locals, this: this.clone(), call: Some(span), volatile });
        if let (Some(this), Some(owner)) = (this, instance.owner)
            && self.unit.record(owner).name == instance.name()
        {
            self.default_members(&this, owner);
            for initializer in cfg.initializers {
                let (offset, ty) = match self.unit.lookup(&initializer.name, instance.scope) {
                    _ if let Some(field) = self.unit.field(owner, initializer.name.last().name) => {
                        (field.offset, field.ty)
                    }
                    Entity::Type(base) if let Some(offset) = self.upcast(this.ty, base) => (offset, base),
                    _ => continue,
                };
                match (Self::within(this.clone(), offset, ty), &initializer.args[..]) {
                    (part, [only]) => self.initialise_part(part, only, cfg.entry_scope),
                    (part, args) => self.initialise(&part, args, true, cfg.entry_scope, initializer.span),
                }
            }
        }
        Some(self.run_frame(instance.result))
    }

    /// A call whose result is used is taken to compute it from its arguments, unless there is a sign that it waits.
    pub fn unknown_call(&mut self, call: &Call<'p>, may_wait: bool) -> Operand {
        if let [Operand::Place(storage)] = &call.operands[..]
            && !call.discarded
            && storage.ty == Type::UNKNOWN
            && self.space(storage) == Some(Space::Shared)
            && storage.is_exact()
        {
            return Operand::Value(self.library_object(call.operands.clone(), call.span));
        }
        // A macro that nothing defines.
        if call.discarded && !call.name.name.contains(|letter: char| letter.is_ascii_lowercase()) {
            self.hidden_code();
        }
        let mut waits = may_wait || call.discarded || suggests_waiting(&call.name.name);
        let mut values = Vec::new();
        for (operand, arg) in call.operands.iter().zip(call.args) {
            let by_reference = waits && matches!(operand, Operand::Place(_));
            let is_shared = self.space(operand.inner()).is_some_and(Space::is_shared);
            let value = match by_reference && is_shared {
                true => Value::opaque(operand.ty()),
                false => self.value_of(operand.clone(), arg.span),
            };
            waits |= self.space(&value).is_some_and(Space::is_shared)
                || matches!(value.form, Form::Group(_) | Form::Closure(_));
            self.escape(operand, by_reference);
            values.push(value);
        }
        if waits {
            self.trace.maybe_barrier();
        }
        let result = Value::derived(call.name.name, &values.iter().collect::<Vec<_>>(), Type::UNKNOWN);
        Operand::Value(match values.iter().any(|value| value.target.is_some()) || values.is_empty() || waits {
            true => self.fresh(Type::UNKNOWN, result.taint | Taint::OPAQUE | Taint::VARIES),
            false => result.tainted(Taint::MIXED),
        })
    }

    /// Code that cannot be followed may change what the operand points to, and with `itself` the operand too.
    pub fn escape(&mut self, operand: &Operand, itself: bool) {
        let value = operand.inner();
        let Some(target) = value.target else { return };
        let is_array = matches!(self.unit.kind(value.ty), TypeKind::Array(..));
        if matches!(operand, Operand::Place(_)) && !is_array {
            let object = &self.objects[target];
            let held: Vec<_> = object.parts.iter().filter_map(|part| part.value.target).collect();
            let is_handle =
                object.parts.iter().any(|part| matches!(part.value.form, Form::Group(_) | Form::Closure(_)));
            let is_pointer = self.unit.is_pointer(value.ty);
            held.into_iter().for_each(|held| self.forget(held, Taint::OPAQUE));
            if !itself || is_handle || is_pointer {
                return;
            }
        }
        self.forget(target, Taint::OPAQUE);
    }
}
