//! Noticing when the last pointer to an allocation goes.

use super::Host;
use crate::event::Event;
use crate::memory::{Contents, ObjectId, Usage, bytes};
use crate::path::Path;
use crate::run::{Passed, Side, unseen};
use crate::site::Site;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Body, Callee, Exit, Instr, Op, Operand, Source};
use cuda_lint_models::{Allocator, Effect, Space};
use cuda_lint_numbers::{Definition, Fact};
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::{Type, TypeKind};

/// The allocations that have lost a pointer. Another may still be in a register, so each is looked for only at the
/// end of a statement of the function at its depth. None stands for the entry's caller.
#[derive(Default)]
pub(super) struct Suspects(Vec<(ObjectId, Option<usize>)>);

fn is_owned(path: &Path, id: ObjectId) -> bool {
    let object = path.object(id);
    object.allocator.is_some_and(Allocator::is_cuda)
        && object.distinct
        && path.state.is_alive(id)
        && !path.usage(id).handed_on
}

/// The object that a value points to, or those that it does on the paths which all come here.
fn sure_targets(path: &Path, value: Value, found: &mut Vec<ObjectId>) {
    match path.resolve(value) {
        Value::Pointer(pointer) => found.push(pointer.object),
        Value::Choice(choice) => {
            for (is_first, side) in [(true, &choice.first), (false, &choice.second)] {
                if path.world.numbers.always_follows(choice.junction, is_first, &path.state.facts) {
                    found.extend(side.as_pointer().map(|it| it.object));
                }
            }
        }
        _ => {}
    }
}

pub(super) fn drop_values<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    place: &Pointer,
    size: Option<i64>,
) {
    if host.allocations.is_empty() {
        return;
    }
    let holds_pointers = path.state.contents(place.object).is_some_and(Contents::may_hold_pointers);
    let mut dropped = Vec::new();
    for value in if holds_pointers { bytes::held(path, place, size) } else { Vec::new() } {
        sure_targets(path, value, &mut dropped);
    }
    // What has been stored in a caller's object is lost only by a store there.
    let is_local = path.object(place.object).space == Space::Stack;
    let may_be_kept = |id: &ObjectId| path.usage(*id).escaped && (is_local || *id < host.first_unexposed);
    dropped.retain(|id| is_owned(path, *id) && !may_be_kept(id));
    for id in dropped {
        host.suspects.0.push((id, Some(path.at.depth)));
        host.emit(path, Event::Dropped(id));
    }
}

pub(super) fn returns<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    locals: &mut dyn Iterator<Item = &Pointer>,
    result: &Value,
    (body, block): (&Body<'p>, usize),
    span: Span,
) {
    let locals = Vec::from_iter(locals.take_while(|_| !host.allocations.is_empty()));
    let is_early = || body.blocks[block + 1..].iter().any(|later| !later.instrs.is_empty());
    if !host.allocations.is_empty() && !path.at.function.is_model && is_early() {
        match may_follow_error(path, body, block) || is_failure(path, body, result) {
            true => host.emit(path, Event::GaveUp(&path.site(span))),
            false => leave_behind(path, host, &locals, result, span),
        }
    }
    for local in locals {
        path.world.steps += 1;
        drop_values(path, host, local, None);
    }
    let caller = path.at.depth.checked_sub(1);
    host.suspects.0.iter_mut().for_each(|(_, depth)| *depth = caller.min(*depth));
}

/// Whether a block may be the answer to a failure. It is not if a test of inputs or of floats leads straight to it,
/// with nothing said on the way.
fn may_follow_error(path: &Path, body: &Body, block: usize) -> bool {
    let (unit, program, numbers) = (path.unit, path.functions.program, &path.world.numbers);
    let test = body.blocks[..block].iter().rev().find_map(|earlier| match &earlier.exit {
        Exit::Branch { test, then, otherwise, .. } if [*then, *otherwise].contains(&block) => Some(test),
        _ => None,
    });
    let is_input =
        |sym| !matches!(numbers.definition(sym), Definition::Lost | Definition::Address | Definition::Named(_));
    let is_plain = match (test.map(|test| unit.kind(test.common)), path.state.facts.iter().next()) {
        (None, _) => false,
        (Some(TypeKind::Float { .. }), _) => true,
        (_, Some(Fact::Within(core, ..) | Fact::Differs(core, _))) => numbers.parts(core).into_iter().all(is_input),
        _ => false,
    };
    let says_more = body.blocks[block].instrs.iter().any(|instr| match &instr.op {
        Op::Call(call) => match &call.callee {
            Callee::Function(id) => !program.function(*id).is_destructor(),
            Callee::Model(modelled) => modelled.model.on_host && modelled.model.effect != Effect::Free,
            _ => true,
        },
        op => matches!(op, Op::Unparsed { .. } | Op::Escape(_) | Op::String(_)),
    });
    !is_plain || says_more
}

