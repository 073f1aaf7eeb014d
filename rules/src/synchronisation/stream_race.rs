//! `stream-race`

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Slice, Slices, Touch, Work, WorkKind};

#[derive(Default)]
pub(crate) struct Races {
    /// Those of a library's work wait for the run's end, since `wrong-stream` may say more of the same call.
    of_libraries: Vec<Report>,
}

/// The work that was reported. One wait before it would order its stream after all earlier work.
#[derive(Clone, Default)]
struct Reported(Vec<Work>);

impl Slice for Reported {
    fn join(&mut self, other: &Self) {
        let more = Vec::from_iter(other.0.iter().filter(|it| self.0.iter().all(|own| own.id != it.id)).cloned());
        self.0.extend(more);
    }
}

impl Checker for Races {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report> {
        if let Event::RunEnds = event {
            return std::mem::take(&mut self.of_libraries);
        }
        let Event::Enqueue(work, unordered) = *event else { return Vec::new() };
        let reported = slices.get().into_iter().flat_map(|it: &Reported| &it.0);
        let mended = reported.filter(|it| it.shares_stream_with(work)).map(|it| it.id).max();
        let found = check(work, unordered.iter().map(|it| &**it).filter(|it| Some(it.id) > mended), context);
        found.iter().for_each(|_| slices.update(|it: &mut Reported| it.0.push(work.clone())));
        if work.kind == WorkKind::Library {
            self.of_libraries.extend(found);
            return Vec::new();
        }
        Vec::from_iter(found)
    }
}

fn check<'a>(work: &Work, unordered: impl DoubleEndedIterator<Item = &'a Work>, context: &Context) -> Option<Report> {
    let certain = |touch: &Touch| cuda_lint_host::Extent {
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
    let (earlier, theirs, ours) = unordered.rev().find_map(|earlier| {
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
