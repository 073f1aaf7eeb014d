//! `leak`

use crate::finding::{Blame, Finding, memory};
use crate::{Report, Rule};
use cuda_lint_flow::{Context, Event, Object, Site};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Lost { object, site, goes_on: true } = event else { return None };
    let object = context.object(*object);
    Finding::new(
        Rule::Leak,
        allocation(object, site)?,
        format!("this {} is never freed, and the program goes on without it", memory(object.space)),
        "allocated here",
    )
    .related(site, "the last pointer to it is lost here")
    .explain(
        "memory fills up, until an allocation fails with `cudaErrorMemoryAllocation`",
        "free it before the pointer is overwritten or goes out of scope",
    )
}

/// The allocation as it is written in the function that loses it: a helper that hands it out is innocent.
pub(crate) fn allocation(object: &Object, lost: &Site) -> Option<Blame> {
    Some(Blame::climb(object.origin.as_ref()?, |call| {
        (!lost.is_within(call) && !call.method && call.allocates_for_caller).then_some(call.site.span)
    }))
}
