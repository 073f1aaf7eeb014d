//! Faults that rest on a size which the host picked, and that a caller may rule out.

use super::wording::Context;
use cuda_lint_kernel::{Fault, Input, RaceKind};
use cuda_lint_preprocess::View;
use cuda_lint_sema::visit_functions;
use cuda_lint_syntax::ast::Function;

/// Whether it shows only if some threads have no work.
pub(super) fn skips_barrier(fault: &Fault) -> bool {
    matches!(fault, Fault::Race(race) if matches!(race.kind, RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. }))
}

/// Whether the launch has sizes that were picked for an entry which its file also calls, and need never pass them.
pub(super) fn awaits_caller(context: &Context, entry: &Function) -> bool {
    let has_picks = context.launch.args.iter().any(|arg| matches!(arg, Input::Int(number) if number.guessed))
        || context.launch.grid.iter().flatten().any(|size| size.guessed);
    let (Ok(parsed), true) = (context.unit.project().parsed(context.unit.root(), View::Host), has_picks) else {
        return false;
    };
    let mut is_called = false;
    visit_functions(&parsed.outline.items, &mut |function| {
        let mut names = function.body.iter().flat_map(|body| body.identifiers());
        is_called |= !std::ptr::eq(function, entry) && names.any(|name| *name == entry.name.last().name);
    });
    is_called
}
