//! Reads of shared memory that no thread has written, whose values reach global memory.

use super::Access;
use super::trace::Trace;
use crate::fault::{Action, Fault, MaskFault, UnsetRead};
use crate::state::{Source, State};
use crate::values::{Mask, ObjectId, Space, Taint, WARP};
use rustc_hash::FxHashMap;

/// More shared memory than any block has.
const MAX_BYTES: i64 = 1 << 18;
const UNWRITTEN: u8 = 0;
const WRITTEN: u8 = 1;
/// From here on, a byte's state is the number of the source of its garbage.
const FIRST_SOURCE: u8 = 2;

#[derive(Default)]
pub struct Unset {
    pub found: Vec<Fault>,
    /// Code that was not run may have written any shared memory.
    pub is_blind: bool,
    /// The state of each byte. None if that is not known.
    objects: FxHashMap<ObjectId, Option<Vec<u8>>>,
    reported: Vec<usize>,
}

/// What a read of shared memory gives that is not sound.
pub enum Reading {
    New(Mask, Box<UnsetRead>),
    Passed(Mask, usize),
}

impl Unset {
    /// Of shared memory.
    pub fn access(&mut self, state: &State, access: &Access, trace: &Trace) -> Option<Reading> {
        let (place, geometry, active) = (access.place, &state.geometry, state.paths.active());
        let (control, width) = (state.paths.control(), state.room(place.ty));
        self.is_blind |= !geometry.is_as_launched || trace.has_parted;
        if self.is_blind {
            return None;
        }
        let bytes = self.objects.entry(access.object).or_insert(Some(Vec::new()));
        let is_foreign = |taint: Taint| taint.inputs() & !geometry.extents != 0;
        let is_known =
            place.is_exact() && geometry.is_witnessed(place.taint | control) && !is_foreign(place.taint | control);
        let is_hidden = access.object.space == Space::DynamicShared && trace.may_be_ordered;
        // Wherever an atomic sum falls, it builds on what was there.
        if !trace.is_tracked(access.object) || is_hidden || (!is_known && access.action == Action::Write) {
            *bytes = None;
        }
        let bytes = bytes.as_mut().filter(|_| is_known)?;
        let size = state.memory[access.object].size.map_or(MAX_BYTES, |size| size.value.min(MAX_BYTES));
        let inside = |thread: usize| Some(place.lanes.at(thread)).filter(|at| (0..=size - width).contains(at));
        if access.action != Action::Read {
            let garbage = access.stored.and_then(|value| state.garbage.of(value));
            let mut fresh = Mask::NONE;
            if access.action == Action::Atomic {
                fresh = active.filter(|it| inside(it).is_some_and(|at| state_at(bytes, at) == UNWRITTEN));
            }
            for (thread, at) in active.threads().filter_map(|thread| Some((thread, inside(thread)? as usize))) {
                let source = garbage.filter(|(threads, _)| threads.has(thread));
                let source = source.and_then(|(_, source)| u8::try_from(source).ok()?.checked_add(FIRST_SOURCE));
                bytes.resize(bytes.len().max(at + width as usize), UNWRITTEN);
                // An atomic builds on what was there.
                if !fresh.has(thread) {
                    bytes[at..at + width as usize].fill(source.unwrap_or(WRITTEN));
                }
            }
            return None;
        }
        // How far a read goes may be limited by more than the code says.
        if place.taint.contains(Taint::PICK) {
            return None;
        }
        let found = |thread| inside(thread).map_or(WRITTEN, |at| state_at(bytes, at));
        let threads = active.filter(|thread| found(thread) != WRITTEN);
        let first = threads.first()?;
        if let Some(source) = threads.threads().find_map(|thread| found(thread).checked_sub(FIRST_SOURCE)) {
            return Some(Reading::Passed(threads, source.into()));
        }
        let read = UnsetRead {
            declared: state.memory[access.object].origin?,
            element: state.spell_element(access.object, place.ty, place.lanes.at(first)),
            by: state.use_by(first, Action::Read, state.callers.visible(access.span)),
            used: access.span,
            block: geometry.block_index,
            assumed: state.assumed(place.taint | control | geometry.shape_taint() | geometry.grid_taint()),
        };
        Some(Reading::New(threads, Box::new(read)))
    }

    /// Of shared memory. What one lane stores for a warp that lacks lanes is that warp's result.
    #[inline]
    pub fn sum_up(&mut self, state: &State, access: &Access) {
        if let Some((threads, source)) = access.stored.and_then(|value| state.garbage.of(value))
            && let Source::Shuffle { fault: MaskFault::Missing { .. }, .. } = state.garbage.sources[source]
            && let last = (state.geometry.threads - 1) / WARP
            && let lanes = state.paths.active().warp(last)
            && lanes.count_ones() == 1
            && lanes & threads.warp(last) != 0
        {
            self.reach(state, access);
        }
    }

    /// Of global memory.
    #[inline]
    pub fn reach(&mut self, state: &State, access: &Access) {
        let Some((threads, source)) = access.stored.and_then(|value| state.garbage.of(value)) else { return };
        let is_used =
            !(threads & *state.paths.active()).is_empty() && state.geometry.is_witnessed(state.paths.control());
        if !is_used || self.reported.contains(&source) {
            return;
        }
        self.reported.push(source);
        self.found.push(match &state.garbage.sources[source] {
            Source::Unset(read) => {
                Fault::UnsetRead(UnsetRead { used: state.callers.visible(access.span), ..read.clone() })
            }
            &Source::Shuffle { call, name, fault } => Fault::WarpMask { call, name, fault },
        });
    }
}

fn state_at(bytes: &[u8], offset: i64) -> u8 {
    bytes.get(offset as usize).copied().unwrap_or(UNWRITTEN)
}
