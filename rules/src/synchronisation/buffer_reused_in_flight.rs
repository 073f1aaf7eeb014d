//! `buffer-reused-in-flight`

use super::in_flight::{blame, conflict, is_exposed};
use crate::finding::{Finding, quote};
use crate::{Report, Rule, edits};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::HostAccess(access) = event else { return None };
    let object = context.object(access.pointer.object);
    if !access.write || !is_exposed(access, context) {
        return None;
    }
    let work = conflict(access, context.pending(), false, context)?;
    let blame = blame(access, work);
    let place = quote(context, blame.span, "this memory");
    Finding::new(
        Rule::BufferReusedInFlight,
        blame,
        format!("the host overwrites {place} while `{}` may still be reading it", work.name),
        "nothing has waited for the GPU",
    )
    .origin(object)
    .work(work, "reads it later, and returns at once")
    .fix(edits::wait_after(context, &work.site))
    .explain(
        "the GPU gets the new values instead of the old, with no error",
        "wait for that stream or for an event recorded after it, or use a second buffer",
    )
}
