//! Findings that something later in the file explains.

use crate::{Diagnostic, Rule};
use cuda_lint_flow::{Event, ObjectId, Poly, Transfer, WorkKind};
use cuda_lint_preprocess::Span;
use rustc_hash::FxHashSet;

/// A copy by where its source is written, and by the place that it reads.
type Reading = (Span, ObjectId, Poly);

#[derive(Default)]
pub(crate) struct Hindsight {
    /// Each `sizeof` whose multiple the program multiplies by a size, and so uses as a count of elements.
    scaled_again: FxHashSet<Span>,
    /// The sources of copies that are repeated with no other work between, as only a benchmark does.
    copied_again: FxHashSet<Span>,
    last_copy: Option<Reading>,
}

impl Hindsight {
    /// Each run numbers its objects afresh.
    pub fn begin_run(&mut self) {
        self.last_copy = None;
    }

    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::ScaledAgain(site) => _ = self.scaled_again.insert(site.visible().span),
            Event::Transfer(transfer) => {
                let earlier = std::mem::replace(&mut self.last_copy, copy_of(transfer));
                self.copied_again.extend(earlier.filter(|it| self.last_copy.as_ref() == Some(it)).map(|it| it.0));
            }
            Event::Enqueue(work, _) if work.kind == WorkKind::Kernel => self.last_copy = None,
            Event::DeviceUse(_) | Event::HostAccess(_) => self.last_copy = None,
            _ => {}
        }
    }

    pub fn explains(&self, finding: &Diagnostic) -> bool {
        let mut related = finding.related.iter().map(|label| label.span);
        match finding.rule {
            Rule::SizeofScaledOffset => related.any(|span| self.scaled_again.contains(&span)),
            Rule::UninitializedDeviceRead => self.copied_again.contains(&finding.primary.span),
            _ => false,
        }
    }
}

fn copy_of(transfer: &Transfer) -> Option<Reading> {
    let source = transfer.source.as_ref()?;
    source.pointer().map(|place| (source.argument.span, place.object, place.offset.clone()))
}
