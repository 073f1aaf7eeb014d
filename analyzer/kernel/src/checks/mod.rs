//! Each check watches a run, keeps what it needs, and gives its faults at the end. None changes the state.

mod bounds;
mod coverage;
mod guesses;
mod masks;
mod overflow;
mod races;
mod trace;

pub use races::Candidate;

use crate::fault::{Action, Fault};
use crate::state::State;
use crate::values::{ObjectId, Space, Taint, Value};
use cuda_lint_preprocess::Span;

#[derive(Default)]
pub struct Checks {
    pub bounds: bounds::Bounds,
    pub coverage: coverage::Coverage,
    pub overflow: overflow::Overflow,
    pub masks: masks::Masks,
    pub guesses: guesses::Guesses,
    pub trace: trace::Trace,
    pub shared_accesses: u32,
    /// How many accesses have been compared with their object's size.
    pub sized_accesses: u32,
}

/// What the active threads do with a place.
pub struct Access<'v> {
    pub object: ObjectId,
    pub place: &'v Value,
    pub action: Action,
    pub stored: Option<&'v Value>,
    pub is_volatile: bool,
    pub span: Span,
}

impl Checks {
    #[inline]
    pub fn access(&mut self, state: &State, access: &Access) {
        let (space, size) = (access.object.space, state.memory[access.object].size);
        self.sized_accesses += u32::from(size.is_some());
        if space.is_shared() {
            self.shared_accesses += 1;
            self.trace.log(state, access);
            self.guesses.access(access);
        }
        if access.place.taint.contains(Taint::NARROW) && matches!(space, Space::Buffer | Space::Unsized) {
            self.overflow.access(state, access);
        }
        match size {
            Some(size) if let Some(thread) = bounds::thread_outside(state, access, size) => {
                self.guesses.leaves_array(space, access.place.taint);
                self.bounds.overrun(state, access, size, thread);
            }
            Some(size) if space == Space::Buffer => self.coverage.access(state, access, size),
            _ => {}
        }
    }

    /// `may_stride` if the kernel may loop over what its grid leaves out.
    pub fn finish(self, state: &State, may_stride: bool) -> (Vec<Fault>, Vec<Candidate>) {
        let races = races::search(state, &self.trace, self.guesses.is_contradicted);
        let faults = (self.bounds.found.into_iter().map(Fault::Overrun))
            .chain(self.coverage.found.filter(|_| !may_stride).map(Fault::Shortfall))
            .chain(self.overflow.found)
            .chain(self.masks.finish())
            .chain(self.trace.collisions.into_iter().map(Fault::Race));
        (faults.collect(), races)
    }
}
