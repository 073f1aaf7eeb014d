//! Stepping through a body. What depends on where the code runs is left to a [`Side`].

pub(crate) mod access;
mod arithmetic;
pub(crate) mod calls;
pub(crate) mod control;
mod frame;
pub(crate) mod globals;
mod instructions;
pub(crate) mod library;
mod loops;
pub(crate) mod pointers;
mod ratios;
mod selection;
mod side;
pub(crate) mod unseen;

pub(crate) use frame::{Invocation, Passed, run};
pub(crate) use side::{Access, AccessKind, Side};
