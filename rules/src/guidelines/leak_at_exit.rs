//! `leak-at-exit`

use crate::finding::{Finding, memory};
use crate::lifetimes::leak::allocation;
use crate::{Report, Rule};
use cuda_lint_host::{Object, Site};

pub(crate) fn report(object: &Object, site: &Site) -> Option<Report> {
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
