//! Normalised tokens, and what looking ahead among them tells: where a statement ends, and whatever only names
//! can settle.
//!
//! Places are indices of lexemes, and `at..end` is half open. No choice is made by trying and going back.

mod ambiguity;
mod angles;
mod macros;
mod path;
mod specifiers;
mod statements;

pub use ambiguity::AsType;
pub use angles::Place;
pub use macros::{MacroUse, holds_statements};
pub use path::PathPlace;
pub use specifiers::{Base, Keywords, Specifiers, Tag, Words};

use crate::error::{NESTING, ParseError, Result};
use crate::kind::{Kind, Marks};
use crate::lexeme::{Lexeme, normalise};
use crate::names::{Names, Role};
use crate::{Unparsed, spans};
use cuda_lint_preprocess::{Span, Symbol, Token};
use std::ops::Range;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Namespace,
    Record(Symbol),
    Block,
    Parameter,
    /// A type alone, with no name.
    TypeId,
}

pub struct Code<'a> {
    pub tokens: &'a [Token],
    lexemes: Vec<Lexeme>,
    pub names: Names,
    /// Template arguments were given up on, which explains any error that follows.
    pub angles_too_deep: bool,
    /// What was passed over, though it holds code.
    pub unparsed: Vec<Unparsed>,
}

impl<'a> Code<'a> {
    pub fn new(tokens: &'a [Token], names: Names) -> Self {
        Self { tokens, lexemes: normalise(tokens), names, angles_too_deep: false, unparsed: Vec::new() }
    }

    /// The place of `Kind::End`.
    pub fn last(&self) -> usize {
        self.lexemes.len() - 1
    }

    pub fn kind(&self, at: usize) -> Kind {
        self.lexemes.get(at).map_or(Kind::End, |lexeme| lexeme.kind)
    }

    pub fn kind_before(&self, at: usize) -> Kind {
        self.kind(at.wrapping_sub(1))
    }

    pub fn token_index(&self, at: usize) -> usize {
        self.lexemes.get(at).map_or(self.tokens.len(), |lexeme| lexeme.token as usize)
    }

