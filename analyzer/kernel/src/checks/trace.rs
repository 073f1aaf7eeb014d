//! The log of a run's shared accesses and barriers.

use super::Access;
use super::copies::Copy;
use crate::fault::{Action, Race, RaceKind, Use};
use crate::state::State;
use crate::values::{Form, Lanes, Mask, ObjectId, Taint, Value, WARP};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use rustc_hash::FxHashMap;

pub struct Entry {
    pub object: ObjectId,
    /// Accesses can race only if this is equal: the possible barriers so far, and those that the threads reached.
    pub interval: (u32, u32),
    /// How many warp barriers and fences came before it.
    pub warp_barriers: u32,
    pub fences: u32,
    pub threads: Mask,
    pub offsets: Lanes,
    pub ty: Type,
    pub width: i64,
    pub action: Action,
    pub stored: Option<Value>,
    /// Data adds to the offsets.
    pub by_data: bool,
    /// Each thread stores what it read at the offset in `stored`, and nothing has written the object since.
    pub copies_within: bool,
    pub address: Taint,
    pub control: Taint,
    pub is_volatile: bool,
    /// It is the start or the end of an asynchronous copy.
    pub is_copy: bool,
    pub span: Span,
    pub call: Option<Span>,
    /// The call of the accessor that it lies in.
    pub accessor: Option<Span>,
}

/// A barrier that some threads did not reach.
pub struct Skip {
    pub span: Span,
    pub present: Mask,
    /// The number of entries before it.
    pub time: usize,
    /// When all threads had reached equally many barriers again.
    pub until: Option<usize>,
    pub control: Taint,
}

#[derive(Default)]
pub struct Trace {
    pub entries: Vec<Entry>,
    pub skips: Vec<Skip>,
    /// The threads that have returned while others went on, and where.
    pub exits: Vec<(Mask, Span)>,
    /// The threads that a branch has split, and the number of entries before it.
    splits: Vec<(Mask, usize)>,
    /// The races that need no search: of collectives, and of updates at an index from data.
    pub collisions: Vec<Race>,
    /// A lock may have been taken since the last barrier, and orders accesses in a way that the log does not show.
    pub is_locked: bool,
    /// Code that is not seen, or a loop that spins, may have waited for any thread of the grid.
    pub may_be_ordered: bool,
    /// How often threads may have waited in code that was not run.
    pub hidden_waits: u32,
    /// Threads have waited in different places, so the order in which they ran here is not the real one.
    pub has_parted: bool,
    /// The barriers for some of the block's threads, each with the number of entries before it.
    group_barriers: Vec<(Mask, usize)>,
    /// When each object was first changed in a way that the log does not show, and when any may have been.
    untracked: FxHashMap<Option<ObjectId>, usize>,
    /// The storage of the collectives that ran since the last barrier.
    collectives: FxHashMap<(ObjectId, i64), Use>,
    /// Threads by how many barriers they have reached, if that differs. The hardware pairs arrivals by that count.
    arrivals: Vec<(Mask, u32)>,
    /// A result of `min` or `max` that all threads share, and the entry that may have read an argument for it.
    clamp: Option<(u64, usize)>,
    barriers: u32,
    possible_barriers: u32,
    warp_barriers: u32,
    fences: u32,
}

impl Trace {
    /// How many times threads may have waited for the block, and for their warp.
    pub fn waits(&self) -> (u32, u32) {
        (self.barriers + self.possible_barriers, self.warp_barriers)
    }

