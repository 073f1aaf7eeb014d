//! Further runs of a launch: other blocks, and other values for its launcher's inputs. Each is made only if the first
//! run gives a reason.

use super::picks::{SMALL_SIZE, can_run, lengthened, oblong, past_cap, past_clamp, rounded, spread, with_odd_warps};
use super::{Findings, Plan, first_setup};
use crate::checks::global::Log;
use crate::checks::rounds::ShortLoop;
use crate::checks::{Checks, Doubt};
use crate::choices::Found;
use crate::fault::{Fault, GlobalRaceKind, OverflowKind, RaceKind};
use crate::launch::{Input, Launch, Number};
use crate::state::{Block, Setup, tile};
use crate::values::{MAX_THREADS, Taint, WARP};
use cuda_lint_numbers::{Inputs, TYPICAL_SIZE, Wish};
use std::mem::discriminant;

/// A fault that shows with this, and with the first of the small ones that can run, is no matter of divisibility, nor
/// of a size being larger than the block.
const LARGE_ROUND_SIZE: i64 = 1024;
const SMALL_ROUND_SIZES: [i64; 5] = [32, 64, 128, 256, 512];
/// The least with which a loop that starts at 1 has a round.
const LEAST_SIZE: i64 = 2;
/// For a block whose size is an input, by its number of dimensions.
const USUAL_SIDES: [i64; 3] = [256, 16, 8];

type Filter<'f> = &'f dyn Fn(&Fault) -> bool;

/// What a run shows to be worth another.
pub(super) struct Leads {
    log: Log,
    modes: Vec<(Inputs, i64)>,
    factors: Inputs,
    carves: Inputs,
    shapes_carves: Inputs,
    short_loops: Vec<ShortLoop>,
    edge: Option<i64>,
    /// Those of an extent whose axis has the grid of another.
    crossed: Inputs,
    /// Those that an updated element's index is a remainder by.
    moduli: Inputs,
    skewed: Inputs,
    waits_for_block: Taint,
}

impl Leads {
    pub fn of(checks: Checks) -> Leads {
        let Checks { mut guesses, overflow, alignment, global, rounds, tiles, .. } = checks;
        guesses.modes.retain(|(input, _)| guesses.operands & input == 0);
        let (modes, factors, waits_for_block) = (guesses.modes, overflow.factors, alignment.waits_for_block);
        Leads {
            crossed: tiles.crossed_inputs(),
            moduli: global.moduli & global.of_updates & !global.divisors,
            log: global.into_log(),
            modes,
            factors,
            carves: alignment.carves,
            shapes_carves: alignment.shapes_carves,
            short_loops: rounds.short,
            edge: guesses.edge,
            skewed: alignment.skewed,
            waits_for_block,
        }
    }
}

impl Plan<'_, '_> {
    /// Makes a run, and keeps those of its faults that are wanted and that hold up.
    pub(super) fn judge(&mut self, launch: &Launch, setup: Setup, is_wanted: Filter) -> Findings {
        let mut findings = self.run_as(launch, setup);
        let suits = !findings.profile.rejects_shape || launch.block == self.launch.block;
        findings.races.retain(|it| suits && is_wanted(&Fault::Race(it.race.clone())));
        findings.faults.retain(|it| is_wanted(&it.fault));
        let mut findings = self.confirmed(launch, findings, setup);
        for suspect in &mut findings.faults {
            let is_known = self.outcome.faults.iter().any(|it| is_same(&it.fault, &suspect.fault));
            if suspect.doubt.is_some_and(|doubt| !is_known && self.holds_up(launch, setup, &suspect.fault, doubt)) {
                suspect.doubt = None;
            }
        }
        self.keep(findings.clone());
        findings
    }

