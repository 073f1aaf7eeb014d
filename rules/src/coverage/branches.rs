//! CUDA code in the branches of `#if` that neither the host nor the device compiles.

use super::calls::calls_among;
use super::{Gap, Reason};
use cuda_lint_preprocess::{FileId, LeftOut, Span, View};
use cuda_lint_sema::Project;

const DEVICE_WORDS: [&str; 6] = ["__global__", "__device__", "__shared__", "__syncthreads", "threadIdx", "asm"];

pub(crate) fn left_out(project: &Project, file: FileId) -> Vec<Gap> {
    let has_cuda = |branch: &&LeftOut| {
        let is_device_code = branch.identifiers.iter().any(|name| DEVICE_WORDS.contains(&name.as_str()));
        !branch.deliberate && (is_device_code || branch.launches + calls_among(&branch.identifiers) > 0)
    };
    let of = |view| project.parsed(file, view).into_iter().flat_map(|parsed| &parsed.left_out).filter(has_cuda);
    // Of two that overlap, one lies within the other.
    let in_both = of(View::Host).flat_map(|host| {
        of(View::Device).filter_map(|device| match (host.span, device.span) {
            (outer, inner) | (inner, outer) if outer.contains(inner) => Some(inner),
            _ => None,
        })
    });
    in_both.map(|span| Gap { function: None, span, reason: Reason::LeftOut }).collect()
}

/// Whether a kernel's unparsed statement only stands for a branch that is left out.
pub(super) fn is_left_out(project: &Project, span: Span) -> bool {
    let views = [View::Host, View::Device].into_iter().flat_map(|view| project.parsed(span.file, view));
    views.flat_map(|parsed| &parsed.left_out).any(|branch| branch.span.start == span.start)
}
