//! Cuts normalised tokens into declarations, statements and shapes, and builds the tree.
//!
//! Places are indices of lexemes, and `at..end` is half open. Every choice is made by looking ahead,
//! never by trying and going back, so the time is linear in the input.

mod ambiguity;
mod angles;
mod control;
mod declaration;
mod declarator;
mod expression;
mod function;
mod items;
mod lambda;
mod macros;
mod operand;
mod path;
mod record;
mod shape;
mod specifiers;
mod statement;
mod template;

use crate::body::Parsed;
use crate::error::{CHAIN, FUNCTION_SIZE, NESTING, ParseError, Result};
use crate::kind::{Kind, Marks};
use crate::lexeme::{Lexeme, normalise};
use crate::names::{Names, Role, Surroundings};
use crate::{Outline, Unparsed, spans};
use angles::Place;
use cuda_lint_preprocess::{Span, Symbol, Token};
use std::ops::Range;
use std::sync::Arc;

pub fn parse_file(tokens: &[Token]) -> Outline {
    let mut parser = Parser::new(tokens, Names::default());
    let mut items = Vec::new();
    parser.items(0, parser.last(), Context::Namespace, &mut items);
    parser.names.finish();
    Outline { items: tight(items), unparsed: parser.unparsed }
}

pub fn parse_body(tokens: &Arc<[Token]>, surroundings: &Surroundings) -> Result<Parsed> {
    FUNCTION_SIZE.check(tokens.len())?;
    let mut parser = Parser { body: Some(tokens), ..Parser::new(tokens, Names::within(surroundings)) };
    let definition = parser.definition(0, parser.last())?;
    Ok(Parsed { definition, opaque: parser.opaque })
}

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Namespace,
    Record(Symbol),
    Block,
    Parameter,
    /// A type alone, with no name.
    TypeId,
}

