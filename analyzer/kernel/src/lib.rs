//! Runs the threads of a block side by side, to find faults that have a witness.

mod launch;

pub use launch::{Buffer, Input, Launch, Number};
