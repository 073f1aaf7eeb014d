//! Globals and statics. Each becomes an object when the run first meets it.

use super::{Invocation, Passed, Side, calls, unseen};
use crate::measure::Int;
use crate::memory::{Fill, Object, ObjectId, cells};
use crate::path::Path;
use crate::site::Site;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Callee, Op};
use cuda_lint_models::Space;
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::{Global, Type, TypeKind};
use cuda_lint_syntax::ast::{Init, MemorySpace};

/// A template's constant can name new ones for ever.
const MAX_INITIALIZER_DEPTH: usize = 60;

/// Runs an initialiser, which may call our models and nothing else.
struct Startup;

impl<'p> Side<'p> for Startup {
    fn should_run(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> bool {
        path.functions.program.function(call.function).is_hidden
    }
}

pub(super) fn address<'p>(path: &mut Path<'_, 'p>, global: Global<'p>, ty: Type) -> Value {
    let (Global { variable, scope }, unit) = (global, path.unit);
    let (name, span, is_constant) = (variable.name.last().name, variable.name_span, variable.is_constant());
    let at_top = unit.is_namespace(scope);
    let linkage = (
        unit.namespace_of(scope),
        (variable.is_static || is_constant).then_some(span.file),
        (!at_top).then_some(scope),
    );
    if let Some((_, id)) = path.world.globals.get(&name).and_then(|all| all.iter().find(|(other, _)| *other == linkage))
    {
        return Value::pointer(*id, ty);
    }
    let space = match variable.space {
        MemorySpace::Plain => Space::Global,
        MemorySpace::Managed => Space::Managed,
        // Host code may read a constant that has an initialiser, and shares nothing with a block.
        MemorySpace::Shared => Space::Unknown,
        _ if is_constant => Space::Unknown,
        MemorySpace::Device | MemorySpace::Constant => Space::Symbol,
    };
    let mut object = Object::new(space, ty, path.world.unknown_fill(None));
    (object.name, object.origin, object.permanent) = (name, Some(Site { span, call: None }), true);
    (object.input, object.once_changed) =
        (!path.state.globals.is_initial(name), (!is_constant).then_some(object.initial));
    if !matches!(unit.kind(ty), TypeKind::Unknown | TypeKind::Array(_, None)) {
        object.size = Some(Int::bytes(path.world.size_of(ty)));
    }
    let is_known = is_constant || (!object.input && !variable.is_extern && at_top && space == Space::Global);
    let id = path.world.create(object);
    path.world.globals.entry(name).or_default().push((linkage, id));
    let is_plain_model = unit.as_record(ty).is_some_and(|record| unit.is_model(record) && unit.size_of(ty).is_some());
    path.state.has_exit_handler |= !unit.is_plain_data(ty) && !is_plain_model;
    match variable.init {
        _ if !is_known => {}
        Init::None if !is_constant && unit.is_plain_data(ty) => path.world.object_mut(id).initial = Fill::Zero,
        Init::None => {}
        _ if unit.is_plain_data(ty) || is_plain_model => preset(path, id, global),
        _ => {}
    }
    path.world.object_mut(id).read_only = is_constant;
    Value::pointer(id, ty)
}

/// Gives a global the contents that it has on every path until one changes it.
fn preset<'p>(path: &mut Path<'_, 'p>, id: ObjectId, global: Global<'p>) {
    let (program, ty, span) = (path.functions.program, path.object(id).ty, global.variable.name_span);
    let function = program.initializer(global);
    let Some(body) = program.body(function, View::Host).filter(|_| path.at.depth < MAX_INITIALIZER_DEPTH) else {
        return;
    };
    let makes_objects = body.instrs().any(|instr| match &instr.op {
        Op::Call(call) => !matches!(call.callee, Callee::Function(callee) if program.function(callee).is_hidden),
        op => matches!(op, Op::New { .. } | Op::Closure(..)),
    });
    if !makes_objects {
        let this = Some(Passed::place(Value::pointer(id, ty), ty, span));
        let call = Invocation { function, this, args: Vec::new(), captures: None, span };
        let (state, _) = path.within(path.state.clone(), |path| calls::enter(path, &mut Startup, &body, &call));
        path.world.object_mut(id).preset = state.contents(id).cloned().map(std::rc::Rc::new);
    }
}

/// A static local is initialised by the first call, which only a run from `main` can tell. For a constant, any run
/// may as well be the first.
pub(super) fn is_first_use(path: &Path, place: &Value) -> bool {
    let is_untouched = |id| {
        (path.object(id).read_only || path.state.globals.is_initial(path.object(id).name))
            && path.state.contents(id).is_none()
    };
    path.at.guessed_rounds == 0 && place.as_pointer().is_some_and(|place| is_untouched(place.object))
}

/// Code that we do not run may have changed the globals of these names; with none, any global.
pub(super) fn forget(path: &mut Path, names: Option<&[Symbol]>) {
    let Some(names) = names else { return forget_all(path) };
    path.state.globals.forget_named(names);
    let met = names.iter().filter_map(|name| path.world.globals.get(name)).flatten().map(|(_, id)| *id);
    met.collect::<Vec<_>>().into_iter().for_each(|id| forget_one(path, id));
}

/// A call that does not name a global rarely replaces a pointer to live GPU memory in it, or what the run took as given.
pub(super) fn forget_all(path: &mut Path) {
    let stored = path.state.globals.forget_all();
    path.world.steps += stored.len() / 4;
    for id in stored {
        match cells::stored(path, &Value::pointer(id, Type::VOID))
            .filter(|_| !path.unit.is_aggregate(path.object(id).ty))
        {
            Some(Value::Pointer(held))
                if path.object(held.object).space.is_cuda() && path.state.is_alive(held.object) =>
            {
                path.escape(&Value::Pointer(held));
                path.state.globals.note_store(id);
            }
            _ => forget_one(path, id),
        }
    }
}

fn forget_one(path: &mut Path, id: ObjectId) {
    let ty = path.object(id).ty;
    unseen::forget_object(path, &Pointer::to(id, ty), ty);
}
