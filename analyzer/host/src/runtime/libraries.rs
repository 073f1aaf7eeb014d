//! The libraries that work on the device, each on its own stream; and asking about device variables.

use super::{Host, handles, issuing, ordering};
use crate::event::{Argument, DeviceUse, Event, Reach};
use crate::memory::bytes;
use crate::path::Path;
use crate::run::library::{ModelCall, store_out, touch};
use crate::run::{Side, unseen};
use crate::signature::is_stream;
use crate::site::Site;
use crate::state::{Extent, Touch, WorkKind};
use crate::value::Value;
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{Effect, Role, Shape, Space};
use cuda_lint_numbers::{Fact, Poly};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::{Type, TypeKind};

/// A library's call, under the name that the program knows it by.
pub(super) struct Caller {
    pub site: Site,
    pub function: Symbol,
}

impl Caller {
    pub fn of(path: &Path, call: &ModelCall) -> Caller {
        let site = path.site(call.span);
        let outermost = site.calls().take_while(|call| call.callee.is_model).last();
        Caller { function: outermost.map_or(call.name, |it| it.callee.name), site }
    }
}

/// The part of a buffer that a call uses.
pub(super) struct Covered {
    /// From the pointer to the last byte.
    pub bytes: Poly,
    pub is_dense: bool,
    /// A matrix's leading dimension, and its rows.
    pub columns: Option<(Argument, Poly)>,
}

/// Whether the storage is null, or the path is the one for that among others, as after `!storage || size == 0`.
fn asks_for_size(path: &Path, storage: &Value) -> bool {
    let address = path.world.as_number(storage);
    let is_null = |fact: &Fact| matches!(fact, Fact::Within(core, 0, 0) if Some(core) == address.as_ref());
    let admits_null = |fact: &Fact| match fact {
        Fact::Either(junction) => {
            [true, false].iter().any(|first| path.world.numbers.side(*junction, *first).any(is_null))
        }
        _ => false,
    };
    storage.as_pointer().is_none() || path.state.facts.iter().any(admits_null)
}

/// None if the call is not what its model describes.
pub(super) fn work<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) -> Option<Value> {
    let model = call.model;
    if model.effect == Effect::TwoPhaseWork && call.args.first().is_none_or(|it| asks_for_size(path, &it.value)) {
        ask_for_size(path, host, call);
        return Some(call.success());
    }
    let is_legacy = |first: &Argument| path.unit.is_integer(first.ty) && call.name.starts_with("cublas");
    if call.get(Role::Library).is_some_and(is_legacy) {
        unseen::call(path, host, None, &call.passed, false);
        return Some(Value::Unknown);
    }
    let (caller, binding) = (Caller::of(path, call), handles::binding(path, call));
    let mode = path.resolve(binding.pointer_mode).as_constant();
    if let Some(output) = call.get(Role::Generated).filter(|_| mode == Some(0)) {
        touch(path, host, call, output, Role::Write);
        return Some(call.success());
    }
    let is_unbound = binding.is_new && !binding.is_bound && binding.stream.is_null();
    let stream = match model.effect {
        _ if model.position(Role::Library).is_some() => Some(binding.stream),
        Effect::TwoPhaseWork => stream_by_type(path, call),
        _ if model.position(Role::Stream).is_some() => call.get(Role::Stream).map(|it| it.value.clone()),
        _ => (!model.on_default_stream).then_some(Value::Unknown),
    };
    match model.effect {
        _ if is_unbound => issuing::unbound(path, host, call, caller.function),
        effect => {
            // A handle's stream is no argument that could have been left out.
            let told = if effect == Effect::TwoPhaseWork { stream.as_ref() } else { Some(&Value::Unknown) };
            let on = issuing::on(path, host, told);
            issuing::library(path, host, call, caller.function, on, &call.args)
        }
    }

    let mut work = ordering::work(path, host, WorkKind::Library, caller.function, call.span, stream.as_ref());
    let mut waits = model.waits;
    for (index, arg) in call.args.iter().enumerate() {
        let space = arg.value.as_pointer().map(|pointer| path.object(pointer.object).space);
        let role = match (model.role(index), mode) {
            (Role::Scalar, Some(0)) => Role::Read,
            (Role::Scalar, Some(1)) => Role::DeviceRead,
            (Role::Result, Some(1)) => Role::DeviceWrite,
            (Role::Scalar, _) => Role::Ignored,
            // A result in host mode reaches device memory too.
            (Role::Result, _) => Role::Either,
            (Role::Generated, _) if mode == Some(1) || space == Some(Space::Device) => Role::DeviceWrite,
            (Role::Generated, _) => Role::Either,
            (role, _) => role,
        };
        let shape = model.shapes.iter().find(|shape| shape.buffer() == index);
        let covered = shape.and_then(|shape| cover(path, call, *shape));
        if role.is_device_buffer() && (path.unit.is_pointer(arg.ty) || path.unit.is_integer(arg.ty)) {
            work.touches.extend(use_buffer(path, host, &caller, arg, role, covered));
        } else if role.is_device_buffer() {
            unseen::pass_by_value(path, &call.passed[index]);
        } else if role != model.role(index) && role != Role::Ignored {
            waits |= role == Role::Either;
            touch(path, host, call, arg, role);
        } else {
            note_reach(path, host, &caller, arg, covered.as_ref());
        }
    }
    ordering::enqueue_library(path, host, work, waits, !model.waits && mode == Some(0));
    Some(call.success())
}

