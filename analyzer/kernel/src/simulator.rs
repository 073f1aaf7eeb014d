//! Chooses the runs for a launch, and keeps the faults that do not hang on its own guesses.

use crate::fault::{Coordinates, Fault, MaskFault, Outcome, RaceKind, Storage};
use crate::launch::{Input, Launch};
use crate::machine::{Caches, Habits, Machine, Setup};
use crate::mask::{MAX_THREADS, WARP};
use crate::races::Candidate;
use cuda_lint_ir::{FunctionId, Program};

/// Values for unknown sizes: the usual one, and the one that must confirm what depends on it.
const GUESSES: [i64; 2] = [2048, 512];

/// A first block that takes longer is not followed by the last.
const DEAR_STEPS: u64 = 30_000;

/// Shapes to try for a block of one, two and three dimensions.
const SHAPES: [&[Coordinates]; 3] = [
    &[[256, 1, 1], [128, 1, 1], [64, 1, 1]],
    &[[16, 16, 1], [32, 8, 1], [32, 4, 1], [8, 8, 1]],
    &[[8, 8, 4], [32, 4, 2], [4, 4, 4]],
];

#[derive(Default)]
pub struct Simulator<'p> {
    caches: Caches<'p>,
    steps: u64,
}

struct Run {
    faults: Vec<Fault>,
    races: Vec<Candidate>,
    habits: Habits,
    spent: bool,
}

/// The first argument of the kernel's `__launch_bounds__`.
pub fn launch_bound(program: &Program, kernel: FunctionId) -> Option<i64> {
    program.launch_bound(kernel)
}