    fn holds_up(&mut self, launch: &Launch, setup: Setup, fault: &Fault, doubt: Doubt) -> bool {
        let with = |kept, size: Option<i64>| {
            launch.wishing(|input, now| {
                // A pick that was doubled to tell it from the others stays so.
                let scale = if now == 2 * TYPICAL_SIZE { 2 } else { 1 };
                Wish::near(if input & kept == 0 { now.min(LEAST_SIZE) } else { size.map_or(now, |size| size * scale) })
            })
        };
        let others = match doubt {
            Doubt::Keeping(kept) => vec![with(kept, None)],
            Doubt::Varying(kept) => {
                // A grid that is rounded down has no block for a size below its own.
                let mut small = SMALL_ROUND_SIZES.iter().filter_map(|size| with(kept, Some(*size)));
                vec![with(kept, Some(LARGE_ROUND_SIZE)), small.find(can_run)]
            }
            Doubt::Rounding(inputs) => vec![rounded(launch, inputs)],
        };
        others.into_iter().all(|other| {
            other.filter(can_run).is_some_and(|other| {
                let findings = self.run_as(&other, Setup { shape: first_setup(&other).shape, ..setup });
                findings.faults.iter().any(|it| is_same(&it.fault, fault))
            })
        })
    }

    /// The runs after the first.
    pub(super) fn follow_up(&mut self, launch: &Launch, first: &Findings, is_wanted: Filter) {
        let (profile, setup) = (first.profile, first_setup(launch));
        let several = || launch.grid.iter().flatten().filter(|size| size.value > 1);
        let is_sized =
            profile.uses_sized_buffer || several().any(|it| !it.guessed || tile(launch, Some(*it)).is_some());
        if (several().count() > 0 && (is_sized || profile.uses_shared)) || (profile.uses_shared && profile.has_choice) {
            // On a GPU, a misaligned access would stop the kernel before it got to any other fault.
            let lengths = first.leads.skewed & !launch.inputs_of(launch.grid.into_iter().chain(launch.block));
            let aligned = (lengths != 0).then(|| rounded(launch, lengths)).flatten().filter(can_run);
            let last = Setup { block: Block::Last, takes_other_side: true, ..setup };
            let crossed = self.judge(aligned.as_ref().unwrap_or(launch), last, is_wanted).leads.crossed;
            // Equal picks hide which extent a grid is made from.
            if crossed != 0 && !profile.reads_grid_size {
                let wish = |input, now: i64| Wish::near(if input & crossed == 0 { now } else { now.saturating_mul(2) });
                self.vary(launch, wish, Block::Last, &falls_short);
            }
        }
        if !profile.reads_grid_size
            && let Some(larger) =
                (0..3).filter(|axis| profile.block_axes[*axis]).find_map(|axis| past_cap(launch, axis))
        {
            let last = Setup { block: Block::Last, looks_past_caps: true, ..first_setup(&larger) };
            self.judge(&larger, last, &falls_short);
        }
        if !profile.reads_block_size
            && let Some(longer) = past_clamp(launch)
        {
            self.judge(&longer, first_setup(&longer), &falls_short);
        }
        for other in (0..2).filter(|_| profile.uses_sized_buffer).filter_map(|axis| oblong(launch, axis)) {
            let of_grid = other.inputs_of(other.grid);
            let leaves =
                |fault: &Fault| matches!(fault, Fault::Overrun(it) if it.inputs & !of_grid == 0 && !it.is_ragged);
            self.judge(&other, Setup { block: Block::Last, ..first_setup(&other) }, &leaves);
        }
        // A remainder by more than the block has threads gives each its own element.
        if first.leads.moduli != 0 {
            let wish = |input, now| Wish::near(if input & first.leads.moduli == 0 { now } else { WARP as i64 });
            let updates = |fault: &Fault| matches!(fault, Fault::GlobalRace(it) if it.kind == GlobalRaceKind::Update);
            self.vary(launch, wish, Block::First, &updates);
        }
        // In a fixed grid, the block that is partly idle need not be the last. A caller that gives the grid may
        // see to it that none is.
        if let Some((edge, blocks)) = first.leads.edge.zip(launch.grid[0])
            && !blocks.guessed
            && (1..blocks.value - 1).contains(&edge)
            && profile.uses_shared
            && profile.has_barrier
        {
            self.judge(launch, Setup { block: Block::At(edge), ..setup }, &skips_write);
        }
        (0..3).for_each(|axis| self.with_second_block(launch, first, axis));
        if launch.grid[0].is_some_and(|it| it.guessed && it.value == 1)
            && profile.block_axes[0]
            && first.leads.log.has_common_write(0)
            && let Some(wider) = spread(launch, 0)
        {
            let first = self.run_as(&wider, setup);
            self.with_second_block(&wider, &first, 0);
        }
        let mut short_loops = first.leads.short_loops.iter().rev();
        if let Some(longer) = short_loops.find_map(|short| lengthened(launch, short)) {
            let needs_rounds = |fault: &Fault| matches!(fault, Fault::Stride(_) | Fault::Race(_) | Fault::CopyRace(_));
            self.judge(&longer, first_setup(&longer), &|fault| needs_rounds(fault) && is_wanted(fault));
        }

        let Leads { modes, factors, carves, .. } = &*first.leads;
        let of_sizes = launch.inputs_of(launch.grid.into_iter().chain(launch.block).chain([launch.shared_bytes]));
        let mode = |input: Inputs| modes.iter().find(|(other, _)| *other == input && input & of_sizes == 0);
        if modes.iter().any(|(input, _)| mode(*input).is_some()) && self.cooperates() {
            let wish = |input, now| mode(input).map_or(Wish::near(now), |(_, value)| Wish::firm(*value));
            self.vary(launch, wish, Block::First, is_wanted);
        }
        // A pick that a limit has cut short is often a round number.
        let at_limit = carves & launch.formulas.system.limited(TYPICAL_SIZE);
        if at_limit != 0 {
            let wish = |input, now| Wish::near(if input & at_limit != 0 { (now - 1) | 1 } else { now });
            self.vary(launch, wish, Block::First, &|fault| matches!(fault, Fault::Misaligned(_)));
        }
        // The typical sizes give a block of 4, 8 or 32 warps.
        let is_given =
            |size: &Option<Number>| launch.formula(*size).is_some_and(|it| launch.formulas.system.is_input(it));
        if first.leads.shapes_carves != 0
            && !launch.block.iter().any(is_given)
            && let Some(odd) = with_odd_warps(launch, first.leads.shapes_carves)
        {
            self.judge(&odd, first_setup(&odd), &|fault| matches!(fault, Fault::Misaligned(_)));
        }
        let is_bounded = |size: &Number| size.guessed && launch.most(*size).is_some();
        let shrinks = profile.uses_shared && launch.block.iter().flatten().any(is_bounded);
        if shrinks || (profile.starts_copies && launch.used_inputs() != 0) {
            let is_wanted = |fault: &Fault| matches!(fault, Fault::UnsetRead(_) | Fault::CopyRace(_));
            self.vary(launch, |_, _| Wish::near(SMALL_SIZE), Block::First, &is_wanted);
        }
        if *factors != 0 && profile.uses_sized_buffer && launch.limits(*factors) {
            let wraps =
                |fault: &Fault| matches!(fault, Fault::Overflow(it) if matches!(it.kind, OverflowKind::Wraps(_)));
            let wish = |input, now| Wish::near(if input & factors != 0 { i32::MAX.into() } else { now });
            self.vary(launch, wish, Block::Last, &wraps);
        }
    }