/// Whether a result is one of those that C and CUDA use for a failure.
fn is_failure(path: &Path, body: &Body, result: &Value) -> bool {
    match path.unit.kind(body.result) {
        TypeKind::Void | TypeKind::Float { .. } => false,
        TypeKind::Bool | TypeKind::Pointer(_) => result.is_null(),
        TypeKind::Enum { name, .. } if name != "cudaError" => result.as_constant().is_none(),
        _ => !result.is_null(),
    }
}

/// Whether the statement is a `continue`, `break` or `goto` that cuts a scope short, in answer to a failure.
fn gives_up_scope(path: &Path, statement: Span) -> bool {
    let Some(body) = path.functions.program.body(path.at.function.id, View::Host) else { return false };
    body.blocks.iter().enumerate().any(|(id, block)| {
        let Some(&Instr { op: Op::End(local), span, .. }) = block.instrs.last() else { return false };
        let ends_later = || {
            body.blocks[id + 1..]
                .iter()
                .flat_map(|it| &it.instrs)
                .any(|it| matches!(it.op, Op::End(other) if other == local))
        };
        span == statement
            && matches!(block.exit, Exit::Jump(_))
            && ends_later()
            && !tests_counter(&body, id)
            && may_follow_error(path, &body, id)
    })
}

/// Whether a test of a loop's counter leads to the block.
fn tests_counter(body: &Body, block: usize) -> bool {
    let counters = Vec::from_iter(body.blocks.iter().filter_map(|it| it.header_of.as_ref()).flat_map(|it| &it.rising));
    let reads_one = |instr: &Instr| matches!(instr.op, Op::Load { place: Operand { source: Source::Local(index), .. }, .. } if counters.contains(&&index));
    body.blocks[..block].iter().any(|earlier| {
        let mut condition = earlier.instrs.iter().rev().take_while(|it| !it.ends_statement);
        let calls = condition.clone().any(|it| matches!(it.op, Op::Call(_)));
        matches!(earlier.exit, Exit::Branch { .. })
            && earlier.exit.targets().contains(&block)
            && !calls
            && condition.any(reads_one)
    })
}

/// Tells of what this call made, and only its locals hold. Other code may have borrowed it, if another path frees it.
fn leave_behind<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    locals: &[&Pointer],
    result: &Value,
    span: Span,
) {
    let is_own = |id: &ObjectId| {
        let is_within = |origin: &Site| path.at.call.as_ref().is_none_or(|call| origin.is_within(call));
        host.allocations.contains(id)
            && path.object(*id).allocator.is_some_and(Allocator::is_cuda)
            && path.state.is_alive(*id)
            && path.object(*id).origin.as_ref().is_some_and(is_within)
            && !result.points_into(*id)
    };
    let held = locals.iter().flat_map(|local| bytes::held(path, local, None));
    let own = held.filter_map(|value| Some(path.resolve(value).as_pointer()?.object)).filter(is_own).collect();
    for object in unheld(path, own, &Vec::from_iter(locals.iter().map(|local| local.object))) {
        host.emit(path, Event::LeftBehind(object, &path.site(span)));
    }
}

pub(super) fn end_statement<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, span: Span) {
    if host.suspects.0.iter().any(|(_, depth)| *depth >= Some(path.at.depth)) {
        let due =
            host.suspects.0.extract_if(.., |(_, depth)| *depth >= Some(path.at.depth)).map(|(id, _)| id).collect();
        report_unreachable(path, host, due, span);
    }
}

