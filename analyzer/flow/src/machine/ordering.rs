//! Streams, events and graphs.

use super::Machine;
use super::library::LibraryCall;
use super::operand::Operand;
use crate::event::Event;
use crate::memory::{Object, ObjectId, Space};
use crate::numbers::Definition;
use crate::streams::{Recorded, Stream, Streams, Work, WorkKind};
use crate::value::{Pointer, Value};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::Type;
use std::rc::Rc;

const NOT_READY: i64 = 600;

#[derive(Clone)]
pub(super) enum Handle {
    Stream { blocking: bool },
    Event,
    Pool(Space),
    Graph(Rc<[Work]>),
}

impl<'a, 'p> Machine<'a, 'p> {
    fn streams(&mut self) -> &mut Streams {
        Rc::make_mut(&mut self.state.streams)
    }

    fn handle(&mut self, value: &Value) -> Option<(ObjectId, Handle)> {
        let object = self.world.settle(value, &self.state.facts).as_pointer()?.object;
        Some((object, self.handles.get(&object)?.clone()))
    }

    fn stream(&mut self, value: Option<&Value>, span: Span) -> Stream {
        let options = &self.analyzer.shared.options;
        let per_thread = options.per_thread_stream
            || [span.file, self.unit.root()].iter().any(|file| options.per_thread_stream_files.contains(file))
            || self.analyzer.environment.per_thread_stream;
        let value = value.map(|value| self.world.resolve(value.clone(), &self.state.facts));
        match value.as_ref().map_or(Some(0), Value::as_constant) {
            Some(0) if per_thread => Stream::PerThread,
            Some(0 | 1) => Stream::Legacy,
            Some(2) => Stream::PerThread,
            _ => match value.filter(|value| matches!(value, Value::Pointer(_))).and_then(|value| self.handle(&value)) {
                Some((handle, Handle::Stream { blocking })) => Stream::Created { handle, blocking },
                _ => Stream::Unidentified,
            },
        }
    }

    pub(super) fn work(&mut self, kind: WorkKind, name: Symbol, span: Span, stream: Option<&Value>) -> Work {
        self.work_issued += 1;
        let stream = self.stream(stream, span);
        Work {
            kind,
            name,
            site: self.site(span),
            touches: Vec::new(),
            prints: None,
            staged: false,
            waits_on_request: self.waits_on_request(span),
            stream,
            id: self.work_issued,
            guards: Default::default(),
        }
    }

    fn is_captured(&self, stream: Stream) -> bool {
        let capturing = &self.state.streams.capturing;
        capturing.contains(&stream)
            || (!capturing.is_empty() && (stream == Stream::Unidentified || capturing.contains(&Stream::Unidentified)))
    }

    pub(super) fn enqueue(&mut self, work: Work, waits: bool, flushes: bool) {
        self.note_progress();
        if self.is_captured(work.stream) {
            return self.captured.push(work);
        }
        let before = self.state.streams.before(work.stream);
        let unordered: Vec<_> = self
            .state
            .streams
            .pending
            .iter()
            .filter(|other| !before.covers(other) && !other.staged && other.was_issued(&self.world, &self.state))
            .cloned()
            .collect();
        if !unordered.is_empty() && self.emit(Event::Enqueue(&work, &unordered)) {
            // One missing wait gives one finding.
            let all = self.state.streams.before(Stream::Unidentified);
            self.streams().order_after(work.stream, &all);
        }
        let work = Rc::new(work);
        let done = self.streams().issue(work.clone());
        if waits {
            self.streams().wait(&done);
            if flushes {
                self.streams().flush();
            }
            if work.staged {
                self.streams().staged.push(work);
            }
        }
    }

    pub(super) fn wait_for_device(&mut self) {
        let streams = self.streams();
        streams.wait_for_all();
        streams.flush();
        streams.staged.clear();
    }

    fn create_handle(&mut self, call: &LibraryCall<'a, 'p>, handle: Option<Handle>) {
        let mut object = Object::new(Space::Handle, Type::VOID, self.world.unknown_fill(None));
        (object.origin, object.permanent) = (Some(self.site(call.span)), true);
        let id = self.world.create(object);
        self.handles.extend(handle.map(|handle| (id, handle)));
        self.store_out(call, Role::Out, Type::VOID_POINTER, Value::Pointer(Pointer::to(id, Type::VOID)));
    }

