//! Spells statements, with `{}` for each that they hold.

use super::Speller;
use crate::code::{Context, Place};
use crate::error::{CHAIN, Result};
use crate::kind::Kind;
use crate::piece::Meaning;

impl Speller<'_, '_> {
    /// A label is a statement of its own.
    pub fn statement(&mut self, at: usize, end: usize) -> Result<usize> {
        match self.kind(at) {
            Kind::If => self.scoped(|s| s.if_chain(at, end)),
            Kind::For => self.scoped(|s| {
                s.token("for", at);
                s.code.expect(at + 1, Kind::LParen)?;
                let after = s.group(at + 1, Self::for_head)?;
                s.substatement(after, end)
            }),
            kind @ (Kind::While | Kind::Switch) => self.scoped(|s| {
                s.token(if kind == Kind::While { "while" } else { "switch" }, at);
                let after = s.condition(at + 1)?;
                s.substatement(after, end)
            }),
            Kind::Do => {
                self.token("do", at);
                let after = self.substatement(at + 1, end)?;
                let open = self.expect("while", after, Kind::While)?;
                self.code.expect(open, Kind::LParen)?;
                let after = self.group(open, Self::do_test)?;
                Ok(self.lenient_end(after, end))
            }
            Kind::Try => self.try_block(at, at + 1),
            _ if let Some(after) = self.code.label_end(at, end) => self.label(at, after - 1),
            Kind::Break | Kind::Continue => {
                self.token(if self.kind(at) == Kind::Break { "break" } else { "continue" }, at);
                Ok(self.lenient_end(at + 1, end))
            }
            Kind::Goto => {
                self.token("goto", at);
                self.expect("n", at + 1, Kind::Name).map(|after| self.lenient_end(after, end))
            }
            _ => self.simple_statement(at, self.code.simple_statement_end(at, end), end),
        }
    }

    /// Where a missing `;` leaves no doubt.
    fn lenient_end(&mut self, at: usize, end: usize) -> usize {
        self.word(";", at, self.code.optional(at, Kind::Semi).min(end).max(at), Meaning::Token)
    }

    fn substatement(&mut self, at: usize, end: usize) -> Result<usize> {
        let stop = self.code.substatement_end(at, end)?;
        Ok(self.word("{}", at, stop, Meaning::Statements))
    }

    fn block(&mut self, open: usize) -> Result<usize> {
        let close = self.code.group(open, Kind::LBrace)?;
        Ok(self.word("{}", open, close + 1, Meaning::Statements))
    }

    fn simple_statement(&mut self, at: usize, semi: usize, end: usize) -> Result<usize> {
        let stop = match self.kind(at) {
            Kind::Using | Kind::Namespace => return self.using(at, semi),
            Kind::StaticAssert if self.kind(semi) == Kind::Semi => {
                return Ok(self.word(";", at, semi + 1, Meaning::Token));
            }
            Kind::Asm => self.asm(at, semi)?,
            Kind::Return => {
                self.token("return", at);
                self.expression(at + 1, semi)?
            }
            _ if self.code.is_declaration(at, semi, Place::Type) => {
                let specifiers = self.code.specifiers(at, semi, Context::Block)?;
                match self.declarators(specifiers, semi, Context::Block)? {
                    (after, true) => return Ok(after),
                    (stop, false) => stop,
                }
            }
            _ => self.expression(at, semi)?,
        };
        self.code.expect_end(stop, semi)?;
        match self.kind(semi) {
            // A macro's argument needs none.
            Kind::Comma | Kind::RParen => Ok(self.insert(";", semi)),
            _ if semi >= end => Err(self.code.error(semi)),
            _ => self.expect(";", semi, Kind::Semi),
        }
    }

    fn label(&mut self, at: usize, colon: usize) -> Result<usize> {
        match self.kind(at) {
            Kind::Case => {
                self.token("case", at);
                match self.code.find(at, colon, Kind::Ellipsis) {
                    Some(_range) => self.word("0", at + 1, colon, Meaning::Unknown),
                    None => self.expression(at + 1, colon)?,
                }
            }
            Kind::Default => self.token("default", at),
            _ => self.token("n", at),
        };
        self.token(":", colon);
        Ok(self.insert(";", colon + 1))
    }

