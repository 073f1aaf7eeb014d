//! `invalid-handle`

use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Allocator, Argument, Context, Event, Site, Value};
use cuda_lint_models::Effect;
use cuda_lint_preprocess::Symbol;

const SYMPTOM: &str = "the program crashes, or the call fails with `cudaErrorInvalidResourceHandle`";

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    match *event {
        Event::HandleUse(used) => {
            let site = used.site.at(used.argument.span);
            destroyed(&site, used.function, &used.argument.value, false, context)
                .or_else(|| never_made(&site, used.function, used.argument, used.is_needed, context))
        }
        Event::Free(free) if matches!(free.frees, Allocator::Handle(_)) => {
            let site = free.site.at(free.pointer.span);
            destroyed(&site, free.function, &free.pointer.value, true, context)
                .or_else(|| never_made(&site, free.function, &free.pointer, false, context))
        }
        Event::DeviceUse(used) if used.access.is_some() => {
            context.object(used.value.as_pointer()?.object).handle_kind()?;
            destroyed(&used.site.at(used.argument.span), used.function, &used.value, false, context)
        }
        Event::Untimed(site, event) => Finding::new(
            Rule::InvalidHandle,
            Blame::at(site),
            "the time is asked of an event that was made without timing",
            "one of these events keeps no time",
        )
        .related(context.object(event).origin.as_ref()?, "it is made here, with `cudaEventDisableTiming`")
        .explain("the call fails with `cudaErrorInvalidResourceHandle`", "make both events without that flag"),
        Event::AfterShutdown { site, function, global } => {
            let global = context.object(global);
            Finding::new(
                Rule::InvalidHandle,
                Blame::at(site),
                format!("the destructor of `{}` calls `{function}` after the runtime has shut down", global.name),
                "this fails, and the check of it ends the program",
            )
            .related(global.origin.as_ref()?, "this is made before the runtime starts, and so ends after it")
            .explain(
                "the call fails with `cudaErrorCudartUnloading`, and the program aborts as it exits",
                "release it before `main` returns, or accept `cudaErrorCudartUnloading` in the check",
            )
        }
        _ => None,
    }
}

fn destroyed(site: &Site, function: Symbol, handle: &Value, destroys: bool, context: &Context) -> Option<Report> {
    let id = handle.as_pointer()?.object;
    let (object, end) = (context.object(id), context.freed(id)?);
    let noun = match (object.handle_kind(), end.allocator) {
        (Some(kind), _) | (_, Allocator::Handle(kind)) => kind.noun(),
        _ => return None,
    };
    let copy = context.usage(id).shallow_copy().cloned();
    let blame = match &copy {
        Some(copy) if destroys => Blame::at(copy),
        _ => Blame::of_object(site, Some(&end.site), id),
    };
    let name = quote(context, blame.span, "it");
    let (message, help) = match (&copy, destroys) {
        (Some(_), true) => (
            format!("this copy shares its {noun} with the original, and both destroy it"),
            "pass the object by reference, or delete its class's copy constructor and assignment",
        ),
        (_, true) => (format!("a {noun} is destroyed twice"), "destroy it once"),
        _ if name == "it" => {
            (format!("`{function}` uses a {noun} that was destroyed"), "destroy it after its last use")
        }
        _ => (format!("`{function}` uses the {noun} {name} after it was destroyed"), "destroy it after its last use"),
    };
    let is_reset = context.models().get(end.by).is_some_and(|model| model.effect == Effect::Reset);
    Finding::new(Rule::InvalidHandle, blame, message.replace("a e", "an e"), "this no longer exists")
        .origin(object)
        .related(&end.site, if is_reset { "this destroys all that the device holds" } else { "it is destroyed here" })
        .related(site, "it is used here")
        .explain(SYMPTOM, help)
}

fn never_made(site: &Site, function: Symbol, handle: &Argument, is_needed: bool, context: &Context) -> Option<Report> {
    let is_unset = matches!(handle.value, Value::Undefined);
    let is_null = handle.value.is_null() && is_needed && !handle.is_literal;
    if context.has_skipped_rounds() || !(is_unset || is_null) {
        return None;
    }
    let is_literal = std::cell::Cell::new(false);
    let blame = Blame::climb(site, |call| {
        let is_same = |arg: &&Argument| arg.ty == handle.ty && arg.value.is_empty() && arg.value.is_null() == is_null;
        let handed = call.args.iter().find(is_same)?;
        is_literal.set(handed.is_literal);
        Some(handed.span)
    });
    let name = quote(context, blame.span, "a handle");
    // Whoever writes a null handle into a call knows that it is not used there.
    (!is_literal.get()).then_some(())?;
    Finding::new(
        Rule::InvalidHandle,
        blame,
        format!("`{function}` uses {name}, which was never created"),
        "nothing has set this",
    )
    .explain(SYMPTOM, "create it first; a helper that creates it must take it by pointer or reference")
}
