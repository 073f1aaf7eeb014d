//! Putting each event to the rules.

use crate::guidelines as advice;
use crate::hindsight::Hindsight;
use crate::kernels::KernelChecker;
use crate::{Diagnostic, lifetimes, memory_spaces, sizes, synchronisation};
use cuda_lint_flow::{Context, Event, Observer};
use cuda_lint_preprocess::Span;
use cuda_lint_syntax::ast::Function;

type Check = fn(&Event, &Context) -> Option<Diagnostic>;

/// The most specific first: the first that fires has the event.
const FAULTS: &[Check] = &[
    memory_spaces::bad_allocation_target::check,
    memory_spaces::symbol_misuse::check,
    memory_spaces::pointer_address_as_buffer::check,
    lifetimes::double_free::check,
    lifetimes::use_after_free::check,
    lifetimes::uninitialized_pointer::check,
    lifetimes::mismatched_free::check,
    sizes::sizeof_scaled_offset::check,
    memory_spaces::host_access_to_device_memory::check,
    memory_spaces::host_pointer_on_device::check,
    memory_spaces::copy_direction::check,
    sizes::memset_value::check,
    sizes::sizeof_mismatch::check,
    sizes::size_in_elements::check,
    sizes::out_of_bounds_copy::check,
    lifetimes::uninitialized_device_read::check,
    lifetimes::leak::check,
    synchronisation::missing_sync_before_read::check,
    synchronisation::buffer_reused_in_flight::check,
    synchronisation::stream_race::check,
    synchronisation::unsynced_timing::check,
    synchronisation::missing_sync_before_exit::check,
];

/// These leave the run as it is.
const ADVICE: &[Check] = &[
    advice::leak_at_exit::check,
    advice::inexact_copy_kind::check,
    advice::pageable_async_copy::check,
    advice::unchecked_launch::check,
];

/// Every rule always runs, so that turning one off never changes another's findings.
#[derive(Default)]
pub(crate) struct Judge<'p> {
    pub findings: Vec<Diagnostic>,
    hindsight: Hindsight,
    pub kernels: KernelChecker<'p>,
    /// The function that is being run.
    entry: Option<&'p Function>,
    /// The definitions of the kernels that were launched.
    pub launched: Vec<Span>,
}

impl<'p> Judge<'p> {
    pub fn begin_run(&mut self, entry: &'p Function) {
        self.entry = Some(entry);
        self.hindsight.begin_run();
    }

    /// Those that no later run has explained.
    pub fn into_findings(mut self) -> Vec<Diagnostic> {
        self.findings.retain(|finding| !self.hindsight.explains(finding));
        self.findings
    }
}

impl<'p> Observer<'p> for Judge<'p> {
    fn observe(&mut self, event: &Event<'_, 'p>, context: &Context<'_, 'p>) -> bool {
        self.hindsight.observe(event);
        if let Event::Launch(_, launch) = event {
            self.launched.push(launch.kernel.function.name_span);
            self.findings.extend(self.kernels.check(
                context.unit(),
                launch,
                self.entry.unwrap_or(launch.kernel.function),
            ));
            return false;
        }
        let fault = FAULTS.iter().find_map(|check| check(event, context));
        // Reading stale data fails no call, so the run goes on as it was.
        let is_fault = fault.as_ref().is_some_and(|fault| fault.rule != crate::Rule::UninitializedDeviceRead);
        if let Some(finding) = fault.or_else(|| ADVICE.iter().find_map(|check| check(event, context)))
            && !self
                .findings
                .iter()
                .rev()
                .take(16)
                .any(|known| known.rule == finding.rule && known.primary.span == finding.primary.span)
        {
            self.findings.push(finding);
        }
        is_fault
    }
}