    fn if_chain(&mut self, mut at: usize, end: usize) -> Result<usize> {
        for arm in 0.. {
            CHAIN.check(arm)?;
            self.token("if", at);
            let keyword = self.code.optional(at + 1, Kind::Not);
            at = if self.kind(keyword) == Kind::Constexpr && self.kind(keyword + 1) == Kind::LBrace {
                // `if consteval`
                self.insert("(", at + 1);
                self.word("0", at + 1, keyword + 1, Meaning::Unknown);
                self.insert(")", keyword + 1)
            } else {
                self.condition(at + 1 + usize::from(self.code.is_constexpr_if(at)))?
            };
            at = self.substatement(at, end)?;
            if at >= end || self.kind(at) != Kind::Else {
                return Ok(at);
            }
            at = self.token("else", at);
            if self.kind(at) != Kind::If || !self.code.marks_before(at).is_empty() {
                break;
            }
        }
        self.substatement(at, end)
    }

    fn condition(&mut self, open: usize) -> Result<usize> {
        // A macro such as `unlikely(x)` may bring the parentheses.
        if self.kind(open) == Kind::Name {
            self.insert("(", open);
            let end = self.expression(open, self.code.optional(open + 1, Kind::LParen))?;
            return Ok(self.insert(")", end));
        }
        self.code.expect(open, Kind::LParen)?;
        self.group(open, |s, at, close| match s.code.find(at, close, Kind::Semi) {
            Some(semi) => s.simple_statement(at, semi, close).and_then(|at| s.test(at, close)),
            None => s.test(at, close),
        })
    }

    /// An expression, or the declaration of a variable.
    fn test(&mut self, at: usize, end: usize) -> Result<usize> {
        if !self.code.is_declaration(at, end, Place::Value) {
            return self.expression(at, end);
        }
        let specifiers = self.code.specifiers(at, end, Context::Block)?;
        Ok(self.declarators(specifiers, end, Context::Block)?.0)
    }

    fn do_test(&mut self, at: usize, end: usize) -> Result<usize> {
        if self.misreads_in_parentheses(at - 1) {
            return Ok(self.word("0", at - 1, end + 1, Meaning::Expression) - 1);
        }
        self.expression(at, end)
    }

    fn for_head(&mut self, mut at: usize, close: usize) -> Result<usize> {
        if let Some(semi) = self.code.find(at, close, Kind::Semi) {
            at = self.simple_statement(at, semi, close)?;
        }
        let Some(semi) = self.code.find(at, close, Kind::Semi) else {
            let colon = self.code.find(at, close, Kind::Colon).ok_or_else(|| self.code.error(at))?;
            let stop = self.variable(at, colon)?;
            self.expect(":", stop, Kind::Colon)?;
            return self.expression(colon + 1, close);
        };
        if at < semi && self.code.is_declaration(at, semi, Place::Value) {
            self.word("0", at, semi, Meaning::Condition);
        } else {
            self.expression(at, semi)?;
        }
        self.token(";", semi);
        self.expression(semi + 1, close)
    }

    /// A constructor's initialisers may stand between the keyword and the block.
    pub fn try_block(&mut self, keyword: usize, open: usize) -> Result<usize> {
        self.token("try", keyword);
        let mut at = self.block(open)?;
        while self.kind(at) == Kind::Catch {
            self.token("catch", at);
            self.code.expect(at + 1, Kind::LParen)?;
            at = self.parameters(at + 1)?;
            at = self.block(at)?;
        }
        Ok(at)
    }

    /// Constraints and clobbers are dropped, since macros may stand for them.
    fn asm(&mut self, start: usize, end: usize) -> Result<usize> {
        let open = self.code.find(start, end, Kind::LParen).ok_or_else(|| self.code.error(start))?;
        self.word("asm", start, open, Meaning::Token);
        self.group(open, |s, at, close| {
            let mut at = s.word("\"\"", at, s.string_end(at, close), Meaning::String);
            let mut section = 0;
            while at < close && section < 3 {
                match s.kind(at) {
                    kind @ (Kind::Colon | Kind::Scope) => {
                        for _ in 0..1 + usize::from(kind == Kind::Scope) {
                            s.insert(":", at);
                            section += 1;
                        }
                    }
                    Kind::LParen if section > 0 => {
                        if !s.text.ends_with(": ") {
                            s.insert(",", at);
                        }
                        s.insert("\"\"", at);
                        s.group(at, Self::expression)?;
                    }
                    _ => {}
                }
                at = s.code.after(at);
            }
            Ok(close)
        })
    }
}
