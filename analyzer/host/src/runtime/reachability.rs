//! Noticing when the last pointer to an allocation goes.

use super::Host;
use crate::event::Event;
use crate::memory::{ObjectId, Usage, bytes};
use crate::path::Path;
use crate::run::{Passed, Side, unseen};
use crate::value::Pointer;
use cuda_lint_models::Allocator;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;

/// The allocations that have lost a pointer. Another may still be in a register, so each is looked for only at the
/// end of a statement of the function at its depth. None stands for the entry's caller.
#[derive(Default)]
pub(super) struct Suspects(Vec<(ObjectId, Option<usize>)>);

fn is_owned(path: &Path, id: ObjectId) -> bool {
    matches!(path.object(id).allocator, Some(Allocator::Device | Allocator::Pinned))
        && path.state.is_alive(id)
        && !path.usage(id).escaped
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
    // Where the pointer depends on the path, so may the free.
    for value in bytes::held(path, place, size) {
        if let Some(pointer) = value.as_pointer().filter(|pointer| is_owned(path, pointer.object)) {
            host.suspects.0.push((pointer.object, Some(path.at.depth)));
            host.emit(path, Event::Dropped(pointer.object));
        }
    }
}

pub(super) fn returns<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    locals: &mut dyn Iterator<Item = &Pointer>,
) {
    for local in locals.take_while(|_| !host.allocations.is_empty()).collect::<Vec<_>>() {
        path.world.steps += 1;
        drop_values(path, host, local, None);
    }
    let caller = path.at.depth.checked_sub(1);
    host.suspects.0.iter_mut().for_each(|(_, depth)| *depth = caller.min(*depth));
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
        for object in Vec::from_iter(host.allocations.iter().copied().filter(|id| is_owned(path, *id))) {
            let site = path.site(result.span);
            host.emit(path, Event::Unreachable { object, site: &site, at_exit: true });
        }
    }
}

fn report_unreachable<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    mut suspects: Vec<ObjectId>,
    span: Span,
) {
    suspects.sort();
    suspects.dedup();
    suspects.retain(|id| is_owned(path, *id));
    let mut is_held = vec![false; suspects.len()];
    let mut missing = suspects.len();
    for holder in if missing > 0 { path.state.objects().collect() } else { Vec::new() } {
        path.world.steps += 1;
        for cell in path.state.contents(holder).into_iter().flat_map(|contents| &contents.cells) {
            cell.value.each_pointer(&mut |pointer| {
                if let Some(at) = suspects.binary_search(&pointer.object).ok().filter(|_| pointer.object != holder) {
                    missing -= usize::from(!std::mem::replace(&mut is_held[at], true));
                }
            });
        }
        if missing == 0 {
            return;
        }
    }
    for (object, _) in suspects.into_iter().zip(is_held).filter(|(_, is_held)| !is_held) {
        let site = path.site(span);
        host.emit(path, Event::Unreachable { object, site: &site, at_exit: false });
        path.mark(object, Usage::escape);
    }
}
