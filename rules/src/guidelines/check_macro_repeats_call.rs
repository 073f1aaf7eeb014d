//! `check-macro-repeats-call`

use crate::{Diagnostic, Label, Rule};
use cuda_lint_flow::Api;

use cuda_lint_sema::visit_repeated_calls;
use cuda_lint_syntax::ast::{Expr, ExprKind, Stmt};

/// A call that a macro expands twice appears twice with one span.
pub(crate) fn check(body: &Stmt, api: &Api) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    visit_repeated_calls(body, &mut |call| found.extend(report(call, api)));
    found
}

fn report(expr: &Expr, api: &Api) -> Option<Diagnostic> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let ExprKind::Name(path) = &callee.kind else { return None };
    let name = Some(path.last().name).filter(|name| api.returns_error(*name))?;
    Some(Diagnostic {
        rule: Rule::CheckMacroRepeatsCall,
        message: format!("the macro around `{name}` evaluates it more than once"),
        primary: Label { span: expr.span, text: "this call is expanded twice".into() },
        related: Vec::new(),
        symptom: "a call that fails is made again, and the error that is reported may be the second one's".into(),
        help: "have the macro store the status in a variable, and use that".into(),
        fix: None,
        consequences: Vec::new(),
    })
}
