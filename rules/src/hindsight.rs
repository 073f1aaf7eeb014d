//! Findings that something elsewhere in the project explains.

use crate::{Diagnostic, Rule};
use cuda_lint_host::{Context, Event, Extent, ObjectId, Pointer, Poly, Transfer, Work, WorkKind};
use cuda_lint_preprocess::Span;
use rustc_hash::FxHashSet;
use std::rc::Rc;

const FLAG_BYTES: i64 = 4;

/// A copy by where its source is written, and by the place that it reads.
type Reading = (Span, ObjectId, Poly);

/// What runs have seen that speaks against a finding.
#[derive(Default)]
pub(crate) struct Explanations {
    /// Each `sizeof` whose multiple the program multiplies by a size, and so uses as a count of elements.
    scaled_again: FxHashSet<Span>,
    /// The sources of copies that are repeated with no other work between, as only a benchmark does.
    copied_again: FxHashSet<Span>,
    /// The memsets whose elements are tested against zero or left to other code.
    tested: FxHashSet<Span>,
    /// Those whose elements are used for more.
    used_as_numbers: FxHashSet<Span>,
    /// The stores by which move assignments overwrite what they own.
    pub moved_over: FxHashSet<Span>,
    /// Where runs have lost an allocation. Such a finding stands for that of a move assignment there.
    losses: FxHashSet<Span>,
    /// Work whose order rests on which streams its function is given.
    on_given_streams: FxHashSet<Span>,
    /// Work that was met in a call of its function, which shows the streams.
    called: FxHashSet<Span>,
    /// Work that was found to race in such a call.
    races_when_called: FxHashSet<Span>,
}

#[derive(Default)]
pub(crate) struct Hindsight {
    pub seen: Explanations,
    last_copy: Option<Reading>,
    /// The memsets of this run that may raise flags, for which any value but zero will do.
    flags: Vec<(Span, ObjectId, Extent)>,
    /// Such memsets whose buffers were seen to the end of their lives.
    ended: FxHashSet<Span>,
    /// Those whose buffers a kernel has had since.
    launched: FxHashSet<Span>,
    /// The work that this run has met in calls.
    called: FxHashSet<Span>,
}

impl Explanations {
    pub fn extend(&mut self, other: Explanations) {
        self.scaled_again.extend(other.scaled_again);
        self.copied_again.extend(other.copied_again);
        self.tested.extend(other.tested);
        self.used_as_numbers.extend(other.used_as_numbers);
        self.moved_over.extend(other.moved_over);
        self.losses.extend(other.losses);
        self.on_given_streams.extend(other.on_given_streams);
        self.called.extend(other.called);
        self.races_when_called.extend(other.races_when_called);
    }

    /// The finding, or its consequences if it is explained.
    pub fn sift(&self, mut finding: Diagnostic) -> Vec<Diagnostic> {
        finding.consequences.retain(|later| !self.explains(later));
        if self.explains(&finding) { finding.consequences } else { vec![finding] }
    }

    fn explains(&self, finding: &Diagnostic) -> bool {
        let span = &finding.primary.span;
        match finding.rule {
            Rule::SizeofScaledOffset => finding.related.iter().any(|label| self.scaled_again.contains(&label.span)),
            Rule::MemsetValue => self.tested.contains(span) && !self.used_as_numbers.contains(span),
            Rule::UninitializedDeviceRead => self.copied_again.contains(span),
            Rule::Leak => self.moved_over.contains(span) && self.losses.iter().any(|loss| loss.contains(*span)),
            // Two parameters are only taken for two streams until a caller shows what they are.
            Rule::StreamRace => {
                self.on_given_streams.contains(span)
                    && self.called.contains(span)
                    && !self.races_when_called.contains(span)
            }
            _ => false,
        }
    }
}

impl Hindsight {
    /// Each run numbers its objects afresh.
    pub fn begin_run(&mut self) {
        self.last_copy = None;
        self.flags.clear();
        self.launched.clear();
        self.called.clear();
    }

