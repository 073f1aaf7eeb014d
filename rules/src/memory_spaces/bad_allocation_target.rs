//! `bad-allocation-target`

use crate::finding::{Blame, Finding, quote};
use crate::{Applicability, Report, Rule, edits};
use cuda_lint_host::{Context, Event};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Allocate(call) = event else { return None };
    let (unit, function) = (context.unit(), call.function);
    let can_hold_pointer = |ty: Type| match unit.kind(unit.innermost_element(ty)) {
        TypeKind::Int { bytes, .. } => bytes >= 8,
        TypeKind::Bool | TypeKind::Float { .. } | TypeKind::Enum { .. } => false,
        TypeKind::Record(record) => {
            let layout = unit.layout(record);
            !layout.exact
                || layout.fields.first().is_some_and(|first| {
                    !matches!(unit.kind(first.ty), TypeKind::Float { .. } | TypeKind::Int { bytes: ..8, .. })
                })
        }
        _ => true,
    };
    let target = &call.target.value;
    if let Some(taken) =
        target.as_pointer().and_then(|pointer| pointer.address_of()).filter(|taken| !can_hold_pointer(taken.ty))
    {
        let name = quote(context, taken.operand, "the target");
        return Finding::new(
            Rule::BadAllocationTarget,
            Blame::at(&taken.site),
            format!("`{function}` stores an address in {name}, which is no pointer"),
            format!("this is the address of a `{}`", unit.spell(taken.ty)),
        )
        .explain(
            "the address overwrites the variable's first bytes, and later copies fail with `cudaErrorInvalidValue`",
            format!("declare a `{}*` and pass its address", unit.spell(taken.ty)),
        );
    }
    let is_empty = target.is_empty();
    // A pointer to data is no place for a pointer, whatever it holds.
    let points_to_data = |ty| {
        unit.is_pointer(ty)
            && unit.element(ty).is_some_and(|element| {
                unit.kind(element) != TypeKind::Int { bytes: 1, signed: true } && !can_hold_pointer(element)
            })
    };
    let written = call.written.as_ref();
    if !is_empty
        && !written.is_some_and(|written| {
            points_to_data(written.ty) && target.as_pointer().is_none_or(|pointer| pointer.address_of().is_none())
        })
    {
        return None;
    }
    // With no variable read for it, the address is that of an entry in a table which does not exist.
    if written.is_none() && !call.target.is_literal {
        let name = quote(context, call.target.span, "its target");
        return Finding::new(
            Rule::BadAllocationTarget,
            Blame::at(&call.site.at(call.target.span)),
            format!("`{function}` stores an address through {name}, which points to no memory"),
            "the new address has nowhere to go",
        )
        .explain("the program crashes, or the call fails with `cudaErrorInvalidValue`", "allocate the table first");
    }
    let span = written.map_or(call.target.span, |written| written.span);
    let is_out_parameter =
        written.is_none_or(|written| unit.element(written.ty).is_some_and(|element| unit.is_pointer(element)));
    let blame = match is_out_parameter {
        true => Blame::climb(&call.site.at(span), |wrapper| {
            wrapper
                .args
                .iter()
                .find(|arg| arg.value.is_empty() && wrapper.callee.allocates_for_caller)
                .map(|arg| arg.span)
        }),
        false => Blame::at(&call.site.at(span)),
    };
    let name = quote(context, blame.span, "the pointer");
    let fix = edits::replace(Span { end: span.start, ..span }, "&", "Pass the pointer's address", Applicability::Safe)
        .filter(|_| !is_out_parameter && !call.written_is_copy);
    let help = match call.written_is_copy && !is_out_parameter {
        true => "take the pointer as `T**` or `T*&`, so that the caller's own is set",
        false => "pass the address of the pointer, with `&`",
    };
    Finding::new(
        Rule::BadAllocationTarget,
        blame,
        format!("`{function}` is given the value of {name}, not the address of a pointer to set"),
        "the new address has nowhere to go",
    )
    .fix(fix)
    .explain("the call fails with `cudaErrorInvalidValue` or crashes, and the pointer is never set", help)
}