    pub fn barrier(&mut self, state: &State, span: Span) {
        let (control, present, alive) = (state.paths.control(), *state.paths.active(), *state.paths.alive());
        let is_whole = present.count() == state.geometry.threads;
        self.has_parted |= present != alive;
        if !is_whole && control.intersects(Taint::UNFOUNDED) {
            return self.possible_barrier();
        }
        if !is_whole {
            self.skips.push(Skip { span, present, time: self.entries.len(), until: None, control });
        }
        let mut arrivals: Vec<(Mask, u32)> = Vec::new();
        for (threads, count) in self.groups(alive) {
            for (threads, count) in [(threads & present, count + 1), (threads - present, count)] {
                match arrivals.iter_mut().find(|other| other.1 == count) {
                    Some(other) => other.0 = other.0 | threads,
                    None if threads.is_empty() => {}
                    None => arrivals.push((threads, count)),
                }
            }
        }
        (self.barriers, self.is_locked, self.arrivals) = (self.barriers + 1, false, arrivals);
        self.collectives.clear();
        if self.arrivals.len() == 1 {
            self.end_skips();
        }
    }

    /// Something that may order all that came before it.
    pub fn possible_barrier(&mut self) {
        self.may_be_ordered = true;
        self.left_out_barrier();
    }

    /// Likewise within the block alone.
    pub fn left_out_barrier(&mut self) {
        self.hidden_waits += 1;
        self.end_interval();
    }

    /// The threads arrive at an `mbarrier`, and wait for nothing.
    pub fn arrival(&mut self, state: &State) {
        (self.may_be_ordered, self.has_parted) = (true, self.has_parted || state.paths.diverged().is_some());
        self.end_interval();
    }

    fn end_interval(&mut self) {
        self.possible_barriers += 1;
        self.collectives.clear();
        self.arrivals.clear();
        self.end_skips();
    }

    /// A named barrier at which all the threads that it counts have arrived together.
    pub fn group_barrier(&mut self, state: &State) {
        self.has_parted = true;
        self.group_barriers.push((*state.paths.active(), self.entries.len()));
    }

    /// Whether a chain of named barriers leads from one thread's entry to a later one of another.
    pub fn is_ordered(&self, (first, from): (usize, usize), (second, until): (usize, usize)) -> bool {
        let between = self.group_barriers.iter().filter(|(_, time)| (from + 1..=until).contains(time));
        let joins = |reached: &Mask, group: &Mask| group.has(first) || !(*reached & *group).is_empty();
        between.fold(Mask::NONE, |all, (group, _)| if joins(&all, group) { all | *group } else { all }).has(second)
    }

    pub fn split(&mut self, threads: Mask) {
        if !self.entries.is_empty() && self.splits.last() != Some(&(threads, self.entries.len())) {
            self.splits.push((threads, self.entries.len()));
        }
    }

    /// The threads that were still with those of a skip after an entry. What made them miss that is another cause.
    pub fn parted_after(&self, time: usize, skip: &Skip) -> Mask {
        let later = self.splits[self.splits.partition_point(|(_, at)| *at <= time)..].iter();
        let parted = later.take_while(|(_, at)| *at <= skip.time).filter(|(all, _)| !(*all & skip.present).is_empty());
        parted.fold(Mask::NONE, |parted, (all, _)| parted | *all)
    }

    pub fn warp_barrier(&mut self) {
        self.warp_barriers += 1;
    }

    pub fn fence(&mut self) {
        self.fences += 1;
    }

    fn end_skips(&mut self) {
        let now = self.entries.len();
        self.skips.iter_mut().rev().take_while(|skip| skip.until.is_none()).for_each(|skip| skip.until = Some(now));
    }

    /// These threads, by how many barriers they have reached.
    fn groups(&self, threads: Mask) -> smallvec::SmallVec<[(Mask, u32); 1]> {
        let groups = self.arrivals.iter().map(|(group, count)| (*group & threads, *count));
        if self.arrivals.is_empty() { [(threads, 0)].into() } else { groups.filter(|it| !it.0.is_empty()).collect() }
    }

    /// None for any object.
    pub fn lose_track(&mut self, object: Option<ObjectId>) {
        self.untracked.entry(object).or_insert(self.entries.len());
    }

    pub fn is_tracked(&self, object: ObjectId) -> bool {
        self.untracked.is_empty() || [None, Some(object)].iter().all(|key| !self.untracked.contains_key(key))
    }

