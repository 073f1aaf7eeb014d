//! Classes that carry a stream, as a library's context or resources do.

use crate::blocking::may_get_blocking_stream;
use crate::functions::Functions;
use crate::signature::{HeldStream, is_stream};
use cuda_lint_ir::{FunctionId, Program};
use cuda_lint_preprocess::{Symbol, View};
use cuda_lint_sema::{RecordId, Unit, visit_functions};
use cuda_lint_syntax::ast::{Function, Item, TypeExpr};

const STREAM_TYPES: [&str; 6] =
    ["cudaStream_t", "CUstream", "hipStream_t", "cuda_stream_view", "stream_ref", "CUDAStream"];
/// How many files near a class are searched for a function that gets its stream.
const MAX_FILES: usize = 64;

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
