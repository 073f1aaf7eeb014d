//! A launch that fails for an input which no test rules out.

use crate::kernels::launch_limits::{self, Excess};
use crate::kernels::wording::Context;
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::Launch;
use cuda_lint_numbers::Wish;

/// With the launch that fails.
pub(crate) fn check(context: &Context, excess: Option<&Excess>) -> Option<(Diagnostic, Launch)> {
    let Excess { launch, fault, help, inputs, .. } = excess.cloned().or_else(|| empty_grid(context.launch))?;
    let mut diagnostic = launch_limits::refusal_when(context, &launch, inputs, &fault, help)?;
    diagnostic.rule = Rule::UnboundedLaunch;
    Some((diagnostic, launch))
}

/// A small size is a better witness than 0, which many callers never pass.
fn empty_grid(launch: &Launch) -> Option<Excess> {
    let own = launch.inputs_of(launch.grid);
    let mut tries = [1, 0].into_iter().flat_map(|size| (0..32).map(move |index| (size, 1 << index & own)));
    tries.find_map(|(size, inputs)| {
        (inputs != 0).then_some(())?;
        let launch = launch.wishing(|input, now| if input == inputs { Wish::firm(size) } else { Wish::near(now) })?;
        let axis = launch.grid.iter().position(|size| size.is_some_and(|it| it.value == 0))?;
        Some(Excess {
            fault: format!("a grid whose {} is 0", launch_limits::AXES[axis]),
            help: "round the division up, or skip the launch when there is no work",
            inputs: if size == 0 { inputs } else { launch.inputs_of([launch.grid[axis]]) },
            is_admitted: false,
            launch,
        })
    })
}
