//! The memory model: objects, and their contents along one path.

pub(crate) mod bytes;
pub(crate) mod cells;
pub(crate) mod choice;
mod contents;
pub(crate) mod join;
mod object;
mod usage;
mod world;

pub use contents::Freed;
pub(crate) use contents::{Cell, Contents, Fill, Life, Region};
pub(crate) use object::Found;
pub use object::{Object, ObjectId, Tensor};
pub use usage::Usage;
pub(crate) use world::World;
