//! A wide access at an offset that is no multiple of its alignment.

use super::wording::{Context, named, spell, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::Misaligned;

pub(super) fn report(context: &Context, access: &Misaligned) -> Diagnostic {
    let Misaligned { offset, alignment, .. } = access;
    let thread = format!("thread {} of block {}", spell(access.by.thread), spell(access.block));
    let (verb, name, when) = (verb(access.by.action), named(access.name), context.proviso(&access.assumed));
    let (primary, call) = context.places(&access.by, "misaligned");
    context.diagnostic(
        Rule::MisalignedAccess,
        format!("{thread} {verb} {name} at byte {offset}, and the access needs a multiple of {alignment}{when}"),
        primary,
        [call],
        [
            "`cudaErrorMisalignedAddress` at the next wait",
            "round the offset up to the alignment, or use the wide access only where the offset allows it",
        ],
    )
}
