//! Polynomials over unknown integers.

use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

/// An unknown integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sym(pub(crate) u32);

/// A sorted product of unknowns.
pub type Monomial = SmallVec<[Sym; 4]>;

/// Behind a thin pointer, since every value holds a polynomial and is copied often.
type Terms = SmallVec<[(Monomial, i64); 2]>;

const MAX_TERMS: usize = 24;
const MAX_DEGREE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly {
    constant: i64,
    /// Sorted, not empty, and with no zero factor.
    terms: Option<Rc<Terms>>,
}

impl From<i64> for Poly {
    fn from(constant: i64) -> Self {
        Poly { constant, terms: None }
    }
}

impl From<Sym> for Poly {
    fn from(sym: Sym) -> Self {
        Poly { constant: 0, terms: Some(Rc::new(smallvec![(SmallVec::from_slice(&[sym]), 1)])) }
    }
}

impl Poly {
    fn build(constant: i64, mut terms: Terms) -> Option<Poly> {
        terms.sort_unstable();
        let mut overflow = false;
        terms.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                let (sum, wrapped) = kept.1.overflowing_add(next.1);
                (kept.1, overflow) = (sum, overflow | wrapped);
            }
            same
        });
        terms.retain(|(_, factor)| *factor != 0);
        let fits = !overflow
            && terms.len() <= MAX_TERMS
            && terms.iter().all(|(product, factor)| product.len() <= MAX_DEGREE && *factor != i64::MIN);
        fits.then(|| Poly { constant, terms: (!terms.is_empty()).then(|| Rc::new(terms)) })
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_none().then_some(self.constant)
    }

    pub fn constant_part(&self) -> i64 {
        self.constant
    }

    pub fn terms(&self) -> &[(Monomial, i64)] {
        self.terms.as_deref().map_or(&[], Terms::as_slice)
    }

    pub fn as_sym(&self) -> Option<Sym> {
        match self.terms() {
            [(product, 1)] if self.constant == 0 && product.len() == 1 => Some(product[0]),
            _ => None,
        }
    }

    pub fn syms(&self) -> impl Iterator<Item = Sym> {
        self.terms().iter().flat_map(|(product, _)| product.iter().copied())
    }

    /// Whether every unknown of this one occurs in the other.
    pub fn is_made_of(&self, other: &Poly) -> bool {
        self.syms().all(|sym| other.syms().any(|known| known == sym))
    }

    /// Whether it is above zero whenever all of its unknowns are.
    pub fn grows(&self) -> bool {
        let total = self
            .terms()
            .iter()
            .try_fold(self.constant, |sum, (_, factor)| (*factor > 0).then(|| sum.saturating_add(*factor)));
        self.constant >= 0 && total.is_some_and(|total| total > 0)
    }

    pub fn plus(&self, other: &Poly) -> Option<Poly> {
        let constant = self.constant.checked_add(other.constant)?;
        match (&self.terms, &other.terms) {
            (terms, None) | (None, terms) => Some(Poly { constant, terms: terms.clone() }),
            (Some(a), Some(b)) => Poly::build(constant, a.iter().chain(b.iter()).cloned().collect()),
        }
    }

    pub fn minus(&self, other: &Poly) -> Option<Poly> {
        if self.terms == other.terms {
            return self.constant.checked_sub(other.constant).map(Poly::from);
        }
        let constant = self.constant.checked_sub(other.constant)?;
        if other.terms.is_none() {
            return Some(Poly { constant, terms: self.terms.clone() });
        }
        let negated = other.terms().iter().map(|(product, factor)| (product.clone(), -factor));
        Poly::build(constant, self.terms().iter().cloned().chain(negated).collect())
    }

    pub fn times(&self, other: &Poly) -> Option<Poly> {
        let constant = self.constant.checked_mul(other.constant)?;
        match (self.as_constant(), other.as_constant()) {
            (Some(_), Some(_)) => return Some(constant.into()),
            (Some(1), _) => return Some(other.clone()),
            (_, Some(1)) => return Some(self.clone()),
            _ => {}
        }
        let mut terms = Terms::new();
        for (poly, scale) in
            [(self, other.constant), (other, self.constant)].into_iter().filter(|(_, scale)| *scale != 0)
        {
            for (product, factor) in poly.terms() {
                terms.push((product.clone(), factor.checked_mul(scale)?));
            }
        }
        for (a, m) in self.terms() {
            for (b, n) in other.terms() {
                let mut product: Monomial = a.iter().chain(b).copied().collect();
                product.sort_unstable();
                terms.push((product, m.checked_mul(*n)?));
            }
        }
        Poly::build(constant, terms)
    }

    /// The quotient, if a divisor of one term divides every term.
    pub fn divided_exactly(&self, divisor: &Poly) -> Option<Poly> {
        let (product, factor) = match (divisor.terms(), divisor.constant) {
            ([], factor) if factor != 0 => (&[][..], factor),
            ([(product, factor)], 0) if self.constant == 0 => (&product[..], *factor),
            _ => return (self == divisor && divisor.terms.is_some()).then(|| 1.into()),
        };
        let share = |value: i64| (value.checked_rem(factor)? == 0).then(|| value / factor);
        let (mut constant, mut terms) = (share(self.constant)?, Terms::new());
        for (own, scale) in self.terms() {
            let mut rest = own.clone();
            for sym in product {
                rest.remove(rest.iter().position(|other| other == sym)?);
            }
            if rest.is_empty() { constant = share(*scale)? } else { terms.push((rest, share(*scale)?)) }
        }
        Poly::build(constant, terms)
    }

    /// The greatest common divisor of the terms' factors; 0 for a constant.
    pub fn stride(&self) -> i64 {
        self.terms().iter().fold(0, |mut a: i64, (_, factor)| {
            let mut b = factor.abs();
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        })
    }

    /// Splits it as `scale * core + constant`, so that `2 * n + 1` and `-n` share a core.
    pub fn core(&self) -> (Poly, i64) {
        let scale = self.stride() * self.terms().first().map_or(1, |(_, factor)| factor.signum());
        let terms = match &self.terms {
            Some(terms) if scale != 1 => {
                Some(Rc::new(terms.iter().map(|(product, factor)| (product.clone(), factor / scale)).collect()))
            }
            terms => terms.clone(),
        };
        (Poly { constant: 0, terms }, scale)
    }

    /// Its value when the chosen unknowns are zero.
    pub fn without(&self, chosen: impl Fn(Sym) -> bool) -> Poly {
        let terms: Terms =
            self.terms().iter().filter(|(product, _)| !product.iter().any(|sym| chosen(*sym))).cloned().collect();
        Poly { constant: self.constant, terms: (!terms.is_empty()).then(|| Rc::new(terms)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn n() -> Poly {
        Sym(0).into()
    }

    #[test]
    fn products_are_expanded_and_like_terms_cancel() {
        let (above, below) = (n().plus(&1.into()).unwrap(), n().minus(&1.into()).unwrap());
        let square = n().times(&n()).unwrap();
        assert_eq!(above.times(&below).unwrap().minus(&square).unwrap().as_constant(), Some(-1));
    }

    #[test]
    fn division_is_exact_or_refused() {
        let bytes = n().times(&4.into()).unwrap();
        assert_eq!(bytes.divided_exactly(&4.into()), Some(n()));
        assert_eq!(bytes.divided_exactly(&n()), Some(4.into()));
        assert_eq!(bytes.divided_exactly(&8.into()), None);
    }

    #[test]
    fn overflow_gives_no_result() {
        assert_eq!(Poly::from(i64::MAX).plus(&1.into()), None);
    }
}
