//! Entering a callee, or standing in for one that is not entered.

use super::Interpreter;
use super::frame::Frame;
use super::instructions::captured;
use crate::code::{Effects, Routine};
use crate::gap::{self, Cause, Gap};
use crate::library;
use crate::state::Callers;
use crate::values::{Form, Taint, Value};
use cuda_lint_ir::{Call, Callee, FunctionId, Instr, Passing, Source, Storage, UnseenKind};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Global, Type};
use smallvec::SmallVec;
use std::borrow::Cow;

const MAX_DEPTH: usize = 48;
/// How often a function may be running at once. Deeper recursion is not followed.
const MAX_RECURSION: usize = 2;

/// What a callee gets: for each parameter, a value or a place, as its storage has it.
struct Passed {
    this: Option<Value>,
    closure: Option<Value>,
    args: SmallVec<[Value; 4]>,
}

impl<'p> Interpreter<'_, 'p> {
    pub(super) fn call(&mut self, frame: &Frame<'_, 'p>, call: &Call<'p>, instr: &Instr<'p>) -> Value {
        let (program, state) = (self.program, &self.run.state);
        let result = match &call.callee {
            Callee::Function(id) => self.one_of(frame, &[*id], None, call, instr),
            Callee::Closure(id, closure) => {
                self.one_of(frame, &[*id], Some(frame.value(state, closure).into_owned()), call, instr)
            }
            Callee::Virtual(id) => {
                let overriders = call.this.and_then(|this| program.overriders(*id, this.ty));
                self.one_of(frame, &overriders.unwrap_or_default(), None, call, instr)
            }
            Callee::Value(function) => match frame.value(state, function).into_owned() {
                function @ Value { form: Form::Callable(callable), .. } => {
                    let mut passed = self.passed(frame, None, call);
                    passed.args.insert(0, function);
                    let result = self.enter(program.adapter(callable, &call.args, instr.span), passed, instr);
                    result.unwrap_or_else(|| self.not_followed(frame, &[], call, instr))
                }
                function => {
                    self.run.escape(&function);
                    self.not_followed(frame, &[], call, instr)
                }
            },
            Callee::Model(callee) => {
                let call = self.evaluate(frame, callee.name, call, instr, |_| true);
                library::modelled(&mut self.run, callee.model, &call)
            }
            Callee::Unseen(callee) if let UnseenKind::OneOf(overloads) = &callee.kind => {
                let candidates = Vec::from_iter(overloads.iter().map(|overload| program.candidate(*overload)));
                self.not_followed(frame, &candidates, call, instr)
            }
            Callee::Unseen(callee) => {
                let call = self.evaluate(frame, callee.name, call, instr, |_| true);
                if !callee.is_standard && !matches!(callee.kind, UnseenKind::Operator) {
                    let may_wait = matches!(callee.kind, UnseenKind::Function | UnseenKind::Method);
                    self.miss_call(&call, Cause::UnseenCallee(callee.name), may_wait);
                }
                library::unseen(&mut self.run, callee, &call)
            }
        };
        // The caller takes a class by its address.
        if program.unit.as_record(instr.ty).is_some() && !result.is_private() {
            let place = self.run.state.temporary(instr.ty);
            self.run.state.store(&place, result.with_type(instr.ty));
            return place;
        }
        result
    }

    /// Runs the initialiser of a constant.
    pub(super) fn initialize(&mut self, global: Global<'p>, place: &Value, span: Span) {
        let id = self.program.initializer(global);
        if let Some(routine) = self.code.routine(self.program, id).filter(|_| self.stack.len() < MAX_DEPTH) {
            self.run_routine(
                id,
                &routine,
                Passed { this: Some(place.clone()), closure: None, args: SmallVec::new() },
                span,
            );
        }
    }

    fn one_of(
        &mut self,
        frame: &Frame<'_, 'p>,
        candidates: &[FunctionId],
        closure: Option<Value>,
        call: &Call<'p>,
        instr: &Instr<'p>,
    ) -> Value {
        if let [only] = candidates
            && let Some(result) = self.enter(*only, self.passed(frame, closure.clone(), call), instr)
        {
            return result;
        }
        closure.iter().for_each(|closure| _ = self.run.escape(closure));
        self.not_followed(frame, candidates, call, instr)
    }

    fn passed(&self, frame: &Frame<'_, 'p>, closure: Option<Value>, call: &Call<'p>) -> Passed {
        let state = &self.run.state;
        let args = call.args.iter().map(|arg| {
            if arg.is_place() { frame.place(state, &arg.operand) } else { frame.value(state, &arg.operand) }
        });
        Passed {
            this: call.this.map(|this| frame.place(state, &this).into_owned()),
            closure,
            args: args.map(Cow::into_owned).collect(),
        }
    }

    /// None if the function cannot be followed.
    fn enter(&mut self, id: FunctionId, passed: Passed, instr: &Instr<'p>) -> Option<Value> {
        let routine = self.code.routine(self.program, id).filter(|it| it.body.parameters == passed.args.len())?;
        let (unit, ty) = (self.program.unit, routine.body.result);

        self.run.profile.is_cut_short |= self.stack.len() >= MAX_DEPTH;
        if self.stack.len() >= MAX_DEPTH || self.stack.iter().filter(|other| **other == id).count() >= MAX_RECURSION {
            return None;
        }
        let result = self.run_routine(id, &routine, passed, instr.span);
        let is_place = unit.referent(ty).or(unit.as_record(ty).map(|_| ty)).is_some();
        Some(match unit.referent(instr.ty) {
            _ if !is_place => result,
            // The caller did not know the result's type, and takes it for a value.
            _ if instr.ty != ty => self.run.load(&result.with_type(unit.without_reference(ty)), false, instr.span),
            Some(Type::UNKNOWN) => Value { ty: unit.pointer_to(result.ty), ..result },
            _ => result,
        })
    }

    fn run_routine(&mut self, id: FunctionId, routine: &Routine<'p>, passed: Passed, span: Span) -> Value {
        let (body, state) = (&*routine.body, &mut self.run.state);
        let object = body.result_object.map(|_| state.temporary(body.result));
        let inputs =
            self.reuse.inputs(state, id, passed.args.iter().chain(&passed.this).chain(&passed.closure).chain(&object));
        self.run.steps += 2 + body.parameters as u64;
        let returned =
            inputs.as_ref().and_then(|inputs| self.reuse.repeat(&mut self.run, inputs)).unwrap_or_else(|| {
                let before = self.run.progress();
                let returned = self.run_frame(id, routine, passed, &object, span).filter(|_| object.is_none());
                self.reuse.note(&self.run, id, inputs, before, &returned);
                returned
            });
        object.or(returned).unwrap_or(Value::opaque(body.result))
    }

    fn run_frame(
        &mut self,
        id: FunctionId,
        routine: &Routine<'p>,
        passed: Passed,
        object: &Option<Value>,
        span: Span,
    ) -> Option<Value> {
        let (body, state) = (&*routine.body, &mut self.run.state);
        let outer = state.callers;
        state.callers = Callers {
            outermost: outer.outermost.or(Some(span)),
            threads: if outer.outermost.is_some() { outer.threads } else { state.paths.active().count() },
            of_hidden_code: routine.is_hidden.then(|| outer.visible(span)),
            of_accessor: routine.graph.is_accessor.then(|| outer.blame(span)),
        };
        let mut frame = Frame::new(body);
        body.result_object.into_iter().for_each(|index| frame.locals[index] = object.clone());
        let scope = state.memory.enter();
        for (index, arg) in passed.args.into_iter().enumerate() {
            if body.locals[index].storage == Storage::Own {
                self.run.checks.guesses.keep(&arg);
                // That a parameter is wide says nothing of what the caller expects.
                let converted = Taint::CONVERTED.when(arg.target.is_none());
                let place = frame.begin(state, index);
                state.store(place, Value { taint: arg.taint - converted, ..arg });
            } else {
                frame.locals[index] = Some(arg);
            }
        }
        body.this.into_iter().for_each(|index| frame.locals[index] = passed.this.clone());
        for (position, &index) in body.captures.iter().enumerate() {
            frame.locals[index] =
                passed.closure.as_ref().map(|it| captured(state, it, position, body.locals[index].ty));
        }
        self.run.steps += body.locals.len() as u64 / 32;
        self.stack.push(id);
        let returned = self.run_body(routine, &mut frame);
        self.stack.pop();
        let state = &mut self.run.state;
        state.memory.leave(scope, returned.as_ref().and_then(|it| it.target));
        state.callers = outer;
        returned
    }

    /// A call that reaches one of these functions, or any if there are none.
    fn not_followed(
        &mut self,
        frame: &Frame<'_, 'p>,
        candidates: &[FunctionId],
        call: &Call<'p>,
        instr: &Instr<'p>,
    ) -> Value {
        let program = self.program;
        let mut may =
            |effects| candidates.is_empty() || candidates.iter().any(|id| self.code.may(program, *id, effects));
        let may_wait = may(Effects::WAITS_FOR_BLOCK);
        let is_cooperative = may_wait || may(Effects::WAITS_FOR_WARP);
        let may_change = |index: usize| {
            let by_reference = |id: &FunctionId| {
                let function = program.function(*id);
                function.params.get(index).is_none_or(|ty| program.unit.referent(*ty).is_some())
                    && !function.takes_constant(index)
            };
            candidates.is_empty() || candidates.iter().any(by_reference)
        };
        let mut call = self.evaluate(frame, symbol!(""), call, instr, may_change);
        call.is_for_effect |= is_cooperative;
        if is_cooperative {
            self.run.checks.trace.warp_barrier();
        }
        let cause = match *candidates {
            [only] if self.code.routine(program, only).is_none() => Cause::UnseenCallee(program.function(only).name),
            [only] if self.stack.len() >= MAX_DEPTH || self.stack.contains(&only) => {
                Cause::DeepCall(program.function(only).name)
            }
            _ => Cause::UnknownCallee(candidates.first().map_or(symbol!(""), |first| program.function(*first).name)),
        };
        self.run.checks.copies.forget();
        self.miss_call(&call, cause, may_wait);
        library::opaque_call(&mut self.run, &call, may_wait)
    }

    /// A call that only computes a number from numbers hides no fault.
    fn miss_call(&mut self, call: &library::Call, cause: Cause, may_wait: bool) {
        let state = &self.run.state;
        let is_memory = |value: &Value| state.unit.is_pointer(value.ty) || (value.is_shared() && call.is_for_effect);
        if state.callers.of_hidden_code.is_some() {
            return;
        }
        if call.args.iter().map(|arg| &arg.value).chain(&call.this).any(is_memory) {
            self.run.miss(call.span, cause);
        } else if may_wait {
            gap::add(&mut self.run.gaps.possible_barriers, Gap { span: call.span, cause });
        }
    }

    fn evaluate(
        &self,
        frame: &Frame<'_, 'p>,
        name: Symbol,
        call: &Call<'p>,
        instr: &Instr<'p>,
        may_change: impl Fn(usize) -> bool,
    ) -> library::Call {
        let (state, Passed { this, args, .. }) = (&self.run.state, self.passed(frame, None, call));
        let args = args.into_iter().zip(&call.args).enumerate().map(|(index, (value, arg))| {
            let is_constant =
                matches!(arg.operand.source, Source::Local(local) if frame.body.locals[local].is_constant);
            library::Argument {
                value,
                is_place: arg.is_place(),
                may_change: arg.passing == Passing::Place && !is_constant && may_change(index),
                origin: arg.origin.map(|place| frame.place(state, &place).into_owned()),
                span: arg.operand.span,
            }
        });
        let is_for_effect = call.is_discarded || instr.ty == Type::VOID && !matches!(call.callee, Callee::Unseen(_));
        library::Call { name, this, args: args.collect(), result: instr.ty, is_for_effect, span: instr.span }
    }
}
