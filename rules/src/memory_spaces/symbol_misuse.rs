//! `symbol-misuse`

use crate::finding::{Blame, Finding, quote};
use crate::uses::uses;
use crate::{Report, Rule};
use cuda_lint_host::{Argument, Context, Event, Side, Site, Space};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    match event {
        Event::SymbolUse(site, function, argument) => as_symbol(site, function, argument, context),
        Event::Transfer(transfer) => match transfer.buffers().find(|buffer| buffer.side == Side::Symbol) {
            Some(symbol) => as_symbol(&transfer.site, &transfer.function, &symbol.argument, context),
            None => as_address(event, context),
        },
        Event::DeviceUse(used) if used.access.is_none() => None,
        _ => as_address(event, context),
    }
}

fn as_symbol(site: &Site, function: &str, argument: &Argument, context: &Context) -> Option<Report> {
    let pointer = argument.value.as_pointer()?;
    let object = context.object(pointer.object);
    let site = site.at(argument.span);
    let name = quote(context, argument.span, "the argument");
    let (label, help) = match object.space {
        Space::Symbol if pointer.address_of().is_some() && argument.ty != cuda_lint_sema::Type::VOID_POINTER => {
            ("this is an address, not the variable", format!("pass `{}` itself, without `&`", object.name))
        }
        Space::Global if object.origin.is_none() => {
            ("a string names no symbol since CUDA 5", "pass the variable itself, without quotes".into())
        }
        Space::Device | Space::Pinned => {
            ("this points to allocated memory", "copy to an allocation with `cudaMemcpy`".into())
        }
        Space::Stack | Space::Heap => (
            "this is host memory",
            "pass a `__device__` or `__constant__` variable, and see that no local hides it".into(),
        ),
        _ => return None,
    };
    Finding::new(
        Rule::SymbolMisuse,
        Blame::of_object(&site, object.origin.as_ref(), pointer.object),
        format!("`{function}` needs a device variable, and {name} is not one"),
        label,
    )
    .origin(object)
    .explain("the call fails with `cudaErrorInvalidSymbol`", help)
}

fn as_address(event: &Event, context: &Context) -> Option<Report> {
    let used = uses(event).into_iter().find(|used| context.object(used.pointer.object).space == Space::Symbol)?;
    let object = context.object(used.pointer.object);
    let (symptom, help) = match (used.on_host, used.in_kernel) {
        (true, _) => (
            "the host uses a stand-in that the GPU never sees",
            "copy with `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`",
        ),
        (_, true) => (
            "the kernel fails with `cudaErrorIllegalAddress`",
            "get its address with `cudaGetSymbolAddress`, or name it in the kernel",
        ),
        _ => (
            "the call fails with `cudaErrorInvalidValue`",
            "use `cudaMemcpyToSymbol` or `cudaMemcpyFromSymbol`, or get its address with `cudaGetSymbolAddress`",
        ),
    };
    // A function for both sides may name the variable in a branch that only the device takes.
    if used.on_host && context.function().may_be_device_code {
        return None;
    }
    let message = match used.by.filter(|_| !used.on_host) {
        Some(function) => {
            format!("the host passes the device variable `{}` to `{function}` as an address", object.name)
        }
        None => format!("host code uses the device variable `{}` directly", object.name),
    };
    Finding::new(
        Rule::SymbolMisuse,
        Blame::of_object(&used.site, None, used.pointer.object),
        message,
        "on the host, this is not the variable's memory",
    )
    .origin(object)
    .explain(symptom, help)
}
