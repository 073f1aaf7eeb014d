//! Threads of one warp that exchange shared data and trust that they run in step.

use crate::kernels::wording::{Context, deed, witness};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::Race;

pub(crate) fn report(context: &Context, race: &Race) -> Diagnostic {
    Diagnostic {
        rule: Rule::ImplicitWarpSync,
        message: format!("{} with no `__syncwarp` between", witness(race)),
        primary: context.race_place(race),
        related: context.race_labels(race, format!("{} here", deed(&race.earlier, &race.element))),
        symptom: "the lanes of a warp need not run in step, so another compiler or GPU may give a stale value".into(),
        help: "call `__syncwarp()` between the two accesses, or exchange the values by shuffle".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