impl<'p> Simulator<'p> {
    /// The steps of all its runs so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn simulate(&mut self, program: &Program<'_, 'p>, launch: &Launch) -> Outcome {
        let known = launch.block.map(|size| size.filter(|size| !size.guessed).map(|size| size.value));
        let is_valid = |size: i64| (1..=MAX_THREADS as i64).contains(&size);
        if !known.iter().flatten().all(|size| is_valid(*size)) || !is_valid(known.iter().flatten().product()) {
            return Outcome::default();
        }
        if launch.grid.iter().flatten().any(|size| !(1..=i64::from(i32::MAX)).contains(&size.value)) {
            return Outcome::default();
        }
        let setup = Setup {
            shape: [0; 3],
            shape_guessed: false,
            last_block: false,
            contrary: false,
            keeps_picks: true,
            guess: GUESSES[0],
        };
        // Picks are odd, so whole warps come from a clamp or from a case that the host's path has chosen.
        let picked = launch.block.map(|size| size.map_or(0, |size| size.value));
        let open = (0..3).filter(|axis| known[*axis].is_none()).map(|axis| picked[axis]);
        let is_chosen = picked.iter().all(|size| is_valid(*size))
            && is_valid(picked.iter().product())
            && open.product::<i64>() % WARP as i64 == 0;
        match known {
            [Some(x), Some(y), Some(z)] => self.with_shape(program, launch, Setup { shape: [x, y, z], ..setup }),
            _ if is_chosen => self.with_shape(program, launch, Setup { shape: picked, shape_guessed: true, ..setup }),
            _ => self.without_shape(program, launch, known, Setup { shape_guessed: true, keeps_picks: false, ..setup }),
        }
    }

    fn run(&mut self, program: &Program<'_, 'p>, launch: &Launch, setup: Setup) -> Run {
        let mut machine = Machine::new(program.unit, &mut self.caches, launch, setup);
        program.function(launch.kernel).instance().into_iter().for_each(|kernel| machine.run_kernel(kernel));
        let (races, spent) = (machine.races(), machine.is_spent());
        self.steps += u64::from(machine.steps);
        // A kernel that reads the grid's size may stride over what the grid leaves out.
        machine
            .faults
            .retain(|fault| !matches!(fault, Fault::Shortfall(_)) || !(machine.habits.reads_grid_size || spent));
        Run { faults: machine.faults, races, habits: machine.habits, spent }
    }

    fn with_shape(&mut self, program: &Program<'_, 'p>, launch: &Launch, first: Setup) -> Outcome {
        let mut outcome = Outcome::default();
        let mut add = |this: &mut Self, setup: Setup| {
            let mut run = this.run(program, launch, setup);
            this.confirm_guesses(program, launch, setup, &mut run);
            let seen = (run.habits, run.spent);
            outcome.absorb(run);
            seen
        };
        let before = self.steps;
        let (habits, spent) = add(self, first);
        let is_dear = spent || self.steps - before > DEAR_STEPS;
        let has_others = launch.grid.iter().flatten().any(|size| size.value > 1);
        let is_sized =
            launch.grid.iter().flatten().any(|size| size.value > 1 && !size.guessed) || habits.uses_sized_buffer;
        let has_more =
            if habits.uses_shared { !is_dear && (has_others || habits.has_choice) } else { has_others && is_sized };
        if has_more {
            add(self, Setup { last_block: true, contrary: true, ..first });
        }
        // A size that the kernel adds to its thread ids is often the block's, and large guesses then miss every slot.
        let threads = first.shape.iter().product::<i64>();
        if habits.reads_at_guess && !spent && threads > WARP as i64 && threads.count_ones() == 1 {
            let mut run = self.run(program, launch, Setup { guess: threads, ..first });
            run.races.retain(|it| it.reads_own_slots && it.race.kind == RaceKind::AcrossWarps);
            run.faults.clear();
            outcome.absorb(run);
        }
        // The host's picks may have led round every use of memory that the launch does not provide.
        let has_picks = launch.args.iter().any(|arg| matches!(arg, Input::Int(number) if number.guessed));
        if has_picks
            && launch.shared_bytes.is_some_and(|size| size.value == 0)
            && !habits.uses_shared
            && self.cooperates(program, launch)
        {
            let mut run = self.run(program, launch, Setup { keeps_picks: false, ..first });
            run.races.clear();
            run.faults.retain(|fault| matches!(fault, Fault::Overrun(it) if it.storage == Storage::DynamicShared));
            outcome.absorb(run);
        }
        outcome
    }

    fn cooperates(&mut self, program: &Program<'_, 'p>, launch: &Launch) -> bool {
        let kernel = program.function(launch.kernel);
        kernel.instance().is_some_and(|it| self.caches.survey.function(program.unit, it.function, it.scope, 0))
    }

    fn confirm_guesses(&mut self, program: &Program<'_, 'p>, launch: &Launch, setup: Setup, run: &mut Run) {
        if run.races.iter().any(|race| race.guessed) {
            let other = self.run(program, launch, Setup { keeps_picks: false, guess: GUESSES[1], ..setup });
            run.races.retain(|race| !race.guessed || other.shows(race));
        }
    }

    /// Reports only what shows with every shape that the kernel's arrays and assertions allow.
    fn without_shape(
        &mut self,
        program: &Program<'_, 'p>,
        launch: &Launch,
        known: [Option<i64>; 3],
        setup: Setup,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let complete = |shape: &Coordinates| [0, 1, 2].map(|axis| known[axis].unwrap_or(shape[axis]));
        let bound = launch_bound(program, launch.kernel);
        let most = bound.unwrap_or(i64::MAX).min(MAX_THREADS as i64);
        let mut probe =
            self.run(program, launch, Setup { shape: complete(&[2, 1, 1]).map(|size| size.min(8)), ..setup });
        let is_unsure = |fault: &Fault| matches!(fault, Fault::WarpMask { .. });
        probe.faults.retain(|fault| !is_unsure(fault));
        probe.races.clear();
        let habits = probe.habits;
        outcome.absorb(probe);
        if !habits.uses_shared && !self.cooperates(program, launch) {
            return outcome;
        }
        let dimensions = (0..3).rfind(|axis| habits.axes[*axis] && known[*axis] != Some(1)).unwrap_or(0);
        let mut shapes: Vec<_> = SHAPES[dimensions].iter().map(complete).collect();
        shapes.extend(bound.filter(|_| dimensions == 0).map(|bound| complete(&[bound, 1, 1])));
        shapes.retain(|shape| shape.iter().product::<i64>() <= most);
        for contrary in [false, true] {
            let mut agreed: Option<Run> = None;
            for shape in &shapes {
                let setup = Setup { shape: *shape, contrary, ..setup };
                let mut run = self.run(program, launch, setup);
                let is_flatter = (dimensions + 1..3).any(|axis| run.habits.axes[axis] && known[axis].is_none());
                // A kernel may read an axis along which it is launched with one thread.
                let collides = |it: &Candidate| dimensions > 0 && it.race.earlier.span == it.race.later.span;
                if run.habits.misfit || is_flatter || run.races.iter().any(collides) {
                    continue;
                }
                self.confirm_guesses(program, launch, setup, &mut run);
                let habits = run.habits;
                let is_for_warps = habits.has_barrier || bound.is_some_and(|bound| bound > WARP as i64);
                run.races.retain(|it| {
                    is_for_warps
                        || it.race.kind == RaceKind::LockStep
                        || (it.spread && !it.volatile && (habits.reads_block_size || !habits.uses_dynamic))
                });
                let agreed = match &mut agreed {
                    Some(agreed) => {
                        // A tree over two warps crosses between them only in its first step.
                        let is_any_size = habits.reads_block_size && shape.iter().product::<i64>() <= 2 * WARP as i64;
                        let shrinks = |it: &Candidate| {
                            is_any_size
                                && !it.volatile
                                && it.race.kind == RaceKind::AcrossWarps
                                && run.races.iter().any(|other| other.race.declared == it.race.declared)
                        };
                        agreed.races.retain(|race| run.shows(race) || shrinks(race));
                        agreed.faults.retain(|fault| {
                            !is_unsure(fault) || run.faults.iter().any(|other| same_mask_fault(fault, other))
                        });
                        agreed
                    }
                    None => agreed.insert(run),
                };
                if agreed.races.is_empty() && !agreed.faults.iter().any(is_unsure) {
                    break;
                }
            }
            let goes_on =
                agreed.as_ref().is_some_and(|run| !run.spent && run.habits.has_choice && run.habits.uses_shared);
            agreed.into_iter().for_each(|run| outcome.absorb(run));
            if !goes_on {
                break;
            }
        }
        outcome
    }
}

fn same_mask_fault(a: &Fault, b: &Fault) -> bool {
    let key = |fault: &Fault| match fault {
        Fault::WarpMask { call, fault, .. } => Some((*call, std::mem::discriminant::<MaskFault>(fault))),
        _ => None,
    };
    key(a) == key(b)
}

impl Run {
    /// Whether it has a race of the same sort on the same variable.
    fn shows(&self, candidate: &Candidate) -> bool {
        let sort = |it: &Candidate| (it.race.declared, std::mem::discriminant(&it.race.kind));
        self.races.iter().any(|other| sort(other) == sort(candidate))
    }
}

impl Outcome {
    fn absorb(&mut self, run: Run) {
        self.faults.extend(run.faults);
        self.faults.extend(run.races.into_iter().map(|candidate| Fault::Race(candidate.race)));
        self.static_shared_bytes = self.static_shared_bytes.max(run.habits.static_shared_bytes);
        self.cut_short |= run.spent;
    }
}
