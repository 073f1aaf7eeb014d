//! One instruction, for all active threads.

use super::frame::Frame;
use super::{Interpreter, variables};
use crate::gap::Cause;
use crate::library;
use crate::run::Run;
use crate::state::{Cell, State, arithmetic};
use crate::values::{Form, Taint, Value, identity};
use cuda_lint_ir::{BinaryOp, Builtin, CallableId, Instr, Op, Place};
use cuda_lint_sema::Type;

impl<'p> Interpreter<'_, 'p> {
    /// The common instructions write their registers in place, which is markedly quicker than returning a value.
    #[inline]
    pub(super) fn execute(&mut self, frame: &mut Frame<'_, 'p>, instr: &Instr<'p>) {
        let (run, dest) = (&mut self.run, instr.dest);
        run.steps += 1;
        match &instr.op {
            Op::Load { place: operand, is_volatile } => {
                let place = frame.place(&run.state, operand);
                match run.state.variable(&place) {
                    Some(value) => frame.registers[dest] = value.clone(),
                    None => frame.registers[dest] = run.load(&place, *is_volatile, operand.span),
                }
            }
            Op::Binary(it) => {
                let (left, right) = (frame.value(&run.state, &it.left), frame.value(&run.state, &it.right));
                frame.registers[dest] = run.binary(it.op, &left, &right, instr.span);
                run.steps += frame.registers[dest].lanes.cost();
            }
            Op::Offset { pointer, count, subtracts, length } => {
                let (pointer, count) = (frame.value(&run.state, pointer), frame.value(&run.state, count));
                frame.registers[dest] = match subtracts {
                    true => arithmetic::offset(&mut run.state, &pointer, &count, -1),
                    false => run.element(&pointer, &count, *length),
                };
                run.steps += frame.registers[dest].lanes.cost();
            }
            Op::Store { place, value, is_volatile, update } => {
                run.checks.global.accumulates =
                    matches!(update, Some(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div));
                let value = frame.value(&run.state, value).into_owned();
                run.store(&frame.place(&run.state, place), value, *is_volatile, place.span);
                run.checks.global.accumulates = false;
            }
            Op::Begin(local, _) => _ = frame.begin(&mut run.state, *local),
            Op::Bind(local, place) => frame.locals[*local] = Some(frame.place(&run.state, place).into_owned()),
            Op::End(_) => {}
            Op::Global(global) => frame.registers[dest] = variables::place_of(self, *global, instr.ty),
            Op::Call(call) => frame.registers[dest] = self.call(frame, call, instr),
            _ => match compute(run, frame, instr) {
                Some(result) => frame.registers[dest] = result,
                None => perform(run, frame, instr),
            },
        }
    }
}

/// None for an instruction that has no result.
fn compute(run: &mut Run, frame: &Frame, instr: &Instr) -> Option<Value> {
    let (state, ty) = (&mut run.state, instr.ty);
    let place = |place: &Place| frame.place(state, place).into_owned();
    Some(match &instr.op {
        Op::Cast(operand) => {
            let value = frame.value(state, operand).into_owned();
            match value.target.and_then(|_| base_distance(state, value.ty, ty)) {
                Some(distance) => value.part(distance, ty),
                None => run.cast(value, ty),
            }
        }
        Op::Part { whole, offset, is_exact } => {
            let part = place(whole).part(*offset as i64, ty);
            if *is_exact || part.is_private() { part } else { part.tainted(Taint::NOMINAL) }
        }
        Op::UnseenMember(whole, name) => {
            let whole = place(whole);
            Value { form: Form::Unknown, id: identity((whole.fingerprint(), name)), ty, ..whole }.tainted(Taint::OPAQUE)
        }
        Op::Decay(array) => place(array).with_type(ty),
        Op::AddressOf { place: operand, .. } => {
            let place = place(operand);
            Value { ty: state.unit.pointer_to(place.ty), ..place }
        }
        Op::Builtin(builtin, axis) => {
            run.profile.axes[*axis] |= *builtin == Builtin::ThreadIndex;
            run.profile.reads_block_size |= *builtin == Builtin::BlockSize;
            run.profile.reads_grid_size |= *builtin == Builtin::GridSize;
            run.profile.block_axes[*axis] |= *builtin == Builtin::BlockIndex;
            state.geometry.builtin(*builtin, *axis)
        }
        Op::Derived(number) => Value::int(*number, ty),
        Op::String(text) => state.refine(Value::unknown(identity(text), ty, Taint::DATA)),
        Op::SizeOf(of) => Value::unknown(identity(of), ty, Taint::OPAQUE),
        Op::Undeclared(name) | Op::Symbolic(name) => Value::unknown(identity(name), ty, Taint::OPAQUE),
        Op::Function(callable) => closure(state, *callable, Vec::new()),
        Op::Closure(callable, captured) => {
            let captured = captured.iter().map(place).collect();
            closure(state, *callable, captured)
        }
        Op::New { .. } => state.unknowns.fresh(ty, Taint::ANY_DATA),
        _ => return None,
    })
}

