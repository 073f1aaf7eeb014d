//! Code that we cannot see or do not run: forgetting whatever it could have changed.

use super::pointers::UNSEEN_MEMBERS;
use super::{Access, AccessKind, Invocation, Passed, Side, calls, globals};
use crate::event::Event;
use crate::memory::{Usage, bytes, cells};
use crate::path::Path;
use crate::summary::{Parameters, Summary};
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Passing, Unseen, UnseenKind};
use cuda_lint_models::Effect;
use cuda_lint_numbers::Fact;
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::{Type, TypeKind};

/// The place gets an unknown value.
pub(crate) fn forget(path: &mut Path, place: &Passed) {
    let size = Some(path.unit.room_of(place.ty) as i64);
    for target in path.targets(&place.value) {
        bytes::forget(path, &target, size);
        note_unseen_write(path, &target);
    }
}

/// A kernel's own changes to memory are dropped with its run, but what it let escape is not.
fn note_unseen_write(path: &mut Path, place: &Pointer) {
    if path.object(place.object).space.is_cuda() {
        path.mark(place.object, Usage::escape);
    }
}

/// Unseen code gets a copy of the argument, and may do anything through the pointers in it.
pub(crate) fn pass_by_value(path: &mut Path, arg: &Passed) {
    if let Some(place) = arg.value.as_pointer().filter(|_| path.world.has_arguments()) {
        let fill = path.world.contents(&path.state, place.object).fill_at(place.offset.constant_part());
        path.world.lend(fill);
    }
    let values = match (arg.is_place(), path.unit.kind(arg.ty), &arg.value) {
        (false, ..) | (_, TypeKind::Array(..), _) => return use_pointer(path, &arg.value),
        (_, TypeKind::Pointer(_), Value::Pointer(place)) => vec![cells::load(path, place, arg.ty)],
        (_, kind, _) => {
            let size =
                (!matches!(kind, TypeKind::Unknown | TypeKind::Opaque(_))).then(|| path.unit.room_of(arg.ty) as i64);
            path.targets(&arg.value).iter().flat_map(|place| bytes::held(path, place, size)).collect()
        }
    };
    values.iter().for_each(|value| use_pointer(path, value));
}

/// Unseen code may write through a pointer, or call a function.
fn use_pointer(path: &mut Path, value: &Value) {
    path.escape(value);
    if let Value::Function(_, captures) = value {
        for captured in captures.iter().flat_map(|capture| path.targets(capture)).collect::<Vec<_>>() {
            forget_object(path, &captured, captured.pointee);
        }
        return globals::forget_all(path);
    }
    for target in path.targets(value) {
        // The address of one variable or member reaches no further than it.
        let taken = target.address_of().filter(|taken| !taken.element && !path.unit.is_unresolved(taken.ty));
        bytes::forget_reachable(path, &target, taken.map(|taken| path.unit.room_of(taken.ty) as i64));
    }
}

/// Unseen code gets the object itself.
pub(crate) fn pass_by_reference(path: &mut Path, arg: &Passed) {
    pass_by_value(path, arg);
    if arg.is_place() {
        path.targets(&arg.value).iter().for_each(|target| forget_object(path, target, arg.ty));
    }
}

pub(super) fn forget_object(path: &mut Path, place: &Pointer, ty: Type) {
    let unit = path.unit;
    note_unseen_write(path, place);
    let is_polymorphic = unit.as_record(ty).is_some_and(|record| unit.layout(record).polymorphic);
    bytes::forget_reachable(path, place, (!is_polymorphic).then_some(unit.room_of(ty) as i64));
    if !unit.layout_is_known(ty) {
        bytes::forget_reachable(path, &Pointer { offset: UNSEEN_MEMBERS.into(), ..place.clone() }, None);
    }
}

/// Passes a constant's value in place of the constant itself.
pub(super) fn make_read_only(path: &mut Path, arg: &mut Passed) {
    if arg.is_place() && !path.unit.is_aggregate(arg.ty) {
        (arg.value, arg.passing) = (arg.peek(path), Passing::Value);
    } else {
        arg.value.each_pointer(&mut |constant| path.world.object_mut(constant.object).read_only = true);
    }
}

