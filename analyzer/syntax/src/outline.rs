//! A file's declarations.

use crate::{ParseError, ast::Item, lower};
use cuda_lint_preprocess::{Span, Symbol, Token};
use std::ops::Range;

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

/// One declaration of a file, a namespace or a class, with its extent.
#[derive(Debug)]
pub struct Declaration {
    /// With the qualifiers and attributes in front.
    pub tokens: Range<usize>,
    /// Empty for a scope, for what did not parse, and for what is no [`Item`], such as a class without its body.
    pub items: Vec<Item>,
    /// It is a namespace or an `extern "C" { … }`.
    pub is_scope: bool,
    /// Those of the scope, or of the classes that it defines.
    pub inner: Vec<Declaration>,
}

/// As [`outline`], for a caller that cuts the tokens apart.
pub fn declarations(tokens: &[Token]) -> Vec<Declaration> {
    lower::declarations(tokens)
}
