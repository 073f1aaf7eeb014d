//! Copies and memsets.

use super::{Host, addresses, issuing, ordering};
use crate::event::{Argument, Buffer, Event, IssueKind, Reach, Transfer};
use crate::measure::{Int, Measure};
use crate::memory::{Fill, bytes, cells, choice};
use crate::path::Path;
use crate::run::library::ModelCall;
use crate::run::{Access, AccessKind, Passed, Side as _, access, unseen};
use crate::state::{Extent, Stream, Touch, WorkKind};
use crate::value::{Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{Effect, Role, Side, Space};
use cuda_lint_numbers::{Definition, NATURAL, Poly};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;

/// None if the call's arguments are beyond us.
pub(super) fn transfer<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) -> Option<Value> {
    let on_host = call.model.on_host;
    let mut transfer = match call.passed(Role::Parameters) {
        Some(parameters) => describe_3d(path, call, parameters),
        None => describe(path, call),
    }?;
    for pointer in transfer.buffers().filter_map(Buffer::pointer) {
        host.learn(path, pointer.object);
        path.mark(pointer.object, |usage| {
            usage.transferred |= !on_host;
            usage.note_transfer(call.span);
        });
    }
    learn_measure(path, host, &mut transfer);
    let is_empty = transfer.bytes().and_then(|size| path.world.numbers.value(&size.poly, &path.state.facts)) == Some(0);
    if !is_empty || transfer.has_size_for_value() {
        host.emit(path, Event::Transfer(&transfer));
    }
    let mut succeeds = is_empty || !transfer.buffers().any(|buffer| is_invalid(path, &transfer, buffer));
    for (buffer, kind) in transfer.buffers().zip([AccessKind::Write, AccessKind::Read]).filter(|_| on_host && !is_empty)
    {
        let access = buffer
            .pointer()
            .map(|place| Access { through: Some(call.name), ..Access::new(place, None, kind, buffer.argument.span) });
        succeeds = succeeds && access.is_none_or(|access| host.access(path, access));
    }
    if !succeeds {
        fail(path, host, call, &transfer);
    } else {
        (!on_host).then(|| order(path, host, call, &transfer, is_empty));
        move_contents(path, call, &transfer);
    }
    Some(if on_host { transfer.destination.argument.value } else { call.success() })
}

/// `strcpy`, whose roles have done the rest.
pub(super) fn text<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    if let [argument, source] = &call.args[..]
        && argument.value.as_pointer().is_some_and(|to| path.object(to.object).space.is_cuda())
        && let Some(bytes) = cells::text_length(path, &source.value).and_then(|length| length.plus(&1.into()))
    {
        let (site, function) = (&path.site(call.span), call.name);
        host.emit(path, Event::Reach(&Reach { site, function, argument, bytes: &bytes, columns: None }));
    }
}

/// Whether the call cannot use the buffer as it is told to.
fn is_invalid(path: &Path, transfer: &Transfer, buffer: &Buffer) -> bool {
    let Some(pointer) = buffer.pointer() else { return !transfer.on_host && buffer.argument.value.is_empty() };
    let (id, object) = (pointer.object, path.object(pointer.object));
    let is_misplaced = match buffer.side {
        Side::Symbol => !matches!(object.space, Space::Symbol | Space::Managed | Space::Unknown),
        _ if object.space == Space::Symbol => true,
        side => side == Side::Device && path.is_pageable(id),
    };
    let total = object.size.as_ref().filter(|total| total.is_exact() && transfer.bytes().is_some_and(Int::is_exact));
    let excess = (|| pointer.offset.plus(buffer.reach.as_ref()?)?.minus(&total?.poly))();
    let is_past =
        excess.is_some_and(|excess| path.world.numbers.decide(BinaryOp::Gt, &excess, &path.state.facts) == Some(true));
    is_misplaced || path.freed(id).is_some() || (is_past && !transfer.guessed)
}

/// What a call that fails was meant to do is neither known to have happened nor held against the program.
fn fail<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall, transfer: &Transfer) {
    for pointer in transfer.buffers().filter_map(Buffer::pointer) {
        if pointer.address_of().is_some_and(|taken| path.unit.is_pointer(taken.ty)) {
            bytes::escape_held(path, pointer, Some(8));
        }
        path.escape(&Value::Pointer(pointer.clone()));
    }
    let written =
        transfer.destination.pointer().filter(|to| to.address_of().is_none_or(|taken| !path.unit.is_pointer(taken.ty)));
    written.into_iter().for_each(|to| drop(bytes::forget(path, to, None)));
    for passed in call.passed.iter().filter(|passed| passed.value.is_empty()) {
        passed
            .origin
            .iter()
            .filter(|it| path.unit.is_pointer(it.ty))
            .for_each(|variable| unseen::forget(path, &variable.as_place()));
    }
    (!transfer.on_host).then(|| host.may_wait(path));
}

