//! Names, types, layout and constants.
//!
//! A [`Project`] parses files on demand and is shared between threads. A [`Unit`] is one file's view
//! of it, and answers every question about names and types. What it cannot work out is unknown.

mod clang;
mod constant;
mod constness;
mod deduce;
mod definitions;
mod entity;
mod entries;
mod layout;
mod lookup;

mod overload;
mod project;
mod qualified;
mod records;
mod resolve;
mod scope;
mod types;
mod unit;
mod virtuals;
mod walk;

pub use clang::Clang;
pub use constant::fold;
pub use entity::{Arg, Callable, Entity, Global, Instance, LocalId, Template};
pub use layout::{Field, Layout};
pub use overload::{Argument, Selection};
pub use project::{ParsedFile, Parses, Project};
pub use records::RecordInfo;
pub use scope::Scope;
pub use types::{RecordId, Type, TypeKind};
pub use unit::Unit;
pub use virtuals::MAX_FILES_OF_BASE;
pub use walk::{fills_list, has_initial_value, may_jump, visit_expr, visit_functions, visit_names, visit_stmt};
