//! When each of a file's launches is judged: at once, or only if no caller repeats it with real sizes.

use super::runs::Runs;
use super::wording::Context;
use super::{Subject, judge, launch_config};
use crate::coverage::{Basis, Coverage, Kernel, Reason};
use crate::{Diagnostic, Rule, witness};
use cuda_lint_host::Analyzer;
use cuda_lint_ir::Program;
use cuda_lint_kernel::{Cause, Fault, Found, Input, Launch, RaceKind};
use cuda_lint_preprocess::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

const WARP: i64 = 32;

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
        let is_same =
            |known: &LaunchSite| known.kernel == guess.kernel && guess.launch.is_none_or(|it| known.launch == Some(it));
        matches!(rule, Rule::SharedMemoryRace | Rule::DivergentBarrier | Rule::ImplicitWarpSync)
            && self.0.keys().any(is_same)
    }
}

/// One of a run's launches.
struct Turn {
    launches: Rc<[Launch]>,
    index: usize,
    run: usize,
    /// Its sizes were picked for an entry that the file also calls, and that need never be given them.
    awaits_caller: bool,
}

pub(crate) struct KernelChecker<'a, 'p> {
    program: &'a Program<'a, 'p>,
    analyzer: &'a Analyzer<'a, 'p>,
    runs: Runs<'p>,
    /// Launches whose block or sizes we would have to guess.
    vague: Vec<Turn>,
    pub known: KnownBlocks,
    /// Those of the known sites at which the grid had a value too.
    sized: FxHashSet<LaunchSite>,
    reported: FxHashSet<Subject>,
    coverage: Coverage,
    run: usize,
}

impl<'a, 'p> KernelChecker<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, analyzer: &'a Analyzer<'a, 'p>) -> Self {
        let (runs, vague, known, sized, reported, coverage) = Default::default();
        KernelChecker { program, analyzer, runs, vague, known, sized, reported, coverage, run: 0 }
    }

    /// The findings in one run's launches that no earlier launch gave. Vague ones wait for [`Self::finish`].
    pub fn check(&mut self, launches: Rc<[Launch]>, is_entry_called: bool) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        self.run += 1;
        for (index, launch) in launches.iter().enumerate() {
            let turn = Turn {
                launches: launches.clone(),
                index,
                run: self.run,
                awaits_caller: is_entry_called && has_picks(launch),
            };
            let Some(threads) = known_threads(launch).filter(|_| !turn.awaits_caller) else {
                self.vague.push(turn);
                continue;
            };
            let site = self.site_of(launch);
            let most = self.known.0.entry(site).or_default();
            *most = threads.max(*most);
            self.sized.extend(launch.grid.iter().all(Option::is_some).then_some(site));
            found.extend(self.simulate(&turn));
        }
        found
    }

    /// The findings that rest on guesses, where no caller has made the same launch with a block of several warps.
    pub fn finish(&mut self) -> Vec<(LaunchSite, Diagnostic)> {
        let mut found = Vec::new();
        for turn in std::mem::take(&mut self.vague) {
            let launch = &turn.launches[turn.index];
            let (site, has_block) = (self.site_of(launch), known_threads(launch).is_some());
            let is_settled = self.known.0.get(&site).is_some_and(|threads| *threads > WARP)
                && (!has_block || self.sized.contains(&site));
            // Guessing a block takes several runs. With other sizes one is enough, and guidelines concern any size.
            if !is_settled || has_block {
                let findings = self.simulate(&turn).into_iter();
                found.extend(findings.filter(|it| !is_settled || !it.rule.is_default()).map(|it| (site, it)));
            }
        }
        found
    }

    /// How the kernels have been checked.
    pub fn coverage(&mut self) -> Coverage {
        for (kernel, gap) in self.runs.simulator.untaken_branches() {
            let checked = self.coverage.kernels.entry(self.program.function(kernel).span).or_default();
            checked.gaps.insert((gap.span, Reason::Kernel(gap.cause)));
        }
        std::mem::take(&mut self.coverage)
    }

    fn simulate(&mut self, turn: &Turn) -> Vec<Diagnostic> {
        let (launch, later) = (&turn.launches[turn.index], &turn.launches[turn.index + 1..]);
        let context = Context::new(self.program, launch);
        let mut found = Vec::new();
        let kernel = self.program.function(launch.kernel);
        let mut checked =
            Kernel { name: kernel.name, launches: launch.span.into_iter().collect(), ..Kernel::default() };
        // A launch that fails runs no thread.
        if let Some(diagnostic) = launch_config::check_limits(&context) {
            found.push((None, diagnostic, None));
            checked.gaps.extend(launch.span.map(|span| (span, Reason::Kernel(Cause::InvalidLaunch))));
        } else {
            let outcome = self.runs.outcome(self.program, launch);
            checked.basis = if outcome.steps > 0 { basis(launch) } else { Basis::NotSimulated };
            checked.gaps.extend(outcome.gaps.iter().map(|gap| (gap.span, Reason::Kernel(gap.cause))));
            let too_large = launch_config::check_shared_size(&context, outcome.static_shared_bytes, self.analyzer);
            found.extend(too_large.map(|it| (None, it, None)));
            let mut faults =
                Vec::from_iter(outcome.faults.iter().filter(|it| !(turn.awaits_caller && needs_idle(&it.fault))));
            faults.sort_by_key(|it| matches!(&it.fault, Fault::Race(race) if race.kind == RaceKind::LockStep));
            found.extend(faults.into_iter().filter_map(|it| {
                judge(&context, &it.fault, later, turn.run).map(|(subject, diagnostic)| (subject, diagnostic, Some(it)))
            }));
        }
        self.coverage.kernels.entry(kernel.span).or_default().add(checked);
        let is_new = |(subject, diagnostic, found): (Option<Subject>, Diagnostic, Option<&Found>)| {
            let is_new = subject.is_none_or(|subject| self.reported.insert(subject));
            (is_new && self.reported.insert(Subject::Place(diagnostic.rule, diagnostic.primary.span)))
                .then(|| Diagnostic { witness: Some(witness::of_launch(self.program, launch, found)), ..diagnostic })
        };
        found.into_iter().filter_map(is_new).collect()
    }

    fn site_of(&self, launch: &Launch) -> LaunchSite {
        LaunchSite { kernel: self.program.function(launch.kernel).span, launch: launch.span }
    }
}

fn known_threads(launch: &Launch) -> Option<i64> {
    launch.block.iter().try_fold(1i64, |all, size| Some(all.saturating_mul(size.filter(|size| !size.guessed)?.value)))
}

fn basis(launch: &Launch) -> Basis {
    match (launch.span, known_threads(launch)) {
        (None, _) => Basis::Alone,
        (_, None) => Basis::GuessedBlock,
        _ if has_picks(launch) || launch.grid.contains(&None) => Basis::PickedSizes,
        _ => Basis::AsLaunched,
    }
}

fn has_picks(launch: &Launch) -> bool {
    launch.args.iter().any(|arg| matches!(arg, Input::Int(number) if number.guessed))
        || launch.grid.iter().flatten().any(|size| size.guessed)
}

/// Whether the fault shows only if some threads have no work.
fn needs_idle(fault: &Fault) -> bool {
    let Fault::Race(race) = fault else { return false };
    matches!(race.kind, RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. })
}
