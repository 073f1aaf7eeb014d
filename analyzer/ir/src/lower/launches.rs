//! Kernel launches, in all their spellings.

use super::builder::Builder;
use super::expressions::{arguments, lower};
use super::term::{Kind, Term};
use super::{calls, conversions, names, operators};
use crate::body::*;
use crate::program::Callable;
use cuda_lint_models::Role;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Selection, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind};

/// The grid, the block, the shared size and the stream.
type Configuration = [Option<Term>; 4];

pub(super) fn chevrons<'p>(
    b: &mut Builder<'_, 'p>,
    kernel: &'p Expr,
    config: &'p [Expr],
    args: &'p [Expr],
    span: Span,
) -> Term {
    let function = lower(b, kernel);
    let callable = named_function(b, &function);
    let (mut config, args) = (arguments(b, config).into_iter(), arguments(b, args));
    let name = if let ExprKind::Name(path) = &kernel.kind { path.last().name } else { symbol!("kernel") };
    let (kernel, args) = listed(b, callable, &function, args, span);
    emit(b, kernel, name, [(); 4].map(|()| config.next()), args, false, span);
    Term::unknown(Type::VOID, span)
}

pub(super) fn call<'p>(b: &mut Builder<'_, 'p>, callee: &Modelled<'p>, mut args: Vec<Term>, span: Span) -> Term {
    let model = callee.model;
    let rest = args.split_off(model.arity().min(args.len()));
    let arg = |role| args.get(model.position(role)?).cloned();
    let config = match arg(Role::Parameters) {
        Some(pointer) => {
            let all = operators::dereference(b, pointer.clone(), pointer.span());
            ["gridDim", "blockDim", "dynamicSmemBytes", "stream"].map(|name| Some(names::member(b, &all, name.into())))
        }
        None => [Role::Grid, Role::Block, Role::Size, Role::Stream].map(arg),
    };
    let function = arg(Role::Kernel).unwrap_or(Term::unknown(Type::FUNCTION, span));
    let (kernel, args) = match arg(Role::Arguments) {
        Some(table) => {
            (Kernel::Value(conversions::read(b, &function)), LaunchArguments::Table(conversions::read(b, &table)))
        }
        None => listed(b, named_function(b, &function), &function, rest, span),
    };
    let name = if let Kernel::Function(id) = kernel { b.program.function(id).name } else { callee.name };
    emit(b, kernel, name, config, args, true, span);
    Term::int(0, Type::INT, span)
}

/// The function that a term names directly.
fn named_function<'p>(b: &Builder<'_, 'p>, function: &Term) -> Option<Callable<'p>> {
    let (Kind::Value, Source::Register(register)) = (&function.kind, function.operand.source) else { return None };
    let instrs = b.body.blocks[b.current].instrs.iter().rev();
    match instrs.into_iter().find(|instr| instr.dest == register && instr.ty != Type::VOID)?.op {
        Op::Function(id) => Some(b.program.callable(id)),
        _ => None,
    }
}

fn listed<'p>(
    b: &mut Builder<'_, 'p>,
    callable: Option<Callable<'p>>,
    function: &Term,
    args: Vec<Term>,
    span: Span,
) -> (Kernel, LaunchArguments) {
    if let Some(Callable::Overloads(overloads, written)) = callable
        && let Selection::One(instance) = calls::choose(b, &overloads, written.as_ref(), &args)
    {
        let (id, args) = calls::pass(b, &instance, None, args, span);
        return (Kernel::Function(id), LaunchArguments::Listed(args));
    }
    let args = args.into_iter().map(|arg| calls::argument(b, arg.clone(), b.unit.decay(arg.ty()))).collect();
    (Kernel::Value(conversions::read(b, function)), LaunchArguments::Listed(args))
}

fn emit(
    b: &mut Builder,
    kernel: Kernel,
    name: Symbol,
    config: Configuration,
    args: LaunchArguments,
    has_status: bool,
    span: Span,
) {
    let written = config.iter().flatten().count();
    let last =
        config.iter().flatten().map(Term::span).filter(|it| span.exact && span.contains(*it)).map(|it| it.end).max();
    let [grid, block, shared, stream] = config;
    let [grid, block] = [grid, block].map(|size| dimensions(b, &size.unwrap_or(Term::unknown(Type::UNKNOWN, span))));
    let mut or_zero = |term: Option<Term>, ty| conversions::convert(b, &term.unwrap_or(Term::int(0, ty, span)), ty);
    let (shared_bytes, stream) = (or_zero(shared, Type::SIZE), or_zero(stream, Type::VOID_POINTER));
    let text = b
        .unit
        .project()
        .sources()
        .text(span.file)
        .ok()
        .and_then(|it| it.as_str().get(span.start as usize..span.end as usize));
    let length = text.and_then(|text| text.find(">>>")).filter(|_| span.exact);
    let end = length.map(|length| span.start + length as u32 + 3).or(last.filter(|_| has_status));
    let head = Span { end: end.unwrap_or(span.end), ..span };
    b.emit(
        Op::Launch(Box::new(Launch {
            kernel,
            name,
            grid,
            block,
            shared_bytes,
            stream,
            args,
            has_status,
            discarded: None,
            written,
            head,
        })),
        span,
    );
}

fn dimensions(b: &mut Builder, size: &Term) -> [Operand; 3] {
    let (one, unknown) = (Term::int(1, Type::LONG, size.span()), Term::unknown(Type::LONG, size.span()));
    let terms = match (&size.kind, b.unit.kind(size.ty())) {
        (Kind::List(items), _) => [0, 1, 2].map(|axis| items.get(axis).map_or(&one, |(_, item)| item).clone()),
        (_, TypeKind::Record(record)) if b.unit.field(record, symbol!("x")).is_some() => {
            ["x", "y", "z"].map(|axis| names::field(b, size, axis.into()).unwrap_or(unknown.clone()))
        }
        // It has a value only if it is a number.
        (_, TypeKind::Opaque(_)) => [size.clone(), unknown.clone(), unknown],
        (_, TypeKind::Unknown | TypeKind::Record(_)) => [(); 3].map(|()| unknown.clone()),
        _ => [size.clone(), one.clone(), one],
    };
    terms.map(|term| conversions::convert(b, &term, Type::LONG))
}
