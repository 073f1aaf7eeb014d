//! Streams and events.

use super::{Host, capture, handles, issuing};
use crate::event::{Event, IssueKind};
use crate::memory::{ObjectId, choice};
use crate::path::Path;
use crate::run::library::ModelCall;
use crate::run::{Side, access};
use crate::state::{Handle, Lane, Recorded, Stream, Work, WorkKind};
use crate::value::Value;
use cuda_lint_models::{Effect, Role, Space};
use cuda_lint_numbers::Definition;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;
use std::rc::Rc;

const NOT_READY: i64 = 600;
const DISABLE_TIMING: i64 = 2;
const NON_BLOCKING: i64 = 1;

/// Whether a stream with these flags is ordered with the legacy one.
pub(crate) fn is_blocking(flags: i64) -> bool {
    flags & NON_BLOCKING == 0
}

/// An event that may stand for any work: one that was recorded before the run, or one that was recorded where we lost track.
struct Untracked;

pub(super) fn handle(path: &mut Path, value: &Value) -> Option<(ObjectId, Handle)> {
    let object = choice::settle(path, value).as_pointer()?.object;
    Some((object, path.state.handles.get(object)?.clone()))
}

pub(super) fn stream(path: &Path, host: &Host, value: Option<&Value>, span: Span) -> Stream {
    let value = value.map_or(Value::int(0), |value| path.resolve(value.clone()));
    let created =
        value.as_pointer().and_then(|pointer| Some((pointer.object, path.state.handles.get(pointer.object)?)));
    match (value.as_constant(), created) {
        (Some(0), _) if host.analyzer.environment.has_per_thread_stream(span.file) => Stream::PerThread,
        (Some(0 | 1), _) => Stream::Legacy,
        (Some(2), _) => Stream::PerThread,
        (_, Some((handle, &Handle::Stream { blocking }))) => Stream::Created { handle, blocking },
        _ => value.as_pointer().and_then(|it| given(path, host, it.object)).unwrap_or(Stream::Unidentified),
    }
}

/// A stream or an event that the entry was given, or that a member has held since the run began.
fn given(path: &Path, host: &Host, handle: ObjectId) -> Option<Stream> {
    let Some(found) = &path.object(handle).found else {
        return (handle < host.first_made).then(|| Stream::Given { holder: None, position: handle.0.into() });
    };
    let holder = path.object(found.holder);
    (found.fill == holder.initial || Some(found.fill) == holder.once_changed).then_some(())?;
    Some(Stream::Given { holder: Some(found.holder), position: found.offset.as_constant()? })
}

pub(super) fn lane(path: &Path, host: &Host, value: Option<&Value>, span: Span) -> Lane {
    match (stream(path, host, value, span), value.map(|value| path.resolve(value.clone()))) {
        (Stream::Legacy, _) => Lane::Legacy,
        (Stream::PerThread, _) => Lane::PerThread,
        (_, Some(Value::Pointer(handle))) => Lane::Handle(handle.object),
        _ => Lane::Unknown,
    }
}

pub(super) fn work(path: &Path, host: &mut Host, kind: WorkKind, name: Symbol, span: Span, on: Option<&Value>) -> Work {
    host.latest_work += 1;
    let (site, stream, guards) = (path.site(span), stream(path, host, on, span), Default::default());
    Work {
        kind,
        name,
        site,
        touches: Vec::new(),
        prints: None,
        staged: false,
        is_empty: false,
        stream,
        lane: lane(path, host, on, span),
        id: host.latest_work,
        guards,
    }
}

fn is_captured(path: &Path, stream: Stream) -> bool {
    let capturing = &path.state.streams.capturing;
    capturing.contains(&stream) || capturing.iter().any(|other| stream.is_open() || other.is_open())
}

pub(super) fn enqueue<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    work: Work,
    waits: bool,
    flushes: bool,
) {
    submit(path, host, work, waits, flushes, false);
}

