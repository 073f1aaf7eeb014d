//! `sizeof-scaled-offset`

use crate::finding::{Blame, Finding, quote, source};
use crate::uses::uses;
use crate::{Applicability, Fix, Report, Rule, edits};
use cuda_lint_host::{Context, Event, Measure, Object, Scaled, Site};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;

const SYMPTOM: &str =
    "the wrong elements are used, or the call fails with `cudaErrorInvalidValue` once the address is past the end";
const HELP: &str = "count the offset in elements, or cast the pointer to `char*` first";

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let unit = context.unit();
    let (used, scaled) = uses(event).into_iter().find_map(|used| {
        let scaled = used.pointer.scaled()?;
        let is_wide = match (unit.size_of(scaled.element), &scaled.bytes.measure) {
            (_, Measure::SizeOf(of)) if unit.size_of(of.ty) == Some(1) => false,
            // A helper's multiple of another type's size may be a count, which its other callers scale too.
            (Some(size), Measure::SizeOf(of))
                if of.site.call.as_ref().is_some_and(|call| !scaled.site.is_within(call)) =>
            {
                size > 1 && unit.size_of(of.ty) == Some(size)
            }
            (Some(size), _) => size > 1,
            (None, Measure::SizeOf(of)) => of.ty == scaled.element && of.ty != Type::UNKNOWN,
            (None, _) => unit.as_record(scaled.element).is_some() || context.is_template_parameter(scaled.element),
        };
        // Host code that never meets CUDA has its own reasons to index by sizes.
        (is_wide && (!used.on_host || context.concerns_cuda(used.pointer.object))).then_some((used, scaled))
    })?;
    let element = unit.spell(scaled.element);
    let blame = Blame::of_number(&scaled.site, |value| {
        value.as_int().is_some_and(|int| {
            int.measure.is_bytes() && int.poly == scaled.bytes.poly && int.poly.as_constant() != Some(0)
        })
    });
    let offset = quote(context, scaled.offset_span, "the offset");
    let fix = drop_factor(scaled, context).filter(|_| blame.is_direct());
    let mut finding = Finding::new(
        Rule::SizeofScaledOffset,
        blame,
        format!("{offset} counts bytes, but it offsets a pointer to `{element}`"),
        format!("pointer arithmetic multiplies by `sizeof({element})` again"),
    )
    .origin(context.object(used.pointer.object));
    if let Measure::SizeOf(of) = &scaled.bytes.measure
        && !scaled.site.span.contains(of.site.span)
    {
        finding = finding.related(&of.site, "it becomes a byte count here");
    }
    finding.fix(fix).explain(SYMPTOM, HELP)
}

/// The offset is a multiple of a number that the function also gives a copy as its size.
pub(super) fn report_use(
    site: &Site,
    element: Type,
    object: &Object,
    size: &Site,
    context: &Context,
) -> Option<Report> {
    let (element, bytes) = (context.unit().spell(element), quote(context, size.span, "a copy's size"));
    Finding::new(
        Rule::SizeofScaledOffset,
        Blame::at(site),
        format!("{bytes} counts bytes, but it offsets a pointer to `{element}`"),
        format!("pointer arithmetic multiplies by `sizeof({element})` again"),
    )
    .about(object)
    .related(size, "it is a size in bytes here")
    .explain(SYMPTOM, HELP)
}

/// Removes the `sizeof` from a plain product.
fn drop_factor(scaled: &Scaled, context: &Context) -> Option<Fix> {
    let Measure::SizeOf(of) = &scaled.bytes.measure else { return None };
    let (whole, factor) = (scaled.offset_span, of.site.span);
    let text = source(context, whole)
        .filter(|text| whole.contains(factor) && factor.exact && text.matches("sizeof").count() == 1)?;
    let (before, after) =
        (&text[..(factor.start - whole.start) as usize], &text[(factor.end - whole.start) as usize..]);
    let same_size = context.size_of(of.ty)? == context.size_of(scaled.element)?;
    let (span, replacement) = match (before.trim_end().strip_suffix('*'), after.trim_start().strip_prefix('*')) {
        _ if !same_size || !source(context, factor)?.starts_with("sizeof") => return None,
        (Some(kept), _) => (Span { start: whole.start + kept.trim_end().len() as u32, ..factor }, ""),
        (_, Some(kept)) => (Span { end: whole.end - kept.trim_start().len() as u32, ..factor }, ""),
        _ => (factor, "1"),
    };
    edits::replace(span, replacement, "Remove the `sizeof` factor", Applicability::Safe)
}
