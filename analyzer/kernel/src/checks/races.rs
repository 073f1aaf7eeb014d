//! Searches the log of a run for two threads on one shared location.

use super::trace::{Entry, Trace};
use crate::fault::{Action, Race, RaceKind, Use};
use crate::state::State;
use crate::values::{Form, Mask, ObjectId, Space, Taint, WARP};

use rustc_hash::FxHashMap;

/// More shared memory than any block has, even with stand-in sizes.
const MAX_OFFSET: i64 = 1 << 20;
/// How many of a location's writes an access is compared with.
const MAX_RIVALS: usize = 6;
/// How many cells of a wide access are looked at.
const MAX_CELLS: i64 = 8;
/// How many entries of the log one step of a tree may take.
const STEP_ENTRIES: usize = 8;
const GUESSED: Taint = Taint::GUESS.union(Taint::PICK).union(Taint::GRID);

#[derive(Clone)]
pub struct Candidate {
    pub race: Race,
    /// A guessed value decides the addresses, so other guesses must show it too.
    pub guessed: bool,
    /// Only the read's address is guessed, and each thread wrote its own element.
    pub reads_own_slots: bool,
    /// One of the accesses has an element for each thread.
    pub spread: bool,
    pub volatile: bool,
    /// When the later access runs.
    time: usize,
}

/// One thread's part in an access of the log.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Touch {
    time: usize,
    thread: usize,
}

/// The writes of one interval, by location.
#[derive(Default)]
struct Writes {
    /// For each cell its last entry, counted from 1, and the thread that made all its entries if one did.
    heads: Vec<(u32, Option<u16>)>,
    entries: Vec<(Touch, u32)>,
}

struct Search<'s, 'p> {
    state: &'s State<'s, 'p>,
    trace: &'s Trace,
}

/// The most severe race of each shared variable. `is_contradicted` if the run's guesses failed an assertion.
pub fn search(state: &State, trace: &Trace, is_contradicted: bool) -> Vec<Candidate> {
    let (search, log) = (Search { state, trace }, &trace.entries);
    let mut order: Vec<usize> = (0..log.len()).collect();
    order.sort_by_key(|time| (log[*time].object, log[*time].interval));
    let (mut found, mut writes) = (Vec::new(), Writes::default());
    for of_object in order.chunk_by(|a, b| log[*a].object == log[*b].object) {
        if search.outgrows_its_arrays(of_object) {
            continue;
        }
        let (mut candidates, mut bad_guess) = (Vec::new(), is_contradicted);
        for interval in of_object.chunk_by(|a, b| log[*a].interval == log[*b].interval) {
            search.within(interval, &mut writes, &mut candidates, &mut bad_guess);
        }
        candidates.extend(search.skipped_write(log[of_object[0]].object));
        // `volatile` code expects a size that keeps it within a warp.
        candidates.retain(|it| !(it.guessed && (bad_guess || it.volatile)));
        found.extend(candidates.into_iter().min_by_key(|it| (std::cmp::Reverse(severity(it)), it.time)));
    }
    found
}

impl Search<'_, '_> {
    /// Whether a guessed block is too large for the arrays into which the kernel cuts its dynamic memory:
    /// with nothing between them, all threads fill one, and another that starts whole warps further on.
    fn outgrows_its_arrays(&self, times: &[usize]) -> bool {
        let log = &self.trace.entries;
        if !self.state.geometry.setup.is_shape_guessed
            || self.state.memory[log[times[0]].object].space != Space::DynamicShared
        {
            return false;
        }
        let fills = |access: &&Entry| {
            access.action == Action::Write
                && access.threads.count() == self.state.geometry.threads
                && access.is_spread()
        };
        let fills: Vec<_> = times.iter().map(|time| &log[*time]).filter(fills).collect();
        fills.windows(2).any(|pair| {
            let (gap, warp) =
                (pair[1].offsets.at(0).abs_diff(pair[0].offsets.at(0)), WARP as u64 * pair[0].width as u64);
            pair[0].interval == pair[1].interval
                && gap % warp == 0
                && (1..(self.state.geometry.threads / WARP) as u64).contains(&(gap / warp))
        })
    }

