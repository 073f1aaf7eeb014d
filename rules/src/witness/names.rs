//! Kernels, types and template arguments as C++ that names them from the top level.

use super::TemplateArgument;
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::{Arg, Instance, Template, Type, TypeKind, Unit};
use cuda_lint_syntax::ast::TemplateParam;

/// Templates can nest without end.
const MAX_DEPTH: usize = 12;

pub(super) fn qualified(namespace: Symbol, name: Symbol) -> String {
    if namespace.is_empty() { name.to_string() } else { format!("{namespace}::{name}") }
}

pub(super) fn of_function(unit: &Unit, function: &Instance) -> String {
    qualified(unit.namespace_of(function.scope), function.name())
}

pub(super) fn template_arguments<'p>(unit: &Unit<'p>, kernel: &Instance<'p>) -> Vec<TemplateArgument> {
    let params = kernel.function.templates.last().map_or(&[][..], |params| params);
    let argument = |(param, arg): (&'p TemplateParam, Arg)| {
        let ty = param.value_type.as_ref().map(|ty| unit.resolve_type(ty, kernel.scope));
        let value = match (&arg, ty.map(|ty| unit.kind(ty))) {
            (Arg::Value(value), Some(TypeKind::Bool)) => Some((*value != 0).to_string()),
            (Arg::Value(value), Some(TypeKind::Enum { name, .. })) => Some(format!("{name}({value})")),
            (Arg::Symbolic(name), _) if *name == param.name => None,
            _ => of_argument(unit, &arg, 0),
        };
        TemplateArgument { name: param.name.to_string(), ty: ty.map(|ty| unit.spell(ty)), value }
    };
    params.iter().zip(unit.bound_arguments(kernel.scope)).map(argument).collect()
}

/// None if it has no name there, or depends on what is not known.
pub(super) fn of_type(unit: &Unit, ty: Type) -> Option<String> {
    spell(unit, ty, 0)
}

fn spell(unit: &Unit, ty: Type, depth: usize) -> Option<String> {
    match unit.kind(ty) {
        _ if depth > MAX_DEPTH || unit.is_placeholder(ty) => None,
        TypeKind::Unknown | TypeKind::Function | TypeKind::Closure(_) => None,
        TypeKind::Pointer(inner) => Some(spell(unit, inner, depth + 1)? + "*"),
        TypeKind::Record(record) => {
            let record = unit.record(record);
            let name =
                (!record.name.starts_with('$')).then(|| qualified(unit.namespace_of(record.scope), record.name))?;
            Some(if record.args.is_empty() { name } else { format!("{name}<{}>", list(unit, &record.args, depth)?) })
        }
        _ => Some(unit.spell(ty)),
    }
}

fn list(unit: &Unit, args: &[Arg], depth: usize) -> Option<String> {
    Some(args.iter().map(|arg| of_argument(unit, arg, depth + 1)).collect::<Option<Vec<_>>>()?.join(", "))
}

fn of_argument(unit: &Unit, arg: &Arg, depth: usize) -> Option<String> {
    match arg {
        Arg::Unknown => None,
        Arg::Type(ty) => spell(unit, *ty, depth),
        Arg::Value(value) => Some(value.to_string()),
        Arg::Symbolic(name) => Some(name.to_string()),
        Arg::Template(Template::Alias(alias, scope)) => Some(qualified(unit.namespace_of(*scope), alias.name)),
        Arg::Template(Template::Records(records)) => {
            records.first().map(|(record, scope)| qualified(unit.namespace_of(*scope), record.name.last().name))
        }
        Arg::Pack(args) => list(unit, args, depth),
    }
}
