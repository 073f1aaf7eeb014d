//! The order of GPU work, as vector clocks over the host, the streams and the events.

use super::{Capture, Lane};
use crate::memory::ObjectId;
use crate::site::Site;
use cuda_lint_numbers::{Facts, Junction, Numbers, Poly};
use cuda_lint_preprocess::{Span, Symbol};
use smallvec::SmallVec;
use std::rc::Rc;

/// Older pending work is forgotten.
const MAX_PENDING: usize = 48;
/// With more streams than this, the work of the least recent is taken to be over.
const MAX_STREAMS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Legacy,
    PerThread,
    Created {
        handle: ObjectId,
        blocking: bool,
    },
    /// One of the entry's parameters, or with a holder one of that object's members. It is taken to differ from its
    /// siblings, and may be any other stream.
    Given {
        holder: Option<ObjectId>,
        position: i64,
    },
    /// It may be any stream, so it is ordered with all of them.
    Unidentified,
}

impl Stream {
    /// Whether the run did not see which stream it is.
    pub fn is_open(self) -> bool {
        matches!(self, Stream::Given { .. } | Stream::Unidentified)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkKind {
    Kernel,
    Library,
    /// A stream-ordered free.
    Free,
    Copy,
    Memset,
    Marker,
}

#[derive(Clone, Debug)]
pub struct Work {
    pub kind: WorkKind,
    /// The kernel, or the API function.
    pub name: Symbol,
    pub site: Site,
    pub touches: Vec<Touch>,
    /// Where a kernel calls `printf`.
    pub prints: Option<Span>,
    /// It needs no wait to be seen by the host, though the documentation asks for one.
    pub staged: bool,
    /// It is a kernel that does nothing, or a copy of no bytes.
    pub is_empty: bool,
    pub(crate) stream: Stream,
    pub(crate) lane: Lane,
    /// Rises along every path.
    pub id: u32,
    /// It was only issued if the run took these paths.
    pub(crate) guards: SmallVec<[(Junction, bool); 2]>,
}

impl Work {
    pub fn shares_stream_with(&self, other: &Work) -> bool {
        self.stream == other.stream
    }

    pub fn is_on_given_stream(&self) -> bool {
        matches!(self.stream, Stream::Given { .. })
    }

    /// Whether the run has seen both to be on one stream, or which streams they are on.
    pub fn has_known_order_with(&self, other: &Work) -> bool {
        (self.shares_stream_with(other) && self.stream != Stream::Unidentified)
            || !(self.stream.is_open() || other.stream.is_open())
    }

    pub(crate) fn was_issued(&self, numbers: &Numbers, facts: &Facts) -> bool {
        self.guards.iter().all(|(junction, first)| numbers.took(*junction, facts) != Some(!first))
    }
}

#[derive(Clone, Debug)]
pub struct Touch {
    pub object: ObjectId,
    pub extent: Extent,
    pub write: bool,
    pub atomic: bool,
    /// It surely happens, and its start does not hang on a value that we lost track of.
    pub placed: bool,
    /// Its length is only the buffer's, for want of a bound on the index.
    pub unbounded: bool,
}

#[derive(Clone, Debug)]
pub struct Extent {
    pub start: Poly,
    pub length: Option<Poly>,
    /// Every byte is touched. A kernel's extent only bounds what it touches after its first element.
    pub dense: bool,
}

/// For each stream, the latest work that is known to be over.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    latest: SmallVec<[(Stream, u32); 4]>,
    /// So is all work up to this, on any stream.
    floor: u32,
}

impl Clock {
    pub fn covers(&self, work: &Work) -> bool {
        self.has_reached(work.stream, work.id)
    }

    fn has_reached(&self, stream: Stream, id: u32) -> bool {
        id <= self.floor || self.latest.iter().any(|(own, latest)| *own == stream && *latest >= id)
    }

    fn raise(&mut self, stream: Stream, id: u32) {
        if id <= self.floor {
            return;
        }
        match self.latest.iter_mut().find(|(known, _)| *known == stream) {
            Some((_, known)) => *known = id.max(*known),
            None => self.latest.push((stream, id)),
        }
        if self.latest.len() > MAX_STREAMS {
            self.raise_floor(self.latest.iter().map(|(_, id)| *id).min().unwrap_or(0));
        }
    }

    fn raise_floor(&mut self, floor: u32) {
        if floor > self.floor {
            self.floor = floor;
            self.latest.retain(|(_, id)| *id > floor);
        }
    }

    fn absorb(&mut self, other: &Clock) {
        self.raise_floor(other.floor);
        other.latest.iter().for_each(|(stream, id)| self.raise(*stream, *id));
    }

