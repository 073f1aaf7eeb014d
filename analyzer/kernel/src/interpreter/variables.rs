//! The variables that no call owns: shared, static and constant ones.

use super::Interpreter;
use crate::choices::Root;
use crate::state::{Cell, Object, Paths};
use crate::values::{Space, Taint, Value, identity};
use cuda_lint_ir::MemorySpace;
use cuda_lint_sema::{Global, Type};

/// A larger constant is a table of data.
const MAX_CONSTANT_BYTES: i64 = 256;

pub fn place_of<'p>(interpreter: &mut Interpreter<'_, 'p>, global: Global<'p>, ty: Type) -> Value {
    let (variable, run) = (interpreter.program.variable(global), &mut interpreter.run);
    let state = &mut run.state;
    let is_aggregate = state.unit.is_aggregate(ty);
    let space = match variable.space {
        MemorySpace::Shared if variable.is_extern => Space::DynamicShared,
        MemorySpace::Shared => Space::Shared,
        // Its value is fixed, so none may be made up for it.
        MemorySpace::Plain if variable.is_fixed && (!is_aggregate || state.room(ty) <= MAX_CONSTANT_BYTES) => {
            Space::Private
        }
        _ => Space::Static,
    };
    // All `extern __shared__` arrays are one.
    let name = identity((space != Space::DynamicShared).then_some((std::ptr::from_ref(global.variable), global.scope)));
    let is_new = state.memory.find(name).is_none();
    let target = state.memory.named(name, || Object::new(space, variable.name, ty));
    let place = Value::pointer(target, ty);
    if !is_new {
        return place;
    }
    let size = match space {
        Space::DynamicShared => state.geometry.known(state.geometry.launch.shared_bytes),
        _ => state.array_size(ty),
    };
    let object = &mut state.memory[target];
    (object.origin, object.size, object.is_volatile) = (Some(variable.span), size, variable.is_volatile);
    run.profile.uses_shared |= space.is_shared();
    run.profile.uses_dynamic |= space == Space::DynamicShared;
    match space {
        Space::Shared => run.profile.static_shared_bytes += state.unit.size_of(ty).unwrap_or(0) as i64,
        Space::Private if is_aggregate => {
            // Every thread has it, whichever asks first.
            let mut paths = Paths::new(state.geometry.threads);
            paths.enter_function();
            let outer = std::mem::replace(&mut state.paths, paths);
            interpreter.initialize(global, &place, variable.span);
            interpreter.run.state.paths = outer;
            interpreter.run.state.memory.make_timeless(target);
        }
        Space::Private => {
            let taint = if state.unit.is_integer(ty) { Taint::OPAQUE } else { Taint::empty() };
            state.memory.put(target, Cell::new(0..state.room(ty), Value::unknown(name, ty, taint), 0));
            state.memory.make_timeless(target);
        }
        Space::Static if state.unit.is_namespace(global.scope) && !variable.is_fixed => {
            let namespace = state.unit.namespace_of(global.scope);
            state.origins.variable(target, Root::Variable { namespace, name: variable.name, ty });
        }
        _ => {}
    }
    place
}
