//! Classes that carry a stream, as a library's context or resources do.

use crate::functions::Functions;
use crate::memory::ObjectId;
use crate::path::Path;
use crate::signature::{HeldStream, is_stream};
use crate::summary::Definition;
use cuda_lint_ir::{Callee, FunctionId, Op, Program};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::{RecordId, Unit, visit_functions};
use cuda_lint_syntax::ast::{Function, Item, TypeExpr};

const STREAM_TYPES: [&str; 6] =
    ["cudaStream_t", "CUstream", "hipStream_t", "cuda_stream_view", "stream_ref", "CUDAStream"];
/// How many files near a class are searched for a function that gets its stream.
const MAX_FILES: usize = 64;
/// How many calls deep a member's stream is sought.
const MAX_HELPERS: usize = 2;

/// A parameter of such a class, or a stream of the function's own class, that it names nowhere.
pub(crate) fn ignored(functions: &Functions, id: FunctionId) -> Option<HeldStream> {
    parameter(functions.program, id).or_else(|| member(functions, id))
}

/// A class that makes a blocking stream may count on the default stream to wait for it.
fn member(functions: &Functions, id: FunctionId) -> Option<HeldStream> {
    let (unit, function) = (functions.program.unit, functions.program.function(id));
    let instance = function.instance().filter(|it| it.is_method() && !function.is_constructor(unit))?;
    let class = instance.owner?;
    let layout = unit.layout(class);
    let [field] = Vec::from_iter(layout.fields.iter().filter(|field| is_stream(unit, field.ty)))[..] else {
        return None;
    };
    let named = instance.function.body.as_ref()?.identifiers();
    let is_getter =
        |item: &Item| matches!(item, Item::Function(it) if gives_stream(it) && named.contains(&it.name.last().name));
    let record = unit.record(class);
    let is_used = named.contains(&field.name) || record.definition.members.iter().any(is_getter);
    (!is_used && !may_get_blocking_stream(functions, record.name, field.name)).then_some(HeldStream {
        name: field.name,
        span: field.variable.name_span,
        is_parameter: false,
    })
}

/// Whether the function's class holds a stream that may be ordered with the default one.
pub(crate) fn may_hold_blocking(functions: &Functions, id: FunctionId) -> bool {
    let unit = functions.program.unit;
    let Some(class) = functions.program.function(id).owner.filter(|class| !unit.is_model(*class)) else { return false };
    let layout = unit.layout(class);
    let mut streams = layout.fields.iter().filter(|field| is_stream(unit, field.ty));
    streams.any(|field| may_get_blocking_stream(functions, unit.record(class).name, field.name))
}

/// Whether a stream was found in a member's table, which may be filled with blocking ones.
pub(crate) fn is_in_blocking_table(path: &Path, stream: ObjectId) -> bool {
    let table = path.object(stream).found.as_ref().and_then(|entry| path.object(entry.holder).found.as_ref());
    let is_table = |id: ObjectId| is_stream(path.unit, path.object(id).ty);
    let Some(table) = table.filter(|_| path.object(stream).found.as_ref().is_some_and(|it| is_table(it.holder))) else {
        return false;
    };
    let class = path.unit.as_record(path.object(table.holder).ty).zip(crate::padding::holder(path, table));
    class.is_some_and(|(class, (member, _))| {
        may_get_blocking_stream(path.functions, path.unit.record(class).name, member)
    })
}

/// The streams that are made where the member is set decide. Failing those, any that a file with the class's name makes.
fn may_get_blocking_stream(functions: &Functions, class: Symbol, member: Symbol) -> bool {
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

/// For each stream that a function makes, whether it may be a blocking one.
fn streams_made(program: &Program, id: FunctionId, depth: usize, made: &mut Vec<bool>) {
    for instr in program.body(id, View::Host).iter().flat_map(|body| body.instrs()) {
        let inner = match &instr.op {
            Op::Call(call) => match &call.callee {
                Callee::Model(it) if it.model.effect == Effect::CreateStream => {
                    let flags = it.model.position(Role::Flags).and_then(|at| call.args.get(at)?.operand.as_int());
                    made.push(flags.is_none_or(crate::runtime::is_blocking));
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

fn parameter(program: &Program, id: FunctionId) -> Option<HeldStream> {
    let (unit, instance) = (program.unit, program.function(id).instance().cloned()?);
    let named = instance.function.body.as_ref()?.identifiers();
    let mut unused = instance.function.params.iter().zip(&instance.params);
    let (param, _) = unused.find(|(param, ty)| {
        let ty = unit.without_reference(**ty);
        let class = unit.as_record(unit.element(ty).unwrap_or(ty)).filter(|class| !unit.is_model(*class));
        !param.name.is_empty() && !named.contains(&param.name) && class.is_some_and(|it| carries_stream(unit, it))
    })?;
    Some(HeldStream { name: param.name, span: param.span, is_parameter: true })
}

fn carries_stream(unit: &Unit, class: RecordId) -> bool {
    let has_getter = |item: &Item| matches!(item, Item::Function(it) if it.params.is_empty() && gives_stream(it));
    unit.layout(class).fields.iter().any(|field| is_stream(unit, field.ty))
        || unit.record(class).definition.members.iter().any(has_getter)
        || has_free_getter(unit, class)
}

/// It may be in a header that the file does not include.
fn has_free_getter(unit: &Unit, class: RecordId) -> bool {
    let (project, class) = (unit.project(), unit.record(class));
    let (sources, home) = (project.sources(), class.definition.name_span.file);
    let names_stream = |file: &_| STREAM_TYPES.iter().any(|name| sources.mentions(*file, (*name).into()));
    let mut files = Vec::from_iter(sources.files_mentioning(class.name).iter().copied().filter(names_stream));
    files.sort_by_key(|file| project.distance(home, *file));
    let mut is_found = false;
    for parsed in files.into_iter().take(MAX_FILES).filter_map(|file| project.parsed(file, View::Host).ok()) {
        visit_functions(&parsed.outline.items, &mut |function| {
            is_found |= gives_stream(function)
                && matches!(&function.params[..], [only] if name_of(&only.ty) == Some(class.name));
        });
    }
    is_found
}

fn gives_stream(function: &Function) -> bool {
    name_of(&function.result).is_some_and(|name| STREAM_TYPES.contains(&name.as_str()))
}

fn name_of(ty: &TypeExpr) -> Option<Symbol> {
    match ty {
        TypeExpr::Const(inner) | TypeExpr::Reference(inner) | TypeExpr::Pointer(inner) => name_of(inner),
        TypeExpr::Named(path) => Some(path.last().name),
        _ => None,
    }
}
