//! Keeps loops short: a counted loop runs its first two rounds and its last, or one if it only crunches data.

use crate::graph::{Graph, LoopShape};
use crate::lanes::Lanes;
use crate::machine::Machine;
use crate::memory::Space;
use crate::value::{Form, ObjectId, Taint, Value};
use cuda_lint_sema::cfg::{BlockId, Cfg, Op};
use smallvec::SmallVec;

/// Enough for a tree over the largest block.
const MAX_ROUNDS: u32 = 12;
/// For a loop with a counter whose end cannot be foreseen.
const MAX_COUNTED_ROUNDS: u32 = 5;

/// A running loop.
pub struct Round {
    pub header: BlockId,
    pub end: BlockId,
    pub number: u32,
    /// How far the test was from failing in each round.
    pub margins: SmallVec<[Option<Lanes>; 3]>,
    /// The counters at the start of the first rounds.
    counters: SmallVec<[Vec<Option<Lanes>>; 3]>,
    began: u32,
    events: u32,
    first_object: ObjectId,
    /// The barriers and warp barriers that had run before it.
    waits: (u32, u32),
    limit: u32,
}

impl Machine<'_, '_> {
    /// False if the loop is cut off here.
    pub fn begin_round(&mut self, cfg: &Cfg, graph: &Graph, header: BlockId, rounds: &mut Vec<Round>) -> bool {
        let (Some(around), Some(shape)) = (&cfg.blocks[header].header_of, &graph.loops[header]) else { return true };
        // A loop that does nothing but look waits for another thread.
        if shape.counters.is_empty() && shape.statements <= usize::from(self.frame().volatile) {
            self.trace.maybe_barrier();
        }
        rounds.retain(|round| round.header <= header);
        match rounds.last_mut() {
            Some(round) if round.header == header => round.number += 1,
            _ => rounds.push(Round {
                header,
                end: around.end,
                number: 0,
                margins: SmallVec::new(),
                counters: SmallVec::new(),
                began: self.steps,
                events: self.events,
                first_object: self.objects.len(),
                waits: self.trace.waits(),
                limit: MAX_ROUNDS,
            }),
        }
        let Some(round) = rounds.last_mut() else { return true };
        if round.number <= 2 && shape.counted {
            let exact =
                |slot: &usize| self.scalar_local(*slot).filter(|value| value.is_exact()).map(|v| v.lanes.clone());
            round.counters.push(shape.counters.iter().map(exact).collect());
        }
        if round.number == 1 && shape.counted && self.only_crunches(cfg, round, shape) {
            round.limit = 1;
        }
        if round.number == 2 && shape.counted {
            self.skip_to_last(round, shape, &around.assigned);
        }
        // Short of budget, a loop that waits for no one gives way to the code after it.
        let hurried = self.steps > self.budget() / 2 && round.number >= 1 && self.trace.waits().0 == round.waits.0;
        let is_dear = self.steps - round.began > self.budget() / 4 && round.number > 2;
        if round.number < round.limit && !is_dear && !(hurried && self.steps - round.began > self.budget() / 64) {
            return true;
        }
        self.forget_changes(round, shape, &around.assigned, &[]);
        if !shape.tested {
            self.trace.maybe_barrier();
        }
        false
    }

    fn scalar_local(&self, slot: usize) -> Option<&Value> {
        let object = &self.objects[self.frame().locals[slot].as_ref()?.target?];
        match &object.parts[..] {
            [only] if object.space == Space::Private => Some(&only.value),
            _ => None,
        }
    }

    /// Whether the rounds so far left a known number in anything but the counters.
    fn makes_numbers(&self, round: &Round, shape: &LoopShape) -> bool {
        let is_counter = |target: ObjectId| shape.counters.iter().any(|slot| self.local_object(*slot) == Some(target));
        self.objects[..round.first_object].iter().enumerate().any(|(target, object)| {
            object.stored > round.began
                && object.space == Space::Private
                && object.parts.iter().any(|part| part.stored > round.began && part.value.is_exact())
                && !is_counter(target)
        })
    }

