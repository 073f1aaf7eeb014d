//! Why code was not parsed, and the limits on what is.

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

pub(crate) type Result<T> = std::result::Result<T, ParseError>;

pub(crate) struct Limit {
    what: &'static str,
    limit: usize,
}

pub(crate) const NESTING: Limit = Limit { what: "levels of nesting", limit: 256 };
/// Bounds the height of every tree, and with it the stack of code that walks or drops one.
pub(crate) const CHAIN: Limit = Limit { what: "chained operators or `else if` arms", limit: 2_500 };
pub(crate) const PIECE_SIZE: Limit = Limit { what: "tokens in one expression", limit: 50_000 };
pub(crate) const FUNCTION_SIZE: Limit = Limit { what: "tokens in one function", limit: 1_000_000 };
/// Each may have looked ahead to the end of the file.
pub(crate) const BAD_DECLARATIONS: Limit = Limit { what: "declarations that do not parse", limit: 200 };
pub(crate) const BAD_STATEMENTS: Limit = Limit { what: "statements that do not parse", limit: 1_000 };

impl Limit {
    pub fn check(&self, count: usize) -> Result<()> {
        if count > self.limit { Err(self.exceeded()) } else { Ok(()) }
    }

    pub fn exceeded(&self) -> ParseError {
        ParseError::Limit { what: self.what, limit: self.limit }
    }
}
