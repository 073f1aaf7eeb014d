//! The rules about launches and kernels.

mod divergent_barrier;
mod dynamic_shared_memory;
mod kernel_out_of_bounds;
mod launch_config;
mod picks;
mod runs;
mod shared_memory_race;
pub(crate) mod wording;

use crate::guidelines::{implicit_warp_sync, index_overflow, warp_mask};
use crate::{Diagnostic, Rule};
use cuda_lint_ir::Program;
use cuda_lint_kernel::{Fault, Launch, RaceKind, Storage};
use cuda_lint_preprocess::Span;
use cuda_lint_syntax::ast::Function;
use picks::{awaits_caller, skips_barrier};
use runs::Runs;
use rustc_hash::{FxHashMap, FxHashSet};
use wording::Context;

const WARP: i64 = 32;

/// A kernel's definition, by its name's place. All instances of a template share it.
type Kernel = Span;

/// What one mistake is about, so that it gives one finding.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    SharedVariable { kernel: Kernel, declared: Span, is_default: bool },
    Object(Kernel, Option<Span>),
    Place(Rule, Span),
}

/// A kernel by its name's place, which is the same for every file, and the place that launches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LaunchSite {
    kernel: Span,
    launch: Option<Span>,
}

/// The launches that ran with a block that was no guess, and the most threads that each had.
#[derive(Default)]
pub(crate) struct KnownBlocks(FxHashMap<LaunchSite, i64>);

impl KnownBlocks {
    /// Which threads meet depends on the block. For a kernel that its own file does not launch, any launch counts.
    pub fn overrule(&self, guess: LaunchSite, rule: Rule) -> bool {
        matches!(rule, Rule::SharedMemoryRace | Rule::DivergentBarrier | Rule::ImplicitWarpSync)
            && self
                .0
                .keys()
                .any(|known| known.kernel == guess.kernel && guess.launch.is_none_or(|span| known.launch == Some(span)))
    }
}

/// Checks the launches of one analysed file.
#[derive(Default)]
pub(crate) struct KernelChecker<'p> {
    runs: Runs<'p>,
    /// Launches whose block or sizes we would have to guess, each with the entry that reached it.
    vague: Vec<(Launch, &'p Function)>,
    pub known: KnownBlocks,
    reported: FxHashSet<Subject>,
}

impl<'p> KernelChecker<'p> {
    /// The findings that no earlier launch gave. A launch of unknown block, or one that a caller may repeat with real sizes, waits for [`Self::finish`].
    pub fn check(&mut self, program: &Program<'_, 'p>, launch: &Launch, entry: &'p Function) -> Vec<Diagnostic> {
        let Some(threads) = known_threads(launch).filter(|_| !awaits_caller(&Context::new(program, launch), entry))
        else {
            self.vague.push((launch.clone(), entry));
            return Vec::new();
        };
        let most = self.known.0.entry(site_of(program, launch)).or_default();
        *most = threads.max(*most);
        self.simulate(program, launch, entry)
    }

    /// The findings that rest on guesses, where no caller has made the same launch with a block of several warps.
    pub fn finish(&mut self, program: &Program<'_, 'p>) -> Vec<(LaunchSite, Diagnostic)> {
        let mut found = Vec::new();
        for (launch, entry) in std::mem::take(&mut self.vague) {
            let site = site_of(program, &launch);
            let is_settled = self.known.0.get(&site).is_some_and(|threads| *threads > WARP);
            // Guessing a block takes several runs. With other sizes one is enough, and guidelines concern any size.
            if !is_settled || known_threads(&launch).is_some() {
                let findings = self.simulate(program, &launch, entry).into_iter();
                found.extend(findings.filter(|it| !is_settled || !it.rule.is_default()).map(|it| (site, it)));
            }
        }
        found
    }

    fn simulate(&mut self, program: &Program<'_, 'p>, launch: &Launch, entry: &Function) -> Vec<Diagnostic> {
        let (context, kernel) = (Context::new(program, launch), program.function(launch.kernel).span);
        let mut found = Vec::new();
        // A launch that fails runs no thread.
        if let Some(diagnostic) = launch_config::check_limits(&context) {
            found.push((None, diagnostic));
        } else if let Some(outcome) = self.runs.outcome(program, launch, kernel) {
            found.extend(launch_config::check_shared_size(&context, outcome.static_shared_bytes).map(|it| (None, it)));
            let mut faults: Vec<_> = outcome.faults.iter().collect();
            if faults.iter().any(|fault| skips_barrier(fault)) && awaits_caller(&context, entry) {
                faults.retain(|fault| !skips_barrier(fault));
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
        self.runs.cut_short()
    }
}

fn known_threads(launch: &Launch) -> Option<i64> {
    launch.block.iter().try_fold(1i64, |all, size| Some(all.saturating_mul(size.filter(|size| !size.guessed)?.value)))
}

fn site_of(program: &Program, launch: &Launch) -> LaunchSite {
    LaunchSite { kernel: program.function(launch.kernel).span, launch: launch.span }
}

fn judge(context: &Context, kernel: Kernel, fault: &Fault) -> Option<(Option<Subject>, Diagnostic)> {
    Some(match fault {
        Fault::Race(race) => {
            let mut diagnostic = match race.kind {
                RaceKind::LockStep => implicit_warp_sync::report(context, race),
                RaceKind::SkippedBarrier { barrier, absent } => {
                    divergent_barrier::skipped_barrier(context, race, barrier, absent)
                }
                RaceKind::SkippedWrite { barrier } => divergent_barrier::skipped_write(context, race, barrier),
                _ => shared_memory_race::report(context, race),
            };
            diagnostic.message += &context.proviso(&race.assumed);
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
