//! `unchecked-launch`

use crate::finding::{Blame, Finding};
use crate::{Report, Rule};
use cuda_lint_flow::{Context, Event};

pub(crate) fn check(event: &Event, _: &Context) -> Option<Report> {
    let Event::UncheckedLaunch(site) = event else { return None };
    Finding::new(
        Rule::UncheckedLaunch,
        Blame::at(site),
        "nothing asks whether this launch succeeded",
        "a launch returns no status",
    )
    .explain("a launch that is refused does nothing, and says nothing", "check `cudaGetLastError()` after it")
}
