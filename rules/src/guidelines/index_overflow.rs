//! A 32-bit product of block indices as an offset into a buffer that is sized in 64 bits.

use crate::kernels::wording::{Context, label, spell};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::Coordinates;
use cuda_lint_preprocess::Span;

pub(crate) fn report(context: &Context, access: Span, product: Span, block: Option<Coordinates>) -> Diagnostic {
    let message = match block {
        Some(block) => format!("this offset comes from a 32-bit product, which wraps in block {}", spell(block)),
        None => "this offset comes from a 32-bit product, but the buffer is sized in 64 bits".into(),
    };
    Diagnostic {
        rule: Rule::IndexOverflow,
        message,
        primary: label(access, "the offset can wrap"),
        related: context.launch_label().into_iter().chain([label(product, "multiplied in 32 bits")]).collect(),
        symptom: "on a large input, threads use the wrong element or fail with `cudaErrorIllegalAddress`".into(),
        help: "cast one factor to `size_t` before the multiplication".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
