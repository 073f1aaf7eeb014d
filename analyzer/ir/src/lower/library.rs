//! Calls of the functions that the tables of models describe.

use super::builder::Builder;
use super::term::Term;
use super::{calls, conditions, conversions, expressions, launches, names};
use crate::body::*;
use cuda_lint_models::{Effect, Model, Role, is_cuda_call};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Callable, Entity, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind, Path};

/// The model of what a name resolves to, unless that is a function of the project's own.
pub(super) fn find<'p>(b: &Builder<'_, 'p>, path: &'p Path, entity: &Entity<'p>) -> Option<(Symbol, &'p Model)> {
    let (models, last) = (b.program.models, path.last().name);
    let is_simple = path.segments.len() == 1 && !models.has_qualified(last);
    let overloads = match entity {
        Entity::Unknown if is_simple => {
            return models.get(last).or_else(|| models.of_family(&last)).map(|it| (last, it));
        }
        Entity::Unknown => return models.find(last, &b.unit.possible_names(path, b.scope)),
        Entity::Functions(overloads, _) if models.get(last).is_some() || models.has_qualified(last) => overloads,
        _ => return None,
    };
    let found = match is_simple {
        true => (last, models.get(last)?),
        false => models.find(last, &Vec::from_iter(overloads.iter().map(|it| b.unit.qualified_name(it))))?,
    };
    let is_own = overloads.iter().any(|own| own.owner.is_some() || own.function.body.is_some());
    let is_global = |own: &Callable| {
        own.owner.is_none() && own.function.templates.is_empty() && b.unit.namespace_of(own.scope).is_empty()
    };
    let is_runtime = is_cuda_call(&last) && overloads.iter().all(is_global);
    let is_intrinsic = found.1.device.is_some() && last.starts_with("__");
    // A project's own intrinsic stands in for the compiler's, and a copy of CUB is harder to follow than its model.
    (!is_own
        || is_runtime
        || is_intrinsic
        || found.1.configured
        || matches!(found.1.effect, Effect::Atomic | Effect::TwoPhaseWork))
    .then_some(found)
}

/// Only the configuration describes methods.
pub(super) fn find_method<'p>(
    b: &Builder<'_, 'p>,
    class: Type,
    name: Symbol,
    found: &Entity<'p>,
) -> Option<(Symbol, &'p Model)> {
    let models = Some(b.program.models).filter(|models| models.has_qualified(name))?;
    let names = match found {
        Entity::Functions(overloads, _) => overloads.iter().map(|it| b.unit.qualified_name(it)).collect(),
        _ => b.unit.possible_method_names(class, name),
    };
    models.find(name, &names).filter(|(_, model)| model.configured)
}

/// `std::move` or `std::forward`.
pub(super) fn is_reference_cast(b: &Builder, callable: &Callable) -> bool {
    matches!(callable.function.name.last().name.as_str(), "move" | "forward")
        && b.unit.project().sources().is_builtin(callable.file)
}

pub(super) fn is_standard_class(b: &Builder, class: Type) -> bool {
    const UNMODELLED: [&str; 12] = [
        "wstring",
        "string_view",
        "fstream",
        "ifstream",
        "ofstream",
        "stringstream",
        "istringstream",
        "ostringstream",
        "istream",
        "ostream",
        "mutex",
        "mt19937",
    ];
    match b.unit.kind(class) {
        TypeKind::Record(record) => {
            b.unit.is_model(record) && b.unit.namespace_of(b.unit.record(record).scope) == "std"
        }
        TypeKind::Opaque(name) => UNMODELLED.contains(&name.as_str()),
        _ => false,
    }
}

pub(super) fn call_written<'p>(b: &mut Builder<'_, 'p>, callee: Modelled<'p>, exprs: &'p [Expr], span: Span) -> Term {
    // The message of an assertion is made only when it fails.
    if let (Effect::Assert, Some(claim)) = (callee.model.effect, exprs.first()) {
        conditions::assert(b, claim);
        return Term::unknown(Type::VOID, span);
    }
    if let (Effect::Certain, [claim]) = (callee.model.effect, exprs)
        && let Some(holds) = conditions::constant_truth(b, claim)
    {
        return Term::int(holds.into(), Type::BOOL, span);
    }
    if let Some(ExprKind::Name(out)) = callee.model.position(Role::Out).and_then(|at| Some(&exprs.get(at)?.kind))
        && matches!(b.unit.lookup(out, b.scope), Entity::Unknown)
    {
        expose_pointers(b, span);
    }
    let args = expressions::arguments(b, exprs);
    call(b, callee, args, span)
}

