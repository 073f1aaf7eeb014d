//! `size-in-elements`

use super::elements::{Elements, sized_elements};
use crate::finding::{Blame, Finding, quote, source};
use crate::{Applicability, Report, Rule, edits};
use cuda_lint_host::{Argument, Buffer, Context, Event, Int, Measure, Object, Partial, Poly, Side, Site, Transfer};
use cuda_lint_sema::Type;

/// More bytes than this are no padding or header.
const MAX_PADDING: i64 = 1 << 16;
const PART_ONLY: &str = "only the first part of the buffer is written";

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    match event {
        Event::Transfer(transfer) => in_transfer(transfer, context),
        Event::DeviceUse(used)
            if used.value.as_pointer().map(|it| it.object) == used.argument.value.as_pointer().map(|it| it.object) =>
        {
            on_device(&used.argument, &used.reach?.into(), &used.site, context)
        }
        Event::Reach(reach) => on_device(reach.argument, reach.bytes, reach.site, context),
        _ => None,
    }
}

/// A kernel or a library uses as many elements as the allocation has bytes.
fn on_device(argument: &Argument, reach: &Poly, site: &Site, context: &Context) -> Option<Report> {
    let buffer = Buffer { argument: argument.clone(), side: Side::Device, reach: None, pitch: None };
    let elements = sized_elements(&buffer, context)?;
    let total = elements.object.size.as_ref().filter(|total| matches!(total.measure, Measure::Plain))?;
    (total.poly.times(&elements.size)? == *reach).then_some(())?;
    let allocation = elements.object.origin.as_ref()?.at(elements.object.size_span?);
    report(&allocation, total, &elements.object.name, &elements, Some(site), context)
}

fn in_transfer(transfer: &Transfer, context: &Context) -> Option<Report> {
    let size = transfer.bytes()?;
    let buffers: Vec<_> = transfer.buffers().filter_map(|buffer| sized_elements(buffer, context)).collect();
    if transfer.on_host && !buffers.iter().any(|buffer| context.concerns_cuda(buffer.pointer.object)) {
        return None;
    }
    if let Measure::Partial(sum) = &size.measure {
        return partly_scaled(transfer, size, sum, &buffers, context);
    }
    if size.measure.is_bytes() {
        let short = buffers.iter().find(|buffer| is_allocated_short(buffer, size, transfer))?;
        let site = short.object.origin.as_ref()?.at(short.object.size_span?);
        return report(&site, short.object.size.as_ref()?, &short.object.name, short, Some(&transfer.site), context);
    }
    if !matches!(size.measure, Measure::Plain)
        || buffers.len()
            < transfer
                .buffers()
                .filter(|buffer| buffer.pointer().is_some_and(|pointer| context.object(pointer.object).size.is_some()))
                .count()
    {
        return None;
    }
    // A size that exactly fills one side, which was itself measured in bytes, is right.
    let fills = |buffer: &Elements| {
        buffer.object.size.as_ref().is_some_and(|total| total.measure.is_bytes() && total.poly == size.poly)
    };
    let counted = buffers
        .iter()
        .find(|buffer| counts_elements(buffer, size, transfer, context))
        .filter(|_| !buffers.iter().any(fills))?;
    let short = buffers.iter().find(|buffer| {
        buffer
            .object
            .size
            .as_ref()
            .is_some_and(|total| matches!(total.measure, Measure::Plain) && total.poly == size.poly)
    });
    match short.and_then(|short| Some((short, short.object.origin.as_ref()?.at(short.object.size_span?)))) {
        Some((short, site)) => report(&site, size, &short.object.name, short, Some(&transfer.site), context),
        None => report(&transfer.site.at(transfer.size.span), size, &transfer.function, counted, None, context),
    }
}

/// `n * sizeof(T) + 1`, where the parentheses are missing.
fn partly_scaled(
    transfer: &Transfer,
    size: &Int,
    sum: &Partial,
    buffers: &[Elements],
    context: &Context,
) -> Option<Report> {
    let (each, scaled) = (context.size_of(sum.of.ty)?, size.poly.minus(&sum.rest)?);
    let holds_type = |buffer: &Elements| buffer.size == each && buffer.pointer.pointee == buffer.ty;
    (buffers.len() == transfer.buffers().count() && buffers.iter().all(holds_type)).then_some(())?;
    let is_count = match sum.rest.as_constant() {
        Some(rest) => rest > MAX_PADDING || each.as_constant().map_or(rest == 1, |each| rest > 0 && rest % each != 0),
        None => {
            sum.rest.grows() && context.is_plain_size(&sum.rest) && (sum.rest.is_made_of(&scaled) || scaled == each)
        }
    };
    is_count.then_some(())?;
    let (blame, element) = (Blame::at(&transfer.site.at(transfer.size.span)), context.unit().spell(sum.of.ty));
    let name = quote(context, blame.span, "this size");
    let message = format!("a term of {name} counts elements, but `{}` takes a size in bytes", transfer.function);
    Finding::new(Rule::SizeInElements, blame, message, format!("each `{element}` takes more than one byte"))
        .related(&sum.of.site, "this multiplies only one term of the sum")
        .origin(buffers[0].object)
        .explain(PART_ONLY, format!("put the sum in parentheses, and multiply it by `sizeof({element})`"))
}

