//! Symbolic integers: their ranges, and what a path's facts say of them.

mod facts;
mod poly;
mod system;

pub use facts::{Fact, Facts, Junction};
pub use poly::{Poly, Sym};
pub use system::{Builder, Formula, Inputs, Quotient, Rounding, System, TYPICAL_SIZE, Values, Wish};

use cuda_lint_ir::BinaryOp;
use cuda_lint_sema::{Type, fold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const MAX_PARTS: usize = 64;

/// Inclusive; the ends of `i64` stand for no bound.
pub type Range = (i64, i64);
pub const ANY: Range = (i64::MIN, i64::MAX);
pub const NATURAL: Range = (0, i64::MAX);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// Comes from outside what the analysis sees.
    Input,
    /// The program computed it, and the analysis lost track of how. No finding may rest on its value.
    Lost,
    /// Of an object from outside, and zero if the pointer is null.
    Address,
    /// Counts from zero over the threads of a launch.
    Thread,
    /// Counts from zero over the rounds of a loop; `dense` if it takes every value.
    Round {
        dense: bool,
    },
    SizeOf(Type),
    /// Of a tensor's elements, by the number of their type.
    ElementSize(Poly),
    Named(cuda_lint_preprocess::Symbol),
    Binary(BinaryOp, Poly, Poly),
    Min(Poly, Poly),
    Max(Poly, Poly),
    /// 1 if the fact holds, else 0.
    Test(BinaryOp, Poly),
}

struct Unknown {
    definition: Definition,
    range: Range,
    per_thread: bool,
    /// The remainders that the program has taken of it, or of a product with it, each with its divisor.
    remainders: Vec<(Sym, i64)>,
}

struct Paths {
    before: Facts,
    sides: [Facts; 2],
}

#[derive(Default)]
pub struct Numbers {
    unknowns: Vec<Unknown>,
    known: FxHashMap<Definition, Sym>,
    inputs: FxHashMap<(Poly, i64), Sym>,
    junctions: Vec<Paths>,
    /// What a lost number is on the first and the second path of a junction.
    choices: FxHashMap<Sym, (Junction, [Poly; 2])>,
}

impl Numbers {
    pub fn fresh(&mut self, definition: Definition, range: Range) -> Poly {
        if range.0 == range.1 { range.0.into() } else { self.add(definition, range).into() }
    }

    fn add(&mut self, definition: Definition, range: Range) -> Sym {
        let per_thread = match &definition {
            Definition::Thread => true,
            Definition::Test(_, a) => self.is_per_thread(a),
            Definition::Binary(_, a, b) | Definition::Min(a, b) | Definition::Max(a, b) => {
                self.is_per_thread(a) || self.is_per_thread(b)
            }
            _ => false,
        };
        let sym = Sym(self.unknowns.len() as u32);
        let remainder = match &definition {
            Definition::Binary(BinaryOp::Rem, whole, divisor) => Some((whole, divisor.as_constant().unwrap_or(0))),
            Definition::Binary(BinaryOp::BitAnd, whole, mask) => {
                let divisor = mask.as_constant().and_then(|mask| mask.checked_add(1));
                divisor.filter(|divisor| divisor.count_ones() == 1).map(|divisor| (whole, divisor))
            }
            _ => None,
        };
        if let Some((whole, divisor)) = remainder.filter(|_| !per_thread) {
            whole.syms().for_each(|part| self.unknowns[part.0 as usize].remainders.push((sym, divisor)));
        }
        self.unknowns.push(Unknown { definition, range, per_thread, remainders: Vec::new() });
        sym
    }

    /// Stands for one of two numbers, by the path that was taken. Only a [`System`] looks into it.
    pub fn either(&mut self, junction: Junction, first: &Poly, second: &Poly) -> Poly {
        let [x, y] = [first, second].map(|side| self.range(side, &Facts::default()));
        let number = self.fresh(Definition::Lost, (x.0.min(y.0), x.1.max(y.1)));
        self.choices.extend(number.as_sym().map(|sym| (sym, (junction, [first.clone(), second.clone()]))));
        number
    }

    /// The same definition always gives the same unknown.
    pub fn defined(&mut self, definition: Definition, range: Range) -> Poly {
        if let Some(sym) = self.known.get(&definition) {
            return (*sym).into();
        }
        if range.0 == range.1 {
            return range.0.into();
        }
        let sym = self.add(definition.clone(), range);
        self.known.insert(definition, sym);
        sym.into()
    }

