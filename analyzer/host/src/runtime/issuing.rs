//! Telling the rules which stream each piece of work is given, whether or not its order can be followed.

use super::Host;
use crate::event::{Argument, Event, Issue, IssueKind, On, Opening};
use crate::memory::{Fill, Object, bytes};
use crate::path::Path;
use crate::run::library::ModelCall;
use crate::run::{Invocation, Passed, Side};
use crate::signature::is_stream;
use crate::state::Handle;
use crate::value::{Pointer, Value};
use cuda_lint_models::{Role, Space};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;

/// The framework's stream for this thread.
pub(super) fn current_stream(path: &mut Path, host: &mut Host) -> Value {
    path.state.device.stream.clone().unwrap_or_else(|| {
        let object = Object { permanent: true, ..Object::new(Space::Handle, Type::VOID, Fill::Zero) };
        Value::pointer(*host.callers_stream.get_or_insert_with(|| path.world.create(object)), Type::VOID)
    })
}

/// `stream` is None where the program leaves it out.
pub(super) fn on<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, stream: Option<&Value>) -> On {
    match stream.map(|value| path.resolve(value.clone())) {
        None => On::Omitted,
        Some(value) if value.is_null() => On::Zero,
        Some(Value::Pointer(handle)) => {
            host.learn(path, handle.object);
            let object = path.object(handle.object);
            match path.state.handles.get(handle.object) {
                Some(&Handle::Stream { blocking }) => On::Own { blocking },
                None if object.found.is_some() && object.space == Space::Handle => On::Own { blocking: true },
                // It stands for one of several, of which the run has made some.
                None if object.space == Space::Handle && !object.permanent && !object.distinct => On::Unknown,
                None if host.analyzer.uses_invariants && crate::invariants::is_unset_global(path, handle.object) => {
                    On::Unknown
                }
                // The function has put it there itself, in a way that was not followed.
                None if object
                    .found
                    .as_ref()
                    .is_some_and(|it| path.object(it.holder).distinct && !path.object(it.holder).input) =>
                {
                    On::Unknown
                }
                // A program makes all its streams itself, so this one was lost.
                None if path.entry.is_main && (!object.distinct || host.callers_stream == Some(handle.object)) => {
                    On::Unknown
                }
                None if host.analyzer.uses_invariants && crate::blocking::is_in_table(path, handle.object) => {
                    On::Own { blocking: true }
                }
                _ => On::Other,
            }
        }
        Some(_) => On::Unknown,
    }
}

pub(super) fn issue(path: &Path, kind: IssueKind, name: Symbol, span: Span, on: On) -> Issue {
    Issue { site: path.site(span), name, kind, on, buffers: Vec::new(), sources: Vec::new(), opening: None }
}

/// A call of the runtime that may take a stream.
pub(super) fn call<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall, kind: IssueKind) {
    let (position, stream) = (call.model.position(Role::Stream), call.get(Role::Stream).map(|it| &it.value));
    let on = if call.model.serial || call.model.configured { On::Unknown } else { on(path, host, stream) };
    let buffers = [Role::Destination, Role::Source].into_iter().filter_map(|role| call.get(role).cloned()).collect();
    let opening = (position == Some(call.args.len())).then_some(Opening::LastArgument);
    let [to, from] = [Role::Destination, Role::Source].map(|role| Some(call.get(role)?.value.as_pointer()?.object));
    let sources = Vec::from_iter(from.filter(|_| from != to));
    host.emit(path, Event::Issue(&Issue { buffers, sources, opening, ..issue(path, kind, call.name, call.span, on) }));
}

/// A library's work, under the name that the program calls it by.
pub(super) fn library<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    name: Symbol,
    on: On,
    args: &[Argument],
) {
    let opening = call.model.takes_stream_next.then_some(Opening::LastArgument);
    let issue = Issue { buffers: buffers(path, args), opening, ..issue(path, IssueKind::Library, name, call.span, on) };
    host.emit(path, Event::Issue(&issue));
}

/// A library's work through a handle that the run has made, and given no stream.
pub(super) fn unbound<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall, name: Symbol) {
    let issue = issue(path, IssueKind::Unbound, name, call.span, On::Omitted);
    host.emit(path, Event::Issue(&Issue { buffers: buffers(path, &call.args), ..issue }));
}

fn buffers(path: &Path, args: &[Argument]) -> Vec<Argument> {
    let is_buffer = |it: &Pointer| !path.is_pageable(it.object) && path.object(it.object).handle_kind().is_none();
    args.iter()
        .filter(|arg| arg.value.as_pointer().is_some_and(is_buffer) && !is_stream(path.unit, arg.ty))
        .cloned()
        .collect()
}

/// A function that gives the GPU work. It is told of if it is not run, or if its stream is a default argument.
pub(super) fn function<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &Invocation, is_run: bool) {
    let is_omitted = |arg: &Passed| arg.is_default && is_stream(path.unit, arg.ty) && arg.peek(path).is_null();
    let omitted = call.args.iter().position(is_omitted);
    // With null storage, a wrapper of CUB's only asks for a size. Its own run tells.
    let has_no_storage =
        || call.args.iter().any(|arg| arg.ty == Type::VOID_POINTER && !arg.is_default && arg.peek(path).is_null());
    if is_run && (omitted.is_none() || has_no_storage()) {
        return;
    }
    let summary = path.functions.summary(call.function);
    if !summary.issues_work || (omitted.is_none() && summary.sets_device) {
        return;
    }
    let held = |arg: &Passed| match (&arg.value, arg.is_place()) {
        (Value::Pointer(place), true) => bytes::held(path, place, None),
        (value, _) => vec![value.clone()],
    };
    let is_memory =
        |pointer: &Pointer| !path.is_pageable(pointer.object) && path.object(pointer.object).space != Space::Handle;
    let buffers = call.args.iter().filter(|arg| !is_stream(path.unit, arg.ty)).flat_map(|arg| {
        held(arg)
            .into_iter()
            .filter(|value| value.as_pointer().is_some_and(is_memory))
            .map(|value| arg.with_value(value))
    });
    let (name, on) =
        (path.functions.program.function(call.function).name, omitted.map_or(On::Unknown, |_| On::Omitted));
    let opening = (omitted.is_some() && omitted == call.args.iter().position(|arg| arg.is_default))
        .then_some(Opening::LastArgument);
    let issue = Issue { buffers: buffers.collect(), opening, ..issue(path, IssueKind::Function, name, call.span, on) };
    host.emit(path, Event::Issue(&issue));
}
