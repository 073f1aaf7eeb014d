//! Branches, loops and `try`.

use super::path::simple_path;
use super::{Parser, Place, tight};
use crate::ast::{Expr, ExprKind, Init, Item, Stmt, StmtKind};
use crate::error::{CHAIN, Result};
use crate::kind::Kind;

/// What stands in the parentheses of `if`, `switch` or `while`.
struct Condition {
    init: Vec<Stmt>,
    value: Expr,
    end: usize,
}

impl Parser<'_> {
    /// Reads `else if` arms in a loop, since they nest without looking nested.
    pub(super) fn if_chain(&mut self, mut at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let mut arms = Vec::new();
        let mut otherwise = None;
        loop {
            CHAIN.check(arms.len())?;
            let constexpr = self.kind(at + 1) == Kind::Constexpr
                || self.is_macro_like(at + 1) && self.text(at + 1).contains("CONSTEXPR");
            let condition = self.condition(at + 1 + usize::from(constexpr))?;
            let (then, after) = self.substatement(condition.end, end)?;
            arms.push((at, constexpr, condition, then));
            at = after;
            if self.kind(at) != Kind::Else {
                break;
            }
            at += 1;
            if self.kind(at) != Kind::If || !self.lexemes[at].marks.is_empty() {
                let (last, after) = self.substatement(at, end)?;
                (otherwise, at) = (Some(last), after);
                break;
            }
        }
        self.grow(arms.len())?;
        for (start, constexpr, Condition { init, value, .. }, then) in arms.into_iter().rev() {
            let kind = StmtKind::If { init, condition: value, constexpr, then, otherwise };
            otherwise = Some(Box::new(Stmt { kind, span: self.span(start, at) }));
        }
        Ok((otherwise.map_or(StmtKind::Empty, |first| first.kind), at))
    }

    fn condition(&mut self, open: usize) -> Result<Condition> {
        // A macro such as `unlikely(x)` may bring the parentheses.
        if self.kind(open) == Kind::Name {
            let end = self.optional(open + 1, Kind::LParen);
            return Ok(Condition { init: Vec::new(), value: self.expression(open, end)?, end });
        }
        let close = self.group(open, Kind::LParen)?;
        let semi = self.find(open + 1, close, Kind::Semi);
        let mut init = Vec::new();
        if let Some(semi) = semi {
            init.extend(self.init_statement(open + 1, semi)?);
        }
        let (declare, value) = self.test(semi.unwrap_or(open) + 1, close)?;
        init.extend(declare);
        Ok(Condition { init, value, end: close + 1 })
    }

    fn init_statement(&mut self, at: usize, semi: usize) -> Result<Option<Stmt>> {
        if at == semi {
            return Ok(None);
        }
        Ok(Some(Stmt { kind: self.simple_statement(at, semi)?, span: self.span(at, semi + 1) }))
    }

    /// An expression, or a declaration and the name that it declares.
    fn test(&mut self, at: usize, end: usize) -> Result<(Option<Stmt>, Expr)> {
        if !self.is_declaration(at, end, Place::Value) {
            return Ok((None, self.expression(at, end)?));
        }
        let kind = self.simple_statement(at, end)?;
        let StmtKind::Declare(items) = &kind else { return Err(self.error(at)) };
        let Some(Item::Variable(variable)) = items.last() else { return Err(self.error(at)) };
        let value = Expr { kind: ExprKind::Name(simple_path(variable.name.last().name)), span: variable.name_span };
        Ok((Some(Stmt { kind, span: self.span(at, end) }), value))
    }

    pub(super) fn while_loop(&mut self, at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let mut condition = self.condition(at + 1)?;
        let (body, after) = self.substatement(condition.end, end)?;
        let declare = condition.init.pop().map(Box::new);
        Ok((StmtKind::For { init: None, declare, condition: Some(condition.value), step: None, body }, after))
    }

    pub(super) fn do_loop(&mut self, at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let (body, after) = self.substatement(at + 1, end)?;
        let open = self.expect(after, Kind::While)?;
        let close = self.group(open, Kind::LParen)?;
        let condition = self.expression(open + 1, close)?;
        Ok((StmtKind::DoWhile { body, condition }, self.optional(close + 1, Kind::Semi)))
    }

    pub(super) fn for_loop(&mut self, at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let close = self.group(at + 1, Kind::LParen)?;
        let Some(first) = self.find(at + 2, close, Kind::Semi) else { return self.range_loop(at + 2, close, end) };
        let init = self.init_statement(at + 2, first)?;
        let Some(second) = self.find(first + 1, close, Kind::Semi) else {
            let (kind, after) = self.range_loop(first + 1, close, end)?;
            let range_loop = Stmt { kind, span: self.span(at, after) };
            return Ok((StmtKind::Block(init.into_iter().chain([range_loop]).collect()), after));
        };
        let (mut declare, mut condition) = (None, None);
        if second > first + 1 {
            let (declaration, value) = self.test(first + 1, second)?;
            (declare, condition) = (declaration.map(Box::new), Some(value));
        }
        let step = self.optional_expression(second + 1, close)?.map(Box::new);
        let (body, after) = self.substatement(close + 1, end)?;
        Ok((StmtKind::For { init: init.map(Box::new), declare, condition, step, body }, after))
    }

    fn range_loop(&mut self, at: usize, close: usize, end: usize) -> Result<(StmtKind, usize)> {
        let colon = self.find(at, close, Kind::Colon).ok_or_else(|| self.error(at))?;
        let range = self.expression(colon + 1, close)?;
        let (variable, bindings, _) = self.bound_variable(at, colon)?;
        let (body, after) = self.substatement(close + 1, end)?;
        Ok((StmtKind::RangeFor { variable, bindings, range, body }, after))
    }

    pub(super) fn switch(&mut self, at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let condition = self.condition(at + 1)?;
        let (mut body, after) = self.substatement(condition.end, end)?;
        if !matches!(body.kind, StmtKind::Block(_)) {
            body = Box::new(Stmt { span: body.span, kind: StmtKind::Block(vec![*body]) });
        }
        Ok((StmtKind::Switch { init: condition.init, value: condition.value, body }, after))
    }

    pub(super) fn case(&mut self, at: usize, end: usize) -> Result<(StmtKind, usize)> {
        let mut questions = 0;
        let colon = self.top_level(at, end).find(|&at| {
            questions += i32::from(self.kind(at) == Kind::Question) - i32::from(self.kind(at) == Kind::Colon);
            questions < 0
        });
        let colon = colon.ok_or_else(|| self.error(at))?;
        let value = match self.find(at, colon, Kind::Ellipsis) {
            Some(_range) => Expr { kind: ExprKind::Unknown(Vec::new()), span: self.span(at + 1, colon) },
            None => self.expression(at + 1, colon)?,
        };
        Ok((StmtKind::Case(Some(value)), colon + 1))
    }

    /// A constructor's initialisers may stand between the keyword, at `start`, and the block.
    pub(super) fn try_statement(&mut self, start: usize, open: usize) -> Result<(Stmt, usize)> {
        let (body, mut at) = self.block(open)?;
        let mut handlers = Vec::new();
        while self.kind(at) == Kind::Catch {
            let (handler, after) = self.scoped(|p| p.handler(at + 1))?;
            handlers.push(handler);
            at = after;
        }
        let kind = StmtKind::Try { body: Box::new(body), handlers: tight(handlers) };
        Ok((Stmt { kind, span: self.span(start, at) }, at))
    }

    /// The block starts by declaring the exception, if it has a name.
    fn handler(&mut self, open: usize) -> Result<(Stmt, usize)> {
        let close = self.group(open, Kind::LParen)?;
        let caught =
            if self.kind(open + 1) == Kind::Ellipsis { None } else { Some(self.bound_variable(open + 1, close)?.0) };
        let (mut block, after) = self.block(close + 1)?;
        if let Some(mut variable) = caught.filter(|variable| !variable.name.last().name.is_empty())
            && let StmtKind::Block(statements) = &mut block.kind
        {
            let span = self.span(open + 1, close);
            variable.init = Init::Value(Expr { kind: ExprKind::Unknown(Vec::new()), span });
            statements.insert(0, Stmt { kind: StmtKind::Declare(vec![Item::Variable(variable)]), span });
        }
        Ok((block, after))
    }
}
