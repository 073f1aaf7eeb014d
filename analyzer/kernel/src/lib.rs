//! Runs the threads of a block side by side, to find faults that have a witness.
//!
//! A [`Simulator`] plans a few runs for each [`Launch`]. Each layer of a run uses only those before it:
//!
//! | module | job |
//! |---|---|
//! | `values` | a value for each thread, and what it rests on |
//! | `state` | the block: its shape, its active threads, its memory and its unknowns |
//! | `checks` | look at the state, and find faults |
//! | `run` | the loads, stores and barriers, which change the state and tell the checks |
//! | `library` | calls that have no body, and inline assembly |
//! | `code` | what a function's body says before it runs |
//! | `interpreter` | steps through bodies |
//!
//! `docs/kernel-analysis.md` has the whole picture.

mod checks;
mod choices;
mod code;
mod fault;
mod formulas;
mod gap;
mod interpreter;
mod launch;
mod library;
mod run;
mod simulator;
mod state;
mod values;

pub use choices::{Choices, Chosen, Found, Location, Root};
pub use code::StrideFlaw;
pub use fault::{
    Action, Assumed, Coordinates, CopyRace, CopyRaceKind, EarlyAccess, Fault, GlobalRace, GlobalRaceKind, MaskFault,
    Misaligned, Outcome, Overflow, OverflowKind, Overrun, Race, RaceKind, Shortfall, Storage, Stride, UnsetRead, Use,
};
pub use formulas::Formulas;
pub use gap::{Cause, Gap};
pub use launch::{Buffer, Input, Launch, Number, Pick};
pub use simulator::Simulator;
