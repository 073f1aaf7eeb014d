//! `out-of-bounds-copy`

use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Buffer, Call, Context, Event, Poly, Reach, Transfer};
use cuda_lint_ir::BinaryOp;

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    if let Event::Reach(reach) = event {
        return library_overrun(reach, context);
    }
    let Event::Transfer(transfer) = event else { return None };
    let concerns_cuda = |buffer: &Buffer| buffer.pointer().is_some_and(|pointer| context.concerns_cuda(pointer.object));
    if transfer.guessed || !transfer.buffers().any(concerns_cuda) {
        return None;
    }
    transfer.buffers().find_map(|buffer| overrun(transfer, buffer, context))
}

fn is_past(end: &Poly, total: &Poly, context: &Context) -> bool {
    let Some(excess) = end.minus(total) else { return false };
    // The unknowns in an allocation's size are taken to be above zero.
    context.holds(end, BinaryOp::Gt, total)
        || (excess.grows() && excess.is_made_of(total) && context.is_plain_size(&excess))
        || excess.divided_exactly(total).and_then(|times| times.as_constant()).is_some_and(|times| times > 0)
}

/// A library's count or leading dimension takes it past a buffer.
fn library_overrun(reach: &Reach, context: &Context) -> Option<Report> {
    let pointer = reach.argument.value.as_pointer()?;
    let object = context.object(pointer.object);
    let total = object.size.as_ref().filter(|total| total.is_exact() && context.unit().size_of(object.ty).is_some())?;
    let end = pointer.offset.plus(reach.bytes)?;
    let is_in_doubt = reach.site.calls().last().is_some_and(|call| context.is_in_doubt_within(call));
    (is_past(&end, &total.poly, context) && !is_in_doubt).then_some(())?;
    let blame = Blame::at(&reach.site.at(reach.argument.span));
    let name = quote(context, blame.span, "a buffer");
    let label = match (context.value_of(&end), context.value_of(&total.poly)) {
        (Some(end), Some(total)) => format!("the call reaches byte {end} of {total}"),
        _ => "the call's sizes are more than this has".to_string(),
    };
    Finding::new(Rule::OutOfBoundsCopy, blame, format!("`{}` runs past the end of {name}", reach.function), label)
        .origin(object)
        .explain(
            "memory beyond the buffer is used, which corrupts data or fails with `cudaErrorIllegalAddress`",
            "make the counts, steps and leading dimensions fit the allocation",
        )
}

fn overrun(transfer: &Transfer, buffer: &Buffer, context: &Context) -> Option<Report> {
    let (unit, pointer, size) = (context.unit(), buffer.pointer()?, transfer.bytes()?);
    let object = context.object(pointer.object);
    let total = object.size.as_ref()?;
    let is_sure = |int: &cuda_lint_host::Int| {
        int.is_exact()
            && !matches!(int.measure, cuda_lint_host::Measure::Mixed | cuda_lint_host::Measure::Partial(_) if unit.size_of(object.ty).is_none())
    };
    let has_sure_layout = unit.size_of(unit.innermost_element(object.ty)).is_some()
        || unit.is_unresolved(unit.innermost_element(object.ty)) && object.allocator.is_some();
    let same_stand_in = matches!((&size.measure, &total.measure), (cuda_lint_host::Measure::SizeOf(a), cuda_lint_host::Measure::SizeOf(b)) if a.ty == b.ty);
    if !(same_stand_in || is_sure(size) && is_sure(total) && has_sure_layout) {
        return None;
    }
    let end = pointer.offset.plus(buffer.reach.as_ref()?)?;
    let is_past = is_past(&end, &total.poly, context);
    // A callee's branch on something that we lost may be one that this buffer's owner never takes.
    let is_handed_in = |call: &&std::rc::Rc<Call>| object.origin.as_ref().is_none_or(|origin| !origin.is_within(call));
    let outermost = transfer.site.calls().take_while(is_handed_in).last();
    if !is_past || outermost.is_some_and(|call| context.is_in_doubt_within(call)) {
        return None;
    }
    let site = transfer.site.at(transfer.size.span);
    let handed = std::cell::RefCell::new(None);
    let blame = Blame::climb(&site, |call| {
        let is_outside = object.origin.as_ref().is_none_or(|origin| !origin.is_within(call));
        let is_handed = call.args.iter().any(|arg| arg.value.points_into(pointer.object));
        // The innermost wrapper may scale its count; those around it only pass it on.
        let is_count = |int: &&cuda_lint_host::Int| {
            handed.borrow().as_ref().map_or_else(
                || int.poly.as_constant() != Some(1) && size.poly.divided_exactly(&int.poly).is_some(),
                |count| int.poly == *count,
            )
        };
        let (count, span) = call
            .args
            .iter()
            .rev()
            .find_map(|arg| Some((arg.value.as_int().filter(is_count)?, arg.span)))
            .filter(|_| is_outside && is_handed)?;
        handed.replace(Some(count.poly.clone()));
        Some(span)
    });
    let name = quote(context, buffer.argument.span, "its buffer");
    let label = match (context.value_of(&end), context.value_of(&total.poly)) {
        (Some(end), Some(total)) => format!("this reaches byte {end} of {total}"),
        _ => "this is more than the buffer has left".to_string(),
    };
    let symptom = if context.is_pageable(pointer.object) {
        "host memory beyond the buffer is used, which corrupts data or crashes"
    } else {
        "the call fails with `cudaErrorInvalidValue`, and nothing is written"
    };
    Finding::new(Rule::OutOfBoundsCopy, blame, format!("`{}` runs past the end of {name}", transfer.function), label)
        .origin(object)
        .explain(symptom, "make the offset and the size fit the allocation")
}
