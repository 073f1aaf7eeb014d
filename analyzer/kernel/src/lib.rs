//! Runs the threads of a block side by side, to find faults that have a witness.
//!
//! A [`Simulator`] plans a few runs for each [`Launch`]. A run (`machine`) interprets the kernel for all
//! threads of one block, checks each access against its object (`bounds`), and logs the shared accesses and
//! barriers (`trace`), which `races` then searches. `docs/kernel-analysis.md` has the whole picture.

mod arithmetic;
mod bounds;
mod calls;
mod construct;
mod control;
mod expr;
mod fault;
mod graph;
mod groups;
mod intrinsics;
mod lanes;
mod launch;
mod loops;
mod machine;
mod mask;
mod memory;
mod races;
mod reals;
mod simulator;
mod survey;
mod trace;
mod value;
mod warp;

pub use fault::{
    Action, Assumed, Coordinates, Fault, MaskFault, Outcome, Overrun, Race, RaceKind, Shortfall, Storage, Use,
};
pub use launch::{Buffer, Input, Launch, Number, Pick};
pub use simulator::{Simulator, launch_bound};