    fn within(&self, interval: &[usize], writes: &mut Writes, found: &mut Vec<Candidate>, bad_guess: &mut bool) {
        let log = &self.trace.entries;
        let accesses = || interval.iter().map(|time| (*time, &log[*time]));
        if accesses().all(|(_, it)| it.action == Action::Read) || accesses().all(|(_, it)| it.action == Action::Atomic)
        {
            return;
        }
        let shift = accesses().map(|(_, access)| access.width.trailing_zeros()).min().unwrap_or(0);
        let object = &self.state.memory[log[interval[0]].object];
        let limit = object.size.filter(|_| object.space == Space::Shared).map_or(MAX_OFFSET, |size| size.value);
        let cells = |access: &Entry, thread: usize| match access.offsets.at(thread) {
            offset if (0..limit).contains(&offset) => {
                (offset >> shift) as usize..((offset >> shift) + (access.width >> shift).min(MAX_CELLS)) as usize
            }
            _ => 0..0,
        };
        writes.heads.clear();
        writes.entries.clear();
        for (time, access) in accesses().filter(|(_, access)| access.action != Action::Read) {
            for thread in access.threads.threads() {
                for cell in cells(access, thread) {
                    if writes.heads.len() <= cell {
                        writes.heads.resize(cell + 256, (0, None));
                    }
                    let (last, owner) = writes.heads[cell];
                    writes.entries.push((Touch { time, thread }, last));
                    let owner = Some(thread as u16).filter(|own| last == 0 || owner == Some(*own));
                    writes.heads[cell] = (writes.entries.len() as u32, owner);
                }
            }
        }
        // Once a pair of accesses has shown what it can, its other threads add nothing.
        let mut judged: FxHashMap<(usize, usize, bool), u8> = FxHashMap::default();
        let mut settled = usize::MAX;
        for (time, access) in accesses() {
            if time >= settled {
                return;
            }
            // The last pair that had nothing more to show. Neighbouring threads mostly ask about the same.
            let mut spent = None;
            for thread in access.threads.threads() {
                for cell in cells(access, thread) {
                    let Some(&(mut next, owner)) = writes.heads.get(cell) else { continue };
                    for _ in 0..if owner == Some(thread as u16) { 0 } else { MAX_RIVALS } {
                        let Some(&(write, earlier)) = writes.entries.get((next as usize).wrapping_sub(1)) else {
                            break;
                        };
                        next = earlier;
                        let same_warp = self.state.geometry.share_a_warp(write.thread, thread);
                        if write.thread == thread
                            || spent == Some((write.time, same_warp))
                            || (same_warp && log[write.time].warp_barriers != access.warp_barriers)
                        {
                            continue;
                        }
                        let tries = judged.entry((time, write.time, same_warp)).or_default();
                        if *tries >= 4 {
                            spent = Some((write.time, same_warp));
                            continue;
                        }
                        *tries += 1;
                        let Some(candidate) = self.judge(write, Touch { time, thread }, interval, bad_guess) else {
                            continue;
                        };
                        *tries = u8::MAX;
                        if severity(&candidate) >= (2, true, true) {
                            settled = settled.min(candidate.time);
                        }
                        found.push(candidate);
                    }
                }
            }
        }
    }

