//! Searches the log of a run for two threads on one shared location.

use crate::fault::{Action, Race, RaceKind, Use};
use crate::machine::{Machine, coordinates};
use crate::mask::WARP;
use crate::memory::Space;
use crate::trace::Access;
use crate::value::{Form, ObjectId, Taint};
use cuda_lint_sema::TypeKind;
use rustc_hash::FxHashMap;

/// More shared memory than any block has, even with stand-in sizes.
const MAX_OFFSET: i64 = 1 << 20;
/// How many of a location's writes an access is compared with.
const MAX_RIVALS: usize = 6;
/// How many cells of a wide access are looked at.
const MAX_CELLS: i64 = 8;
const GUESSED: Taint = Taint::GUESS.union(Taint::PICK).union(Taint::GRID);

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

impl Machine<'_, '_> {
    /// The gravest race of each shared variable.
    pub fn races(&self) -> Vec<Candidate> {
        let log = &self.trace.accesses;
        let mut order: Vec<usize> = (0..log.len()).collect();
        order.sort_by_key(|time| (log[*time].object, log[*time].interval));
        let (mut found, mut writes) = (Vec::new(), Writes::default());
        for of_object in order.chunk_by(|a, b| log[*a].object == log[*b].object) {
            if self.outgrows_its_arrays(of_object) {
                continue;
            }
            let (mut best, mut bad_guess) = (None::<Candidate>, self.trace.bad_guess);
            let mut candidates = Vec::new();
            for interval in of_object.chunk_by(|a, b| log[*a].interval == log[*b].interval) {
                self.search(interval, &mut writes, &mut candidates, &mut bad_guess);
            }
            candidates.extend(self.skipped_write(log[of_object[0]].object));
            // `volatile` code expects a size that keeps it within a warp.
            for candidate in
                candidates.into_iter().filter(|candidate| !(candidate.guessed && (bad_guess || candidate.volatile)))
            {
                if best.as_ref().is_none_or(|best| (gravity(&candidate), best.time) > (gravity(best), candidate.time)) {
                    best = Some(candidate);
                }
            }
            found.extend(best);
        }
        found
    }

    /// Whether a guessed block is too large for the arrays into which the kernel cuts its dynamic memory:
    /// with nothing between them, all threads fill one, and another that starts whole warps further on.
    fn outgrows_its_arrays(&self, times: &[usize]) -> bool {
        let log = &self.trace.accesses;
        if !self.setup.shape_guessed || self.objects[log[times[0]].object].space != Space::DynamicShared {
            return false;
        }
        let fills = |access: &&Access| {
            access.action == Action::Write && access.threads.count() == self.threads && is_spread(access)
        };
        let fills: Vec<_> = times.iter().map(|time| &log[*time]).filter(fills).collect();
        fills.windows(2).any(|pair| {
            let (gap, warp) =
                (pair[1].offsets.at(0).abs_diff(pair[0].offsets.at(0)), WARP as u64 * pair[0].width.max(1) as u64);
            pair[0].interval == pair[1].interval
                && gap % warp == 0
                && (1..(self.threads / WARP) as u64).contains(&(gap / warp))
        })
    }

    fn search(&self, interval: &[usize], writes: &mut Writes, found: &mut Vec<Candidate>, bad_guess: &mut bool) {
        let log = &self.trace.accesses;
        let accesses = || interval.iter().map(|time| (*time, &log[*time]));
        if accesses().all(|(_, it)| it.action == Action::Read) || accesses().all(|(_, it)| it.action == Action::Atomic)
        {
            return;
        }
        let shift = accesses().map(|(_, access)| access.width.max(1).trailing_zeros()).min().unwrap_or(0);
        let object = &self.objects[log[interval[0]].object];
        let limit = object.size.filter(|_| object.space == Space::Shared).map_or(MAX_OFFSET, |size| size.value);
        let cells = |access: &Access, thread: usize| match access.offsets.at(thread) {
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
            for thread in access.threads.threads() {
                for cell in cells(access, thread) {
                    let Some(&(mut next, owner)) = writes.heads.get(cell) else { continue };
                    for _ in 0..if owner == Some(thread as u16) { 0 } else { MAX_RIVALS } {
                        let Some(&(write, earlier)) = writes.entries.get((next as usize).wrapping_sub(1)) else {
                            break;
                        };
                        next = earlier;
                        let same_warp = self.share_a_warp(write.thread, thread);
                        if write.thread == thread
                            || (same_warp && log[write.time].warp_interval != access.warp_interval)
                        {
                            continue;
                        }
                        let tries = judged.entry((time, write.time, same_warp)).or_default();
                        if *tries >= 4 {
                            continue;
                        }
                        *tries += 1;
                        let Some(candidate) = self.judge(write, Touch { time, thread }, interval, bad_guess) else {
                            continue;
                        };
                        *tries = u8::MAX;
                        if gravity(&candidate) >= (2, true, true) {
                            settled = settled.min(candidate.time);
                        }
                        found.push(candidate);
                    }
                }
            }
        }
    }

