//! `unchecked-error`

use crate::{Diagnostic, Label, Rule};
use cuda_lint_ir::{Callee, Instr, Op, Program};
use cuda_lint_sema::TypeKind;

pub(crate) fn check(instr: &Instr, program: &Program) -> Option<Diagnostic> {
    let is_error = matches!(program.unit.kind(instr.ty), TypeKind::Enum { name, .. } if name == "cudaError");
    // On its own, this call is how a program clears an error.
    let returns_error = |name: &_| program.models.returns_error(*name) && name != "cudaGetLastError";
    let name = match &instr.op {
        Op::Launch(launch) => launch.discarded.filter(returns_error),
        Op::Call(call) if call.is_discarded => match &call.callee {
            Callee::Model(modelled) => Some(modelled.name).filter(returns_error),
            Callee::Function(id) | Callee::Virtual(id) if is_error => Some(program.function(*id).name),
            _ => None,
        },
        _ => None,
    }?;
    Some(Diagnostic {
        rule: Rule::UncheckedError,
        message: format!("the status of `{name}` is dropped"),
        primary: Label { span: instr.span, text: "this returns a `cudaError_t`".into() },
        related: Vec::new(),
        symptom: "a failure goes unnoticed here, and shows later as a wrong result or another call's error".into(),
        help: "check the status, or cast it to `void` to say that it does not matter".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    })
}
