//! `leak-at-exit`

use crate::finding::{Finding, memory};
use crate::lifetimes::leak::allocation;
use crate::{Report, Rule};
use cuda_lint_flow::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Lost { object, site, goes_on: false } = event else { return None };
    let object = context.object(*object);
    Finding::new(
        Rule::LeakAtExit,
        allocation(object, site)?,
        format!("this {} is never freed", memory(object.space)),
        "allocated here",
    )
    .explain(
        "none, since the driver takes it back at exit; but leak checkers report it",
        "free it before the program ends",
    )
}
