//! Keeps loops short. A counted loop runs its first two rounds and its last, or fewer if they have less to show.

use super::Interpreter;
use super::frame::Frame;
use crate::checks::rounds::{LoopTest, stride_axis};
use crate::code::{Effects, LoopShape, StrideFlaw};
use crate::run::{Progress, Run};
use crate::state::State;
use crate::values::{Form, Lanes, ObjectId, Space, Taint, Value};
use cuda_lint_ir::LocalIndex;
use smallvec::SmallVec;

/// Enough for a tree over the largest block.
const MAX_ROUNDS: u32 = 12;
/// For a loop with a counter whose end cannot be foreseen.
const MAX_COUNTED_ROUNDS: u32 = 5;

/// A loop in which threads work alone gets the rounds that only keep its numbers known if it takes fewer steps.
const SHORT_LOOP_STEPS: u64 = 1_000;

pub struct ActiveLoop<'g> {
    pub shape: &'g LoopShape,
    pub round: u32,
    limit: u32,
    /// From the round before: how far the test was from failing, and the counters.
    previous: Option<(Lanes, SmallVec<[Option<Lanes>; 1]>)>,
    before: Progress,
    /// What it rests on that the first round runs.
    first_test: Taint,
}

fn exact_value<'s>(state: &'s State, frame: &Frame, local: LocalIndex) -> Option<&'s Value> {
    let place = frame.locals[local].as_ref().filter(|place| place.is_private())?;
    state.memory[place.target?].contents.whole(&state.bytes(place)?).filter(|value| value.is_exact())
}

impl<'g> ActiveLoop<'g> {
    pub fn new(run: &Run, shape: &'g LoopShape) -> Self {
        ActiveLoop {
            shape,
            round: 0,
            limit: MAX_ROUNDS,
            previous: None,
            before: run.progress(),
            first_test: Taint::empty(),
        }
    }

