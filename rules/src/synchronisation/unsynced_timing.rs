//! `unsynced-timing`

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::{Report, Rule, edits};
use cuda_lint_host::{Context, Event, Site, Slices, Work, WorkKind};
use rustc_hash::FxHashSet;

/// Events that are compared too early.
pub(crate) fn check(event: &Event, _: &Context) -> Option<Report> {
    let Event::Elapsed(site, marker) = *event else { return None };
    Finding::new(
        Rule::UnsyncedTiming,
        Blame::at(site),
        "the time between two events is asked for before both have happened",
        "nothing has waited for the event",
    )
    .work(marker, "is still in its stream")
    .explain(
        "the call fails with `cudaErrorNotReady`, and gives no time",
        "call `cudaEventSynchronize` on the later event first",
    )
}

/// Host clocks that are stopped too early.
#[derive(Default)]
pub(crate) struct Stopwatches {
    readings: Vec<Reading>,
    /// The pairs of readings that were subtracted, each with whether events time the same work.
    intervals: Vec<(usize, usize, bool)>,
    /// The work that the program waits for only under a flag, and so means to time both ways.
    optional: FxHashSet<u32>,
}

struct Reading {
    site: Site,
    /// The id of the latest work before it.
    after: u32,
    pending: Vec<Work>,
}

impl Checker for Stopwatches {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Clock { site, after } => {
                self.readings.push(Reading { site: site.clone(), after, pending: context.pending().cloned().collect() })
            }
            Event::WaitSkipped => self.optional.extend(context.pending().map(|work| work.id)),
            Event::Interval { start, stop } if start < stop => {
                let (from, to) = (&self.readings[start], &self.readings[stop]);
                let has_events = to.pending.iter().any(|work| work.kind == WorkKind::Marker)
                    || context.markers().any(|it| it.id > from.after && it.id <= to.after + 1);
                self.intervals.push((start, stop, has_events));
            }
            Event::RunEnds => {
                return self.intervals.iter().filter_map(|interval| self.judge(*interval, context)).collect();
            }
            _ => {}
        }
        Vec::new()
    }
}

impl Stopwatches {
    /// The work that was issued between two readings, and is not over at the second.
    fn unfinished(&self, start: usize, stop: usize) -> Option<&Work> {
        // Whoever times an empty kernel is timing the launch.
        let counts =
            |work: &&Work| work.id > self.readings[start].after && !work.is_empty && !self.optional.contains(&work.id);
        let of_kind = |kind| self.readings[stop].pending.iter().filter(counts).find(|work| work.kind == kind);
        [WorkKind::Kernel, WorkKind::Library, WorkKind::Copy].into_iter().find_map(of_kind)
    }

    fn judge(&self, (start, stop, has_events): (usize, usize, bool), context: &Context) -> Option<Report> {
        // Where events time the same work, or the same start is also compared with a reading after the wait, the
        // clock is there to time the enqueueing.
        let work = self.unfinished(start, stop).filter(|_| !has_events)?;
        let is_measured_again = |&(other, later, _): &(usize, usize, bool)| {
            other == start
                && later > stop
                && self.readings[later].after == self.readings[stop].after
                && self.unfinished(start, later).is_none()
        };
        if self.intervals.iter().any(is_measured_again) {
            return None;
        }
        let (start, stop) = (&self.readings[start].site, &self.readings[stop].site);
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
}
