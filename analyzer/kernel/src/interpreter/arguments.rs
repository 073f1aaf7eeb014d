//! Gives a kernel's parameters what the host passes.

use super::frame::Frame;
use super::instructions::closure;
use crate::launch::{Buffer, Input};
use crate::run::Run;
use crate::state::Object;
use crate::values::{Lanes, Space, Taint, Value, identity};
use cuda_lint_ir::{Program, Storage};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::{Type, TypeKind, Unit};

pub fn receive(program: &Program, run: &mut Run, frame: &mut Frame) {
    for (index, local) in frame.body.locals.iter().enumerate().take(frame.body.parameters) {
        let id = identity(("parameter", index));
        run.state.origins.argument(id, local.ty, index);
        match run.state.geometry.launch.args.get(index).unwrap_or(&Input::Unknown) {
            Input::Pointer(buffer) if local.storage == Storage::Alias => {
                frame.locals[index] = Some(pointer(run, buffer, id, local.name, local.ty));
            }
            input => {
                let place = frame.begin(&mut run.state, index).clone();
                store(program, run, &place, input, id, local.name);
            }
        }
    }
}

fn store(program: &Program, run: &mut Run, place: &Value, input: &Input, id: u64, name: Symbol) {
    let (unit, ty) = (program.unit, place.ty);
    let value = match input {
        // A pick of zero is one that the host's path forces.
        Input::Int(number)
            if (unit.is_integer(ty) || unit.is_unresolved(ty))
                && (run.state.geometry.known(Some(*number)).is_some() || number.value == 0) =>
        {
            // The host's arithmetic may have wrapped on picks that are larger than it expects.
            let value = unit.wrap(number.value, ty);
            let misfit = Taint::OPAQUE.when(number.guessed && value != number.value);
            Value::int(value, ty).tainted(run.state.geometry.taint_of(*number) | misfit)
        }
        Input::Null if !unit.is_aggregate(ty) => Value::int(0, ty),
        Input::Pointer(buffer) if !unit.is_aggregate(ty) => pointer(run, buffer, id, name, ty),
        Input::Callable(callable, inputs) => {
            let mut captured = Vec::new();
            for (index, (name, ty)) in program.captures(*callable).into_iter().enumerate() {
                let place = run.state.allocate(Object::new(Space::Private, name, ty), None);
                store(program, run, &place, inputs.get(index).unwrap_or(&Input::Unknown), identity((id, index)), name);
                captured.push(place);
            }
            closure(&mut run.state, *callable, captured)
        }
        _ => {
            let value = run.state.refine(Value::unknown(id, ty, Taint::DATA));
            run.state.unknowns.name_argument(&value, name);
            if let Some(target) = value.target {
                let object = &mut run.state.memory[target];
                (object.name, object.pointee) = (name, unit.element(ty));
            }
            value
        }
    };
    run.state.store(place, value);
    for (offset, part) in if let Input::Record(parts) = input { &parts[..] } else { &[] } {
        if let Some((name, ty)) = scalar_at(unit, name, ty, *offset) {
            run.state.origins.part(identity((id, offset)), ty, id, *offset as i64);
            store(program, run, &place.clone().part(*offset as i64, ty), part, identity((id, offset)), name);
        }
    }
}

fn pointer(run: &mut Run, buffer: &Buffer, id: u64, name: Symbol, ty: Type) -> Value {
    let state = &mut run.state;
    let (offset, size) = (state.geometry.known(buffer.offset), state.geometry.known(buffer.size));
    run.profile.uses_sized_buffer |= size.is_some();
    let pointee = state.unit.element(ty);
    let target = state.memory.named(identity(("buffer", buffer.id)), || {
        let mut object = Object::new(Space::Buffer, name, Type::UNKNOWN);
        (object.size, object.origin, object.pointee) = (size, buffer.allocated, pointee);
        object
    });
    state.origins.pointer(id, target, offset.map_or(0, |offset| offset.value));
    let taint = offset.map_or(Taint::GUESS, |offset| state.geometry.taint_of(offset) - Taint::LARGE);
    Value { lanes: Lanes::Same(offset.map_or(0, |offset| offset.value)), taint, ..Value::pointer(target, ty) }
}

/// The name and type of the innermost member that starts at an offset.
fn scalar_at(unit: &Unit, name: Symbol, ty: Type, offset: u64) -> Option<(Symbol, Type)> {
    match unit.kind(ty) {
        TypeKind::Array(element, _) => scalar_at(unit, name, element, offset % unit.room_of(element).max(1)),
        TypeKind::Record(record) => {
            let field = unit.field_at(record, offset).filter(|field| field.ty != ty)?;
            // A model's members have no names that the user knows.
            scalar_at(unit, if unit.is_model(record) { name } else { field.name }, field.ty, offset - field.offset)
        }
        _ => (offset == 0).then_some((name, ty)),
    }
}
