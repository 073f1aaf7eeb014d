//! Each check watches a run, keeps what it needs, and gives its faults at the end. None changes the state.

mod alignment;
mod bounds;
pub mod copies;
mod coverage;
mod dependency;
pub mod global;
mod guesses;
mod masks;
mod overflow;
mod races;
pub mod rounds;
mod subscripts;
mod tiles;
mod trace;
mod unset;

pub use overflow::of_lesser;
pub use races::Candidate;
pub use unset::Reading;

use crate::fault::{Action, Fault};
use crate::state::State;
use crate::values::{ObjectId, Space, Value};
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::Span;

#[derive(Default)]
pub struct Checks {
    pub alignment: alignment::Alignment,
    pub bounds: bounds::Bounds,
    pub copies: copies::Copies,
    pub coverage: coverage::Coverage,
    pub dependency: dependency::Dependency,
    pub global: global::Global,
    pub overflow: overflow::Overflow,
    pub masks: masks::Masks,
    pub guesses: guesses::Guesses,
    pub rounds: rounds::Rounds,
    pub subscripts: subscripts::Subscripts,
    pub tiles: tiles::Tiles,
    pub trace: trace::Trace,
    pub unset: unset::Unset,
    /// The kernel has a loop or an assertion, so one test of an index need not tell how far its work goes.
    pub is_winding: bool,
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

/// A fault, and what else it must show with to be more than an accident of the values that were picked.
#[derive(Clone)]
pub struct Suspect {
    pub fault: Fault,
    pub doubt: Option<Doubt>,
}

/// The fault must also show when all inputs but these are as small as they can be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// These keep their values.
    Keeping(Inputs),
    /// These get round ones, large and small.
    Varying(Inputs),
    /// None shrinks, and these are rounded up: the code may take them to be even.
    Rounding(Inputs),
}

impl Checks {
    #[inline]
    pub fn access(&mut self, state: &State, access: &Access) {
        let (space, size) = (access.object.space, state.memory[access.object].size);
        self.sized_accesses += u32::from(size.is_some());
        if space.is_shared() {
            self.shared_accesses += 1;
            self.trace.log(state, access);
            if self.global.accumulates && access.action == Action::Write {
                self.trace.update(state, access);
            }
            self.guesses.access(access);
            self.unset.sum_up(state, access);
            self.copies.access(state, access, &self.trace);
        } else if space.is_global() {
            self.coverage.has_stored |= access.action != Action::Read;
            self.overflow.access(state, access.place, access.span);
            self.tiles.access(state, access);
            self.subscripts.access(state, access, &self.tiles);
            self.global.access(state, access, &self.trace);
            self.unset.reach(state, access);
            self.dependency.access(state, access);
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
    pub fn finish(&mut self, state: &State, may_stride: bool) -> (Vec<Suspect>, Vec<Candidate>) {
        let races = races::search(state, &self.trace, self.guesses.is_contradicted);
        let shortfall = self.coverage.found.or(self.tiles.shortfall(state, self.is_winding));
        let shortfall = shortfall.or(self.coverage.short_row().filter(|_| !self.is_winding));
        let shortfall = shortfall.filter(|_| !may_stride);
        let on_picks =
            (self.subscripts.overrun(&self.tiles).into_iter().chain(self.tiles.overruns()).map(Fault::Overrun))
                .chain(shortfall.map(Fault::Shortfall))
                .chain(self.coverage.wrong_block.take())
                .chain(self.global.finish(state).map(Fault::GlobalRace))
                .chain(self.copies.found.drain(..).map(Fault::CopyRace))
                .chain(self.rounds.found.drain(..).map(Fault::Stride))
                .chain(self.unset.found.drain(..));
        let faults = (on_picks.filter(|_| !self.guesses.is_contradicted))
            .chain(self.overflow.finish().map(Fault::Overflow))
            .chain(self.masks.finish())
            .chain(self.dependency.found.take().map(Fault::EarlyAccess))
            .chain(self.trace.collisions.drain(..).map(Fault::Race));
        let bounds = self.bounds.found.drain(..).filter(|(_, doubt)| doubt.is_none() || !self.guesses.is_contradicted);
        let bounds = bounds.map(|(overrun, doubt)| Suspect { fault: Fault::Overrun(overrun), doubt });
        let misaligned = self.alignment.found.drain(..).filter(|_| !self.guesses.is_contradicted);
        let misaligned = misaligned.map(|(access, doubt)| Suspect { fault: Fault::Misaligned(access), doubt });
        (
            bounds
                .chain(misaligned)
                .chain(faults.map(|fault| {
                    let is_picked = matches!(&fault, Fault::GlobalRace(race) if race.assumed.inputs != 0);
                    Suspect { fault, doubt: is_picked.then_some(Doubt::Rounding(Inputs::MAX)) }
                }))
                .collect(),
            races,
        )
    }
}
