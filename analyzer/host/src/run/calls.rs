//! Calls: running the callee, or applying its summary.

use super::frame::Frame;
use super::{Invocation, Passed, Side, instructions, library, unseen};
use crate::gap::{self, Cause};
use crate::memory::{bytes, cells, choice};
use crate::path::{Path, Position};
use crate::site::Call;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{self as ir, BinaryOp, Body, Callee, Passing, UnseenKind};
use cuda_lint_models::{Allocator, Effect};
use cuda_lint_numbers::{Definition, Fact, Poly};
use cuda_lint_preprocess::{Span, View, symbol};
use cuda_lint_sema::{Type, TypeKind};
use std::rc::Rc;

/// Templates can name new functions for ever.
const MAX_CALL_DEPTH: usize = 200;
/// More than a class adds to its base.
const MAX_DERIVED_BYTES: i64 = 1 << 30;

pub(super) fn call<'p>(frame: &mut Frame<'_, '_, 'p>, call: &ir::Call<'p>, ty: Type, span: Span) -> Value {
    let this = call.this.as_ref().map(|this| frame.place(this));
    let mut args = Vec::from_iter(call.args.iter().map(|arg| frame.passed(arg)));
    let invocation = |function, this, args| Invocation { function, this, args, captures: None, span };
    match &call.callee {
        Callee::Function(id) => invoke(frame.path, frame.side, &invocation(*id, this, args), ty),
        Callee::Closure(id, closure) => {
            let captures = if let Value::Function(_, captures) = frame.value(closure) { Some(captures) } else { None };
            invoke(frame.path, frame.side, &Invocation { captures, ..invocation(*id, None, args) }, ty)
        }
        Callee::Virtual(id) => dispatch(frame.path, frame.side, invocation(*id, this, args), ty),
        Callee::Value(callee) => match frame.scalar(callee) {
            callee @ Passed { value: Value::Function(id, _), .. } => {
                let adapter = frame.path.functions.program.adapter(id, &call.args, span);
                args.insert(0, callee);
                invoke(frame.path, frame.side, &invocation(adapter, None, args), ty)
            }
            callee => {
                miss(frame.path, frame.side, &args, span, Cause::UnknownCallee(symbol!("")));
                unseen::pass_by_value(frame.path, &callee);
                unseen::project_call(frame.path, frame.side, None, &args, None);
                unknown_result(frame.path, ty)
            }
        },
        Callee::Model(modelled) => {
            let is_opaque = modelled.model.effect == Effect::Plain && !call.is_discarded;
            let made = function_of(frame.path, frame.side, &args, ty, is_opaque);
            or_else(library::call(frame.path, frame.side, modelled, args, ty, span), made)
        }
        Callee::Unseen(callee) => {
            match callee.kind {
                _ if callee.is_standard => {}
                UnseenKind::OneOf(_) => miss(frame.path, frame.side, &args, span, Cause::UnknownCallee(callee.name)),
                UnseenKind::Operator => {}
                _ => miss(frame.path, frame.side, &args, span, Cause::UnseenCallee(callee.name)),
            }
            for (arg, written) in args.iter_mut().zip(&call.args) {
                instructions::is_constant(frame, &written.operand).then(|| unseen::make_read_only(frame.path, arg));
            }
            let is_opaque = matches!(callee.kind, UnseenKind::Function | UnseenKind::OneOf(_)) && !call.is_discarded;
            let made = function_of(frame.path, frame.side, &args, ty, is_opaque);
            let result = unseen::callee(frame.path, frame.side, callee, this.as_ref(), &args, ty, call.is_discarded);
            or_else(result, made)
        }
    }
}

fn or_else(result: Value, other: Option<Value>) -> Value {
    other.filter(|_| matches!(result, Value::Unknown)).unwrap_or(result)
}

/// Only a callee that gets CUDA's memory can hide a fault that we would find.
fn miss<'p>(path: &Path<'_, 'p>, side: &mut dyn Side<'p>, args: &[Passed], span: Span, cause: Cause) {
    if args.iter().any(|arg| gap::has_cuda_memory(path, arg)) {
        side.miss(path, span, cause);
    }
}