    /// The last token stands in for the end.
    pub fn token(&self, at: usize) -> &'a Token {
        &self.tokens[self.token_index(at).min(self.tokens.len() - 1)]
    }

    pub fn text(&self, at: usize) -> Symbol {
        self.token(at).text
    }

    pub fn is_word(&self, at: usize, word: &str) -> bool {
        self.kind(at) == Kind::Name && self.text(at) == word
    }

    pub fn role(&self, at: usize) -> Role {
        if self.kind(at) == Kind::Name { self.names.role(self.text(at)) } else { Role::Unknown }
    }

    /// The bytes between this lexeme and the next, unless a macro hides them.
    fn gap_after(&self, at: usize) -> Option<u32> {
        self.token(at + 1).span.start.checked_sub(self.token(at).span.end)
    }

    /// The partner of an opening bracket.
    pub fn close(&self, open: usize) -> usize {
        self.lexemes[open].partner as usize
    }

    /// The partner of the bracket that must stand here.
    pub fn group(&self, open: usize, kind: Kind) -> Result<usize> {
        self.expect(open, kind).map(|_| self.close(open))
    }

    /// The place after the lexeme that must stand here.
    pub fn expect(&self, at: usize, kind: Kind) -> Result<usize> {
        if self.kind(at) == kind { Ok(at + 1) } else { Err(self.error(at)) }
    }

    pub fn expect_end(&self, at: usize, end: usize) -> Result<()> {
        if at == end { Ok(()) } else { Err(self.error(at)) }
    }

    /// The place after a lexeme or a bracketed group of this kind, if one stands here.
    pub fn optional(&self, at: usize, kind: Kind) -> usize {
        if self.kind(at) == kind { self.after(at) } else { at }
    }

    /// The place after a lexeme, or after the group that it opens.
    pub fn after(&self, at: usize) -> usize {
        if self.kind(at).opens() { self.close(at) + 1 } else { at + 1 }
    }

    /// The places outside brackets.
    pub fn top_level(&self, at: usize, end: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| Some(self.after(at))).take_while(move |&at| at < end)
    }

    pub fn find(&self, at: usize, end: usize, kind: Kind) -> Option<usize> {
        self.top_level(at, end).find(|&at| self.kind(at) == kind)
    }

    /// The first wanted place outside brackets and template arguments, or else the end of the range or group.
    pub fn seek(&mut self, mut at: usize, end: usize, place: Place, wanted: impl Fn(Kind) -> bool) -> usize {
        while at < end && !wanted(self.kind(at)) && !self.kind(at).closes() {
            let mut may_open =
                self.kind(at) == Kind::Less && matches!(self.kind_before(at), Kind::Name | Kind::NamedCast);
            // A lambda's template parameters.
            if self.kind(at) == Kind::LBracket
                && self.kind(self.after(at)) == Kind::Less
                && self.is_operand_position(at)
            {
                (at, may_open) = (self.after(at), true);
            }
            at = if may_open && let Some(close) = self.angle_close(at, place) { close + 1 } else { self.after(at) };
        }
        at.min(end)
    }

    fn is_operand_position(&self, at: usize) -> bool {
        matches!(self.kind_before(at), Kind::Assign | Kind::Comma | Kind::LParen | Kind::LBrace | Kind::Return)
    }

    /// The marks outside brackets, up to and including those in front of `end`.
    pub fn marks(&self, at: usize, end: usize) -> Marks {
        self.top_level(at, end.min(self.last()) + 1).map(|at| self.lexemes[at].marks).collect()
    }

    /// The tokens that normalising removed in front of a lexeme.
    pub fn removed_before(&self, at: usize) -> Range<usize> {
        let end = self.token_index(at);
        at.checked_sub(1).map_or(0, |before| self.token_index(before) + 1).min(end)..end
    }

    pub fn token_range(&self, at: usize, end: usize) -> Range<usize> {
        let first = self.token_index(at).min(self.tokens.len() - 1);
        first..(self.token_index(end.saturating_sub(1)) + 1).clamp(first + 1, self.tokens.len())
    }

    pub fn span(&self, at: usize, end: usize) -> Span {
        let span = spans::of(self.tokens, self.token_range(at, end));
        Span { exact: span.exact && self.kind_before(end) != Kind::HalfShift, ..span }
    }

    pub fn error(&self, at: usize) -> ParseError {
        if self.angles_too_deep { NESTING.exceeded() } else { ParseError::Syntax(self.token(at).span) }
    }

    pub fn marks_before(&self, at: usize) -> Marks {
        self.lexemes.get(at).map_or(Marks::empty(), |lexeme| lexeme.marks)
    }

    pub fn declare(&mut self, name: Symbol, role: Role, context: Context) {
        match context {
            Context::Block | Context::Parameter => self.names.declare_local(name, role),
            _ => self.names.declare(name, role),
        }
    }

    /// Whether the braces here hold more than about 256 numbers would.
    pub fn is_long_list(&self, open: usize) -> bool {
        self.close(open) - open > 513
    }

    /// Whether they hold a long list of plain literals.
    pub fn is_data(&self, open: usize) -> bool {
        let plain = |kind: Kind| {
            kind.is_literal() || matches!(kind, Kind::Comma | Kind::LBrace | Kind::RBrace | Kind::Minus | Kind::Plus)
        };
        self.is_long_list(open) && self.lexemes[open..self.close(open)].iter().all(|lexeme| plain(lexeme.kind))
    }

    /// The place after a `requires` clause, if one stands here.
    pub fn skip_requires(&mut self, mut at: usize) -> usize {
        if !self.is_word(at, "requires") {
            return at;
        }
        loop {
            at = self.optional(at + 1, Kind::Not);
            at = if self.is_word(at, "requires") {
                self.optional(self.optional(at + 1, Kind::LParen), Kind::LBrace)
            } else {
                self.scan_path(at, Place::Type).map_or(self.after(at), |path| path.end)
            };
            if !matches!(self.kind(at), Kind::AndAnd | Kind::Binary(_)) {
                return at.min(self.last());
            }
        }
    }
}