/// An undeclared name may be a macro for the address of any pointer or handle in scope.
fn expose_pointers(b: &mut Builder, span: Span) {
    let pointers = b.body.locals.iter().skip(b.body.parameters).filter(|it| b.unit.is_pointer(it.ty));
    for name in Vec::from_iter(pointers.map(|it| it.name)) {
        if let entity @ Entity::Local(..) = b.unit.lookup_name(name, b.scope) {
            let variable = names::entity(b, entity, name, span);
            conversions::forget(b, &variable);
        }
    }
}

pub(super) fn call<'p>(b: &mut Builder<'_, 'p>, callee: Modelled<'p>, terms: Vec<Term>, span: Span) -> Term {
    let model = callee.model;
    if model.effect == Effect::Launch {
        return launches::call(b, &callee, terms, span);
    }
    let args: Vec<_> = terms.into_iter().enumerate().map(|(index, term)| argument(b, model, index, term)).collect();
    let ty = result_type(b, model, &args);
    Term::value(calls::emit(b, Callee::Model(callee), None, args, ty, span))
}

fn argument(b: &mut Builder, model: &Model, index: usize, term: Term) -> Argument {
    let (role, is_class) = (model.role(index), b.unit.as_record(term.ty()).is_some());
    let is_pitched =
        model.effect == Effect::Memset && role == Role::Destination && model.position(Role::Parameters).is_some();
    let stays = match role {
        _ if model.takes_symbol(index) => true,
        _ if model.effect == Effect::ThrustWork => is_class || b.unit.is_unresolved(term.ty()),
        Role::Unknown => is_class || b.unit.is_unresolved(term.ty()),
        Role::Lent => is_class && !is_stream_class(b, term.ty()) || b.unit.is_unresolved(term.ty()),
        _ => is_class && (is_pitched || matches!(role, Role::Parameters | Role::Ignored)),
    };
    if stays && term.in_memory() {
        return Argument::place(term.operand);
    }
    let value = match role {
        _ if !is_class => conversions::to_value(b, &term),
        Role::Size | Role::Count | Role::Rows | Role::Offset => Term::value(conversions::convert(b, &term, Type::SIZE)),
        _ => match conversions::by_operator(b, &term, Type::VOID_POINTER) {
            Some(pointer) => conversions::to_value(b, &pointer),
            None => Term::value(conversions::convert(b, &term, Type::UNKNOWN)),
        },
    };
    Argument { origin: value.origin, ..Argument::value(Operand { span: term.span(), ..value.operand }) }
}

/// One of the models' classes that convert to a stream.
fn is_stream_class(b: &Builder, ty: Type) -> bool {
    let class = b.unit.as_record(ty).filter(|class| b.unit.is_model(*class));
    class.is_some_and(|class| matches!(b.unit.record(class).name.as_str(), "CUDAStream" | "cuda_stream_view"))
}

fn result_type(b: &Builder, model: &Model, args: &[Argument]) -> Type {
    let ty = |index: usize| args.get(index).map_or(Type::UNKNOWN, |arg| arg.operand.ty);
    match model.effect {
        Effect::Allocate | Effect::Reallocate if model.position(Role::Out).is_none() => Type::VOID_POINTER,
        Effect::Copy | Effect::Memset if model.on_host => Type::VOID_POINTER,
        Effect::Min | Effect::Max => b.unit.common_type(ty(0), ty(1)),
        Effect::Ceil | Effect::Floor => Type::DOUBLE,
        Effect::Atomic | Effect::Load => {
            b.unit.element(ty(0)).filter(|it| !b.unit.is_aggregate(*it)).unwrap_or(Type::UNKNOWN)
        }
        Effect::Certain | Effect::ChooseDevice => Type::BOOL,
        Effect::CurrentStream => Type::VOID_POINTER,
        Effect::Tensor => Type::LONG,
        Effect::TextLength => Type::SIZE,
        Effect::Allocate => Type::INT,
        _ if model.reads_input => Type::LONG,
        _ if model.status => Type::INT,
        _ => Type::UNKNOWN,
    }
}
