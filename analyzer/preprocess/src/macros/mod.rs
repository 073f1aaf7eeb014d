//! Macros: their definitions, the table of those in force, and their expansion.

mod definition;
mod expand;
mod substitute;
mod table;

pub(crate) use definition::Macro;
pub(crate) use expand::{Closed, Expander, Input, expand_all};
pub(crate) use table::Macros;

use crate::lexer::{Lexeme, Lexer};
use crate::{FileId, Span, Symbol, TokenKind};

/// A token on its way through expansion.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub text: Symbol,
    pub span: Span,
    pub kind: TokenKind,
    /// White space precedes it, which `#` keeps.
    pub spaced: bool,
    /// It was met within its own expansion, and is never expanded.
    pub painted: bool,
}

impl Item {
    pub fn new(text: Symbol, kind: TokenKind, span: Span) -> Self {
        Self { text, span, kind, spaced: false, painted: false }
    }

    #[inline]
    pub fn lexed(lexer: &Lexer, lexeme: Lexeme, file: FileId) -> Self {
        let span = Span { file, start: lexeme.start as u32, end: lexeme.end as u32, exact: true };
        Self { spaced: lexeme.spaced, ..Self::new(lexer.symbol(lexeme), lexeme.kind, span) }
    }

    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.text.as_str() == text
    }
}