    /// A copy writes its target at some time between its start and its end, so both are logged.
    pub fn log_copy(&mut self, state: &State, copy: &Copy) {
        let (Some(object), place, span) = (copy.place.target, &copy.place, copy.span) else { return };
        let logged = self.entries.len();
        let stored = Some(&Value::opaque(place.ty));
        self.log(state, &Access { object, place, action: Action::Write, stored, is_volatile: false, span });
        for entry in &mut self.entries[logged..] {
            (entry.threads, entry.width, entry.is_copy) = (entry.threads & copy.threads, copy.bytes, true);
            (entry.span, entry.call, entry.control) = (span, copy.call, entry.control | copy.control);
        }
    }

    /// The entries from before the log lost track of an object.
    pub fn while_tracked(&self, object: ObjectId) -> &[Entry] {
        let times = [None, Some(object)].map(|key| self.untracked.get(&key).map_or(self.entries.len(), |time| *time));
        &self.entries[..times[0].min(times[1]).min(self.entries.len())]
    }

    /// The reads at these places, from an entry on, race with nothing.
    pub fn drop_reads(&mut self, from: usize, places: &[Span]) {
        for place in places.iter().filter(|place| place.exact) {
            let entries = self.entries[from..].iter_mut().filter(|it| it.action == Action::Read && it.span == *place);
            entries.for_each(|it| it.threads = Mask::NONE);
        }
    }

    /// In `x = min(x, y)` all threads get one result, whether they read the old value or the new.
    pub fn clamp(&mut self, result: &Value, argument: &Value) {
        let is_read = |entry: &&Entry| Some(entry.object) == argument.target && entry.offsets == argument.lanes;
        let read = self.entries.iter().rev().take(2).position(|entry| entry.action == Action::Read && is_read(&entry));
        self.clamp = read.map(|back| (result.fingerprint(), self.entries.len() - 1 - back));
    }

    pub fn log(&mut self, state: &State, &Access { object, place, action, stored, span, is_volatile }: &Access) {
        let (control, by_data) = (state.paths.control(), place.form == Form::Partial);
        let rests_on = place.taint | control;
        let is_known =
            (place.is_exact() || by_data) && !rests_on.intersects(Taint::OPAQUE | Taint::STRAY) && !self.is_locked;
        if action == Action::Write && (by_data || !is_known || rests_on.intersects(Taint::UNFOUNDED)) {
            self.lose_track(Some(object));
        }
        if let (Some((result, time)), Some(stored)) = (self.clamp.take(), stored)
            && let read = &mut self.entries[time]
            && (result, read.object, &read.offsets) == (stored.fingerprint(), object, &place.lanes)
        {
            read.threads = Mask::NONE;
        }
        for (threads, count) in self.groups(*state.paths.active()).into_iter().filter(|_| is_known) {
            self.entries.push(Entry {
                object,
                interval: (self.possible_barriers, count),
                warp_barriers: self.warp_barriers,
                fences: self.fences,
                threads,
                offsets: place.lanes.clone(),
                ty: place.ty,
                width: state.room(place.ty),
                action,
                stored: stored.cloned(),
                by_data,
                copies_within: stored.is_some_and(|value| value.id == state.identity_of_load(object, None, 0)),
                address: place.taint,
                control,
                is_volatile: is_volatile || state.memory[object].is_volatile,
                is_copy: false,
                span: state.callers.visible(span),
                accessor: state.callers.of_accessor,
                call: state.callers.outermost,
            });
        }
    }

