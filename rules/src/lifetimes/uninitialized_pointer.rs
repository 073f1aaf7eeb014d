//! `uninitialized-pointer`

use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Argument, Context, Event, Side, Value};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let is_unset = |value: &Value| matches!(value, Value::Undefined);
    let is_empty = |argument: &Argument| {
        (is_unset(&argument.value) || argument.value.is_null()) && context.unit().is_pointer(argument.ty)
    };
    if context.has_skipped_rounds() {
        return None;
    }
    let (site, function, argument, value, symptom) = match event {
        Event::Transfer(transfer) if !transfer.on_host => {
            let buffer = transfer.buffers().find(|buffer| buffer.side != Side::Symbol && is_empty(&buffer.argument))?;
            // An empty container has a null pointer, and with a size of zero that is harmless.
            let is_real = transfer.bytes().is_some_and(|size| size.poly.grows()) || is_unset(&buffer.argument.value);
            (
                is_real.then(|| transfer.site.at(buffer.argument.span))?,
                transfer.function,
                &buffer.argument,
                &buffer.argument.value,
                "the call fails with `cudaErrorInvalidValue`, and nothing is written",
            )
        }
        Event::DeviceUse(used) if used.certain && (is_unset(&used.value) || used.value.is_null()) => (
            used.site.at(used.argument.span),
            used.function,
            &used.argument,
            &used.value,
            "the kernel fails with `cudaErrorIllegalAddress`",
        ),
        Event::Free(free) if is_unset(&free.pointer.value) && context.models().dialect(free.function).is_some() => (
            free.site.at(free.pointer.span),
            free.function,
            &free.pointer,
            &free.pointer.value,
            "the call fails with `cudaErrorInvalidValue`, or frees something else",
        ),
        _ => return None,
    };
    // A round that the loop may not have can reach past the entries of a table that were set.
    if is_unset(value) && context.has_guessed_rounds() {
        return None;
    }
    let is_literal = std::cell::Cell::new(argument.is_literal);
    let blame = Blame::climb(&site, |call| {
        let handed = call.args.iter().find(|arg| is_empty(arg) && is_unset(&arg.value) == is_unset(value))?;
        is_literal.set(handed.is_literal);
        Some(handed.span)
    });
    // Whoever writes a null pointer into a call knows that it is not used there.
    if is_literal.get() || (!blame.span.exact && !blame.is_direct()) {
        return None;
    }
    let (name, state) =
        (quote(context, blame.span, "a pointer"), if is_unset(value) { "was never set" } else { "is null" });
    let message = match event {
        Event::DeviceUse(used) if !context.unit().is_pointer(used.argument.ty) => {
            format!("`{function}` uses a pointer in {} that {state}", quote(context, blame.span, "an argument"))
        }
        _ => format!("`{function}` uses {name}, which {state}"),
    };
    Finding::new(Rule::UninitializedPointer, blame, message, "no allocation reaches this pointer").explain(
        symptom,
        "allocate it first; a helper that allocates must take the pointer as `T**` or `T*&`, not by value",
    )
}
