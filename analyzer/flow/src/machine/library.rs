//! Calls of the functions in the API table.

use super::Machine;
use super::operand::Operand;
use crate::event::{Argument, Event};
use crate::memory::{Space, State};
use crate::numbers::Fact;
use crate::value::{Int, Measure, Value};
use cuda_lint_models::{Effect, Model as Function, Role, is_cuda_call};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Entity, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, Path};

/// One call, with its arguments evaluated.
pub(super) struct LibraryCall<'a, 'p> {
    pub api: &'a Function,
    pub name: Symbol,
    pub name_span: Span,
    pub span: Span,
    pub exprs: &'p [Expr],
    pub operands: Vec<Operand>,
    pub args: Vec<Argument>,
}

impl LibraryCall<'_, '_> {
    pub fn get(&self, role: Role) -> Option<&Argument> {
        self.args.get(self.api.position(role)?)
    }

    pub fn operand(&self, role: Role) -> Option<&Operand> {
        self.operands.get(self.api.position(role)?)
    }

    pub fn int(&self, role: Role) -> Option<&Int> {
        self.get(role)?.value.as_int()
    }
}

impl<'a, 'p> Machine<'a, 'p> {
    /// The table's entry for a name, unless the project has a function of its own by that name.
    pub(super) fn library_function(&self, path: &'p Path, entity: &Entity<'p>) -> Option<(Symbol, &'a Function)> {
        let api = &self.analyzer.shared.api;
        let names = || match entity {
            Entity::Functions(overloads, _) => overloads.iter().map(|it| self.unit.qualified_name(it)).collect(),
            Entity::Unknown => self.unit.possible_names(path, self.scope),
            _ => Vec::new(),
        };
        if let Some(model) = self.configured_model(path.last().name, names) {
            return Some(model);
        }
        let skipped = usize::from(path.segments.len() > 1 && path.segments[0].name == "std");
        let name = match &path.segments[skipped..] {
            [only] => only.name,
            several => {
                several.iter().map(|segment| segment.name.as_str()).collect::<Vec<_>>().join("::").as_str().into()
            }
        };
        let function = api.get(name)?;
        let applies = match entity {
            Entity::Functions(overloads, _) => {
                let is_own = overloads.iter().any(|own| own.owner.is_some() || own.function.body.is_some());
                let is_runtime = is_cuda_call(&name)
                    && overloads.iter().all(|own| own.owner.is_none() && own.function.templates.is_empty());
                !is_own || is_runtime || matches!(function.effect, Effect::Atomic | Effect::TwoPhaseWork)
            }
            Entity::Unknown => true,
            _ => false,
        };
        applies.then_some((name, function))
    }

    /// The configuration's model of a function, which goes before any body that we find.
    pub(super) fn configured_model(
        &self,
        last: Symbol,
        names: impl FnOnce() -> Vec<String>,
    ) -> Option<(Symbol, &'a Function)> {
        let api = &self.analyzer.shared.api;
        api.has_qualified(last).then(|| api.find(last, &names()))?.filter(|(_, model)| model.configured)
    }

    pub(super) fn call_library(
        &mut self,
        api: &'a Function,
        name: Symbol,
        name_span: Span,
        exprs: &'p [Expr],
        operands: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let args = operands
            .iter()
            .enumerate()
            .map(|(index, operand)| self.library_argument(api, index, operand, exprs.get(index)))
            .collect();
        let call = LibraryCall { api, name, name_span, span, exprs, operands, args };
        if self.dead {
            return Operand::unknown(span);
        }
        if !api.on_host && self.kernel.is_none() {
            self.gpu_calls += 1;
        }
        let status = |code: i64| Operand::value(Type::INT, Value::int(code), span);
        let result = if self.kernel.is_some() && !api.on_host {
            self.unknown_call(None, &call.operands, false);
            None
        } else {
            self.apply_roles(&call);
            self.apply_effect(&call)
        };
        result.unwrap_or_else(|| if api.status { status(0) } else { Operand::unknown(span) })
    }

