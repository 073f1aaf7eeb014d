//! Findings that something later in the file explains.

use crate::{Diagnostic, Rule};
use cuda_lint_flow::{Context, Event, Extent, ObjectId, Pointer, Poly, Transfer, WorkKind};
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
    /// The memsets of this run that may raise flags, for which any value but zero will do.
    flags: Vec<(Span, ObjectId, Extent)>,
    /// Such memsets whose elements are tested against zero or left to other code, and those whose elements are used for more.
    tested: FxHashSet<Span>,
    used_as_numbers: FxHashSet<Span>,
}

impl Hindsight {
    /// Each run numbers its objects afresh.
    pub fn begin_run(&mut self) {
        self.last_copy = None;
        self.flags.clear();
    }

    /// The event has given this finding.
    pub fn note(&mut self, finding: &Diagnostic, event: &Event, context: &Context) {
        if let (Rule::MemsetValue, Event::Transfer(memset)) = (finding.rule, event)
            && memset.fill.as_ref().is_some_and(|fill| fill.value.as_constant() == Some(1))
            && let Some(start) = memset.destination.pointer()
        {
            let extent = Extent { start: start.offset.clone(), length: memset.destination.reach.clone(), dense: true };
            let object = context.object(start.object);
            self.tested.extend((object.escaped && object.space.is_cuda()).then_some(finding.primary.span));
            self.flags.push((finding.primary.span, start.object, extent));
        }
    }

    fn observe_flags(&mut self, event: &Event, context: &Context) {
        for (memset, object, extent) in &self.flags {
            let is_number = match event {
                Event::DeviceUse(used) if used.value.points_into(*object) => {
                    self.tested.extend(used.tests.then_some(*memset));
                    used.values_read.iter().any(|read| context.overlap(*object, read, extent))
                }
                Event::Transfer(copy) => copy.source.iter().any(|source| {
                    let read = |start: &Pointer| Extent {
                        start: start.offset.clone(),
                        length: source.reach.clone(),
                        dense: true,
                    };
                    source
                        .pointer()
                        .is_some_and(|start| start.object == *object && context.overlap(*object, &read(start), extent))
                }),
                Event::HostAccess(access) => access.pointer.object == *object && !access.write,
                _ => false,
            };
            self.used_as_numbers.extend(is_number.then_some(*memset));
        }
    }

    pub fn observe(&mut self, event: &Event, context: &Context) {
        self.observe_flags(event, context);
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
            Rule::MemsetValue => {
                self.tested.contains(&finding.primary.span) && !self.used_as_numbers.contains(&finding.primary.span)
            }
            Rule::UninitializedDeviceRead => self.copied_again.contains(&finding.primary.span),
            _ => false,
        }
    }
}

fn copy_of(transfer: &Transfer) -> Option<Reading> {
    let source = transfer.source.as_ref()?;
    source.pointer().map(|place| (source.argument.span, place.object, place.offset.clone()))
}
