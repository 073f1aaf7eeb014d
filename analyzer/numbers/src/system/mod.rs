//! A few numbers and a path's facts about them, cut loose from the run, so that values can be sought for their inputs.

mod builder;
mod search;
mod shapes;

pub use builder::Builder;
pub use search::{TYPICAL_SIZE, Wish};
pub use shapes::{Quotient, Rounding};

use crate::{Poly, Range};
use cuda_lint_ir::BinaryOp;
use cuda_lint_sema::fold;
use std::rc::Rc;

/// A set of a system's inputs, with a bit for each.
pub type Inputs = u32;

/// A polynomial over the nodes of a system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula(Poly);

impl Formula {
    pub fn constant_part(&self) -> i64 {
        self.0.constant_part()
    }
}

/// Equal for numbers that are made in the same way, whichever run they come from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct System {
    /// Each is made of earlier ones, and comes with the inputs that it rests on.
    nodes: Vec<(Node, Inputs)>,
    inputs: Vec<Input>,
    conditions: Vec<(Condition, Inputs)>,
    /// The inputs of the facts that no values were found for. No number may rest on them.
    spoiled: Inputs,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Input {
    range: Range,
    /// It is a multiple of this.
    unit: i64,
    /// The code has tested it against an upper limit.
    is_limited: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Node {
    Input(usize),
    Lost,
    Binary(BinaryOp, Poly, Poly),
    Min(Poly, Poly),
    Max(Poly, Poly),
    /// The number of the path whose conditions hold.
    Either(Box<[(Vec<Condition>, Poly); 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Condition {
    Within(Poly, i64, i64),
    Differs(Poly, i64),
    Either(Box<[Vec<Condition>; 2]>),
    Unknown,
}

/// A value for each input, and what follows from them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    inputs: Rc<[i64]>,
    nodes: Rc<[Option<i64>]>,
}

impl Values {
    pub fn of(&self, formula: &Formula) -> Option<i64> {
        evaluate(&formula.0, &self.nodes)
    }

    pub fn inputs(&self) -> &[i64] {
        &self.inputs
    }
}

impl System {
    /// A system has no more inputs than this. Further ones count as lost.
    pub const MAX_INPUTS: usize = 24;

    pub fn inputs_of(&self, formula: &Formula) -> Inputs {
        self.behind(&formula.0)
    }

    /// Whether values for its inputs say something of the program.
    pub fn is_usable(&self, formula: &Formula) -> bool {
        self.inputs_of(formula) & self.spoiled == 0
    }

    /// The inputs that the code has tested to be at most this.
    pub fn limited(&self, most: i64) -> Inputs {
        let is_limited = |(_, input): &(usize, &Input)| input.is_limited && input.range.1 <= most;
        self.inputs.iter().enumerate().filter(is_limited).fold(0, |all, (index, _)| all | 1 << index)
    }

    /// The inputs that these formulas are computed from, without those that only choose among paths.
    pub fn operands(&self, formulas: &[Formula]) -> Inputs {
        let mut behind: Vec<Inputs> = Vec::new();
        let of = |behind: &[Inputs], poly: &Poly| poly.syms().fold(0, |all, sym| all | behind[sym.0 as usize]);
        for (node, all) in &self.nodes {
            behind.push(match node {
                Node::Input(_) | Node::Lost => *all,
                Node::Binary(_, a, b) | Node::Min(a, b) | Node::Max(a, b) => of(&behind, a) | of(&behind, b),
                Node::Either(sides) => of(&behind, &sides[0].1) | of(&behind, &sides[1].1),
            });
        }
        formulas.iter().fold(0, |all, formula| all | of(&behind, &formula.0))
    }

    /// Adds the condition that a formula lies in a range.
    pub fn require(&mut self, formula: &Formula, (low, high): Range) {
        self.conditions.push((Condition::Within(formula.0.clone(), low, high), self.inputs_of(formula)));
    }

    /// Whether it is an input and nothing more.
    pub fn is_input(&self, formula: &Formula) -> bool {
        matches!(self.node(&formula.0), Some(Node::Input(_)))
    }

    fn node(&self, poly: &Poly) -> Option<&Node> {
        Some(&self.nodes[poly.as_sym()?.0 as usize].0)
    }

    fn behind(&self, poly: &Poly) -> Inputs {
        poly.syms().fold(0, |all, sym| all | self.nodes[sym.0 as usize].1)
    }

    fn behind_all(&self, conditions: &[Condition]) -> Inputs {
        conditions.iter().fold(0, |all, condition| {
            all | match condition {
                Condition::Within(poly, ..) | Condition::Differs(poly, _) => self.behind(poly),
                Condition::Either(sides) => self.behind_all(&sides[0]) | self.behind_all(&sides[1]),
                Condition::Unknown => 0,
            }
        })
    }

    fn values(&self, inputs: &[i64]) -> Values {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        for (node, _) in &self.nodes {
            let both = |a, b| evaluate(a, &nodes).zip(evaluate(b, &nodes));
            let value = match node {
                Node::Input(index) => Some(inputs[*index]),
                Node::Lost => None,
                Node::Binary(op, a, b) => both(a, b).and_then(|(a, b)| fold(*op, a, b)),
                Node::Min(a, b) => both(a, b).map(|(a, b)| a.min(b)),
                Node::Max(a, b) => both(a, b).map(|(a, b)| a.max(b)),
                Node::Either(sides) => match sides.each_ref().map(|(conditions, _)| all_hold(conditions, &nodes)) {
                    [Some(true), Some(false)] => evaluate(&sides[0].1, &nodes),
                    [Some(false), Some(true)] => evaluate(&sides[1].1, &nodes),
                    _ => None,
                },
            };
            nodes.push(value);
        }
        Values { inputs: inputs.into(), nodes: nodes.into() }
    }
}

fn evaluate(poly: &Poly, nodes: &[Option<i64>]) -> Option<i64> {
    poly.terms().iter().try_fold(poly.constant_part(), |sum, (product, factor)| {
        sum.checked_add(product.iter().try_fold(*factor, |term, sym| term.checked_mul(nodes[sym.0 as usize]?))?)
    })
}

fn holds(condition: &Condition, nodes: &[Option<i64>]) -> Option<bool> {
    match condition {
        Condition::Within(poly, low, high) => Some((*low..=*high).contains(&evaluate(poly, nodes)?)),
        Condition::Differs(poly, other) => Some(evaluate(poly, nodes)? != *other),
        Condition::Either(sides) => match all_hold(&sides[0], nodes) {
            Some(true) => Some(true),
            first => all_hold(&sides[1], nodes).filter(|second| *second || first.is_some()),
        },
        Condition::Unknown => None,
    }
}

fn all_hold(conditions: &[Condition], nodes: &[Option<i64>]) -> Option<bool> {
    let mut result = Some(true);
    for condition in conditions {
        match holds(condition, nodes) {
            Some(false) => return Some(false),
            known => result = result.and(known),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ANY, Definition, Facts, Numbers};

    fn input(numbers: &mut Numbers) -> Poly {
        numbers.fresh(Definition::Input, ANY)
    }

    fn solved<const N: usize>(numbers: &Numbers, facts: &Facts, polys: [&Poly; N]) -> [Option<i64>; N] {
        let mut builder = Builder::new(numbers, facts);
        let formulas = polys.map(|poly| builder.formula(poly));
        let (system, values, _) = builder.finish();
        formulas.map(|formula| values.of(&formula).filter(|_| system.is_usable(&formula)))
    }

    #[test]
    fn values_meet_facts_that_tie_inputs_together() {
        let (mut numbers, mut facts) = (Numbers::default(), Facts::default());
        let [rows, columns, total] = [(); 3].map(|()| input(&mut numbers));
        numbers.assume(BinaryOp::Eq, &total.minus(&rows.times(&columns).unwrap()).unwrap(), &mut facts);
        numbers.assume(BinaryOp::Lt, &rows.minus(&columns).unwrap(), &mut facts);
        let [rows, columns, total] = solved(&numbers, &facts, [&rows, &columns, &total]).map(Option::unwrap);
        assert!(0 < rows && rows < columns && total == rows * columns);
    }

    #[test]
    fn an_input_that_is_compared_with_a_lost_number_gets_no_value() {
        let (mut numbers, mut facts) = (Numbers::default(), Facts::default());
        let [tested, free] = [(); 2].map(|()| input(&mut numbers));
        let lost = numbers.fresh(Definition::Lost, ANY);
        numbers.assume(BinaryOp::Lt, &tested.minus(&lost).unwrap(), &mut facts);
        assert_eq!(solved(&numbers, &facts, [&tested, &free]), [None, Some(1009)]);
    }

    #[test]
    fn a_choice_follows_the_path_that_the_values_take() {
        let mut numbers = Numbers::default();
        let (size, mut small, mut large) = (input(&mut numbers), Facts::default(), Facts::default());
        numbers.assume(BinaryOp::Lt, &size.minus(&512.into()).unwrap(), &mut small);
        numbers.assume(BinaryOp::Ge, &size.minus(&512.into()).unwrap(), &mut large);
        let (junction, facts) = numbers.junction(&small, &large);
        let threads = numbers.either(junction, &128.into(), &256.into());
        assert_eq!(solved(&numbers, &facts, [&threads]), [Some(256)]);
    }
}