/// A member that an allocation multiplies looks like a count of elements, unless the project stores bytes in it.
fn learn_measure<'p>(path: &Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, transfer: &mut Transfer) {
    let Value::Int(size @ Int { measure: Measure::Plain, .. }) = &mut transfer.size.value else { return };
    if size.poly.as_sym().is_some() && !transfer.on_host && host.counts_bytes(path, &size.poly) {
        size.measure = Measure::Bytes;
    }
}

fn describe(path: &mut Path, call: &ModelCall) -> Option<Transfer> {
    let size = call
        .get(Role::Size)
        .cloned()
        .or_else(|| call.model.configured.then(|| Argument::new(Value::Unknown, Type::SIZE, call.span)))?;
    let kind = call.get(Role::Kind).cloned();
    let sides = sides(call.model.sides, kind.as_ref());
    let rows = call.model.position(Role::Rows).map(|_| call.int(Role::Rows).map(|rows| rows.poly.clone()));
    let mut buffer = |role, pitch_role, side| {
        let width = size.value.as_int().map(|size| size.poly.clone());
        let reach = match &rows {
            None => width,
            Some(rows) => (|| rows.as_ref()?.minus(&1.into())?.times(&call.int(pitch_role)?.poly)?.plus(&width?))(),
        };
        // An array stands for the side that has no pointer.
        let array =
            || call.get(Role::Handle).map(|array| Argument::new(Value::Unknown, Type::VOID_POINTER, array.span));
        let mut argument = call.get(role).cloned().or_else(array)?;
        if let (Side::Symbol, Value::Pointer(pointer), Some(offset)) =
            (side, &mut argument.value, call.get(Role::Offset))
        {
            let numbers = &mut path.world.numbers;
            let offset = offset
                .value
                .as_int()
                .map_or_else(|| numbers.fresh(Definition::Lost, NATURAL), |offset| offset.poly.clone());
            pointer.offset = numbers.binary(BinaryOp::Add, &pointer.offset, &offset);
        }
        Some(Buffer { argument, side, reach, pitch: call.get(pitch_role).cloned() })
    };
    let destination = buffer(Role::Destination, Role::DestinationPitch, sides.0)?;
    let source =
        if call.model.effect == Effect::Copy { Some(buffer(Role::Source, Role::SourcePitch, sides.1)?) } else { None };
    Some(Transfer {
        source,
        kind,
        has_rows: rows.is_some(),
        rows: rows.flatten(),
        ..assemble(path, call, destination, size)
    })
}

fn describe_3d(path: &mut Path, call: &ModelCall, parameters: &Passed) -> Option<Transfer> {
    let argument = |path: &mut Path, whole: &Passed, names: &[&str], ty| {
        let value = access::member(path, whole, names);
        let value = if value.as_int().is_some() { value } else { choice::settle(path, &value) };
        Argument::new(value, ty, Span { exact: false, ..whole.span })
    };
    if call.model.effect == Effect::Memset {
        let pointer = argument(path, call.passed(Role::Destination)?, &["ptr"], Type::VOID_POINTER);
        let size = argument(path, parameters, &["width"], Type::SIZE);
        return Some(assemble(
            path,
            call,
            Buffer { argument: pointer, side: Side::Device, reach: None, pitch: None },
            size,
        ));
    }
    access::member_place(path, parameters, &["kind"])?;
    let kind = argument(path, parameters, &["kind"], Type::INT);
    let sides = sides(call.model.sides, Some(&kind));
    let mut size = argument(path, parameters, &["extent", "width"], Type::SIZE);
    let [destination, source] =
        [("dstPtr", "dstArray", sides.0), ("srcPtr", "srcArray", sides.1)].map(|(pitched, array, side)| {
            let mut pointer = argument(path, parameters, &[pitched, "ptr"], Type::VOID_POINTER);
            // With an array on one side, its pointer is null and the width counts elements.
            if !access::member(path, parameters, &[array]).is_null() {
                (pointer.value, size.value) = (Value::Unknown, Value::Unknown);
            }
            Buffer { argument: pointer, side, reach: None, pitch: None }
        });
    Some(Transfer { source: Some(source), kind: Some(kind), ..assemble(path, call, destination, size) })
}

fn assemble(path: &Path, call: &ModelCall, destination: Buffer, size: Argument) -> Transfer {
    let (site, fill, guessed) = (path.site(call.span), call.get(Role::Fill).cloned(), path.at.guessed_rounds > 0);
    Transfer {
        site,
        function: call.name,
        destination,
        source: None,
        size,
        has_rows: true,
        rows: None,
        kind: None,
        fill,
        on_host: call.model.on_host,
        guessed,
    }
}

