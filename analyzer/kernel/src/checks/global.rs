//! Races in global memory: within the block that runs, and against the log of another block.

use super::Access;
use super::trace::Trace;
use crate::fault::{Action, Assumed, Coordinates, GlobalRace, GlobalRaceKind, Use};
use crate::state::State;
use crate::values::{Form, Lanes, Mask, Taint, Value, WARP};
use cuda_lint_ir::Builtin;
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

const MAX_ENTRIES: usize = 256;
/// How many pairs of accesses are compared thread by thread.
const MAX_COMPARISONS: usize = 48;

#[derive(Clone)]
struct Entry {
    key: u64,
    name: Symbol,
    place: Value,
    /// The least offset, and the end of the greatest.
    hull: (i64, i64),
    element_size: i64,
    threads: Mask,
    action: Action,
    /// What all threads store, if it is a known number.
    constant: Option<i64>,
    /// All threads of all blocks store the same.
    is_uniform: bool,
    /// It stores something that depends on what the same threads read there.
    is_update: bool,
    control: Taint,
    interval: u32,
    span: Span,
    call: Option<Span>,
}

/// A block's accesses, up to the first thing that may order them with those of another block.
#[derive(Clone, Default)]
pub struct Log {
    entries: Vec<Entry>,
    block: Coordinates,
    shape: Coordinates,
    assumed: Assumed,
}

#[derive(Default)]
pub struct Global {
    log: Log,
    /// From here on, accesses may be ordered in ways that the log does not show.
    is_closed: bool,
    /// Likewise for plain accesses. A ticket alone, with no fence or wait, puts no store before another thread's atomic.
    has_ticket: bool,
    found: Vec<GlobalRace>,
    /// The latest reads, each with the identity of what it gave, and the number of barriers before it.
    reads: Vec<(u64, Value, u32)>,
    /// The most values that any index with [`Taint::FEW`] has.
    pub few: i64,
    /// The next store changes its element even if all threads compute the same.
    pub accumulates: bool,
    /// The inputs that a thread's index is taken a remainder by, and those that it is divided by.
    pub moduli: Inputs,
    pub divisors: Inputs,
    /// The inputs in the offsets of updated elements.
    pub of_updates: Inputs,
    pub updates: u32,
    /// By object: a write beyond the first warp since the last barrier.
    recent_writes: FxHashMap<u64, (Use, u32)>,
    /// Such writes that came before an atomic of the first thread.
    announced: FxHashMap<u64, [Use; 2]>,
    /// The atomic is meant for other blocks: a fence came before it, or its result is compared with their number.
    is_publishing: bool,
}

impl Global {
    pub fn fence(&mut self) {
        (self.is_closed, self.is_publishing) = (true, true);
    }

    /// A test for equality.
    pub fn compare(&mut self, state: &State, ticket: &Value, count: &Value) {
        if !self.announced.is_empty() && ticket.taint.intersects(Taint::DATA | Taint::GUESS) && count.is_exact() {
            let blocks = state.geometry.builtin(Builtin::GridSize, 0);
            self.is_publishing |=
                count.lanes == blocks.lanes.plus(-1) && count.taint.contains(blocks.taint) && count.lanes.at(0) > 0;
        }
    }

    /// An atomic whose result is used, so that it may take a lock or a ticket.
    pub fn signal(&mut self, state: &State, trace: &Trace, span: Span) {
        self.has_ticket = true;
        let (active, control) = (state.paths.active(), state.paths.control());
        if active.count() == 1 && active.has(0) && !control.contains(Taint::OPAQUE) {
            let atomic = state.use_by(0, Action::Atomic, state.callers.visible(span));
            let recent = self.recent_writes.iter().filter(|(_, (_, interval))| *interval == trace.waits().0);
            self.announced.extend(recent.map(|(key, (write, _))| (*key, [*write, atomic])));
        }
    }

