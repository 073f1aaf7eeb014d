//! Seeks values that meet a system's conditions: it starts from wishes, and mends one condition at a time.

use super::{Condition, Formula, Input, Inputs, System, Values, evaluate, holds};
use rustc_hash::FxHashSet;

/// A prime, so that no block size divides it.
pub const TYPICAL_SIZE: i64 = 1009;
/// Values that meet the usual tests of divisibility and of powers of two.
const ROUND_SIZES: [i64; 6] = [1024, 256, 64, 8, 2, 1];
/// What an input gets in order to learn how large a number can be.
const HUGE: i64 = 1 << 30;
const MAX_REPAIRS: usize = 12;

#[derive(Clone, Copy)]
pub struct Wish {
    pub value: i64,
    /// No repair may move it.
    pub is_firm: bool,
}

impl Wish {
    pub fn near(value: i64) -> Wish {
        Wish { value, is_firm: false }
    }

    pub fn firm(value: i64) -> Wish {
        Wish { value, is_firm: true }
    }
}

impl Input {
    /// The value nearest to this one that its own range and unit allow. Only a wish for 0 gives 0.
    fn nearest(&self, wanted: i64) -> Option<i64> {
        let (low, high) = (self.range.0.max(wanted.clamp(0, 1)), self.range.1);
        let above = wanted.min(high).max(low).checked_add(self.unit - 1)? / self.unit * self.unit;
        [above, above - self.unit].into_iter().find(|size| (low..=high).contains(size))
    }
}

impl System {
    /// Typical values. Conditions that they cannot be made to meet are dropped, and spoil their inputs.
    pub(super) fn settle(&mut self) -> Values {
        let mut start = Vec::new();
        for (index, input) in self.inputs.iter().enumerate() {
            let value = input.nearest(TYPICAL_SIZE);
            self.spoiled |= u32::from(value.is_none()) << index;
            start.push(value.unwrap_or(TYPICAL_SIZE));
        }
        let values = self.repaired(self.values(&start), 0);
        for (_, inputs) in self.conditions.extract_if(.., |(it, _)| holds(it, &values.nodes) != Some(true)) {
            self.spoiled |= inputs;
        }
        values
    }

    /// Values that meet all conditions, as near to the wish for each input as they can be.
    pub fn solve(&self, wish: impl Fn(usize) -> Wish) -> Option<Values> {
        let (mut start, mut firm) = (Vec::new(), 0);
        for (index, input) in self.inputs.iter().enumerate() {
            let Wish { value, is_firm } = wish(index);
            start.push(input.nearest(value).or(Some(value).filter(|_| self.spoiled >> index & 1 == 1))?);
            firm |= u32::from(is_firm) << index;
        }
        Some(self.repaired(self.values(&start), firm)).filter(|values| self.unmet(values).next().is_none())
    }

    /// Values that make a formula as large as they can, with no input above `cap`. Other inputs stay as in `base`.
    pub fn raise(&self, formula: &Formula, base: &Values, cap: i64) -> Option<Values> {
        let inputs = self.raised(formula, base, cap);
        self.solve(|index| Wish::near(inputs[index]))
    }

    /// The most that a formula can be, if clamps or the ranges of its inputs limit it.
    pub fn most(&self, formula: &Formula, base: &Values) -> Option<i64> {
        let at = |cap| self.values(&self.raised(formula, base, cap)).of(formula);
        let most = at(HUGE).filter(|most| at(HUGE / 2) == Some(*most))?;
        Some(most.max(base.of(formula)?))
    }

    fn raised(&self, formula: &Formula, base: &Values, cap: i64) -> Vec<i64> {
        let mut inputs = base.inputs.to_vec();
        let own = || (0..self.inputs.len()).filter(|index| self.inputs_of(formula) >> index & 1 == 1);
        own().for_each(|index| inputs[index] = self.inputs[index].nearest(cap).unwrap_or(inputs[index]));
        // A divisor raises it by being small. It is a block's size as often as not, so it is no smaller than a warp.
        for index in own() {
            let (before, high) = (self.values(&inputs).of(formula), inputs[index]);
            inputs[index] = self.inputs[index].nearest(cap.min(32)).unwrap_or(high);
            if self.values(&inputs).of(formula) <= before || before.is_none() {
                inputs[index] = high;
            }
        }
        inputs
    }

    fn unmet(&self, values: &Values) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().map(|(it, _)| it).filter(|it| holds(it, &values.nodes) != Some(true))
    }

    fn repaired(&self, mut values: Values, firm: Inputs) -> Values {
        let mut unmet = self.unmet(&values).count();
        for _ in 0..if unmet == 0 { 0 } else { MAX_REPAIRS } {
            let failing = self.conditions.iter().filter(|(it, _)| holds(it, &values.nodes) == Some(false));
            let moves = failing.take(4).flat_map(|(condition, inputs)| self.moves(condition, inputs & !firm, &values));
            let (mut seen, mut best) = (FxHashSet::default(), None);
            for inputs in moves.filter(|inputs| seen.insert(inputs.clone())) {
                let moved = self.values(&inputs);
                let left = self.unmet(&moved).take(unmet).count();
                if left < unmet {
                    (unmet, best) = (left, Some(moved));
                }
                if unmet == 0 {
                    break;
                }
            }
            let Some(best) = best else { break };
            values = best;
        }
        values
    }

    /// Changes that may mend a condition, the smallest first.
    fn moves(&self, condition: &Condition, free: Inputs, values: &Values) -> Vec<Vec<i64>> {
        let free = Vec::from_iter((0..self.inputs.len()).filter(|index| free >> index & 1 == 1));
        let set = |indices: &[usize], wanted: &dyn Fn(i64) -> Option<i64>| {
            let mut inputs = values.inputs.to_vec();
            for &index in indices {
                inputs[index] = self.inputs[index].nearest(wanted(inputs[index])?.max(1))?;
            }
            Some(inputs)
        };
        let mut moves = Vec::new();
        for (&index, (poly, goal)) in
            free.iter().flat_map(|index| goals(condition).into_iter().map(move |it| (index, it)))
        {
            // As if the condition were linear in this input.
            let (mut next, unit) = (values.inputs.to_vec(), self.inputs[index].unit);
            next[index] = next[index].saturating_add(unit);
            let (now, then) = (evaluate(poly, &values.nodes), evaluate(poly, &self.values(&next).nodes));
            let steps =
                now.zip(then).and_then(|(now, then)| goal.checked_sub(now)?.checked_div(then.checked_sub(now)?));
            for extra in [0, steps.unwrap_or(0).signum()] {
                moves.extend(set(&[index], &|old| old.checked_add(steps?.checked_add(extra)?.checked_mul(unit)?)));
            }
        }
        for size in ROUND_SIZES {
            moves.extend(free.iter().filter_map(|index| set(&[*index], &|_| Some(size))));
            moves.extend(set(&free, &|_| Some(size)));
        }
        moves
    }
}

/// Values of its polynomials with which a condition would hold.
fn goals(condition: &Condition) -> Vec<(&crate::Poly, i64)> {
    match condition {
        Condition::Within(poly, low, high) => {
            [*low, *high].into_iter().filter(|end| !crate::is_infinite(*end)).map(|end| (poly, end)).collect()
        }
        Condition::Differs(poly, value) => vec![(poly, value.saturating_add(1))],
        Condition::Either(sides) => sides.iter().flatten().flat_map(goals).take(4).collect(),
        Condition::Unknown => Vec::new(),
    }
}
