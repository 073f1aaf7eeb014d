//! A loop that strides by the grid, and is right only in its first round.

use super::wording::{Context, label, spell};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Stride, StrideFlaw};

pub(super) fn report(context: &Context, stride: &Stride) -> Diagnostic {
    let thread = format!("thread {} of block {}", spell(stride.thread), spell(stride.block));
    let (message, primary, explanation) = match stride.flaw {
        StrideFlaw::Returns(span) => (
            format!("this `return` skips one element, but also the later ones that {thread} has in this loop"),
            label(span, "the thread ends here"),
            ["on a large input, some elements are never processed, with no error", "skip the element with `continue`"],
        ),
        StrideFlaw::Advances(span, name) => (
            format!("`{name}` gets a whole offset added in each round, and {thread} has a second round"),
            label(span, "the offsets of all rounds add up"),
            [
                "on a large input, threads use the wrong element or fail with `cudaErrorIllegalAddress`",
                "keep the offset pointer in a variable of the loop's body",
            ],
        ),
    };
    let test = label(stride.test, "this loop strides by the grid");
    context.diagnostic(
        Rule::GridStrideMisuse,
        message + &context.proviso(&stride.assumed),
        primary,
        [Some(test)],
        explanation,
    )
}
