//! A file's declarations.

use crate::{ParseError, ast::Item};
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

pub fn outline(_tokens: Vec<Token>) -> Outline {
    todo!()
}
