//! `missing-device-guard`

use crate::finding::{Blame, Finding};
use crate::judge::Checker;
use crate::{Diagnostic, Label, Report, Rule};
use cuda_lint_host::{Context, Event, Issue, IssueKind, Site, Slices, TensorUse};
use cuda_lint_ir::FunctionId;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::RecordId;
use rustc_hash::FxHashSet;

const SYMPTOM: &str = "with several GPUs, the work runs on another device than its data, and fails or races";

/// Operators that launch on whichever device is current.
#[derive(Default)]
pub(crate) struct Guards {
    /// Where the run first asks for a tensor's device, which is where a guard belongs.
    asked: Option<Site>,
    has_judged: bool,
}

impl Checker for Guards {
    fn observe(&mut self, event: &Event, context: &Context, _: &mut Slices) -> Vec<Report> {
        match *event {
            Event::Tensor(TensorUse::AsksDevice, _, site) => {
                _ = self.asked.get_or_insert_with(|| site.visible().clone())
            }
            Event::Issue(issue) if !self.has_judged && is_work(issue) && has_tensor(issue, context) => {
                self.has_judged = true;
                return Vec::from_iter(self.check(issue, context));
            }
            _ => {}
        }
        Vec::new()
    }
}

fn is_work(issue: &Issue) -> bool {
    matches!(
        issue.kind,
        IssueKind::Kernel(_) | IssueKind::Library | IssueKind::Unbound | IssueKind::Function | IssueKind::Transfer
    )
}

/// One that the operator makes on the current device needs no guard.
fn has_tensor(issue: &Issue, context: &Context) -> bool {
    let mut objects = issue.buffers.iter().filter_map(|buffer| Some(context.object(buffer.value.as_pointer()?.object)));
    objects.any(|object| object.tensor.is_some() && !object.distinct)
}

impl Guards {
    fn check(&self, issue: &Issue, context: &Context) -> Option<Report> {
        (!context.has_chosen_device() && context.is_operator()).then_some(())?;
        let mut asking = self.asked.iter().flat_map(Site::calls).filter(|call| issue.site.is_within(call));
        let function = asking.next().map_or(context.entry(), |call| &call.callee);
        let message = format!("`{}` is run without making its tensors' device current", issue.name);
        Finding::new(
            Rule::MissingDeviceGuard,
            Blame::within(&issue.site, function),
            message,
            "this uses whichever device is current",
        )
        .related(&issue.site, "the work is given to the GPU here")
        .explain(SYMPTOM, "begin with `const at::cuda::OptionalCUDAGuard guard(device_of(tensor));`")
    }
}

/// The methods of a file that make their object's device current, and those that do not.
#[derive(Default)]
pub(crate) struct Methods {
    choosing: Vec<(RecordId, FunctionId, Span)>,
    /// Each with its first work on a device that it did not choose.
    careless: Vec<(RecordId, FunctionId, Symbol, Diagnostic)>,
}

impl Methods {
    pub fn observe(&mut self, event: &Event, context: &Context) {
        let method = context.entry();
        let Some(class) = method.owner.filter(|_| method.is_method) else { return };
        match *event {
            Event::ChoosesDevice(site) if self.choosing.last().is_none_or(|last| last.1 != method.id) => {
                self.choosing.push((class, method.id, Blame::within(site, method).span))
            }
            Event::Issue(issue)
                if is_work(issue)
                    && !context.has_chosen_device()
                    && self.careless.last().is_none_or(|last| last.1 != method.id) =>
            {
                let message = format!(
                    "`{}` uses the GPU without `cudaSetDevice`, which other methods of its class call first",
                    method.name
                );
                let report = Finding::new(
                    Rule::MissingDeviceGuard,
                    Blame::within(&issue.site, method),
                    message,
                    "this uses whichever device is current",
                )
                .explain(SYMPTOM, "make the object's device current first, on every path");
                self.careless.extend(report.map(|it| (class, method.id, method.name, it.diagnostic)));
            }
            _ => {}
        }
    }

    /// A method that its own class calls may rely on the caller, and a lone method that chooses may be there to set up.
    pub fn findings(&mut self, called: &FxHashSet<(Option<RecordId>, Symbol)>) -> Vec<Diagnostic> {
        let judge = |(class, _, name, mut finding): (RecordId, FunctionId, Symbol, Diagnostic)| {
            let siblings = self.choosing.iter().filter(|it| it.0 == class).take(2);
            let labels =
                Vec::from_iter(siblings.map(|it| Label { span: it.2, text: "the device is chosen here".into() }));
            (labels.len() == 2 && !called.contains(&(Some(class), name))).then_some(())?;
            finding.related.extend(labels);
            Some(finding)
        };
        std::mem::take(&mut self.careless).into_iter().filter_map(judge).collect()
    }
}
