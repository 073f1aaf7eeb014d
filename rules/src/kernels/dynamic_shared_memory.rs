//! A launch that gives a kernel less `extern __shared__` memory than it uses.

use super::wording::{Context, label, spell, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::Overrun;

pub(super) fn report(context: &Context, overrun: &Overrun) -> Option<Diagnostic> {
    let (kernel, name, size) = (context.kernel.name, overrun.name, overrun.size);
    let (thread, verb) = (spell(overrun.by.thread), verb(overrun.by.action));
    let deed = match overrun.offset {
        Some(offset) => format!("thread {thread} {verb} bytes {offset} to {} of `{name}`", offset + overrun.width - 1),
        None => format!("thread {thread} {verb} `{name}`"),
    };
    let (message, here) = match (size, overrun.example) {
        (0, _) => (format!("`{kernel}` is launched with no dynamic shared memory, but {deed}"), "the shared size is 0"),
        (_, false) => (
            format!("`{kernel}` is launched with {size} bytes of dynamic shared memory, but {deed}"),
            "the shared size is too small",
        ),
        (_, true) => (
            format!(
                "`{kernel}` is launched with {size} bytes of dynamic shared memory, but {deed}{}",
                context.picks(overrun.inputs)
            ),
            "the shared size is too small",
        ),
    };
    let declared = overrun.origin.map(|span| label(span, format!("`{name}` gets its size from the launch")));
    Some(Diagnostic {
        rule: Rule::DynamicSharedMemory,
        message,
        primary: label(context.launch.span?, here),
        related: declared.into_iter().chain([label(overrun.by.span, format!("{deed} here"))]).collect(),
        symptom: "`cudaErrorIllegalAddress` at the next wait, or no error if the overrun is small".into(),
        help: "give the size in bytes as the third value of `<<<…>>>`".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    })
}