    /// An input that is the same one whenever it is asked for with this number and key.
    pub fn input_for(&mut self, owner: Poly, key: i64, range: Range) -> Poly {
        let sym = self.inputs.get(&(owner.clone(), key)).copied().unwrap_or_else(|| self.add(Definition::Input, range));
        self.inputs.insert((owner, key), sym);
        sym.into()
    }

    /// An unknown, and those that the path has tested to be equal to it or to one of them.
    pub fn equals_of(&self, sym: Sym, facts: &Facts) -> SmallVec<[Sym; 4]> {
        let (mut found, mut next) = (SmallVec::from_slice(&[sym]), 0);
        while let Some(&known) = found.get(next) {
            for fact in facts.iter() {
                if let Fact::Within(core, 0, 0) = fact
                    && let [(a, x), (b, y)] = core.terms()
                    && let ([a], [b], Some(0)) = (&a[..], &b[..], x.checked_add(*y))
                    && let Some(other) =
                        [(*a, *b), (*b, *a)].into_iter().find(|pair| pair.0 == known && !found.contains(&pair.1))
                {
                    found.push(other.1);
                }
            }
            next += 1;
        }
        found
    }

    /// Whether a number, or an unknown that is equal to it, is at least 0.
    pub fn is_natural(&self, number: &Poly, facts: &Facts) -> Option<bool> {
        let is_natural = |number: &Poly| self.decide(BinaryOp::Ge, number, facts);
        is_natural(number)
            .or_else(|| self.equals_of(number.as_sym()?, facts).into_iter().find_map(|it| is_natural(&it.into())))
    }

    /// The unknown that stands for a type's size, if the program has asked for it.
    pub fn known_size(&self, ty: Type) -> Option<Poly> {
        self.known.get(&Definition::SizeOf(ty)).map(|sym| (*sym).into())
    }

    pub fn definition(&self, sym: Sym) -> &Definition {
        &self.unknowns[sym.0 as usize].definition
    }

    pub fn is_test(&self, poly: &Poly) -> bool {
        poly.as_sym().is_some_and(|sym| matches!(self.definition(sym), Definition::Test(..)))
    }

    pub fn is_per_thread(&self, poly: &Poly) -> bool {
        poly.syms().any(|sym| self.unknowns[sym.0 as usize].per_thread)
    }

    /// The unknowns of a number, and those that they are defined from, up to a limit.
    pub fn parts(&self, poly: &Poly) -> SmallVec<[Sym; 8]> {
        let (mut found, mut next) = (SmallVec::<[Sym; 8]>::new(), 0);
        let add = |found: &mut SmallVec<_>, poly: &Poly| {
            poly.syms().for_each(|sym| found.extend((!found.contains(&sym)).then_some(sym)))
        };
        add(&mut found, poly);
        while let Some(sym) = found.get(next).filter(|_| found.len() <= MAX_PARTS) {
            match self.definition(*sym) {
                Definition::Test(_, a) => add(&mut found, a),
                Definition::Binary(_, a, b) | Definition::Min(a, b) | Definition::Max(a, b) => {
                    [a, b].into_iter().for_each(|part| add(&mut found, part))
                }
                _ => {}
            }
            next += 1;
        }
        found
    }

    /// The number that the path has tested an index to be below, if all threads and rounds share it.
    pub fn bound(&self, index: &Poly, facts: &Facts) -> Option<Poly> {
        let varies = |poly: &Poly| self.is_per_thread(poly) || self.counts_rounds(poly);
        let mut bounds = facts.iter().filter_map(|fact| match fact {
            Fact::Within(core, i64::MIN, high) => index.minus(core)?.plus(&high.checked_add(1)?.into()),
            Fact::Within(core, low, i64::MAX) => index.plus(core)?.minus(&low.checked_sub(1)?.into()),
            _ => None,
        });
        varies(index).then(|| bounds.find(|bound| !varies(bound)))?
    }

    pub fn counts_rounds(&self, poly: &Poly) -> bool {
        poly.syms().any(|sym| matches!(self.definition(sym), Definition::Round { .. }))
    }

    /// The value for the first thread in the first round.
    pub fn first(&self, poly: &Poly) -> Poly {
        poly.without(|sym| self.starts_at_zero(sym))
    }

