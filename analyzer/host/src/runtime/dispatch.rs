//! Which cases of a dispatch on element types are run.
//!
//! A case runs once for each element size. Nested dispatches would multiply, so within any but an outer one's first
//! case an inner one runs only its own first. So does one in a callee, whose own run has the others.

use crate::path::Path;
use crate::site::Call;
use cuda_lint_preprocess::Span;
use smallvec::SmallVec;
use std::rc::Rc;

/// The dispatches around the latest case, outermost first, each with the sizes that it has run.
#[derive(Default)]
pub(super) struct Dispatches(Vec<(Option<Rc<Call>>, Sizes)>);

type Sizes = SmallVec<[Option<i64>; 4]>;

impl Dispatches {
    /// A function returns. If it is a dispatch, the cases that were not run are as likely as those that were.
    pub fn leave(&self, path: &mut Path) {
        let is_current = |call: &&Rc<Call>| path.at.call.as_ref().is_some_and(|own| Rc::ptr_eq(own, call));
        if let Some(call) = self.0.iter().filter_map(|(call, _)| call.as_ref()).find(is_current) {
            path.state.facts = call.facts.clone();
        }
    }
    pub fn should_run(&mut self, path: &Path, size: Option<i64>, span: Span) -> bool {
        let site = path.site(span);
        self.0.retain(|(call, _)| call.as_ref().is_none_or(|call| site.is_within(call)));
        if self.0.last().is_none_or(|(call, _)| call.as_ref().map(Rc::as_ptr) != site.call.as_ref().map(Rc::as_ptr)) {
            self.0.push((site.call.clone(), SmallVec::new()));
        }
        let Some(((_, sizes), outer)) = self.0.split_last_mut() else { return true };
        let is_in_entry = path.entry.body.is_some_and(|body| body.contains(site.visible().span));
        let runs = sizes.is_empty()
            || (is_in_entry && !sizes.contains(&size) && outer.iter().all(|(_, sizes)| sizes.len() < 2));
        sizes.extend(runs.then_some(size));
        runs
    }
}
