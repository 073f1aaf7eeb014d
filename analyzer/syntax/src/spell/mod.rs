//! Spells a declaration or a statement so that the grammar, which knows no names, has one reading of it.
//!
//! A type with its specifiers is `auto`, a declared name is `n`, and a value is `0`; a name's qualifiers and template
//! arguments are part of its word. Blocks are emptied, to become pieces of their own. So
//! `for (std::size_t i = 0; i < v.size(); ++i) f(i);` is `for ( auto n = 0 ; 0 <= 0 . n ( ) ; * 0 ) {}`.
//!
//! Each method starts at a lexeme, and returns the place after what it spelt. Whether that is C++ is the grammar's to say.

mod declaration;
mod expression;
mod statement;

use crate::code::{Code, Place};
use crate::error::{NESTING, PIECE_SIZE, Result};
use crate::grammar;
use crate::kind::Kind;
use crate::piece::{Meaning, Piece, Word};

pub struct Speller<'c, 'a> {
    code: &'c mut Code<'a>,
    text: String,
    words: Vec<Word>,
    depth: usize,
}

impl<'c, 'a> Speller<'c, 'a> {
    /// `depth` is the nesting around the piece.
    pub fn new(code: &'c mut Code<'a>, at: usize, depth: usize) -> Self {
        let mut speller = Self { code, text: String::with_capacity(128), words: Vec::with_capacity(24), depth };
        speller.insert("{", at);
        speller
    }

    pub fn parse(mut self, end: usize) -> Result<Piece> {
        self.insert("}", end);
        PIECE_SIZE.check(self.words.len())?;
        let tree = grammar::parse(&self.text).ok_or_else(|| self.code.error(self.words[0].start))?;
        Ok(Piece { words: self.words, tree })
    }

    fn kind(&self, at: usize) -> Kind {
        self.code.kind(at)
    }

    fn word(&mut self, spelling: &str, start: usize, end: usize, meaning: Meaning) -> usize {
        self.text.push_str(spelling);
        self.text.push(' ');
        self.words.push(Word { start, end, meaning });
        end
    }

    /// Spells one lexeme.
    fn token(&mut self, spelling: &str, at: usize) -> usize {
        self.word(spelling, at, at + 1, Meaning::Token)
    }

    /// Adds a word that the code lacks.
    fn insert(&mut self, spelling: &str, at: usize) -> usize {
        self.word(spelling, at, at, Meaning::Token)
    }

    /// Spells the lexeme that must stand here.
    fn expect(&mut self, spelling: &str, at: usize, kind: Kind) -> Result<usize> {
        self.code.expect(at, kind).map(|_| self.token(spelling, at))
    }

    /// Runs `spell` one level deeper. All recursion goes through here.
    fn nested<T>(&mut self, spell: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        NESTING.check(self.depth + 1)?;
        self.depth += 1;
        let result = spell(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, spell: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.code.names.enter();
        let result = spell(self);
        self.code.names.leave(outer);
        result
    }

    /// Spells the brackets that open here, around what `inside` makes of the range between them.
    fn group(&mut self, open: usize, inside: impl FnOnce(&mut Self, usize, usize) -> Result<usize>) -> Result<usize> {
        let brackets = match self.kind(open) {
            Kind::LParen | Kind::LaunchOpen => ["(", ")"],
            Kind::LBracket => ["[", "]"],
            Kind::LBrace => ["{", "}"],
            _ => return Err(self.code.error(open)),
        };
        self.enclosed(brackets, open, inside)
    }

    fn enclosed(
        &mut self,
        [opener, closer]: [&str; 2],
        open: usize,
        inside: impl FnOnce(&mut Self, usize, usize) -> Result<usize>,
    ) -> Result<usize> {
        let close = self.code.close(open);
        self.token(opener, open);
        let stop = self.nested(|s| inside(s, open + 1, close))?;
        self.code.expect_end(stop, close).map(|()| self.token(closer, close))
    }

    /// Spells each part between commas.
    fn separated(
        &mut self,
        mut at: usize,
        end: usize,
        place: Place,
        mut part: impl FnMut(&mut Self, usize, usize) -> Result<usize>,
    ) -> Result<usize> {
        while at < end {
            let comma = self.code.seek(at, end, place, |kind| kind == Kind::Comma);
            let stop = part(self, at, comma)?;
            self.code.expect_end(stop, comma)?;
            // The last may be followed by one.
            if comma + 1 < end {
                self.expect(",", comma, Kind::Comma)?;
            }
            at = comma + 1;
        }
        Ok(end)
    }

    /// Spells a name with its qualifiers and template arguments.
    fn name(&mut self, spelling: &str, at: usize, place: Place) -> Result<usize> {
        let path = self.code.expect_path(at, place)?;
        Ok(self.word(spelling, at, path.end, Meaning::Name))
    }
}