    fn judge(&self, write: Touch, other: Touch, interval: &[usize], bad_guess: &mut bool) -> Option<Candidate> {
        let log = &self.trace.accesses;
        let (a, b) = (&log[write.time], &log[other.time]);
        let offset = a.offsets.at(write.thread).max(b.offsets.at(other.thread));
        let touches = |access: &Access, thread: usize| {
            access.threads.has(thread) && (0..access.width).contains(&offset.wrapping_sub(access.offsets.at(thread)))
        };
        let is_nominal =
            |access: &Access| access.address.contains(Taint::NOMINAL) || self.unit.size_of(access.ty).is_none();
        if (a.action == Action::Atomic && b.action == Action::Atomic)
            || (a.by_data && b.by_data)
            || !touches(a, write.thread)
            || !touches(b, other.thread)
            || (self.objects[a.object].space == Space::DynamicShared
                && (is_nominal(a) || is_nominal(b))
                && a.ty != b.ty)
        {
            return None;
        }
        // Data may be any element of an array, but need not be the one that a lone thread uses.
        if (a.by_data && !is_spread(b)) || (b.by_data && !is_spread(a)) {
            return None;
        }
        let guessed = (a.address | b.address).intersects(GUESSED);
        // Guessed sizes carve dynamic memory into arrays, and data says nothing of where it falls in one.
        if guessed && (a.by_data || b.by_data) && self.objects[a.object].space == Space::DynamicShared {
            return None;
        }
        let both_write = a.action == Action::Write && b.action == Action::Write;
        // The data may pick one thread for both accesses.
        let is_assumed = |access: &Access| (access.control | access.address).contains(Taint::ASSUMED);
        if is_assumed(a)
            && is_assumed(b)
            && (both_write || !is_spread(a) || (a.address | b.address).contains(Taint::ASSUMED))
        {
            return None;
        }
        let (first, second) = if write.time <= other.time { (write, other) } else { (other, write) };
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
                let is_across = !self.share_a_warp(write.thread, other.thread);
                let first_lane = other.thread / WARP * WARP;
                let earlier =
                    interval.iter().copied().filter(|time| *time < other.time && log[*time].action == Action::Write);
                let mut stores = earlier.flat_map(|time| {
                    let lanes = if is_across {
                        first_lane..(first_lane + WARP).min(self.threads)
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
            && is_spread(a)
            && is_spread(b);
        Some(candidate)
    }

    fn classify(&self, first: Touch, second: Touch, write: Touch, interval: &[usize]) -> Option<RaceKind> {
        let log = &self.trace.accesses;
        let (a, b) = (&log[first.time], &log[second.time]);
        let mut skips = self
            .trace
            .skips
            .iter()
            .filter(|skip| skip.time <= second.time && skip.healed.is_none_or(|at| at > second.time));
        if let Some(skip) = skips.find(|skip| skip.present.has(first.thread) != skip.present.has(second.thread)) {
            let absent = if skip.present.has(first.thread) { second.thread } else { first.thread };
            return Some(RaceKind::SkippedBarrier {
                barrier: skip.span,
                absent: coordinates(self.setup.shape, absent),
            });
        }
        if !self.share_a_warp(first.thread, second.thread)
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
                && later.warp_interval == stored.warp_interval
                && later.threads == stored.threads
                && later.offsets == stored.offsets
        });
        let is_cached =
            write.time == first.time && b.action == Action::Read && a.threads == b.threads && is_overwritten;
        Some(if is_cached && !a.volatile && !b.volatile { RaceKind::Cached } else { RaceKind::LockStep })
    }

    /// A `volatile` tree within each warp often has no guard: its last lanes add the next warp's values to sums that nobody uses.
    fn is_spare_lane(&self, write: Touch, read: Touch, interval: &[usize]) -> bool {
        let log = &self.trace.accesses;
        let (stored, loaded, distance) = (&log[write.time], &log[read.time], write.thread.wrapping_sub(read.thread));
        let mut later = interval.iter().filter(|time| **time > read.time).map(|time| &log[*time]);
        let updates_in_place = |next: &Access| {
            next.action == Action::Write && next.offsets == stored.offsets && next.threads.has(read.thread)
        };
        loaded.action == Action::Read
            && loaded.volatile
            && distance < WARP
            && distance.is_power_of_two()
            && later.next().is_some_and(updates_in_place)
    }

    /// Whether there is a sign that two writes store different values.
    fn differ(&self, a: Touch, b: Touch) -> bool {
        let log = &self.trace.accesses;
        let (Some(x), Some(y)) = (&log[a.time].stored, &log[b.time].stored) else { return true };
        let lanes_differ = x.lanes.at(a.thread) != y.lanes.at(b.thread);
        match (&x.form, &y.form) {
            (Form::Exact, Form::Exact) => lanes_differ && !(x.taint | y.taint).contains(Taint::OPAQUE),
            (Form::Unknown, Form::Unknown) if a.time == b.time => lanes_differ && !x.taint.contains(Taint::MIXED),
            _ if a.time == b.time => false,
            (Form::Unknown, Form::Unknown) if x.id == y.id => lanes_differ,
            // One statement in two rounds of a loop may well store the same thing again.
            _ if log[a.time].span == log[b.time].span
                && (x.legacy() | y.legacy()).intersects(Taint::MIXED | Taint::OPAQUE) =>
            {
                false
            }
            _ => x.fingerprint() != y.fingerprint(),
        }
    }

    /// A read of an element that a thread would have written, had it not skipped the write and the barrier after it.
    fn skipped_write(&self, object: ObjectId) -> Option<Candidate> {
        let (log, skips) = (&self.trace.accesses, &self.trace.skips);
        skips.first()?;
        let end = self.trace.untracked.get(&object).map_or(log.len(), |time| *time);
        let accesses = || log[..end].iter().enumerate().filter(|(_, access)| access.object == object);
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
                let absent = crate::mask::Mask::below(self.threads) - skips[index].present - access.threads;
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
        let log = &self.trace.accesses;
        let (a, b) = (&log[first.time], &log[second.time]);
        let by = |access: &Access, thread| Use {
            thread: coordinates(self.setup.shape, thread),
            action: access.action,
            span: access.span,
            call: access.call,
        };
        let race = Race {
            declared: self.objects[a.object].origin?,
            element: self.spell_element(b, offset),
            earlier: by(a, first.thread),
            later: by(b, second.thread),
            kind,
            by_data: a.by_data || b.by_data,
            assumed: self.assumed(a.address | a.control | b.address | b.control),
        };
        Some(Candidate {
            race,
            guessed: false,
            reads_own_slots: false,
            spread: is_spread(a) || is_spread(b),
            volatile: a.volatile || b.volatile,
            time: second.time,
        })
    }

    fn spell_element(&self, access: &Access, mut offset: i64) -> String {
        let object = &self.objects[access.object];
        let (mut text, mut ty) = (object.name.to_string(), object.ty);
        if object.space == Space::DynamicShared && self.room(self.unit.innermost_element(ty)) < access.width {
            return format!("(({}*){text})[{}]", self.unit.spell(access.ty), offset / access.width);
        }
        loop {
            match self.unit.kind(ty) {
                TypeKind::Array(element, _) => {
                    let stride = self.room(element).max(1);
                    text += &format!("[{}]", offset / stride);
                    (ty, offset) = (element, offset % stride);
                }
                TypeKind::Record(record) if ty != access.ty => {
                    let layout = self.unit.layout(record);
                    let field = layout.fields.iter().rev().find(|field| field.offset as i64 <= offset);
                    let Some(field) = field.filter(|field| !field.name.is_empty() && field.ty != ty) else {
                        return text;
                    };
                    text += &format!(".{}", field.name);
                    (ty, offset) = (field.ty, offset - field.offset as i64);
                }
                _ => return text,
            }
        }
    }
}

/// Whether neighbouring threads use different elements.
fn is_spread(access: &Access) -> bool {
    let mut offsets = access.threads.threads().map(|thread| access.offsets.at(thread));
    offsets.next().zip(offsets.next()).is_some_and(|(a, b)| a != b)
}

fn gravity(candidate: &Candidate) -> (u8, bool, bool) {
    let rank = match candidate.race.kind {
        RaceKind::LockStep => 0,
        RaceKind::SameStatement | RaceKind::Cached => 1,
        RaceKind::AcrossWarps | RaceKind::Collective => 2,
        RaceKind::SkippedBarrier { .. } | RaceKind::SkippedWrite { .. } => 3,
    };
    (rank, !candidate.guessed, !candidate.race.by_data)
}
