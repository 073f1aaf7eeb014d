//! The rules about launches and kernels.

mod divergent_barrier;
mod dynamic_shared_memory;
mod kernel_out_of_bounds;
mod launch_config;
mod shared_memory_race;
pub(crate) mod wording;

use crate::guidelines::{implicit_warp_sync, index_overflow, warp_mask};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Fault, Input, Launch, Number, Outcome, RaceKind, Simulator, Storage};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Scope, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use wording::Context;

/// How many different launches are simulated for one place in the source, and for one kernel.
const RUNS_PER_SITE: usize = 4;
const RUNS_PER_KERNEL: usize = 12;
const RUNS_IF_DEAR: usize = 2;
/// A kernel that has taken this many steps is dear.
const STEPS_PER_KERNEL: u64 = 50_000;

/// A kernel's definition, by its address.
type Kernel = usize;

#[derive(PartialEq, Eq, Hash)]
struct Configuration {
    kernel: (Kernel, Scope),
    sizes: [[Option<Number>; 3]; 2],
    shared_bytes: Option<Number>,
    args: Vec<Input>,
}

/// What one mistake is about, so that it gives one finding.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    SharedVariable { kernel: Kernel, declared: Span, is_default: bool },
    Object(Kernel, Option<Span>),
    Place(Rule, Span),
}

/// Checks the launches of one analysed file.
#[derive(Default)]
pub(crate) struct KernelChecker<'p> {
    simulator: Simulator<'p>,
    outcomes: FxHashMap<Configuration, Outcome>,
    runs_at: FxHashMap<(Kernel, Option<Span>), usize>,
    runs_of: FxHashMap<Kernel, usize>,
    steps_of: FxHashMap<Kernel, u64>,
    seen: FxHashSet<Span>,
    reported: FxHashSet<Subject>,
    cut_short: FxHashSet<Kernel>,
}

impl<'p> KernelChecker<'p> {
    /// The findings that no earlier launch gave.
    pub fn check(&mut self, unit: &Unit<'p>, launch: &Launch<'p>) -> Vec<Diagnostic> {
        let (context, kernel) = (Context { unit, launch }, std::ptr::from_ref(launch.kernel.function) as Kernel);
        let mut found = Vec::new();
        let is_first = launch.span.is_some_and(|span| self.seen.insert(span));
        // A launch that fails runs no thread.
        if let Some(diagnostic) = launch_config::check_limits(&context) {
            found.push((None, diagnostic));
        } else if let Some(outcome) = self.outcome(unit, launch, kernel) {
            found.extend(launch_config::check_shared_size(&context, outcome.static_shared_bytes).map(|it| (None, it)));
            let mut faults: Vec<_> = outcome.faults.iter().collect();
            let skips = |fault: &Fault| matches!(fault, Fault::Race(race) if matches!(race.kind, RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. }));
            if is_first && faults.iter().any(|fault| skips(fault)) && divergent_barrier::awaits_caller(&context) {
                faults.retain(|fault| !skips(fault));
            }
            faults.sort_by_key(|fault| matches!(fault, Fault::Race(race) if race.kind == RaceKind::LockStep));
            found.extend(faults.into_iter().filter_map(|fault| judge(&context, kernel, fault)));
        }
        let is_new = |(subject, diagnostic): (Option<Subject>, Diagnostic)| {
            let is_new = subject.is_none_or(|subject| self.reported.insert(subject));
            (is_new && self.reported.insert(Subject::Place(diagnostic.rule, diagnostic.primary.span)))
                .then_some(diagnostic)
        };
        found.into_iter().filter_map(is_new).collect()
    }

    /// How many kernels the budget cut short.
    pub fn cut_short(&self) -> usize {
        self.cut_short.len()
    }

    fn outcome(&mut self, unit: &Unit<'p>, launch: &Launch<'p>, kernel: Kernel) -> Option<&Outcome> {
        let configuration = Configuration {
            kernel: (kernel, launch.kernel.scope),
            sizes: [launch.grid, launch.block],
            shared_bytes: launch.shared_bytes,
            args: renumbered(&launch.args),
        };
        if !self.outcomes.contains_key(&configuration) {
            let (here, in_all) =
                (self.runs_at.entry((kernel, launch.span)).or_default(), self.runs_of.entry(kernel).or_default());
            let is_dear = (self.cut_short.contains(&kernel)
                || self.steps_of.get(&kernel).is_some_and(|steps| *steps > STEPS_PER_KERNEL))
                && *in_all >= RUNS_IF_DEAR;
            if is_dear
                || *here >= RUNS_PER_SITE
                || (*here > 0 && *in_all >= RUNS_PER_KERNEL)
                || *in_all >= 2 * RUNS_PER_KERNEL
            {
                return None;
            }
            (*here, *in_all) = (*here + 1, *in_all + 1);
        }
        let before = self.simulator.steps();
        let outcome = self.outcomes.entry(configuration).or_insert_with(|| self.simulator.simulate(unit, launch));
        *self.steps_of.entry(kernel).or_default() += self.simulator.steps() - before;
        self.cut_short.extend(outcome.cut_short.then_some(kernel));
        Some(outcome)
    }
}

/// The arguments with their buffers numbered in order, since another path allocates the same ones afresh.
fn renumbered(args: &[Input]) -> Vec<Input> {
    fn renumber(input: &mut Input, seen: &mut FxHashMap<usize, usize>) {
        match input {
            Input::Pointer(buffer) => {
                let next = seen.len();
                buffer.id = *seen.entry(buffer.id).or_insert(next);
            }
            Input::Record(parts) => parts.iter_mut().for_each(|(_, part)| renumber(part, seen)),
            _ => {}
        }
    }
    let (mut args, mut seen) = (args.to_vec(), FxHashMap::default());
    args.iter_mut().for_each(|arg| renumber(arg, &mut seen));
    args
}

fn judge(context: &Context, kernel: Kernel, fault: &Fault) -> Option<(Option<Subject>, Diagnostic)> {
    Some(match fault {
        Fault::Race(race) => {
            let diagnostic = match race.kind {
                RaceKind::LockStep => implicit_warp_sync::report(context, race),
                RaceKind::SkippedBarrier { barrier, absent } => {
                    divergent_barrier::skipped_barrier(context, race, barrier, absent)
                }
                RaceKind::SkippedWrite { barrier } => divergent_barrier::skipped_write(context, race, barrier),
                _ => shared_memory_race::report(context, race),
            };
            let is_default = race.kind != RaceKind::LockStep;
            (Some(Subject::SharedVariable { kernel, declared: race.declared, is_default }), diagnostic)
        }
        Fault::Overrun(overrun)
            if overrun.storage == Storage::DynamicShared && overrun.offset.is_none_or(|it| it >= 0) =>
        {
            (Some(Subject::Object(kernel, overrun.origin)), dynamic_shared_memory::report(context, overrun)?)
        }
        Fault::Overrun(overrun) => {
            (Some(Subject::Object(kernel, overrun.origin)), kernel_out_of_bounds::report(context, overrun))
        }
        Fault::Shortfall(shortfall) => (None, launch_config::report_shortfall(context, shortfall)?),
        Fault::WarpMask { call, name, fault } => (None, warp_mask::report(context, *call, name, fault)),
        Fault::IndexOverflow { unless_narrow: Some(allocation), .. }
            if !index_overflow::multiplies_in_64_bits(context, *allocation) =>
        {
            return None;
        }
        Fault::IndexOverflow { access, product, block, .. } => {
            (None, index_overflow::report(context, *access, *product, *block))
        }
    })
}