fn order<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    transfer: &Transfer,
    is_empty: bool,
) {
    let model = call.model;
    let space = |buffer: &Buffer| match (
        buffer.pointer().map(|pointer| (pointer.object, path.object(pointer.object).space)),
        buffer.side,
    ) {
        (Some((id, _)), _) if path.usage(id).registered => Space::Pinned,
        (Some((_, space)), _) if space.is_pageable() => Space::Heap,
        (Some((_, space @ (Space::Pinned | Space::Managed))), _) => space,
        (_, Side::Device | Side::Symbol) => Space::Device,
        (found, _) => found.map_or(Space::Unknown, |(_, space)| space),
    };
    let (to, from) = (space(&transfer.destination), transfer.source.as_ref().map(space));
    let on_host = |space| matches!(space, Space::Heap | Space::Pinned | Space::Unknown);
    let waits = match from {
        None => !model.asynchronous && matches!(to, Space::Pinned | Space::Unknown),
        Some(from) if model.asynchronous => {
            matches!(to, Space::Heap | Space::Unknown) || (on_host(to) && on_host(from))
        }
        Some(from) => {
            to != Space::Device
                || from != Space::Device
                || model.sides.0 == Side::Symbol
                || model.sides.1 == Side::Symbol
        }
    };
    let issued = match (waits && !model.asynchronous, to) {
        (false, _) => IssueKind::Transfer,
        (true, Space::Device) => IssueKind::Upload,
        (true, _) if from == Some(Space::Device) => IssueKind::Download,
        (true, _) => IssueKind::Upload,
    };
    issuing::call(path, host, call, issued);
    let kind = if from.is_some() { WorkKind::Copy } else { WorkKind::Memset };
    let mut work =
        ordering::work(path, host, kind, call.name, call.span, call.get(Role::Stream).map(|stream| &stream.value));
    for (buffer, write) in transfer.buffers().zip([true, false]) {
        // A pageable source is staged before the call returns; a graph reads it at each launch.
        let is_read_later = from != Some(Space::Heap) || path.state.streams.capture.is_some();
        if let Some(pointer) = buffer.pointer().filter(|_| write || is_read_later) {
            let extent =
                Extent { start: pointer.offset.clone(), length: buffer.reach.clone(), dense: !transfer.has_rows };
            work.touches.push(Touch {
                object: pointer.object,
                extent,
                write,
                atomic: false,
                placed: true,
                unbounded: false,
            });
        }
    }
    (work.stream, work.staged) =
        (if model.serial { Stream::Unidentified } else { work.stream }, model.asynchronous && to == Space::Heap);
    work.is_empty = is_empty;
    ordering::enqueue(path, host, work, waits, !model.asynchronous || to == Space::Unknown);
}

fn move_contents(path: &mut Path, call: &ModelCall, transfer: &Transfer) {
    let size = transfer.destination.reach.as_ref().and_then(Poly::as_constant).filter(|size| *size >= 0);
    let (to, from) = (transfer.destination.pointer(), transfer.source.as_ref().and_then(Buffer::pointer));
    let targets = call.passed(Role::Destination).map_or(Default::default(), |passed| path.targets(&passed.value));
    targets.iter().filter(|_| targets.len() > 1).for_each(|target| drop(bytes::forget(path, target, None)));
    if let Some(from) = from {
        let is_on_device = path.object(from.object).space == Space::Device;
        path.mark(from.object, |usage| (usage.consumed, usage.written) = (true, usage.written || is_on_device));
        if !transfer.on_host || to.is_none() {
            leave_host(path, from, size);
        }
    }
    let Some(to) = to else { return };
    match (from, &transfer.fill) {
        (Some(from), _) if !transfer.has_rows => {
            bytes::copy(path, to, from, size);
            addresses::copy_table(path, to, from, call.span);
        }
        (_, Some(fill)) => {
            let fill =
                if fill.value.is_null() && !transfer.has_rows { Fill::Zero } else { path.world.unknown_fill(None) };
            bytes::fill(path, to, size, fill).iter().for_each(|cell| path.escape(&cell.value));
        }
        _ => drop(bytes::forget(path, to, size)),
    }
    path.mark(to.object, |usage| usage.consumed = true);
}

/// A kernel may reach the pointers in these bytes in ways that we do not follow.
fn leave_host(path: &mut Path, from: &Pointer, size: Option<i64>) {
    for value in bytes::held(path, from, size) {
        value.each_pointer(&mut |held| {
            let is_cuda = path.object(held.object).space.is_cuda();
            path.mark(held.object, |usage| (usage.escaped, usage.written) = (usage.escaped || is_cuda, true));
        });
    }
}

fn sides(fixed: (Side, Side), kind: Option<&Argument>) -> (Side, Side) {
    let told = match kind.map(|kind| kind.value.as_constant()) {
        None => fixed,
        Some(Some(0)) => (Side::Host, Side::Host),
        Some(Some(1)) => (Side::Device, Side::Host),
        Some(Some(2)) => (Side::Host, Side::Device),
        Some(Some(3)) => (Side::Device, Side::Device),
        Some(_) => (Side::Any, Side::Any),
    };
    let keep = |fixed, told| if fixed == Side::Symbol { fixed } else { told };
    (keep(fixed.0, told.0), keep(fixed.1, told.1))
}
