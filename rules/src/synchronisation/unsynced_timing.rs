//! `unsynced-timing`

use crate::finding::{Blame, Finding};
use crate::{Report, Rule, edits};
use cuda_lint_flow::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    match *event {
        Event::Stopwatch { start, stop, work } => {
            // A timer's own functions are innocent.
            let outside = |site| Blame::climb(site, |call| (!work.site.is_within(call)).then_some(call.site.span));
            Finding::new(
                Rule::UnsyncedTiming,
                outside(stop),
                format!("the clock is stopped while `{}` may still be running", work.name),
                "nothing has waited for the GPU",
            )
            .related(&start.at(outside(start).span), "the clock starts here")
            .work(work, "returns at once")
            .fix(edits::wait_before(context, outside(stop).span))
            .explain(
                "the time is that of queueing the work, and far too short",
                "call `cudaDeviceSynchronize()` before reading the clock, or time with events",
            )
        }
        Event::Elapsed(site, marker) => Finding::new(
            Rule::UnsyncedTiming,
            Blame::at(site),
            "the time between two events is asked for before both have happened",
            "nothing has waited for the event",
        )
        .work(marker, "is still in its stream")
        .explain(
            "the call fails with `cudaErrorNotReady`, and gives no time",
            "call `cudaEventSynchronize` on the later event first",
        ),
        _ => None,
    }
}
