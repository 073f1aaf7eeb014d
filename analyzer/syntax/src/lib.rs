//! Tokens in, our own syntax tree out.

pub mod ast;
mod body;
mod error;
mod outline;

pub use body::Body;
pub use error::ParseError;
pub use outline::{Outline, Unparsed, outline};
