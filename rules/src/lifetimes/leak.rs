//! `leak`, and when a loss is only `leak-at-exit`.

use crate::finding::{Blame, Finding, memory};
use crate::guidelines::leak_at_exit;
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Object, ObjectId, Site, Slice, Slices};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Leaks {
    /// Each allocation that no pointer is left to, and where. At the program's end, that is where `main` is.
    lost: Vec<(ObjectId, Site, bool)>,
    /// Those that the program has gone on to use the GPU without.
    outlived: FxHashSet<ObjectId>,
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
                (!dropped.contains(&id)).then(|| slices.update(|it: &mut Dropped| it.0.push(id)));
            }
            Event::GpuUsed if !dropped.is_empty() => {
                slices.update(|it: &mut Dropped| self.outlived.extend(it.0.drain(..)))
            }
            Event::Unreachable { object, site, .. } if may_allocate_once(context.object(object), site, context) => {}
            Event::Unreachable { object, site, at_exit } => self.lost.push((object, site.clone(), at_exit)),
            Event::RunEnds => {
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
    fn judge(&self, id: ObjectId, site: &Site, at_exit: bool, context: &Context) -> Option<Report> {
        let (unit, object) = (context.unit(), context.object(id));
        // A function of a program is judged in the run from its `main`, which knows what comes after it.
        if !unit.project().defines_main(unit.root()) || (self.outlived.contains(&id) && !at_exit) {
            return report(object, site);
        }
        context.entry().is_main.then(|| leak_at_exit::report(object, site))?
    }
}

/// Whether it is lost to its own allocation, which is made again under a test of a value that we lost track of.
fn may_allocate_once(object: &Object, lost: &Site, context: &Context) -> bool {
    object.origin.as_ref().is_some_and(|origin| lost.span.contains(origin.span))
        && lost.calls().take(2).any(|call| context.is_in_doubt_within(call))
}

fn report(object: &Object, site: &Site) -> Option<Report> {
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
        (!lost.is_within(call) && !call.callee.is_method && call.callee.allocates_for_caller).then_some(call.site.span)
    }))
}