struct Parser<'a> {
    tokens: &'a [Token],
    /// The same tokens, if they are a function's body.
    body: Option<&'a Arc<[Token]>>,
    lexemes: Vec<Lexeme>,
    names: Names,
    depth: usize,
    /// The height of the tallest tree built at this depth.
    tallest: usize,
    /// Template arguments were given up on, which explains any error that follows.
    angles_too_deep: bool,
    /// How many declarations did not parse.
    failures: usize,
    unparsed: Vec<Unparsed>,
    opaque: Vec<Span>,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], names: Names) -> Self {
        let lexemes = normalise(tokens);
        Self {
            tokens,
            body: None,
            lexemes,
            names,
            depth: 0,
            tallest: 0,
            failures: 0,
            angles_too_deep: false,
            unparsed: Vec::new(),
            opaque: Vec::new(),
        }
    }

    /// The place of `Kind::End`.
    fn last(&self) -> usize {
        self.lexemes.len() - 1
    }

    fn kind(&self, at: usize) -> Kind {
        self.lexemes.get(at).map_or(Kind::End, |lexeme| lexeme.kind)
    }

    fn kind_before(&self, at: usize) -> Kind {
        self.kind(at.wrapping_sub(1))
    }

    fn token_index(&self, at: usize) -> usize {
        self.lexemes.get(at).map_or(self.tokens.len(), |lexeme| lexeme.token as usize)
    }

    /// The last token stands in for the end.
    fn token(&self, at: usize) -> &'a Token {
        &self.tokens[self.token_index(at).min(self.tokens.len() - 1)]
    }

    fn text(&self, at: usize) -> Symbol {
        self.token(at).text
    }

    fn is_word(&self, at: usize, word: &str) -> bool {
        self.kind(at) == Kind::Name && self.text(at) == word
    }

    fn role(&self, at: usize) -> Role {
        if self.kind(at) == Kind::Name { self.names.role(self.text(at)) } else { Role::Unknown }
    }

    /// The bytes between this lexeme and the next, unless a macro hides them.
    fn gap_after(&self, at: usize) -> Option<u32> {
        self.token(at + 1).span.start.checked_sub(self.token(at).span.end)
    }

    /// The partner of an opening bracket.
    fn close(&self, open: usize) -> usize {
        self.lexemes[open].partner as usize
    }

    /// The partner of the bracket that must stand here.
    fn group(&self, open: usize, kind: Kind) -> Result<usize> {
        self.expect(open, kind).map(|_| self.close(open))
    }

    /// The place after the lexeme that must stand here.
    fn expect(&self, at: usize, kind: Kind) -> Result<usize> {
        if self.kind(at) == kind { Ok(at + 1) } else { Err(self.error(at)) }
    }

    fn expect_end(&self, at: usize, end: usize) -> Result<()> {
        if at == end { Ok(()) } else { Err(self.error(at)) }
    }

    /// The place after a lexeme or a bracketed group of this kind, if one stands here.
    fn optional(&self, at: usize, kind: Kind) -> usize {
        if self.kind(at) == kind { self.after(at) } else { at }
    }

    /// The place after a lexeme, or after the group that it opens.
    fn after(&self, at: usize) -> usize {
        if self.kind(at).opens() { self.close(at) + 1 } else { at + 1 }
    }

    /// The places outside brackets.
    fn top_level(&self, at: usize, end: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| Some(self.after(at))).take_while(move |&at| at < end)
    }

    fn find(&self, at: usize, end: usize, kind: Kind) -> Option<usize> {
        self.top_level(at, end).find(|&at| self.kind(at) == kind)
    }

    /// The first wanted place outside brackets and template arguments, or else the end of the range or group.
    fn seek(&mut self, mut at: usize, end: usize, place: Place, wanted: impl Fn(Kind) -> bool) -> usize {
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

    /// Parses each part between commas. The last may be empty.
    fn separated<T>(
        &mut self,
        mut at: usize,
        end: usize,
        place: Place,
        mut part: impl FnMut(&mut Self, usize, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut parts = Vec::new();
        while at < end {
            let comma = self.seek(at, end, place, |kind| kind == Kind::Comma);
            parts.push(part(self, at, comma)?);
            at = comma + 1;
        }
        Ok(tight(parts))
    }

    /// The marks outside brackets, up to and including those in front of `end`.
    fn marks(&self, at: usize, end: usize) -> Marks {
        self.top_level(at, end.min(self.last()) + 1).map(|at| self.lexemes[at].marks).collect()
    }

    /// The tokens that normalising removed in front of a lexeme.
    fn removed_before(&self, at: usize) -> Range<usize> {
        let end = self.token_index(at);
        at.checked_sub(1).map_or(0, |before| self.token_index(before) + 1).min(end)..end
    }

    fn token_range(&self, at: usize, end: usize) -> Range<usize> {
        let first = self.token_index(at).min(self.tokens.len() - 1);
        first..(self.token_index(end.saturating_sub(1)) + 1).clamp(first + 1, self.tokens.len())
    }

    fn span(&self, at: usize, end: usize) -> Span {
        let span = spans::of(self.tokens, self.token_range(at, end));
        Span { exact: span.exact && self.kind_before(end) != Kind::HalfShift, ..span }
    }

    fn error(&self, at: usize) -> ParseError {
        if self.angles_too_deep { NESTING.exceeded() } else { ParseError::Syntax(self.token(at).span) }
    }

    /// Runs `parse` one level deeper. All recursion goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        NESTING.check(self.depth + 1)?;
        self.depth += 1;
        let beside = std::mem::take(&mut self.tallest);
        let result = parse(self);
        self.tallest = if result.is_ok() { self.tallest.max(beside) } else { beside };
        self.depth -= 1;
        result
    }

    /// Accounts for `levels` more on top of what was built at this depth.
    fn grow(&mut self, levels: usize) -> Result<()> {
        self.tallest += levels;
        CHAIN.check(self.tallest)
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.names.enter();
        let result = parse(self);
        self.names.leave(outer);
        result
    }

    fn declare(&mut self, name: Symbol, role: Role, context: Context) {
        match context {
            Context::Block | Context::Parameter => self.names.declare_local(name, role),
            _ => self.names.declare(name, role),
        }
    }
}

/// Every outline of a project is alive at once, so spare capacity adds up.
fn tight<T>(mut list: Vec<T>) -> Vec<T> {
    list.shrink_to_fit();
    list
}