/// `ty` is the type that the caller expects the result to have.
pub(crate) fn invoke<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, call: &Invocation, ty: Type) -> Value {
    let (program, unit) = (path.functions.program, path.unit);
    let function = program.function(call.function);
    if function.is_destructor() && call.this.as_ref().is_some_and(|this| !can_be_destroyed(path, &this.value)) {
        return Value::Unknown;
    }
    let active = path.calls().map(|outer| outer.callee.id).chain([path.entry.id]);
    let is_recursive = active.filter(|id| *id == call.function).count() > usize::from(function.is_hidden);
    let may_run =
        !is_recursive && path.at.depth < MAX_CALL_DEPTH && (side.view() == View::Device || !function.is_device_only());
    let has_body = function.instance().is_none_or(|instance| instance.function.body.is_some());
    let known = if has_body { side.known_result(path, call) } else { None };
    let body = (may_run && has_body && known.is_none() && side.should_run(path, call))
        .then(|| program.body(call.function, side.view()))
        .flatten();
    side.calls(path, call, body.is_some());
    let Some(body) = body else {
        if !has_body {
            miss(path, side, &call.args, call.span, Cause::UnseenCallee(function.name));
        }
        let made = function_of(path, side, &call.args, ty, known.is_none() && call.this.is_none());
        unseen::apply_summary(path, side, call);
        return known.unwrap_or_else(|| or_else(unknown_result(path, ty), made));
    };
    let result = enter(path, side, &body, call);
    let is_address = |ty| unit.as_record(ty).is_some() || unit.referent(ty).is_some();
    if is_address(body.result) == is_address(ty) || ty == Type::VOID {
        return result;
    }
    let result = Passed::place(result, unit.without_reference(body.result), call.span);
    if is_address(body.result) && !unit.is_aggregate(result.ty) && !is_address(ty) {
        return super::access::load(path, side, &result, false);
    }
    unseen::pass_by_value(
        path,
        &Passed { passing: if is_address(body.result) { Passing::Place } else { Passing::Value }, ..result },
    );
    unknown_result(path, ty)
}

/// `delete` of a null or freed pointer, or of CUDA's memory, runs no destructor that we could follow.
fn can_be_destroyed(path: &Path, this: &Value) -> bool {
    let is_gone = |pointer: &Pointer| {
        path.freed(pointer.object).is_some() || path.object(pointer.object).space == cuda_lint_models::Space::Device
    };
    path.world.truth(this, &path.state.facts) != Some(false) && !this.as_pointer().is_some_and(is_gone)
}

/// Runs a body as a call from the path's position.
pub(crate) fn enter<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, body: &Body<'p>, call: &Invocation) -> Value {
    let mut inner = Position { depth: path.at.depth + 1, ..path.at.clone() };
    // What the compiler writes is seen as a part of its caller.
    if path.functions.program.function(call.function).instance().is_some() {
        let callee = path.functions.signature(call.function, side.view(), body);
        let mut args = Vec::from_iter(call.args.iter().map(|arg| arg.with_value(arg.peek(path))));
        // A method that calls CUDA itself answers for what it does with its object.
        args.extend(
            call.this
                .iter()
                .filter(|_| !callee.calls_cuda)
                .map(|this| crate::Argument::new(this.value.clone(), this.ty, call.span)),
        );
        inner.call = Some(Rc::new(Call {
            site: path.site(call.span),
            callee: callee.clone(),
            facts: path.state.facts.clone(),
            args,
        }));
        inner.function = callee;
    }
    path.world.steps += 4;
    let outer = std::mem::replace(&mut path.at, inner);
    let result = super::run(path, side, body, call);
    path.at = outer;
    result
}

fn dispatch<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, call: Invocation, ty: Type) -> Value {
    let (program, unit) = (path.functions.program, path.unit);
    let Some(this) = call.this.clone() else { return invoke(path, side, &call, ty) };
    if side.view() == View::Device
        && let Some(table) = this.value.as_pointer().and_then(|object| cells::virtual_table(path, object))
    {
        side.access(path, super::Access::new(&table, None, super::AccessKind::Read, call.span));
    }
    let reach = |path: &mut Path, function, address: &Value, class: Type| {
        let owner = program.function(function).owner;
        let offset = unit.as_record(class).zip(owner).and_then(|(class, owner)| {
            unit.base_offset(class, owner)
                .map(|up| up as i64)
                .or_else(|| Some(-(unit.base_offset(owner, class)? as i64)))
        });
        let class = owner.map_or(class, |owner| unit.intern(TypeKind::Record(owner)));
        let this = Passed::place(super::pointers::part(path, address, offset.unwrap_or(0), class), class, this.span);
        Invocation { function, this: Some(this), args: call.args.clone(), captures: None, span: call.span }
    };
    if let Some((address, class)) = complete_object(path, &this.value, this.ty) {
        let call = reach(path, program.overrider(call.function, class), &address, class);
        return invoke(path, side, &call, ty);
    }
    // With the class unknown, the call is one path for each function that it may reach.
    let Some(overriders) = program.overriders(call.function, this.ty) else {
        if !program.function(call.function).is_destructor() || can_be_destroyed(path, &this.value) {
            unseen::project_call(path, side, Some(&this), &call.args, None);
        }
        return unknown_result(path, ty);
    };
    if overriders.len() > 1 {
        path.state.facts.push(Fact::Opaque);
    }
    let (start, mut joined) = (path.suspend(), None);
    for &overrider in &overriders {
        path.resume(start.clone());
        if overriders.len() > 1 {
            forget_derived_part(path, &this);
        }
        let call = reach(path, overrider, &this.value, this.ty);
        let mut result = invoke(path, side, &call, ty);
        if overriders.len() > 1 && unit.as_record(ty).is_some() {
            unseen::pass_by_value(path, &Passed::place(std::mem::take(&mut result), ty, call.span));
        }
        let ended = path.suspend().map(|state| (state, result));
        joined = path.join_outcomes(joined, ended);
    }
    let result = path.resume_with(joined);
    if matches!(result, Value::Unknown) { unknown_result(path, ty) } else { result }
}

