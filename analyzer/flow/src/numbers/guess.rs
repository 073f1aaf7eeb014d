//! Concrete values for unknown inputs, to give a launch a witness.

use super::{Definition, Fact, Facts, Numbers, Poly, Sym};
use cuda_lint_sema::fold;
use cuda_lint_syntax::ast::BinaryOp;

/// A prime, so that no block size divides it.
const TYPICAL_SIZE: i64 = 1009;

/// No size is picked to suit a larger one.
const MAX_DIVISOR: i64 = 1 << 16;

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

    /// The inputs behind a number that get a value of ours, each with that value.
    pub fn picks(&self, poly: &Poly) -> impl Iterator<Item = (Sym, i64)> {
        let is_open = |sym: &Sym| {
            let (low, high) = self.numbers.range_of(*sym, self.facts);
            *self.numbers.definition(*sym) == Definition::Input && low != high
        };
        self.inputs(poly).into_iter().filter(is_open).filter_map(|sym| Some((sym, self.pick(sym, 0)?)))
    }

    /// Code that takes a size's remainder may refuse one that has any, in ways that we do not see: through a
    /// macro, or a call that does not return. So the size is a multiple, unless this is the path for the others.
    fn size(&self, sym: Sym, (low, high): (i64, i64)) -> Option<i64> {
        let mut unit = 1i64;
        for &(remainder, divisor) in &self.numbers.unknowns[sym.0 as usize].remainders {
            if self.numbers.decide(BinaryOp::Ne, &remainder.into(), self.facts) != Some(true) {
                unit = (1..=divisor.min(MAX_DIVISOR))
                    .map_while(|times| unit.checked_mul(times))
                    .find(|it| it % divisor == 0)?;
            }
        }
        let typical = TYPICAL_SIZE.min(high).max(low);
        let above = typical.checked_add(unit - 1)? / unit * unit;
        [above, above - unit].into_iter().find(|size| (low.max(1)..=high).contains(size))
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
            Definition::Input if high > 1 => self.size(sym, (low, high)),
            Definition::Binary(op, a, b) => fold(*op, inner(a)?, inner(b)?),
            Definition::Min(a, b) => Some(inner(a)?.min(inner(b)?)),
            Definition::Max(a, b) => Some(inner(a)?.max(inner(b)?)),
            Definition::Test(op, gap) => fold(*op, inner(gap)?, 0),
            _ => None,
        }
    }
}