    /// The event has given this finding.
    pub fn note(&mut self, finding: &Diagnostic, event: &Event) {
        match finding.rule {
            Rule::Leak => self.seen.losses.extend(finding.related.iter().map(|label| label.span)),
            Rule::StreamRace => self.seen.races_when_called.extend(self.called.get(&finding.primary.span)),
            _ => {}
        }
        if let (Rule::MemsetValue, Event::Transfer(memset)) = (finding.rule, event)
            && memset.fill.as_ref().is_some_and(|fill| fill.value.as_constant() == Some(1))
            && let Some(start) = memset.destination.pointer()
        {
            let extent = Extent { start: start.offset.clone(), length: memset.destination.reach.clone(), dense: true };
            self.flags.push((finding.primary.span, start.object, extent));
        }
    }

    fn observe_flags(&mut self, event: &Event, context: &Context) {
        for (memset, object, extent) in &self.flags {
            let is_number = match event {
                Event::Free(free) if free.pointer.value.points_into(*object) => {
                    self.ended.extend((!context.usage(*object).escaped).then_some(*memset));
                    false
                }
                Event::Unreachable { object: lost, .. } if lost == object => {
                    self.ended.insert(*memset);
                    false
                }
                Event::RunEnds => {
                    let is_left_to_others = !self.ended.contains(memset)
                        && context.object(*object).space.is_cuda()
                        && !context.entry().is_main;
                    self.seen.tested.extend(is_left_to_others.then_some(*memset));
                    false
                }
                Event::DeviceUse(used) if used.value.points_into(*object) => {
                    self.seen.tested.extend(used.tests.then_some(*memset));
                    self.launched.insert(*memset);
                    used.values_read.iter().any(|read| context.overlap(*object, read, extent))
                }
                // One element that kernels only overwrite, and that the host then fetches, is their answer.
                Event::Transfer(copy)
                    if self.launched.contains(memset)
                        && extent
                            .length
                            .as_ref()
                            .and_then(Poly::as_constant)
                            .is_some_and(|bytes| bytes <= FLAG_BYTES)
                        && copy.source.as_ref().and_then(|it| it.pointer()).is_some_and(|it| it.object == *object)
                        && copy
                            .destination
                            .pointer()
                            .is_some_and(|it| context.unit().is_integer(context.object(it.object).ty)) =>
                {
                    self.seen.tested.insert(*memset);
                    false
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
            self.seen.used_as_numbers.extend(is_number.then_some(*memset));
        }
    }

    fn observe_streams(&mut self, work: &Work, unordered: &[Rc<Work>], context: &Context) {
        let site = work.site.visible();
        let Some(call) = &site.call else {
            let mut all = unordered.iter().map(|it| &**it).chain([work]);
            let is_given = !unordered.is_empty() && all.any(Work::is_on_given_stream);
            return self.seen.on_given_streams.extend(is_given.then_some(site.span));
        };
        let mut earlier = context.pending().filter(|it| it.site.is_within(call));
        if !work.touches.is_empty() && self.called.insert(site.span) && earlier.all(|it| it.has_known_order_with(work))
        {
            self.seen.called.insert(site.span);
        }
    }

    pub fn observe(&mut self, event: &Event, context: &Context) {
        self.observe_flags(event, context);
        if let Event::Enqueue(work, unordered) = event {
            self.observe_streams(work, unordered, context);
        }
        match event {
            Event::ScaledAgain(site) => _ = self.seen.scaled_again.insert(site.visible().span),
            Event::Transfer(transfer) => {
                let earlier = std::mem::replace(&mut self.last_copy, copy_of(transfer));
                self.seen.copied_again.extend(earlier.filter(|it| self.last_copy.as_ref() == Some(it)).map(|it| it.0));
            }
            Event::Enqueue(work, _) if matches!(work.kind, WorkKind::Kernel | WorkKind::Library) => {
                self.last_copy = None
            }
            Event::DeviceUse(_) | Event::HostAccess(_) => self.last_copy = None,
            _ => {}
        }
    }
}

fn copy_of(transfer: &Transfer) -> Option<Reading> {
    let source = transfer.source.as_ref()?;
    source.pointer().map(|place| (source.argument.span, place.object, place.offset.clone()))
}
