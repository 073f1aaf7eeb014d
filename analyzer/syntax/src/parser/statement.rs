//! Blocks, and the statements that hold no others.

use super::declaration::Head;
use super::items::Extras;
use super::specifiers::Site;
use super::{Context, Parser, Place, tight};
use crate::ast::{Expr, ExprKind, Stmt, StmtKind, Variable};
use crate::error::{ParseError, Result};
use crate::kind::{Kind, Marks};
use crate::names::Role;
use crate::{scan, spans};
use cuda_lint_preprocess::{Span, Symbol, TokenKind};

impl Parser<'_> {
    pub(super) fn block(&mut self, open: usize) -> Result<(Stmt, usize)> {
        self.nested(|p| p.scoped(|p| p.block_in_scope(open)))
    }

    pub(super) fn block_in_scope(&mut self, open: usize) -> Result<(Stmt, usize)> {
        let close = self.group(open, Kind::LBrace)?;
        let mut statements = Vec::new();
        let mut at = open + 1;
        loop {
            self.left_out(at, &mut statements);
            if at >= close {
                return Ok((
                    Stmt { kind: StmtKind::Block(tight(statements)), span: self.span(open, close + 1) },
                    close + 1,
                ));
            }
            at = self.statement(at, close, &mut statements)?;
        }
    }

    /// The body of a branch or a loop.
    pub(super) fn substatement(&mut self, start: usize, end: usize) -> Result<(Box<Stmt>, usize)> {
        let mut statements = Vec::new();
        let mut at = start;
        self.left_out(at, &mut statements);
        if self.kind(at) == Kind::LBrace && statements.is_empty() {
            return self.block(at).map(|(block, after)| (Box::new(block), after));
        }
        // A left-out branch may have been all of it.
        let mut complete = !statements.is_empty() && (at >= end || self.kind(at) == Kind::Else);
        while !complete {
            let earlier = statements.len();
            at = self.nested(|p| p.scoped(|p| p.statement(at, end, &mut statements)))?;
            complete = statements[earlier..]
                .last()
                .is_some_and(|last| !matches!(last.kind, StmtKind::Label(_) | StmtKind::Case(_)));
        }
        let statement = match <[Stmt; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(several) => Stmt { kind: StmtKind::Block(several), span: self.span(start, at) },
        };
        Ok((Box::new(statement), at))
    }

    /// Adds the branches that were left out in front of this place.
    fn left_out(&self, at: usize, out: &mut Vec<Stmt>) {
        if self.lexemes[at].marks.contains(Marks::LEFT_OUT) {
            let branches = self.tokens[self.removed_before(at)].iter().filter(|token| token.kind == TokenKind::LeftOut);
            out.extend(
                branches.map(|token| Stmt { kind: StmtKind::Opaque(scan::identifiers(&[*token])), span: token.span }),
            );
        }
    }

    /// Adds any number of statements, and returns the place after them.
    fn statement(&mut self, at: usize, end: usize, out: &mut Vec<Stmt>) -> Result<usize> {
        let (kind, after) = match self.kind(at) {
            _ if at >= end => return Err(self.error(at)),
            Kind::LBrace => self.block(at).map(|(block, after)| (block.kind, after))?,
            Kind::Try => self.try_statement(at, at + 1).map(|(statement, after)| (statement.kind, after))?,
            Kind::If => self.nested(|p| p.scoped(|p| p.if_chain(at, end)))?,
            Kind::For => self.scoped(|p| p.for_loop(at, end))?,
            Kind::While => self.scoped(|p| p.while_loop(at, end))?,
            Kind::Do => self.do_loop(at, end)?,
            Kind::Switch => self.scoped(|p| p.switch(at, end))?,
            Kind::Case => self.case(at, end)?,
            Kind::Default => (StmtKind::Case(None), self.expect(at + 1, Kind::Colon)?),
            Kind::Break => (StmtKind::Break, self.expect(at + 1, Kind::Semi)?),
            Kind::Continue => (StmtKind::Continue, self.expect(at + 1, Kind::Semi)?),
            Kind::Goto => {
                (StmtKind::Goto(self.text(at + 1)), self.expect(self.expect(at + 1, Kind::Name)?, Kind::Semi)?)
            }
            Kind::Return => self.return_statement(at, end, out)?,
            Kind::Semi => (StmtKind::Empty, at + 1),
            Kind::StaticAssert => (StmtKind::Empty, self.skip_declaration(at, end)?),
            Kind::Name if self.kind(at + 1) == Kind::Colon => (StmtKind::Label(self.text(at)), at + 2),
            Kind::Asm if self.kind(at + 1) == Kind::LBrace => {
                (self.opaque(at, self.after(at + 1)).kind, self.after(at + 1))
            }
            first => {
                if first == Kind::Name
                    && let Some(after) = self.macro_statement(at, end, out)?
                {
                    return Ok(after);
                }
                let after = self.skip_declaration(at, end)?;
                let parsed = self.simple_statement(at, after - 1);
                return self.push_or_opaque(parsed, at, after, out).map(|()| after);
            }
        };
        out.push(Stmt { kind, span: self.span(at, after) });
        Ok(after)
    }

    /// An error that is confined to one simple statement makes that statement opaque.
    pub(super) fn push_or_opaque(
        &mut self,
        parsed: Result<StmtKind>,
        at: usize,
        end: usize,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        match parsed {
            Ok(kind) => out.push(Stmt { kind, span: self.statement_span(at, end) }),
            Err(ParseError::Syntax(_)) if self.is_straight_line(at, end) => {
                let statement = self.opaque(at, end);
                // Those of a lambda inside it.
                while self.opaque.pop_if(|inner| statement.span.contains(*inner) && *inner != statement.span).is_some()
                {
                }
                self.opaque.push(statement.span);
                out.push(statement);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn is_straight_line(&self, at: usize, end: usize) -> bool {
        self.top_level(at, end).all(|at| match self.kind(at) {
            Kind::LBrace => self.kind_before(at) != Kind::RParen,
            kind => !kind.is_control() && !matches!(kind, Kind::Throw | Kind::Stray),
        })
    }

    /// Takes in the qualifiers in front, as in `__shared__ int x;`.
    fn statement_span(&self, at: usize, end: usize) -> Span {
        let mut range = self.token_range(at, end);
        if !self.lexemes[at].marks.difference(Marks::LEFT_OUT).is_empty() {
            range.start -= self.tokens[self.removed_before(at)]
                .iter()
                .rev()
                .take_while(|token| token.kind != TokenKind::LeftOut)
                .count();
        }
        spans::of(self.tokens, range)
    }

    fn return_statement(&mut self, at: usize, end: usize, out: &mut Vec<Stmt>) -> Result<(StmtKind, usize)> {
        let after = self.skip_declaration(at, end)?;
        let value = match self.optional_expression(at + 1, after - 1) {
            Ok(value) => value,
            Err(error) => {
                self.push_or_opaque(Err(error), at + 1, after - 1, out)?;
                Some(Expr { kind: ExprKind::Unknown(Vec::new()), span: self.span(at + 1, after - 1) })
            }
        };
        Ok((StmtKind::Return(value), after))
    }

    /// A declaration, an expression or `asm`, without its `;`.
    pub(super) fn simple_statement(&mut self, at: usize, end: usize) -> Result<StmtKind> {
        let mut items = Vec::new();
        let mut site = Site::new(Context::Block, &mut items);
        let unparsed = self.unparsed.len();
        let after = match self.kind(at) {
            Kind::Asm => return self.asm(at, end),
            Kind::Using => self.using(at, end + 1, &mut site)? - 1,
            Kind::Namespace if self.kind(at + 2) == Kind::Assign => self.namespace(at, end, &mut site)? - 1,
            _ if !self.is_declaration(at, end, Place::Type) => return self.expression(at, end).map(StmtKind::Expr),
            _ if self.binding_list(at, end).is_some() => {
                let (mut variable, bindings, after) = self.bound_variable(at, end)?;
                let (init, after) = self.initializer(after, end)?;
                variable.init = init;
                return self.expect_end(after, end).map(|()| StmtKind::Destructure(variable, bindings));
            }
            _ => self.declaration(at, at, end, &mut site, &mut Extras::default())?.min(end),
        };
        // Members of a local class.
        self.opaque.extend(self.unparsed.drain(unparsed..).map(|member| member.span));
        self.expect_end(after, end)?;
        Ok(if items.is_empty() { StmtKind::Empty } else { StmtKind::Declare(tight(items)) })
    }

    /// The `[` of `auto& [a, b]`.
    fn binding_list(&self, at: usize, end: usize) -> Option<usize> {
        let leads = |kind: Kind| kind.is_cv() || matches!(kind, Kind::Auto | Kind::Amp | Kind::AndAnd | Kind::Static);
        (at..end).find(|&at| !leads(self.kind(at))).filter(|&at| self.kind(at) == Kind::LBracket)
    }

    /// One variable without its initialiser, the names that it is split into, and the place after them.
    pub(super) fn bound_variable(&mut self, at: usize, end: usize) -> Result<(Box<Variable>, Vec<Symbol>, usize)> {
        let list = self.binding_list(at, end);
        let end = list.unwrap_or(end);
        let specifiers = self.specifiers(at, end, &mut Site::new(Context::Parameter, &mut Vec::new()))?;
        let head = Head { start: at, keywords: specifiers.keywords, marks: Marks::empty() };
        let base = specifiers.ty.ok_or_else(|| self.error(at))?;
        let declarator = self.declarator(base, specifiers.end, end, Context::Parameter)?;
        self.expect_end(declarator.end, end)?;
        let variable = Box::new(self.variable(head, declarator)?);
        let places = list.map_or(0..0, |open| open + 1..self.close(open));
        let bindings: Vec<Symbol> = places.step_by(2).map(|at| self.text(at)).collect();
        for name in bindings.iter().copied().chain(variable.name.simple()) {
            self.declare(name, Role::Value, Context::Block);
        }
        Ok((variable, bindings, list.map_or(end, |open| self.after(open))))
    }

    fn asm(&mut self, start: usize, end: usize) -> Result<StmtKind> {
        let open = self.find(start, end, Kind::LParen).ok_or_else(|| self.error(start))?;
        let close = self.close(open);
        self.expect_end(close + 1, end)?;
        let (mut text, mut at) = self.string(self.expect(open, Kind::LParen)?, close);
        // A macro that nothing defines may be any instruction, so its name stays as one.
        if let Some(name) = (open..at).find(|at| self.kind(*at) == Kind::Name) {
            text = format!("{};{text}", self.text(name)).into();
        }
        let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
        let mut section = 0;
        while at < close {
            match (self.kind(at), section) {
                (Kind::Colon, _) => section += 1,
                (Kind::Scope, _) => section += 2,
                (Kind::LParen, 1) => outputs.push(self.expression(at + 1, self.close(at))?),
                (Kind::LParen, 2) => inputs.push(self.expression(at + 1, self.close(at))?),
                _ => {}
            }
            at = self.after(at);
        }
        Ok(StmtKind::Asm { text, outputs, inputs })
    }
}
