//! Reduces an expression to a shape for the grammar, and keeps what each glyph stands for.

use super::{Parser, Place};
use crate::ast::{BinaryOp, Expr, Path, Segment, TypeExpr, UnaryOp};
use crate::error::{EXPRESSION_SIZE, NESTING, Result};
use crate::grammar::Glyph;
use crate::kind::Kind;

#[derive(Default)]
pub(super) enum Meaning {
    #[default]
    Punctuation,
    Operand(Expr),
    Unary(UnaryOp),
    Cast(Box<TypeExpr>),
    Sizeof,
    Delete {
        array: bool,
    },
    Member {
        arrow: bool,
        name: Segment,
        qualifier: Option<Box<Path>>,
    },
    Binary(BinaryOp),
    Assign(Option<BinaryOp>),
    /// An operator that the tree has no node for.
    Unknown,
}

pub(super) struct Piece {
    pub start: usize,
    pub end: usize,
    pub meaning: Meaning,
}

/// One piece for each glyph.
pub(super) struct Shape {
    pub glyphs: Vec<Glyph>,
    pub pieces: Vec<Piece>,
}

type Read = (Glyph, Meaning, usize);

impl Parser<'_> {
    pub(super) fn shape(&mut self, mut at: usize, end: usize) -> Result<Shape> {
        let room = (end - at).min(32);
        let mut shape = Shape { glyphs: Vec::with_capacity(room), pieces: Vec::with_capacity(room) };
        let mut after_operand = false;
        let mut depth = self.depth;
        while at < end {
            let (mut glyph, meaning, next) = if after_operand || self.kind(at).closes() {
                self.read_operator(at)?
            } else {
                self.read_operand(at, end)?
            };
            match glyph {
                Glyph::LParen | Glyph::LBracket => depth += 1,
                Glyph::RParen | Glyph::RBracket => depth = depth.saturating_sub(1),
                Glyph::Operand if next < end && matches!(self.kind(next), Kind::Assign | Kind::Compound(_)) => {
                    glyph = Glyph::Name
                }
                _ => {}
            }
            NESTING.check(depth)?;
            EXPRESSION_SIZE.check(shape.glyphs.len())?;
            after_operand = matches!(
                glyph,
                Glyph::Operand | Glyph::Name | Glyph::Postfix | Glyph::RParen | Glyph::RBracket | Glyph::Ellipsis
            );
            shape.glyphs.push(glyph);
            shape.pieces.push(Piece { start: at, end: next, meaning });
            at = next;
        }
        self.expect_end(at, end).map(|()| shape)
    }

    fn read_operand(&mut self, at: usize, end: usize) -> Result<Read> {
        let prefix = |op| Ok((Glyph::Prefix, Meaning::Unary(op), at + 1));
        match self.kind(at) {
            Kind::Plus => return prefix(UnaryOp::Plus),
            Kind::Minus => return prefix(UnaryOp::Neg),
            Kind::Not => return prefix(UnaryOp::Not),
            Kind::Tilde => return prefix(UnaryOp::BitNot),
            Kind::Star => return prefix(UnaryOp::Deref),
            Kind::Amp => return prefix(UnaryOp::AddressOf),
            Kind::Increment => return prefix(UnaryOp::PreInc),
            Kind::Decrement => return prefix(UnaryOp::PreDec),
            // GNU's `a ?: b`.
            Kind::Colon if self.kind_before(at) == Kind::Question => return self.read_operator(at),
            Kind::Sizeof if !self.sizeof_is_closed(at) => return Ok((Glyph::Prefix, Meaning::Sizeof, at + 1)),
            Kind::Delete | Kind::Scope if self.kind(self.optional(at, Kind::Scope)) == Kind::Delete => {
                let after = self.optional(at, Kind::Scope) + 1;
                let array = self.kind(after) == Kind::LBracket;
                return Ok((Glyph::Prefix, Meaning::Delete { array }, self.optional(after, Kind::LBracket)));
            }
            Kind::LParen if self.is_cast(at, end) => {
                let close = self.close(at);
                if self.kind(close + 1) != Kind::LBrace {
                    return Ok((Glyph::Prefix, Meaning::Cast(Box::new(self.whole_type(at + 1, close)?)), close + 1));
                }
            }
            Kind::LParen if !self.is_parsed_apart(at) => return self.read_operator(at),
            _ => {}
        }
        let (operand, after) = self.operand(at, end)?;
        Ok((Glyph::Operand, Meaning::Operand(operand), after))
    }

    fn read_operator(&mut self, at: usize) -> Result<Read> {
        let binary = |op| (precedence(op), Meaning::Binary(op));
        let plain = |glyph| (glyph, Meaning::Punctuation);
        let (glyph, meaning) = match self.kind(at) {
            Kind::Dot | Kind::Arrow => return self.read_member(at),
            Kind::HalfShift => return Ok((Glyph::Shift, Meaning::Binary(BinaryOp::Shr), at + 2)),
            Kind::LParen | Kind::LaunchOpen => plain(Glyph::LParen),
            Kind::RParen | Kind::LaunchClose => plain(Glyph::RParen),
            Kind::LBracket => plain(Glyph::LBracket),
            Kind::RBracket => plain(Glyph::RBracket),
            Kind::Question => plain(Glyph::Question),
            Kind::Colon => plain(Glyph::Colon),
            Kind::Ellipsis => plain(Glyph::Ellipsis),
            Kind::Increment => (Glyph::Postfix, Meaning::Unary(UnaryOp::PostInc)),
            Kind::Decrement => (Glyph::Postfix, Meaning::Unary(UnaryOp::PostDec)),
            Kind::Assign => (Glyph::Assign, Meaning::Assign(None)),
            Kind::Compound(op) => (Glyph::Assign, Meaning::Assign(Some(op))),
            Kind::MemberPointer => (Glyph::Product, Meaning::Unknown),
            Kind::Spaceship => (Glyph::Shift, Meaning::Unknown),
            Kind::Comma => binary(BinaryOp::Comma),
            Kind::Star => binary(BinaryOp::Mul),
            Kind::Plus => binary(BinaryOp::Add),
            Kind::Minus => binary(BinaryOp::Sub),
            Kind::Amp => binary(BinaryOp::BitAnd),
            Kind::AndAnd => binary(BinaryOp::And),
            Kind::Less => binary(BinaryOp::Lt),
            Kind::Greater => binary(BinaryOp::Gt),
            Kind::Binary(op) => binary(op),
            _ => return Err(self.error(at)),
        };
        Ok((glyph, meaning, at + 1))
    }

    fn read_member(&mut self, at: usize) -> Result<Read> {
        let (mut path, end) = self.expect_path(at + 1, Place::Value)?;
        let name = path.segments.pop().ok_or_else(|| self.error(at))?;
        let qualifier = (!path.segments.is_empty()).then(|| Box::new(path));
        Ok((Glyph::Postfix, Meaning::Member { arrow: self.kind(at) == Kind::Arrow, name, qualifier }, end))
    }

    /// Whether `sizeof` ends with its parentheses, unlike `sizeof x` and `sizeof (a)[0]`.
    fn sizeof_is_closed(&self, at: usize) -> bool {
        match self.kind(at + 1) {
            Kind::LParen => !matches!(self.kind(self.after(at + 1)), Kind::LBracket | Kind::Dot | Kind::Arrow),
            next => next == Kind::Ellipsis,
        }
    }

    pub(super) fn is_statement_expression(&self, open: usize) -> bool {
        self.kind(open + 1) == Kind::LBrace && self.after(open + 1) == self.close(open)
    }

    /// Parentheses that the grammar does not see into. It rejects `(a = b, c)` and misreads `(a ? b : c = d)`.
    fn is_parsed_apart(&self, open: usize) -> bool {
        self.is_statement_expression(open)
            || self
                .top_level(open + 1, self.close(open))
                .any(|at| matches!(self.kind(at), Kind::Comma | Kind::Ellipsis | Kind::Assign | Kind::Compound(_)))
    }
}

fn precedence(op: BinaryOp) -> Glyph {
    use BinaryOp::*;
    match op {
        Mul | Div | Rem => Glyph::Product,
        Add | Sub => Glyph::Sum,
        Shl | Shr => Glyph::Shift,
        Lt | Le | Gt | Ge => Glyph::Relation,
        Eq | Ne => Glyph::Equality,
        BitAnd => Glyph::BitAnd,
        BitXor => Glyph::BitXor,
        BitOr => Glyph::BitOr,
        And => Glyph::And,
        Or => Glyph::Or,
        Comma => Glyph::Comma,
    }
}
