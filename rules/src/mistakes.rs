//! One finding for each mistake: which of a run's faults repeat an earlier one, and which only follow from it.

use crate::{Diagnostic, Report, Rule};
use cuda_lint_host::ObjectId;
use cuda_lint_preprocess::Span;
use rustc_hash::FxHashMap;

/// What is wrong with a buffer. Faults of one buffer with one cause are mended by one edit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Space,
    Size,
    Life,
    Order,
}

fn cause(rule: Rule) -> Option<Cause> {
    use Rule::*;
    match rule {
        HostAccessToDeviceMemory | HostPointerOnDevice | CopyDirection | MismatchedFree | SymbolMisuse => {
            Some(Cause::Space)
        }
        SizeInElements | SizeofMismatch | OutOfBoundsCopy | PitchMisuse => Some(Cause::Size),
        UseAfterFree | DoubleFree | InvalidHandle | CaptureViolation => Some(Cause::Life),
        MissingSyncBeforeRead | BufferReusedInFlight | StreamRace => Some(Cause::Order),
        _ => None,
    }
}

/// Whether the rule points at the text that is wrong, so that each place needs an edit of its own.
fn is_per_place(rule: Rule) -> bool {
    use Rule::*;
    matches!(rule, PointerAddressAsBuffer | SizeofScaledOffset | SizeInElements | SizeofMismatch | MemsetValue)
}

/// Whether a call that fails under the first rule can leave any buffer with a fault of the second.
fn can_lead_to(first: Rule, second: Rule) -> bool {
    use Rule::*;
    let mixes_up_pointers = matches!(first, BadAllocationTarget | UninitializedPointer | PointerAddressAsBuffer);
    match second {
        Leak => mixes_up_pointers || matches!(first, DoubleFree | MismatchedFree | InvalidHandle),
        StreamRace => first == CaptureViolation,
        UninitializedPointer => mixes_up_pointers,
        UninitializedDeviceRead => mixes_up_pointers || cause(first) == Some(Cause::Space),
        _ => false,
    }
}

struct Fault {
    rule: Rule,
    subject: Option<ObjectId>,
    allocated: Option<Span>,
    launch: Option<Span>,
    /// The finding that stands for it.
    finding: usize,
}

#[derive(Default)]
pub(crate) struct Mistakes {
    findings: Vec<Diagnostic>,
    by_place: FxHashMap<(Rule, Span), usize>,
    /// Those of the current run.
    faults: Vec<Fault>,
}

impl Mistakes {
    pub fn begin_run(&mut self) {
        self.faults.clear();
    }

    /// `launch` is the launch, if any, whose argument is at fault.
    pub fn add_fault(&mut self, Report { diagnostic, subject, allocated }: Report, launch: Option<Span>) {
        let rule = diagnostic.rule;
        if rule == Rule::StreamRace && self.by_place.contains_key(&(Rule::WrongStream, diagnostic.primary.span)) {
            return;
        }
        let same_subject = |earlier: &&Fault| subject.is_some() && earlier.subject == subject;
        let mut on_subject = self.faults.iter().filter(same_subject);
        let is_repeat = on_subject.clone().any(|earlier| earlier.rule == rule);
        // Two copies may each have a wrong kind or size, or share one wrong allocation.
        if is_repeat && !is_per_place(rule) && !matches!(rule, Rule::CopyDirection | Rule::OutOfBoundsCopy) {
            return;
        }
        let sibling =
            self.faults.iter().find(|earlier| launch.is_some() && (earlier.rule, earlier.launch) == (rule, launch));
        let leader = on_subject
            .find(|earlier| cause(rule).is_some() && cause(earlier.rule) == cause(rule) && !is_per_place(rule))
            .or_else(|| self.faults.iter().find(|earlier| can_lead_to(earlier.rule, rule)));
        let finding = match sibling.filter(|_| !is_per_place(rule)) {
            Some(sibling) => sibling.finding,
            None => self.place(diagnostic, leader.map(|leader| leader.finding)),
        };
        if !self.faults.iter().any(|known| (known.rule, known.subject, known.finding) == (rule, subject, finding)) {
            self.faults.push(Fault { rule, subject, allocated, launch, finding });
        }
    }

    /// A finding that says nothing of the state of the run.
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let is_short = |earlier: &&Fault| {
            (cause(earlier.rule) == Some(Cause::Size) || earlier.rule == Rule::SizeofScaledOffset)
                && diagnostic.related.iter().any(|label| Some(label.span) == earlier.allocated)
        };
        let leader = self.faults.iter().filter(|_| diagnostic.rule == Rule::KernelOutOfBounds).find(is_short);
        self.place(diagnostic, leader.map(|leader| leader.finding));
    }

    fn place(&mut self, diagnostic: Diagnostic, leader: Option<usize>) -> usize {
        let place = diagnostic.primary.span;
        *self.by_place.entry((diagnostic.rule, place)).or_insert_with(|| match leader {
            Some(leader) if self.findings[leader].primary.span.file == place.file => {
                self.findings[leader].consequences.push(diagnostic);
                leader
            }
            _ => {
                self.findings.push(diagnostic);
                self.findings.len() - 1
            }
        })
    }

    pub fn into_findings(self) -> Vec<Diagnostic> {
        self.findings
    }
}
