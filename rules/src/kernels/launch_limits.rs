//! Seeks inputs for which a launch passes a limit of the hardware.

use super::launch_config::{MAX_BLOCK, MAX_GRID, MAX_SHARED_BYTES, MAX_THREADS, refusal};
use super::wording::Context;
use crate::Diagnostic;
use cuda_lint_kernel::{Launch, Number};
use cuda_lint_numbers::{Inputs, Rounding};

pub(crate) const AXES: [char; 3] = ['x', 'y', 'z'];
/// A limit of the code's that is more than this many times the hardware's is there for another reason.
const NEAR: i64 = 5;

#[derive(Clone)]
pub(crate) struct Excess {
    pub launch: Launch,
    pub fault: String,
    pub help: &'static str,
    /// Those that the size rests on.
    pub inputs: Inputs,
    /// The code itself limits the size, or says what it is meant to be, and gets that wrong.
    pub is_admitted: bool,
}

/// The launch with about the least inputs for which the product of these sizes is above a limit.
fn above(launch: &Launch, sizes: &[Option<Number>], limit: i64) -> Option<(Launch, i64)> {
    let at = |bits: u32| {
        let mut formulas = sizes.iter().filter_map(|size| launch.formula(*size));
        let raise = |values, formula| launch.formulas.system.raise(formula, &values, 1 << bits);
        let values = formulas.try_fold(launch.values.clone(), raise)?;
        let value = |size: &Option<Number>| launch.formula(*size).map_or(size.map(|it| it.value), |it| values.of(it));
        let product = sizes.iter().try_fold(1i64, |all, size| all.checked_mul(value(size)?))?;
        Some((values, product))
    };
    (launch.inputs_of(sizes.iter().copied()) != 0 && at(30).is_none_or(|(_, most)| most > limit)).then_some(())?;
    let (values, size) = (5..=30).filter_map(at).find(|(_, size)| *size > limit)?;
    Some((launch.with(&values), size))
}

/// `shared_room` is what the kernel may have of dynamic shared memory, unless it asks for more.
pub(super) fn excess(context: &Context, shared_room: impl FnOnce() -> Option<i64>) -> Option<Excess> {
    let launch = context.launch;
    let found = |sizes: &[Option<Number>], limit: i64, fault: &dyn Fn(i64) -> String, help| {
        let (failing, size) = above(launch, sizes, limit)?;
        let most = sizes.iter().try_fold(1i64, |all, size| all.checked_mul(launch.most((*size)?)?));
        let is_admitted = most.is_some_and(|most| most <= NEAR * limit) && !launch.formulas.has_unseen_tests;
        let inputs = launch.inputs_of(sizes.iter().copied());
        Some(Excess { launch: failing, fault: fault(size), help, inputs, is_admitted })
    };
    let most_threads = context.program.launch_bound(launch.kernel).map_or(MAX_THREADS, |it| it.min(MAX_THREADS));
    let fault = |threads| format!("blocks of {threads} threads, and the limit is {most_threads}");
    let block = found(&launch.block, most_threads, &fault, "limit the block's whole size, and let each thread loop");
    let block = match block {
        Some(excess) if is_swapped(launch) => {
            Some(Excess {
                help: "the grid comes first in `<<<…>>>`, and then the block", is_admitted: true, ..excess
            })
        }
        other => other.filter(|it| it.is_admitted),
    };
    if launch.is_hip {
        return block;
    }
    let fault = |size| format!("a block whose z is {size}, and the limit is {}", MAX_BLOCK[2]);
    let depth = found(&launch.block[2..], MAX_BLOCK[2], &fault, "put the long side in the block's x");
    let grid = (1..3).filter_map(|axis| {
        let fault = |size| format!("a grid whose {} is {size}, and the limit is {}", AXES[axis], MAX_GRID[axis]);
        let help = "put the long side in the grid's x, or let each block loop";
        found(&launch.grid[axis..=axis], MAX_GRID[axis], &fault, help)
    });
    let shared = above(launch, &[launch.shared_bytes], MAX_SHARED_BYTES).and_then(|_| shared_room()).and_then(|room| {
        let fault = |bytes| format!("{bytes} bytes of dynamic shared memory, and the limit is {room}");
        let help = "refuse such sizes, or raise the limit with `cudaFuncSetAttribute`";
        found(&[launch.shared_bytes], room, &fault, help)
    });
    let all = block.into_iter().chain(depth.filter(|it| it.is_admitted)).chain(grid).chain(shared);
    all.min_by_key(|it| !it.is_admitted)
}

/// `<<<256, (n + 255) / 256>>>`
fn is_swapped(launch: &Launch) -> bool {
    launch.quotient(launch.block[0]).zip(launch.grid[0]).is_some_and(|(quotient, blocks)| {
        let is_divisor = launch
            .formula(Some(blocks))
            .is_none_or(|it| *it == quotient.divisor && quotient.rounding != Rounding::Down);
        is_divisor && blocks.value >= 32 && launch.values.of(&quotient.divisor) == Some(blocks.value)
    })
}

pub(crate) fn refusal_when(
    context: &Context,
    failing: &Launch,
    inputs: Inputs,
    fault: &str,
    help: &str,
) -> Option<Diagnostic> {
    let when = super::wording::when(failing.picks(inputs), None);
    Some(refusal(&context.kernel.name, context.launch.span?, &format!("{fault}{when}"), help))
}