    #[inline]
    pub fn access(&mut self, state: &State, access: &Access, trace: &Trace) {
        let (place, object, active) = (access.place, &state.memory[access.object], state.paths.active());
        let (control, interval) = (state.paths.control(), trace.waits().0);
        let by = |thread| state.use_by(thread, access.action, state.callers.blame(access.span));
        if access.action != Action::Read
            && let Some(thread) = active.last().filter(|last| *last >= WARP && !control.contains(Taint::OPAQUE))
        {
            self.recent_writes.insert(object.key, (by(thread), interval));
        } else if access.action == Action::Read
            && self.is_publishing
            && let Some([write, atomic]) = self.announced.remove(&object.key)
        {
            self.keep(state, object.name, None, [write, atomic], GlobalRaceKind::Unpublished, control);
        }
        // A store waits for nothing. If it is a signal, the block that polls for it closes its own log.
        let polls = access.action != Action::Write && (access.is_volatile || object.is_volatile);
        self.is_closed |= polls || trace.may_be_ordered || trace.has_parted;
        let is_doubtful = control.intersects(Taint::OPAQUE | Taint::GUESS) || !state.geometry.is_as_launched;
        let is_closed = self.is_closed || (self.has_ticket && access.action != Action::Atomic);
        if is_closed || is_doubtful || !matches!(place.form, Form::Exact | Form::Partial) {
            return;
        }
        let is_update = self.is_update(access, interval);
        // A struct that is read and stored whole keeps most of its members as they were.
        if is_update && state.unit.is_aggregate(place.ty) && !self.accumulates {
            return;
        }
        if access.action == Action::Read {
            self.reads.truncate(7);
            self.reads.insert(0, (state.identity_of_place(place), place.clone(), interval));
        }
        // Data that is tested for equality may single out one thread.
        if is_update && !control.contains(Taint::MATCH) && !place.taint.intersects(Taint::UNFOUNDED | Taint::WRAPPED) {
            self.updates += 1;
            self.of_updates |= place.taint.inputs();
            self.update(state, access);
        }
        // A thread whose index is clamped reads only to stay in step, and drops the value.
        if place.is_exact()
            && !(access.action == Action::Read && place.taint.contains(Taint::CLAMPED))
            && state.geometry.is_witnessed(place.taint)
            && self.log.entries.len() < MAX_ENTRIES
            && let Some((low, high)) = place.lanes.hull_of(active)
        {
            let width = state.room(place.ty);
            self.log.entries.push(Entry {
                key: object.key,
                name: object.name,
                place: place.clone(),
                hull: (low, high + width),
                element_size: state.element_size(access.object, place.ty),
                threads: *active,
                action: access.action,
                constant: access.stored.filter(|it| it.target.is_none()).and_then(|it| match it.form {
                    Form::Real(number) => Some(number.to_bits() as i64),
                    _ => it.common(active),
                }),
                is_uniform: !is_update
                    && access.stored.is_some_and(|it| !it.derived_taint().intersects(Taint::VARIES | Taint::BLOCK)),
                is_update,
                control,
                interval,
                span: state.callers.blame(access.span),
                call: state.callers.outermost,
            });
        }
    }

    fn is_update(&self, Access { place, stored, .. }: &Access, interval: u32) -> bool {
        let is_there = |read: &Value| {
            (read.target, read.form, read.id) == (place.target, place.form, place.id) && read.lanes == place.lanes
        };
        stored.is_some_and(|value| {
            // An integer that all threads load alike has been given a value, and is no longer marked as data.
            (self.accumulates || value.derived_taint().contains(Taint::VARIES | Taint::DATA))
                && self.reads.iter().any(|(id, read, when)| *when == interval && *id != value.id && is_there(read))
        })
    }

