//! An offset that wraps in 32 bits, where the code shows that it expects more.

use super::wording::{Context, label, spell};
use crate::hardening::narrow_index;
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Overflow, OverflowKind};

pub(super) fn report(context: &Context, overflow: &Overflow) -> Diagnostic {
    let (message, help) = match overflow.kind {
        OverflowKind::Wraps(block) => (
            format!("this offset comes from a 32-bit product, which wraps in block {}", spell(block))
                + &context.proviso(&overflow.assumed),
            "cast one factor to `size_t` before the multiplication",
        ),
        OverflowKind::Widened => (
            "this offset is made in 64 bits, but from a 32-bit product that has wrapped by then if it passes 2³¹".into(),
            "cast one factor to 64 bits before the multiplication, and not the product after it",
        ),
        OverflowKind::Narrowed => (
            "this offset is a 32-bit product of a number that was cut from 64 bits, though the kernel indexes the same \
             memory in 64 bits elsewhere"
                .into(),
            "keep the number in 64 bits",
        ),
        OverflowKind::Counter => return narrow_index::of_counter(context, overflow.access),
        OverflowKind::Unbounded | OverflowKind::Late => return narrow_index::in_kernel(context, overflow),
    };
    context.diagnostic(
        Rule::IndexOverflow,
        message,
        label(overflow.access, "the offset can wrap"),
        [Some(label(overflow.product, "multiplied in 32 bits"))],
        ["on a large input, threads use the wrong element or fail with `cudaErrorIllegalAddress`", help],
    )
}
