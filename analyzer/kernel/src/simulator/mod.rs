//! Chooses the runs for a launch, and keeps the faults that do not hang on its own guesses.

mod picks;
mod variants;

use crate::checks::{Candidate, Suspect};
use crate::choices::{Choices, Found};
use crate::code::{Code, Effects};
use crate::fault::{Coordinates, Fault, Outcome, Race, RaceKind, Storage};
use crate::gap::{Cause, Gap};
use crate::interpreter::Interpreter;
use crate::launch::{Input, Launch};
use crate::run::{Profile, Run};
use crate::state::{Block, Setup, State};
use crate::values::{MAX_THREADS, WARP};
use cuda_lint_ir::{FunctionId, Program};
use std::mem::discriminant;
use std::rc::Rc;
use variants::Leads;

/// Values for unknown sizes: the usual one, and the one that must confirm what depends on it.
const GUESSES: [i64; 2] = [2048, 512];

/// By how much those shrink if a product of them does not fit. Neither is then a block's usual size.
const SHRINKING: i64 = 128;

/// Shapes to try for a block of one, two and three dimensions.
const SHAPES: [&[Coordinates]; 3] = [
    &[[256, 1, 1], [128, 1, 1], [64, 1, 1]],
    &[[16, 16, 1], [32, 8, 1], [32, 4, 1], [8, 8, 1]],
    &[[32, 4, 2], [8, 8, 4], [4, 4, 4]],
];

/// Serves the launches of one [`Program`].
#[derive(Default)]
pub struct Simulator<'p> {
    code: Code<'p>,
}

/// The runs of one launch.
struct Plan<'a, 'p> {
    program: &'a Program<'a, 'p>,
    code: &'a mut Code<'p>,
    launch: &'a Launch,
    outcome: Outcome,
    max_steps: u64,
}

/// What one run found.
#[derive(Clone)]
struct Findings {
    faults: Vec<Suspect>,
    races: Vec<Candidate>,
    profile: Profile,
    leads: Rc<Leads>,
    choices: Rc<Choices>,
}

impl<'p> Simulator<'p> {
    /// If all its runs together take more than `max_steps`, the outcome says that it was cut short.
    pub fn simulate(&mut self, program: &Program<'_, 'p>, launch: &Launch, max_steps: u64) -> Outcome {
        let fitted = picks::fitted(launch);
        let launch = fitted.as_ref().unwrap_or(launch);
        let known = launch.block.map(|size| size.filter(|size| !size.guessed).map(|size| size.value));
        if !has_grid(launch) || !is_block(known.map(|size| size.unwrap_or(1))) {
            let span = launch.span.unwrap_or(program.function(launch.kernel).span);
            return Outcome { gaps: vec![Gap { span, cause: Cause::InvalidLaunch }], ..Outcome::default() };
        }
        let mut plan = Plan { program, code: &mut self.code, launch, outcome: Outcome::default(), max_steps };
        let setup = first_setup(launch);
        let Setup { shape, is_shape_guessed, .. } = setup;
        // Picks are odd, so whole warps come from a clamp or from a case that the host's path has chosen.
        let picked = (0..3).filter(|axis| known[*axis].is_none()).map(|axis| shape[axis]);
        match !is_shape_guessed || (is_block(shape) && picked.product::<i64>() % WARP as i64 == 0) {
            true => plan.with_shape(setup),
            false => {
                let axes = plan.without_shape(known, Setup { keeps_picks: false, ..setup });
                plan.with_picked_shape(axes);
            }
        }
        plan.with_clamped_block();
        plan.outcome
    }

    /// The tests with a side that no run so far has taken, each with a kernel that met it.
    pub fn untaken_branches(&self) -> impl Iterator<Item = (FunctionId, Gap)> {
        let gap = |(kernel, span)| (kernel, Gap { span, cause: Cause::UntakenBranch });
        self.code.untaken_branches().into_iter().map(gap)
    }
}

fn is_block(sizes: Coordinates) -> bool {
    let is_valid = |size: &i64| (1..=MAX_THREADS as i64).contains(size);
    sizes.iter().all(is_valid) && is_valid(&sizes.iter().product())
}

fn has_grid(launch: &Launch) -> bool {
    launch.grid.iter().flatten().all(|size| (1..=i64::from(i32::MAX)).contains(&size.value))
}

fn first_setup(launch: &Launch) -> Setup {
    Setup {
        shape: launch.block.map(|size| size.map_or(0, |it| it.value)),
        is_shape_guessed: launch.block.iter().any(|size| size.is_none_or(|it| it.guessed)),
        block: Block::First,
        takes_other_side: false,
        keeps_picks: true,
        looks_past_caps: false,
        guess: GUESSES[0],
    }
}

