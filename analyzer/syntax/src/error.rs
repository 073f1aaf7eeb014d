//! Why code was not parsed.

use cuda_lint_preprocess::Span;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    /// Not C++ that we understand, at or just after this place.
    Syntax(Span),
    /// More than `limit` of `what`.
    Limit { what: &'static str, limit: usize },
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(_) => f.write_str("its syntax is not understood"),
            Self::Limit { what, limit } => write!(f, "it is over the limit of {limit} {what}"),
        }
    }
}

impl std::error::Error for ParseError {}