    fn library_argument(
        &mut self,
        api: &Function,
        index: usize,
        operand: &Operand,
        expr: Option<&'p Expr>,
    ) -> Argument {
        let role = api.role(index);
        let is_record = self.unit.as_record(operand.ty).is_some();
        let names_symbol = role == Role::Symbol
            || (role == Role::Destination && api.sides.0 == crate::Side::Symbol)
            || (role == Role::Source && api.sides.1 == crate::Side::Symbol);
        let in_symbol = operand.in_memory()
            && operand.value.as_pointer().is_some_and(|place| {
                self.world.object(place.object).permanent && self.world.object(place.object).space != Space::Global
            });
        let is_struct = is_record
            && (matches!(role, Role::Parameters | Role::Grid | Role::Block | Role::Ignored | Role::Unknown)
                || api.effect == Effect::Memset
                    && role == Role::Destination
                    && api.position(Role::Parameters).is_some());
        let value = match role {
            // These take the variable itself, by reference.
            _ if (names_symbol && (in_symbol || is_record)) || is_struct => operand.value.clone(),
            Role::Size | Role::Count | Role::Rows | Role::Offset if is_record => self.convert(operand, Type::SIZE),
            _ if is_record => self.convert(operand, Type::VOID_POINTER),
            _ => self.read(operand),
        };
        let is_number = value.as_int().is_some() && !self.unit.is_pointer(operand.ty);
        let settles =
            !is_number && !matches!(role, Role::Ignored | Role::Pointer | Role::Out | Role::Write | Role::Unknown);
        let value = if settles { self.world.settle(&value, &self.state.facts) } else { value };
        // `&symbol` names the symbol only if it is cast to `void*`; otherwise C++ takes it as the symbol itself.
        let ty = if names_symbol && in_symbol { Type::VOID_POINTER } else { self.unit.decay(operand.ty) };
        Argument { value, span: expr.map_or(operand.span, |expr| expr.span), ty }
    }

    /// What the roles alone say of the arguments.
    fn apply_roles(&mut self, call: &LibraryCall<'a, 'p>) {
        let mut format = None;
        for (index, arg) in call.args.iter().enumerate() {
            let role = call.api.role(index);
            let prints_text = format
                .as_mut()
                .is_some_and(|conversions: &mut std::vec::IntoIter<char>| conversions.next() == Some('s'));
            match role {
                Role::Unknown => self.give_away(&call.operands[index]),
                Role::Format => {
                    let text = arg
                        .value
                        .as_pointer()
                        .map(|pointer| self.world.object(pointer.object))
                        .filter(|object| object.origin.is_none());
                    format = Some(conversions(text.map_or("", |object| object.name.as_str())).into_iter());
                }
                Role::Read | Role::Write | Role::Either => self.library_access(call, arg, role),
                _ if prints_text => self.library_access(call, arg, Role::Read),
                _ => {}
            }
        }
    }

    fn library_access(&mut self, call: &LibraryCall<'a, 'p>, arg: &Argument, role: Role) {
        if let (Value::Pointer(pointer), false) =
            (self.world.settle(&arg.value, &self.state.facts), role == Role::Either)
        {
            let through = (!call.name.starts_with("__")).then_some(call.name);
            self.touch(&pointer, None, role == Role::Write, arg.span, through);
        }
        for target in self.world.targets(&arg.value, &self.state.facts).0 {
            self.world.object_mut(target.object).consumed = true;
            if role != Role::Read && !self.is_shared_between_threads(&target) {
                let whole = target.address_of().filter(|taken| !taken.element).map(|taken| taken.ty);
                let size = whole.filter(|ty| !self.unit.is_unresolved(*ty)).map(|ty| self.unit.room_of(ty) as i64);
                self.world.scramble(&mut self.state, &target, size);
                // A number that is read from a file may be anything; one from the device's properties may not.
                if let Some(ty) = whole.filter(|ty| self.unit.is_integer(*ty) && call.api.on_host) {
                    let input = self.world.fresh(ty, crate::numbers::Definition::Input);
                    self.world.store(&mut self.state, &target, ty, input);
                }
            }
        }
    }