impl Plan<'_, '_> {
    fn run(&mut self, setup: Setup) -> Findings {
        self.run_as(self.launch, setup)
    }

    fn run_as(&mut self, launch: &Launch, setup: Setup) -> Findings {
        let run =
            Run::new(State::new(self.program.unit, launch, setup), self.max_steps.saturating_sub(self.outcome.steps));
        let Run { state, mut checks, mut profile, steps, gaps, .. } =
            Interpreter::run_kernel(self.program, self.code, run);
        self.outcome.steps += steps;
        // A count that has wrapped to 0 would keep the threads from all the rest.
        if checks.guesses.wraps && GUESSES.contains(&setup.guess) {
            return self.run_as(launch, Setup { guess: setup.guess / SHRINKING, ..setup });
        }
        self.outcome.cut_short |= profile.is_cut_short;
        self.outcome.wide_products.append(&mut checks.overflow.wide_products);
        self.outcome.gaps.extend(gaps.sure);
        self.outcome.gaps.extend(gaps.possible_barriers.into_iter().filter(|_| profile.uses_shared));
        if self.outcome.steps > self.max_steps {
            self.outcome.gaps.push(Gap { span: self.program.function(self.launch.kernel).span, cause: Cause::Steps });
        }
        (profile.rejects_shape, profile.reads_at_guess) = (checks.guesses.rejects_shape, checks.guesses.steers_reads);
        let (faults, races) = checks.finish(&state, profile.reads_grid_size || profile.is_cut_short);
        let choices = Rc::new(state.choices(!faults.is_empty() || !races.is_empty() || setup.block != Block::Last));
        Findings { faults, races, profile, leads: Rc::new(Leads::of(checks)), choices }
    }

    /// Drops the races that rest on a guessed size and do not show with another.
    fn confirmed(&mut self, launch: &Launch, mut findings: Findings, setup: Setup) -> Findings {
        if findings.races.iter().any(|race| race.guessed) {
            let other = self.run_as(launch, Setup { keeps_picks: false, guess: GUESSES[1], ..setup });
            findings.races.retain(|race| !race.guessed || other.shows(race));
        }
        findings
    }

    /// Only the faults that are in no doubt.
    fn keep(&mut self, Findings { faults, races, profile, choices, .. }: Findings) -> Profile {
        let faults = faults
            .into_iter()
            .filter(|it| it.doubt.is_none())
            .map(|it| it.fault)
            .chain(races.into_iter().map(|it| Fault::Race(it.race)));
        self.outcome.faults.extend(faults.map(|fault| Found { fault, choices: choices.clone() }));
        self.outcome.static_shared_bytes = self.outcome.static_shared_bytes.max(profile.static_shared_bytes);
        profile
    }

    fn cooperates(&mut self) -> bool {
        self.code.may(self.program, self.launch.kernel, Effects::DECLARES_SHARED | Effects::WAITS_FOR_WARP)
    }

    fn with_shape(&mut self, first: Setup) {
        let (launch, threads) = (self.launch, first.shape.iter().product::<i64>());
        let findings = self.judge(launch, first, &|_| true);
        let profile = findings.profile;
        self.follow_up(launch, &findings, &|_| true);
        // A size that the kernel adds to its thread ids is often the block's, and large guesses then miss every slot.
        if profile.reads_at_guess && threads > WARP as i64 && threads.count_ones() == 1 {
            let mut findings = self.run(Setup { guess: threads, ..first });
            findings.races.retain(|it| it.reads_own_slots && it.race.kind == RaceKind::AcrossWarps);
            self.keep(Findings { faults: Vec::new(), ..findings });
        }
        // The host's picks may have led round every use of memory that the launch does not provide.
        let has_picks = launch.args.iter().any(|arg| matches!(arg, Input::Int(number) if number.guessed));
        if has_picks && launch.shared_bytes.is_some_and(|it| it.value == 0) && !profile.uses_shared && self.cooperates()
        {
            let mut findings = self.run(Setup { keeps_picks: false, ..first });
            findings
                .faults
                .retain(|it| matches!(&it.fault, Fault::Overrun(it) if it.storage == Storage::DynamicShared));
            self.keep(Findings { races: Vec::new(), ..findings });
        }
    }

