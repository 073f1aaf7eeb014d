//! `non-contiguous-tensor`

use crate::finding::{Blame, Finding, quote};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Argument, Context, Event, Issue, IssueKind, ObjectId, Site, Slice, Slices, TensorUse};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Layouts {
    /// The tensors whose strides the run asks for, and those that it makes others like.
    asked: FxHashSet<(ObjectId, TensorUse)>,
}

/// The tensors of which the path has made a contiguous copy.
#[derive(Clone, Default)]
struct Copied(Vec<(ObjectId, Site)>);

impl Slice for Copied {
    fn join(&mut self, other: &Self) {
        self.0.retain(|(id, _)| other.0.iter().any(|(other, _)| other == id));
    }
}

impl Checker for Layouts {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Tensor(TensorUse::MadeDense, id, site) => {
                slices.update(|it: &mut Copied| it.0.push((id, site.clone())))
            }
            Event::Tensor(used, id, _) => _ = self.asked.insert((id, used)),
            Event::Issue(issue)
                if matches!(issue.kind, IssueKind::Kernel(_) | IssueKind::Transfer | IssueKind::Download) =>
            {
                return issue.buffers.iter().filter_map(|it| self.check(issue, it, context, slices.get())).collect();
            }
            _ => {}
        }
        Vec::new()
    }
}

impl Layouts {
    fn check(&self, issue: &Issue, buffer: &Argument, context: &Context, copied: Option<&Copied>) -> Option<Report> {
        let id = buffer.value.as_pointer()?.object;
        let object = context.object(id);
        let tensor = object.tensor.as_ref().filter(|it| !self.asked.contains(&(it.base, TensorUse::AsksLayout)))?;
        let copy = copied.and_then(|all| all.0.iter().find(|(other, _)| *other == id));
        match context.value_of(&tensor.dense) {
            // An output with the same strides makes a kernel right that treats each element alike.
            Some(0) if !self.asked.contains(&(tensor.base, TensorUse::Imitated)) => {}
            None if copy.is_some() => {}
            _ => return None,
        }
        let blame = Blame::of_object(&issue.site.at(buffer.span), None, id);
        let name = quote(context, blame.span, "this pointer");
        let (message, help) = match copy {
            Some(_) => {
                ("the tensor that `contiguous()` was to replace", "pass the pointer of the result of `contiguous()`")
            }
            None => ("a strided view", "call `contiguous()` and keep its result, or give the kernel the strides"),
        };
        let message = format!("`{}` gets no strides, but {name} is from {message}", issue.name);
        let finding =
            Finding::new(Rule::NonContiguousTensor, blame, message, "its elements need not lie in order").about(object);
        copy.into_iter()
            .fold(finding, |finding, (_, site)| {
                finding.related(site, "this makes a copy, and leaves the original as it is")
            })
            .explain("the wrong elements are used when the tensor is transposed or sliced, with no error", help)
    }
}