    fn starts_at_zero(&self, sym: Sym) -> bool {
        match self.definition(sym) {
            Definition::Thread | Definition::Round { .. } => true,
            Definition::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::BitAnd | BinaryOp::Shr, a, _) => {
                self.unknowns[sym.0 as usize].per_thread && a.as_sym().is_some_and(|inner| self.starts_at_zero(inner))
            }
            _ => false,
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Poly, b: &Poly) -> Poly {
        let exact = match (op, a.as_constant(), b.as_constant()) {
            (_, Some(a), Some(b)) => {
                return fold(op, a, b).map_or_else(|| self.fresh(Definition::Lost, ANY), Poly::from);
            }
            (BinaryOp::Add, ..) => a.plus(b),
            (BinaryOp::Sub, ..) => a.minus(b),
            (BinaryOp::Mul, ..) => a.times(b),
            (BinaryOp::Div, ..) => a.divided_exactly(b),
            (BinaryOp::Rem, ..) => a.divided_exactly(b).map(|_| 0.into()),
            (BinaryOp::Shl, _, Some(bits @ 0..62)) => a.times(&(1 << bits).into()),
            (BinaryOp::Shr, _, Some(bits @ 0..62)) => return self.binary(BinaryOp::Div, a, &(1 << bits).into()),
            (BinaryOp::BitAnd, Some(0), _) | (BinaryOp::BitAnd, _, Some(0)) => Some(0.into()),
            (BinaryOp::BitOr | BinaryOp::BitXor, Some(0), _) => Some(b.clone()),
            (BinaryOp::BitOr | BinaryOp::BitXor, _, Some(0)) => Some(a.clone()),
            _ => None,
        };
        exact.unwrap_or_else(|| {
            let none = Facts::default();
            let (left, right) = (self.range(a, &none), self.range(b, &none));
            let range = match op {
                BinaryOp::Div if left.0 >= 0 && right.0 > 0 => {
                    (left.0 / right.1, if left.1 == i64::MAX { left.1 } else { left.1 / right.0 })
                }
                BinaryOp::Rem if left.0 >= 0 && right.0 > 0 && right.1 < i64::MAX => (0, right.1 - 1),
                BinaryOp::BitAnd if right.0 >= 0 => (0, right.1),
                BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shr | BinaryOp::BitOr if left.0 >= 0 && right.0 >= 0 => {
                    NATURAL
                }
                _ => ANY,
            };
            self.defined(Definition::Binary(op, a.clone(), b.clone()), range)
        })
    }

    pub fn extreme(&mut self, greatest: bool, a: &Poly, b: &Poly, facts: &Facts) -> Poly {
        match a.minus(b).and_then(|gap| self.decide(BinaryOp::Ge, &gap, facts)) {
            Some(first_is_greater) => (if first_is_greater == greatest { a } else { b }).clone(),
            None => {
                let (x, y) = (self.range(a, &Facts::default()), self.range(b, &Facts::default()));
                match greatest {
                    true => self.defined(Definition::Max(a.clone(), b.clone()), (x.0.max(y.0), x.1.max(y.1))),
                    false => self.defined(Definition::Min(a.clone(), b.clone()), (x.0.min(y.0), x.1.min(y.1))),
                }
            }
        }
    }

    /// `gap op 0` as a number.
    pub fn test(&mut self, op: BinaryOp, gap: &Poly, facts: &Facts) -> Poly {
        match self.decide(op, gap, facts) {
            Some(holds) => i64::from(holds).into(),
            None => self.defined(Definition::Test(op, gap.clone()), (0, 1)),
        }
    }

    pub fn range(&self, poly: &Poly, facts: &Facts) -> Range {
        let constant = poly.constant_part();
        if poly.terms().is_empty() {
            return (constant, constant);
        }
        let mut range = (constant, constant);
        for (product, factor) in poly.terms() {
            let term =
                product.iter().fold((*factor, *factor), |so_far, sym| multiply(so_far, self.range_of(*sym, facts)));
            range = (add(range.0, term.0), add(range.1, term.1));
        }
        if poly.syms().skip(1).last().is_some_and(|last| facts.may_concern(last)) {
            let (core, scale) = poly.core();
            let told = multiply(narrow(ANY, facts, |other| *other == core), (scale, scale));
            range = (range.0.max(add(told.0, constant)), range.1.min(add(told.1, constant)));
        }
        range
    }

    fn range_of(&self, sym: Sym, facts: &Facts) -> Range {
        let range = self.unknowns[sym.0 as usize].range;
        if facts.may_concern(sym) { narrow(range, facts, |core| core.as_sym() == Some(sym)) } else { range }
    }

