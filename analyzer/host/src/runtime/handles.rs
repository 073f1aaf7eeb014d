//! Making and using handles, and the settings of the libraries' own. Destroying one is a free.

use super::{Host, allocation, libraries};
use crate::event::{Argument, Event, HandleUse};
use crate::memory::{Object, ObjectId, cells};
use crate::path::Path;
use crate::run::library::{ModelCall, store_out};
use crate::run::{Side, access, unseen};
use crate::state::{Binding, Handle};
use crate::value::{Pointer, Value};
use cuda_lint_models::{Effect, HandleKind, Role, Space};
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;

/// Gives the call's `out` a new handle, and returns it.
pub(super) fn create<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    handle: Option<Handle>,
) -> Value {
    let id = match call.model.handle_kind() {
        Some(_) => allocation::create(path, host, Space::Handle, call.model.allocator, call.name, call.span),
        // It is the runtime's own, as a device's pool is.
        None => {
            let object = Object::new(Space::Handle, Type::VOID, path.world.unknown_fill(None));
            path.world.create(Object { origin: Some(path.site(call.span)), permanent: true, ..object })
        }
    };
    handle.into_iter().for_each(|handle| path.state.handles.insert(id, handle));
    let (out, made) = (call.get(Role::Out), Value::pointer(id, Type::VOID));
    let held = out.and_then(|out| path.unit.element(out.ty)).filter(|ty| path.unit.is_integer(*ty));
    store_out(path, host, out, held.unwrap_or(Type::VOID_POINTER), made.clone());
    made
}

/// A handle that has no order of its own: an array, a texture, or one of a library's.
pub(super) fn create_plain<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    if call.model.waits {
        host.may_wait(path);
    }
    let mut kept = Vec::from_iter(call.passed(Role::Parameters).map(|description| {
        // Each kind of resource begins with its pointer or array.
        let resource = access::member(path, description, &["res", "linear", "devPtr"]);
        if resource.as_pointer().is_none() || call.model.handle_kind() == Some(HandleKind::Surface) {
            unseen::pass_by_value(path, description);
        }
        resource
    }));
    for (_, arg) in call.args.iter().enumerate().filter(|(index, _)| call.model.role(*index) == Role::DeviceAny) {
        libraries::use_buffer(path, host, &libraries::Caller::of(path, call), arg, Role::DeviceAny, None);
        kept.push(arg.value.clone());
    }
    let Value::Pointer(made) = create(path, host, call, None) else { return };
    for (index, value) in kept.into_iter().enumerate() {
        cells::store(path, &Pointer { offset: (8 * index as i64).into(), ..made.clone() }, Type::VOID_POINTER, value);
    }
    if matches!(call.model.handle_kind(), Some(HandleKind::Library | HandleKind::Plan)) {
        let pointer_mode = Value::int(i64::from(call.model.sides.0 == cuda_lint_models::Side::Device));
        let binding = Binding { stream: Value::int(0), pointer_mode, is_new: true, ..Binding::default() };
        path.state.handles.bind(made.object, binding);
    }
}

/// Tells the rules of each handle that a call is given.
pub(super) fn note_uses<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    for (index, (arg, passed)) in call.args.iter().zip(&call.passed).enumerate() {
        let role = call.model.role(index);
        let is_lent = role == Role::Lent && arg.value.as_pointer().is_some_and(|it| is_handle(path, it.object));
        // Where the alternative is null, that is the default stream.
        if !(role.is_handle() || is_lent) || matches!(passed.peek(path), Value::Choice(_)) {
            continue;
        }
        let device = match (call.model.effect, role) {
            (Effect::DeviceWork, Role::Library) => path.state.device.chosen(),
            (Effect::Record, Role::Event) => match call.get(Role::Stream).map(|it| &it.value) {
                Some(Value::Pointer(stream)) => path.object(stream.object).placed_on().cloned(),
                stream => path.state.device.chosen().filter(|_| stream.is_none_or(Value::is_null)),
            },
            _ => None,
        };
        let is_needed = matches!(role, Role::Event) || (role == Role::Library && path.unit.is_pointer(arg.ty));
        note_use(path, host, call.name, call.span, arg, is_needed, device);
    }
}

/// `is_needed` if null is no handle there. `device` is the one that it must belong to.
pub(super) fn note_use<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    function: Symbol,
    span: Span,
    argument: &Argument,
    is_needed: bool,
    device: Option<Poly>,
) {
    if argument.value.as_pointer().is_some() || argument.value.is_empty() {
        let site = path.site(span);
        host.emit(path, Event::HandleUse(&HandleUse { site, function, argument, is_needed, device }));
    }
}

fn is_handle(path: &Path, id: ObjectId) -> bool {
    path.object(id).space == Space::Handle
}

/// The settings of the call's library handle.
pub(super) fn binding(path: &Path, call: &ModelCall) -> Binding {
    let Some(id) = call.get(Role::Library).and_then(|it| it.value.as_pointer()).map(|it| it.object) else {
        return Binding::default();
    };
    match path.state.handles.binding(id) {
        Some(known) if known.is_stale && path.usage(id).escaped => {
            Binding { is_new: known.is_new, ..Binding::default() }
        }
        known => known.cloned().unwrap_or_default(),
    }
}

/// The calls that set or ask for a library handle's stream or pointer mode.
pub(super) fn configure<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let (old, out) = (binding(path, call), call.get(Role::Out));
    let given = call.passed.get(1).map(|it| it.peek(path)).unwrap_or_default();
    let new = match call.model.effect {
        Effect::BoundStream => return store_out(path, host, out, Type::VOID_POINTER, old.stream),
        Effect::GetMode => return store_out(path, host, out, Type::INT, old.pointer_mode),
        Effect::BindStream => Binding { stream: given, is_bound: true, ..old },
        _ => Binding { pointer_mode: given, ..old },
    };
    let handle = call.get(Role::Library).and_then(|it| it.value.as_pointer());
    // The handle holds its stream, which is not lost while it does.
    match handle.filter(|_| call.model.effect == Effect::BindStream) {
        Some(handle) => cells::store(path, handle, Type::VOID_POINTER, new.stream.clone()),
        None if call.model.effect == Effect::BindStream => path.escape(&new.stream),
        None => {}
    }
    // Two handles from outside may be one.
    if handle.is_none_or(|handle| !path.object(handle.object).distinct) {
        path.state.handles.doubt_bindings();
    }
    handle
        .into_iter()
        .for_each(|handle| path.state.handles.bind(handle.object, Binding { is_stale: false, ..new.clone() }));
}
