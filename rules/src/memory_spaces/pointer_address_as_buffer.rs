//! `pointer-address-as-buffer`

use crate::finding::{Blame, Finding, quote, source};
use crate::{Applicability, Report, Rule, edits};
use cuda_lint_host::{AddressOf, Allocator, Buffer, Context, Event, Measure, Pointer, Side, Space, Transfer};
use cuda_lint_preprocess::Span;

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    of_pointer(event, context).or_else(|| of_container(event, context))
}

/// `&v` for `v.data()`.
fn of_container(event: &Event, context: &Context) -> Option<Report> {
    let Event::Transfer(transfer) = event else { return None };
    let Measure::SizeOf(of) = &transfer.bytes().filter(|_| !transfer.on_host)?.measure else { return None };
    let taken = transfer
        .buffers()
        .filter_map(|buffer| buffer.pointer()?.address_of())
        .find(|taken| crate::sizes::elements::is_container(taken.ty, context) && of.ty != taken.ty)?;
    let name = quote(context, taken.operand, "the container");
    Finding::new(
        Rule::PointerAddressAsBuffer,
        Blame::at(&taken.site),
        format!("`{}` is given the address of {name}, not of its elements", transfer.function),
        "this is the container itself",
    )
    .explain(
        "the container's own bytes and their neighbours are used, which corrupts data or crashes",
        "pass its `data()`",
    )
}

fn of_pointer(event: &Event, context: &Context) -> Option<Report> {
    let is_on_host = |pointer: &Pointer| context.is_pageable(pointer.object);
    let (pointer, function, symptom) = match event {
        Event::Transfer(transfer) => {
            let buffer = transfer.buffers().find(|buffer| is_mistaken(transfer, buffer, context))?;
            let symptom = match buffer.side {
                Side::Device => "the call fails with `cudaErrorInvalidValue`, and the buffer is left as it was",
                _ => "the bytes of the pointer and its neighbours are used instead of the buffer's",
            };
            (buffer.pointer()?, transfer.function, symptom)
        }
        Event::Free(free) => {
            let pointer = free.pointer.value.as_pointer()?;
            let object = context.object(pointer.object);
            let is_variable = matches!(object.space, Space::Stack | Space::Global)
                || pointer.offset.as_constant().is_some_and(|offset| offset > 0);
            let is_member = object.space == Space::Unknown
                && pointer.address_of().is_some_and(|taken| !taken.element)
                && !free.function.starts_with("delete")
                && free.function != "free";
            (
                Some(pointer).filter(|_| {
                    is_variable
                        || is_member
                        || (is_on_host(pointer) && matches!(free.frees, Allocator::Device | Allocator::Pinned))
                })?,
                free.function,
                "the call fails with `cudaErrorInvalidValue` or crashes, and nothing is freed",
            )
        }
        Event::DeviceUse(used) if used.access.is_some() && !context.has_pageable_access() => {
            let pointer = used
                .value
                .as_pointer()
                .filter(|pointer| is_on_host(pointer) && pointer.address_of().is_some_and(|taken| !taken.element))?;
            (pointer, used.function, "the kernel fails with `cudaErrorIllegalAddress`")
        }
        _ => return None,
    };
    let taken = address_of_pointer(pointer, context)?;
    let name = quote(context, taken.operand, "the pointer");
    let mut finding = Finding::new(
        Rule::PointerAddressAsBuffer,
        Blame::at(&taken.site),
        format!("`{function}` is given the address of {name}, not the buffer that it points to"),
        "this is where the pointer itself is kept",
    );
    if let Some(buffer) = context.stored_at(pointer).as_ref().and_then(|value| value.as_pointer()) {
        finding = finding.origin(context.object(buffer.object));
    }
    let ampersand = Span { end: taken.operand.start, ..taken.site.span };
    if context.is_unset(pointer) {
        return finding.explain(
            symptom,
            format!("point {name} to a buffer and pass it without the `&`, or declare it as no pointer"),
        );
    }
    let fix = source(context, ampersand).filter(|_| taken.operand.exact).and_then(|text| {
        let at = ampersand.start + text.find('&')? as u32;
        edits::replace(Span { start: at, end: at + 1, ..ampersand }, "", "Remove the `&`", Applicability::Safe)
    });
    finding.fix(fix).explain(symptom, format!("pass {name} without the `&`"))
}

fn address_of_pointer<'a>(pointer: &'a Pointer, context: &Context) -> Option<&'a AddressOf> {
    let holds_pointer = || context.stored_at(pointer).is_some_and(|value| value.as_pointer().is_some());
    pointer
        .address_of()
        .filter(|taken| context.unit().is_pointer(taken.ty) || (context.unit().is_integer(taken.ty) && holds_pointer()))
}

fn is_mistaken(transfer: &Transfer, buffer: &Buffer, context: &Context) -> bool {
    let Some((pointer, taken)) =
        buffer.pointer().and_then(|pointer| Some((pointer, address_of_pointer(pointer, context)?)))
    else {
        return false;
    };
    let (unit, holder) = (context.unit(), context.object(pointer.object));
    if holder.space.is_cuda() || buffer.side == Side::Symbol {
        return false;
    }
    let held = context.stored_at(pointer).and_then(|value| Some(context.object(value.as_pointer()?.object).space));
    if buffer.side == Side::Device && context.is_pageable(pointer.object) {
        // With the other side on the device too, it is the kind that is wrong.
        let other = transfer
            .buffers()
            .find(|other| !std::ptr::eq(*other, buffer) && other.side == Side::Host)
            .and_then(Buffer::pointer);
        let swapped = other.is_some_and(|other| context.object(other.object).space == Space::Device)
            && sized_for_pointers(transfer, context);
        return !swapped && (!taken.element || held.is_some_and(Space::is_cuda));
    }
    let size = transfer.bytes();
    let constant = size.and_then(|size| size.poly.as_constant());
    let sized_for_elements = matches!(size.map(|size| &size.measure), Some(Measure::SizeOf(of)) if Some(of.ty) == unit.element(taken.ty) && !unit.is_pointer(of.ty) && !unit.is_unresolved(of.ty));
    let is_variable =
        unit.is_pointer(holder.ty) && holder.size.as_ref().is_some_and(|size| size.poly.as_constant() == Some(8));
    match constant {
        _ if taken.element
            || sized_for_pointers(transfer, context) && constant.is_none_or(|size| size == 8 || !is_variable) =>
        {
            false
        }
        _ if sized_for_elements => true,
        Some(size) => is_variable && size > 8,
        // A size that the run knows nothing of may be a pointer's.
        None if is_variable => size.is_some_and(|size| {
            size.measure.is_bytes()
                && size.poly.constant_part() == 0
                && !matches!(&size.measure, Measure::SizeOf(of) if unit.is_unresolved(of.ty))
        }),
        None => {
            buffer.side == Side::Device && unit.element(taken.ty) == Some(cuda_lint_sema::Type::VOID) && size.is_some()
        }
    }
}

fn sized_for_pointers(transfer: &Transfer, context: &Context) -> bool {
    transfer
        .bytes()
        .is_some_and(|size| matches!(&size.measure, Measure::SizeOf(of) if context.unit().is_pointer(of.ty)))
}