/// `is_sure` unless the call only may wait.
pub(super) fn enqueue_library<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    work: Work,
    waits: bool,
    is_sure: bool,
) {
    submit(path, host, work, waits, true, waits && is_sure);
    // A library asks for the errors of its own launches.
    host.emit(path, Event::ErrorAsked);
}

fn submit<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    work: Work,
    waits: bool,
    flushes: bool,
    waits_in_capture: bool,
) {
    host.emit(path, Event::GpuUsed);
    let work = Rc::new(work);
    capture::check_work(path, host, &work, waits_in_capture);
    if is_captured(path, work.stream) {
        return path.state.streams_mut().captured.push(work);
    }
    let (before, pending) = (path.state.streams.before(work.stream), &path.state.streams.pending);
    let is_unordered = |other: &&Rc<Work>| {
        !before.covers(other) && !other.staged && other.was_issued(&path.world.numbers, &path.state.facts)
    };
    let unordered = Vec::from_iter(pending.iter().filter(is_unordered).cloned());
    host.emit(path, Event::Enqueue(&work, &unordered));
    let streams = path.state.streams_mut();
    let done = streams.issue(work.clone());
    if waits {
        streams.wait(&done);
        flushes.then(|| streams.flush());
        streams.staged.extend(work.staged.then_some(work));
    }
}

fn space_of_new_pool(path: &mut Path, call: &ModelCall) -> Space {
    let Some(properties) = call.passed(Role::Parameters) else { return Space::Device };
    let members: [&[&str]; 2] = [&["allocType"], &["location", "type"]];
    match members.map(|names| access::member(path, properties, names).as_constant()) {
        [Some(1), Some(1)] => Space::Device,
        [Some(1), Some(2 | 3)] => Space::Pinned,
        [Some(2), _] => Space::Managed,
        _ => Space::Unknown,
    }
}

/// Where a pool's memory lies.
pub(super) fn space_of_pool(path: &mut Path, pool: &Value) -> Space {
    if let Some((_, Handle::Pool(space))) = handle(path, pool) { space } else { Space::Unknown }
}

/// None if the event was never recorded.
fn recorded(path: &mut Path, event: &Value) -> Result<Option<Recorded>, Untracked> {
    let Some((id, _)) = handle(path, event) else {
        // Code that records it again out of our sight also counts as a wait for all work.
        let streams = Some(&path.state.streams).filter(|it| !it.has_lost_an_event);
        return streams
            .zip(event.as_pointer())
            .and_then(|(all, it)| all.event(it.object).cloned())
            .map(Some)
            .ok_or(Untracked);
    };
    if path.usage(id).escaped || path.state.streams.has_lost_an_event {
        Err(Untracked)
    } else {
        Ok(path.state.streams.event(id).cloned())
    }
}

fn wait(path: &mut Path, host: &Host, call: &ModelCall) {
    let clock = match (call.get(Role::Event).map(|event| recorded(path, &event.value)), call.get(Role::Stream)) {
        (Some(Ok(Some(recorded))), _) => recorded.clock,
        (Some(Ok(None)), _) => return,
        (None, Some(on)) => path.state.streams.before(stream(path, host, Some(&on.value), call.span)),
        _ => path.state.streams.before(Stream::Unidentified),
    };
    let streams = path.state.streams_mut();
    streams.wait(&clock);
    streams.staged.retain(|work| !clock.covers(work));
}

/// A query that succeeds is as good as a wait.
pub(super) fn query(path: &mut Path, host: &Host, call: &ModelCall) -> Value {
    let answer = path.world.fresh(Type::BOOL, Definition::Lost);
    let (ready, busy) = path.fork(&answer);
    path.resume(ready);
    wait(path, host, call);
    let ready = path.suspend().map(|state| (state, Value::int(0)));
    let joined = path.join_outcomes(ready, busy.map(|state| (state, Value::int(NOT_READY))));
    path.resume_with(joined)
}

