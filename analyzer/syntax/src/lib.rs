//! Tokens in, our own syntax tree out.

pub mod ast;
mod body;

pub use body::Body;
