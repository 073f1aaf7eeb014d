//! `stream-race`

use crate::finding::{Blame, Finding};
use crate::{Report, Rule};
use cuda_lint_flow::{Context, Event, Touch};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Enqueue(work, unordered) = event else { return None };
    let certain = |touch: &Touch| cuda_lint_flow::Extent {
        length: touch.extent.length.clone().filter(|_| !touch.unbounded),
        ..touch.extent.clone()
    };
    let collide = |a: &Touch, b: &Touch| {
        a.object == b.object
            && (a.write || b.write)
            && !(a.atomic && b.atomic)
            && a.placed
            && b.placed
            && context.overlap(a.object, &certain(a), &certain(b))
    };
    let (earlier, theirs, ours) = unordered.iter().rev().find_map(|earlier| {
        earlier.touches.iter().find_map(|theirs| {
            work.touches.iter().find(|ours| collide(theirs, ours)).map(|ours| (earlier, theirs, ours))
        })
    })?;
    let verb = |touch: &Touch| if touch.write { "writes" } else { "reads" };
    let blame = Blame::at(&work.site);
    Finding::new(
        Rule::StreamRace,
        blame,
        format!(
            "`{}` {} a buffer that `{}` {} on another stream, and nothing orders them",
            work.name,
            verb(ours),
            earlier.name,
            verb(theirs)
        ),
        "this may run before, or during, the other",
    )
    .origin(context.object(ours.object))
    .work(earlier, &format!("{} it", verb(theirs)))
    .explain(
        "results change from run to run, with no error",
        "use one stream for both, or order them with `cudaEventRecord` and `cudaStreamWaitEvent`",
    )
}
