//! Which of a file's launches are worth simulating.

use super::Kernel;
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_kernel::{Input, Launch, Number, Outcome, Simulator};
use cuda_lint_preprocess::Span;
use rustc_hash::FxHashMap;

/// How many different launches are simulated for one place in the source, and for one kernel.
const RUNS_PER_SITE: usize = 4;
const RUNS_PER_KERNEL: usize = 12;
const RUNS_IF_DEAR: usize = 2;
/// A kernel that has taken this many steps is dear.
const STEPS_PER_KERNEL: u64 = 50_000;

#[derive(PartialEq, Eq, Hash)]
struct Configuration {
    kernel: FunctionId,
    sizes: [[Option<Number>; 3]; 2],
    shared_bytes: Option<Number>,
    args: Vec<Input>,
}

/// What one kernel has cost so far.
#[derive(Default)]
struct Account {
    runs_at: FxHashMap<Option<Span>, usize>,
    runs: usize,
    steps: u64,
    cut_short: bool,
}

#[derive(Default)]
pub(super) struct Runs<'p> {
    simulator: Simulator<'p>,
    outcomes: FxHashMap<Configuration, Outcome>,
    accounts: FxHashMap<Kernel, Account>,
}

impl Account {
    fn affords_run(&self, site: Option<Span>) -> bool {
        let here = self.runs_at.get(&site).copied().unwrap_or(0);
        let most = match here {
            _ if self.cut_short || self.steps > STEPS_PER_KERNEL => RUNS_IF_DEAR,
            0 => 2 * RUNS_PER_KERNEL,
            _ => RUNS_PER_KERNEL,
        };
        here < RUNS_PER_SITE && self.runs < most
    }
}

impl<'p> Runs<'p> {
    /// None if the launch is new and its kernel has had its share.
    pub fn outcome(&mut self, program: &Program<'_, 'p>, launch: &Launch, kernel: Kernel) -> Option<&Outcome> {
        let configuration = Configuration {
            kernel: launch.kernel,
            sizes: [launch.grid, launch.block],
            shared_bytes: launch.shared_bytes,
            args: renumbered(&launch.args),
        };
        let account = self.accounts.entry(kernel).or_default();
        if !self.outcomes.contains_key(&configuration) && !account.affords_run(launch.span) {
            return None;
        }
        Some(self.outcomes.entry(configuration).or_insert_with(|| {
            let before = self.simulator.steps();
            let outcome = self.simulator.simulate(program, launch);
            *account.runs_at.entry(launch.span).or_default() += 1;
            account.runs += 1;
            account.steps += self.simulator.steps() - before;
            account.cut_short |= outcome.cut_short;
            outcome
        }))
    }

    pub fn cut_short(&self) -> usize {
        self.accounts.values().filter(|account| account.cut_short).count()
    }
}

/// The arguments with their buffers numbered in order, since another path allocates the same ones afresh.
fn renumbered(args: &[Input]) -> Vec<Input> {
    fn renumber(input: &mut Input, seen: &mut FxHashMap<usize, usize>) {
        match input {
            Input::Pointer(buffer) => {
                let next = seen.len();
                buffer.id = *seen.entry(buffer.id).or_insert(next);
            }
            Input::Record(parts) => parts.iter_mut().for_each(|(_, part)| renumber(part, seen)),
            Input::Callable(_, captured) => captured.iter_mut().for_each(|value| renumber(value, seen)),
            _ => {}
        }
    }
    let (mut args, mut seen) = (args.to_vec(), FxHashMap::default());
    args.iter_mut().for_each(|arg| renumber(arg, &mut seen));
    args
}
