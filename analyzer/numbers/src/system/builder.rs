//! Copies numbers out of a run, with the facts that concern their inputs.

use super::{Condition, Formula, Input, Node, System, Values};
use crate::{Definition, Fact, Facts, Numbers, Poly, Range, Sym};
use cuda_lint_ir::BinaryOp;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// No size is picked to suit a larger one.
const MAX_DIVISOR: i64 = 1 << 16;
/// How deep definitions and junctions are followed.
const MAX_DEPTH: u32 = 12;
const MAX_NODES: usize = 256;
/// A fact can bring in an input that another fact is about.
const PASSES: usize = 3;

pub struct Builder<'a> {
    numbers: &'a Numbers,
    facts: &'a Facts,
    system: System,
    copies: FxHashMap<Sym, Poly>,
    /// The run's own unknown for each input.
    origins: Vec<Sym>,
    /// Inputs that are multiples of other numbers.
    factors: Vec<(Sym, &'a Poly)>,
}

impl<'a> Builder<'a> {
    pub fn new(numbers: &'a Numbers, facts: &'a Facts) -> Self {
        let (system, copies, origins, factors) = Default::default();
        Builder { numbers, facts, system, copies, origins, factors }
    }

    /// The input is the product of this number and others, of which each is added once.
    pub fn add_factor(&mut self, input: Sym, factor: &'a Poly) {
        self.factors.push((input, factor));
    }

    pub fn formula(&mut self, poly: &Poly) -> Formula {
        Formula(self.copy(poly, 0))
    }

    /// The system, typical values for it, and the run's unknown for each of its inputs.
    pub fn finish(mut self) -> (System, Values, Vec<Sym>) {
        // A remainder that goes into the numbers themselves, as in rounding up, is there because it may not be 0.
        let used = Vec::from_iter(self.copies.keys().copied());
        let mut waiting = Vec::from_iter(self.facts.all().take_while(|_| !self.origins.is_empty()));
        for _ in 0..PASSES {
            let (known, concerned): (usize, Vec<_>) =
                (self.origins.len(), waiting.extract_if(.., |fact| self.concerns(fact, 0)).collect());
            for fact in concerned {
                let condition = self.condition(fact, 0, true);
                let inputs = match fact {
                    Fact::Checked(number) => {
                        let copy = self.copy(number, 0);
                        self.system.behind(&copy)
                    }
                    _ => self.system.behind_all(std::slice::from_ref(&condition)),
                };
                self.system.conditions.push((condition, inputs));
            }
            if self.origins.len() == known {
                break;
            }
        }
        let left_out = FxHashSet::from_iter(waiting.into_iter().flat_map(|fact| self.subjects(fact)));
        for index in 0..self.origins.len() {
            let (low, high) = self.system.inputs[index].range;
            self.system.spoiled |= u32::from(low < high && left_out.contains(&self.origins[index])) << index;
            self.system.inputs[index].unit = self.unit_of_factors(self.origins[index]);
            self.make_multiple(index, &used);
        }
        let values = self.system.settle();
        (self.system, values, self.origins)
    }

    /// What the path knows to divide the input's factors.
    fn unit_of_factors(&self, input: Sym) -> i64 {
        let unit = |factor: &Poly| {
            let remainders = factor.as_sym().map_or(&[][..], |sym| &self.numbers.unknowns[sym.0 as usize].remainders);
            let is_none = |left: Sym| self.numbers.decide(BinaryOp::Ne, &left.into(), self.facts) != Some(true);
            let divisor = || remainders.iter().filter(|it| is_none(it.0)).map(|it| it.1).max();
            self.numbers.value(factor, self.facts).or_else(divisor).filter(|unit| *unit > 1)
        };
        let units = self.factors.iter().filter(|it| it.0 == input).filter_map(|it| unit(it.1));
        units.fold(1, |all: i64, unit| all.checked_mul(unit).filter(|all| *all <= MAX_DIVISOR).unwrap_or(all))
    }

    /// Code that takes a size's remainder may refuse one that has any, in ways that we do not see: through a
    /// macro, or a call that does not return. So the size is a multiple, unless this is the path for the others.
    fn make_multiple(&mut self, index: usize, used: &[Sym]) {
        let numbers = self.numbers;
        for &(remainder, divisor) in &numbers.unknowns[self.origins[index].0 as usize].remainders {
            if used.contains(&remainder) || numbers.decide(BinaryOp::Ne, &remainder.into(), self.facts) == Some(true) {
                continue;
            }
            let unit = self.system.inputs[index].unit;
            let mut multiples = (1..=divisor.min(MAX_DIVISOR)).map_while(|times| unit.checked_mul(times));
            match multiples.find(|multiple| multiple % divisor == 0) {
                Some(unit) => self.system.inputs[index].unit = unit,
                None => {
                    let copy = self.copy(&remainder.into(), 0);
                    let inputs = self.system.behind(&copy) | 1 << index;
                    self.system.conditions.push((Condition::Within(copy, 0, 0), inputs));
                }
            }
        }
    }

    fn subjects(&self, fact: &Fact) -> SmallVec<[Sym; 8]> {
        let (Fact::Within(poly, ..) | Fact::Differs(poly, _) | Fact::Checked(poly)) = fact else {
            return SmallVec::new();
        };
        self.numbers.parts(poly)
    }

    fn concerns(&self, fact: &Fact, depth: u32) -> bool {
        match fact {
            Fact::Within(poly, ..) | Fact::Differs(poly, _) | Fact::Checked(poly) => {
                let is_copied = |sym: &Sym| self.copies.get(sym).is_some_and(|copy| self.system.behind(copy) != 0);
                self.numbers.parts(poly).iter().any(|sym| is_copied(sym) || self.chooses_by_input(*sym, depth))
            }
            Fact::Either(junction) => {
                let mut facts = [true, false].into_iter().flat_map(|first| self.numbers.side(*junction, first));
                depth >= MAX_DEPTH / 2 || facts.any(|fact| self.concerns(fact, depth + 1))
            }
            Fact::Took(..) | Fact::Opaque => false,
        }
    }

