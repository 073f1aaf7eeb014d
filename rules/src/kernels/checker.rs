//! When each of a file's launches is judged: at once, or only if no caller repeats it with real sizes.

use super::runs::Runs;
use super::wording::Context;
use super::{Subject, judge, launch_config, launch_limits};
use crate::coverage::{Basis, Coverage, Kernel, Reason};
use crate::hardening::unbounded_launch;
use crate::interest::Interest;
use crate::{Diagnostic, Rule, witness};
use cuda_lint_host::Analyzer;
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_kernel::{Cause, Fault, Found, Input, Launch, OverflowKind, RaceKind};
use cuda_lint_preprocess::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A tree over fewer threads crosses between warps only in its first step.
const SEVERAL_WARPS: i64 = 96;

/// A kernel by its name's place, which is the same for every file, and the place that launches it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LaunchSite {
    kernel: Span,
    launch: Option<Span>,
}

/// Where a launch's sizes show. A constant grid says nothing of the arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sizes {
    Shape(LaunchSite),
    Arguments(LaunchSite),
}

/// The launches that ran with a block that was no guess, and the most threads that each had.
#[derive(Default)]
pub(crate) struct KnownBlocks {
    threads: FxHashMap<LaunchSite, i64>,
    /// Those of the sites at which the grid had a value too.
    sized: FxHashSet<LaunchSite>,
    /// For each site, whether all its launches had their sizes given.
    given: FxHashMap<Sizes, bool>,
    /// The findings that need the sizes which were picked for a launcher of this file.
    picked: FxHashMap<(Rule, Span), Sizes>,
    is_program: bool,
}

impl KnownBlocks {
    /// Which threads meet depends on the block. For a kernel that its own file does not launch, any launch counts.
    pub fn overrule(&self, guess: LaunchSite, rule: Rule) -> bool {
        let is_same =
            |known: &LaunchSite| known.kernel == guess.kernel && guess.launch.is_none_or(|it| known.launch == Some(it));
        let is_of_block = matches!(rule, Rule::SharedMemoryRace | Rule::DivergentBarrier | Rule::ImplicitWarpSync);
        // A launch knows more of its arguments than the kernel alone does.
        (is_of_block || (rule == Rule::IndexOverflow && guess.launch.is_none())) && self.threads.keys().any(is_same)
    }

    /// The launch whose picked sizes the finding needs.
    pub fn picked_for(&self, finding: &Diagnostic) -> Option<Sizes> {
        self.picked.get(&(finding.rule, finding.primary.span)).copied()
    }

    /// A program that calls a launcher may say which sizes it gets, and its own run reports what is wrong with those.
    pub fn gives_sizes(&self, sizes: Sizes) -> Option<bool> {
        self.given.get(&sizes).copied().filter(|_| self.is_program)
    }
}

/// One of a run's launches.
struct Turn {
    launches: Rc<[Launch]>,
    index: usize,
    run: usize,
    /// Its sizes were picked for an entry that the file also calls, and that need never be given them.
    awaits_caller: bool,
    entry: FunctionId,
}

pub(crate) struct KernelChecker<'a, 'p> {
    program: &'a Program<'a, 'p>,
    analyzer: &'a Analyzer<'a, 'p>,
    interest: Interest<'a>,
    runs: Runs<'p>,
    /// Launches whose block or sizes we would have to guess.
    vague: Vec<Turn>,
    pub known: KnownBlocks,
    reported: FxHashSet<Subject>,
    /// The products that some instance of a template makes in 64 bits.
    wide_products: FxHashSet<Span>,
    coverage: Coverage,
    run: usize,
}