    pub fn value(&self, poly: &Poly, facts: &Facts) -> Option<i64> {
        let (low, high) = self.range(poly, facts);
        (low == high).then_some(low)
    }

    /// Rewrites a comparison of a stored truth value as the comparison that made it.
    fn unwrap_test(&self, op: BinaryOp, gap: &Poly) -> Option<(BinaryOp, &Poly)> {
        let [(product, factor)] = gap.terms() else { return None };
        let ([sym], constant) = (&product[..], gap.constant_part()) else { return None };
        let Definition::Test(inner, poly) = self.definition(*sym) else { return None };
        match (fold(op, constant.checked_add(*factor)?, 0)?, fold(op, constant, 0)?) {
            (1, 0) => Some((*inner, poly)),
            (0, 1) => Some((negate(*inner), poly)),
            _ => None,
        }
    }

    /// Whether `gap op 0` holds.
    pub fn decide(&self, op: BinaryOp, gap: &Poly, facts: &Facts) -> Option<bool> {
        if let Some((op, inner)) = self.unwrap_test(op, gap) {
            return self.decide(op, inner, facts);
        }
        let (low, high) = self.range(gap, facts);
        let (always, never) = match op {
            BinaryOp::Lt => (high < 0, low >= 0),
            BinaryOp::Le => (high <= 0, low > 0),
            BinaryOp::Gt => (low > 0, high <= 0),
            BinaryOp::Ge => (low >= 0, high < 0),
            BinaryOp::Ne => return self.decide(BinaryOp::Eq, gap, facts).map(|equal| !equal),
            _ => {
                let excluded = || match as_fact(BinaryOp::Ne, gap) {
                    Some(Fact::Differs(core, value)) => facts
                        .iter()
                        .any(|fact| matches!(fact, Fact::Differs(other, known) if *known == value && *other == core)),
                    _ => true,
                };
                (low == 0 && high == 0, low > 0 || high < 0 || (low != high && excluded()))
            }
        };
        if always { Some(true) } else { never.then_some(false) }
    }

    pub fn assume(&self, op: BinaryOp, gap: &Poly, facts: &mut Facts) {
        match self.unwrap_test(op, gap) {
            Some((op, inner)) => self.assume(op, inner, facts),
            None => facts.push(as_fact(op, gap).unwrap_or(Fact::Opaque)),
        }
    }

    pub fn junction(&mut self, first: &Facts, second: &Facts) -> (Junction, Facts) {
        let before = first.common(second);
        self.junctions.push(Paths { before: before.clone(), sides: [second.clone(), first.clone()] });
        (Junction(self.junctions.len() as u32 - 1), before)
    }

    /// What one path of a junction assumed after it forked from the other.
    pub fn side(&self, junction: Junction, first: bool) -> impl Iterator<Item = &Fact> {
        let paths = &self.junctions[junction.0 as usize];
        paths.sides[usize::from(first)].since(&paths.before)
    }

    /// Whether the run came through a junction's first path.
    pub fn took(&self, junction: Junction, facts: &Facts) -> Option<bool> {
        self.took_within(junction, facts, 2)
    }

    fn took_within(&self, junction: Junction, facts: &Facts, depth: u32) -> Option<bool> {
        if facts.is_same(&self.junctions[junction.0 as usize].before) {
            return None;
        }
        let told = facts.iter().find_map(|fact| match fact {
            Fact::Took(other, first) if *other == junction => Some(*first),
            _ => None,
        });
        let refuted = |fact: &Fact| match fact {
            Fact::Within(core, low, high) => {
                let range = self.range(core, facts);
                range.1 < *low || range.0 > *high || (low == high && self.equals(core, *low, facts) == Some(false))
            }
            Fact::Differs(core, value) => self.equals(core, *value, facts) == Some(true),
            Fact::Took(other, first) => depth > 0 && self.took_within(*other, facts, depth - 1) == Some(!first),
            Fact::Either(_) | Fact::Checked(_) | Fact::Opaque => false,
        };
        told.or_else(|| [true, false].into_iter().find(|first| self.side(junction, !first).take(8).any(refuted)))
    }

    fn equals(&self, core: &Poly, value: i64, facts: &Facts) -> Option<bool> {
        self.decide(BinaryOp::Eq, &core.minus(&value.into())?, facts)
    }

    pub fn assume_took(&self, junction: Junction, first: bool, facts: &mut Facts) {
        self.side(junction, first).take(8).for_each(|fact| facts.push(fact.clone()));
        facts.push(Fact::Took(junction, first));
    }