pub(super) fn apply<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let value = |role| call.get(role).map(|arg| &arg.value);
    let on = stream(path, host, value(Role::Stream), call.span);
    let created = match call.model.effect {
        Effect::CreateStream => value(Role::Flags)
            .map_or(Some(0), Value::as_constant)
            .map(|flags| Handle::Stream { blocking: is_blocking(flags) }),
        Effect::CreateEvent => {
            let flags = value(Role::Flags).and_then(Value::as_constant);
            Some(Handle::Event { is_untimed: flags.is_some_and(|flags| flags & DISABLE_TIMING != 0) })
        }
        Effect::CreatePool => Some(Handle::Pool(space_of_new_pool(path, call))),
        Effect::Instantiate => {
            let graph = value(Role::Handle).and_then(|graph| handle(path, graph));
            graph.filter(|(id, _)| !path.usage(*id).escaped).map(|(_, graph)| graph)
        }
        Effect::Sync => {
            host.emit(path, Event::Waited);
            wait(path, host, call);
            return path.state.streams_mut().flush();
        }
        Effect::Record => return record(path, host, call),
        Effect::WaitEvent => {
            let is_default = value(Role::Stream).is_none_or(|it| it.is_null() || it.as_constant().is_some());
            host.emit(path, if is_default { Event::Waited } else { Event::MayHaveWaited });
            let lane = lane(path, host, value(Role::Stream), call.span);
            capture::update(path, |it| {
                it.wait(lane, value(Role::Event).and_then(Value::as_pointer).map(|it| it.object))
            });
            return wait_for_event(path, on, value(Role::Event).unwrap_or(&Value::Unknown));
        }
        Effect::Elapsed => return elapsed(path, host, call),
        _ => return,
    };
    handles::create(path, host, call, created);
}

fn wait_for_event(path: &mut Path, stream: Stream, event: &Value) {
    let (recorded, streams) = (recorded(path, event), path.state.streams_mut());
    match recorded {
        Ok(Some(recorded)) if recorded.captured => streams.capturing.push(stream),
        Ok(Some(recorded)) => streams.order_after(stream, &recorded.clock),
        Ok(None) => {}
        Err(Untracked) if !streams.capturing.is_empty() => streams.capturing.push(stream),
        Err(Untracked) => streams.order_after(stream, &streams.before(Stream::Unidentified)),
    }
}

fn elapsed<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    for event in call.args.iter().skip(1) {
        if let Some((id, Handle::Event { is_untimed: true })) = handle(path, &event.value) {
            return host.emit(path, Event::Untimed(&path.site(call.span), id));
        }
    }
    let events = Vec::from_iter(call.args.iter().skip(1).rev().filter_map(|event| recorded(path, &event.value).ok()?));
    if let [stop, start] = &events[..] {
        host.emit(path, Event::Timed(&start.marker.site, &stop.marker.site));
    }
    if let Some(pending) = events.iter().find(|it| !it.captured && !path.state.streams.is_over(&it.marker)) {
        let site = path.site(call.span);
        host.emit(path, Event::Elapsed(&site, &pending.marker));
        // The call fails, though the program means the work to be over.
        host.may_wait(path);
    }
}

fn record<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let Some(given) = call.get(Role::Event) else { return };
    let outside = given.value.as_pointer().map(|it| it.object).filter(|id| self::given(path, host, *id).is_some());
    let event = handle(path, &given.value).map(|(id, _)| id).or(outside);
    let marker =
        Rc::new(work(path, host, WorkKind::Marker, call.name, call.span, call.get(Role::Stream).map(|it| &it.value)));
    issuing::call(path, host, call, IssueKind::Record);
    let captured = is_captured(path, marker.stream);
    capture::update(path, |it| it.record(given.value.as_pointer().map(|it| it.object), marker.lane));
    // An external record becomes a node of the graph, and so happens at each launch of it.
    if captured && call.get(Role::Flags).is_some_and(|flags| !flags.value.is_null()) {
        return path.escape(&given.value);
    }
    let streams = path.state.streams_mut();
    let clock = if captured { Default::default() } else { streams.issue(marker.clone()) };
    match event {
        Some(event) => {
            streams.events.retain(|(known, _)| *known != event);
            streams.events.push((event, Recorded { clock, marker, captured }));
        }
        None => streams.has_lost_an_event = true,
    }
}
