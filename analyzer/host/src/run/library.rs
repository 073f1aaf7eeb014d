//! Calls of modelled functions: their roles, and the effects that are the same on every side.

use super::{Access, AccessKind, Passed, Side, access, pointers, unseen};
use crate::event::Argument;
use crate::measure::{Int, Measure};
use crate::memory::{bytes, cells, choice};
use crate::path::Path;
use crate::value::{Pointer, Value};
use cuda_lint_ir::Modelled;
use cuda_lint_models::{DeviceEffect, Effect, Model, Role, Space};
use cuda_lint_numbers::{Definition, NATURAL};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Type, TypeKind};

/// One call, with its arguments evaluated.
pub(crate) struct ModelCall<'p> {
    pub model: &'p Model,
    pub name: Symbol,
    pub name_span: Span,
    pub span: Span,
    /// As they are written.
    pub passed: Vec<Passed>,
    /// As the function takes them.
    pub args: Vec<Argument>,
}

impl ModelCall<'_> {
    pub fn get(&self, role: Role) -> Option<&Argument> {
        self.args.get(self.model.position(role)?)
    }

    pub fn passed(&self, role: Role) -> Option<&Passed> {
        self.passed.get(self.model.position(role)?)
    }

    pub fn int(&self, role: Role) -> Option<&Int> {
        self.get(role)?.value.as_int()
    }

    /// What it returns when it succeeds.
    pub fn success(&self) -> Value {
        if self.model.status { Value::int(0) } else { Value::Unknown }
    }
}

pub(super) fn call<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    callee: &Modelled<'p>,
    passed: Vec<Passed>,
    ty: Type,
    span: Span,
) -> Value {
    let Modelled { model, name, name_span, .. } = *callee;
    let args = passed.iter().enumerate().map(|(index, arg)| argument(path, side, model, index, arg)).collect();
    let call = ModelCall { model, name, name_span, span, passed, args };
    // The roles of Thrust's algorithms start after a policy, which may be left out.
    if model.effect != Effect::ThrustWork {
        apply_roles(path, side, &call);
    }
    let result = if model.on_host { apply_common_effect(path, &call, ty) } else { None };
    result.or_else(|| side.model(path, &call)).unwrap_or_else(|| {
        unseen::call(path, side, None, &call.passed, model.on_host);
        call.success()
    })
}

fn argument<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    model: &Model,
    index: usize,
    arg: &Passed,
) -> Argument {
    let (role, unit) = (if model.effect == Effect::ThrustWork { Role::Unknown } else { model.role(index) }, path.unit);
    let variable = arg.value.as_pointer().filter(|_| arg.is_place()).map(|place| path.object(place.object));
    // `&symbol` names the symbol only if it is cast to `void*`; otherwise C++ takes it as the symbol itself.
    if model.takes_symbol(index) && variable.is_some_and(|it| it.permanent && it.space != Space::Global) {
        return Argument { ty: Type::VOID_POINTER, ..arg.with_value(arg.value.clone()) };
    }
    let value = match unit.kind(arg.ty) {
        _ if !arg.is_place() => arg.value.clone(),
        TypeKind::Record(_) => arg.value.clone(),
        TypeKind::Array(..) => pointers::decay(path, arg),
        _ => access::load(path, side, arg, false),
    };
    let is_number = value.as_int().is_some() && !unit.is_pointer(arg.ty);
    let settles = !is_number
        && !matches!(role, Role::Ignored | Role::Pointer | Role::Out | Role::Write | Role::Unknown | Role::Lent);
    Argument { ty: unit.decay(arg.ty), ..arg.with_value(if settles { choice::settle(path, &value) } else { value }) }
}