    /// Whether every run through one path of a junction gets to where `facts` hold.
    pub fn always_follows(&self, junction: Junction, first: bool, facts: &Facts) -> bool {
        facts.is_same(&self.junctions[junction.0 as usize].before)
            && !self.side(junction, first).any(|fact| matches!(fact, Fact::Opaque))
    }
}

pub fn negate(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Eq => BinaryOp::Ne,
        BinaryOp::Ne => BinaryOp::Eq,
        BinaryOp::Lt => BinaryOp::Ge,
        BinaryOp::Ge => BinaryOp::Lt,
        BinaryOp::Gt => BinaryOp::Le,
        _ => BinaryOp::Gt,
    }
}

/// `gap op 0` as a fact about the core of `gap`.
fn as_fact(op: BinaryOp, gap: &Poly) -> Option<Fact> {
    let (core, scale) = gap.core();
    let bound = gap.constant_part().checked_neg()?;
    let (bound, at_most) = match op {
        BinaryOp::Eq | BinaryOp::Ne => {
            let value = (bound.checked_rem(scale)? == 0).then(|| bound / scale)?;
            return Some(if op == BinaryOp::Eq {
                Fact::Within(core, value, value)
            } else {
                Fact::Differs(core, value)
            });
        }
        BinaryOp::Lt => (bound.checked_sub(1)?, true),
        BinaryOp::Le => (bound, true),
        BinaryOp::Gt => (bound.checked_add(1)?, false),
        _ => (bound, false),
    };
    let (bound, at_most) = if scale < 0 { (bound.checked_neg()?, !at_most) } else { (bound, at_most) };
    Some(match at_most {
        true => Fact::Within(core, i64::MIN, bound.checked_div_euclid(scale.abs())?),
        false => Fact::Within(core, bound.checked_neg()?.checked_div_euclid(scale.abs())?.checked_neg()?, i64::MAX),
    })
}

fn narrow(mut range: Range, facts: &Facts, is_subject: impl Fn(&Poly) -> bool) -> Range {
    for fact in facts.iter() {
        match fact {
            Fact::Within(core, low, high) if is_subject(core) => range = (range.0.max(*low), range.1.min(*high)),
            Fact::Differs(core, value) if *value == range.0 && range.0 < range.1 && is_subject(core) => range.0 += 1,
            Fact::Differs(core, value) if *value == range.1 && range.0 < range.1 && is_subject(core) => range.1 -= 1,
            _ => {}
        }
    }
    range
}

fn is_infinite(bound: i64) -> bool {
    bound <= -i64::MAX || bound == i64::MAX
}

fn add(a: i64, b: i64) -> i64 {
    [a, b].into_iter().find(|bound| is_infinite(*bound)).unwrap_or(a.saturating_add(b))
}

fn multiply(a: Range, b: Range) -> Range {
    let corners = [a.0.saturating_mul(b.0), a.0.saturating_mul(b.1), a.1.saturating_mul(b.0), a.1.saturating_mul(b.1)];
    corners.into_iter().fold((i64::MAX, i64::MIN), |(low, high), corner| (low.min(corner), high.max(corner)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_decides_scaled_comparisons() {
        let (mut numbers, mut facts) = (Numbers::default(), Facts::default());
        let n = numbers.fresh(Definition::Input, ANY);
        numbers.assume(BinaryOp::Gt, &n.minus(&3.into()).unwrap(), &mut facts);
        let bytes = n.times(&(-4).into()).unwrap();
        assert_eq!(numbers.decide(BinaryOp::Le, &bytes.plus(&16.into()).unwrap(), &facts), Some(true));
        assert_eq!(numbers.decide(BinaryOp::Lt, &bytes.plus(&16.into()).unwrap(), &facts), None);
    }

    #[test]
    fn testing_a_flag_again_tells_which_path_was_taken() {
        let mut numbers = Numbers::default();
        let flag = numbers.fresh(Definition::Input, ANY);
        let (mut set, mut clear) = (Facts::default(), Facts::default());
        numbers.assume(BinaryOp::Ne, &flag, &mut set);
        numbers.assume(BinaryOp::Eq, &flag, &mut clear);
        let (junction, mut facts) = numbers.junction(&set, &clear);
        assert_eq!(numbers.took(junction, &facts), None);
        numbers.assume(BinaryOp::Ne, &flag, &mut facts);
        assert_eq!(numbers.took(junction, &facts), Some(true));
    }
}
