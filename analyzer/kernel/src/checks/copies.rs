//! Asynchronous copies, from their start until their thread has waited for them.

use super::Access;
use super::trace::Trace;
use crate::fault::{Action, CopyRace, CopyRaceKind, Use};
use crate::state::State;
use crate::values::{Mask, ObjectId, Taint, Value};
use cuda_lint_preprocess::Span;

/// A thread with more copies on their way has lost count of them, or we have.
const MAX_PENDING: usize = 256;

/// What completes a copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// `cp.async` and pipelines: groups of loads.
    Groups,
    /// Groups of bulk stores.
    BulkGroups,
    /// A bulk load, which tells an `mbarrier`.
    Barrier,
}

pub struct Copy {
    /// The shared side.
    pub place: Value,
    pub bytes: i64,
    pub channel: Channel,
    pub threads: Mask,
    pub span: Span,
    pub call: Option<Span>,
    /// How many groups its threads have committed since.
    pub commits: i64,
    pub control: Taint,
}

#[derive(Default)]
pub struct Copies {
    pub found: Vec<CopyRace>,
    pub has_started: bool,
    pending: Vec<Copy>,
    /// The latest write to each object, and how many barriers came before it, unless a proxy fence has followed.
    unfenced: Vec<(ObjectId, Use, u32)>,
    /// [`Trace::hidden_waits`] when the lists were last true.
    known_until: u32,
}

impl Copies {
    /// Code that is not seen may have waited, committed or fenced.
    pub fn forget(&mut self) {
        self.pending.clear();
        self.unfenced.clear();
    }

    fn catch_up(&mut self, trace: &Trace) {
        if std::mem::replace(&mut self.known_until, trace.hidden_waits) != trace.hidden_waits {
            self.forget();
        }
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.unfenced.is_empty()
    }

    pub fn start(&mut self, state: &State, copy: Copy, trace: &Trace) {
        self.catch_up(trace);
        self.has_started = true;
        let Some(target) = copy.place.target.filter(|it| it.space.is_shared()) else { return };
        if copy.channel == Channel::BulkGroups
            && let Some(&(_, write, _)) = self.unfenced.iter().find(|(object, ..)| *object == target)
            && !copy.control.contains(Taint::OPAQUE)
        {
            let thread = copy.threads.first().unwrap_or(0);
            self.keep(state, target, (&copy, thread), write, CopyRaceKind::Unfenced, copy.control);
        }
        let is_known =
            copy.place.is_exact() && !(copy.place.taint | copy.control).intersects(Taint::OPAQUE | Taint::NOMINAL);
        if is_known && self.pending.len() < MAX_PENDING {
            self.pending.push(copy);
        }
    }

    pub fn commit(&mut self, state: &State, channel: Channel) {
        let own = self.pending.iter_mut().filter(|it| it.channel == channel);
        own.filter(|it| !(it.threads & *state.paths.active()).is_empty()).for_each(|it| it.commits += 1);
    }

    /// The copies that are complete once at most this many groups are not. None waits for all, committed or not.
    pub fn wait(&mut self, state: &State, channel: Channel, groups: Option<i64>, trace: &Trace) -> Vec<Copy> {
        self.catch_up(trace);
        let is_done = |it: &mut Copy| {
            let is_own = channel == Channel::Barrier || !(it.threads & *state.paths.active()).is_empty();
            it.channel == channel && is_own && groups.is_none_or(|groups| it.commits > groups)
        };
        self.pending.extract_if(.., is_done).collect()
    }

    /// A thread's fence covers its own writes. After a barrier, that of the one thread which starts the copy covers all.
    pub fn fence(&mut self, state: &State, trace: &Trace) {
        let is_alone = state.paths.active().count() == 1;
        self.unfenced.retain(|(.., barriers)| !is_alone && *barriers != trace.waits().0);
    }

    /// Of shared memory.
    #[inline]
    pub fn access(&mut self, state: &State, access: &Access, trace: &Trace) {
        self.catch_up(trace);
        let (place, active, control) = (access.place, state.paths.active(), state.paths.control());
        let rests_on = place.taint | control;
        let by = |thread| state.use_by(thread, access.action, state.callers.visible(access.span));
        // Dynamic memory holds many arrays, and the copy may be of another.
        if access.action == Action::Write && !control.contains(Taint::OPAQUE) && is_array(state, access) {
            self.unfenced.retain(|(object, ..)| *object != access.object);
            self.unfenced.extend(active.last().map(|thread| (access.object, by(thread), trace.waits().0)));
        }
        if self.pending.is_empty() || !place.is_exact() || rests_on.intersects(Taint::OPAQUE | Taint::NOMINAL) {
            return;
        }
        let (Some((low, high)), width) = (place.lanes.hull_of(active), state.room(place.ty)) else { return };
        let pending = std::mem::take(&mut self.pending);
        for copy in pending.iter().filter(|it| it.place.target == Some(access.object)) {
            let kind = match (copy.channel, access.action) {
                (Channel::BulkGroups, Action::Read) | (Channel::Groups | Channel::Barrier, Action::Write) => continue,
                (Channel::BulkGroups, _) => CopyRaceKind::SourceReused,
                _ => CopyRaceKind::Unwaited,
            };
            // A guess may put two stages in one place.
            if (place.taint | copy.place.taint).intersects(Taint::UNFOUNDED) {
                continue;
            }
            let near = |it: &usize| (low - copy.bytes + 1..high + width).contains(&copy.place.lanes.at(*it));
            let meet = |own: usize| {
                let start = copy.place.lanes.at(own);
                let other =
                    active.threads().find(|it| (start - width + 1..start + copy.bytes).contains(&place.lanes.at(*it)));
                Some((own, other?))
            };
            if let Some((own, other)) = copy.threads.threads().filter(near).take(64).find_map(meet) {
                self.keep(state, access.object, (copy, own), by(other), kind, rests_on | copy.control);
            }
        }
        self.pending = pending;
    }

    fn keep(
        &mut self,
        state: &State,
        object: ObjectId,
        (copy, thread): (&Copy, usize),
        other: Use,
        kind: CopyRaceKind,
        rests_on: Taint,
    ) {
        let object = &state.memory[object];
        let Some(declared) = object.origin.filter(|it| self.found.iter().all(|other| other.declared != *it)) else {
            return;
        };
        let action = if copy.channel == Channel::BulkGroups { Action::Read } else { Action::Write };
        let copy = Use { call: copy.call, ..state.use_by(thread, action, copy.span) };
        self.found.push(CopyRace { declared, name: object.name, copy, other, kind, assumed: state.assumed(rests_on) });
    }
}

/// Whether the threads fill part of an array, and do not just set a flag beside it.
fn is_array(state: &State, access: &Access) -> bool {
    access.place.lanes.is_each() || (!access.place.is_exact() && state.paths.active().count() > 1)
}