    /// The active threads are back at the header. False if the loop is cut off here.
    pub fn next_round<'p>(&mut self, interpreter: &mut Interpreter<'_, 'p>, frame: &Frame<'_, 'p>) -> bool {
        let (run, shape) = (&interpreter.run, self.shape);
        self.round += 1;
        if self.round == 1 && shape.is_counted && shape.owns_counters && self.is_quiet(run, frame) {
            let has_checks = run.progress().checked_accesses != self.before.checked_accesses;
            self.limit = if has_checks || self.stride_flaw(run, frame).is_some() { MAX_COUNTED_ROUNDS } else { 1 };
        } else if self.round == 2 && shape.is_counted && run.progress().waits == self.before.waits {
            self.limit = MAX_COUNTED_ROUNDS;
        }
        if self.round > 2 && !shape.is_counted && self.is_long_alone(run) {
            self.limit = self.round;
        }
        if self.round >= self.limit {
            // With no test, we cannot tell that the loop ends at all.
            if shape.test.is_empty() {
                interpreter.run.possible_barrier();
            }
            self.leave_out_rounds(interpreter, frame, &[]);
        }
        self.round < self.limit
    }

    fn stride_flaw(&self, run: &Run, frame: &Frame) -> Option<StrideFlaw> {
        run.profile.reads_grid_size.then(|| self.shape.stride_flaw(frame.body)).flatten()
    }

    /// The threads have made the test of a counted loop. Those that passed it are active.
    pub fn take_test<'p>(&mut self, interpreter: &mut Interpreter<'_, 'p>, frame: &Frame<'_, 'p>, test: LoopTest) {
        let run = &mut interpreter.run;
        if self.round == 0 {
            self.first_test = test.of_bound | test.of_index | run.state.paths.control();
        } else if let (1, Some((earlier, _))) = (self.round, &self.previous) {
            let step = earlier.at(0).saturating_sub(test.margin.at(0));
            let axis = run.profile.reads_grid_size.then(|| stride_axis(&run.state, &test, step)).flatten();
            let flaw = axis.and_then(|_| self.stride_flaw(run, frame));
            if test.passed.is_empty() && (flaw.is_some() || run.progress().cooperates_since(&self.before)) {
                run.checks.rounds.ends_early(&test, axis);
            }
            flaw.inspect(|flaw| run.checks.rounds.strides(&run.state, *flaw, &test, self.first_test));
        }
        if !test.passed.is_empty() {
            self.pass_test(interpreter, frame, test.margin);
        }
    }

    /// The active threads have passed it, by this margin. May make this round the last.
    fn pass_test<'p>(&mut self, interpreter: &mut Interpreter<'_, 'p>, frame: &Frame<'_, 'p>, margin: Lanes) {
        let (run, shape) = (&mut interpreter.run, self.shape);
        let lanes = |local: &LocalIndex| exact_value(&run.state, frame, *local).map(|value| value.lanes.clone());
        let Some((earlier, counters)) =
            self.previous.replace((margin.clone(), shape.counters.iter().map(lanes).collect()))
        else {
            return;
        };
        let is_quiet = self.round == 1 && self.is_quiet(run, frame);
        if !is_quiet && self.round != 2 {
            return;
        }
        let left = earlier.zip(&margin, |earlier, now| match earlier.saturating_sub(now) {
            step if step > 0 && now > 0 => (now - 1) / step,
            _ => 0,
        });
        let active = *run.state.paths.active();
        let (least, most) = left.hull_of(&active).unwrap_or_default();
        // A short loop that works out numbers runs in full.
        if most <= i64::from(!is_quiet)
            || (most < i64::from(MAX_ROUNDS) - 3 && !self.is_long_alone(run) && self.makes_numbers(&run.state, frame))
        {
            self.limit = MAX_ROUNDS;
            return;
        }
        // Threads that wait for each other must stay in the same round.
        let rounds =
            if least == most || run.checks.trace.waits() != self.before.waits { Lanes::Same(least) } else { left };
        // Another exit may be taken in a round that is left out.
        let taint = if shape.has_other_exits { Taint::GUESS } else { Taint::empty() };
        let mut advanced = SmallVec::<[ObjectId; 2]>::new();
        for (&local, earlier) in shape.counters.iter().zip(counters) {
            if let (Some(now), Some(earlier), Some(place)) =
                (exact_value(&run.state, frame, local), earlier, &frame.locals[local])
            {
                let step = now.lanes.minus(&earlier);
                let step = step.common(&active).map_or(step, Lanes::Same);
                let lanes = now.lanes.plus_times(&step.zip(&rounds, i64::wrapping_mul), 1, |sum| sum);
                run.state.store(place, Value { lanes, ..now.clone() }.tainted(taint));
                advanced.extend(place.target.filter(|target| run.state.memory[*target].ty == place.ty));
            }
        }
        self.previous = None;
        self.leave_out_rounds(interpreter, frame, &advanced);
    }

    fn is_long_alone(&self, run: &Run) -> bool {
        run.steps - self.before.steps > SHORT_LOOP_STEPS && run.progress().is_alone_since(&self.before)
    }

    /// Whether the rounds so far show that all others do the same, without other threads, and leave only data behind.
    fn is_quiet(&self, run: &Run, frame: &Frame) -> bool {
        run.progress().is_alone_since(&self.before)
            && run.decided_tests == self.before.decided_tests
            && !self.makes_numbers(&run.state, frame)
    }

    /// Whether the rounds so far left a known number in anything but the counters.
    fn makes_numbers(&self, state: &State, frame: &Frame) -> bool {
        state.memory.changed_since(self.before.time).filter(|id| id.space == Space::Private).any(|id| {
            state.memory[id].contents.cells().iter().any(|cell| cell.stored > self.before.time && cell.value.is_exact())
                && !self.shape.counters.iter().any(|counter| frame.object_of(*counter) == Some(id))
        })
    }

    /// Forgets what the rounds that do not run could have changed. They may also reach a barrier.
    fn leave_out_rounds<'p>(&self, interpreter: &mut Interpreter<'_, 'p>, frame: &Frame<'_, 'p>, kept: &[ObjectId]) {
        let Interpreter { program, code, run, .. } = interpreter;
        if run.checks.trace.waits().0 != self.before.waits.0 || self.shape.may_wait(code, program, frame.body) {
            run.checks.trace.left_out_barrier();
        }
        if !run.checks.copies.is_idle() && self.shape.may(code, program, frame.body, Effects::COPIES) {
            run.checks.copies.forget();
        }
        if run.profile.uses_shared && !run.checks.unset.is_blind {
            run.checks.unset.is_blind = self.shape.may(code, program, frame.body, Effects::STORES)
                && run.decided_tests != self.before.decided_tests;
        }
        let assigned: SmallVec<[_; 8]> = self.shape.assigned.iter().filter_map(|it| frame.object_of(*it)).collect();
        let others = run.state.memory.changed_since(self.before.time).filter(|id| !assigned.contains(id));
        let changed: SmallVec<[_; 8]> =
            others.chain(assigned.iter().copied()).filter(|id| !kept.contains(id)).collect();
        for id in changed {
            if id.space != Space::Private {
                run.forget(id, Taint::DATA);
                continue;
            }
            let mut contents = std::mem::take(&mut run.state.memory[id].contents);
            for cell in
                contents.cells_mut().iter_mut().filter(|it| it.stored > self.before.time || assigned.contains(&id))
            {
                cell.value = later_value(&mut run.state, &cell.value);
            }
            run.state.memory[id].contents = contents;
        }
    }
}

/// An unknown that stands for what more rounds make of a value.
fn later_value(state: &mut State, old: &Value) -> Value {
    let new = state.unknowns.fresh(old.ty, old.derived_taint());
    let new = match old.form {
        Form::Unknown | Form::Real(_) | Form::Zeroes => Value { lanes: old.lanes.clone(), ..new },
        Form::Free => state.refine(new),
        // A count of what each thread's data led to.
        Form::Exact if old.taint.contains(Taint::ASSUMED) && !old.lanes.is_each() && old.target.is_none() => {
            new.tainted(Taint::DATA | Taint::MIXED)
        }
        _ => new.tainted(Taint::OPAQUE),
    };
    let (mut new, garbage) = (Value { target: old.target, ..new }, state.garbage.of(old));
    state.garbage.mark(&mut new, garbage);
    new
}
