//! Capturing a stream's work into a graph, and replaying it.

use super::{Host, handles, ordering};
use crate::event::{CaptureFault, Event, Refusal};
use crate::memory::{Life, ObjectId};
use crate::path::Path;
use crate::run::Side;
use crate::run::library::ModelCall;
use crate::site::Site;
use crate::state::{Capture, Handle, Lane, Stream, Work};
use crate::value::Value;
use cuda_lint_models::{Effect, HandleKind, Role, Space};
use cuda_lint_numbers::Fact;
use cuda_lint_preprocess::Symbol;
use std::rc::Rc;

/// Changes the capture that is surely under way, if there is one.
pub(super) fn update(path: &mut Path, change: impl FnMut(&mut Capture)) {
    if path.state.streams.capture.is_some() {
        path.state.streams_mut().capture.iter_mut().for_each(change);
    }
}

/// The program asks about captures, or code that we do not run begins or ends one.
pub(super) fn lose_track(path: &mut Path) {
    let streams = path.state.streams_mut();
    (streams.capture, streams.minds_capture) = (None, true);
}

pub(super) fn begin(path: &mut Path, host: &Host, call: &ModelCall) {
    let stream = call.get(Role::Stream).map(|it| &it.value);
    let (on, lane) = (ordering::stream(path, host, stream, call.span), ordering::lane(path, host, stream, call.span));
    let is_blocking = match on {
        Stream::Created { blocking, .. } => Some(blocking),
        Stream::PerThread => Some(true),
        _ => None,
    };
    let mode = call.get(Role::Flags).map(|mode| mode.value.as_constant());
    let capture = Capture::new(
        path.site(call.span),
        path.state.facts.clone(),
        lane,
        matches!(mode, Some(Some(0 | 1))),
        is_blocking,
    );
    let streams = path.state.streams_mut();
    let is_alone = streams.capturing.is_empty() && !streams.minds_capture && mode.is_some();
    streams.capture = is_alone.then_some(capture);
    streams.captured.clear();
    streams.capturing.push(on);
}

pub(super) fn end<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let streams = path.state.streams_mut();
    streams.capturing.clear();
    let (capture, nodes) = (streams.capture.take(), std::mem::take(&mut streams.captured));
    if let Some(capture) = &capture {
        if let Some(work) = capture.unjoined() {
            let fault = CaptureFault::Unjoined { work, ended: &path.site(call.span) };
            host.emit(path, Event::Capture(&capture.begun, fault));
        }
        check_memory(path, host, &nodes, call);
    }
    let graph = handles::create(path, host, call, Some(Handle::Graph(nodes.into())));
    // It may be the graph that the capture was given.
    if capture.is_none() && path.state.streams.minds_capture {
        path.escape(&graph);
    }
}

fn is_gone(path: &Path, id: ObjectId) -> bool {
    path.freed(id).is_some() || (path.object(id).space == Space::Stack && path.state.contents(id).is_none())
}

fn check_memory<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, nodes: &[Rc<Work>], call: &ModelCall) {
    let issued = nodes.iter().filter(|node| node.was_issued(&path.world.numbers, &path.state.facts));
    let mut touched = issued.flat_map(|node| node.touches.iter().map(move |touch| (node, touch.object)));
    if let Some((work, object)) = touched.find(|(_, id)| is_gone(path, *id)) {
        host.emit(path, Event::Capture(&path.site(call.span), CaptureFault::Gone { work, object }));
    }
}

pub(super) fn launch<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    match call.get(Role::Handle).and_then(|graph| ordering::handle(path, &graph.value)) {
        Some((id, Handle::Graph(nodes))) if !path.usage(id).escaped && !path.state.streams.has_edited_graph => {
            check_memory(path, host, &nodes, call);
            for node in nodes.iter() {
                let stream = call.get(Role::Stream).map(|it| &it.value);
                let issued = ordering::work(path, host, node.kind, node.name, call.span, stream);
                let work = Work { touches: node.touches.clone(), prints: node.prints, ..issued };
                ordering::enqueue(path, host, work, false, false);
            }
        }
        // Its nodes may record events, and write any memory.
        _ => {
            path.state.streams_mut().has_lost_an_event = true;
            let is_memory = |id: &ObjectId| path.object(*id).space != Space::Handle;
            let memory = Vec::from_iter(host.allocations.iter().copied().filter(is_memory));
            for id in Vec::from_iter(path.state.objects().filter(|id| !path.object(*id).distinct)) {
                // A graph allocates at the same address on every launch.
                path.contents_mut(id).life = Life::Unsure;
            }
            memory.iter().for_each(|id| path.escape(&Value::pointer(*id, cuda_lint_sema::Type::VOID)));
        }
    }
}

