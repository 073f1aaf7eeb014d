//! Tokens in, our own syntax tree out.
//!
//! tree-sitter-cpp parses, but it cannot be told which names are types or templates. So the tokens are normalised
//! (`lexeme`) and cut into declarations and statements (`code`). Each such piece is spelt so that it has one reading
//! (`spell`), by the names in scope (`names`). The grammar parses it (`grammar`), and its tree becomes ours (`lower`).

pub mod ast;
mod body;
mod code;
mod error;
mod grammar;
mod kind;
mod lexeme;
mod literal;
mod lower;
mod names;
mod outline;
mod piece;
mod scan;
mod spans;
mod spell;

pub use body::Body;
pub use error::ParseError;
pub use outline::{Declaration, Outline, Unparsed, declarations, outline};
pub use scan::launches;
