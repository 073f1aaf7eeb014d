//! The log of a run's shared accesses and barriers.

use crate::fault::{Action, Use};
use crate::lanes::Lanes;
use crate::machine::Machine;
use crate::mask::Mask;
use crate::value::{Form, ObjectId, Taint, Value};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use rustc_hash::FxHashMap;

pub struct Access {
    pub object: ObjectId,
    /// Accesses can race only if this is equal: the possible barriers so far, and those that the threads reached.
    pub interval: (u32, u32),
    pub warp_interval: u32,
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
    pub volatile: bool,
    pub span: Span,
    pub call: Option<Span>,
}

/// A barrier that some threads did not reach.
pub struct Skip {
    pub span: Span,
    pub present: Mask,
    /// The number of accesses before it.
    pub time: usize,
    /// When all threads had reached equally many barriers again.
    pub healed: Option<usize>,
    pub control: Taint,
}

pub struct Trace {
    pub accesses: Vec<Access>,
    pub skips: Vec<Skip>,
    /// When each object was first changed in a way that the log does not show.
    pub untracked: FxHashMap<ObjectId, usize>,
    /// The storage of the collectives that ran since the last barrier.
    pub collectives: FxHashMap<(ObjectId, i64), Use>,
    /// The guessed values break a condition of the kernel's.
    pub bad_guess: bool,
    /// A lock may have been taken since the last barrier.
    pub locked: bool,
    /// Threads by how many barriers they have reached. The hardware pairs arrivals by that count, not by place.
    arrivals: Vec<(Mask, u32)>,
    everyone: Mask,
    maybe_barriers: u32,
    barriers: u32,
    warp_barriers: u32,
}

impl Trace {
    pub fn new(everyone: Mask) -> Trace {
        Trace {
            accesses: Vec::new(),
            skips: Vec::new(),
            untracked: FxHashMap::default(),
            collectives: FxHashMap::default(),
            bad_guess: false,
            locked: false,
            arrivals: vec![(everyone, 0)],
            everyone,
            maybe_barriers: 0,
            barriers: 0,
            warp_barriers: 0,
        }
    }

    pub fn waits(&self) -> (u32, u32) {
        (self.barriers + self.maybe_barriers, self.warp_barriers)
    }

    /// Something that may order all that came before it.
    pub fn maybe_barrier(&mut self) {
        self.maybe_barriers += 1;
        self.collectives.clear();
        self.arrivals = vec![(self.everyone, 0)];
        self.heal();
    }

    pub fn warp_barrier(&mut self) {
        self.warp_barriers += 1;
    }

    /// Takes the reads of an object out of the end of the log.
    pub fn drop_reads(&mut self, since: usize, object: Option<ObjectId>) {
        if self.skips.last().is_none_or(|skip| skip.time <= since) {
            self.accesses
                .extract_if(since.., |it| Some(it.object) == object && it.action == Action::Read)
                .for_each(drop);
        }
    }

    pub fn lose_track(&mut self, object: ObjectId) {
        self.untracked.entry(object).or_insert(self.accesses.len());
    }

    fn heal(&mut self) {
        let now = self.accesses.len();
        self.skips.iter_mut().for_each(|skip| _ = skip.healed.get_or_insert(now));
    }
}

impl Machine<'_, '_> {
    pub fn barrier(&mut self, span: Span) {
        self.habits.has_barrier = true;
        let (control, present) = (self.control(), self.active);
        let trace = &mut self.trace;
        if present != trace.everyone {
            if control.intersects(Taint::OPAQUE | Taint::ASSUMED | Taint::GUESS) {
                return trace.maybe_barrier();
            }
            trace.skips.push(Skip { span, present, time: trace.accesses.len(), healed: None, control });
        }
        trace.barriers += 1;
        trace.locked = false;
        trace.collectives.clear();
        let mut arrivals: Vec<(Mask, u32)> = Vec::new();
        for (threads, count) in &trace.arrivals {
            for (threads, count) in [(*threads & present, count + 1), ((*threads & self.alive) - present, *count)] {
                match arrivals.iter_mut().find(|other| other.1 == count) {
                    Some(other) => other.0 = other.0 | threads,
                    None if threads.is_empty() => {}
                    None => arrivals.push((threads, count)),
                }
            }
        }
        trace.arrivals = arrivals;
        if trace.arrivals.len() == 1 {
            trace.heal();
        }
    }

    pub fn log(&mut self, object: ObjectId, place: &Value, action: Action, stored: Option<&Value>, span: Span) {
        let control = self.control();
        let by_data = matches!(place.form, Form::Partial);
        let is_known =
            (place.is_exact() || by_data) && !(place.taint | control).contains(Taint::OPAQUE) && !self.trace.locked;
        if action != Action::Read
            && (by_data || !is_known || (place.taint | control).intersects(Taint::ASSUMED | Taint::GUESS))
        {
            self.trace.lose_track(object);
        }
        if !is_known {
            return;
        }
        self.habits.reads_at_guess |=
            action == Action::Read && place.lanes.is_each() && place.taint.contains(Taint::GUESS);
        self.steps += self.threads as u32 / 64;
        let (width, volatile) = (self.room(place.ty), self.frame().volatile || self.objects[object].volatile);
        let copies_within = stored.is_some_and(|value| value.id == self.identity_of_load(object, None, 0));
        let trace = &mut self.trace;
        for (threads, count) in trace.arrivals.iter().map(|(threads, count)| (*threads & self.active, *count)) {
            if !threads.is_empty() {
                trace.accesses.push(Access {
                    object,
                    interval: (trace.maybe_barriers, count),
                    warp_interval: trace.warp_barriers,
                    threads,
                    offsets: place.lanes.clone(),
                    ty: place.ty,
                    width,
                    action,
                    stored: stored.cloned(),
                    by_data,
                    copies_within,
                    address: place.taint,
                    control,
                    volatile,
                    span,
                    call: self.frames.get(1).and_then(|frame| frame.call),
                });
            }
        }
    }
}
