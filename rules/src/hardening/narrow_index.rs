//! A 32-bit product that nothing bounds, as an offset or a size.

use crate::kernels::wording::{Context, label};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Overflow, OverflowKind};

pub(crate) fn in_kernel(context: &Context, overflow: &Overflow) -> Diagnostic {
    let message = match overflow.kind {
        OverflowKind::Late => {
            "this offset comes from a thread index that is multiplied in 32 bits, and only then meets 64"
        }
        _ => "this offset comes from a 32-bit product of two numbers that nothing bounds",
    };
    context.diagnostic(
        Rule::NarrowIndex,
        message.into(),
        label(overflow.access, "the offset can wrap"),
        [Some(label(overflow.product, "multiplied in 32 bits"))],
        [
            "past 2³¹ elements, threads use the wrong one or fail with `cudaErrorIllegalAddress`",
            "cast one factor to `size_t` before the multiplication, or refuse such sizes before the launch",
        ],
    )
}
