//! `size-in-elements`, where the count is a tensor's `numel()`.

use crate::finding::{Blame, Finding, quote};
use crate::judge::Checker;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Measure, ObjectId, Slices, TensorUse, Transfer};
use cuda_lint_ir::BinaryOp;

#[derive(Default)]
pub(crate) struct Counts {
    /// The tensors whose element size the run asks for, which shows that they need not hold bytes.
    measured: Vec<ObjectId>,
}

impl Checker for Counts {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Tensor(TensorUse::AsksElementSize, id, _) if !self.measured.contains(&id) => self.measured.push(id),
            Event::Transfer(transfer) if !transfer.has_rows => return Vec::from_iter(self.check(transfer, context)),
            _ => {}
        }
        Vec::new()
    }
}

impl Counts {
    fn check(&self, transfer: &Transfer, context: &Context) -> Option<Report> {
        let size =
            transfer.bytes().filter(|it| matches!(it.measure, Measure::Plain) && it.poly.as_constant().is_none())?;
        let objects =
            Vec::from_iter(transfer.buffers().filter_map(|buffer| Some(context.object(buffer.pointer()?.object))));
        let tensors = Vec::from_iter(objects.iter().filter_map(|object| object.tensor.as_ref()));
        let counted = tensors.iter().find(|tensor| tensor.count == size.poly)?;
        let holds = |op| context.holds(&counted.element, op, &1.into());
        let is_measured = tensors.iter().any(|tensor| self.measured.contains(&tensor.base));
        (holds(BinaryOp::Gt) || (is_measured && !holds(BinaryOp::Eq))).then_some(())?;
        let blame = Blame::at(&transfer.site.at(transfer.size.span));
        let count = quote(context, blame.span, "this size");
        let message = format!("{count} counts elements, but `{}` takes a size in bytes", transfer.function);
        Finding::new(Rule::SizeInElements, blame, message, "this is a tensor's `numel()`")
            .about(objects[0])
            .explain("only the first part of the tensor is written", "use `nbytes()`, or multiply by `element_size()`")
    }
}
