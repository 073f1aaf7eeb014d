//! `double-free`

use crate::finding::{Blame, Finding, memory, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Allocator, Context, Event};
use cuda_lint_models::Effect;

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Free(free) = event else { return None };
    let id = free.pointer.value.as_pointer()?.object;
    let (object, first) = (context.object(id), context.freed(id)?);
    let on_host = context.was_freed_on_host(first);
    // Memory of unknown origin suits only one of two kinds of free, and the other call frees nothing.
    if object.allocator.is_none() && first.allocator != free.frees {
        return None;
    }
    // Our models of containers free nothing twice unless we have misread how they were moved.
    if (free.frees == Allocator::Library && context.function().is_model) || (on_host && !context.concerns_cuda(id)) {
        return None;
    }
    let symptom = if on_host {
        "the C library aborts the program, or its heap is corrupted"
    } else {
        "the second call fails with `cudaErrorInvalidValue`, or frees a newer allocation at the same address"
    };
    if let Some(copy) = context.usage(id).shallow_copy() {
        return Finding::new(
            Rule::DoubleFree,
            Blame::at(copy),
            format!("this copy shares its {} with the original, and both free it", memory(object.space)),
            "the pointer is copied, not what it points to",
        )
        .origin(object)
        .related(&first.site, "each of them frees it here")
        .related(&free.site, "it is freed again here")
        .explain(
            symptom,
            "pass the object by reference, or give its class a copy constructor and assignment, or delete them",
        );
    }
    let blame = Blame::of_object(&free.site.at(free.pointer.span), Some(&first.site), id);
    let name = quote(context, blame.span, "this pointer");
    let earlier = if context.models().get(first.by).is_some_and(|model| model.effect == Effect::Reset) {
        "this frees all of the device's memory"
    } else {
        "it is first freed here"
    };
    Finding::new(Rule::DoubleFree, blame, format!("{name} is freed twice"), "this memory is already free")
        .origin(object)
        .related(&first.site, earlier)
        .explain(symptom, "free it once, or set the pointer to null after freeing it")
}
