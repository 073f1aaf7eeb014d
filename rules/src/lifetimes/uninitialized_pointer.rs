//! `uninitialized-pointer`

use crate::finding::{Blame, Finding, quote, source};
use crate::{Report, Rule};
use cuda_lint_flow::{Argument, Context, Event, Side, Value};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let is_unset = |value: &Value| matches!(value, Value::Undefined);
    let is_empty = |argument: &Argument| {
        (is_unset(&argument.value) || argument.value.is_null()) && context.unit().is_pointer(argument.ty)
    };
    if context.skipped_rounds {
        return None;
    }
    let (site, function, value, symptom) = match event {
        Event::Transfer(transfer) if !transfer.on_host => {
            let buffer = transfer.buffers().find(|buffer| buffer.side != Side::Symbol && is_empty(&buffer.argument))?;
            // An empty container has a null pointer, and with a size of zero that is harmless.
            let is_real = transfer.bytes().is_some_and(|size| size.poly.grows()) || is_unset(&buffer.argument.value);
            (
                is_real.then(|| transfer.site.at(buffer.argument.span))?,
                transfer.function,
                &buffer.argument.value,
                "the call fails with `cudaErrorInvalidValue`, and nothing is written",
            )
        }
        Event::DeviceUse(used) if used.certain && (is_unset(&used.value) || used.value.is_null()) => (
            used.site.at(used.argument.as_ref()?.span),
            used.function,
            &used.value,
            "the kernel fails with `cudaErrorIllegalAddress`",
        ),
        Event::Free(free) if is_unset(&free.pointer.value) && context.api.dialect(free.function).is_some() => (
            free.site.at(free.pointer.span),
            free.function,
            &free.pointer.value,
            "the call fails with `cudaErrorInvalidValue`, or frees something else",
        ),
        _ => return None,
    };
    let blame = Blame::climb(&site, |call| {
        let same = |(other, _): &&(Value, _)| if is_unset(value) { is_unset(other) } else { other.is_null() };
        call.args
            .iter()
            .zip(&call.pointers)
            .filter(|(_, is_pointer)| **is_pointer)
            .map(|(arg, _)| arg)
            .find(same)
            .map(|(_, span)| *span)
    });
    // Whoever writes a null pointer into a call knows that it is not used there.
    if source(context, blame.span).is_some_and(|text| {
        ["nullptr", "NULL", "0"].iter().any(|null| text.rsplit([')', '(', ' ']).any(|word| word == *null))
    }) || (!blame.span.exact && !blame.is_direct())
    {
        return None;
    }
    let (name, state) =
        (quote(context, blame.span, "a pointer"), if is_unset(value) { "was never set" } else { "is null" });
    let message = match event {
        Event::DeviceUse(used)
            if used.argument.as_ref().is_some_and(|argument| !context.unit().is_pointer(argument.ty)) =>
        {
            format!("`{function}` uses a pointer in {name} that {state}")
        }
        _ => format!("`{function}` uses {name}, which {state}"),
    };
    Finding::new(Rule::UninitializedPointer, blame, message, "no allocation reaches this pointer").explain(
        symptom,
        "allocate it first; a helper that allocates must take the pointer as `T**` or `T*&`, not by value",
    )
}
