//! A result that is made from shared memory which no thread has written.

use super::wording::{Context, deed, label, spell};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::UnsetRead;

pub(super) fn report(context: &Context, read: &UnsetRead) -> Diagnostic {
    let (deed, block) = (deed(&read.by, &read.element), spell(read.block));
    let (primary, call) = context.places(&read.by, "this element holds whatever was there before");
    context.diagnostic(
        Rule::UninitializedSharedRead,
        format!("in block {block}, {deed}, which no thread has written{}", context.proviso(&read.assumed)),
        primary,
        [
            Some(label(read.declared, "declared here")),
            call,
            Some(label(read.used, "the value reaches global memory here")).filter(|it| it.span != read.by.span),
        ],
        [
            "the result is made from what an earlier block left, and is wrong on some runs with no error",
            "store a neutral value in every element that is read, or read only those that were written",
        ],
    )
}
