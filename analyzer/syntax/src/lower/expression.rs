//! Expressions.

use super::Lowering;
use crate::ast::{Expr, ExprKind, New, TypeExpr, UnaryOp};
use crate::code::Place;
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::Kind;
use crate::piece::{Meaning, Node};

pub(super) const UNKNOWN: ExprKind = ExprKind::Unknown(Vec::new());

impl Lowering<'_> {
    /// An expression that fills the range, as a piece of its own.
    pub(super) fn whole_expression(&mut self, at: usize, end: usize) -> Result<Expr> {
        let lower = |l: &mut Self, root: Node| l.expression(l.nth(l.nth(root, 0)?, 0)?);
        self.nested(|l| Ok(l.piece(at, |s| s.lone_expression(at, end), lower)?.0))
    }

    pub(super) fn optional(&mut self, node: Node, field: Field) -> Result<Option<Expr>> {
        node.field(field).map(|value| self.expression(value)).transpose()
    }

    fn operand(&mut self, node: Node, index: usize) -> Result<Box<Expr>> {
        self.expression(self.nth(node, index)?).map(Box::new)
    }

    pub(super) fn expression(&mut self, node: Node) -> Result<Expr> {
        let kind = match node.syntax() {
            Syntax::Word => self.word(node)?,
            Syntax::Parenthesized => self.expression(self.nth(node, 0)?)?.kind,
            Syntax::Prefix => self.prefix(node)?,
            Syntax::Infix => self.infix(node)?,
            Syntax::Conditional if node.field(Field::Consequence).is_some() => {
                ExprKind::Conditional(self.operand(node, 0)?, self.operand(node, 1)?, self.operand(node, 2)?)
            }
            Syntax::Conditional | Syntax::Fold => ExprKind::Unknown(self.each(node, Self::expression)?),
            Syntax::Call => self.call(node)?,
            Syntax::Subscript => {
                let base = self.operand(node, 0)?;
                match <[Expr; 1]>::try_from(self.arguments(self.nth(node, 1)?)?) {
                    Ok([index]) => ExprKind::Index(base, Box::new(index)),
                    Err(indices) => ExprKind::Unknown(std::iter::once(*base).chain(indices).collect()),
                }
            }
            Syntax::Member => self.member(node)?,
            Syntax::Cast => ExprKind::Cast(Box::new(self.type_id(self.nth(node, 0)?)?), self.operand(node, 1)?),
            Syntax::Sizeof => match self.nth(node, 0)? {
                ty if ty.syntax() == Syntax::TypeDescriptor => ExprKind::SizeofType(Box::new(self.type_id(ty)?)),
                group if group.syntax() == Syntax::Parenthesized => ExprKind::SizeofExpr(self.operand(group, 0)?),
                _ => ExprKind::SizeofExpr(self.operand(node, 0)?),
            },
            Syntax::New => self.new_expression(node)?,
            Syntax::Lambda => self.nested(|l| l.scoped(|l| l.lambda(node)))?,
            Syntax::CompoundLiteral => self.construction(node)?,
            // As an argument, `{}` may be read as a block.
            Syntax::List | Syntax::Block => self.list(node)?,
            Syntax::Designated => {
                let (name, value) = (self.nth(self.nth(node, 0)?, 0)?, self.operand(node, 1)?);
                match name.meaning() {
                    Meaning::Name => ExprKind::Designated(self.code.text(name.start()), value),
                    _ => ExprKind::Unknown(vec![*value]),
                }
            }
            Syntax::Expansion => ExprKind::Expansion(self.operand(node, 0)?),
            _ => return Err(self.code.error(node.start())),
        };
        Ok(Expr { kind, span: self.span(node) })
    }

    fn prefix(&mut self, node: Node) -> Result<ExprKind> {
        let operand = self.operand(node, 0)?;
        let op = match self.kind(node.start()) {
            Kind::Plus => UnaryOp::Plus,
            Kind::Minus => UnaryOp::Neg,
            Kind::Not => UnaryOp::Not,
            Kind::Tilde => UnaryOp::BitNot,
            Kind::Star => UnaryOp::Deref,
            Kind::Amp => UnaryOp::AddressOf,
            Kind::Increment => UnaryOp::PreInc,
            Kind::Decrement => UnaryOp::PreDec,
            // Spelt in front of a cast.
            Kind::LParen => return Ok(operand.kind),
            Kind::Sizeof => return Ok(ExprKind::SizeofExpr(operand)),
            Kind::Delete | Kind::Scope => {
                return Ok(ExprKind::Delete { array: self.kind(node.first_word().end - 1) == Kind::RBracket, operand });
            }
            _ => return Ok(ExprKind::Unknown(vec![*operand])),
        };
        Ok(ExprKind::Unary(op, operand))
    }

    fn infix(&mut self, node: Node) -> Result<ExprKind> {
        let operator = self.kind(self.nth(node, 0)?.next());
        let (left, right) = (self.operand(node, 0)?, self.operand(node, 1)?);
        Ok(match (operator, operator.binary_op()) {
            (Kind::Assign, _) => ExprKind::Assign(None, left, right),
            (Kind::Compound(op), _) => ExprKind::Assign(Some(op), left, right),
            (_, Some(op)) => ExprKind::Binary(op, left, right),
            (_, None) => ExprKind::Unknown(vec![*left, *right]),
        })
    }

    fn member(&mut self, node: Node) -> Result<ExprKind> {
        let (base, name) = (self.operand(node, 0)?, self.nth(node, 1)?);
        match self.kind(name.start()) {
            Kind::Increment => return Ok(ExprKind::Unary(UnaryOp::PostInc, base)),
            Kind::Decrement => return Ok(ExprKind::Unary(UnaryOp::PostDec, base)),
            _ => {}
        }
        let arrow = self.code.kind_before(name.start()) == Kind::Arrow;
        let mut path = self.path(name.start(), name.end())?;
        let name = path.segments.pop().ok_or_else(|| self.code.error(name.start()))?;
        Ok(ExprKind::Member { base, arrow, name, qualifier: (!path.segments.is_empty()).then(|| Box::new(path)) })
    }

    /// Launches and the casts with parentheses after the type are spelt as calls too.
    fn call(&mut self, node: Node) -> Result<ExprKind> {
        let (callee, list) = (self.nth(node, 0)?, self.nth(node, 1)?);
        let ty = match callee.meaning() {
            _ if callee.syntax() != Syntax::Word => None,
            Meaning::Type(specifiers) => Some(self.plain_type(specifiers)?),
            Meaning::Token if self.kind(callee.start()) == Kind::NamedCast => {
                let ty = self.whole_type(callee.start() + 2, callee.end() - 1)?;
                return Ok(ExprKind::Cast(Box::new(ty), Box::new(self.sole_argument(list)?)));
            }
            _ => None,
        };
        let callee = match ty {
            None => self.expression(callee)?,
            Some(TypeExpr::Named(path)) => Expr { kind: ExprKind::Name(path), span: self.span(callee) },
            Some(ty) => {
                return Ok(match <[Expr; 1]>::try_from(self.arguments(list)?) {
                    Ok([operand]) => ExprKind::Cast(Box::new(ty), Box::new(operand)),
                    Err(arguments) => ExprKind::Construct(Box::new(ty), arguments),
                });
            }
        };
        let args = self.arguments(list)?;
        Ok(match callee.kind {
            _ if self.kind(list.start()) == Kind::LaunchOpen => {
                ExprKind::Launch { kernel: Box::new(callee), config: args, args: Vec::new() }
            }
            ExprKind::Launch { kernel, config, .. } if self.code.kind_before(list.start()) == Kind::LaunchClose => {
                ExprKind::Launch { kernel, config, args }
            }
            _ => ExprKind::Call(Box::new(callee), args),
        })
    }

    /// The operand of a named cast, in which a comma is an operator.
    fn sole_argument(&mut self, list: Node) -> Result<Expr> {
        if list.children().count() == 1 {
            return self.expression(self.nth(list, 0)?);
        }
        self.whole_expression(list.start() + 1, list.end() - 1)
    }

    /// The expressions in parentheses, brackets or braces.
    pub(super) fn arguments(&mut self, list: Node) -> Result<Vec<Expr>> {
        match list.meaning() {
            Meaning::Table => self.table(list.start()),
            _ => self.each(list, Self::expression),
        }
    }

    fn table(&mut self, open: usize) -> Result<Vec<Expr>> {
        let element = |l: &mut Self, at, end| {
            let lower = |l: &mut Self, root: Node| l.expression(l.nth(l.nth(l.nth(root, 0)?, 0)?, 0)?);
            Ok(l.piece(at, |s| s.lone_element(at, end), lower)?.0)
        };
        self.nested(|l| l.parts(open + 1, l.code.close(open), Place::Value, element))
    }

    pub(super) fn list(&mut self, node: Node) -> Result<ExprKind> {
        let (open, close) = (node.start(), self.code.close(node.start()));
        if self.code.is_data(open) {
            return Ok(UNKNOWN);
        }
        let elements = self.arguments(node)?;
        // After `[3] = x` or `.a.b = x`, places in the list no longer tell which element is meant.
        let out_of_order = self.code.top_level(open + 1, close).any(|at| {
            matches!(self.kind(at - 1), Kind::LBrace | Kind::Comma)
                && match self.kind(at) {
                    Kind::LBracket => {
                        matches!(self.kind(self.code.after(at)), Kind::Assign | Kind::Dot | Kind::LBracket)
                    }
                    Kind::Dot => matches!(self.kind(at + 2), Kind::Dot | Kind::LBracket),
                    _ => false,
                }
        });
        Ok(if out_of_order { ExprKind::Unknown(elements) } else { ExprKind::List(elements) })
    }

    /// `T{…}` and `(T){…}`.
    fn construction(&mut self, node: Node) -> Result<ExprKind> {
        let (ty, list) = (self.nth(node, 0)?, self.nth(node, 1)?);
        let ty = if ty.syntax() == Syntax::Word { self.plain_type(self.specifiers(ty)?)? } else { self.type_id(ty)? };
        let arguments = match self.list(list)? {
            ExprKind::List(elements) => elements,
            kind => vec![Expr { kind, span: self.span(list) }],
        };
        Ok(ExprKind::Construct(Box::new(ty), arguments))
    }

    fn new_expression(&mut self, node: Node) -> Result<ExprKind> {
        let placement = node.field(Field::Placement).map_or(Ok(Vec::new()), |list| self.arguments(list))?;
        let word = self.field(node, Field::Type)?;
        let parenthesized = usize::from(self.kind(word.start()) == Kind::LParen);
        let (ty, count) = match self.whole_type(word.start() + parenthesized, word.end() - parenthesized)? {
            TypeExpr::Array(element, Some(count)) => (*element, Some(*count)),
            TypeExpr::Array(element, None) => {
                (*element, Some(Expr { kind: UNKNOWN, span: self.code.span(word.end() - 2, word.end()) }))
            }
            ty => (ty, None),
        };
        let args = node.field(Field::Arguments).map(|list| self.arguments(list)).transpose()?;
        Ok(ExprKind::New(Box::new(New { placement, ty, count, args })))
    }
}
