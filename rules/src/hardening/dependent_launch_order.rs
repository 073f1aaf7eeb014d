//! Global memory that a kernel uses while the grid before it may still run.

use crate::kernels::wording::{Context, label, named, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::EarlyAccess;

pub(crate) fn report(context: &Context, early: &EarlyAccess) -> Diagnostic {
    let deed = format!("{} {}", verb(early.by.action), named(early.name));
    let (primary, call) = context.places(&early.by, "the earlier grid may still run");
    context.diagnostic(
        Rule::DependentLaunchOrder,
        format!("`{}` {deed} before it waits for the grid that it depends on", context.kernel.name),
        primary,
        [call, Some(label(early.wait, "it waits only here"))],
        [
            "if the earlier kernel uses the same memory, the result is wrong on some runs with no error",
            "move the access behind the wait, unless no kernel that can come before this one touches that memory",
        ],
    )
}