/// What the roles alone say of the arguments.
fn apply_roles<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, call: &ModelCall) {
    let mut format = Vec::new().into_iter();
    for (index, arg) in call.args.iter().enumerate() {
        let prints_text = format.next() == Some('s');
        let is_object = call.passed[index].is_place() || matches!(arg.value, Value::Function(..));
        match call.model.role(index) {
            _ if call.model.device == Some(DeviceEffect::Fetch) && fetch(path, side, arg) => {}
            Role::Unknown => unseen::pass_by_value(path, &call.passed[index]),
            Role::Lent if is_object => unseen::pass_by_value(path, &call.passed[index]),
            role @ (Role::Sent | Role::Received) => message(path, side, call, arg, role),
            Role::Format => {
                let text =
                    arg.value.as_pointer().map(|pointer| path.object(pointer.object)).filter(|it| it.origin.is_none());
                format = conversions(text.map_or("", |object| object.name.as_str())).into_iter();
            }
            role @ (Role::Read | Role::Write | Role::Either | Role::Lent) => touch(path, side, call, arg, role),
            _ if prints_text => touch(path, side, call, arg, Role::Read),
            _ => {}
        }
    }
}

/// If the argument is a texture, reads it and the memory behind it.
fn fetch<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, arg: &Argument) -> bool {
    let is_handle = |it: &Pointer| path.object(it.object).space == Space::Handle;
    let textures = Vec::from_iter(path.targets(&arg.value).into_iter().filter(is_handle));
    for texture in &textures {
        let memory = cells::stored(path, &Value::Pointer(texture.clone())).unwrap_or_default();
        for place in [texture].into_iter().chain(memory.as_pointer()) {
            side.access(path, Access::new(place, None, AccessKind::Read, arg.span));
        }
    }
    !textures.is_empty()
}

/// MPI uses host memory at once. Other memory it may hand to CUDA, and wait.
fn message<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, call: &ModelCall, arg: &Argument, role: Role) {
    let space = arg.value.as_pointer().map_or(Space::Unknown, |pointer| side.space(path, pointer.object));
    if matches!(space, Space::Device | Space::Symbol | Space::Unknown) {
        side.unseen_code(path, &[]);
        return touch(path, side, call, arg, Role::Lent);
    }
    touch(path, side, call, arg, if role == Role::Sent { Role::Read } else { Role::Write });
}

pub(crate) fn touch<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    call: &ModelCall,
    arg: &Argument,
    role: Role,
) {
    if role == Role::Lent {
        return lend(path, &arg.value);
    }
    let mut is_followed = true;
    if let (Value::Pointer(place), false) = (choice::settle(path, &arg.value), role == Role::Either) {
        let kind = if role == Role::Write { AccessKind::Write } else { AccessKind::Read };
        let through = (!call.name.contains("__")).then_some(call.name);
        is_followed = side.access(path, Access { through, ..Access::new(&place, None, kind, arg.span) });
    }
    for target in path.targets(&arg.value) {
        path.mark(target.object, |usage| usage.consumed = true);
        if role == Role::Read || (!is_followed && side.view() == cuda_lint_preprocess::View::Device) {
            continue;
        }
        let whole = target.address_of().filter(|taken| !taken.element).map(|taken| taken.ty);
        bytes::forget(
            path,
            &target,
            whole.filter(|ty| !path.unit.is_unresolved(*ty)).map(|ty| path.unit.room_of(ty) as i64),
        );
        // A number that is read from a file may be anything; one from the device's properties may not.
        if let Some(ty) = whole.filter(|ty| path.unit.is_integer(*ty) && call.model.on_host) {
            let input = path.world.fresh(ty, Definition::Input);
            cells::store(path, &target, ty, input);
        }
    }
}

/// A library may read and write through the pointer, and keeps no claim on it.
fn lend(path: &mut Path, value: &Value) {
    for target in path.targets(value) {
        if path.object(target.object).space != Space::Handle {
            let taken = target.address_of().filter(|taken| !taken.element && !path.unit.is_unresolved(taken.ty));
            path.mark(target.object, |usage| usage.consumed = true);
            bytes::forget_reachable(path, &target, taken.map(|taken| path.unit.room_of(taken.ty) as i64));
        }
    }
}

