//! Simulates each distinct launch of a file once.

use super::Kernel;
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_kernel::{Input, Launch, Number, Outcome, Simulator};
use rustc_hash::FxHashMap;

/// A guard against extreme input, for all launches of a kernel and all instances of a template together.
const MAX_STEPS_PER_KERNEL: u64 = 1_000_000;

#[derive(PartialEq, Eq, Hash)]
struct Configuration {
    kernel: FunctionId,
    sizes: [[Option<Number>; 3]; 2],
    shared_bytes: Option<Number>,
    args: Vec<Input>,
}

#[derive(Default)]
struct Cost {
    steps: u64,
    is_cut_short: bool,
}

#[derive(Default)]
pub(super) struct Runs<'p> {
    simulator: Simulator<'p>,
    outcomes: FxHashMap<Configuration, Outcome>,
    costs: FxHashMap<Kernel, Cost>,
}

impl<'p> Runs<'p> {
    pub fn outcome(&mut self, program: &Program<'_, 'p>, launch: &Launch) -> &Outcome {
        let configuration = Configuration {
            kernel: launch.kernel,
            sizes: [launch.grid, launch.block],
            shared_bytes: launch.shared_bytes,
            args: normalized(&launch.args),
        };
        self.outcomes.entry(configuration).or_insert_with(|| {
            let cost = self.costs.entry(program.function(launch.kernel).span).or_default();
            let outcome = match MAX_STEPS_PER_KERNEL.checked_sub(cost.steps) {
                Some(left) => self.simulator.simulate(program, launch, left),
                None => Outcome { cut_short: true, ..Outcome::default() },
            };
            (cost.steps, cost.is_cut_short) = (cost.steps + outcome.steps, cost.is_cut_short || outcome.cut_short);
            outcome
        })
    }

    pub fn cut_short(&self) -> usize {
        self.costs.values().filter(|cost| cost.is_cut_short).count()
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
