//! `pageable-async-copy`

use crate::finding::{Finding, quote};
use crate::synchronisation::in_flight::{blame, conflict};
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::HostAccess(access) = event else { return None };
    let work = conflict(access, context.staged(), true, context).filter(|_| !access.write)?;
    let blame = blame(access, work);
    let place = quote(context, blame.span, "this memory");
    Finding::new(
        Rule::PageableAsyncCopy,
        blame,
        format!("the host reads {place} before its asynchronous download is waited for"),
        "nothing has waited for the copy",
    )
    .work(work, "writes it")
    .explain(
        "none while the memory is pageable, since today's drivers then wait; a race once it is pinned",
        "call `cudaStreamSynchronize` on that stream first",
    )
}
