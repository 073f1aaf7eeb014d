//! The rules about launches and kernels.

mod checker;
mod divergent_barrier;
mod dynamic_shared_memory;
mod kernel_out_of_bounds;
pub(crate) mod launch_config;
mod runs;
mod shared_memory_race;
pub(crate) mod wording;

use crate::guidelines::{implicit_warp_sync, index_overflow, warp_mask};
use crate::{Diagnostic, Rule};
pub(crate) use checker::{KernelChecker, KnownBlocks, LaunchSite};
use cuda_lint_kernel::{Fault, Launch, RaceKind, Storage};
use cuda_lint_preprocess::Span;
use wording::Context;

/// A kernel's definition, by its name's place. All instances of a template share it.
type Kernel = Span;

/// What one mistake is about, so that it gives one finding.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    SharedVariable {
        kernel: Kernel,
        declared: Span,
        is_default: bool,
    },
    Object(Kernel, Option<Span>),
    /// The size that one entry's launches give a kernel.
    SharedSize(Kernel, usize),
    Place(Rule, Span),
}

/// `later` are the launches that follow in the same run, and `run` is its number.
fn judge(context: &Context, fault: &Fault, later: &[Launch], run: usize) -> Option<(Option<Subject>, Diagnostic)> {
    let kernel = context.kernel.span;
    Some(match fault {
        Fault::Race(race) => {
            let mut diagnostic = match race.kind {
                RaceKind::LockStep => implicit_warp_sync::report(context, race),
                RaceKind::SkippedBarrier { barrier, absent } => {
                    divergent_barrier::skipped_barrier(context, race, barrier, absent)
                }
                RaceKind::SkippedWrite { barrier } => divergent_barrier::skipped_write(context, race, barrier),
                _ => shared_memory_race::report(context, race),
            };
            diagnostic.message += &context.proviso(&race.assumed);
            let is_default = race.kind != RaceKind::LockStep;
            (Some(Subject::SharedVariable { kernel, declared: race.declared, is_default }), diagnostic)
        }
        Fault::Overrun(overrun)
            if overrun.storage == Storage::DynamicShared && overrun.offset.is_none_or(|it| it >= 0) =>
        {
            (Some(Subject::SharedSize(kernel, run)), dynamic_shared_memory::report(context, overrun)?)
        }
        Fault::Overrun(overrun) => {
            (Some(Subject::Object(kernel, overrun.origin)), kernel_out_of_bounds::report(context, overrun))
        }
        Fault::Shortfall(shortfall) => (None, launch_config::report_shortfall(context, shortfall, later)?),
        Fault::WarpMask { call, name, fault } => (None, warp_mask::report(context, *call, name, fault)),
        Fault::IndexOverflow { unless_narrow: Some(allocation), .. }
            if !context.launch.wide_allocations.contains(allocation) =>
        {
            return None;
        }
        Fault::IndexOverflow { access, product, block, .. } => {
            (None, index_overflow::report(context, *access, *product, *block))
        }
    })
}