    fn space_of_new_pool(&mut self, call: &LibraryCall<'a, 'p>) -> Space {
        let Some(properties) = call.operand(Role::Parameters) else { return Space::Device };
        let properties = self.dereference(properties.clone(), call.span);
        let paths: [&[&str]; 2] = [&["allocType"], &["location", "type"]];
        match paths.map(|path| self.member_value(&properties, path).as_constant()) {
            [Some(1), Some(1)] => Space::Device,
            [Some(1), Some(2 | 3)] => Space::Pinned,
            [Some(2), _] => Space::Managed,
            _ => Space::Unknown,
        }
    }

    /// Where a pool's memory lies.
    pub(super) fn space_of_pool(&mut self, pool: &Value) -> Space {
        match self.handle(pool) {
            Some((_, Handle::Pool(space))) => space,
            _ => Space::Unknown,
        }
    }

    fn recorded(&mut self, event: &Value) -> Result<Option<Recorded>, ()> {
        let object = self.world.settle(event, &self.state.facts).as_pointer().ok_or(())?.object;
        // An event from outside, or one that was recorded where we lost track, may stand for any work.
        let is_tracked =
            self.handles.contains_key(&object) && !self.world.object(object).escaped && !self.lost_an_event;
        if is_tracked { Ok(self.state.streams.event(object).cloned()) } else { Err(()) }
    }

    fn wait_for(&mut self, call: &LibraryCall<'a, 'p>) {
        let clock = match (call.get(Role::Event), call.get(Role::Stream)) {
            (Some(event), _) => match self.recorded(&event.value) {
                Ok(Some(recorded)) => recorded.clock,
                Ok(None) => return,
                Err(()) => self.state.streams.before(Stream::Unidentified),
            },
            (_, Some(stream)) => {
                let stream = self.stream(Some(&stream.value), call.span);
                self.state.streams.before(stream)
            }
            _ => self.state.streams.before(Stream::Unidentified),
        };
        self.streams().wait(&clock);
        self.streams().staged.retain(|work| !clock.covers(work));
    }

