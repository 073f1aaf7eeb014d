//! Calls that a macro has copied, where one run can make both copies.

use crate::walk::{visit_expr, visit_stmt};
use cuda_lint_preprocess::Span;
use cuda_lint_syntax::ast::{Expr, ExprKind, Stmt, StmtKind};

/// Each copy of a call that can only run after another copy has. The arms of a dispatch are thus no repeats.
pub fn visit_repeated_calls<'p>(body: &'p Stmt, visit: &mut dyn FnMut(&'p Expr)) {
    Walk { made: Vec::new(), visit }.stmt(body);
}

struct Walk<'v, 'p> {
    /// The callees that have surely been called on the way here.
    made: Vec<Span>,
    visit: &'v mut dyn FnMut(&'p Expr),
}

impl<'p> Walk<'_, 'p> {
    fn branch(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.made.len();
        walk(self);
        self.made.truncate(before);
    }

    fn stmt(&mut self, stmt: &'p Stmt) {
        match &stmt.kind {
            StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| self.stmt(stmt)),
            StmtKind::DoWhile { body, condition } => {
                self.stmt(body);
                self.expr(condition);
            }
            StmtKind::If { init, condition, then, otherwise, .. } => {
                init.iter().for_each(|stmt| self.stmt(stmt));
                self.expr(condition);
                [then].into_iter().chain(otherwise).for_each(|arm| self.branch(|walk| walk.stmt(arm)));
            }
            StmtKind::Switch { value, body, .. } => {
                self.expr(value);
                let StmtKind::Block(stmts) = &body.kind else { return };
                for case in stmts.split(|stmt| matches!(stmt.kind, StmtKind::Case(_))) {
                    self.branch(|walk| case.iter().for_each(|stmt| walk.stmt(stmt)));
                }
            }
            StmtKind::For { body, .. } | StmtKind::RangeFor { body, .. } | StmtKind::Try { body, .. } => {
                self.branch(|walk| walk.stmt(body))
            }
            _ => {
                let mut outermost: Vec<&'p Expr> = Vec::new();
                let mut skipped = 0;
                visit_stmt(stmt, &mut |_| {}, &mut |expr| match skipped {
                    0 => {
                        visit_expr(expr, &mut |_| skipped += 1);
                        skipped -= 1;
                        outermost.push(expr);
                    }
                    _ => skipped -= 1,
                });
                outermost.into_iter().for_each(|expr| self.expr(expr));
            }
        }
    }

    fn expr(&mut self, expr: &'p Expr) {
        if let ExprKind::Conditional(condition, then, otherwise) = &expr.kind {
            self.expr(condition);
            return [then, otherwise].into_iter().for_each(|arm| self.branch(|walk| walk.expr(arm)));
        }
        visit_expr(expr, &mut |call| {
            let ExprKind::Call(callee, _) = &call.kind else { return };
            if callee.span.exact && self.made.contains(&callee.span) {
                (self.visit)(call);
            }
            self.made.push(callee.span);
        });
    }
}