    /// A plain update of the element that each thread's data picks, by more threads than there are elements. As many
    /// are enough if they count bytes, which nobody would do for a permutation.
    pub fn update(&mut self, state: &State, &Access { object, place, stored, span, .. }: &Access) {
        let (array, active, control) = (&state.memory[object], state.paths.active(), state.paths.control());
        let Some(size) = array.size.filter(|it| !it.guessed && place.form == Form::Partial && !place.lanes.is_each())
        else {
            return;
        };
        let spare = active.count() as i64 - size.value / state.room(place.ty);
        if let Some((first, last)) =
            active.first().zip(active.last()).filter(|(a, b)| !state.geometry.share_a_warp(*a, *b))
            && (spare > 0
                || (spare == 0
                    && place.taint.contains(Taint::FEW)
                    && stored.is_some_and(|it| it.form == Form::Partial)))
            && control.inputs() & !state.geometry.extents == 0
            && !self.is_locked
            && state.geometry.is_as_launched
            && state.geometry.is_witnessed(place.taint | control)
            && let Some(declared) = array.origin.filter(|it| self.collisions.iter().all(|other| other.declared != *it))
        {
            let by = |thread| state.use_by(thread, Action::Write, state.callers.visible(span));
            self.collisions.push(Race {
                declared,
                element: state.spell_element(object, place.ty, place.lanes.at(first)),
                earlier: by(first),
                later: by(last),
                kind: RaceKind::SameStatement,
                exit: None,
                accessors: [None; 2],
                by_data: true,
                is_copy: false,
                assumed: state.assumed(control),
            });
        }
    }

    /// A collective that takes a value from every thread of the block, which those that have returned do not give.
    pub fn reduction(&mut self, state: &State, storage: &Value, span: Span) {
        let (geometry, control, span) = (&state.geometry, state.paths.control(), state.callers.visible(span));
        if let Some(&(gone, exit)) = self.exits.first()
            && let Some((absent, reader)) = gone.first().zip(state.paths.active().first())
            && let Some(object) = storage.target.filter(|_| storage.is_shared()).map(|it| &state.memory[it])
            && let Some(declared) = object.origin.filter(|it| self.collisions.iter().all(|other| other.declared != *it))
            && geometry.is_as_launched
            && geometry.is_witnessed(control)
        {
            self.collisions.push(Race {
                declared,
                element: object.name.to_string(),
                earlier: state.use_by(absent, Action::Write, span),
                later: state.use_by(reader, Action::Read, span),
                kind: RaceKind::SkippedWrite { barrier: span },
                exit: Some(exit),
                accessors: [None; 2],
                by_data: false,
                is_copy: false,
                assumed: state.assumed(control),
            });
        }
    }

    /// A block collective waits for all threads inside itself, but the first warp may use its storage until it returns.
    pub fn collective(&mut self, state: &State, storage: &Value, span: Span) {
        let (active, control) = (state.paths.active(), state.paths.control());
        let is_block_wide = state.paths.diverged().is_none() && active.count() > WARP;
        let is_sure = !control.contains(Taint::OPAQUE) && state.geometry.is_as_launched;
        let key =
            storage.target.zip(storage.common(active)).filter(|_| storage.is_shared() && is_block_wide && is_sure);
        let later = state.use_by(WARP, Action::Write, state.callers.visible(span));
        if let Some((key, earlier)) = key.and_then(|key| self.collectives.get_key_value(&key))
            && let object = &state.memory[key.0]
            && let Some(declared) = object.origin.filter(|it| self.collisions.iter().all(|other| other.declared != *it))
        {
            self.collisions.push(Race {
                declared,
                element: object.name.to_string(),
                earlier: Use { thread: [0; 3], action: Action::Read, ..*earlier },
                later,
                kind: RaceKind::Collective,
                exit: None,
                accessors: [None; 2],
                by_data: false,
                is_copy: false,
                assumed: state.assumed(control),
            });
        }
        self.left_out_barrier();
        self.collectives.extend(key.map(|key| (key, later)));
    }
}

impl Entry {
    pub fn touches(&self, thread: usize, offset: i64) -> bool {
        self.threads.has(thread) && (0..self.width).contains(&offset.wrapping_sub(self.offsets.at(thread)))
    }

    /// Whether neighbouring threads use different elements.
    pub fn is_spread(&self) -> bool {
        let mut offsets = self.threads.threads().map(|thread| self.offsets.at(thread));
        offsets.next().zip(offsets.next()).is_some_and(|(a, b)| a != b)
    }
}