    pub(super) fn order(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Operand> {
        let stream_value = call.get(Role::Stream).map(|stream| &stream.value);
        match call.api.effect {
            Effect::CreateStream => {
                let flags = call.get(Role::Flags).map_or(Some(0), |flags| flags.value.as_constant());
                self.create_handle(call, flags.map(|flags| Handle::Stream { blocking: flags & 1 == 0 }));
            }
            Effect::CreateEvent => self.create_handle(call, Some(Handle::Event)),
            Effect::CreatePool => {
                let space = self.space_of_new_pool(call);
                self.create_handle(call, Some(Handle::Pool(space)));
            }
            Effect::Sync => {
                self.wait_for(call);
                self.streams().flush();
            }
            Effect::Query => {
                let answer = self.world.fresh(Type::BOOL, Definition::Blur);
                let (ready, busy) = self.fork(&answer);
                self.resume(ready);
                self.wait_for(call);
                let ready = self.suspend().map(|state| (state, Value::int(0)));
                let (state, status) = self.join_values(ready, busy.map(|state| (state, Value::int(NOT_READY)))).unzip();
                self.resume(state);
                return Some(Operand::value(Type::INT, status.unwrap_or_default(), call.span));
            }
            Effect::Record => self.record_event(call, stream_value),
            Effect::WaitEvent => {
                let stream = self.stream(stream_value, call.span);
                match self.recorded(&call.get(Role::Event)?.value) {
                    Ok(Some(recorded)) if recorded.captured => self.streams().capturing.push(stream),
                    Ok(Some(recorded)) => self.streams().order_after(stream, &recorded.clock),
                    Ok(None) => {}
                    Err(()) if !self.state.streams.capturing.is_empty() => self.streams().capturing.push(stream),
                    Err(()) => {
                        let all = self.state.streams.before(Stream::Unidentified);
                        self.streams().order_after(stream, &all);
                    }
                }
            }
            Effect::Elapsed => {
                let markers: Vec<_> =
                    call.args.iter().skip(1).rev().filter_map(|event| self.recorded(&event.value).ok()?).collect();
                if let Some(pending) =
                    markers.iter().find(|recorded| !recorded.captured && !self.state.streams.is_over(&recorded.marker))
                    && self.emit(Event::Elapsed(&self.site(call.span), &pending.marker))
                {
                    self.may_wait();
                }
            }
            Effect::BeginCapture => {
                let stream = self.stream(stream_value, call.span);
                self.captured.clear();
                self.streams().capturing.push(stream);
            }
            Effect::EndCapture => {
                self.streams().capturing.clear();
                let graph = Handle::Graph(std::mem::take(&mut self.captured).into());
                self.create_handle(call, Some(graph));
            }
            Effect::Instantiate => {
                let graph = self.handle(&call.get(Role::Pointer)?.value).map(|(_, graph)| graph);
                self.create_handle(call, graph);
            }
            Effect::LaunchGraph => self.launch_graph(call, stream_value),
            Effect::LastError if !self.state.streams.unchecked.is_empty() => self.streams().unchecked.clear(),
            Effect::SetDevice if !call.args.first()?.value.is_null() => {
                self.switched_device = true;
                self.may_wait();
            }
            Effect::Clock if self.kernel.is_none() => return Some(self.read_clock(call)),
            _ => {}
        }
        None
    }

    fn record_event(&mut self, call: &LibraryCall<'a, 'p>, stream: Option<&Value>) {
        let event = call.get(Role::Event).and_then(|event| self.handle(&event.value));
        let marker = Rc::new(self.work(WorkKind::Marker, call.name, call.span, stream));
        let captured = self.is_captured(marker.stream);
        // An external record becomes a node of the graph, and so happens at each launch of it.
        if captured && call.get(Role::Flags).is_some_and(|flags| !flags.value.is_null()) {
            return self.world.escape(&call.args[0].value);
        }
        let clock = if captured { Default::default() } else { self.streams().issue(marker.clone()) };
        match event {
            Some((event, _)) => {
                let events = &mut self.streams().events;
                events.retain(|(known, _)| *known != event);
                events.push((event, Recorded { clock, marker, captured }));
            }
            None => self.lost_an_event = true,
        }
    }

    fn launch_graph(&mut self, call: &LibraryCall<'a, 'p>, stream: Option<&Value>) {
        match call.get(Role::Pointer).and_then(|graph| self.handle(&graph.value)) {
            Some((id, Handle::Graph(nodes))) if !self.world.object(id).escaped => {
                for node in nodes.iter() {
                    let issued = self.work(node.kind, node.name, call.span, stream);
                    self.enqueue(Work { touches: node.touches.clone(), prints: node.prints, ..issued }, false, false);
                }
            }
            // Its nodes may record events, and write any memory.
            _ => {
                self.lost_an_event = true;
                for id in self.state.objects().filter(|id| !self.world.object(*id).distinct).collect::<Vec<_>>() {
                    // A graph allocates at the same address on every launch.
                    self.world.contents_mut(&mut self.state, id).life = crate::memory::Life::Unsure;
                }
                self.allocations
                    .clone()
                    .into_iter()
                    .for_each(|id| self.world.escape(&Value::Pointer(Pointer::to(id, Type::VOID))));
            }
        }
    }

    pub(super) fn program_ends(&mut self, span: Span) {
        for launch in self.state.streams.unchecked.clone() {
            self.emit(Event::UncheckedLaunch(&launch));
        }
        let unflushed: Vec<_> = self
            .state
            .streams
            .unflushed
            .iter()
            .filter(|work| work.was_issued(&self.world, &self.state))
            .cloned()
            .collect();
        let sources = self.unit.project().sources();
        if !unflushed.is_empty()
            && !self.has_static_destructor
            && !self.has_global_constructors()
            && !sources.mentions(self.unit.root(), symbol!("atexit"))
        {
            self.emit(Event::Exit(&self.site(span), &unflushed));
        }
    }
}
