//! Concrete values for unknown inputs, to give a launch a witness.

use super::{Definition, Fact, Facts, Numbers, Poly, Sym};
use cuda_lint_sema::fold;

/// A prime, so that no block size divides it.
const TYPICAL_SIZE: i64 = 1009;

type Inputs = smallvec::SmallVec<[Sym; 8]>;

pub struct Guesses<'a> {
    numbers: &'a Numbers,
    facts: &'a Facts,
}

impl<'a> Guesses<'a> {
    pub fn new(numbers: &'a Numbers, facts: &'a Facts) -> Self {
        Guesses { numbers, facts }
    }

    /// None if it rests on a value that we lost track of, or if the picks contradict the path.
    pub fn of(&self, poly: &Poly) -> Option<i64> {
        let own = self.inputs(poly);
        let shares_input = |core: &Poly| self.inputs(core).iter().any(|sym| own.contains(sym));
        let holds = |fact: &Fact| match fact {
            Fact::Within(core, low, high) if shares_input(core) => {
                self.evaluate(core, 0).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Fact::Differs(core, other) if shares_input(core) => {
                self.evaluate(core, 0).is_some_and(|value| value != *other)
            }
            _ => true,
        };
        self.facts.iter().all(holds).then(|| self.evaluate(poly, 0))?
    }

    fn inputs(&self, poly: &Poly) -> Inputs {
        let mut found = Inputs::new();
        self.add_inputs(poly, &mut found);
        found
    }

    fn add_inputs(&self, poly: &Poly, found: &mut Inputs) {
        for sym in poly.syms() {
            if found.contains(&sym) || found.len() > 64 {
                continue;
            }
            found.push(sym);
            match self.numbers.definition(sym) {
                Definition::Test(_, a) => self.add_inputs(a, found),
                Definition::Binary(_, a, b) | Definition::Min(a, b) | Definition::Max(a, b) => {
                    [a, b].into_iter().for_each(|part| self.add_inputs(part, found))
                }
                _ => {}
            }
        }
    }

    fn evaluate(&self, poly: &Poly, depth: u32) -> Option<i64> {
        poly.terms().iter().try_fold(poly.constant_part(), |sum, (product, factor)| {
            sum.checked_add(product.iter().try_fold(*factor, |term, sym| term.checked_mul(self.pick(*sym, depth)?))?)
        })
    }

    fn pick(&self, sym: Sym, depth: u32) -> Option<i64> {
        let inner = |poly: &Poly| (depth < 6).then(|| self.evaluate(poly, depth + 1))?;
        let (low, high) = self.numbers.range_of(sym, self.facts);
        match self.numbers.definition(sym) {
            _ if low == high => Some(low),
            // A flag is no size, and either value would be a bet.
            Definition::Input if high > 1 => Some(TYPICAL_SIZE.min(high).max(low)),
            Definition::Binary(op, a, b) => fold(*op, inner(a)?, inner(b)?),
            Definition::Min(a, b) => Some(inner(a)?.min(inner(b)?)),
            Definition::Max(a, b) => Some(inner(a)?.max(inner(b)?)),
            Definition::Test(op, gap) => fold(*op, inner(gap)?, 0),
            _ => None,
        }
    }
}
