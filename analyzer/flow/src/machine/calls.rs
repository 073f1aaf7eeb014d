//! Working out what a call calls.

use super::operand::Operand;
use super::{Callee, Machine};
use crate::value::Value;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Arg, Callable, Entity, Instance, LocalId, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::*;
use smallvec::SmallVec;
use std::rc::Rc;

impl<'p> Machine<'_, 'p> {
    pub(super) fn call(&mut self, callee: &'p Expr, args: &'p [Expr], span: Span) -> Operand {
        if let Some(made) = self.macro_calls.as_mut().filter(|_| callee.span.exact) {
            // A check macro repeats its argument in a message, which is made only on failure.
            if made.contains(&callee.span) {
                return Operand::unknown(span);
            }
            made.push(callee.span);
        }
        match &callee.kind {
            ExprKind::Name(path) => self.call_name(path, callee.span, args, span),
            ExprKind::Member { base, arrow, name, qualifier } => {
                let object = self.member_base(base, *arrow);
                let args = self.arguments(args);
                self.call_member(object, name, qualifier.as_deref(), args, span)
            }
            _ => {
                let callee = self.eval(callee);
                let args = self.arguments(args);
                self.call_value(callee, args, span)
            }
        }
    }

    /// Whether a statement is an undeclared call, perhaps with a message streamed to it.
    pub(super) fn may_be_check_macro(&self, statement: &'p Expr) -> bool {
        match &statement.kind {
            ExprKind::Binary(BinaryOp::Shl, stream, _) => self.may_be_check_macro(stream),
            ExprKind::Call(callee, _) => {
                matches!(&callee.kind, ExprKind::Name(path) if matches!(self.unit.lookup(path, self.scope), Entity::Unknown))
            }
            _ => false,
        }
    }

    fn call_name(&mut self, path: &'p Path, name_span: Span, exprs: &'p [Expr], span: Span) -> Operand {
        let entity = self.unit.lookup(path, self.scope);
        if let Some((name, api)) = self.library_function(path, &entity) {
            let operands = self.arguments(exprs);
            return self.call_library(api, name, name_span, exprs, operands, span);
        }
        let args = self.arguments(exprs);
        match entity {
            Entity::Type(ty) | Entity::Enum(ty, ..) => self.make(ty, args, span),
            Entity::Functions(overloads, template_args) => {
                let this = self.frame().this.clone().filter(|_| overloads[0].owner.is_some());
                self.call_overloads(&overloads, template_args.as_ref(), this, path.segments.len() == 1, args, span)
            }
            entity @ (Entity::Local(..) | Entity::Global(_) | Entity::Field(..)) => {
                let callee = self.named(entity, path.last().name, name_span);
                self.call_value(callee, args, span)
            }
            _ => self.call_undeclared(path, args, span),
        }
    }

    /// `T(args)`
    fn make(&mut self, ty: Type, mut args: Vec<Operand>, span: Span) -> Operand {
        if args.len() == 1 && ty != Type::UNKNOWN {
            return self.cast(args.remove(0), ty, span);
        }
        if self.unit.is_unresolved(ty) {
            self.unknown_call(None, &args, true);
            return Operand::value(ty, Value::Unknown, span);
        }
        let made = self.variable(ty, symbol!(""), span);
        self.construct(&made, args);
        self.temporary(made)
    }

    fn call_member(
        &mut self,
        object: Operand,
        name: &'p Segment,
        qualifier: Option<&'p Path>,
        args: Vec<Operand>,
        span: Span,
    ) -> Operand {
        if name.name.starts_with('~') {
            self.destroy(&object);
            return Operand::value(Type::VOID, Value::Unknown, span);
        }
        let class = match qualifier.map(|path| self.unit.lookup(path, self.scope)) {
            Some(Entity::Type(ty)) => ty,
            _ => object.ty,
        };
        let record = self.unit.as_record(class);
        let member =
            record.map(|record| self.unit.member_with_args(record, name.name, name.args.as_deref(), self.scope));
        let names = || match &member {
            Some(Entity::Functions(overloads, _)) => overloads.iter().map(|it| self.unit.qualified_name(it)).collect(),
            _ => self.unit.possible_method_names(class, name.name),
        };
        if let Some((model, api)) = self.configured_model(name.name, names) {
            return self.call_library(api, model, Span { exact: false, ..span }, &[], args, span);
        }
        match member {
            Some(Entity::Functions(overloads, template_args)) => {
                self.call_overloads(&overloads, template_args.as_ref(), Some(object), qualifier.is_none(), args, span)
            }
            Some(Entity::Field(..) | Entity::Global(_)) => {
                let callee = self.member(object, name.name);
                self.call_value(callee, args, span)
            }
            _ => {
                let held = if record.is_none() && object.value.as_pointer().is_some() {
                    self.peek(&object)
                } else {
                    object.value.clone()
                };
                if let Value::Time(_) = held {
                    return Operand::value(Type::UNKNOWN, held, span);
                }
                let of_library = match self.unit.kind(class) {
                    TypeKind::Record(record) => {
                        self.unit.is_model(record) && self.unit.namespace_of(self.unit.record(record).scope) == "std"
                    }
                    TypeKind::Opaque(name) => {
                        name.ends_with("string") || name.ends_with("fstream") || name.ends_with("stringstream")
                    }
                    _ => false,
                };
                if let Some(buffer) = args
                    .first()
                    .filter(|_| of_library && record.is_none() && (name.name == "read" || name.name == "write"))
                    && let Value::Pointer(buffer_place) = self.read(buffer)
                {
                    self.touch(&buffer_place, None, name.name == "read", buffer.span, Some(name.name));
                }
                self.unknown_call(Some(&object), &args, of_library);
                Operand::unknown(span)
            }
        }
    }

    fn call_value(&mut self, callee: Operand, args: Vec<Operand>, span: Span) -> Operand {
        if self.unit.as_record(callee.ty).is_some() {
            return self.overloaded(symbol!("operator()"), std::iter::once(callee).chain(args).collect(), span);
        }
        let Value::Function(index) = self.read(&callee) else {
            self.unknown_project_call(None, None, &args);
            return Operand::unknown(span);
        };
        let Callee { library, overloads, template_args, captured, this, .. } = self.functions[index].clone();
        if let Some((name, api)) = library.and_then(|name| Some((name, self.analyzer.shared.api.get(name)?))) {
            return self.call_library(api, name, Span { exact: false, ..callee.span }, &[], args, span);
        }
        match self.choose(&overloads, template_args.as_ref(), &args) {
            Some(instance) => self.invoke_with(&instance, this, args, captured, span),
            None => {
                self.give_away(&callee);
                self.unknown_project_call(None, None, &args);
                Operand::unknown(span)
            }
        }
    }

    pub(super) fn choose(
        &self,
        overloads: &Rc<[Callable<'p>]>,
        template_args: Option<&Rc<[Arg<'p>]>>,
        args: &[Operand],
    ) -> Option<Rc<Instance<'p>>> {
        let shapes: SmallVec<[_; 8]> = args.iter().map(Operand::shape).collect();
        match self.unit.select(overloads, template_args, &shapes) {
            Selection::One(instance) => Some(instance),
            _ => None,
        }
    }

    fn call_overloads(
        &mut self,
        overloads: &Rc<[Callable<'p>]>,
        template_args: Option<&Rc<[Arg<'p>]>>,
        this: Option<Operand>,
        dispatches: bool,
        args: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let Some(instance) = self.choose(overloads, template_args, &args) else {
            if self.unit.project().sources().is_builtin(overloads[0].file) {
                self.unknown_call(this.as_ref(), &args, self.unit.namespace_of(overloads[0].scope) == "std");
            } else {
                self.unknown_project_call(None, this.as_ref(), &args);
            }
            return Operand::unknown(span);
        };
        match this {
            Some(this) if dispatches && self.unit.is_virtual(&instance) => {
                self.call_virtual(&instance, this, args, span)
            }
            this => self.invoke(&instance, this, args, span),
        }
    }

    fn call_virtual(&mut self, method: &Rc<Instance<'p>>, this: Operand, args: Vec<Operand>, span: Span) -> Operand {
        if let Some(whole) = self.complete_object(&this) {
            let overrider = self.unit.as_record(whole.ty).and_then(|class| self.unit.overrider(method, class));
            return self.invoke(&overrider.unwrap_or_else(|| method.clone()), Some(whole), args, span);
        }
        // With the class unknown, the call is one path for each function that it may reach.
        let Some(overriders) = self.unit.as_record(this.ty).and_then(|class| self.unit.overriders(method, class))
        else {
            self.unknown_project_call(None, Some(&this), &args);
            return self.unknown_result(method.result, span);
        };
        if let [only] = &overriders[..] {
            return self.invoke(only, Some(this), args, span);
        }
        let Some(mut start) = self.suspend() else { return Operand::unknown(span) };
        start.facts.push(crate::numbers::Fact::Opaque);
        let (mut joined, is_scalar) = (
            None,
            self.unit.as_record(self.unit.without_reference(method.result)).is_none()
                && self.unit.referent(method.result).is_none(),
        );
        for overrider in overriders.iter() {
            self.resume(Some(start.clone()));
            let result = self.invoke(overrider, Some(this.clone()), args.clone(), span);
            let value = if is_scalar { result.value } else { Value::Unknown };
            let ended = self.suspend().map(|state| (state, value));
            joined = self.join_values(joined, ended);
        }
        let (state, value) = joined.unzip();
        self.resume(state);
        if is_scalar {
            Operand::value(method.result, value.unwrap_or_default(), span)
        } else {
            self.unknown_result(method.result, span)
        }
    }

    /// The most derived object of which this is a part, if we saw it being made.
    pub(super) fn complete_object(&mut self, part: &Operand) -> Option<Operand> {
        let Value::Pointer(pointer) = self.world.settle(&part.value, &self.state.facts) else { return None };
        let object = self.world.object(pointer.object);
        let (class, offset) = (self.unit.as_record(part.ty)?, u64::try_from(pointer.offset.as_constant()?).ok()?);
        let (mut ty, mut start, mut exact) =
            (object.ty, 0, object.distinct && object.allocator != Some(crate::Allocator::Malloc));
        loop {
            if let TypeKind::Array(element, _) = self.unit.kind(ty) {
                let each = self.unit.room_of(element).max(1);
                (ty, start) = (element, start + (offset - start) / each * each);
                continue;
            }
            let record = self.unit.as_record(ty)?;
            if self.unit.base_offset(record, class) == Some(offset - start) {
                let address = crate::Pointer { offset: (start as i64).into(), pointee: ty, note: None, ..pointer };
                return exact.then(|| Operand::place(ty, Value::Pointer(address), part.span));
            }
            let field = self.unit.field_at(record, offset - start)?;
            (ty, start, exact) = (field.ty, start + field.offset, true);
        }
    }

    /// Calls a method of a class that declares it.
    pub(super) fn call_method(
        &mut self,
        object: &Operand,
        name: Symbol,
        args: Vec<Operand>,
        span: Span,
    ) -> Option<Operand> {
        let Entity::Functions(overloads, _) = self.unit.member(self.unit.as_record(object.ty)?, name)? else {
            return None;
        };
        let shapes: SmallVec<[_; 8]> = args.iter().map(Operand::shape).collect();
        let found = !matches!(self.unit.select(&overloads, None, &shapes), Selection::None);
        found.then(|| self.call_overloads(&overloads, None, Some(object.as_place()), true, args, span))
    }

    pub(super) fn call_operator(&mut self, name: Symbol, operands: &[Operand], span: Span) -> Option<Operand> {
        if let Some(result) = self.call_method(&operands[0], name, operands[1..].to_vec(), span) {
            return Some(result);
        }
        let Entity::Functions(overloads, _) = self.unit.lookup_name(name, self.scope) else { return None };
        let instance = self.choose(&overloads, None, operands)?;
        Some(self.invoke(&instance, None, operands.to_vec(), span))
    }

    pub(super) fn overloaded(&mut self, name: Symbol, operands: Vec<Operand>, span: Span) -> Operand {
        self.call_operator(name, &operands, span).unwrap_or_else(|| {
            self.unknown_call(Some(&operands[0]), &operands[1..], name != "operator()");
            Operand::place(Type::UNKNOWN, Value::Unknown, span)
        })
    }

    /// Every local in sight, for code that is written inside the current function.
    pub(super) fn visible_locals(&mut self) -> Vec<(LocalId, Operand)> {
        let frame = self.frame();
        let own = frame
            .slots
            .iter()
            .enumerate()
            .filter_map(|(slot, place)| Some((LocalId { body: frame.cfg.id, slot }, place.clone()?)));
        own.chain(frame.captured.iter().cloned()).collect()
    }

    pub(super) fn lambda(&mut self, lambda: &'p Lambda, span: Span) -> Operand {
        let names = lambda.function.body.as_ref().map_or(&[][..], |body| body.identifiers());
        let mut captured = Vec::new();
        for &name in names {
            let entity @ Entity::Local(id, ..) = self.unit.lookup_name(name, self.scope) else { continue };
            let capture = lambda.captures.iter().find(|capture| capture.name == name);
            let mut place = match capture.and_then(|capture| capture.init.as_ref()) {
                Some(init) => self.eval(init),
                None => self.named(entity, name, span),
            };
            let copies = capture.map_or(lambda.copies_by_default, |capture| !capture.by_reference);
            if (copies && self.is_trivial(place.ty)) || !place.in_memory() {
                let copy = self.variable(place.ty, name, span);
                self.initialize(&copy, place);
                place = copy;
            }
            captured.push((id, place.as_place()));
        }
        // A capture with a new name is not looked up in the body, so what it holds is lost to us.
        for capture in lambda
            .captures
            .iter()
            .filter(|capture| !matches!(self.unit.lookup_name(capture.name, self.scope), Entity::Local(..)))
            .collect::<Vec<_>>()
        {
            if let Some(init) = &capture.init {
                let held = self.eval(init);
                if capture.by_reference { self.hand_over(&held) } else { self.give_away(&held) }
            }
        }
        let text = self
            .unit
            .project()
            .sources()
            .text(span.file)
            .ok()
            .and_then(|text| text.as_str().get(span.start as usize..span.end as usize));
        let borrows_this = text
            .and_then(|text| text.strip_prefix('[')?.split_once(']'))
            .is_some_and(|(captures, _)| !captures.contains('*'));
        let callee = Callee {
            library: None,
            borrows_this,
            overloads: self.unit.lambda(&lambda.function, self.scope),
            template_args: None,
            captured: captured.into(),
            this: self.frame().this.clone(),
        };
        self.function_value(callee, span)
    }
}
