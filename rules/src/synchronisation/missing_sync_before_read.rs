//! `missing-sync-before-read`

use super::in_flight::{blame, conflict, is_exposed};
use crate::finding::{Finding, quote};
use crate::{Report, Rule, edits};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::HostAccess(access) = event else { return None };
    let object = context.object(access.pointer.object);
    if !is_exposed(access, context) {
        return None;
    }
    let work = conflict(access, context.pending(), true, context)?;
    let blame = blame(access, work);
    let (verb, place) = (if access.write { "writes" } else { "reads" }, quote(context, blame.span, "this memory"));
    Finding::new(
        Rule::MissingSyncBeforeRead,
        blame,
        format!("the host {verb} {place} while `{}` may still be writing it", work.name),
        "nothing has waited for the GPU",
    )
    .origin(object)
    .work(work, "writes it, and returns at once")
    .fix(edits::wait_after(context, &work.site))
    .explain(
        "the host sees old values, or its own are overwritten, with no error",
        "wait first, with `cudaStreamSynchronize` on that stream, an event or `cudaDeviceSynchronize`",
    )
}
