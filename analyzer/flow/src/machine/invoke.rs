//! Following a call into its function.

use super::operand::{Kind, Operand};
use super::{Frame, Machine};
use crate::site::Call;
use crate::value::Value;
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::cfg::Cfg;
use cuda_lint_sema::{Instance, LocalId, Type, TypeKind};
use cuda_lint_syntax::ast::Stmt;
use std::rc::Rc;

type Captured = Rc<[(LocalId, Operand)]>;

impl<'p> Machine<'_, 'p> {
    pub(super) fn invoke(
        &mut self,
        instance: &Rc<Instance<'p>>,
        this: Option<Operand>,
        args: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let this = instance.owner.filter(|_| instance.is_method()).map(|owner| {
            let class = self.unit.intern(TypeKind::Record(owner));
            this.map_or_else(
                || Operand::place(class, Value::Unknown, span),
                |this| self.as_base(&this, class).as_place(),
            )
        });
        self.invoke_with(instance, this, args, Rc::new([]), span)
    }

    pub(super) fn invoke_with(
        &mut self,
        instance: &Rc<Instance<'p>>,
        this: Option<Operand>,
        mut args: Vec<Operand>,
        captured: Captured,
        span: Span,
    ) -> Operand {
        if self.dead {
            return Operand::unknown(span);
        }
        self.charge_lookups();
        if !self.should_follow(instance, &args) {
            for (_, place) in captured.iter() {
                self.give_away(place);
                self.forget(place);
            }
            self.unknown_project_call(Some(instance), this.as_ref(), &args);
            self.dead |= instance.traits().noreturn;
            return self.unknown_result(instance.result, span);
        }
        for index in args.len()..instance.params.len() {
            let defaults = [(instance.declaration, instance.declaration_scope), (instance.function, instance.scope)];
            let default = defaults
                .into_iter()
                .find_map(|(function, scope)| Some((function.params.get(index)?.default.as_ref()?, scope)));
            let arg = default
                .map_or_else(|| Operand::unknown(span), |(value, scope)| self.in_scope(scope, |this| this.eval(value)));
            args.push(arg.at(Span { exact: false, ..span }));
        }
        self.within_share(instance, |machine| machine.enter(instance, this, args, captured, span))
    }

    fn should_follow(&mut self, instance: &Instance<'p>, args: &[Operand]) -> bool {
        let Some(body) = &instance.function.body else { return false };
        let traits = instance.traits();
        let is_device_only = traits.global || (traits.device && !traits.host);
        (!is_device_only || self.kernel.is_some())
            && self.affords_call(instance, body, args)
            && self.unit.cfg(instance, self.view()).is_some()
    }

    fn view(&self) -> View {
        if self.kernel.as_ref().is_some_and(|kernel| kernel.on_device) { View::Device } else { View::Host }
    }

    pub(super) fn enter(
        &mut self,
        instance: &Rc<Instance<'p>>,
        this: Option<Operand>,
        args: Vec<Operand>,
        captured: Captured,
        span: Span,
    ) -> Operand {
        let Some(cfg) = self.unit.cfg(instance, self.view()) else { return Operand::unknown(span) };
        let function = instance.function;
        let (mut bound, mut passed) = (Vec::with_capacity(args.len()), Vec::with_capacity(args.len()));
        for (index, arg) in args.into_iter().enumerate() {
            let (Some(&ty), Some(param)) =
                (instance.params.get(index), function.params.get(index).or(function.params.last()))
            else {
                self.give_away(&arg);
                continue;
            };
            let arg_span = arg.span;
            let (place, owned) = self.bind_parameter(ty, param, arg);
            passed.push((self.peek(&place), arg_span));
            bound.push((place, owned));
        }
        let uses_cuda = self.analyzer.uses_cuda(function);
        // A method that uses CUDA itself answers for what it does with its object.
        passed.extend(this.iter().filter(|_| !uses_cuda).map(|this| (this.value.clone(), span)));
        let call = self.frames.last().map(|_| {
            let model = self.unit.project().sources().is_builtin(instance.file);
            let types = || instance.params.iter().map(|ty| self.unit.without_reference(*ty));
            let pointers = types().map(|ty| self.unit.is_pointer(ty)).collect();
            let untyped = types()
                .chain([instance.result])
                .any(|ty| ty == Type::VOID_POINTER || self.unit.element(ty) == Some(Type::VOID_POINTER));
            let sets_pointer = |ty: &Type| {
                self.unit.referent(*ty).or(self.unit.element(*ty)).is_some_and(|inner| self.unit.is_pointer(inner))
            };
            let allocates_for_caller =
                self.unit.is_pointer(instance.result) || instance.params.iter().any(sets_pointer);
            Rc::new(Call {
                site: self.site(span),
                callee: instance.name(),
                facts: self.state.facts.clone(),
                args: passed,
                names: function.params.iter().map(|param| param.name).collect(),
                model,
                uses_cuda,
                owner: instance.owner,
                method: instance.is_method(),
                pointers,
                untyped,
                allocates_for_caller,
            })
        });
        let mut frame = Frame::new(cfg.clone(), instance.clone(), call, this.clone(), captured);
        if function.params.last().is_some_and(|param| param.pack) {
            frame.pack = bound.drain((function.params.len() - 1).min(bound.len())..).map(|(place, _)| place).collect();
        }
        for (slot, (place, owned)) in bound.into_iter().enumerate().take(frame.slots.len()) {
            (frame.slots[slot], frame.owned[slot]) = (Some(place), owned);
        }
        let constructs = instance.owner.filter(|owner| self.unit.record(*owner).name == instance.name()).zip(this);
        let result = self.run_frame(frame, &cfg, span, |machine| {
            if let Some((record, this)) = constructs {
                machine.run_initializers(&this.at(function.name_span), record, cfg.initializers);
                machine.end_statement(span);
            }
        });
        result.unwrap_or_else(|| self.unknown_result(instance.result, span))
    }

    /// Returns the parameter's place, and whether the callee owns it.
    fn bind_parameter(&mut self, ty: Type, param: &'p cuda_lint_syntax::ast::Param, arg: Operand) -> (Operand, bool) {
        let ty = self.unit.deduce_auto(&param.ty, arg.ty).unwrap_or(if ty == Type::UNKNOWN {
            self.unit.decay(arg.ty)
        } else {
            ty
        });
        if let Some(referent) = self.unit.referent(ty) {
            let moves = matches!(arg.kind, Kind::Expiring | Kind::Temporary) && param.pack;
            let place = self.bind_reference(referent, arg);
            return (if moves { Operand { kind: Kind::Expiring, ..place } } else { place }, false);
        }
        // The host has already made a kernel's arguments.
        if self.frames.len() == self.kernel.as_ref().map_or(0, |kernel| kernel.depth) && arg.in_memory() {
            return (arg.as_place(), false);
        }
        let place = self.variable(ty, param.name, param.span);
        place.value.each_pointer(&mut |copy| self.world.object_mut(copy.object).is_parameter = true);
        self.initialize(&place, arg);
        (place, true)
    }

    /// The scalar in a place, with no access by the program.
    pub(super) fn peek(&mut self, place: &Operand) -> Value {
        let cell =
            place.value.as_pointer().and_then(|pointer| self.state.contents(pointer.object)?.cell(&pointer.offset));
        let is_scalar = !matches!(self.unit.kind(place.ty), TypeKind::Record(_) | TypeKind::Array(..));
        cell.filter(|_| is_scalar)
            .map_or(Value::Unknown, |cell| self.world.resolve(cell.value.clone(), &self.state.facts))
    }

    fn run_frame(
        &mut self,
        frame: Frame<'p>,
        cfg: &Cfg<'p>,
        span: Span,
        prologue: impl FnOnce(&mut Self),
    ) -> Option<Operand> {
        let scope = std::mem::replace(&mut self.scope, cfg.entry_scope);
        self.steps += 4;
        self.frames.push(frame);
        let macro_calls = self.macro_calls.take();
        prologue(self);
        let start = self.suspend();
        self.frame().waiting[0] = start;
        self.run_blocks(cfg, 0..cfg.blocks.len());
        self.macro_calls = macro_calls;
        let frame = self.frames.pop()?;
        self.scope = scope;
        let (state, value) = frame.returned.filter(|_| !self.must_stop()).unzip();
        self.resume(state);
        let result = frame.result.map(|result| Operand { value: value.unwrap_or_default(), span, ..result });
        match self.frames.last_mut() {
            Some(caller) => caller.suspects.extend(frame.leaving),
            None => self.check_last_suspects(frame.leaving, result.as_ref(), span),
        }
        result.map(|result| if matches!(result.kind, Kind::Temporary) { self.temporary(result) } else { result })
    }

    pub(super) fn statement_expression(&mut self, block: &'p Stmt, span: Span) -> Operand {
        let Some(cfg) = self.unit.block_cfg(block, self.scope) else { return Operand::unknown(span) };
        let captured = self.visible_locals().into();
        let outer = self.frame();
        let mut frame =
            Frame::new(cfg.clone(), outer.instance.clone(), outer.call.clone(), outer.this.clone(), captured);
        frame.is_expression = true;
        self.run_frame(frame, &cfg, span, |_| {}).unwrap_or_else(|| Operand::unknown(span))
    }
}

impl<'p> Frame<'p> {
    fn new(
        cfg: Rc<Cfg<'p>>,
        instance: Rc<Instance<'p>>,
        call: Option<Rc<Call>>,
        this: Option<Operand>,
        captured: Captured,
    ) -> Self {
        Frame {
            slots: vec![None; cfg.locals.len()],
            owned: vec![false; cfg.locals.len()],
            waiting: vec![None; cfg.blocks.len()],
            cfg,
            instance,
            call,
            this,
            captured,
            is_expression: false,
            block: 0,
            selections: Vec::new(),
            pack: Vec::new(),
            temporaries: Vec::new(),
            suspects: Vec::new(),
            leaving: Vec::new(),
            result: None,
            returned: None,
            polls: Default::default(),
        }
    }
}
