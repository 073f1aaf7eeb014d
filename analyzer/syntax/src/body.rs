//! Function bodies, kept as tokens until someone needs their statements.

use crate::{ParseError, ast::Definition};
use cuda_lint_preprocess::{Span, Symbol, Token};

#[derive(Debug)]
pub struct Body {}

impl Body {
    pub fn span(&self) -> Span {
        todo!()
    }

    pub fn parse(&self) -> Result<&Definition, &ParseError> {
        todo!()
    }

    pub fn identifiers(&self) -> &[Symbol] {
        todo!()
    }

    pub fn callees(&self) -> &[Symbol] {
        todo!()
    }

    pub fn launches(&self) -> usize {
        todo!()
    }

    pub fn tokens(&self) -> &[Token] {
        todo!()
    }

    /// The statements that did not parse and became `Opaque`. Parses the body.
    pub fn opaque_statements(&self) -> &[Span] {
        todo!()
    }
}