/// None for an effect that depends on the side.
fn apply_common_effect(path: &mut Path, call: &ModelCall, ty: Type) -> Option<Value> {
    let first = call.args.first().map_or(&Value::Unknown, |arg| &arg.value);
    match call.model.effect {
        Effect::Plain if call.model.reads_input => return Some(path.world.fresh(ty, Definition::Input)),
        Effect::Plain | Effect::Load => {}
        Effect::Log => unseen::may_not_return(path),
        Effect::Identity => return Some(first.clone()),
        Effect::Abort => path.resume(None),
        Effect::AtExit => path.state.has_exit_handler = true,
        Effect::Certain => {
            return Some(Value::int(i64::from(path.world.truth(first, &path.state.facts) == Some(true))));
        }
        Effect::Share => first.as_pointer().into_iter().for_each(|array| bytes::escape_held(path, array, None)),
        Effect::MayBe => {
            if let [Value::Pointer(new), Value::Pointer(old)] = [first, &call.args.get(1)?.value] {
                let registered = path.usage(old.object).registered;
                path.mark(new.object, |usage| usage.registered |= registered);
            }
        }
        Effect::Relocate => relocate(path, call),
        Effect::TextLength => return Some(cells::text_length(path, first).map_or(Value::Unknown, Value::int)),
        Effect::Min | Effect::Max => {
            let [a, b] = &call.args[..] else { return Some(Value::Unknown) };
            // A clamp to a limit that is lost is still a clamp.
            let is_number = |arg: &Argument| arg.value.as_int().is_some() || path.unit.is_integer(arg.ty);
            if !is_number(a) || !is_number(b) {
                return Some(Value::Unknown);
            }
            let [x, y] =
                &[a, b].map(|it| it.value.as_int().cloned().unwrap_or_else(|| Int::plain(path.world.lost_number())));
            let poly =
                path.world.numbers.extreme(call.model.effect == Effect::Max, &x.poly, &y.poly, &path.state.facts);
            return Some(Value::Int(Int { poly, measure: Measure::of_either(x, y) }));
        }
        // What is rounded has a floating-point type, so one that we cannot see was not divided as an integer.
        Effect::Ceil | Effect::Floor if first.as_int().is_some() && path.unit.is_unresolved(call.args[0].ty) => {}
        Effect::Ceil | Effect::Floor => {
            return Some(match first {
                Value::Float(value) => {
                    Value::Float(if call.model.effect == Effect::Ceil { value.ceil() } else { value.floor() })
                }
                value if let Some(whole) = value.as_constant() => Value::Float(whole as f64),
                value => super::ratios::rounded(path, value, call.model.effect == Effect::Ceil),
            });
        }
        _ => return None,
    }
    Some(Value::Unknown)
}

fn relocate(path: &mut Path, call: &ModelCall) {
    let size = call.int(Role::Size).and_then(|size| size.poly.as_constant());
    match (call.args[0].value.as_pointer(), call.args[1].value.as_pointer()) {
        _ if size == Some(0) => {}
        (Some(to), Some(from)) => bytes::copy(path, to, from, size),
        (Some(to), None) => drop(bytes::forget(path, to, size)),
        (None, _) => unseen::pass_by_value(path, &call.passed[1]),
    }
}

/// Stores a result through an out-parameter.
pub(crate) fn store_out<'p>(
    path: &mut Path<'_, 'p>,
    side: &mut dyn Side<'p>,
    out: Option<&Argument>,
    ty: Type,
    value: Value,
) {
    let Some(out) = out else { return };
    let declared = out.value.as_pointer().and_then(|pointer| pointer.address_of()).map(|taken| taken.ty);
    let ty = declared.filter(|ty| !path.unit.is_aggregate(*ty) && !path.unit.is_unresolved(*ty)).unwrap_or(ty);
    access::store(path, side, &Passed::place(out.value.clone(), ty, out.span), value, AccessKind::Write, false);
}

/// The unknown that says whether the device can use pageable memory.
pub(crate) fn pageable_access(path: &mut Path) -> Value {
    Value::int(path.world.numbers.defined(Definition::Named(symbol!("pageableMemoryAccess")), NATURAL))
}

/// The letter of each argument that a `printf` format takes.
fn conversions(format: &str) -> Vec<char> {
    let (mut found, mut letters) = (Vec::new(), format.chars());
    while letters.any(|letter| letter == '%') {
        for letter in letters.by_ref() {
            found.extend((letter == '*').then_some('d'));
            if letter == '%' || (letter.is_ascii_alphabetic() && !"hlLqjzt".contains(letter)) {
                found.extend((letter != '%').then_some(letter));
                break;
            }
        }
    }
    found
}