    fn vary(&mut self, launch: &Launch, wish: impl Fn(Inputs, i64) -> Wish, block: Block, is_wanted: Filter) {
        if let Some(other) = launch.wishing(wish).filter(can_run) {
            self.judge(&other, Setup { block, ..first_setup(&other) }, is_wanted);
        }
    }

    fn with_second_block(&mut self, launch: &Launch, first: &Findings, axis: usize) {
        // A kernel that ignores an axis may rely on its caller to pass 1 for it.
        let has_second =
            launch.grid[axis].is_some_and(|it| it.value > 1 && (!it.guessed || first.profile.block_axes[axis]));
        if has_second && (first.leads.log.may_meet(axis) || first.leads.waits_for_block.contains(Taint::block(axis))) {
            let setup = Setup { block: Block::Second(axis), ..first_setup(launch) };
            let second = self.judge(launch, setup, &|fault| matches!(fault, Fault::Misaligned(_)));
            let race = first.leads.log.race(&second.leads.log).filter(|_| !second.profile.is_cut_short);
            let race = race.filter(|race| race.assumed.inputs == 0 || self.meets_when_rounded(launch, axis));
            self.outcome.faults.extend(race.map(|it| Found { fault: Fault::GlobalRace(it), choices: second.choices }));
        }
    }