    fn judge(&self, write: Touch, other: Touch, interval: &[usize], bad_guess: &mut bool) -> Option<Candidate> {
        let log = &self.trace.entries;
        let (a, b) = (&log[write.time], &log[other.time]);
        let offset = a.offsets.at(write.thread).max(b.offsets.at(other.thread));
        let touches = |access: &Entry, thread: usize| access.touches(thread, offset);
        let is_nominal =
            |access: &Entry| access.address.contains(Taint::NOMINAL) || self.state.unit.size_of(access.ty).is_none();
        if (a.action == Action::Atomic && b.action == Action::Atomic)
            || (a.by_data && b.by_data)
            || !touches(a, write.thread)
            || !touches(b, other.thread)
            || (self.state.memory[a.object].space == Space::DynamicShared
                && (is_nominal(a) || is_nominal(b))
                && a.ty != b.ty)
        {
            return None;
        }
        // Data may be any element of an array, but need not be the one that a lone thread uses.
        if (a.by_data && !b.is_spread()) || (b.by_data && !a.is_spread()) {
            return None;
        }
        let guessed = (a.address | b.address).intersects(GUESSED);
        // Guessed sizes carve dynamic memory into arrays, and data says nothing of where it falls in one.
        if guessed && (a.by_data || b.by_data) && self.state.memory[a.object].space == Space::DynamicShared {
            return None;
        }
        let both_write = a.action == Action::Write && b.action == Action::Write;
        let is_assumed = |access: &Entry| (access.control | access.address).contains(Taint::ASSUMED);
        // A guard on data may keep one thread from the very elements that data picks for another.
        if (a.by_data && is_assumed(b)) || (b.by_data && is_assumed(a)) {
            return None;
        }
        // The data may pick one thread for both accesses.
        if is_assumed(a)
            && is_assumed(b)
            && (both_write || !a.is_spread() || (a.address | b.address).contains(Taint::ASSUMED))
        {
            return None;
        }
        let (first, second) = if write.time <= other.time { (write, other) } else { (other, write) };
        if self.trace.is_ordered((first.thread, first.time), (second.thread, second.time)) || (a.is_copy && b.is_copy) {
            return None;
        }
        let own = |times: std::ops::Range<usize>, action: Action| {
            let times = interval.iter().copied().filter(move |time| times.contains(time));
            times.filter(move |time| log[*time].action == action && touches(&log[*time], other.thread))
        };
        let is_harmless = match (a.action, b.action) {
            (Action::Write, Action::Write) => {
                *bad_guess |= guessed && !a.by_data && !b.by_data;
                // A thread that makes both writes leaves the later value whoever goes last.
                let overwrites = first.time != second.time && touches(&log[second.time], first.thread);
                overwrites || !self.differ(write, other)
            }
            // The writer puts back what the element held.
            (Action::Write, Action::Read)
                if a.copies_within
                    && a.stored
                        .as_ref()
                        .is_some_and(|value| value.lanes.at(write.thread) == a.offsets.at(write.thread)) =>
            {
                true
            }
            // The reader has stored the same value there itself, or another lane of its warp has.
            (Action::Write, Action::Read) => {
                let is_across = !self.state.geometry.share_a_warp(write.thread, other.thread);
                let first_lane = other.thread / WARP * WARP;
                let earlier =
                    interval.iter().copied().filter(|time| *time < other.time && log[*time].action == Action::Write);
                let mut stores = earlier.flat_map(|time| {
                    let lanes = if is_across {
                        first_lane..(first_lane + WARP).min(self.state.geometry.threads)
                    } else {
                        other.thread..other.thread + 1
                    };
                    lanes.map(move |thread| Touch { time, thread })
                });
                stores.any(|store| touches(&log[store.time], store.thread) && !self.differ(write, store))
            }
            // A look before an atomic, which then settles the matter.
            (Action::Atomic, Action::Read) => own(other.time..usize::MAX, Action::Atomic).next().is_some(),
            _ => false,
        };
        if is_harmless {
            return None;
        }
        let kind = self.classify(first, second, write, interval)?;
        let mut candidate = self.candidate(first, second, offset, kind)?;
        candidate.guessed = guessed;
        candidate.reads_own_slots = b.action == Action::Read
            && !(a.address | a.control).intersects(GUESSED - Taint::PICK)
            && !a.address.contains(Taint::PICK)
            && a.is_spread()
            && b.is_spread();
        Some(candidate)
    }