/// Whether a test since the capture began has led here, as it does to an allocation that is made on first use.
fn is_conditional(path: &Path, capture: &Capture) -> bool {
    path.state.facts.since(&capture.facts).any(|fact| !matches!(fact, Fact::Checked(_)))
}

fn refuse<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, site: &Site, function: Symbol, why: Refusal) {
    let Some(capture) = path.state.streams.capture.as_ref() else { return };
    // A round before the capture may be there to take that branch.
    let may_be_warm = host.has_skipped_allocations || host.uncaptured.contains(&site.span);
    if !(may_be_warm && is_conditional(path, capture)) {
        let begun = capture.begun.clone();
        // The capture is spoilt from here on, so later calls add nothing.
        path.state.streams_mut().capture = None;
        host.emit(path, Event::Capture(&begun, CaptureFault::Refused { site, function, why }));
    }
}

/// Judges a call of the runtime that gives a stream no work.
pub(super) fn check_call<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let model = call.model;
    let is_memory = matches!(model.handle_kind(), None | Some(HandleKind::Array | HandleKind::MipmappedArray));
    let manages = (model.acquires() || model.releases()) && is_memory && !model.asynchronous;
    if !manages && !matches!(model.effect, Effect::Sync | Effect::Query) || model.configured {
        return;
    }
    let Some(capture) = path.state.streams.capture.as_ref() else { return host.uncaptured.extend([call.span]) };
    let lane = call.get(Role::Stream).map(|it| ordering::lane(path, host, Some(&it.value), call.span));
    let event = call.get(Role::Event).map(|it| it.value.as_pointer().is_some_and(|it| capture.has_event(it.object)));
    let why = match (lane, event) {
        _ if manages => capture.is_strict.then_some(Refusal::Allocates),
        (None, None) | (_, Some(true)) => Some(Refusal::Waits),
        (Some(Lane::Legacy), _) if capture.is_blocking == Some(true) => Some(Refusal::UsesLegacyStream),
        (lane, _) => (capture.is_strict || lane.is_some_and(|lane| capture.has(lane))).then_some(Refusal::Waits),
    };
    why.into_iter().for_each(|why| refuse(path, host, &path.site(call.span), call.name, why));
}

/// Judges work that is issued during a capture. `waits` if the call then waits for it.
pub(super) fn check_work<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, work: &Rc<Work>, waits: bool) {
    let Some(capture) = path.state.streams.capture.as_ref() else {
        return host.uncaptured.extend((work.lane == Lane::Legacy).then_some(work.site.span));
    };
    let is_made_here =
        |lane| matches!(lane, Lane::Handle(id) if path.object(id).distinct && !path.object(id).permanent);
    let is_apart = match work.lane {
        Lane::Legacy => capture.origin() != Lane::Unknown && capture.origin() != Lane::Legacy,
        lane => capture.is_followed && is_made_here(lane),
    };
    let touches = path.state.streams.captured.iter().flat_map(|node| &node.touches);
    let shares = touches.into_iter().any(|a| work.touches.iter().any(|b| a.object == b.object && (a.write || b.write)));
    let why = match work.lane {
        lane if capture.has(lane) => waits.then_some(Refusal::Waits),
        Lane::Legacy if capture.is_blocking == Some(true) => Some(Refusal::UsesLegacyStream),
        _ => (is_apart && shares).then_some(Refusal::Escapes),
    };
    update(path, |capture| capture.add(work));
    why.into_iter().for_each(|why| refuse(path, host, &work.site, work.name, why));
}
