//! `check-macro-repeats-call`

use crate::{Diagnostic, Label, Rule};
use cuda_lint_flow::Api;
use cuda_lint_syntax::ast::{Expr, ExprKind};

/// A call that a macro expands twice appears twice with one span.
pub(crate) fn check(expr: &Expr, seen: &mut Vec<cuda_lint_preprocess::Span>, api: &Api) -> Option<Diagnostic> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let ExprKind::Name(path) = &callee.kind else { return None };
    let name = Some(path.last().name).filter(|name| callee.span.exact && api.returns_error(*name))?;
    let is_repeat = seen.contains(&callee.span);
    seen.push(callee.span);
    is_repeat.then(|| Diagnostic {
        rule: Rule::CheckMacroRepeatsCall,
        message: format!("the macro around `{name}` evaluates it more than once"),
        primary: Label { span: expr.span, text: "this call is expanded twice".into() },
        related: Vec::new(),
        symptom: "a call that fails is made again, and the error that is reported may be the second one's".into(),
        help: "have the macro store the status in a variable, and use that".into(),
        fix: None,
    })
}
