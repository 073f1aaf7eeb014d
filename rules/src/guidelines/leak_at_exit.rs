//! `leak-at-exit`

use crate::finding::{Blame, Finding, memory};
use crate::lifetimes::leak::words;
use crate::{Report, Rule};
use cuda_lint_host::Object;

pub(crate) fn report(object: &Object, blame: Blame) -> Option<Report> {
    let [noun, made, released] = words(object.allocator?, memory(object.space));
    Finding::new(Rule::LeakAtExit, blame, format!("this {noun} is never {released}"), format!("{made} here")).explain(
        "none, since the driver takes it back at exit; but leak checkers report it",
        if object.handle_kind().is_some() {
            "destroy it before the program ends"
        } else {
            "free it before the program ends"
        },
    )
}