    /// Several of this block's threads update one element in one statement.
    fn update(&mut self, state: &State, access: &Access) {
        let (place, active, name) = (access.place, state.paths.active(), state.memory[access.object].name);
        let (width, rests_on) = (state.room(place.ty), place.taint | state.paths.control());
        let by = |thread| state.use_by(thread, Action::Write, state.callers.blame(access.span));
        let (Some(first), Some(last)) = (active.first(), active.last()) else { return };
        if !place.is_exact() {
            let size = state.memory[access.object].size.filter(|it| !it.guessed).map(|it| it.value / width);
            let values = size.into_iter().chain(place.taint.contains(Taint::FEW).then_some(self.few)).min();
            let blocks = state.geometry.launch.grid.iter().flatten().fold(1, |all, it| it.value.saturating_mul(all));
            let is_pure = !place.lanes.is_each() && !place.taint.intersects(Taint::BLOCK);
            let threads =
                (active.count() as i64).saturating_mul(if state.paths.diverged().is_none() { blocks } else { 1 });
            // The last block may be short.
            let crowd = values.filter(|values| active.count() as i64 > *values || threads / 2 > *values);
            if let Some(values) = crowd.filter(|_| is_pure && !rests_on.contains(Taint::ASSUMED)) {
                let kind = GlobalRaceKind::Crowded(values);
                self.keep(state, name, None, [by(first), by(last)], kind, rests_on | state.geometry.grid_taint());
            }
        } else if let Some([a, b]) = collision(&place.lanes, active) {
            // The lanes of a warp that all hold the result of one reduction store the same.
            let may_agree = state.geometry.share_a_warp(a, b)
                && access
                    .stored
                    .is_some_and(|it| it.taint.contains(Taint::MIXED) || !it.derived_taint().contains(Taint::VARIES));
            if !may_agree {
                let element = Some(place.lanes.at(a) / state.element_size(access.object, place.ty));
                self.keep(state, name, element, [by(a), by(b)], GlobalRaceKind::Update, rests_on);
            }
        }
    }

    fn keep(
        &mut self,
        state: &State,
        name: Symbol,
        element: Option<i64>,
        [earlier, later]: [Use; 2],
        kind: GlobalRaceKind,
        rests_on: Taint,
    ) {
        if self.found.iter().all(|other| other.name != name) {
            let (blocks, assumed) = ([state.geometry.block_index; 2], state.assumed(rests_on));
            self.found.push(GlobalRace { name, element, earlier, later, blocks, kind, assumed });
        }
    }

    pub fn finish(&mut self, state: &State) -> impl Iterator<Item = GlobalRace> + use<> {
        (self.log.block, self.log.shape) = (state.geometry.block_index, state.geometry.setup.shape);
        self.log.assumed = state.assumed(state.geometry.grid_taint());
        let exchange = self.log.race(&self.log).filter(|race| self.found.iter().all(|other| other.name != race.name));
        std::mem::take(&mut self.found).into_iter().chain(exchange)
    }

    pub fn into_log(self) -> Log {
        self.log
    }
}

/// Two threads with one offset, from different warps if there are such.
fn collision(offsets: &Lanes, threads: &Mask) -> Option<[usize; 2]> {
    let mut firsts = FxHashMap::default();
    if offsets.is_linear() && offsets.common(threads).is_none() {
        return None;
    }
    let pairs = threads.threads().map(|thread| [*firsts.entry(offsets.at(thread)).or_insert(thread), thread]);
    pairs.filter(|[a, b]| a != b).min_by_key(|[a, b]| a / WARP == b / WARP)
}

impl Log {
    /// Whether the next block along an axis may use what this one writes, so that it is worth a run.
    pub fn may_meet(&self, axis: usize) -> bool {
        self.entries.iter().filter(|write| write.action == Action::Write).any(|write| {
            let is_common = !write.place.taint.contains(Taint::block(axis));
            let mut others = self.entries.iter().filter(|other| other.key == write.key && conflict(write, other));
            others.any(|other| is_common || other.place.lanes != write.place.lanes)
        })
    }

