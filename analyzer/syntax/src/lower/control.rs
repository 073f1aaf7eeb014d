//! Branches, loops and `try`.

use super::declaration::Head;
use super::expression::UNKNOWN;
use super::types::simple_path;
use super::{Lowering, tight};
use crate::ast::{Expr, ExprKind, Init, Item, Stmt, StmtKind, Variable};
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::Marks;
use crate::names::Role;
use crate::piece::{Meaning, Node};
use cuda_lint_preprocess::Symbol;

impl Lowering<'_> {
    pub(super) fn branch(&mut self, node: Node) -> Result<StmtKind> {
        let (init, condition) = self.condition(node)?;
        let then = self.substatement(self.field(node, Field::Consequence)?)?;
        let otherwise = match node.children().nth(2) {
            Some(arm) if arm.syntax() == Syntax::If => Some(Box::new(self.lower_statement(arm)?)),
            Some(last) => Some(self.substatement(last)?),
            None => None,
        };
        Ok(StmtKind::If { init, condition, constexpr: self.code.is_constexpr_if(node.start()), then, otherwise })
    }

    /// What stands in the parentheses of `if`, `switch` or `while`: the statements that run first, and the value.
    fn condition(&mut self, statement: Node) -> Result<(Vec<Stmt>, Expr)> {
        let clause = self.field(statement, Field::Condition)?;
        let mut init = Vec::from_iter(self.init_statement(clause)?);
        let (declare, value) = self.test(self.field(clause, Field::Value)?)?;
        init.extend(declare);
        Ok((init, value))
    }

    fn init_statement(&mut self, parent: Node) -> Result<Option<Stmt>> {
        let Some(node) = parent.field(Field::Initializer) else { return Ok(None) };
        let statement = match node.syntax() {
            Syntax::InitStatement => self.lower_statement(self.nth(node, 0)?)?,
            Syntax::Declaration => self.lower_statement(node)?,
            _ => {
                let span = self.code.span(node.start(), node.end() + 1);
                Stmt { kind: StmtKind::Expr(self.expression(node)?), span }
            }
        };
        Ok(Some(statement).filter(|statement| !matches!(statement.kind, StmtKind::Empty)))
    }

    /// An expression, or a declaration and the name that it declares.
    fn test(&mut self, node: Node) -> Result<(Option<Stmt>, Expr)> {
        let statement = match (node.syntax(), node.meaning()) {
            (Syntax::Declaration, _) => self.lower_statement(node)?,
            (_, Meaning::Condition) => {
                let (at, end) = (node.start(), node.end() + 1);
                let lower = |l: &mut Self, root: Node| l.lower_statement(l.nth(root, 0)?);
                self.nested(|l| l.piece(at, |s| s.statement(at, end), lower))?.0
            }
            _ => return Ok((None, self.expression(node)?)),
        };
        let StmtKind::Declare(items) = &statement.kind else { return Err(self.code.error(node.start())) };
        let Some(Item::Variable(variable)) = items.last() else { return Err(self.code.error(node.start())) };
        let value = Expr { kind: ExprKind::Name(simple_path(variable.name.last().name)), span: variable.name_span };
        Ok((Some(statement), value))
    }

    fn loop_body(&mut self, node: Node) -> Result<Box<Stmt>> {
        self.substatement(self.field(node, Field::Body)?)
    }

    pub(super) fn while_loop(&mut self, node: Node) -> Result<StmtKind> {
        let (mut init, condition) = self.condition(node)?;
        let (declare, body) = (init.pop().map(Box::new), self.loop_body(node)?);
        Ok(StmtKind::For { init: None, declare, condition: Some(condition), step: None, body })
    }

    pub(super) fn do_loop(&mut self, node: Node) -> Result<StmtKind> {
        let body = self.loop_body(node)?;
        let condition = self.expression(self.nth(self.field(node, Field::Condition)?, 0)?)?;
        Ok(StmtKind::DoWhile { body, condition })
    }

    pub(super) fn for_loop(&mut self, node: Node) -> Result<StmtKind> {
        let init = self.init_statement(node)?.map(Box::new);
        let (declare, condition) = node.field(Field::Condition).map(|test| self.test(test)).transpose()?.unzip();
        let step = self.optional(node, Field::Update)?.map(Box::new);
        Ok(StmtKind::For {
            init,
            declare: declare.flatten().map(Box::new),
            condition,
            step,
            body: self.loop_body(node)?,
        })
    }

    pub(super) fn range_loop(&mut self, node: Node) -> Result<StmtKind> {
        let init = self.init_statement(node)?;
        let range = self.expression(self.field(node, Field::Right)?)?;
        let (variable, bindings) = self.bound_variable(node)?;
        let kind = StmtKind::RangeFor { variable, bindings, range, body: self.loop_body(node)? };
        let Some(init) = init else { return Ok(kind) };
        Ok(StmtKind::Block(vec![init, Stmt { kind, span: self.span(node) }]))
    }

    /// Declares the variable of a range `for` or a handler, and the names that it is split into.
    fn bound_variable(&mut self, node: Node) -> Result<(Box<Variable>, Vec<Symbol>)> {
        let keywords = self.specifiers(self.field(node, Field::Type)?)?.keywords;
        let declarator = self.typed(node)?;
        let bindings = self.bindings(&declarator);
        let variable = self.variable(Head { keywords, marks: Marks::empty() }, declarator)?;
        self.code.names.declare_local(variable.name.last().name, Role::Value);
        Ok((Box::new(variable), bindings))
    }

    pub(super) fn switch(&mut self, node: Node) -> Result<StmtKind> {
        let (init, value) = self.condition(node)?;
        let mut body = self.loop_body(node)?;
        if !matches!(body.kind, StmtKind::Block(_)) {
            body = Box::new(Stmt { span: body.span, kind: StmtKind::Block(vec![*body]) });
        }
        Ok(StmtKind::Switch { init, value, body })
    }

    pub(super) fn try_block(&mut self, node: Node) -> Result<StmtKind> {
        let body = Box::new(self.block(self.field(node, Field::Body)?.start())?);
        let clauses = node.children().filter(|clause| clause.syntax() == Syntax::Catch);
        let handlers = clauses.map(|clause| self.scoped(|l| l.handler(clause))).collect::<Result<_>>()?;
        Ok(StmtKind::Try { body, handlers: tight(handlers) })
    }

    /// The block starts by declaring the exception, if it has a name.
    fn handler(&mut self, clause: Node) -> Result<Stmt> {
        let parameter = self.field(clause, Field::Parameters)?.children().next();
        let caught = parameter.map(|node| Ok((self.bound_variable(node)?.0, self.span(node)))).transpose()?;
        let mut block = self.block(self.field(clause, Field::Body)?.start())?;
        if let Some((mut variable, span)) = caught.filter(|caught| !caught.0.name.last().name.is_empty())
            && let StmtKind::Block(statements) = &mut block.kind
        {
            variable.init = Init::Value(Expr { kind: UNKNOWN, span });
            statements.insert(0, Stmt { kind: StmtKind::Declare(vec![Item::Variable(variable)]), span });
        }
        Ok(block)
    }
}
