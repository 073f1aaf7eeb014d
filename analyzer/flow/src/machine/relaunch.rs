//! Reusing a kernel's run when a launch is repeated with the same arguments, as in a loop.

use super::Machine;
use super::device::KernelRun;
use super::launches::Dimensions;
use super::operand::Operand;
use crate::memory::Contents;
use crate::numbers::{Facts, Poly};
use crate::value::Value;
use cuda_lint_sema::Instance;
use std::rc::Rc;

/// Only this many of the latest runs are kept.
const MAX_KEPT: usize = 32;

/// All that a run depends on, unless the kernel reads a pointer from memory: numbers there are unknown to it.
pub(super) struct Inputs<'p> {
    kernel: Rc<Instance<'p>>,
    sizes: [Dimensions; 2],
    /// Each scalar argument, and each known part of a struct with its offset.
    values: Vec<(usize, Poly, Value)>,
    facts: Facts,
}

pub(super) struct PastRun<'p> {
    inputs: Inputs<'p>,
    run: KernelRun,
    steps: usize,
}

impl<'p> Inputs<'p> {
    fn repeats(&self, earlier: &Inputs<'p>) -> bool {
        let is_same = |(a, b): (&(usize, Poly, Value), &(usize, Poly, Value))| {
            a.0 == b.0 && a.1 == b.1 && a.2.is_same(&b.2) && !matches!(a.2, Value::Function(_))
        };
        // The earlier run must not have assumed anything of these values that this path does not.
        let is_fixed = |(_, _, value): &(usize, Poly, Value)| {
            !matches!(value, Value::Choice(_)) && value.as_int().is_none_or(|int| int.poly.as_constant().is_some())
        };
        Rc::ptr_eq(&self.kernel, &earlier.kernel)
            && self.values.len() == earlier.values.len()
            && self.values.iter().zip(&earlier.values).all(is_same)
            && (self.values.iter().all(is_fixed) || self.facts.common(&earlier.facts).is_same(&earlier.facts))
    }
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn kernel_inputs(
        &self,
        kernel: &Rc<Instance<'p>>,
        sizes: [&Dimensions; 2],
        args: &[Operand],
    ) -> Inputs<'p> {
        let mut values = Vec::with_capacity(args.len());
        for (index, arg) in args.iter().enumerate() {
            match arg.value.as_pointer().filter(|_| arg.in_memory()).and_then(|copy| self.state.contents(copy.object)) {
                Some(parts) => {
                    values.extend(parts.cells.iter().map(|cell| (index, cell.offset.clone(), cell.value.clone())))
                }
                None => values.push((index, 0.into(), arg.value.clone())),
            }
        }
        Inputs { kernel: kernel.clone(), sizes: sizes.map(Clone::clone), values, facts: self.state.facts.clone() }
    }

    /// It is charged its first cost, so that reuse does not change how far the run gets.
    pub(super) fn past_run(&mut self, inputs: &Inputs<'p>) -> Option<KernelRun> {
        let past = self
            .past_runs
            .iter()
            .rev()
            .find(|past| inputs.repeats(&past.inputs))
            .filter(|past| !self.may_read_pointers(&past.run))?;
        self.steps += past.steps;
        Some(if past.inputs.sizes == inputs.sizes { past.run.clone() } else { past.run.clone().without_extents() })
    }

    pub(super) fn is_known_not_to_print(&self, kernel: &Rc<Instance<'p>>) -> bool {
        let mut runs = self.past_runs.iter().filter(|past| Rc::ptr_eq(&past.inputs.kernel, kernel)).peekable();
        runs.peek().is_some() && runs.all(|past| past.run.prints.is_none())
    }

    fn may_read_pointers(&self, run: &KernelRun) -> bool {
        run.objects_read().filter_map(|object| self.state.contents(object)).any(Contents::may_hold_pointers)
    }

    pub(super) fn keep_run(&mut self, inputs: Inputs<'p>, run: &KernelRun, steps: usize) {
        if !self.may_read_pointers(run) {
            self.past_runs.drain(..self.past_runs.len().saturating_sub(MAX_KEPT - 1));
            self.past_runs.push(PastRun { inputs, run: run.clone(), steps });
        }
    }
}