    /// Whether it writes an element that does not depend on its place along an axis.
    pub fn has_common_write(&self, axis: usize) -> bool {
        self.entries.iter().any(|it| it.action == Action::Write && !it.place.taint.contains(Taint::block(axis)))
    }

    /// A write of one of the two blocks that nothing orders with an access of the other. They may be the same block.
    pub fn race(&self, other: &Log) -> Option<GlobalRace> {
        let is_within = self.block == other.block;
        let sides = [[self, other], [other, self]].into_iter().take(if is_within { 1 } else { 2 });
        let pairs = sides.flat_map(|logs @ [own, other]| {
            let writes = own.entries.iter().filter(|it| it.action == Action::Write);
            writes.flat_map(move |write| other.entries.iter().map(move |access| (logs, write, access)))
        });
        let may_overlap = |&([_, other], a, b): &([&Log; 2], &Entry, &Entry)| {
            // The reader's block has stored the same there itself.
            let is_repeated = || {
                let mut own = other.entries.iter();
                a.is_uniform && b.action == Action::Read && own.any(|it| it.span == a.span && it.hull == a.hull)
            };
            let is_own = a.place.lanes.is_each() && a.place.lanes == b.place.lanes;
            a.key == b.key
                && a.hull.0 < b.hull.1
                && b.hull.0 < a.hull.1
                && conflict(a, b)
                && (is_within || !is_repeated())
                && !(is_within && (a.interval != b.interval || is_own || (a.is_update && b.is_update)))
        };
        pairs.filter(may_overlap).take(MAX_COMPARISONS).find_map(|([own, other], write, access)| {
            let writers = FxHashMap::from_iter(write.threads.threads().map(|it| (write.place.lanes.at(it), it)));
            let meeting = |thread: usize| {
                let writer = *writers.get(&access.place.lanes.at(thread))?;
                // A thread that writes the element too is the business of the search for updates.
                let is_apart = writer / WARP != thread / WARP
                    && !(write.threads.has(thread) && write.place.lanes.at(thread) == write.place.lanes.at(writer));
                (!is_within || is_apart).then_some((writer, thread))
            };
            let (writer, thread) = access.threads.threads().find_map(meeting)?;
            let inputs = (write.place.taint | write.control | access.place.taint | access.control).inputs();
            Some(GlobalRace {
                name: write.name,
                element: Some(write.place.lanes.at(writer) / write.element_size),
                earlier: own.use_by(write, writer),
                later: other.use_by(access, thread),
                blocks: [own.block, other.block],
                kind: if write.is_update && access.is_update {
                    GlobalRaceKind::Update
                } else {
                    GlobalRaceKind::Exchange
                },
                assumed: Assumed {
                    inputs: inputs | if is_within { 0 } else { self.assumed.inputs },
                    ..self.assumed.clone()
                },
            })
        })
    }

    fn use_by(&self, entry: &Entry, thread: usize) -> Use {
        let ([x, y, _], thread) = (self.shape, thread as i64);
        let thread = [thread % x, thread / x % y, thread / (x * y)];
        Use { thread, action: entry.action, span: entry.span, call: entry.call }
    }
}

/// Whether it matters which of a write and another access comes first.
fn conflict(write: &Entry, other: &Entry) -> bool {
    // Offsets from different inputs may be kept apart by the caller.
    let picks = |it: &Entry| it.place.taint.inputs() * u32::from(it.place.taint.contains(Taint::PICK));
    let is_sure = |it: &Entry| !it.control.contains(Taint::ASSUMED);
    picks(write) == picks(other)
        && match other.action {
            _ if write.is_update && other.is_update => !(write.control | other.control).contains(Taint::MATCH),
            // A flag that any thread may raise is often read to spare work.
            Action::Read => is_sure(write) && is_sure(other),
            Action::Atomic => is_sure(write) && write.constant.is_some(),
            Action::Write => {
                is_sure(write)
                    && write.constant.zip(other.constant).is_some_and(|(a, b)| a != b)
                    && write.threads.count() == 1
            }
        }
}