/// Sibling classes keep different members at one offset, so what one has read there says nothing of another's.
fn forget_derived_part(path: &mut Path, base: &Passed) {
    let end = super::pointers::part(path, &base.value, path.unit.room_of(base.ty) as i64, Type::VOID);
    if let Some(place) = end.as_pointer().filter(|it| !path.object(it.object).distinct) {
        bytes::forget(path, place, Some(MAX_DERIVED_BYTES));
    }
}

/// The address and class of the most derived object of which this is a part, if we saw it being made.
pub(super) fn complete_object(path: &mut Path, part: &Value, class: Type) -> Option<(Value, Type)> {
    let unit = path.unit;
    let class = unit.as_record(class).filter(|class| unit.layout(*class).polymorphic)?;
    let Value::Pointer(pointer) = choice::settle(path, part) else { return None };
    let (object, offset) = (path.object(pointer.object), u64::try_from(pointer.offset.as_constant()?).ok()?);
    let (mut ty, mut start, mut exact) = (object.ty, 0, object.distinct && object.allocator != Some(Allocator::Malloc));
    loop {
        if let TypeKind::Array(element, _) = unit.kind(ty) {
            let each = unit.room_of(element).max(1);
            (ty, start) = (element, start + (offset - start) / each * each);
            continue;
        }
        let record = unit.as_record(ty)?;
        if unit.base_offset(record, class) == Some(offset - start) {
            return exact.then(|| {
                (Value::Pointer(Pointer { offset: (start as i64).into(), pointee: ty, note: None, ..pointer }), ty)
            });
        }
        let field = unit.field_at(record, offset - start)?;
        (ty, start, exact) = (field.ty, start + field.offset, true);
    }
}

/// What a function that is not run makes of numbers alone. A test of it, such as `popcount(n) == 1`, may refuse any of
/// their values, so it is an unknown that is made from them.
fn function_of(path: &mut Path, side: &dyn Side, args: &[Passed], ty: Type, is_opaque: bool) -> Option<Value> {
    (is_opaque && side.view() == View::Host && (path.unit.is_integer(ty) || ty == Type::UNKNOWN)).then_some(())?;
    let numbers = numbers(path, args)?;
    let mut unknowns = numbers.iter().filter(|it| it.as_constant().is_none()).peekable();
    unknowns.peek()?;
    let lost = path.world.lost_number();
    Some(Value::int(unknowns.fold(lost, |all, it| path.world.numbers.binary(BinaryOp::BitXor, it, &all))))
}

/// The arguments, if all are integers.
pub(super) fn numbers(path: &mut Path, args: &[Passed]) -> Option<Vec<Poly>> {
    args.iter().all(|arg| path.unit.is_integer(arg.ty)).then_some(())?;
    args.iter().map(|arg| Some(arg.read(path).as_int()?.poly.clone())).collect()
}

/// What a call returns that was not run. A status is success.
pub(super) fn unknown_result(path: &mut Path, ty: Type) -> Value {
    match path.unit.kind(ty) {
        TypeKind::Record(_) => path.world.outside_place(ty),
        TypeKind::Reference(_) | TypeKind::RvalueReference(_) => path.world.fresh(ty, Definition::Lost),
        TypeKind::Enum { name, .. } if name == "cudaError" => Value::int(0),
        _ => Value::Unknown,
    }
}