    fn meets_when_rounded(&mut self, launch: &Launch, axis: usize) -> bool {
        let has_second = |it: &Launch| can_run(it) && it.grid[axis].is_some_and(|blocks| blocks.value > 1);
        let Some(launch) = rounded(launch, Inputs::MAX).filter(has_second) else { return false };
        let [first, second] = [Block::First, Block::Second(axis)]
            .map(|block| self.run_as(&launch, Setup { block, ..first_setup(&launch) }));
        first.leads.log.race(&second.leads.log).is_some()
    }

    /// A block that follows from inputs has been tried in shapes of ours, for races. The other faults need its own.
    /// `axes` are those of `threadIdx` that the kernel reads.
    pub(super) fn with_picked_shape(&mut self, axes: [bool; 3]) {
        let (launch, system) = (self.launch, &self.launch.formulas.system);
        let is_input = |size: &Option<Number>| launch.formula(*size).is_some_and(|it| system.is_input(it));
        let unread =
            launch.inputs_of((1..3).filter(|axis| !axes[*axis]).map(|axis| launch.block[axis]).filter(is_input));
        let is_side =
            |size: &&Option<Number>| size.is_some_and(|it| it.value > 1) && launch.inputs_of([**size]) & unread == 0;
        let sides = launch.block.iter().filter(is_side).count();
        let usual = match can_run(launch) {
            true => launch.inputs_of(launch.block.into_iter().filter(is_input)),
            false => launch.inputs_of(launch.block),
        };
        let wish = |input, now| match input {
            _ if input & unread != 0 => Wish::near(1),
            _ if input & usual != 0 => Wish::near(USUAL_SIDES[sides.max(1) - 1]),
            _ => Wish::near(now),
        };
        if let Some(launch) = launch.wishing(wish).filter(can_run) {
            // A kernel that is told its block's size is meant for any, and only this run knows the two to be equal.
            let is_told = usual != 0 && launch.block[0].is_some_and(|size| launch.args.contains(&Input::Int(size)));
            let is_wanted =
                |fault: &Fault| is_told || !matches!(fault, Fault::Race(race) if race.kind != RaceKind::Collective);
            let first = self.judge(&launch, first_setup(&launch), &is_wanted);
            self.follow_up(&launch, &first, &is_wanted);
        }
    }

    /// The block is clamped to a limit, and the grid divided by its size from before that.
    pub(super) fn with_clamped_block(&mut self) -> Option<()> {
        let (launch, system) = (self.launch, &self.launch.formulas.system);
        let divisor = launch.quotient(launch.grid[0])?.divisor;
        let limit = system.limit_on(launch.formulas.block[0].as_ref()?, &divisor)?;
        let (of_divisor, of_limit) = (system.inputs_of(&divisor), system.inputs_of(&limit));
        let threads = launch.values.of(&limit).filter(|_| of_limit == 0).unwrap_or(SMALL_SIZE);
        let wish = |input, _| match input {
            _ if input & of_divisor != 0 => Wish::firm(2 * threads),
            _ if input & of_limit != 0 => Wish::firm(threads),
            _ => Wish::near(8 * threads - 15),
        };
        (1..MAX_THREADS as i64).contains(&threads).then_some(())?;
        let mut clamped = launch.wishing(wish).filter(|it| it.values.of(&divisor) > Some(threads))?;
        // A limit that the device reports has no formula, but the clamp is there because it may be lower.
        clamped.block[0].get_or_insert(Number { value: threads, guessed: true, formula: None });
        let setup = can_run(&clamped).then(|| Setup { block: Block::Last, ..first_setup(&clamped) })?;
        self.judge(&clamped, setup, &falls_short);
        Some(())
    }
}

fn falls_short(fault: &Fault) -> bool {
    matches!(fault, Fault::Shortfall(_))
}

fn skips_write(fault: &Fault) -> bool {
    matches!(fault, Fault::Race(race) if matches!(race.kind, RaceKind::SkippedWrite { .. }))
}

fn is_same(a: &Fault, b: &Fault) -> bool {
    (discriminant(a), a.span()) == (discriminant(b), b.span())
}