    fn classify(&self, first: Touch, second: Touch, write: Touch, interval: &[usize]) -> Option<RaceKind> {
        let log = &self.trace.entries;
        let (a, b) = (&log[first.time], &log[second.time]);
        let mut skips = self
            .trace
            .skips
            .iter()
            .filter(|skip| skip.time <= second.time && skip.until.is_none_or(|at| at > second.time));
        if let Some(skip) = skips.find(|skip| skip.present.has(first.thread) != skip.present.has(second.thread)) {
            let absent = if skip.present.has(first.thread) { second.thread } else { first.thread };
            return Some(RaceKind::SkippedBarrier {
                barrier: skip.span,
                absent: self.state.geometry.coordinates(absent),
            });
        }
        if !self.state.geometry.share_a_warp(first.thread, second.thread)
            && !self.is_spare_lane(write, if write == first { second } else { first }, interval)
        {
            return Some(RaceKind::AcrossWarps);
        }
        if first.time == second.time {
            return Some(RaceKind::SameStatement);
        }
        // Of two stores by one thread with nothing between them, the compiler needs to make only the last.
        let stored = &log[write.time];
        let is_overwritten = interval.iter().filter(|time| **time > second.time).map(|time| &log[*time]).any(|later| {
            later.action == Action::Write
                && later.span != stored.span
                && (later.warp_barriers, later.fences) == (stored.warp_barriers, stored.fences)
                && later.threads == stored.threads
                && later.offsets == stored.offsets
        });
        let is_cached =
            write.time == first.time && b.action == Action::Read && a.threads == b.threads && is_overwritten;
        Some(if is_cached && !a.is_volatile && !b.is_volatile { RaceKind::Cached } else { RaceKind::LockStep })
    }

    /// A tree within each warp often has no guard: its last lanes add the next warp's values to sums that nobody uses.
    fn is_spare_lane(&self, write: Touch, read: Touch, interval: &[usize]) -> bool {
        let log = &self.trace.entries;
        let (stored, loaded, distance) = (&log[write.time], &log[read.time], write.thread.wrapping_sub(read.thread));
        let later = interval.iter().filter(|time| **time > read.time).map(|time| &log[*time]);
        let updates_in_place = |next: &Entry| {
            next.action == Action::Write && next.offsets == stored.offsets && next.threads.has(read.thread)
        };
        loaded.action == Action::Read
            && distance < WARP
            && distance.is_power_of_two()
            // A compound assignment reads its own element first.
            && later.take(2).any(updates_in_place)
            && (loaded.is_volatile || self.is_halving(read, distance as i64))
    }

    /// Whether the thread's reads go from twice this distance to it, or on to half of it. A stencil's or a scan's do not.
    fn is_halving(&self, read: Touch, distance: i64) -> bool {
        let (log, loaded) = (&self.trace.entries, &self.trace.entries[read.time]);
        let reads_at = |entries: &[Entry], other: i64| {
            let offset = loaded.offsets.at(read.thread) + (other - distance) * loaded.width;
            entries
                .iter()
                .any(|it| it.object == loaded.object && it.action == Action::Read && it.touches(read.thread, offset))
        };
        let (before, after) = (&log[read.time.saturating_sub(STEP_ENTRIES)..read.time], &log[read.time + 1..]);
        reads_at(before, 2 * distance)
            || (distance > 1 && reads_at(&after[..after.len().min(STEP_ENTRIES)], distance / 2))
    }

    /// Whether there is a sign that two writes store different values.
    fn differ(&self, a: Touch, b: Touch) -> bool {
        let log = &self.trace.entries;
        let (Some(x), Some(y)) = (&log[a.time].stored, &log[b.time].stored) else { return true };
        let lanes_differ = x.lanes.at(a.thread) != y.lanes.at(b.thread);
        match (&x.form, &y.form) {
            (Form::Exact, Form::Exact) => lanes_differ && !(x.taint | y.taint).contains(Taint::OPAQUE),
            (Form::Unknown, Form::Unknown) if a.time == b.time => lanes_differ && !x.taint.contains(Taint::MIXED),
            _ if a.time == b.time => false,
            (Form::Unknown, Form::Unknown) if x.id == y.id => lanes_differ,
            // One statement in two rounds of a loop may well store the same thing again.
            _ if log[a.time].span == log[b.time].span
                && (x.derived_taint() | y.derived_taint()).intersects(Taint::MIXED | Taint::OPAQUE) =>
            {
                false
            }
            _ => x.fingerprint() != y.fingerprint(),
        }
    }

