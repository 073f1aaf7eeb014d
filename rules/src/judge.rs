//! Putting each event to the rules.

use crate::guidelines as advice;
use crate::hindsight::Hindsight;
use crate::mistakes::Mistakes;
use crate::{Report, hardening, lifetimes, memory_spaces, sizes, synchronisation};
use cuda_lint_host::{Context, Event, Observer, Slices};
use cuda_lint_kernel::Launch;

/// A rule that judges an event by the path's state alone.
type Check = fn(&Event, &Context) -> Option<Report>;

/// A rule that remembers earlier events. A new one is made for each run, and keeps what holds for the whole run;
/// what holds for one path only goes in a slice.
pub(crate) trait Checker {
    fn observe(&mut self, event: &Event, context: &Context, slices: &mut Slices) -> Vec<Report>;
}

/// The most specific first: the first that fires has the event.
const CHECKS: &[Check] = &[
    lifetimes::invalid_handle::check,
    synchronisation::capture_violation::check,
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
    sizes::pitch_misuse::check,
    sizes::sizeof_mismatch::check,
    sizes::size_in_elements::check,
    sizes::out_of_bounds_copy::check,
    lifetimes::uninitialized_device_read::check,
    synchronisation::missing_sync_before_read::check,
    synchronisation::buffer_reused_in_flight::check,
    synchronisation::unsynced_timing::check,
    synchronisation::missing_sync_before_exit::check,
    crate::kernels::launch_config::check_blind,
    advice::inexact_copy_kind::check,
    advice::pageable_async_copy::check,
];

fn checkers() -> Vec<Box<dyn Checker>> {
    vec![
        Box::<lifetimes::leak::Leaks>::default(),
        Box::<sizes::pitch_misuse::Layouts>::default(),
        Box::new(sizes::units::Units),
        Box::<sizes::tensor_bytes::Counts>::default(),
        Box::<memory_spaces::non_contiguous_tensor::Layouts>::default(),
        Box::<synchronisation::wrong_stream::Streams>::default(),
        Box::<hardening::narrow_index::Sizes>::default(),
        Box::<hardening::unchecked_tensor::Checks>::default(),
        Box::<hardening::missing_device_guard::Guards>::default(),
        Box::<hardening::wrong_device::Devices>::default(),
        Box::<synchronisation::stream_race::Races>::default(),
        Box::<synchronisation::unsynced_timing::Stopwatches>::default(),
        Box::new(advice::unchecked_launch::Launches),
    ]
}

/// Every rule always runs, so that turning one off never changes another's findings.
#[derive(Default)]
pub(crate) struct Judge {
    pub mistakes: Mistakes,
    pub hindsight: Hindsight,
    pub methods: hardening::missing_device_guard::Methods,
    checkers: Vec<Box<dyn Checker>>,
    /// Those of this run, which the kernel rules judge when it has ended.
    pub launches: Vec<Launch>,
}

impl Judge {
    pub fn begin_run(&mut self) {
        self.checkers = checkers();
        self.hindsight.begin_run();
        self.mistakes.begin_run();
    }
}

impl<'p> Observer<'p> for Judge {
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>, slices: &mut Slices) {
        self.hindsight.observe(event, context);
        self.methods.observe(event, context);
        match event {
            Event::Launch(_, launch) => return self.launches.push(Launch::clone(launch)),
            Event::RunEnds => {
                self.launches.iter_mut().for_each(|it| it.knows_its_end = context.has_scaled(&it.of_grid))
            }
            _ => {}
        }
        let first = CHECKS.iter().find_map(|check| check(event, context));
        let remembered = self.checkers.iter_mut().flat_map(|checker| checker.observe(event, context, slices));
        for report in first.into_iter().chain(remembered) {
            if !report.diagnostic.rule.is_default() {
                self.mistakes.add(report.diagnostic);
                continue;
            }
            self.hindsight.note(&report.diagnostic, event);
            let launch = if let Event::DeviceUse(used) = event { Some(used.site.span) } else { None };
            self.mistakes.add_fault(report, launch);
        }
    }
}