/// A call of something whose parameters we do not know. `is_harmless` if it surely returns and waits for nothing.
pub(crate) fn call<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    this: Option<&Passed>,
    args: &[Passed],
    is_harmless: bool,
) {
    if !is_harmless {
        side.unseen_code(path, args);
    }
    this.into_iter().for_each(|this| pass_by_reference(path, this));
    for arg in args {
        if may_be_set(path, arg) { pass_by_reference(path, arg) } else { pass_by_value(path, arg) }
    }
    if !is_harmless {
        may_not_return(path);
    }
}

/// Any variable may be taken by reference, but that is likely only for one that has no usable value yet.
fn may_be_set(path: &Path, arg: &Passed) -> bool {
    let is_scalar = path.unit.is_pointer(arg.ty) || path.unit.is_integer(arg.ty);
    arg.is_place()
        && match cells::stored(path, &arg.value).filter(|_| !path.unit.is_aggregate(arg.ty)) {
            Some(Value::Pointer(pointer)) => path.freed(pointer.object).is_some(),
            Some(Value::Function(..)) => false,
            Some(value) => value.as_int().is_none_or(|int| int.poly.as_constant().is_some_and(|value| value <= 1)),
            // A scalar that was there before the run began has its value.
            None => !is_scalar || arg.value.as_pointer().is_none_or(|place| path.object(place.object).distinct),
        }
}

/// Only a free on this path makes that worth remembering.
pub(super) fn may_not_return(path: &mut Path) {
    let facts = &mut path.state.facts;
    if path.state.has_freed && !facts.is_empty() && !matches!(facts.iter().next(), Some(Fact::Opaque)) {
        facts.push(Fact::Opaque);
    }
}

/// A function of the project, which may also use its globals. With no summary, it may do anything.
pub(super) fn project_call<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    this: Option<&Passed>,
    args: &[Passed],
    summary: Option<&Summary>,
) {
    call(path, side, this, args, summary.is_some_and(|it| !it.may_wait));
    globals::forget(path, summary.and_then(|it| it.globals.as_deref()));
}

pub(super) fn callee<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    callee: &Unseen<'p>,
    this: Option<&Passed>,
    args: &[Passed],
    ty: Type,
    is_discarded: bool,
) -> Value {
    let Unseen { name, is_standard, .. } = *callee;
    if matches!(callee.kind, UnseenKind::Function) && is_discarded && !is_standard && side.view() == View::Host {
        may_refuse(path, args);
    }
    match (&callee.kind, this, args) {
        (UnseenKind::OneOf(candidates), ..) => {
            let summary = path.functions.summaries.of_any(candidates);
            project_call(path, side, this, args, summary.as_ref());
        }
        // The type may be an alias of a number or a pointer.
        (UnseenKind::Constructor, None, [only]) if !path.unit.is_callable(only.ty) => {
            let value = only.peek(path);
            call(path, side, None, args, true);
            return value;
        }
        (UnseenKind::Constructor, None, []) => {}
        (UnseenKind::Method, Some(this), _) if let time @ Value::Time(_) = this.peek(path) => return time,
        (UnseenKind::Method, _, [buffer, ..]) if is_standard && (name == "read" || name == "write") => {
            if let Value::Pointer(place) = buffer.peek(path) {
                let kind = if name == "read" { AccessKind::Write } else { AccessKind::Read };
                side.access(path, Access { through: Some(name), ..Access::new(&place, None, kind, buffer.span) });
            }
            call(path, side, this, args, true);
        }
        (UnseenKind::Operator, _, [first, rest @ ..]) => {
            // What we cannot tell from a pointer is not changed by `[]` or `*`.
            let is_pointer_like =
                path.unit.as_record(first.ty).is_none() && (name == "operator[]" || name == "operator*");
            if is_pointer_like {
                pass_by_value(path, first)
            } else {
                pass_by_reference(path, first)
            }
            call(path, side, None, rest, name != "operator()");
        }
        // A function that is given nothing but one variable, and gives nothing back, is there to set it.
        (UnseenKind::Function, None, [only]) if is_discarded && !is_standard && path.unit.is_integer(only.ty) => {
            call(path, side, None, args, false);
            pass_by_reference(path, only);
        }
        _ => call(path, side, this, args, is_standard),
    }
    match path.unit.is_pointer(ty) {
        true => path.world.fresh(ty, cuda_lint_numbers::Definition::Lost),
        false => calls::unknown_result(path, ty),
    }
}

