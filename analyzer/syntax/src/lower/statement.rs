//! Blocks, the statements that hold no others, and those that do not parse.

use super::expression::UNKNOWN;
use super::{Lowering, Site, tight};
use crate::ast::{Expr, ExprKind, Item, Stmt, StmtKind};
use crate::code::{Context, MacroUse};
use crate::error::{BAD_STATEMENTS, ParseError, Result};
use crate::grammar::{Field, Syntax};
use crate::kind::{Kind, Marks};
use crate::piece::Node;
use crate::{scan, spans};
use cuda_lint_preprocess::{Span, TokenKind};

impl Lowering<'_> {
    pub(super) fn block(&mut self, open: usize) -> Result<Stmt> {
        self.nested(|l| l.scoped(|l| l.block_in_scope(open)))
    }

    pub(super) fn block_in_scope(&mut self, open: usize) -> Result<Stmt> {
        let close = self.code.group(open, Kind::LBrace)?;
        let mut statements = self.statements(open + 1, close)?;
        self.left_out(close, &mut statements);
        Ok(Stmt { kind: StmtKind::Block(tight(statements)), span: self.code.span(open, close + 1) })
    }

    pub(super) fn substatement(&mut self, node: Node) -> Result<Box<Stmt>> {
        self.statement_in(node.start(), node.end()).map(Box::new)
    }

    /// The body of a branch or a loop.
    pub(super) fn statement_in(&mut self, start: usize, end: usize) -> Result<Stmt> {
        if self.kind(start) == Kind::LBrace
            && self.code.after(start) == end
            && !self.code.marks_before(start).contains(Marks::LEFT_OUT)
        {
            return self.block(start);
        }
        let mut statements = self.nested(|l| l.scoped(|l| l.statements(start, end)))?;
        if start == end {
            self.left_out(start, &mut statements);
        }
        Ok(match <[Stmt; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(several) => Stmt { kind: StmtKind::Block(several), span: self.code.span(start, end) },
        })
    }

    fn statements(&mut self, mut at: usize, end: usize) -> Result<Vec<Stmt>> {
        let mut statements = Vec::new();
        while at < end {
            self.left_out(at, &mut statements);
            let (earlier, opaque) = (statements.len(), self.opaque.len());
            at = match self.statement(at, end, &mut statements) {
                Err(ParseError::Syntax(_)) => {
                    statements.truncate(earlier);
                    self.opaque.truncate(opaque);
                    self.recover(at, end, &mut statements)?
                }
                after => after?,
            };
        }
        Ok(statements)
    }

    /// Adds the branches that were left out in front of this place.
    fn left_out(&self, at: usize, out: &mut Vec<Stmt>) {
        if self.code.marks_before(at).contains(Marks::LEFT_OUT) {
            let removed = &self.code.tokens[self.code.removed_before(at)];
            let branches = removed.iter().filter(|token| token.kind == TokenKind::LeftOut);
            out.extend(
                branches.map(|token| Stmt { kind: StmtKind::Opaque(scan::identifiers(&[*token])), span: token.span }),
            );
        }
    }

    /// Adds any number of statements, and returns the place after them.
    fn statement(&mut self, at: usize, end: usize, out: &mut Vec<Stmt>) -> Result<usize> {
        match self.kind(at) {
            Kind::LBrace => out.push(self.block(at)?),
            Kind::Asm if self.kind(at + 1) == Kind::LBrace => {
                out.push(self.opaque(at, self.code.after(at + 1)));
                return Ok(self.code.after(at + 1));
            }
            _ if let Some((usage, after)) = self.code.macro_statement(at, end) => {
                return self.macro_statement(usage, at, after, end, out);
            }
            _ => {
                let lower = |l: &mut Self, root: Node| {
                    root.children().try_for_each(|node| l.lower_statement(node).map(|statement| out.push(statement)))
                };
                return Ok(self.piece(at, |s| s.statement(at, end), lower)?.1);
            }
        }
        Ok(self.code.after(at))
    }

    fn macro_statement(
        &mut self,
        usage: MacroUse,
        at: usize,
        after: usize,
        end: usize,
        out: &mut Vec<Stmt>,
    ) -> Result<usize> {
        let span = self.statement_span(at, after);
        match usage {
            MacroUse::Hint => {}
            MacroUse::Call => out.push(Stmt { kind: StmtKind::Expr(self.whole_expression(at, after)?), span }),
            MacroUse::Unknown => out.push(self.opaque(at, after)),
            MacroUse::Loop => {
                let stop = self.code.substatement_end(after, end)?;
                let (condition, body) = (Some(Expr { kind: UNKNOWN, span }), Box::new(self.statement_in(after, stop)?));
                let kind = StmtKind::For { init: None, declare: None, condition, step: None, body };
                out.extend([self.opaque(at, after), Stmt { kind, span: self.code.span(at, stop) }]);
                return Ok(stop);
            }
        }
        Ok(after)
    }

    pub(super) fn lower_statement(&mut self, node: Node) -> Result<Stmt> {
        let name = |l: &Self| l.nth(node, 0).map(|name| l.code.text(name.start()));
        let mut span = self.span(node);
        let kind = match node.syntax() {
            Syntax::If => self.scoped(|l| l.branch(node))?,
            Syntax::Switch => self.scoped(|l| l.switch(node))?,
            Syntax::While => self.scoped(|l| l.while_loop(node))?,
            Syntax::For => self.scoped(|l| l.for_loop(node))?,
            Syntax::RangeFor => self.scoped(|l| l.range_loop(node))?,
            Syntax::Do => self.do_loop(node)?,
            Syntax::Try => self.try_block(node)?,
            Syntax::Case => StmtKind::Case(self.optional(node, Field::Value)?),
            Syntax::Label => StmtKind::Label(name(self)?),
            Syntax::Goto => StmtKind::Goto(name(self)?),
            Syntax::Break => StmtKind::Break,
            Syntax::Continue => StmtKind::Continue,
            Syntax::Return => StmtKind::Return(node.children().next().map(|it| self.expression(it)).transpose()?),
            syntax => {
                span = self.statement_span(node.start(), node.end());
                match node.children().next() {
                    _ if syntax != Syntax::ExpressionStatement => self.local_declaration(node)?,
                    Some(asm) if asm.syntax() == Syntax::Asm => self.asm(asm)?,
                    Some(value) => StmtKind::Expr(self.expression(value)?),
                    None => StmtKind::Empty,
                }
            }
        };
        Ok(Stmt { kind, span })
    }

    fn local_declaration(&mut self, node: Node) -> Result<StmtKind> {
        let mut items = Vec::new();
        let bindings = self.declaration(node, &mut Site::new(Context::Block, node.start(), &mut items))?;
        Ok(match items.pop_if(|_| !bindings.is_empty()) {
            Some(Item::Variable(variable)) => StmtKind::Destructure(variable, bindings),
            _ if items.is_empty() => StmtKind::Empty,
            _ => StmtKind::Declare(tight(items)),
        })
    }

    fn asm(&mut self, node: Node) -> Result<StmtKind> {
        let code = self.nth(node, 0)?;
        let mut text = self.string(code.start(), code.end());
        // A macro that nothing defines may be any instruction, so its name stays as one.
        if let Some(name) = (code.start()..code.end()).find(|at| self.kind(*at) == Kind::Name) {
            text = format!("{};{text}", self.code.text(name)).into();
        }
        let mut operands = |field| {
            // Each follows its constraint.
            let values = node.field(field).into_iter().flat_map(|list| list.children().skip(1).step_by(2));
            values.map(|value| self.expression(value)).collect::<Result<_>>()
        };
        Ok(StmtKind::Asm { text, outputs: operands(Field::Outputs)?, inputs: operands(Field::Inputs)? })
    }

    /// Puts an unknown statement for one that does not parse, and keeps what its first word makes certain.
    fn recover(&mut self, at: usize, end: usize, out: &mut Vec<Stmt>) -> Result<usize> {
        let label_end = self.code.label_end(at, end);
        let after = label_end.map_or_else(|| self.code.statement_end(at, end), Ok)?.max(at + 1);
        let span = self.statement_span(at, after);
        let unknown = Expr { kind: UNKNOWN, span };
        self.opaque.push(self.code.token_range(at, after));
        BAD_STATEMENTS.check(self.opaque.len())?;
        let (names_from, then) = match self.kind(at) {
            Kind::Case if label_end.is_some() => (None, Some(StmtKind::Case(Some(unknown)))),
            Kind::Return => (Some(at + 1), Some(StmtKind::Return(Some(unknown)))),
            Kind::Throw => (Some(at + 1), Some(StmtKind::Expr(Expr { kind: ExprKind::Throw(None), span }))),
            // No label has the empty name, so the path is lost.
            Kind::Goto => (Some(at + 1), Some(StmtKind::Goto(Default::default()))),
            _ => (Some(at), None),
        };
        out.extend(names_from.map(|from| Stmt { span, ..self.opaque(from, after) }));
        out.extend(then.map(|kind| Stmt { kind, span }));
        Ok(after)
    }

    fn opaque(&self, at: usize, end: usize) -> Stmt {
        let names = scan::distinct(scan::identifiers(&self.code.tokens[self.code.token_range(at, end)]));
        Stmt { kind: StmtKind::Opaque(names), span: self.code.span(at, end) }
    }

    /// Takes in the qualifiers in front, as in `__shared__ int x;`.
    fn statement_span(&self, at: usize, end: usize) -> Span {
        let mut range = self.code.token_range(at, end);
        if !self.code.marks_before(at).difference(Marks::LEFT_OUT).is_empty() {
            let removed = self.code.tokens[self.code.removed_before(at)].iter();
            range.start -= removed.rev().take_while(|token| token.kind != TokenKind::LeftOut).count();
        }
        spans::of(self.code.tokens, range)
    }
}