/// The entry function has returned.
pub(crate) fn finish<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, result: &Passed) {
    if !path.is_over && path.state.has_freed {
        report_dangling(path, host, result);
    }
    if path.is_over || host.allocations.is_empty() {
        return;
    }
    unseen::pass_by_value(path, result);
    let due = host.suspects.0.drain(..).map(|(id, _)| id).collect();
    report_unreachable(path, host, due, result.span);
    if path.entry.is_main {
        // The destructors of globals are still to run.
        let has_destructor =
            |id: &ObjectId| path.object(*id).permanent && !path.unit.is_plain_data(path.object(*id).ty);
        for holder in Vec::from_iter(path.state.objects().filter(has_destructor)) {
            bytes::forget_reachable(path, &Pointer::to(holder, Type::VOID), None);
        }
        let is_left = |id: &ObjectId| is_owned(path, *id) && !path.usage(*id).escaped;
        for object in Vec::from_iter(host.allocations.iter().copied().filter(is_left)) {
            let site = path.site(result.span);
            host.emit(path, Event::Unreachable { object, site: &site, at_exit: true });
        }
    }
}

/// Tells of memory that a destructor has freed, and that the entry's caller is left with.
fn report_dangling<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, result: &Passed) {
    if let Some(id) = path.resolve(result.value.clone()).as_pointer().map(|it| it.object).filter(|_| !result.is_place())
        && path.freed(id).is_some_and(|freed| freed.allocator == Allocator::Library)
    {
        host.emit(path, Event::Dangling { object: id, is_result: true });
    }
    let is_shared = |id: &ObjectId| {
        let by_destructor =
            path.freed(*id).is_some_and(|it| it.site.calls().any(|call| call.callee.name.starts_with('~')));
        by_destructor && path.usage(*id).shallow_copy().is_some()
    };
    for object in Vec::from_iter(path.state.objects().filter(is_shared)) {
        if is_held_outside(path, host, object) {
            host.emit(path, Event::Dangling { object, is_result: false });
        }
    }
}

/// Whether an object that the entry's arguments lead to still has a pointer to this one.
fn is_held_outside(path: &Path, host: &Host, id: ObjectId) -> bool {
    let is_outside = |holder: ObjectId| {
        let holders = std::iter::successors(Some(holder), |it| Some(path.object(*it).found.as_ref()?.holder));
        holders.last().is_some_and(|root| root < host.first_made) && path.freed(holder).is_none()
    };
    let is_untouched = path.object(id).found.as_ref().is_some_and(|found| {
        let contents = path.world.contents(&path.state, found.holder);
        is_outside(found.holder)
            && contents.cells.is_empty()
            && contents.fill_at(found.offset.constant_part()) == found.fill
    });
    let holds = |holder: ObjectId| {
        let mut cells = path.state.contents(holder).into_iter().flat_map(|contents| &contents.cells);
        cells.any(|cell| cell.value.as_pointer().is_some_and(|it| it.object == id))
    };
    is_untouched || path.state.objects().any(|holder| is_outside(holder) && holds(holder))
}

fn report_unreachable<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    mut suspects: Vec<ObjectId>,
    span: Span,
) {
    suspects.retain(|id| is_owned(path, *id));
    for object in unheld(path, suspects, &[]) {
        let site = path.site(span);
        if gives_up_scope(path, span) {
            host.emit(path, Event::GaveUp(&site));
        }
        host.emit(path, Event::Unreachable { object, site: &site, at_exit: false });
        path.mark(object, Usage::escape);
    }
}

/// Those of the suspects to which no object holds a pointer, but for the ones that are ending.
fn unheld(path: &mut Path, mut suspects: Vec<ObjectId>, ending: &[ObjectId]) -> Vec<ObjectId> {
    suspects.sort();
    suspects.dedup();
    for holder in if suspects.is_empty() { Vec::new() } else { path.state.objects().collect() } {
        path.world.steps += 1;
        let contents = path.state.contents(holder).filter(|_| !ending.contains(&holder));
        for cell in contents.into_iter().flat_map(|contents| &contents.cells) {
            cell.value.each_pointer(&mut |pointer| {
                if let Some(at) = suspects.binary_search(&pointer.object).ok().filter(|_| pointer.object != holder) {
                    suspects.remove(at);
                }
            });
        }
        if suspects.is_empty() {
            break;
        }
    }
    suspects
}