    fn includes(&self, other: &Clock) -> bool {
        other.floor <= self.floor && other.latest.iter().all(|&(stream, id)| self.has_reached(stream, id))
    }
}

#[derive(Clone, Debug)]
pub struct Recorded {
    pub clock: Clock,
    pub marker: Rc<Work>,
    /// It was recorded during a capture, so waiting for it joins the capture.
    pub captured: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Streams {
    pub pending: Vec<Rc<Work>>,
    /// Kernels that print, until something flushes their output.
    pub unflushed: Vec<Rc<Work>>,
    /// Downloads to pageable memory that no call has yet been asked to wait for.
    pub staged: Vec<Rc<Work>>,
    pub events: Vec<(ObjectId, Recorded)>,
    pub capturing: Vec<Stream>,
    /// The nodes of the graph that is being captured.
    pub captured: Vec<Rc<Work>>,
    pub capture: Option<Capture>,
    /// The program asks about captures or changes their rules, and so may know better than we do.
    pub minds_capture: bool,
    /// Nodes were added to some graph, or changed.
    pub has_edited_graph: bool,
    /// An event was recorded through a handle that we cannot name, so any event may have been.
    pub has_lost_an_event: bool,
    clocks: Vec<(Stream, Clock)>,
    host: Clock,
}

fn waits_for(stream: Stream, other: Stream) -> bool {
    let blocks = |stream| matches!(stream, Stream::PerThread | Stream::Created { blocking: true, .. });
    match (stream, other) {
        (Stream::Given { holder: a, .. }, Stream::Given { holder: b, .. }) if a == b => stream == other,
        (Stream::Given { holder: None, .. }, Stream::Created { blocking, .. })
        | (Stream::Created { blocking, .. }, Stream::Given { holder: None, .. }) => blocking,
        _ if stream.is_open() || other.is_open() => true,
        (Stream::Legacy, other) | (other, Stream::Legacy) if blocks(other) => true,
        _ => stream == other,
    }
}

impl Streams {
    /// All that is over before new work on the stream starts.
    pub fn before(&self, stream: Stream) -> Clock {
        let mut clock = self.host.clone();
        self.clocks.iter().filter(|(other, _)| waits_for(stream, *other)).for_each(|(_, other)| clock.absorb(other));
        clock
    }

    pub fn order_after(&mut self, stream: Stream, clock: &Clock) {
        match self.clocks.iter_mut().find(|(known, _)| *known == stream) {
            Some((_, known)) => known.absorb(clock),
            None => self.clocks.push((stream, clock.clone())),
        }
        if self.clocks.len() > MAX_STREAMS {
            let (_, oldest) = self.clocks.remove(0);
            self.wait(&oldest);
        }
    }

    /// Returns what is over once the work is.
    pub fn issue(&mut self, work: Rc<Work>) -> Clock {
        let mut clock = self.before(work.stream);
        clock.raise(work.stream, work.id);
        self.order_after(work.stream, &clock);
        if matches!(work.kind, WorkKind::Kernel | WorkKind::Library) {
            // A launch flushes what earlier kernels have already printed.
            self.flush();
        }
        if work.prints.is_some() && self.unflushed.len() < MAX_PENDING {
            self.unflushed.push(work.clone());
        }
        if self.pending.len() == MAX_PENDING {
            self.pending.remove(0);
        }
        self.pending.push(work);
        clock
    }

    pub fn wait(&mut self, clock: &Clock) {
        self.host.absorb(clock);
        self.pending.retain(|work| !self.host.covers(work));
        self.clocks.retain(|(_, clock)| !self.host.includes(clock));
    }

    pub fn wait_for_all(&mut self) {
        self.wait(&self.before(Stream::Unidentified));
    }

    pub fn flush(&mut self) {
        self.unflushed.retain(|work| !self.host.covers(work));
    }

    pub fn is_over(&self, work: &Work) -> bool {
        self.host.covers(work)
    }

    pub fn event(&self, event: ObjectId) -> Option<&Recorded> {
        self.events.iter().find(|(known, _)| *known == event).map(|(_, recorded)| recorded)
    }

    /// Waits for the whole device.
    pub fn drain(&mut self) {
        self.wait_for_all();
        self.flush();
        self.staged.clear();
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty() && self.unflushed.is_empty() && self.staged.is_empty()
    }

    /// Work is over if it is on either path: a wait that may have happened keeps the rules quiet.
    pub fn join(&self, second: &Streams, junction: Junction) -> Streams {
        let mut joined = self.clone();
        joined.host.absorb(&second.host);
        second.clocks.iter().for_each(|(stream, clock)| joined.order_after(*stream, clock));
        let either = |a: &[Rc<Work>], b: &[Rc<Work>]| {
            let mut all = Vec::new();
            for (own, other, first) in [(a, b, true), (b, a, false)] {
                for work in own {
                    if other.iter().any(|other| other.id == work.id) {
                        all.extend(first.then(|| work.clone()));
                    } else if !joined.host.covers(work) && work.guards.len() < 8 {
                        let mut guarded = Work::clone(work);
                        guarded.guards.push((junction, first));
                        all.push(Rc::new(guarded));
                    }
                }
            }
            all.sort_by_key(|work| work.id);
            all.split_off(all.len().saturating_sub(MAX_PENDING))
        };
        (joined.pending, joined.unflushed) =
            (either(&self.pending, &second.pending), either(&self.unflushed, &second.unflushed));
        for (event, recorded) in &second.events {
            match joined.events.iter_mut().find(|(known, _)| known == event) {
                Some((_, known)) => known.clock.absorb(&recorded.clock),
                None => joined.events.push((*event, recorded.clone())),
            }
        }
        joined.capturing.extend(second.capturing.iter().filter(|stream| !self.capturing.contains(stream)));
        joined.staged.retain(|work| second.staged.iter().any(|other| other.id == work.id));
        joined
            .captured
            .extend(second.captured.iter().filter(|work| self.captured.iter().all(|own| own.id != work.id)).cloned());
        joined.capture = self.capture.as_ref().zip(second.capture.as_ref()).and_then(|(own, other)| own.join(other));
        joined.minds_capture |= second.minds_capture;
        joined.has_edited_graph |= second.has_edited_graph;
        joined.has_lost_an_event |= second.has_lost_an_event;
        joined
    }
}
