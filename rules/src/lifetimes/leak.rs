//! `leak`, and when a loss is only `leak-at-exit`.

use crate::finding::{Blame, Finding, memory};
use crate::guidelines::leak_at_exit;
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Allocator, Context, Event, Object, ObjectId, Site, Slice, Slices};
use cuda_lint_ir::FunctionId;
use cuda_lint_preprocess::Span;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(crate) struct Leaks {
    /// Each allocation that no pointer is left to, and where. At the program's end, that is where `main` is.
    lost: Vec<(ObjectId, Site, bool)>,
    /// Those that the program has gone on to use the GPU without.
    outlived: FxHashSet<ObjectId>,
    /// Those that an early return leaves. They are lost if another path frees them, and so shows whose they are.
    left: Vec<(ObjectId, Site)>,
    freed: FxHashSet<ObjectId>,
    /// The returns that may answer an error. What their destructors lose is not reported.
    failures: FxHashSet<Span>,
    /// The function in which each handle last lost a copy.
    droppers: FxHashMap<ObjectId, FunctionId>,
    /// The last two calls that allocated, each with the number of tests before it.
    latest: [Option<(Span, usize)>; 2],
}

/// The allocations that have lost a pointer since the path last used the GPU.
#[derive(Clone, Default)]
struct Dropped(Vec<ObjectId>);

impl Slice for Dropped {
    fn join(&mut self, other: &Self) {
        let more = Vec::from_iter(other.0.iter().filter(|id| !self.0.contains(id)));
        self.0.extend(more);
    }
}

impl Checker for Leaks {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report> {
        let dropped = slices.get().map_or(&[][..], |it: &Dropped| &it.0);
        match *event {
            Event::Dropped(id) => {
                self.outlived.remove(&id);
                self.droppers.extend(context.object(id).handle_kind().map(|_| (id, context.function().id)));
                (!dropped.contains(&id)).then(|| slices.update(|it: &mut Dropped| it.0.push(id)));
            }
            Event::GpuUsed if !dropped.is_empty() => {
                slices.update(|it: &mut Dropped| self.outlived.extend(it.0.drain(..)))
            }
            Event::Unreachable { object, site, .. } if may_allocate_once(context.object(object), site, context) => {}
            Event::Unreachable { object, at_exit: false, .. } if self.may_have_failed(object, context) => {}
            Event::Allocate(call) => self.latest = [Some((call.site.span, context.tests_passed())), self.latest[0]],
            Event::Unreachable { object, site, at_exit } => self.lost.push((object, site.clone(), at_exit)),
            Event::GaveUp(site) => _ = self.failures.insert(site.span),
            Event::LeftBehind(object, site) => self.left.push((object, site.clone())),
            Event::Free(free) => self.freed.extend(free.pointer.value.as_pointer().map(|it| it.object)),
            Event::RunEnds => {
                let is_on_failure = |site: &Site| self.failures.iter().any(|it| it.contains(site.visible().span));
                self.lost.retain(|(_, site, _)| !is_on_failure(site));
                let left = self.left.drain(..).filter(|(id, _)| self.freed.contains(id));
                self.lost.extend(left.map(|(id, site)| (id, site, false)));
                return self
                    .lost
                    .iter()
                    .filter_map(|(id, site, at_exit)| self.judge(*id, site, *at_exit, context))
                    .collect();
            }
            _ => {}
        }
        Vec::new()
    }
}

impl Leaks {
    /// Whether it is dropped unused as soon as it is made, or for a second try, under a test that we could not follow.
    /// That may have been one of its status.
    fn may_have_failed(&self, id: ObjectId, context: &Context) -> bool {
        let (usage, origin) = (context.usage(id), context.object(id).origin.as_ref());
        let made = self.latest.iter().flatten().find(|(span, _)| origin.is_some_and(|it| it.span == *span));
        made.is_some_and(|(_, tests)| context.is_in_doubt_since(*tests)) && !(usage.written || usage.transferred)
    }

    fn judge(&self, id: ObjectId, site: &Site, at_exit: bool, context: &Context) -> Option<Report> {
        let (unit, object) = (context.unit(), context.object(id));
        let blame = allocation(object, site, self.droppers.get(&id).copied())?;
        // A function of a program is judged in the run from its `main`, which knows what comes after it.
        if !unit.project().defines_main(unit.root()) || (self.outlived.contains(&id) && !at_exit) {
            return report(object, blame, site);
        }
        context.entry().is_main.then(|| leak_at_exit::report(object, blame))?
    }
}

/// Whether it is lost to its own allocation, which is made again under a test of a value that we lost track of.
fn may_allocate_once(object: &Object, lost: &Site, context: &Context) -> bool {
    object.origin.as_ref().is_some_and(|origin| lost.span.contains(origin.span))
        && (context.is_under_lost_flag() || lost.calls().take(2).any(|call| context.is_in_doubt_within(call)))
}

pub(super) const SYMPTOM: &str = "memory fills up, until an allocation fails with `cudaErrorMemoryAllocation`";

/// The words for what is lost: its noun, how it is made and how it is released.
pub(crate) fn words(allocator: Allocator, memory: &'static str) -> [&'static str; 3] {
    match allocator {
        Allocator::Handle(kind) => [kind.noun(), "created", "destroyed"],
        _ => [memory, "allocated", "freed"],
    }
}

fn report(object: &Object, blame: Blame, site: &Site) -> Option<Report> {
    let [noun, made, released] = words(object.allocator?, memory(object.space));
    let (label, help) = match object.handle_kind() {
        Some(_) => {
            ("the last copy of it is lost here", "destroy it before its variable is overwritten or goes out of scope")
        }
        None => {
            ("the last pointer to it is lost here", "free it before the pointer is overwritten or goes out of scope")
        }
    };
    Finding::new(
        Rule::Leak,
        blame,
        format!("this {noun} is never {released}, and the program goes on without it"),
        format!("{made} here"),
    )
    .related(site, label)
    .explain(SYMPTOM, help)
}

/// The allocation as it is written in the function that loses it: a helper that hands it out is innocent.
/// The `dropper` did not hand it out.
fn allocation(object: &Object, lost: &Site, dropper: Option<FunctionId>) -> Option<Blame> {
    Some(Blame::climb(object.origin.as_ref()?, |call| {
        let hands_out = !call.callee.is_method && call.callee.allocates_for_caller && Some(call.callee.id) != dropper;
        (!lost.is_within(call) && hands_out).then_some(call.site.span)
    }))
}
