//! Concrete values for unknown inputs, to give a launch a witness.

use super::{Definition, Fact, Facts, Numbers, Poly, Sym};
use cuda_lint_ir::BinaryOp;
use cuda_lint_sema::fold;

/// A prime, so that no block size divides it.
const TYPICAL_SIZE: i64 = 1009;

/// No size is picked to suit a larger one.
const MAX_DIVISOR: i64 = 1 << 16;

/// How deep definitions and junctions are followed.
const MAX_DEPTH: u32 = 6;

pub struct Witness<'a> {
    numbers: &'a Numbers,
    facts: &'a Facts,
}

impl<'a> Witness<'a> {
    pub fn new(numbers: &'a Numbers, facts: &'a Facts) -> Self {
        Witness { numbers, facts }
    }

    /// None if it rests on a value that we lost track of, or if the picks contradict the path.
    pub fn of(&self, poly: &Poly) -> Option<i64> {
        let own = self.numbers.parts(poly);
        self.facts.all().all(|fact| self.allows(fact, &own, 0)).then(|| self.evaluate(poly, 0))?
    }

    /// Whether the picks satisfy a fact, if it concerns one of these unknowns.
    fn allows(&self, fact: &Fact, own: &[Sym], depth: u32) -> bool {
        let concerns = |core: &Poly| self.numbers.parts(core).iter().any(|sym| own.contains(sym));
        match fact {
            Fact::Within(core, low, high) if concerns(core) => {
                self.evaluate(core, 0).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Fact::Differs(core, other) if concerns(core) => self.evaluate(core, 0).is_some_and(|value| value != *other),
            Fact::Checked(number) => !concerns(number),
            Fact::Either(junction) => {
                let holds = |first| self.numbers.side(*junction, first).all(|fact| self.allows(fact, own, depth + 1));
                depth < MAX_DEPTH && (holds(true) || holds(false))
            }
            _ => true,
        }
    }

    /// The inputs behind a number that get a value of ours, each with that value.
    pub fn picks(&self, poly: &Poly) -> impl Iterator<Item = (Sym, i64)> {
        let is_open = |sym: &Sym| {
            let (low, high) = self.numbers.range_of(*sym, self.facts);
            *self.numbers.definition(*sym) == Definition::Input && low != high
        };
        self.numbers.parts(poly).into_iter().filter(is_open).filter_map(|sym| Some((sym, self.pick(sym, 0)?)))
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

    fn evaluate(&self, poly: &Poly, depth: u32) -> Option<i64> {
        poly.terms().iter().try_fold(poly.constant_part(), |sum, (product, factor)| {
            sum.checked_add(product.iter().try_fold(*factor, |term, sym| term.checked_mul(self.pick(*sym, depth)?))?)
        })
    }

    fn pick(&self, sym: Sym, depth: u32) -> Option<i64> {
        let inner = |poly: &Poly| (depth < MAX_DEPTH).then(|| self.evaluate(poly, depth + 1))?;
        let (low, high) = self.numbers.range_of(sym, self.facts);
        let computed = || match self.numbers.definition(sym) {
            // Booleans get no witness value: either choice could pick a path that no caller takes.
            Definition::Input if high > 1 && low < high => self.size(sym, (low, high)),
            Definition::Binary(op, a, b) => fold(*op, inner(a)?, inner(b)?),
            Definition::Min(a, b) => Some(inner(a)?.min(inner(b)?)),
            Definition::Max(a, b) => Some(inner(a)?.max(inner(b)?)),
            Definition::Test(op, gap) => fold(*op, inner(gap)?, 0),
            _ => None,
        };
        computed().or((low == high).then_some(low))
    }
}
