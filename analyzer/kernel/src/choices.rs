//! What a run chose where its launch left something open. With the launch, that is enough to make it again.

use crate::fault::{Coordinates, Fault};
use cuda_lint_numbers::Values;
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::Type;
use std::rc::Rc;

/// A fault, with the choices of the run that showed it.
#[derive(Clone, Debug)]
pub struct Found {
    pub fault: Fault,
    pub choices: Rc<Choices>,
}

#[derive(Clone, Debug)]
pub struct Choices {
    pub grid: Coordinates,
    pub block: Coordinates,
    /// The block that ran.
    pub block_index: Coordinates,
    /// Otherwise the run took the launch's guessed numbers as unknown.
    pub keeps_picks: bool,
    /// Of the launcher's inputs; see [`crate::Launch::with`].
    pub inputs: Values,
    /// The unknown integers that got a value, in order of their locations.
    pub values: Vec<Chosen>,
}

#[derive(Clone, Debug)]
pub struct Chosen {
    pub location: Location,
    pub ty: Type,
    pub value: i64,
}

/// Where an input lies when the kernel starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub root: Root,
    /// In bytes. The first is within the root, and each other is from the pointer that lies at the one before.
    pub offsets: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Argument(usize),
    /// A device or constant variable.
    Variable {
        namespace: Symbol,
        name: Symbol,
        ty: Type,
    },
}
