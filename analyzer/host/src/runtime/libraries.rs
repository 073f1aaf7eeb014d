//! Handing memory to the libraries that work on the device, and asking about device variables.

use super::Host;
use crate::event::{DeviceUse, Event};
use crate::memory::bytes;
use crate::path::Path;
use crate::run::library::{ModelCall, store_out};
use crate::run::{Side, unseen};
use crate::value::Value;
use cuda_lint_models::{Effect, Role, Space};
use cuda_lint_sema::Type;

pub(super) fn work<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    if call.model.effect == Effect::TwoPhaseWork
        && call.args.first().is_none_or(|storage| storage.value.as_pointer().is_none())
    {
        let size = call
            .passed
            .get(1)
            .and_then(|size| size.origin.as_ref().map(|it| it.as_place()).or(size.is_place().then(|| size.clone())));
        size.iter().for_each(|size| unseen::forget(path, size));
        call.args.iter().for_each(|arg| path.escape(&arg.value));
        return host.may_wait(path);
    }
    let site = path.site(call.span);
    let function = site
        .calls()
        .take_while(|call| call.callee.is_model)
        .last()
        .map_or(call.name, |outermost| outermost.callee.name);
    super::issuing::library(path, host, call, function);
    for (index, arg) in call.args.iter().enumerate() {
        let role = call.model.role(index);
        if !matches!(role, Role::DeviceRead | Role::DeviceWrite | Role::DeviceUpdate) {
            continue;
        }
        let Some(pointer) =
            arg.value.as_pointer().filter(|_| path.unit.is_pointer(arg.ty) || path.unit.is_integer(arg.ty))
        else {
            unseen::pass_by_value(path, &call.passed[index]);
            continue;
        };
        let used = DeviceUse::of(site.clone(), function, arg.clone(), arg.value.clone());
        host.emit(
            path,
            Event::DeviceUse(&DeviceUse {
                access: Some(arg.span),
                reads_first: role == Role::DeviceRead,
                certain: true,
                ..used
            }),
        );
        if role != Role::DeviceRead && path.object(pointer.object).space != Space::Handle {
            bytes::forget_numbers(path, pointer.object);
        }
        path.mark(pointer.object, |usage| (usage.transferred, usage.consumed, usage.written) = (true, true, true));
    }
    host.emit(path, Event::GpuUsed);
    // A library's handle may be bound to any stream, and many of its calls wait.
    host.may_wait(path);
}

pub(super) fn describe_symbol<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let (Some(symbol), site) = (call.get(Role::Symbol), path.site(call.span)) else { return };
    host.emit(path, Event::SymbolUse(&site, call.name, symbol));
    let variable =
        symbol.value.as_pointer().map(|pointer| path.object(pointer.object)).filter(|it| it.space == Space::Symbol);
    let (size, ty) =
        variable.map_or((None, Type::VOID), |object| (object.size.clone(), path.unit.innermost_element(object.ty)));
    if call.model.effect == Effect::SymbolSize {
        return store_out(path, host, call.get(Role::Out), Type::SIZE, size.map_or(Value::Unknown, Value::Int));
    }
    let id = path.world.outside_object(ty, None);
    let object = path.world.object_mut(id);
    (object.space, object.size, object.name, object.origin) = (Space::Device, size, call.name, Some(site));
    store_out(path, host, call.get(Role::Out), Type::VOID_POINTER, Value::pointer(id, ty));
}
