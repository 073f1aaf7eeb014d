//! `unchecked-error`

use crate::{Diagnostic, Label, Rule};
use cuda_lint_flow::Api;
use cuda_lint_sema::{Entity, Scope, TypeKind, Unit};
use cuda_lint_syntax::ast::{ExprKind, Stmt, StmtKind};

pub(crate) fn check<'p>(stmt: &'p Stmt, scope: Scope, unit: &Unit<'p>, api: &Api) -> Option<Diagnostic> {
    let StmtKind::Expr(expr) = &stmt.kind else { return None };
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    let ExprKind::Name(path) = &callee.kind else { return None };
    let name = path.last().name;
    let returns_error = match unit.lookup(path, scope) {
        Entity::Functions(overloads, _) => overloads.iter().all(|overload| {
            matches!(unit.kind(unit.resolve_type(&overload.function.result, overload.scope)), TypeKind::Enum { name, .. } if name == "cudaError")
        }),
        // On its own, this call is how a program clears an error.
        _ => api.returns_error(name) && name != "cudaGetLastError",
    };
    returns_error.then(|| Diagnostic {
        rule: Rule::UncheckedError,
        message: format!("the status of `{name}` is dropped"),
        primary: Label { span: expr.span, text: "this returns a `cudaError_t`".into() },
        related: Vec::new(),
        symptom: "a failure goes unnoticed here, and shows later as a wrong result or another call's error".into(),
        help: "check the status, or cast it to `void` to say that it does not matter".into(),
        fix: None,
        consequences: Vec::new(),
    })
}
