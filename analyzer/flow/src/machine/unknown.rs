//! Code that we cannot see or do not follow: forgetting whatever it could have changed.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::numbers::{Definition, Fact};
use crate::value::{Pointer, Value};
use cuda_lint_models::is_cuda_call;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Entity, Instance, Type, TypeKind};
use cuda_lint_syntax::ast::{Path, TypeExpr};
use std::rc::Rc;

impl<'p> Machine<'_, 'p> {
    /// The object gets an unknown value.
    pub(super) fn forget(&mut self, place: &Operand) {
        if place.in_memory() {
            let size = Some(self.unit.room_of(place.ty) as i64);
            for target in self.world.targets(&place.value, &self.state.facts).0 {
                self.world.scramble(&mut self.state, &target, size);
            }
        }
    }

    /// Unknown code gets a copy of the operand, and may do anything through the pointers in it.
    pub(super) fn give_away(&mut self, operand: &Operand) {
        let value = match (&operand.kind, self.unit.kind(operand.ty)) {
            (Kind::List(items), _) => return items.iter().for_each(|(_, item)| self.give_away(item)),
            (Kind::Value, _) | (_, TypeKind::Array(..)) => operand.value.clone(),
            (_, TypeKind::Record(_) | TypeKind::Unknown | TypeKind::Opaque(_)) => {
                let held = self.peek(operand);
                self.give_away_value(&held);
                for target in self.world.targets(&operand.value, &self.state.facts).0 {
                    self.world.expose(
                        &mut self.state,
                        &target,
                        self.unit.as_record(operand.ty).map(|_| self.unit.room_of(operand.ty) as i64),
                    );
                }
                return;
            }
            _ => match operand.value.as_pointer() {
                Some(place) if self.unit.is_pointer(operand.ty) => self.world.load(&self.state, place, operand.ty),
                _ => self.peek(operand),
            },
        };
        self.give_away_value(&value);
    }

    fn give_away_value(&mut self, value: &Value) {
        if let Value::Function(index) = value {
            self.give_away_function(*index);
        }
        self.world.escape(value);
        for target in self.world.targets(value, &self.state.facts).0 {
            // The address of one variable or member reaches no further than it.
            let size = target
                .address_of()
                .filter(|taken| !taken.element && !self.unit.is_unresolved(taken.ty))
                .map(|taken| self.unit.room_of(taken.ty) as i64);
            self.world.havoc(&mut self.state, &target, size);
        }
    }

    /// Unknown code may call it, which may change what it captured and any global. Those may hold functions in turn.
    fn give_away_function(&mut self, index: usize) {
        if self.functions_given_away.contains(&index) {
            return;
        }
        self.functions_given_away.push(index);
        if self.functions_given_away.len() > 1 {
            return;
        }
        let mut next = 0;
        while let Some(&index) = self.functions_given_away.get(next) {
            let (captured, this) = (self.functions[index].captured.clone(), self.functions[index].this.clone());
            captured.iter().map(|(_, place)| place).chain(&this).for_each(|place| self.hand_over(place));
            if next == 0 {
                self.spoil_globals(None);
            }
            next += 1;
        }
        self.functions_given_away.clear();
    }

    /// Unknown code gets the object by reference.
    pub(super) fn hand_over(&mut self, place: &Operand) {
        self.give_away(place);
        if place.in_memory() {
            let polymorphic = self.unit.as_record(place.ty).is_some_and(|record| self.unit.layout(record).polymorphic);
            let size = (!polymorphic).then_some(self.unit.room_of(place.ty) as i64);
            for target in self.world.targets(&place.value, &self.state.facts).0 {
                self.world.havoc(&mut self.state, &target, size);
                if self.unit.is_unresolved(place.ty) || !self.unit.layout_is_known(place.ty) {
                    self.world.havoc(
                        &mut self.state,
                        &Pointer { offset: super::expressions::UNSEEN_MEMBERS.into(), ..target },
                        None,
                    );
                }
            }
        }
    }

    /// A call of something whose parameters we do not know. `harmless` if it surely returns and waits for nothing.
    pub(super) fn unknown_call(&mut self, this: Option<&Operand>, args: &[Operand], harmless: bool) {
        this.into_iter().for_each(|this| self.hand_over(this));
        for arg in args {
            // It may be taken by reference, which matters most if it has no usable value yet.
            let held = self.peek(arg);
            let is_freed =
                held.as_pointer().is_some_and(|pointer| self.world.freed(&self.state, pointer.object).is_some());
            let is_settled = matches!(held, Value::Pointer(_) | Value::Function(_)) && !is_freed
                || held.as_int().is_some_and(|int| int.poly.as_constant().is_none_or(|value| value > 1));
            if matches!(arg.kind, Kind::Place | Kind::Expiring)
                && !is_settled
                && !self.is_constant_place(arg)
                && !self.holds_unnamed_scalar(arg)
            {
                self.hand_over(arg);
            } else {
                self.give_away(arg);
            }
        }
        if !harmless {
            self.may_wait();
            self.may_not_return();
        }
    }

    fn is_constant_place(&self, place: &Operand) -> bool {
        place.value.as_pointer().is_some_and(|pointer| self.world.object(pointer.object).read_only)
    }

    /// A scalar that was never stored, because it was there before the run began.
    fn holds_unnamed_scalar(&self, place: &Operand) -> bool {
        let is_scalar = self.unit.is_pointer(place.ty) || self.unit.is_integer(place.ty);
        is_scalar
            && place.value.as_pointer().is_some_and(|pointer| {
                !self.world.object(pointer.object).distinct
                    && self
                        .state
                        .contents(pointer.object)
                        .is_none_or(|contents| contents.cell(&pointer.offset).is_none())
            })
    }

    pub(super) fn may_wait(&mut self) {
        match &mut self.kernel {
            Some(kernel) => kernel.complete = false,
            None if self.state.streams.is_idle() => {}
            None => Rc::make_mut(&mut self.state.streams).forget(),
        }
    }

    /// Only a free on this path makes that worth remembering.
    fn may_not_return(&mut self) {
        if self.frees > 0 && self.state.facts.len() > 0 && !matches!(self.state.facts.iter().next(), Some(Fact::Opaque))
        {
            self.state.facts.push(Fact::Opaque);
        }
    }

    pub(super) fn call_undeclared(&mut self, path: &'p Path, args: Vec<Operand>, span: Span) -> Operand {
        let name = path.last().name;
        let is_standard = path.segments.len() > 1 && path.segments[0].name == "std";
        let is_method = path.segments.len() == 1 && !name.contains(char::is_uppercase);
        let this = self.frame().this.clone().filter(|this| is_method && !self.unit.layout_is_known(this.ty));
        if self.may_have_been_skipped(name) {
            self.unknown_project_call(None, this.as_ref(), &args);
        } else if path.segments.len() == 1 && self.analyzer.shared.api.of_family(&name).is_some_and(|it| !it.on_host) {
            args.iter().for_each(|arg| self.give_away(arg));
            self.may_wait();
        } else {
            self.unknown_call(this.as_ref(), &args, is_standard);
        }
        if is_cuda_call(&name) {
            self.gpu_calls += 1;
            return Operand::value(
                Type::UNKNOWN,
                if name.contains("Query") || name.contains("Desc") { Value::Unknown } else { Value::int(0) },
                span,
            );
        }
        Operand::unknown(span)
    }

    /// Whether the name lies in a declaration that did not parse, and so may be the project's own.
    fn may_have_been_skipped(&self, name: Symbol) -> bool {
        let (project, root) = (self.unit.project(), self.unit.root());
        let home = self.frames.last().map_or(root, |frame| frame.instance.file);
        let parsed =
            [root, home].into_iter().filter_map(|file| project.parsed(file, cuda_lint_preprocess::View::Host).ok());
        parsed.flat_map(|parsed| &parsed.outline.unparsed).any(|skipped| skipped.identifiers.contains(&name))
    }

    /// A function of the project, which may also use its globals.
    pub(super) fn unknown_project_call(
        &mut self,
        callee: Option<&Instance<'p>>,
        this: Option<&Operand>,
        args: &[Operand],
    ) {
        let Some(callee) = callee else {
            self.unknown_call(this, args, false);
            return self.spoil_globals(None);
        };
        match this {
            Some(this) if callee.traits().is_const => self.give_away(this),
            Some(this) => self.hand_over(this),
            None => {}
        }
        for (index, arg) in args.iter().enumerate() {
            let read_only = matches!(callee.declaration.params.get(index).map(|param| &param.ty), Some(TypeExpr::Reference(inner)) if matches!(**inner, TypeExpr::Const(_)));
            let by_reference =
                callee.params.get(index).is_some_and(|ty| self.unit.referent(*ty).is_some() || *ty == Type::UNKNOWN);
            if (by_reference && !read_only) || matches!(arg.kind, Kind::Expiring) {
                self.hand_over(arg)
            } else {
                self.give_away(arg)
            }
        }
        let body = callee.function.body.as_ref();
        let is_leaf = body.is_some_and(|body| {
            body.launches() == 0
                && body.callees().iter().all(|name| self.analyzer.shared.api.get(*name).is_some_and(|api| api.on_host))
        });
        if let Some(body) = body {
            self.spoil_globals(Some(body.identifiers()));
        }
        if !is_leaf {
            if !self.unit.project().sources().is_builtin(callee.file) {
                self.spoil_globals(None);
            }
            self.may_wait();
        }
        self.may_not_return();
    }

    /// Forgets the named globals, or with no names all that do not hold a pointer to live GPU memory.
    fn spoil_globals(&mut self, names: Option<&[Symbol]>) {
        if self.kernel.is_some() {
            return;
        }
        match names {
            Some(names) if self.globals_known => self.spoiled.extend(names),
            Some(_) => {}
            None => self.globals_known = false,
        }
        self.steps += self.globals.len() / 4;
        for index in 0..self.variable_globals.len() {
            let id = self.variable_globals[index].0;
            if names.is_some_and(|names| !names.contains(&self.world.object(id).name)) {
                continue;
            }
            let place = self.variable_globals[index].1.clone();
            let held = self.peek(&place);
            let is_kept = match &held {
                Value::Pointer(pointer) => {
                    self.world.object(pointer.object).space.is_cuda()
                        && self.world.is_alive(&self.state, pointer.object)
                }
                // What the run took as given is rarely changed by a call that does not name it.
                _ => self.state.contents(id).is_none() && self.world.object(id).input,
            };
            if is_kept && names.is_none() { self.world.escape(&held) } else { self.hand_over(&place) }
        }
    }

    pub(super) fn unknown_result(&mut self, ty: Type, span: Span) -> Operand {
        let referent = self.unit.without_reference(ty);
        if referent != ty || self.unit.as_record(ty).is_some() {
            let address = self.world.fresh(self.unit.intern(TypeKind::Reference(referent)), Definition::Blur);
            return Operand::place(referent, address, span);
        }
        let is_status = matches!(self.unit.kind(ty), TypeKind::Enum { name, .. } if name == "cudaError");
        Operand::value(ty, if is_status { Value::int(0) } else { Value::Unknown }, span)
    }

    /// A statement that we cannot read may do anything to what it names.
    pub(super) fn opaque(&mut self, names: &[Symbol], span: Span) {
        let api = &self.analyzer.shared.api;
        let only_prints = names.iter().any(|name| ["printf", "fprintf", "cout", "cerr"].contains(&name.as_str()))
            && !names
                .iter()
                .any(|name| api.is_gpu_call(*name) || ["exit", "return", "goto", "free"].contains(&name.as_str()));
        for &name in names {
            if let entity @ (Entity::Local(..) | Entity::Global(_) | Entity::Field(..)) =
                self.unit.lookup_name(name, self.scope)
            {
                let place = self.named(entity, name, span);
                let holds_memory =
                    matches!(self.peek(&place), Value::Pointer(held) if self.world.is_alive(&self.state, held.object));
                let reassigns = names.iter().any(|name| name.to_ascii_lowercase().contains("alloc") || name == "new");
                match self.is_constant_place(&place)
                    || (holds_memory && !reassigns)
                    || (only_prints && self.unit.is_integer(place.ty))
                {
                    true => self.give_away(&place),
                    false => self.hand_over(&place),
                }
            }
        }
        self.may_wait();
        self.may_not_return();
    }
}
