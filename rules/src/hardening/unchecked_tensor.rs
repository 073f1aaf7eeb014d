//! `unchecked-tensor`

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Argument, Context, Event, Issue, IssueKind, ObjectId, Slices, Space, TensorUse};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Checks {
    asked: FxHashSet<(ObjectId, TensorUse)>,
    has_reported: bool,
}

impl Checker for Checks {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Tensor(used, id, _) => _ = self.asked.insert((id, used)),
            Event::Issue(issue) if matches!(issue.kind, IssueKind::Kernel(_)) && !self.has_reported => {
                let found = issue.buffers.iter().find_map(|buffer| self.check(issue, buffer, context));
                self.has_reported = found.is_some();
                return Vec::from_iter(found);
            }
            _ => {}
        }
        Vec::new()
    }
}

impl Checks {
    fn check(&self, issue: &Issue, buffer: &Argument, context: &Context) -> Option<Report> {
        let id = buffer.value.as_pointer()?.object;
        let (name, asks) = (context.argument_behind(id)?, |used| self.asked.contains(&(id, used)));
        let has_device = asks(TensorUse::AsksDevice) || context.space(id) != Space::Unknown;
        let (what, help) = match (has_device, asks(TensorUse::AsksLayout) || asks(TensorUse::MadeDense)) {
            (true, true) => return None,
            (true, false) => {
                ("is contiguous", format!("add `TORCH_CHECK({name}.is_contiguous())`, or call `contiguous()`"))
            }
            (false, true) => ("is on a GPU", format!("add `TORCH_CHECK({name}.is_cuda())`")),
            (false, false) => {
                ("is on a GPU and contiguous", format!("add `TORCH_CHECK({name}.is_cuda() && {name}.is_contiguous())`"))
            }
        };
        let operator = Some(context.entry()).filter(|_| context.is_operator())?;
        let site = issue.site.at(buffer.span);
        let message = format!(
            "`{}` gives `{}` the pointer of `{name}`, and nothing checks that it {what}",
            operator.name, issue.name
        );
        Finding::new(Rule::UncheckedTensor, Blame::within(&site, operator), message, "Python may pass any tensor")
            .related(&site, "the kernel gets it here")
            .explain("a CPU tensor makes the kernel fail, and a strided one gives wrong results with no error", help)
    }
}
