//! `use-after-free`

use crate::finding::{Blame, Finding, memory, quote};
use crate::uses::uses;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, ObjectId};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    if let Event::Dangling { object, is_result } = *event {
        return dangling(object, is_result, context);
    }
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

fn dangling(id: ObjectId, is_result: bool, context: &Context) -> Option<Report> {
    let (object, freed, usage) = (context.object(id), context.freed(id)?, context.usage(id));
    (context.concerns_cuda(id) || !context.was_freed_on_host(freed)).then_some(())?;
    let (name, memory) = (context.entry().name, memory(object.space));
    let symptom = "the caller uses whatever lies there now, or fails with `cudaErrorIllegalAddress`";
    let finding = match usage.shallow_copy().filter(|_| !is_result) {
        Some(copy) => Finding::new(
            Rule::UseAfterFree,
            Blame::at(copy),
            format!(
                "this copy shares its {memory} with the original, and one frees it while the other outlives `{name}`"
            ),
            "the pointer is copied, not what it points to",
        )
        .related(&freed.site, "it is freed here"),
        None => Finding::new(
            Rule::UseAfterFree,
            Blame::at(&freed.site),
            format!("`{name}` returns a pointer to {memory} that is freed as it returns"),
            "its owner ends here",
        ),
    };
    let help = match is_result {
        true => "return the owner itself",
        false => "pass the object by reference, or give its class a copy constructor and assignment, or delete them",
    };
    finding.origin(object).explain(symptom, help)
}
