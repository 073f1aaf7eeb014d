//! The operands that are one word to the grammar.

use super::Lowering;
use super::expression::UNKNOWN;
use super::types::simple_path;
use crate::ast::{Expr, ExprKind};
use crate::error::Result;
use crate::kind::Kind;
use crate::literal;
use crate::names::Role;
use crate::piece::{Meaning, Node};
use cuda_lint_preprocess::{Symbol, Token};

impl Lowering<'_> {
    pub(super) fn word(&mut self, node: Node) -> Result<ExprKind> {
        let (at, end) = (node.start(), node.end());
        Ok(match (node.meaning(), self.kind(at)) {
            (Meaning::Name, _) => ExprKind::Name(self.path(at, end)?),
            (Meaning::String, _) => ExprKind::Str(self.string(at, end)),
            (Meaning::Expression, _) => self.whole_expression(at + 1, end - 1)?.kind,
            (Meaning::Statements, Kind::LParen) => ExprKind::Statements(Box::new(self.block(at + 1)?)),
            (Meaning::Statements, _) => self.statement_argument(at, end)?,
            (Meaning::Cases, _) => self.cases(at, end)?,
            (Meaning::Table, _) => self.list(node)?,
            (Meaning::Unknown, Kind::Generic) => ExprKind::Unknown(self.locals_among(at, end)),
            (Meaning::Unknown, _) => UNKNOWN,
            (_, Kind::Number) => literal::number(&self.code.text(at)).unwrap_or(UNKNOWN),
            (_, Kind::Char) => literal::character(&self.code.text(at)).unwrap_or(UNKNOWN),
            (_, Kind::True) => ExprKind::Bool(true),
            (_, Kind::False) => ExprKind::Bool(false),
            (_, Kind::Null) => ExprKind::Null,
            (_, Kind::This) if self.code.names.local(self.code.text(at)).is_some() => {
                ExprKind::Name(simple_path(self.code.text(at)))
            }
            (_, Kind::This) => ExprKind::This,
            (_, Kind::Sizeof) => ExprKind::SizeofPack(self.code.text(at + 3)),
            (_, Kind::Throw) if end == at + 1 => ExprKind::Throw(None),
            (_, Kind::Throw) => ExprKind::Throw(Some(Box::new(self.whole_expression(at + 1, end)?))),
            _ => return Err(self.code.error(at)),
        })
    }

    /// One of the calls runs. Most rows repeat one lambda for each type, and one copy of it is enough.
    fn cases(&mut self, mut at: usize, end: usize) -> Result<ExprKind> {
        const MOST: usize = 64;
        let (mut seen, mut calls) = (Vec::new(), Vec::new());
        while at < end {
            let after = self.code.after(at + 1);
            let tokens = &self.code.tokens[self.code.token_range(at, after)];
            let code = &tokens[tokens.iter().position(|token| token.text == "{").unwrap_or(0)..];
            let is_same = |other: &&[Token]| code.iter().map(|it| it.text).eq(other.iter().map(|it| it.text));
            if !seen.iter().any(is_same) {
                seen.push(code);
                calls.push(self.whole_expression(at, after)?);
            }
            if calls.len() > MOST {
                return Err(self.code.error(at));
            }
            at = after;
        }
        let either = |otherwise, then: Expr| {
            let (span, which) = (then.span, Box::new(Expr { kind: UNKNOWN, span: then.span }));
            Expr { kind: ExprKind::Conditional(which, Box::new(then), Box::new(otherwise)), span }
        };
        Ok(calls.into_iter().rev().reduce(either).map_or(UNKNOWN, |choice| choice.kind))
    }

    /// Joins adjacent literals, and passes the macros among them.
    pub(super) fn string(&self, at: usize, end: usize) -> Symbol {
        let mut text = String::new();
        for at in self.code.top_level(at, end) {
            match self.kind(at) {
                Kind::Str => text.push_str(literal::string_contents(&self.code.text(at))),
                Kind::Name if !self.code.is_macro_like(at) => text.extend(literal::format_macro(&self.code.text(at))),
                _ => {}
            }
        }
        text.into()
    }

    /// Only one arm of a `_Generic` runs, so none is lowered.
    fn locals_among(&self, at: usize, end: usize) -> Vec<Expr> {
        let is_local =
            |&at: &usize| self.kind(at) == Kind::Name && self.code.names.local(self.code.text(at)) == Some(Role::Value);
        let name =
            |at| Expr { kind: ExprKind::Name(simple_path(self.code.text(at))), span: self.code.span(at, at + 1) };
        (at..end).filter(is_local).map(name).collect()
    }
}
