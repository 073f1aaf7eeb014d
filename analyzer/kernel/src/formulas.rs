//! A launch as a function of its launcher's inputs.

use crate::launch::{Launch, Number, Pick};
use cuda_lint_numbers::{Formula, Inputs, Quotient, System, Values, Wish};
use cuda_lint_preprocess::Symbol;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Formulas {
    pub system: System,
    /// By [`Number::formula`].
    pub numbers: Vec<Formula>,
    /// The block's sizes, also where they rest on something that has no value.
    pub block: [Option<Formula>; 3],
    /// Of the inputs. Empty if no variable holds it.
    pub names: Vec<Symbol>,
    /// The inputs that had 32 bits before they got 64.
    pub widened: Inputs,
    /// The path has passed a test that is not among the system's conditions.
    pub has_unseen_tests: bool,
    /// The host has looked at the low bits of an address.
    pub tests_addresses: bool,
    /// Another round may launch for what this one leaves.
    pub is_in_loop: bool,
}

impl Launch {
    /// The same launch for other values of its inputs.
    pub fn with(&self, values: &Values) -> Launch {
        let mut launch = Launch { values: values.clone(), ..self.clone() };
        launch.each_number(&mut |number| {
            if let Some(formula) = self.formula(*number) {
                let value = values.of(formula).filter(|_| self.formulas.system.is_usable(formula));
                *number = number.zip(value).map(|(number, value)| Number { value, ..number });
            }
        });
        launch
    }

    /// Likewise for the values nearest to these wishes. Each wish is made knowing the input's bit and present value.
    pub fn wishing(&self, wish: impl Fn(Inputs, i64) -> Wish) -> Option<Launch> {
        let values = self.formulas.system.solve(|index| wish(1 << index, self.values.inputs()[index]))?;
        Some(self.with(&values))
    }

    pub fn formula(&self, number: Option<Number>) -> Option<&Formula> {
        self.formulas.numbers.get(usize::from(number?.formula?))
    }

    pub fn inputs_of(&self, numbers: impl IntoIterator<Item = Option<Number>>) -> Inputs {
        let formulas = numbers.into_iter().filter_map(|number| self.formula(number));
        formulas.fold(0, |all, formula| all | self.formulas.system.inputs_of(formula))
    }

    pub fn quotient(&self, number: Option<Number>) -> Option<Quotient> {
        self.formulas.system.quotient(self.formula(number)?, &self.values)
    }

    /// The most that a number can be, if the code limits it.
    pub fn most(&self, number: Number) -> Option<i64> {
        let Some(formula) = self.formula(Some(number)) else { return Some(number.value).filter(|_| !number.guessed) };
        self.formulas.system.most(formula, &self.values)
    }

    /// Whether the code states a limit for each of these inputs that any size is computed from.
    pub fn limits(&self, inputs: Inputs) -> bool {
        let Formulas { system, numbers, .. } = &*self.formulas;
        inputs & system.operands(numbers) & !system.limited(i64::MAX) == 0
    }

    /// The values that were chosen for these inputs. One that only chooses among sizes is left out beside the others.
    pub fn picks(&self, inputs: Inputs) -> Vec<Pick> {
        let operands = inputs & self.formulas.system.operands(&self.formulas.numbers);
        let inputs = if operands == 0 { inputs } else { operands };
        let all = self.formulas.names.iter().zip(self.values.inputs()).enumerate();
        all.filter(|(index, _)| inputs >> index & 1 == 1).map(|(_, (&name, &value))| Pick { name, value }).collect()
    }

    /// The sum of these inputs' values.
    pub fn sum_of(&self, inputs: Inputs) -> i64 {
        let all = self.values.inputs().iter().enumerate();
        all.filter(|(index, _)| inputs >> index & 1 == 1).fold(0, |sum, (_, value)| sum.saturating_add(*value))
    }

    /// The inputs that any of its numbers rests on.
    pub fn used_inputs(&self) -> Inputs {
        let mut inputs = 0;
        self.clone().each_number(&mut |number| inputs |= self.inputs_of([*number]));
        inputs
    }
}
