//! The destructors of globals, which run after the runtime has shut down if they were made before it started.

use super::Host;
use crate::event::Event;
use crate::memory::{ObjectId, bytes};
use crate::path::Path;
use crate::run::{Invocation, Passed, Side, calls};
use crate::site::Site;
use crate::value::{Pointer, Value};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::Type;

/// `cudaErrorCudartUnloading`, which every call then returns.
pub(super) const UNLOADING: i64 = 4;

/// Set while such a destructor is run: its latest call of the runtime.
pub(super) type Unloading = Option<Option<(Site, Symbol)>>;

/// The entry has returned. Runs the destructor of each global that now holds something which the run made.
pub(crate) fn destroy_globals<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>) {
    if path.is_over || host.allocations.is_empty() || !host.analyzer.uses_invariants {
        return;
    }
    let at_top = path.world.globals.values().flatten().filter(|((.., inner), _)| inner.is_none());
    let mut holders = Vec::from_iter(at_top.map(|(_, id)| *id).filter(|id| holds_allocation(path, host, *id)));
    holders.sort();
    holders.retain(|id| path.entry.is_main || !crate::ownership::may_be_emptied(path.functions, path.object(*id).name));
    if holders.is_empty() || starts_runtime_early(path) {
        return;
    }
    for id in holders {
        let Some(declared) = path.object(id).origin.clone() else { continue };
        let (ty, span) = (path.object(id).ty, declared.span);
        let this = Some(Passed::place(Value::pointer(id, ty), ty, span));
        let function = path.functions.program.destructor(ty, span);
        let call = Invocation { function, this, args: Vec::new(), captures: None, span };
        host.unloading = Some(None);
        let run = |path: &mut Path<'_, 'p>| {
            calls::invoke(path, host, &call, Type::VOID);
            path.is_over
        };
        let ends_program = path.within(path.state.clone(), run).1;
        if let Some((site, function)) = host.unloading.take().flatten().filter(|_| ends_program) {
            host.emit(path, Event::AfterShutdown { site: &site, function, global: id });
        }
    }
}

fn holds_allocation(path: &Path, host: &Host, global: ObjectId) -> bool {
    let is_made = |value: &Value| host.allocations.iter().any(|id| value.points_into(*id) && path.state.is_alive(*id));
    !path.unit.is_plain_data(path.object(global).ty)
        && bytes::held(path, &Pointer::to(global, Type::VOID), None).iter().any(is_made)
}

/// A constructor that calls CUDA starts the runtime, which then outlives its object and all later ones.
fn starts_runtime_early(path: &Path) -> bool {
    let (program, unit) = (path.functions.program, path.unit);
    unit.globals_of(unit.root()).into_iter().any(|it| path.functions.summary(program.initializer(it)).uses_gpu)
}