impl<'a, 'p> KernelChecker<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, analyzer: &'a Analyzer<'a, 'p>, interest: Interest<'a>) -> Self {
        let (runs, vague, reported, wide_products, coverage) = Default::default();
        let is_program = program.unit.project().defines_main(program.unit.root());
        let known = KnownBlocks { is_program, ..KnownBlocks::default() };
        KernelChecker { program, analyzer, interest, runs, vague, known, reported, wide_products, coverage, run: 0 }
    }

    /// The findings in one run's launches that no earlier launch gave. Vague ones wait for [`Self::finish`].
    pub fn check(&mut self, launches: Rc<[Launch]>, entry: FunctionId, is_entry_called: bool) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        self.run += 1;
        for (index, launch) in launches.iter().enumerate() {
            let turn = Turn {
                launches: launches.clone(),
                index,
                run: self.run,
                entry,
                awaits_caller: is_entry_called && has_picks(launch),
            };
            let site = self.site_of(launch);
            let (is_given, kernel) = (matches!(basis(launch), Basis::AsLaunched), self.program.function(launch.kernel));
            let mut arguments = launch.args.iter().zip(&kernel.params);
            let lacks_one = arguments.any(|(arg, ty)| *arg == Input::Unknown && self.program.unit.is_integer(*ty));
            *self.known.given.entry(Sizes::Shape(site)).or_insert(true) &= is_given;
            *self.known.given.entry(Sizes::Arguments(site)).or_insert(true) &= is_given && !lacks_one;
            let Some(threads) = known_threads(launch).filter(|_| !turn.awaits_caller) else {
                self.vague.push(turn);
                continue;
            };
            let most = self.known.threads.entry(site).or_default();
            *most = threads.max(*most);
            self.known.sized.extend(launch.grid.iter().all(Option::is_some).then_some(site));
            found.extend(self.simulate(&turn));
        }
        found.retain(|it| !self.has_wide_instance(it));
        found
    }

    /// The findings that rest on guesses, where no caller has made the same launch with a block of several warps.
    pub fn finish(&mut self) -> Vec<(LaunchSite, Diagnostic)> {
        let mut found = Vec::new();
        for turn in std::mem::take(&mut self.vague) {
            let launch = &turn.launches[turn.index];
            let (site, has_block) = (self.site_of(launch), known_threads(launch).is_some());
            let is_settled = self.known.threads.get(&site).is_some_and(|threads| *threads >= SEVERAL_WARPS)
                && (!has_block || self.known.sized.contains(&site));
            // Guessing a block takes several runs. With other sizes one is enough, and guidelines concern any size.
            if !is_settled || has_block {
                let findings = self.simulate(&turn).into_iter();
                found.extend(findings.filter(|it| !is_settled || !it.rule.is_default()).map(|it| (site, it)));
            }
        }
        found.retain(|(_, it)| !self.has_wide_instance(it));
        found
    }

    /// A launcher that has a kernel for each width of index chooses between them by size.
    fn has_wide_instance(&self, finding: &Diagnostic) -> bool {
        finding.rule == Rule::NarrowIndex && finding.related.iter().any(|it| self.wide_products.contains(&it.span))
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
        if !self.interest.covers(self.program, launch) {
            return Vec::new();
        }
        let (program, reported) = (self.program, &mut self.reported);
        let (context, kernel) = (Context::new(program, launch), program.function(launch.kernel));
        let mut found = Vec::new();
        let mut add = |subject: Option<Subject>, diagnostic: Diagnostic, launch: &Launch, fault: Option<&Found>| {
            if subject.is_none_or(|subject| reported.insert(subject))
                && reported.insert(Subject::Place(diagnostic.rule, diagnostic.primary.span))
            {
                found.push(Diagnostic { witness: Some(witness::of_launch(program, launch, fault)), ..diagnostic });
            }
        };
        let mut checked =
            Kernel { name: kernel.name, launches: launch.span.into_iter().collect(), ..Kernel::default() };
        // A launch that fails runs no thread.
        if let Some(diagnostic) = launch_config::check_limits(&context) {
            add(None, diagnostic, launch, None);
            checked.gaps.extend(launch.span.map(|span| (span, Reason::Kernel(Cause::InvalidLaunch))));
        } else {
            let outcome = self.runs.outcome(self.program, launch);
            checked.basis = if outcome.steps > 0 { basis(launch) } else { Basis::NotSimulated };
            checked.gaps.extend(outcome.gaps.iter().map(|gap| (gap.span, Reason::Kernel(gap.cause))));
            self.wide_products.extend(&outcome.wide_products);
            let too_large = launch_config::check_shared_size(&context, outcome.static_shared_bytes, self.analyzer);
            too_large.into_iter().for_each(|it| add(None, it, launch, None));
            let room = launch_config::MAX_SHARED_BYTES - outcome.static_shared_bytes;
            let room = || (!launch_config::may_opt_in(&context, self.analyzer)).then_some(room);
            match launch_limits::excess(&context, room) {
                Some(it) if it.is_admitted => {
                    let diagnostic = launch_limits::refusal_when(&context, &it.launch, it.inputs, &it.fault, it.help);
                    diagnostic.into_iter().for_each(|diagnostic| add(None, diagnostic, &it.launch, None));
                }
                excess if let Some((diagnostic, failing)) = unbounded_launch::check(&context, excess.as_ref()) => {
                    add(Some(Subject::Launcher(launch.launcher)), diagnostic, &failing, None)
                }
                _ => {}
            }
            let mut faults =
                Vec::from_iter(outcome.faults.iter().filter(|it| !(turn.awaits_caller && needs_idle(&it.fault))));
            let is_round =
                faults.iter().any(|it| needs_ragged_end(&it.fault)) && self.analyzer.may_have_round_sizes(launch);
            // An allocation's size shows whether the host has padded it.
            let has_size = |fault: &Fault| matches!(fault, Fault::Overrun(overrun) if !overrun.is_implied);
            faults.retain(|it| {
                !(needs_ragged_end(&it.fault) && (is_round || (launch.knows_its_end && !has_size(&it.fault))))
            });
            // A clamp is often a mere safeguard, behind a test in a caller or a constructor, or before a launch for the rest.
            let is_row_vetted = || {
                !launch.members.is_empty()
                    || later.iter().any(|it| it.launcher == launch.launcher)
                    || self.analyzer.is_called(turn.entry)
            };
            faults.retain(|it| !(matches!(it.fault, Fault::Shortfall(it) if it.is_of_block) && is_row_vetted()));
            faults.sort_by_key(|it| rank(&it.fault));
            for it in faults {
                let launch = &launch.with(&it.choices.inputs);
                if let Some((subject, diagnostic)) = judge(&Context::new(program, launch), &it.fault, later, turn.run) {
                    add(subject, diagnostic, launch, Some(it));
                }
            }
        }
        self.coverage.kernels.entry(kernel.span).or_default().add(checked);
        if has_picks(launch) && !self.known.is_program {
            let is_in_shape = launch.inputs_of(launch.grid.into_iter().chain(launch.block)) != 0;
            let site = self.site_of(launch);
            let sizes = if is_in_shape { Sizes::Shape(site) } else { Sizes::Arguments(site) };
            let of_sizes = found.iter().filter(|it| needs_sizes(it.rule));
            self.known.picked.extend(of_sizes.map(|it| ((it.rule, it.primary.span), sizes)));
        }
        found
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

/// Whether other sizes may avoid what the rule reports.
fn needs_sizes(rule: Rule) -> bool {
    matches!(rule, Rule::KernelOutOfBounds | Rule::LaunchConfig | Rule::MisalignedAccess | Rule::DynamicSharedMemory)
}

/// Of the faults with one subject, the one that says most comes first.
fn rank(fault: &Fault) -> u8 {
    match fault {
        Fault::CopyRace(_) => 0,
        Fault::Overflow(it) if !matches!(it.kind, OverflowKind::Wraps(_)) => 2,
        Fault::UnsetRead(_) => 2,
        Fault::Race(race) if race.kind == RaceKind::LockStep => 3,
        _ => 1,
    }
}

/// Whether the fault rests on nothing but a picked extent that ends within a block.
fn needs_ragged_end(fault: &Fault) -> bool {
    match fault {
        Fault::Overrun(overrun) => overrun.is_ragged,
        Fault::Shortfall(shortfall) => {
            shortfall.inputs != 0 && !shortfall.is_of_block && shortfall.needed / 2 < shortfall.covered
        }
        _ => false,
    }
}

/// Whether the fault shows only if some threads have no work.
fn needs_idle(fault: &Fault) -> bool {
    let Fault::Race(race) = fault else { return false };
    matches!(race.kind, RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. })
}