    /// Whether the first round shows that no other can find a fault, or leave anything known behind.
    fn only_crunches(&self, cfg: &Cfg, round: &Round, shape: &LoopShape) -> bool {
        let after = cfg.blocks.get(round.end).map_or(&[][..], |block| &block.instrs);
        let ends_with_loop = |slot: &usize| {
            after
                .iter()
                .map_while(|instr| if let Op::Destroy(dying) = instr.op { Some(dying) } else { None })
                .any(|dying| dying == *slot)
        };
        // The one event is the loop's own test.
        self.events == round.events + 1
            && self.trace.waits() == round.waits
            && shape.counters.iter().all(ends_with_loop)
            && !self.makes_numbers(round, shape)
    }

    fn skip_to_last(&mut self, round: &mut Round, shape: &LoopShape, assigned: &[usize]) {
        let waits = self.trace.waits() != round.waits;
        if !waits {
            round.limit = MAX_COUNTED_ROUNDS;
        }
        let [Some(first), Some(second)] = &round.margins[..] else { return };
        // The rounds that are left after this one.
        let left = first.zip(second, |first, second| match first.saturating_sub(second) {
            step if step > 0 && second > step => (second - step - 1) / step,
            _ => 0,
        });
        let (least, most) = left.hull_of(&self.active).unwrap_or_default();
        if most <= 1 || (most < i64::from(MAX_ROUNDS) - 3 && self.makes_numbers(round, shape)) {
            round.limit = MAX_ROUNDS;
            return;
        }
        // Threads that wait for each other must stay in the same round.
        let skipped = if waits || least == most { Lanes::Same(least) } else { left };
        let doubt = if shape.other_exits { Taint::GUESS } else { Taint::empty() };
        let mut kept = Vec::new();
        for (index, slot) in shape.counters.iter().enumerate() {
            let [Some(a), Some(b), Some(c)] = [0, 1, 2].map(|number| round.counters[number][index].as_ref()) else {
                continue;
            };
            let step = b.minus(a);
            let is_steady = c.minus(b).minus(&step).nonzero(self.active).is_empty();
            if let (true, Some(old), Some(place)) = (is_steady, self.scalar_local(*slot), &self.frame().locals[*slot]) {
                let step = step.common(&self.active).map_or(step, Lanes::Same);
                let lanes = c.plus_times(&step.zip(&skipped, i64::wrapping_mul), 1, |sum| sum);
                let (place, value) = (place.clone(), Value { lanes, ..old.clone() }.tainted(doubt));
                self.charge(&value.lanes);
                self.store_private(&place, value);
                kept.extend(place.target);
            }
        }
        self.forget_changes(round, shape, assigned, &kept);
    }

    fn local_object(&self, slot: usize) -> Option<ObjectId> {
        self.frame().locals[slot].as_ref()?.target
    }

    /// Forgets what the rounds that do not run could have changed.
    fn forget_changes(&mut self, round: &Round, shape: &LoopShape, assigned: &[usize], kept: &[ObjectId]) {
        if shape.waits_in_some_rounds || self.trace.waits().0 != round.waits.0 {
            self.trace.maybe_barrier();
        }
        let named: SmallVec<[ObjectId; 8]> = assigned.iter().filter_map(|slot| self.local_object(*slot)).collect();
        self.steps += self.objects.len() as u32 / 64;
        for target in 0..self.objects.len() {
            let (object, is_named) = (&self.objects[target], named.contains(&target));
            if (object.stored <= round.began && !is_named) || kept.contains(&target) {
                continue;
            }
            if object.space != Space::Private {
                self.forget(target, Taint::DATA);
                continue;
            }
            let changed = if target < round.first_object { object.parts.len() } else { 0 };
            for index in 0..changed {
                let part = &self.objects[target].parts[index];
                if part.stored > round.began || is_named {
                    let old = part.value.clone();
                    let mut new = self.fresh(old.ty, old.legacy());
                    match old.form {
                        Form::Unknown => new.lanes = old.lanes,
                        Form::Free => new = self.data(new),
                        // A count of what each thread's data led to.
                        Form::Exact
                            if old.taint.contains(Taint::ASSUMED) && !old.lanes.is_each() && old.target.is_none() =>
                        {
                            new.taint |= Taint::DATA | Taint::MIXED;
                        }
                        _ => new.taint |= Taint::OPAQUE,
                    }
                    self.objects[target].parts[index].value = Value { target: old.target, ..new };
                }
            }
        }
    }
}