fn is_allocated_short(buffer: &Elements, size: &Int, transfer: &Transfer) -> bool {
    let total =
        buffer.object.size.as_ref().filter(|total| matches!(total.measure, Measure::Plain) && !transfer.has_rows);
    total.is_some_and(|total| total.poly.times(&buffer.size).as_ref() == Some(&size.poly))
}

fn counts_elements(buffer: &Elements, size: &Int, transfer: &Transfer, context: &Context) -> bool {
    if context.is_length_of(buffer.pointer.object, &size.poly) {
        return !transfer.has_rows && buffer.size.as_constant().is_some();
    }
    let total = if transfer.has_rows { buffer.object.row.as_ref() } else { buffer.object.size.as_ref() };
    let Some(total) = total.filter(|total| total.measure.is_bytes()) else { return false };
    // A loop that tries one size after another meets this one by chance.
    let is_sweep = transfer.site.call.as_ref().is_none_or(|call| !call.callee.is_untyped)
        && context.usage(buffer.pointer.object).transfers().iter().filter(|span| **span == transfer.site.span).count()
            > 1;
    let is_whole = size.poly.times(&buffer.size).as_ref() == Some(&total.poly);
    match (size.poly.as_constant(), size.poly.divided_exactly(&buffer.size)) {
        // A literal of one element's size is taken to mean one element.
        (Some(_), Some(count)) => is_whole && count.as_constant() != Some(1) && !is_sweep,
        (Some(bytes), None) => {
            is_whole
                || (bytes > 8
                    && buffer.size.as_constant().is_some_and(|each| each <= 8)
                    && buffer.pointer.pointee == buffer.object.ty)
        }
        // The allocation multiplies these same unknowns by `sizeof`.
        (None, None) => {
            is_whole
                || (size.poly.is_made_of(&total.poly)
                    && matches!(total.measure, Measure::SizeOf(_))
                    && buffer.object.allocator.is_some())
        }
        (None, Some(_)) => is_whole,
    }
}

fn report(
    site: &Site,
    size: &Int,
    function: &str,
    buffer: &Elements,
    copy: Option<&Site>,
    context: &Context,
) -> Option<Report> {
    let (finding, help) =
        start(site, size, function, buffer.ty, site.call.is_none() || buffer.size.as_constant().is_none(), context);
    match copy {
        Some(copy) => finding.about(buffer.object).related(copy, "it is used here").explain(
            "the buffer is too small, so copies fail with `cudaErrorInvalidValue` and kernels overrun it",
            help,
        ),
        None => finding.origin(buffer.object).explain(PART_ONLY, help),
    }
}

/// The function also uses the size as a count of the buffer's elements.
pub(super) fn report_use(
    site: &Site,
    size: &Int,
    function: &str,
    element: Type,
    object: &Object,
    used: &Site,
    context: &Context,
) -> Option<Report> {
    let (finding, help) = start(site, size, function, element, site.call.is_none(), context);
    finding.about(object).related(used, "it counts elements here").explain(PART_ONLY, help)
}

/// A finding and its help.
fn start(
    site: &Site,
    size: &Int,
    function: &str,
    element: Type,
    may_fix: bool,
    context: &Context,
) -> (Finding, String) {
    let element = context.unit().spell(element);
    // A wrapper that takes a typed pointer and forgets `sizeof` is at fault itself; one that takes bytes is not.
    let blame = Blame::climb(site, |call| {
        let is_size =
            |arg: &&Argument| call.callee.is_untyped && arg.value.as_int().is_some_and(|int| int.poly == size.poly);
        call.args.iter().find(is_size).map(|arg| arg.span)
    });
    let count = quote(context, blame.span, "this size");
    let fix = source(context, blame.span).filter(|_| may_fix).and_then(|text| {
        let product =
            if text.contains(['+', '-', '?', '<', '>', '/', '%']) { format!("({text})") } else { text.to_string() };
        edits::replace(
            blame.span,
            format!("{product} * sizeof({element})"),
            format!("Multiply by `sizeof({element})`"),
            Applicability::Unsafe,
        )
        .filter(|_| !element.contains(['…', '$']))
    });
    let finding = Finding::new(
        Rule::SizeInElements,
        blame,
        format!("{count} counts elements, but `{function}` takes a size in bytes"),
        format!("each `{element}` takes more than one byte"),
    )
    .fix(fix);
    (finding, format!("multiply by `sizeof({element})`"))
}