/// A function or macro that is given only numbers, and gives nothing back, may be there to refuse some.
fn may_refuse(path: &mut Path, args: &[Passed]) {
    for number in calls::numbers(path, args).into_iter().flatten().filter(|it| it.as_constant().is_none()) {
        path.state.facts.push(Fact::Checked(number));
    }
}

/// A call of a function that is not run.
pub(super) fn apply_summary<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, call: &Invocation) {
    let (function, summary) = (path.functions.program.function(call.function), path.functions.summary(call.function));
    if summary.may_wait {
        side.unseen_code(path, &call.args);
    }
    path.state.device.may_use_pageable |= summary.asks_pageable_access;
    path.state.has_exit_handler |= summary.sets_exit_handler;
    if summary.sets_device {
        (path.state.device.current, path.state.device.is_chosen) = (None, true);
    }
    if summary.synchronises {
        let is_incidental = summary.waits_for_itself(path.unit, call.args.iter().map(|arg| arg.ty));
        side.emit(path, if is_incidental { Event::MayHaveWaited } else { Event::Waited });
    }
    if function.instance().is_some_and(|it| it.function.body.is_none() && it.result == Type::VOID) {
        may_refuse(path, &call.args);
    }
    let this = call.this.iter().map(|this| (Parameters::THIS, this, function.traits.is_const));
    let args =
        call.args.iter().enumerate().map(|(index, arg)| (Parameters::one(index), arg, function.takes_constant(index)));
    for (parameter, arg, is_constant) in this.chain(args) {
        if let Some(number) = arg.peek(path).as_int().filter(|_| summary.may_stop && !summary.uses_gpu) {
            path.state.facts.push(Fact::Checked(number.poly.clone()));
        }
        match summary.changes.meets(parameter) || (parameter == Parameters::THIS && function.is_constructor(path.unit))
        {
            true if is_constant => pass_by_value(path, arg),
            true => {
                side.emit(path, Event::Overwrite(&arg.with_value(arg.value.clone())));
                pass_by_reference(path, arg)
            }
            false => arg.peek(path).each_pointer(&mut |read| path.mark(read.object, |usage| usage.consumed = true)),
        }
    }
    for captured in
        call.captures.iter().flat_map(|all| all.iter()).flat_map(|capture| path.targets(capture)).collect::<Vec<_>>()
    {
        forget_object(path, &captured, captured.pointee);
    }
    globals::forget(path, summary.globals.as_deref());
    may_not_return(path);
    if function.traits.noreturn || summary.never_returns {
        path.resume(None);
    }
}

/// A statement that we cannot read may do anything to the variables that it names, each given with whether it is a constant.
pub(super) fn statement<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    names: &[Symbol],
    places: &[(Passed, bool)],
) {
    let effects = Vec::from_iter(
        names.iter().filter_map(|name| path.functions.program.models.get(*name)).map(|model| model.effect),
    );
    let prints = effects.contains(&Effect::Print) || names.iter().any(|name| ["cout", "cerr"].contains(&name.as_str()));
    let only_prints = prints && effects.iter().all(|effect| matches!(effect, Effect::Print | Effect::Log));
    // A pointer to live memory is taken to stay, unless the statement names an allocator or something that may be one.
    let may_allocate =
        !only_prints && (effects.contains(&Effect::Allocate) || names.len() > places.len() + effects.len());
    side.unseen_code(path, &[]);
    for (place, is_constant) in places {
        let holds_memory = matches!(place.peek(path), Value::Pointer(held) if path.state.is_alive(held.object));
        match *is_constant || (holds_memory && !may_allocate) || (only_prints && path.unit.is_integer(place.ty)) {
            true => pass_by_value(path, place),
            false => pass_by_reference(path, place),
        }
        // It may be a guard, which frees what the variable holds when its scope ends.
        if effects.contains(&Effect::Free) && !holds_memory && path.unit.is_pointer(place.ty) {
            path.escape(&place.value);
        }
    }
    may_not_return(path);
}
