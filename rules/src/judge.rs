//! Putting each event to the rules.

use crate::guidelines as advice;
use crate::hindsight::Hindsight;
use crate::kernels::KernelChecker;
use crate::mistakes::Mistakes;
use crate::{Diagnostic, Report, lifetimes, memory_spaces, sizes, synchronisation};
use cuda_lint_flow::{Context, Event, Observer};
use cuda_lint_ir::Program;
use cuda_lint_preprocess::Span;
use cuda_lint_syntax::ast::Function;

type Check = fn(&Event, &Context) -> Option<Report>;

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
pub(crate) struct Judge<'a, 'p> {
    program: &'a Program<'a, 'p>,
    pub mistakes: Mistakes,
    hindsight: Hindsight,
    pub kernels: KernelChecker<'p>,
    /// The function that is being run.
    entry: Option<&'p Function>,
    /// The definitions of the kernels that were launched.
    pub launched: Vec<Span>,
}

impl<'a, 'p> Judge<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>) -> Self {
        let (mistakes, hindsight, kernels, entry, launched) = Default::default();
        Judge { program, mistakes, hindsight, kernels, entry, launched }
    }
    pub fn begin_run(&mut self, entry: &'p Function) {
        self.entry = Some(entry);
        self.hindsight.begin_run();
        self.mistakes.begin_run();
    }

    /// Those that no later run has explained.
    pub fn into_findings(self) -> Vec<Diagnostic> {
        let mut findings = self.mistakes.into_findings();
        for finding in &mut findings {
            finding.consequences.retain(|later| !self.hindsight.explains(later));
        }
        let stands =
            |finding: Diagnostic| if self.hindsight.explains(&finding) { finding.consequences } else { vec![finding] };
        findings.into_iter().flat_map(stands).collect()
    }
}

impl<'p> Observer<'p> for Judge<'_, 'p> {
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>) -> bool {
        self.hindsight.observe(event, context);
        if let Event::Launch(_, launch) = event {
            let kernel = self.program.function(launch.kernel);
            self.launched.push(kernel.span);
            let Some(entry) = self.entry.or(kernel.instance().map(|it| it.function)) else { return false };
            let found = self.kernels.check(self.program, launch, entry);
            found.into_iter().for_each(|finding| self.mistakes.add(finding));
            return false;
        }
        let Some(fault) = FAULTS.iter().find_map(|check| check(event, context)) else {
            let advice = ADVICE.iter().find_map(|check| check(event, context));
            advice.into_iter().for_each(|advice| self.mistakes.add(advice.diagnostic));
            return false;
        };
        // Reading stale data or setting the wrong value fails no call, so the run goes on as it was.
        let fails = !matches!(fault.diagnostic.rule, crate::Rule::UninitializedDeviceRead | crate::Rule::MemsetValue)
            || matches!(event, Event::Transfer(it) if it.fill.as_ref().and_then(|fill| fill.value.as_int()).is_some_and(|fill| fill.measure.is_bytes()));
        self.hindsight.note(&fault.diagnostic, event, context);
        let launch = if let Event::DeviceUse(used) = event { Some(used.site.span) } else { None };
        self.mistakes.add_fault(fault, launch);
        fails
    }
}