    fn chooses_by_input(&self, sym: Sym, depth: u32) -> bool {
        let is_input = |side: &Poly| self.concerns(&Fact::Checked(side.clone()), depth + 1);
        depth < 2 && self.numbers.choices.get(&sym).is_some_and(|(_, sides)| sides.iter().any(is_input))
    }

    /// `only_own` leaves out the facts of a junction's paths that are about other inputs.
    fn condition(&mut self, fact: &Fact, depth: u32, only_own: bool) -> Condition {
        match fact {
            Fact::Within(poly, low, high) => Condition::Within(self.copy(poly, depth), *low, *high),
            Fact::Differs(poly, value) => Condition::Differs(self.copy(poly, depth), *value),
            Fact::Either(junction) if depth < MAX_DEPTH / 2 => {
                Condition::Either(Box::new([true, false].map(|first| self.side(*junction, first, depth + 1, only_own))))
            }
            _ => Condition::Unknown,
        }
    }

    fn side(&mut self, junction: crate::Junction, first: bool, depth: u32, only_own: bool) -> Vec<Condition> {
        let counts = |fact: &&Fact| !matches!(fact, Fact::Took(..)) && (!only_own || self.concerns(fact, depth));
        let facts = Vec::from_iter(self.numbers.side(junction, first).filter(counts));
        facts.into_iter().map(|fact| self.condition(fact, depth, only_own)).collect()
    }

    fn copy(&mut self, poly: &Poly, depth: u32) -> Poly {
        let copy = poly.terms().iter().try_fold(Poly::from(poly.constant_part()), |sum, (product, factor)| {
            sum.plus(&product.iter().try_fold(Poly::from(*factor), |term, sym| term.times(&self.unknown(*sym, depth)))?)
        });
        copy.unwrap_or_else(|| self.add(Node::Lost))
    }

    fn unknown(&mut self, sym: Sym, depth: u32) -> Poly {
        if let Some(copy) = self.copies.get(&sym) {
            return copy.clone();
        }
        let (numbers, range) = (self.numbers, self.numbers.range_of(sym, self.facts));
        let next = depth + 1;
        let node = match numbers.definition(sym) {
            _ if depth > MAX_DEPTH => Node::Lost,
            // A divisor that the path has tested to be one number is still the caller's choice.
            Definition::Binary(BinaryOp::Div, a, b)
                if let Some(divisor) = b.as_sym().filter(|it| *numbers.definition(*it) == Definition::Input)
                    && let Some(value) = numbers.value(b, self.facts)
                    && !numbers.parts(a).contains(&divisor)
                    && self.origins.len() + 1 < System::MAX_INPUTS =>
            {
                let divisor = self.input(divisor, (value, value));
                let divisor = self.add(divisor);
                Node::Binary(BinaryOp::Div, self.copy(a, next), divisor)
            }
            Definition::Binary(op, a, b) => Node::Binary(*op, self.copy(a, next), self.copy(b, next)),
            Definition::Min(a, b) => Node::Min(self.copy(a, next), self.copy(b, next)),
            Definition::Max(a, b) => Node::Max(self.copy(a, next), self.copy(b, next)),
            Definition::Test(op, gap) => Node::Binary(*op, self.copy(gap, next), 0.into()),
            _ if self.system.nodes.len() < MAX_NODES
                && let Some((junction, sides)) = numbers.choices.get(&sym) =>
            {
                if let Some(first) = numbers.took(*junction, self.facts) {
                    return self.copy(&sides[usize::from(!first)], depth + 1);
                }
                let sides = [true, false].map(|first| {
                    (self.side(*junction, first, depth + 1, false), self.copy(&sides[usize::from(!first)], depth + 1))
                });
                sides.iter().for_each(|(_, side)| self.limit(side, range.1));
                Node::Either(Box::new(sides))
            }
            _ if range.0 == range.1 => return range.0.into(),
            // Booleans get no value: either choice could pick a path that no caller takes.
            Definition::Input if range.1 > 1 && self.origins.len() < System::MAX_INPUTS => self.input(sym, range),
            _ => Node::Lost,
        };
        let copy = self.add(node);
        self.copies.insert(sym, copy.clone());
        copy
    }

    fn input(&mut self, sym: Sym, range: Range) -> Node {
        let is_limited = range.1 < self.numbers.unknowns[sym.0 as usize].range.1;
        self.system.inputs.push(Input { range, unit: 1, is_limited });
        self.origins.push(sym);
        Node::Input(self.origins.len() - 1)
    }

    /// A test of a choice is one of the input that it may be.
    fn limit(&mut self, side: &Poly, most: i64) {
        if let Some(&Node::Input(index)) = self.system.node(side)
            && let input = &mut self.system.inputs[index]
            && (input.range.0..input.range.1).contains(&most)
        {
            (input.range.1, input.is_limited) = (most, true);
        }
    }

    fn add(&mut self, node: Node) -> Poly {
        let system = &mut self.system;
        let inputs = match &node {
            Node::Input(index) => 1 << index,
            Node::Lost => 0,
            Node::Binary(_, a, b) | Node::Min(a, b) | Node::Max(a, b) => system.behind(a) | system.behind(b),
            Node::Either(sides) => {
                sides.iter().fold(0, |all, it| all | system.behind_all(&it.0) | system.behind(&it.1))
            }
        };
        system.nodes.push((node, inputs));
        Sym(system.nodes.len() as u32 - 1).into()
    }
}