    /// Reports only what shows with every shape that the kernel's arrays and assertions allow. Returns the axes of
    /// `threadIdx` that it reads.
    fn without_shape(&mut self, known: [Option<i64>; 3], setup: Setup) -> [bool; 3] {
        let bound = self.program.launch_bound(self.launch.kernel);
        let complete = |shape: &Coordinates| [0, 1, 2].map(|axis| known[axis].unwrap_or(shape[axis]));
        let shapes = |dimensions: usize| {
            let largest = bound.filter(|_| dimensions == 0).map(|bound| [bound.min(MAX_THREADS as i64 + 1), 1, 1]);
            let fits = |shape: &Coordinates| {
                shape.iter().product::<i64>() <= bound.unwrap_or(i64::MAX).min(MAX_THREADS as i64)
            };
            Vec::from_iter(SHAPES[dimensions].iter().chain(&largest).map(complete).filter(fits))
        };
        // The first run shows which axes the kernel reads. A few threads are enough if they never meet.
        let flat = self.cooperates().then(|| shapes(0).first().copied()).flatten();
        let first = self.run(Setup { shape: flat.unwrap_or(complete(&[2, 1, 1]).map(|size| size.min(8))), ..setup });
        let faults = first.faults.iter().filter(|it| !is_about_mask(it) && !needs_shape(&it.fault)).cloned().collect();
        let profile = self.keep(Findings { faults, races: Vec::new(), ..first.clone() });
        if !profile.uses_shared && !self.cooperates() {
            return profile.axes;
        }
        let dimensions = (0..3).rfind(|axis| profile.axes[*axis] && known[*axis] != Some(1)).unwrap_or(0);
        let mut first = Some(first).filter(|_| flat.is_some() && dimensions == 0);
        for takes_other_side in [false, true] {
            let mut agreed: Option<Findings> = None;
            for shape in shapes(dimensions) {
                let setup = Setup { shape, takes_other_side, ..setup };
                let findings = first.take().unwrap_or_else(|| self.run(setup));
                let profile = findings.profile;
                let is_flatter = (dimensions + 1..3).any(|axis| profile.axes[axis] && known[axis].is_none());
                // A kernel may read an axis along which it is launched with one thread.
                let collides = |it: &Candidate| {
                    let Race { earlier, later, .. } = it.race;
                    dimensions > 0 && earlier.span == later.span && (it.spread || earlier.thread[0] == later.thread[0])
                };
                if profile.rejects_shape || is_flatter || findings.races.iter().any(collides) {
                    continue;
                }
                let mut findings = self.confirmed(self.launch, findings, setup);
                findings.faults.retain(|it| !needs_shape(&it.fault));
                let is_for_warps = profile.has_barrier || bound.is_some_and(|bound| bound > WARP as i64);
                findings.races.retain(|it| {
                    let needs_warps = !it.volatile && (profile.reads_block_size || !profile.uses_dynamic);
                    // Two stores in one statement race in a block of any size.
                    let is_any_size = !it.spread && it.race.earlier.span == it.race.later.span;
                    is_for_warps || needs_warps || is_any_size || it.race.kind == RaceKind::LockStep
                });
                agreed.iter_mut().for_each(|agreed| agreed.keep_common(&findings, shape));
                let agreed = agreed.get_or_insert(findings);
                if agreed.races.is_empty() && !agreed.faults.iter().any(is_about_mask) {
                    break;
                }
            }
            if !agreed.map(|agreed| self.keep(agreed)).is_some_and(|it| it.has_choice && it.uses_shared) {
                break;
            }
        }
        profile.axes
    }
}

fn is_about_mask(suspect: &Suspect) -> bool {
    matches!(suspect.fault, Fault::WarpMask { .. })
}

/// Which copy covers which element depends on the block.
fn needs_shape(fault: &Fault) -> bool {
    matches!(fault, Fault::CopyRace(race) if race.copy.thread != race.other.thread)
        || matches!(fault, Fault::GlobalRace(_))
}

impl Findings {
    /// Whether it has a race of the same sort on the same variable.
    fn shows(&self, candidate: &Candidate) -> bool {
        let sort = |it: &Candidate| (it.race.declared, discriminant(&it.race.kind));
        self.races.iter().any(|other| sort(other) == sort(candidate))
    }

    /// Drops what depends on the block's shape, and did not show with another.
    fn keep_common(&mut self, other: &Findings, shape: Coordinates) {
        // A tree over two warps crosses between them only in its first step.
        let is_any_size = other.profile.reads_block_size && shape.iter().product::<i64>() <= 2 * WARP as i64;
        let shrinks = |it: &Candidate| {
            let remains = other.races.iter().any(|other| other.race.declared == it.race.declared);
            is_any_size && !it.volatile && it.race.kind == RaceKind::AcrossWarps && remains
        };
        self.races.retain(|race| other.shows(race) || shrinks(race));
        let sort = |suspect: &Suspect| match &suspect.fault {
            Fault::WarpMask { call, fault, .. } => Some((*call, discriminant(fault))),
            _ => None,
        };
        self.faults.retain(|fault| !is_about_mask(fault) || other.faults.iter().any(|it| sort(it) == sort(fault)));
    }
}
