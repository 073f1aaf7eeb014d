//! Tokens in, our own syntax tree out.
//!
//! C++ cannot be parsed without knowing which names are types, and tree-sitter cannot be told. So the
//! tokens are normalised (`lexeme`) and cut into declarations and statements (`parser`), and whatever is
//! ambiguous is settled from the names seen so far (`names`). tree-sitter gets each expression and
//! declarator as a shape with one reading, and parses each distinct shape once (`grammar`).

pub mod ast;
mod body;
mod error;
mod grammar;
mod kind;
mod lexeme;
mod literal;
mod names;
mod outline;
mod parser;
mod scan;
mod spans;

pub use body::Body;
pub use error::ParseError;
pub use outline::{Outline, Unparsed, outline};
