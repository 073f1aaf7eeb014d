//! `use-after-free`

use crate::finding::{Blame, Finding, memory, quote};
use crate::uses::uses;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let (used, freed) =
        uses(event).into_iter().find_map(|used| context.freed(used.pointer.object).map(|freed| (used, freed)))?;
    let object = context.object(used.pointer.object);
    let concerns_cuda =
        !used.on_host || context.concerns_cuda(used.pointer.object) || !context.was_freed_on_host(freed);
    if !concerns_cuda {
        return None;
    }
    let blame = Blame::of_object(&used.site, Some(&freed.site), used.pointer.object);
    let name = quote(context, blame.span, "this pointer");
    let user = used.by.map_or("the host".to_string(), |function| format!("`{function}`"));
    let symptom = match (used.on_host || object.space.is_pageable(), used.in_kernel) {
        (true, _) => "the program crashes, or uses whatever lies there now",
        (_, true) => "the GPU uses whatever lies there now, or fails with `cudaErrorIllegalAddress`",
        _ => "the call fails with `cudaErrorInvalidValue`, and nothing is written",
    };
    let mut finding = Finding::new(
        Rule::UseAfterFree,
        blame,
        format!("{user} uses {name} after its {} was freed", memory(object.space)),
        "this memory is gone",
    )
    .origin(object);
    if object.tensor.is_some() {
        return finding.related(&freed.site, "the last tensor that holds it ends here").explain(
            "the allocator gives the block to the next tensor, so the data changes with no error",
            "keep the tensor in a variable until its pointer has been used",
        );
    }
    if let Some(copy) = context.usage(used.pointer.object).shallow_copy() {
        finding = finding.related(copy, "this copy shares the pointer, and its destructor frees it");
    }
    finding
        .related(&freed.site, "it is freed here")
        .explain(symptom, "free it after its last use, or allocate it again")
}