fn ask_for_size<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let size = call.passed.get(1);
    let size =
        size.and_then(|size| size.origin.as_ref().map(|it| it.as_place()).or(size.is_place().then(|| size.clone())));
    size.iter().for_each(|size| unseen::forget(path, size));
    // Storage that we cannot follow may be there, and then so is the work.
    if call.args.first().is_none_or(|storage| !storage.value.is_null()) {
        call.args.iter().for_each(|arg| path.escape(&arg.value));
        host.may_wait(path);
    }
}

/// CUB's stream follows arguments that may be left out, so only its type tells it. None if it is left out.
fn stream_by_type(path: &Path, call: &ModelCall) -> Option<Value> {
    let unit = path.unit;
    let may_be_stream = |arg: &Argument| match unit.kind(arg.ty) {
        TypeKind::Unknown | TypeKind::Opaque(_) => !unit.is_placeholder(arg.ty),
        _ => arg.is_literal && arg.value.is_null(),
    };
    match call.passed.iter().position(|arg| is_stream(unit, arg.ty)) {
        Some(stream) => Some(call.args[stream].value.clone()),
        None => call.args.last().is_some_and(may_be_stream).then_some(Value::Unknown),
    }
}

fn cover(path: &mut Path, call: &ModelCall, shape: Shape) -> Option<Covered> {
    let number = |at: usize| Some(call.args.get(at)?.value.as_int().filter(|it| it.is_exact())?.poly.clone());
    let element = match call.model.unit {
        Some(unit) => number(unit)?,
        None => (path.unit.size_of(path.unit.element(call.args.get(shape.buffer())?.ty)?)? as i64).into(),
    };
    let (lines, step, length, leading) = match shape {
        Shape::Vector { count, step, .. } => (number(count)?, step.map_or(Some(1.into()), number)?, 1.into(), None),
        Shape::Matrix { leading, rows, columns, operation, .. } => {
            let is_transposed = operation.map_or(Some(0), |at| number(at)?.as_constant())? != 0;
            let (rows, columns) = if is_transposed { (columns, rows) } else { (rows, columns) };
            (number(columns)?, number(leading)?, number(rows)?, Some(call.args[leading].clone()))
        }
    };
    let is_empty = |it: &Poly| path.world.numbers.decide(BinaryOp::Le, it, &path.state.facts) == Some(true);
    (![&lines, &step, &length].into_iter().any(is_empty)).then_some(())?;
    let bytes = lines.minus(&1.into())?.times(&step)?.plus(&length)?.times(&element)?;
    Some(Covered { bytes, is_dense: step == length, columns: leading.map(|leading| (leading, length)) })
}

fn note_reach<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    caller: &Caller,
    argument: &Argument,
    covered: Option<&Covered>,
) {
    let Some(Covered { bytes, columns, .. }) = covered.filter(|_| path.at.guessed_rounds == 0) else { return };
    let (site, function, columns) = (&caller.site, caller.function, columns.as_ref());
    host.emit(path, Event::Reach(&Reach { site, function, argument, bytes, columns }));
}

/// The device uses a buffer in the way that a role says.
pub(super) fn use_buffer<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    caller: &Caller,
    arg: &Argument,
    role: Role,
    covered: Option<Covered>,
) -> Option<Touch> {
    let pointer = arg.value.as_pointer().filter(|it| path.object(it.object).space != Space::Handle)?;
    host.learn(path, pointer.object);
    let used = DeviceUse::of(caller.site.clone(), caller.function, arg.clone(), arg.value.clone());
    let used = DeviceUse { access: Some(arg.span), reads_first: role == Role::DeviceRead, certain: true, ..used };
    host.emit(path, Event::DeviceUse(&used));
    note_reach(path, host, caller, arg, covered.as_ref());
    if role != Role::DeviceRead {
        bytes::forget_numbers(path, pointer.object);
    }
    path.mark(pointer.object, |usage| (usage.transferred, usage.consumed, usage.written) = (true, true, true));
    let length = covered.filter(|it| it.is_dense).map(|it| it.bytes);
    let extent = Extent { start: pointer.offset.clone(), dense: length.is_some(), length };
    let write = matches!(role, Role::DeviceWrite | Role::DeviceUpdate);
    Some(Touch { object: pointer.object, extent, write, atomic: false, placed: true, unbounded: false })
}

pub(super) fn describe_symbol<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let (Some(symbol), site) = (call.get(Role::Symbol), path.site(call.span)) else { return };
    host.emit(path, Event::SymbolUse(&site, call.name, symbol));
    let variable =
        symbol.value.as_pointer().map(|pointer| path.object(pointer.object)).filter(|it| it.space == Space::Symbol);
    let (size, ty) =
        variable.map_or((None, Type::VOID), |object| (object.size.clone(), path.unit.innermost_element(object.ty)));
    if call.model.effect == Effect::SymbolSize {
        return store_out(path, host, call.get(Role::Out), Type::SIZE, size.map_or(Value::Unknown, Value::Int));
    }
    let id = path.world.outside_object(ty, None);
    let object = path.world.object_mut(id);
    (object.space, object.size, object.name, object.origin) = (Space::Device, size, call.name, Some(site));
    store_out(path, host, call.get(Role::Out), Type::VOID_POINTER, Value::pointer(id, ty));
}
