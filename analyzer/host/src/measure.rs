//! Integers, and what they count.

use crate::site::Site;
use cuda_lint_ir::BinaryOp;
use cuda_lint_numbers::Poly;
use cuda_lint_sema::Type;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Int {
    pub poly: Poly,
    pub measure: Measure,
}

/// What an integer counts, going by how it was made.
#[derive(Clone, Debug)]
pub enum Measure {
    /// Made with no `sizeof` or pitch that we saw.
    Plain,
    /// Made from both, or from bytes in a way that we do not follow.
    Mixed,
    /// A pitch, or a sum of different sizes.
    Bytes,
    /// A multiple of one `sizeof`.
    SizeOf(Rc<SizeOf>),
    /// A multiple of one `sizeof`, plus a plain number. Otherwise it is as `Mixed`.
    Partial(Rc<Partial>),
    /// Made from the stand-in size of a class whose layout we do not know. It is as `Bytes`, or else as `Mixed`.
    Rough { bytes: bool },
}

#[derive(Debug)]
pub struct SizeOf {
    /// How many times it has been multiplied.
    pub factors: u32,
    /// The value is a stand-in.
    pub(crate) rough: bool,
    pub ty: Type,
    pub site: Site,
}

#[derive(Debug)]
pub struct Partial {
    pub of: Rc<SizeOf>,
    /// The terms that were not multiplied.
    pub rest: Poly,
}

impl Int {
    /// False if it rests on the stand-in size of a class whose layout we do not know.
    pub fn is_exact(&self) -> bool {
        !self.measure.is_rough()
    }

    pub(crate) fn plain(poly: impl Into<Poly>) -> Int {
        Int { poly: poly.into(), measure: Measure::Plain }
    }

    pub(crate) fn bytes(poly: Poly) -> Int {
        Int { poly, measure: Measure::Bytes }
    }

    pub(crate) fn mixed(poly: impl Into<Poly>) -> Int {
        Int { poly: poly.into(), measure: Measure::Mixed }
    }
}

impl Measure {
    pub fn is_bytes(&self) -> bool {
        matches!(self, Measure::Bytes | Measure::SizeOf(_) | Measure::Rough { bytes: true })
    }

    fn is_rough(&self) -> bool {
        matches!(self, Measure::Rough { .. }) || matches!(self, Measure::SizeOf(of) if of.rough)
    }

    /// The measure of a result that is no multiple of one `sizeof`.
    fn blend(a: &Measure, b: &Measure, bytes: bool) -> Measure {
        match bytes {
            _ if a.is_rough() || b.is_rough() => Measure::Rough { bytes },
            true => Measure::Bytes,
            false => Measure::Mixed,
        }
    }

    /// The measure of a sum, or of a value that is one or the other. Zero has none.
    pub(crate) fn of_either(a: &Int, b: &Int) -> Measure {
        match (&a.measure, &b.measure) {
            (Measure::Plain, other) if a.poly.as_constant() == Some(0) => other.clone(),
            (other, Measure::Plain) if b.poly.as_constant() == Some(0) => other.clone(),
            (Measure::Plain, Measure::Plain) => Measure::Plain,
            (Measure::SizeOf(x), Measure::SizeOf(y)) if x.ty == y.ty => a.measure.clone(),
            (x, y) => Measure::blend(x, y, x.is_bytes() && y.is_bytes()),
        }
    }

    /// That of a sum with a plain term.
    fn with_rest(&self, term: &Poly) -> Option<Measure> {
        let (of, rest) = match self {
            Measure::SizeOf(of) if of.factors > 0 && !of.rough => (of, term.clone()),
            Measure::Partial(sum) => (&sum.of, sum.rest.plus(term)?),
            _ => return None,
        };
        (rest.as_constant() != Some(0)).then(|| Measure::Partial(Rc::new(Partial { of: of.clone(), rest })))
    }

    /// The measure of `a op b`.
    pub(crate) fn of(op: BinaryOp, a: &Int, b: &Int) -> Measure {
        use Measure::{Mixed, Partial, Plain};
        match (op, &a.measure, &b.measure) {
            (_, Plain, Plain) => Plain,
            (BinaryOp::Add, scaled, Plain) if let Some(sum) = scaled.with_rest(&b.poly) => sum,
            (BinaryOp::Add, Plain, scaled) if let Some(sum) = scaled.with_rest(&a.poly) => sum,
            (BinaryOp::Add | BinaryOp::Sub, ..) => Measure::of_either(a, b),
            (BinaryOp::Mul, Measure::SizeOf(of), Plain | Mixed | Partial(_))
            | (BinaryOp::Mul, Plain | Mixed | Partial(_), Measure::SizeOf(of)) => {
                Measure::SizeOf(Rc::new(SizeOf { factors: of.factors + 1, site: of.site.clone(), ..**of }))
            }
            (BinaryOp::Mul, bytes, Plain | Mixed | Partial(_)) | (BinaryOp::Mul, Plain | Mixed | Partial(_), bytes)
                if bytes.is_bytes() =>
            {
                bytes.clone()
            }
            (BinaryOp::Div, x, y) if x.is_bytes() && y.is_bytes() => Plain,
            (_, x, y) => Measure::blend(x, y, false),
        }
    }
}
