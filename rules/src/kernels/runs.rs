//! Simulates each distinct launch of a file once.

use super::Kernel;
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_kernel::{Cause, Formulas, Gap, Input, Launch, Number, Outcome, Simulator};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A guard against extreme input, for all launches of a kernel and all instances of a template together.
const MAX_STEPS_PER_KERNEL: u64 = 1_000_000;

#[derive(PartialEq, Eq, Hash)]
struct Configuration {
    kernel: FunctionId,
    sizes: [[Option<Number>; 3]; 2],
    shared_bytes: Option<Number>,
    args: Vec<Input>,
    formulas: Rc<Formulas>,
}

#[derive(Default)]
pub(super) struct Runs<'p> {
    pub simulator: Simulator<'p>,
    outcomes: FxHashMap<Configuration, Outcome>,
    steps: FxHashMap<Kernel, u64>,
}

impl<'p> Runs<'p> {
    pub fn outcome(&mut self, program: &Program<'_, 'p>, launch: &Launch) -> &Outcome {
        let configuration = Configuration {
            kernel: launch.kernel,
            sizes: [launch.grid, launch.block],
            shared_bytes: launch.shared_bytes,
            args: normalized(&launch.args),
            formulas: Rc::new(Formulas { names: Vec::new(), ..Formulas::clone(&launch.formulas) }),
        };
        self.outcomes.entry(configuration).or_insert_with(|| {
            let span = program.function(launch.kernel).span;
            let steps = self.steps.entry(span).or_default();
            let outcome = match MAX_STEPS_PER_KERNEL.checked_sub(*steps) {
                Some(left) => self.simulator.simulate(program, launch, left),
                None => Outcome { gaps: vec![Gap { span, cause: Cause::Steps }], ..Outcome::default() },
            };
            *steps += outcome.steps;
            outcome
        })
    }
}

/// The arguments without what no run can tell. Another path allocates the same buffers afresh, so they are numbered in
/// order; and in a buffer of unknown size, it only matters how far apart two pointers are.
fn normalized(args: &[Input]) -> Vec<Input> {
    fn normalize(input: &mut Input, seen: &mut FxHashMap<usize, (usize, i64)>) {
        match input {
            Input::Pointer(buffer) => {
                let first = (seen.len(), buffer.offset.filter(|_| buffer.size.is_none()).map_or(0, |it| it.value));
                let (id, start) = *seen.entry(buffer.id).or_insert(first);
                buffer.id = id;
                buffer.offset.iter_mut().for_each(|offset| offset.value = offset.value.wrapping_sub(start));
            }
            Input::Record(parts) => parts.iter_mut().for_each(|(_, part)| normalize(part, seen)),
            Input::Callable(_, captured) => captured.iter_mut().for_each(|value| normalize(value, seen)),
            _ => {}
        }
    }
    let (mut args, mut seen) = (args.to_vec(), FxHashMap::default());
    args.iter_mut().for_each(|arg| normalize(arg, &mut seen));
    args
}
