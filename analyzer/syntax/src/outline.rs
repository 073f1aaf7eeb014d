//! A file's declarations.

use crate::{ParseError, ast::Item, lower};
use cuda_lint_preprocess::{Span, Symbol, Token};

#[derive(Debug, Default)]
pub struct Outline {
    pub items: Vec<Item>,
    pub unparsed: Vec<Unparsed>,
}

/// A declaration that is missing from the items.
#[derive(Debug)]
pub struct Unparsed {
    pub span: Span,
    /// With repeats.
    pub identifiers: Vec<Symbol>,
    pub launches: usize,
    pub has_body: bool,
    pub reason: ParseError,
}

/// Parses a file's declarations. Function bodies wait for [`crate::Body::parse`].
pub fn outline(tokens: Vec<Token>) -> Outline {
    lower::file(&tokens)
}
