//! The syntax tree. Names are unresolved, and parentheses and attributes are gone.

mod expr;
mod item;
mod stmt;
mod types;

pub use expr::*;
pub use item::*;
pub use stmt::*;
pub use types::*;
