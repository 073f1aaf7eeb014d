//! `missing-sync-before-exit`

use crate::finding::{Blame, Finding};
use crate::{Report, Rule, edits};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Exit { site: exit, is_last: true } = event else { return None };
    let kernel = context.unflushed().last()?;
    Finding::new(
        Rule::MissingSyncBeforeExit,
        Blame::at(&kernel.site),
        format!("the program ends before the output of `{}` is flushed", kernel.name),
        "a launch does not wait for its kernel",
    )
    .related(&kernel.site.at(kernel.prints?), "the kernel prints here")
    .related(exit, "the program ends here")
    .fix(edits::wait_after(context, &kernel.site))
    .explain("the kernel's output is lost, with no error", "call `cudaDeviceSynchronize()` before the program ends")
}
