//! The masks and widths of shuffles and votes.

use crate::fault::{Fault, MaskFault};
use crate::state::State;
use crate::values::{Mask, Taint, Value, WARP};
use cuda_lint_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

struct Found {
    call: Span,
    /// The call, or that of its wrapper.
    place: Span,
    name: Symbol,
    fault: MaskFault,
    absent: Option<usize>,
}

#[derive(Default)]
pub struct Masks {
    /// The first fault of each call.
    found: Vec<Found>,
    /// The threads that have made each call while others were elsewhere.
    diverged_calls: FxHashMap<(Symbol, Span), Mask>,
    /// Two threads of a warp whose data ends the latest loop with [`Taint::UNEVEN`].
    uneven: [usize; 2],
}

impl Masks {
    pub fn call(&mut self, state: &State, name: Symbol, mask: Option<&Value>, width: Option<&Value>, call: Span) {
        if let Some(active) = state.paths.diverged() {
            let threads = self.diverged_calls.entry((name, call)).or_default();
            *threads = *threads | **active;
        }
        let is_checked = !state.geometry.launch.is_hip && state.callers.of_hidden_code.is_none();
        // A wrapper in another file that all its callers get to is not where they have parted.
        let is_wrapper =
            |outer: &Span| outer.file != call.file && state.callers.threads == state.paths.active().count();
        let outer = state.callers.outermost.filter(is_wrapper).unwrap_or(call);
        if is_checked && self.found.iter().all(|other| other.place != call && other.place != outer) {
            let is_full =
                mask.is_some_and(|it| it.common(state.paths.active()).is_some_and(|it| it as u32 == u32::MAX));
            let is_uneven = is_full && state.paths.control() & (Taint::UNEVEN | Taint::OPAQUE) == Taint::UNEVEN;
            let uneven =
                is_uneven.then(|| (MaskFault::Uneven(self.uneven.map(|it| state.geometry.coordinates(it))), None));
            let place =
                |fault| if matches!(fault, MaskFault::Uneven(_) | MaskFault::Absent { .. }) { outer } else { call };
            let fault = fault(state, mask, width).or(uneven);
            self.found.extend(fault.map(|(fault, absent)| Found { call, place: place(fault), name, fault, absent }));
        }
    }

    /// The taint of a loop whose test is data, if the lanes of a warp have read that from different places.
    pub fn loop_test(&mut self, state: &State, test: &Value) -> Taint {
        let (active, is_plain) = (state.paths.active(), test.is_data() && !test.taint.contains(Taint::MIXED));
        let first = active.first().filter(|_| is_plain && state.geometry.is_as_launched);
        let pair = first.and_then(|first| {
            let mut warp = active.threads().take_while(|it| it / WARP == first / WARP);
            Some([first, warp.find(|it| test.lanes.at(*it) != test.lanes.at(first))?])
        });
        self.uneven = pair.unwrap_or(self.uneven);
        Taint::UNEVEN.when(pair.is_some())
    }

    /// Since Volta, a lane that a mask names may make its call of the same intrinsic in another branch.
    pub fn finish(&self) -> impl Iterator<Item = Fault> {
        let stands = |found: &&Found| {
            let mut others =
                self.diverged_calls.iter().filter(|((name, call), _)| *name == found.name && *call != found.call);
            found.absent.is_none_or(|absent| !others.any(|(_, threads)| threads.has(absent)))
        };
        self.found.iter().filter(stands).map(|&Found { place, name, fault, .. }| Fault::WarpMask {
            call: place,
            name,
            fault,
        })
    }
}

/// With the thread that a mask names in vain, if that is the fault.
fn fault(state: &State, mask: Option<&Value>, width: Option<&Value>) -> Option<(MaskFault, Option<usize>)> {
    let (control, active) = (state.paths.control(), state.paths.active());
    let width = width.filter(|width| !width.taint.intersects(Taint::UNCERTAIN) && !control.contains(Taint::OPAQUE));
    if let Some(width) =
        width.and_then(|width| width.common(active)).filter(|it| !matches!(it, 1 | 2 | 4 | 8 | 16 | 32))
    {
        return Some((MaskFault::Width(width), None));
    }
    let masks = mask.filter(|mask| mask.is_exact() && !mask.taint.intersects(Taint::UNCERTAIN - Taint::SHAPE))?;
    // If all threads make the call, a mask may be made for the block that the host picked, where this run has another.
    let picked =
        state.geometry.launch.block.iter().fold(1i64, |all, size| all.saturating_mul(size.map_or(0, |it| it.value)));
    let fits_block = |mask: u32| mask == u32::MAX || ((1..32).contains(&picked) && mask == (1 << picked) - 1);
    let is_whole = state.paths.diverged().is_none() && masks.common(active).is_some_and(|mask| fits_block(mask as u32));
    if is_whole || control.intersects(Taint::UNFOUNDED) {
        return None;
    }
    let elsewhere = *state.paths.alive() - *active;
    active.threads().find_map(|thread| {
        let (mask, warp) = (masks.lanes.at(thread) as u32, thread / WARP);
        match mask & elsewhere.warp(warp) {
            _ if mask >> (thread % WARP) & 1 == 0 => {
                Some((MaskFault::LeftOut { thread: state.geometry.coordinates(thread), mask }, None))
            }
            0 => None,
            lanes => {
                let absent = warp * WARP + lanes.trailing_zeros() as usize;
                Some((MaskFault::Absent { thread: state.geometry.coordinates(absent), mask }, Some(absent)))
            }
        }
    })
}
