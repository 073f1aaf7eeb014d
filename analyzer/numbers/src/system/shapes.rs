//! The usual ways in which a launch's sizes are made.

use super::{Formula, Inputs, Node, System, Values, evaluate};
use crate::Poly;
use cuda_lint_ir::BinaryOp;

/// `extent / divisor`
#[derive(Clone, Debug)]
pub struct Quotient {
    pub extent: Formula,
    pub divisor: Formula,
    pub rounding: Rounding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    /// Down, and then one more, which is one too many for a multiple.
    Over,
}

impl System {
    /// The formula as a rounded quotient, if that is what it comes to for these values.
    pub fn quotient(&self, formula: &Formula, values: &Values) -> Option<Quotient> {
        let (dividend, divisor) = self.division(&formula.0, 3)?;
        let (value, size) = (values.of(formula)?, evaluate(divisor, &values.nodes).filter(|size| *size > 1)?);
        let rest = dividend.minus(divisor)?;
        let has_divisor = match divisor.as_constant() {
            Some(size) => ((size - size / 4 - 1).max(1)..=size).contains(&dividend.constant_part()),
            None => rest.terms().len() < dividend.terms().len(),
        };
        let is_exact = evaluate(dividend, &values.nodes)? / size == value;
        let (extent, rounding) = match (has_divisor, is_exact) {
            (true, true) if rest.constant_part() == 0 => (rest, Rounding::Over),
            (true, true) => (rest.plus(&1.into())?, Rounding::Up),
            (false, true) => (dividend.clone(), Rounding::Down),
            (false, false) if dividend.constant_part() == -1 => (dividend.plus(&1.into())?, Rounding::Up),
            (false, false) if formula.0.constant_part() == 1 => (dividend.clone(), Rounding::Over),
            (false, false) => (dividend.clone(), Rounding::Up),
            (true, false) => return None,
        };
        let needed = evaluate(&extent, &values.nodes).filter(|needed| *needed > 0)?;
        let expected = match rounding {
            Rounding::Down => needed / size,
            Rounding::Up => (needed - 1) / size + 1,
            Rounding::Over => needed / size + 1,
        };
        (value == expected).then(|| Quotient { extent: Formula(extent), divisor: Formula(divisor.clone()), rounding })
    }

    /// If the formula is a quotient or a constant limit, whichever is less, that quotient and the limit.
    pub fn capped(&self, formula: &Formula, values: &Values) -> Option<(Formula, i64)> {
        let sides = match self.node(&formula.0)? {
            Node::Min(a, b) => [a, b],
            Node::Either(sides) => [&sides[0].1, &sides[1].1],
            _ => return None,
        };
        let (own, limit) = [0, 1].into_iter().find_map(|at| Some((sides[at], sides[1 - at].as_constant()?)))?;
        (limit > 1 && self.division(own, 3).is_some() && self.most(formula, values) == Some(limit))
            .then(|| (Formula(own.clone()), limit))
    }

    /// The dividend of a quotient, if it takes one input from another, as the length of a range does.
    pub fn divided_difference(&self, formula: &Formula) -> Option<Formula> {
        let (dividend, _) = self.division(&formula.0, 3)?;
        let is_input = |sym: &crate::Sym| matches!(self.nodes[sym.0 as usize].0, Node::Input(_));
        let has =
            |sign| dividend.terms().iter().any(|(product, factor)| *factor == sign && product.iter().all(is_input));
        (has(1) && has(-1)).then(|| Formula(dividend.clone()))
    }

    /// If the formula cuts into fixed tiles an extent that is itself divided by an input, as a convolution's is by its
    /// stride, the inputs that make it larger by being 1.
    pub fn strides(&self, formula: &Formula, values: &Values) -> Inputs {
        let tiled = self.division(&formula.0, 3).filter(|(_, size)| size.as_constant().is_some());
        let strided = tiled.and_then(|(extent, _)| self.division(extent, 1));
        let Some((length, stride)) = strided.filter(|(_, stride)| stride.as_constant().is_none()) else { return 0 };
        let lengthens = |index: &usize| {
            let mut inputs = values.inputs.to_vec();
            inputs[*index] = 1;
            evaluate(length, &self.values(&inputs).nodes) > evaluate(length, &values.nodes)
        };
        (0..self.inputs.len()).filter(lengthens).fold(self.behind(stride), |all, index| all | 1 << index)
    }

    fn division(&self, poly: &Poly, depth: u32) -> Option<(&Poly, &Poly)> {
        let mut alone = poly.terms().iter().filter(|(product, factor)| product.len() == 1 && *factor == 1 && depth > 0);
        alone.find_map(|(product, _)| match &self.nodes[product[0].0 as usize].0 {
            Node::Binary(BinaryOp::Div, dividend, divisor) => Some((dividend, divisor)),
            Node::Either(sides) => sides.iter().find_map(|(_, side)| self.division(side, depth - 1)),
            // No grid is empty.
            Node::Max(a, b) if [a, b].iter().any(|it| it.as_constant() == Some(1)) => {
                [a, b].into_iter().find_map(|side| self.division(side, depth - 1))
            }
            _ => None,
        })
    }

    /// If the formula is the lesser of a constant and something else, that.
    pub fn clamped(&self, formula: &Formula) -> Option<Formula> {
        let Node::Min(a, b) = self.node(&formula.0)? else { return None };
        [(a, b), (b, a)]
            .into_iter()
            .find(|(_, limit)| limit.as_constant().is_some())
            .map(|(own, _)| Formula(own.clone()))
    }

    /// If the formula is the lesser of `size` and a limit, that limit.
    pub fn limit_on(&self, formula: &Formula, size: &Formula) -> Option<Formula> {
        let Node::Min(a, b) = self.node(&formula.0)? else { return None };
        [(a, b), (b, a)].into_iter().find(|(own, _)| **own == size.0).map(|(_, limit)| Formula(limit.clone()))
    }
}
