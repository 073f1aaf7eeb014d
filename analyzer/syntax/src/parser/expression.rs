//! Builds an expression from the grammar's tree of its shape.

use super::shape::{Meaning, Piece};
use super::{Parser, Place};
use crate::ast::{Expr, ExprKind};
use crate::error::Result;
use crate::grammar::{self, Form, Goal, Node};
use crate::kind::Kind;

/// A finished node, with the last glyph that it covers.
struct Built {
    expr: Expr,
    last: usize,
}

impl Parser<'_> {
    /// An expression that fills the range.
    pub(super) fn expression(&mut self, at: usize, end: usize) -> Result<Expr> {
        if at >= end {
            return Err(self.error(at));
        }
        self.nested(|p| {
            let mut shape = p.shape(at, end)?;
            if let [Piece { meaning, .. }] = &mut shape.pieces[..]
                && let Meaning::Operand(only) = std::mem::take(meaning)
            {
                return Ok(only);
            }
            let tree = grammar::parse(Goal::Expression, &shape.glyphs).ok_or_else(|| p.error(at))?;
            p.grow(tree.height)?;
            let mut stack: Vec<Built> = Vec::new();
            for &node in &tree.nodes {
                let expr = p.build(node, &mut shape.pieces, &mut stack).ok_or_else(|| p.error(at))?;
                stack.push(Built { expr, last: node.last as usize });
            }
            stack.pop().filter(|_| stack.is_empty()).map(|whole| whole.expr).ok_or_else(|| p.error(at))
        })
    }

    pub(super) fn optional_expression(&mut self, at: usize, end: usize) -> Result<Option<Expr>> {
        (at < end).then(|| self.expression(at, end)).transpose()
    }

    /// Makes a node of the children on top of the stack. `None` if the grammar saw something else than we meant.
    fn build(&self, node: Node, pieces: &mut [Piece], stack: &mut Vec<Built>) -> Option<Expr> {
        let (first, last) = (node.first as usize, node.last as usize);
        if node.form == Form::Leaf {
            return if let Meaning::Operand(operand) = std::mem::take(&mut pieces[first].meaning) {
                Some(operand)
            } else {
                None
            };
        }
        let span = self.span(pieces[first].start, pieces[last].end);
        let mut children = stack.drain(stack.len() - node.children as usize..);
        let Built { expr: left, last: left_end } = children.next()?;
        let mut rest = children.map(|child| child.expr);
        let operator = pieces.get_mut(if node.form == Form::Prefix { first } else { left_end + 1 })?;
        let kind = match (node.form, std::mem::take(&mut operator.meaning)) {
            (Form::Group, _) => left.kind,
            (Form::Expansion, _) => ExprKind::Expansion(Box::new(left)),
            (Form::Call, _) if self.kind(operator.start) == Kind::LaunchOpen => {
                ExprKind::Launch { kernel: Box::new(left), config: rest.collect(), args: Vec::new() }
            }
            (Form::Call, _) => match (self.kind_before(operator.start), left.kind) {
                (Kind::LaunchClose, ExprKind::Launch { kernel, config, .. }) => {
                    ExprKind::Launch { kernel, config, args: rest.collect() }
                }
                (_, kind) => ExprKind::Call(Box::new(Expr { kind, span: left.span }), rest.collect()),
            },
            (Form::Index, _) if node.children == 2 => ExprKind::Index(Box::new(left), Box::new(rest.next()?)),
            (Form::Conditional, _) if node.children == 3 => {
                ExprKind::Conditional(Box::new(left), Box::new(rest.next()?), Box::new(rest.next()?))
            }
            (Form::Index | Form::Conditional, _) | (_, Meaning::Unknown) => {
                ExprKind::Unknown(std::iter::once(left).chain(rest).collect())
            }
            (_, Meaning::Unary(op)) => ExprKind::Unary(op, Box::new(left)),
            (_, Meaning::Cast(ty)) => ExprKind::Cast(ty, Box::new(left)),
            (_, Meaning::Sizeof) => ExprKind::SizeofExpr(Box::new(left)),
            (_, Meaning::Delete { array }) => ExprKind::Delete { array, operand: Box::new(left) },
            (_, Meaning::Member { arrow, name, qualifier }) => {
                ExprKind::Member { base: Box::new(left), arrow, name, qualifier }
            }
            (_, Meaning::Binary(op)) => ExprKind::Binary(op, Box::new(left), Box::new(rest.next()?)),
            (_, Meaning::Assign(op)) => ExprKind::Assign(op, Box::new(left), Box::new(rest.next()?)),
            (_, Meaning::Punctuation | Meaning::Operand(_)) => return None,
        };
        Some(Expr { kind, span })
    }

    /// The expressions in the parentheses or braces that open here.
    pub(super) fn arguments(&mut self, open: usize) -> Result<Vec<Expr>> {
        self.nested(|p| p.separated(open + 1, p.close(open), Place::Value, Self::element))
    }

    fn element(&mut self, start: usize, end: usize) -> Result<Expr> {
        let mut at = start;
        while self.kind(at) == Kind::LBracket || self.kind(at) == Kind::Dot && self.kind(at + 1) == Kind::Name {
            at = if self.kind(at) == Kind::Dot { at + 2 } else { self.after(at) };
        }
        let by_member = self.kind(start) == Kind::Dot;
        if at == start || !by_member && self.kind(at) != Kind::Assign {
            return self.expression(start, end);
        }
        let value = self.expression(self.optional(at, Kind::Assign), end)?;
        let kind = if by_member && at == start + 2 {
            ExprKind::Designated(self.text(start + 1), Box::new(value))
        } else {
            ExprKind::Unknown(vec![value])
        };
        Ok(Expr { kind, span: self.span(start, end) })
    }

    pub(super) fn list(&mut self, open: usize) -> Result<ExprKind> {
        /// In tokens, so about 256 numbers.
        const TABLE: usize = 512;
        let inside = &self.lexemes[open + 1..self.close(open)];
        let plain = |kind: Kind| {
            kind.is_literal() || matches!(kind, Kind::Comma | Kind::LBrace | Kind::RBrace | Kind::Minus | Kind::Plus)
        };
        if inside.len() > TABLE && inside.iter().all(|lexeme| plain(lexeme.kind)) {
            return Ok(ExprKind::Unknown(Vec::new()));
        }
        let elements = self.arguments(open)?;
        // After `[3] = x` or `.a.b = x`, places in the list no longer tell which element is meant.
        let out_of_order = self.top_level(open + 1, self.close(open)).any(|at| {
            matches!(self.kind(at - 1), Kind::LBrace | Kind::Comma)
                && match self.kind(at) {
                    Kind::LBracket => self.kind(self.after(at)) == Kind::Assign,
                    Kind::Dot => matches!(self.kind(at + 2), Kind::Dot | Kind::LBracket),
                    _ => false,
                }
        });
        Ok(if out_of_order { ExprKind::Unknown(elements) } else { ExprKind::List(elements) })
    }
}