    /// Returns the result, if it is not the usual one.
    fn apply_effect(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Operand> {
        let span = call.span;
        match call.api.effect {
            Effect::Plain | Effect::Load => return self.plain_result(call),
            Effect::Log | Effect::AtExit | Effect::DeviceAttribute => {}
            Effect::MayWait => self.may_wait(),
            Effect::DeviceWork if call.name == "thrust::algorithm" && self.analyzer.environment.thrust_on_host => {
                self.unknown_call(None, &call.operands, false)
            }
            Effect::DeviceWork | Effect::TwoPhaseWork => self.library_work(call),
            Effect::Identity => {
                return call.args.first().map(|arg| Operand::value(Type::UNKNOWN, arg.value.clone(), span));
            }
            Effect::Allocate | Effect::Reallocate => return self.allocate(call),
            Effect::Free => self.free_call(call),
            Effect::Copy | Effect::Memset => return self.transfer(call),
            Effect::Register => call
                .args
                .first()?
                .value
                .each_pointer(&mut |pointer| self.world.object_mut(pointer.object).registered = true),
            Effect::Alias => {
                let memory = call.get(Role::Pointer)?.value.clone();
                memory.each_pointer(&mut |pointer| self.world.object_mut(pointer.object).registered = true);
                self.store_out(call, Role::Out, Type::VOID_POINTER, memory);
            }
            Effect::SymbolAddress | Effect::SymbolSize => self.describe_symbol(call),
            Effect::Reset => self.reset_device(call),
            Effect::Launch => self.launch_call(call),
            Effect::Exit if self.kernel.is_none() && call.args.first()?.value.is_null() => {
                self.program_ends(span);
                self.dead = true;
            }
            Effect::Exit | Effect::Abort => self.dead = true,
            Effect::Assert => {
                let claim = call.operands.first()?;
                // The argument was settled for its role, which loses the tests of an `&&`.
                let claim = if claim.in_memory() { &call.args[0].value } else { &claim.value };
                let (holds, fails) = self.fork(claim);
                let is_described = |state: &State| !matches!(state.facts.iter().next(), Some(Fact::Opaque));
                let before = holds.as_ref().zip(fails).map(|(holds, fails)| holds.facts.common(&fails.facts));
                self.resume(holds.map(|holds| match before {
                    Some(before) if !is_described(&holds) || self.kernel.is_some() => holds.with_facts(before),
                    _ => holds,
                }));
            }
            Effect::Certain => {
                let holds = self.world.truth(&call.args.first()?.value, &self.state.facts) == Some(true);
                return Some(Operand::value(Type::BOOL, Value::int(i64::from(holds)), span));
            }
            Effect::MayBe => {
                let old = call.get(Role::Source)?.value.as_pointer()?.object;
                let new = call.get(Role::Destination)?.value.as_pointer()?.object;
                self.world.object_mut(new).registered |= self.world.object(old).registered;
            }
            Effect::Share => {
                let array = call.args.first()?.value.as_pointer()?;
                self.world.held(&self.state, array, None).iter().for_each(|element| self.world.escape(element));
            }
            Effect::Print => self.record_print(span),
            Effect::Atomic => {
                if let Value::Pointer(pointer) = self.world.settle(&call.args.first()?.value, &self.state.facts) {
                    let reads = !call.name.contains("Exch");
                    self.record_atomic(&pointer, reads, span);
                }
            }
            Effect::Min | Effect::Max => {
                let [a, b] = &call.args[..] else { return None };
                let (x, y) = (a.value.as_int()?, b.value.as_int()?);
                let poly =
                    self.world.numbers.extreme(call.api.effect == Effect::Max, &x.poly, &y.poly, &self.state.facts);
                return Some(Operand::value(
                    self.unit.common_type(a.ty, b.ty),
                    Value::Int(Int { poly, measure: Measure::of_either(x, y) }),
                    span,
                ));
            }
            Effect::Ceil | Effect::Floor => {
                let value = match &call.args.first()?.value {
                    Value::Float(value) => {
                        Value::Float(if call.api.effect == Effect::Ceil { value.ceil() } else { value.floor() })
                    }
                    value => value.as_constant().map_or(Value::Unknown, |whole| Value::Float(whole as f64)),
                };
                return Some(Operand::value(Type::DOUBLE, value, span));
            }
            Effect::Assume => {
                let space = self.analyzer.environment.space_of(call.api.space, crate::Allocator::Library);
                let site = self.site(span);
                call.args.first()?.value.each_pointer(&mut |pointer| {
                    let object = self.world.object_mut(pointer.object);
                    if object.space == Space::Unknown {
                        (object.space, object.origin) = (space, Some(site.clone()));
                    }
                });
            }
            Effect::Relocate => self.relocate_bytes(call),
            _ => return self.order(call),
        }
        None
    }

    fn plain_result(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Operand> {
        let parses = call.api.reads_input;
        let loads = call.name.starts_with("__ld").then(|| self.unit.element(call.args.first()?.ty)).flatten();
        match loads {
            Some(ty) => Some(self.unknown_result(ty, call.span)),
            None => parses.then(|| {
                Operand::value(Type::LONG, self.world.fresh(Type::LONG, crate::numbers::Definition::Input), call.span)
            }),
        }
    }

    fn describe_symbol(&mut self, call: &LibraryCall<'a, 'p>) {
        let Some(symbol) = call.get(Role::Symbol) else { return };
        let site = self.site(call.span);
        let variable = symbol.value.as_pointer().map(|pointer| pointer.object);
        let fault = self.emit(Event::SymbolUse(&site, call.name, symbol));
        let known = variable
            .filter(|_| !fault)
            .map(|variable| self.world.object(variable))
            .filter(|object| object.space == Space::Symbol);
        let (size, ty) =
            known.map_or((None, Type::VOID), |object| (object.size.clone(), self.unit.innermost_element(object.ty)));
        if call.api.effect == Effect::SymbolSize {
            return self.store_out(call, Role::Out, Type::SIZE, size.map_or(Value::Unknown, Value::Int));
        }
        let id = self.world.outside_object(ty, None);
        let object = self.world.object_mut(id);
        (object.space, object.size, object.name, object.origin) = (Space::Device, size, call.name, Some(site));
        self.store_out(call, Role::Out, Type::VOID_POINTER, Value::Pointer(crate::Pointer::to(id, ty)));
    }

    /// Stores a result through an out-parameter.
    pub(super) fn store_out(&mut self, call: &LibraryCall<'a, 'p>, role: Role, ty: Type, value: Value) {
        let Some(out) = call.get(role) else { return };
        let declared = out.value.as_pointer().and_then(|pointer| pointer.address_of()).map(|taken| taken.ty);
        let ty = declared
            .filter(|declared| {
                !matches!(self.unit.kind(*declared), TypeKind::Record(_) | TypeKind::Array(..))
                    && !self.unit.is_unresolved(*declared)
            })
            .unwrap_or(ty);
        self.write(&Operand::place(ty, out.value.clone(), out.span), value);
    }
}

/// The letter of each argument that a `printf` format takes.
fn conversions(format: &str) -> Vec<char> {
    let (mut found, mut letters) = (Vec::new(), format.chars());
    while letters.any(|letter| letter == '%') {
        for letter in letters.by_ref() {
            found.extend((letter == '*').then_some('d'));
            if letter == '%' || (letter.is_ascii_alphabetic() && !"hlLqjzt".contains(letter)) {
                found.extend((letter != '%').then_some(letter));
                break;
            }
        }
    }
    found
}
