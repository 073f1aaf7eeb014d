//! Reusing a kernel's trace when a launch is repeated with the same arguments, as in a loop.

use super::{Sizes, Trace};
use crate::memory::Contents;
use crate::path::Path;
use crate::run::Passed;
use crate::value::Value;
use cuda_lint_ir::FunctionId;
use cuda_lint_numbers::{Facts, Poly};

/// Only this many of the latest traces are kept.
const MAX_KEPT: usize = 32;

/// All that a trace depends on, unless the kernel reads a pointer from memory: numbers there are unknown to it.
pub(super) struct Inputs {
    kernel: FunctionId,
    sizes: Sizes,
    /// Each scalar argument, and each known part of a struct with its offset.
    values: Vec<(usize, Poly, Value)>,
    facts: Facts,
}

#[derive(Default)]
pub(crate) struct PastRuns(Vec<(Inputs, Trace)>);

impl Inputs {
    pub fn of(path: &Path, kernel: FunctionId, sizes: &Sizes, args: &[Passed]) -> Inputs {
        let mut values = Vec::with_capacity(args.len());
        for (index, arg) in args.iter().enumerate() {
            match arg.value.as_pointer().filter(|_| arg.is_place()).and_then(|copy| path.state.contents(copy.object)) {
                Some(parts) => {
                    values.extend(parts.cells.iter().map(|cell| (index, cell.offset.clone(), cell.value.clone())))
                }
                None => values.push((index, 0.into(), arg.value.clone())),
            }
        }
        Inputs { kernel, sizes: sizes.clone(), values, facts: path.state.facts.clone() }
    }

    fn repeats(&self, earlier: &Inputs) -> bool {
        let is_same = |(a, b): (&(usize, Poly, Value), &(usize, Poly, Value))| {
            a.0 == b.0 && a.1 == b.1 && a.2.is_same(&b.2) && !matches!(a.2, Value::Function(..))
        };
        // The earlier run must not have assumed anything of these values that this path does not.
        let is_fixed = |(_, _, value): &(usize, Poly, Value)| {
            !matches!(value, Value::Choice(_)) && value.as_int().is_none_or(|int| int.poly.as_constant().is_some())
        };
        self.kernel == earlier.kernel
            && self.values.len() == earlier.values.len()
            && self.values.iter().zip(&earlier.values).all(is_same)
            && (self.values.iter().all(is_fixed) || self.facts.common(&earlier.facts).is_same(&earlier.facts))
    }
}

impl PastRuns {
    pub(super) fn find(&self, path: &Path, inputs: &Inputs) -> Option<Trace> {
        let (earlier, trace) = self
            .0
            .iter()
            .rev()
            .find(|(earlier, _)| inputs.repeats(earlier))
            .filter(|(_, trace)| !may_read_pointers(path, trace))?;
        let mut trace = trace.clone();
        // With another grid or block, the same buffers are touched in other places.
        for access in trace.accesses.iter_mut().filter(|_| earlier.sizes != inputs.sizes) {
            (access.touch.placed, access.touch.unbounded, access.touch.extent.length) = (false, true, None);
        }
        Some(trace)
    }

    pub(super) fn keep(&mut self, path: &Path, inputs: Inputs, trace: &Trace) {
        if !may_read_pointers(path, trace) {
            self.0.drain(..self.0.len().saturating_sub(MAX_KEPT - 1));
            self.0.push((inputs, trace.clone()));
        }
    }

    pub(super) fn is_known_not_to_print(&self, kernel: FunctionId) -> bool {
        let mut traces = self.0.iter().filter(|(inputs, _)| inputs.kernel == kernel).peekable();
        traces.peek().is_some() && traces.all(|(_, trace)| trace.prints.is_none())
    }
}

fn may_read_pointers(path: &Path, trace: &Trace) -> bool {
    let read = trace.accesses.iter().filter(|access| !access.touch.write);
    read.filter_map(|access| path.state.contents(access.touch.object)).any(Contents::may_hold_pointers)
}
