//! The rules about launches and kernels.

mod async_copy_race;
mod checker;
mod divergent_barrier;
mod dynamic_shared_memory;
mod global_memory_race;
pub(crate) mod grid_helpers;
mod grid_stride_misuse;
mod index_overflow;
mod kernel_out_of_bounds;
pub(crate) mod launch_config;
pub(crate) mod launch_limits;
mod misaligned_access;
mod runs;
mod shared_memory_race;
mod uninitialized_shared_read;
pub(crate) mod wording;

use crate::guidelines::{implicit_warp_sync, warp_mask};
use crate::hardening::dependent_launch_order;
use crate::{Diagnostic, Rule};
pub(crate) use checker::{KernelChecker, KnownBlocks, LaunchSite};
use cuda_lint_kernel::{Fault, Launch, RaceKind, Storage};
use cuda_lint_preprocess::{Span, Symbol};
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
    /// What a rule says of one of a kernel's pointers or arrays; or of the whole kernel, with no name.
    Named(Rule, Kernel, Symbol),
    /// The threads that one function's launches give a kernel.
    Grid(Kernel, Option<Span>, i64),
    /// The launches of one function.
    Launcher(Option<Span>),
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
                _ if race.is_copy => async_copy_race::unordered(context, race),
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
        Fault::Overrun(overrun) if overrun.example && overrun.storage == Storage::Buffer => {
            let subject = Subject::Named(Rule::KernelOutOfBounds, kernel, Symbol::default());
            (Some(subject), kernel_out_of_bounds::report(context, overrun))
        }
        Fault::Overrun(overrun) => {
            (Some(Subject::Object(kernel, overrun.origin)), kernel_out_of_bounds::report(context, overrun))
        }
        Fault::Shortfall(shortfall) => (
            // A launcher that chooses among a template's instances gives them all one grid.
            Some(Subject::Grid(kernel, context.launch.launcher, shortfall.covered)),
            launch_config::report_shortfall(context, shortfall, later)?,
        ),
        Fault::WarpMask { call, name, fault } => (None, warp_mask::report(context, *call, name, fault)),
        Fault::GlobalRace(race) => {
            (Some(Subject::Named(Rule::GlobalMemoryRace, kernel, race.name)), global_memory_race::report(context, race))
        }
        Fault::CopyRace(race) => (
            Some(Subject::SharedVariable { kernel, declared: race.declared, is_default: true }),
            async_copy_race::report(context, race),
        ),
        Fault::UnsetRead(read) => (
            Some(Subject::SharedVariable { kernel, declared: read.declared, is_default: true }),
            uninitialized_shared_read::report(context, read),
        ),
        // One input puts all of a kernel's buffers off at once.
        Fault::Misaligned(access) => (
            Some(Subject::Named(
                Rule::MisalignedAccess,
                kernel,
                if access.assumed.inputs == 0 { access.name } else { Symbol::default() },
            )),
            misaligned_access::report(context, access),
        ),
        Fault::EarlyAccess(early) => (
            Some(Subject::Named(Rule::DependentLaunchOrder, kernel, Symbol::default())),
            dependent_launch_order::report(context, early),
        ),
        Fault::WrongBlock { call, meant } => (None, launch_config::report_wrong_block(context, *call, *meant)?),
        Fault::Stride(stride) => (None, grid_stride_misuse::report(context, stride)),
        Fault::Overflow(overflow) => {
            let diagnostic = index_overflow::report(context, overflow);
            (Some(Subject::Named(diagnostic.rule, kernel, Symbol::default())), diagnostic)
        }
    })
}
