//! Whether a stream that a run did not see made is a blocking one, which is ordered with the default stream.
//!
//! A member's invariant says so if all its writers agree. These searches ask only whether it may be, and are made
//! where a finding would follow otherwise.

use crate::functions::Functions;
use crate::invariants::{members, mentioning};
use crate::memory::ObjectId;
use crate::path::Path;
use crate::signature::{is_stream, named_function};
use crate::summary::Definition;
use cuda_lint_ir::{Callee, FunctionId, Op, Program};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::visit_functions;

/// How many calls deep the making of a stream is sought.
const MAX_HELPERS: usize = 2;
/// How many of a function's callers, and theirs, are looked at, and how many levels up.
const MAX_CALLERS: usize = 64;
const MAX_LEVELS: usize = 4;

/// Whether the function's class holds such a stream.
pub(crate) fn may_be_held(functions: &Functions, id: FunctionId) -> bool {
    let unit = functions.program.unit;
    let Some(class) = functions.program.function(id).owner.filter(|class| !unit.is_model(*class)) else { return false };
    let layout = unit.layout(class);
    // A class may keep its streams in a private struct that only its own file sees.
    let is_private = |ty| {
        unit.is_pointer(ty) && unit.element(ty).is_some_and(|it| unit.is_unresolved(it) && !unit.is_placeholder(it))
    };
    let mut streams =
        layout.fields.iter().filter(|field| is_stream(unit, unit.innermost_element(field.ty)) || is_private(field.ty));
    streams.any(|field| may_get_blocking_stream(functions, unit.record(class).name, field.name))
}

/// Whether a stream was found in a member's table, which may be filled with such.
pub(crate) fn is_in_table(path: &Path, stream: ObjectId) -> bool {
    let member = || {
        let table = path.object(path.object(stream).found.as_ref()?.holder);
        let place = table.found.as_ref().filter(|_| is_stream(path.unit, table.ty))?;
        Some((path.unit.as_record(path.object(place.holder).ty)?, members::holder(path, place)?.0))
    };
    member().is_some_and(|(class, name)| may_get_blocking_stream(path.functions, path.unit.record(class).name, name))
}

/// Whether the function lies within a program that makes its streams itself, all of them blocking. A test or an example
/// says nothing of a library's users, so they must be made away from `main`, by code that a `main` leads to.
pub(crate) fn is_given(functions: &Functions, id: FunctionId) -> bool {
    let (project, name) = (functions.program.unit.project(), functions.program.function(id).name);
    functions.summaries.shared.given_blocking.get_or(name, || {
        let Some(found) = callers(functions, name) else { return false };
        let mut makers = Vec::new();
        for (caller, name) in found {
            let Some((program, id)) = functions.summaries.at_home(caller) else { return false };
            let mut made = Vec::new();
            streams_made(program, id, MAX_HELPERS, &mut made);
            if made.contains(&false) {
                return false;
            }
            makers.extend((!made.is_empty() && !project.defines_main(caller.0)).then_some(name));
        }
        makers.into_iter().any(|maker| callers(functions, maker).iter().flatten().any(|it| it.1 == "main"))
    })
}

/// The functions that lead to one of this name, and those that lead to them. None if there are too many.
fn callers(functions: &Functions, name: Symbol) -> Option<Vec<(Definition, Symbol)>> {
    let (summaries, project) = (&functions.summaries, functions.program.unit.project());
    let (mut found, mut names) = (Vec::<(Definition, Symbol)>::new(), vec![name]);
    for _ in 0..MAX_LEVELS {
        for name in std::mem::take(&mut names) {
            for caller in mentioning(summaries, project, name)? {
                if found.iter().all(|known| known.0 != caller) {
                    let (program, id) = summaries.at_home(caller).filter(|_| found.len() < MAX_CALLERS)?;
                    if leads_to(program, id, name) {
                        found.push((caller, program.function(id).name));
                        names.push(program.function(id).name);
                    }
                }
            }
        }
    }
    Some(found)
}

/// Whether a function calls one of this name, or takes it as a value.
fn leads_to(program: &Program, id: FunctionId, name: Symbol) -> bool {
    program.body(id, View::Host).iter().flat_map(|body| body.instrs()).any(|instr| match &instr.op {
        Op::Closure(lambda, _) => program.lambda(*lambda).is_some_and(|inner| leads_to(program, inner, name)),
        _ => named_function(program, instr) == Some(name),
    })
}

/// The streams that are made where the member is set decide. Failing those, any that a file with the class's name makes.
pub(crate) fn may_get_blocking_stream(functions: &Functions, class: Symbol, member: Symbol) -> bool {
    functions.summaries.shared.blocking_members.get_or((class, member), || {
        let (project, models) = (functions.program.unit.project(), functions.program.models);
        let creates = |name: &Symbol| models.get(*name).is_some_and(|model| model.effect == Effect::CreateStream);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for &file in project.sources().files_mentioning(class) {
            let Ok(parsed) = project.parsed(file, View::Host) else { continue };
            let known = own.len() + others.len();
            visit_functions(&parsed.outline.items, &mut |function| {
                let Some(body) = &function.body else { return };
                let sets_it = function.name.last().name == class || body.identifiers().contains(&member);
                if (sets_it || body.identifiers().iter().any(creates))
                    && let Some((program, id)) = functions.summaries.at_home(Definition::of(file, function))
                {
                    streams_made(program, id, MAX_HELPERS, if sets_it { &mut own } else { &mut others });
                }
            });
            // It makes one in a way that is not followed.
            if own.len() + others.len() == known && project.sources().identifiers(file).iter().any(creates) {
                others.push(true);
            }
        }
        if own.is_empty() { others } else { own }.contains(&true)
    })
}

/// For each stream that a function makes or takes from a framework, whether it may be a blocking one.
fn streams_made(program: &Program, id: FunctionId, depth: usize, made: &mut Vec<bool>) {
    for instr in program.body(id, View::Host).iter().flat_map(|body| body.instrs()) {
        let inner = match &instr.op {
            Op::Call(call) => match &call.callee {
                Callee::Model(it) if it.model.effect == Effect::CreateStream => {
                    let flags = it.model.position(Role::Flags).and_then(|at| call.args.get(at)?.operand.as_int());
                    made.push(flags.is_none_or(crate::runtime::is_blocking));
                    None
                }
                Callee::Model(it) if it.model.effect == Effect::CurrentStream => {
                    made.push(false);
                    None
                }
                Callee::Function(callee) => Some(*callee),
                _ => None,
            },
            Op::Closure(lambda, _) => program.lambda(*lambda),
            _ => None,
        };
        inner.filter(|_| depth > 0).into_iter().for_each(|inner| streams_made(program, inner, depth - 1, made));
    }
}