fn perform(run: &mut Run, frame: &Frame, instr: &Instr) {
    let place = |run: &Run, place: &Place| frame.place(&run.state, place);
    match &instr.op {
        Op::Copy { to, from, .. } => run.copy([&place(run, to), &place(run, from)], [to.span, from.span]),
        Op::Zero(to) => run.store(&place(run, to), Value::of(Form::Zeroes, to.ty), false, to.span),
        Op::Forget(to) => run.forget_place(&place(run, to)),
        Op::Escape(arg) if arg.is_place() => _ = run.escape_contents(&place(run, &arg.operand)),
        Op::Escape(arg) => _ = run.escape(&frame.value(&run.state, &arg.operand)),
        Op::Asm { code, outputs, inputs } => {
            let inputs = Vec::from_iter(inputs.iter().map(|input| frame.value(&run.state, input).into_owned()));
            let outputs = Vec::from_iter(outputs.iter().map(|it| (place(run, it).into_owned(), it.span)));
            library::assembly(run, code, &outputs, &inputs, instr.span);
            if run.has_ended && code.iter().all(|it| !it.is("trap")) {
                run.miss(instr.span, Cause::Jump);
            }
        }
        Op::Unparsed { places, .. } => {
            run.miss(instr.span, Cause::Unparsed);
            run.possible_barrier();
            run.checks.unset.is_blind |= run.profile.uses_shared;
            run.may_return();
            for named in places {
                run.escape_contents(&place(run, named));
                if !run.state.unit.is_pointer(named.ty) {
                    run.forget_place(&place(run, named));
                }
            }
        }
        // The rest change nothing that is followed. A child grid cannot use its parent's shared or private memory.
        _ => {}
    }
}

/// How far a pointer moves when it is converted to or from one to a base class.
fn base_distance(state: &State, from: Type, to: Type) -> Option<i64> {
    let unit = state.unit;
    let (from, to) = (unit.as_record(unit.element(from)?)?, unit.as_record(unit.element(to)?)?);
    unit.base_offset(from, to).map(|up| up as i64).or_else(|| unit.base_offset(to, from).map(|down| -(down as i64)))
}

/// A function's value, with the places that it captures.
pub fn closure(state: &mut State, callable: CallableId, captured: Vec<Value>) -> Value {
    let environment = (!captured.is_empty()).then(|| state.temporary(Type::UNKNOWN).target).flatten();
    for (index, place) in (0..).zip(captured) {
        environment
            .into_iter()
            .for_each(|target| state.memory.put(target, Cell::new(index..index + 1, place.clone(), 0)));
    }
    Value {
        id: identity((callable, environment)),
        target: environment,
        ..Value::of(Form::Callable(callable), Type::FUNCTION)
    }
}

/// The place of one thing that a lambda has captured.
pub fn captured(state: &mut State, closure: &Value, index: usize, ty: Type) -> Value {
    let environment = closure.target.filter(|_| matches!(closure.form, Form::Callable(_)));
    match environment.and_then(|target| state.memory[target].contents.whole(&(index as i64..index as i64 + 1))) {
        Some(place) => place.clone(),
        None => state.refine(Value::derived(("capture", index), [closure], Type::VOID_POINTER)).with_type(ty),
    }
}