    /// A read of an element that a thread would have written, had it not skipped the write and the barrier after it.
    fn skipped_write(&self, object: ObjectId) -> Option<Candidate> {
        let (log, skips) = (self.trace.while_tracked(object), &self.trace.skips);
        skips.first()?;
        let accesses = || log.iter().enumerate().filter(|(_, access)| access.object == object);
        let width = accesses().next()?.1.width;
        let (mut written, mut missed) = (FxHashMap::default(), FxHashMap::default());
        for (time, access) in accesses().take_while(|(_, access)| access.width == width) {
            if access.action == Action::Read {
                let is_sure =
                    !access.by_data && !(access.address | access.control).intersects(Taint::ASSUMED | Taint::GUESS);
                for thread in access.threads.threads().filter(|_| is_sure && !missed.is_empty()) {
                    let offset = access.offsets.at(thread);
                    if let Some(&(write, barrier)) =
                        missed.get(&offset).filter(|(_, skip): &&(Touch, usize)| skips[*skip].time <= time)
                    {
                        return self.candidate(
                            write,
                            Touch { time, thread },
                            offset,
                            RaceKind::SkippedWrite { barrier: skips[barrier].span },
                        );
                    }
                }
                continue;
            }
            if let Some(index) = skips.iter().position(|skip| skip.time > time) {
                let absent = Mask::below(self.state.geometry.threads)
                    - skips[index].present
                    - access.threads
                    - self.trace.parted_after(time, &skips[index]);
                for thread in absent.threads().filter(|_| !skips[index].control.contains(Taint::NOMINAL)) {
                    let offset = access.offsets.at(thread);
                    // What another statement left there may be meant as a default.
                    if written.get(&offset).is_none_or(|span| *span == access.span && access.offsets.is_each()) {
                        missed.entry(offset).or_insert((Touch { time, thread }, index));
                    }
                }
            }
            for offset in access.threads.threads().map(|thread| access.offsets.at(thread)) {
                missed.remove(&offset);
                written.entry(offset).or_insert(access.span);
            }
        }
        None
    }

    fn candidate(&self, first: Touch, second: Touch, offset: i64, kind: RaceKind) -> Option<Candidate> {
        let log = &self.trace.entries;
        let (a, b) = (&log[first.time], &log[second.time]);
        let by = |access: &Entry, thread| Use {
            thread: self.state.geometry.coordinates(thread),
            action: access.action,
            span: access.span,
            call: access.call,
        };
        let is_absent = |thread: usize| match kind {
            RaceKind::SkippedBarrier { absent, .. } => self.state.geometry.coordinates(thread) == absent,
            _ => matches!(kind, RaceKind::SkippedWrite { .. }) && thread == first.thread,
        };
        let absent = [first.thread, second.thread].into_iter().find(|thread| is_absent(*thread));
        let exit = absent.and_then(|absent| self.trace.exits.iter().find(|(threads, _)| threads.has(absent)));
        let race = Race {
            exit: exit.map(|(_, span)| *span),
            accessors: [a.accessor, b.accessor],
            declared: self.state.memory[a.object].origin?,
            element: self.state.spell_element(b.object, b.ty, offset),
            earlier: by(a, first.thread),
            later: by(b, second.thread),
            kind,
            by_data: a.by_data || b.by_data,
            is_copy: a.is_copy || b.is_copy,
            assumed: self.state.assumed_at(a.address | b.address, a.control | b.control),
        };
        Some(Candidate {
            race,
            guessed: false,
            reads_own_slots: false,
            spread: a.is_spread() || b.is_spread(),
            volatile: a.is_volatile || b.is_volatile,
            time: second.time,
        })
    }
}

fn severity(candidate: &Candidate) -> (u8, bool, bool) {
    let rank = match candidate.race.kind {
        RaceKind::LockStep => 0,
        RaceKind::SameStatement | RaceKind::Cached => 1,
        RaceKind::AcrossWarps | RaceKind::Collective => 2,
        RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. } => 3,
    };
    (rank, !candidate.guessed, !candidate.race.by_data)
}
