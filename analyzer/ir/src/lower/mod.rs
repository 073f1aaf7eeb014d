//! From syntax to a [`Body`].

mod builder;
mod calls;
mod closures;
mod conditions;
mod conversions;
mod declarations;
mod expressions;
mod heap;
mod jumps;
mod launches;
mod library;
mod names;
mod objects;
mod operators;
mod special;
mod statements;
mod term;

pub(crate) use special::ClassTraits;
pub(crate) use term::volatility;

use crate::body::*;
use crate::program::{CallableId, Function, Origin, Program};
use builder::{Binding, Builder};
use cuda_lint_preprocess::{View, symbol};
use cuda_lint_sema::{Instance, Type, TypeKind, Unit};
use term::{Kind, Term};

/// `number` tells this body's locals from those of the functions around a lambda.
pub(crate) fn function<'p>(
    program: &Program<'_, 'p>,
    function: &Function<'p>,
    view: View,
    number: usize,
) -> Option<Body<'p>> {
    let unit = program.unit;
    let mut b = Builder::new(program, view, number, function.span);
    match &function.origin {
        Origin::Written(instance) | Origin::Lambda(instance, _) => written(&mut b, function, instance)?,
        Origin::Special(special, ty) => {
            let source = function.params.first().map(|ty| b.parameter(symbol!(""), function.span, *ty));
            let this = b.declare_this(*ty);
            special::lower(&mut b, *special, &this, source);
        }
        Origin::Initializer(global) => {
            let this = b.declare_this(unit.variable_type(global.variable, global.scope));
            b.scope = global.scope;
            declarations::initialize_global(&mut b, &this, global.variable);
        }
        Origin::Adapter(callee, places) => adapter(&mut b, function, *callee, places),
    }
    jumps::leave(
        &mut b,
        None,
        closing(function.instance().and_then(|it| it.function.body.as_ref()).map_or(function.span, |it| it.span())),
    );
    jumps::finish(b)
}

/// Whether a declared result type leaves it to the body to say what is returned.
pub(crate) fn is_deduced(unit: &Unit, declared: Type) -> bool {
    matches!(
        unit.kind(declared),
        TypeKind::Unknown
            | TypeKind::Pointer(Type::UNKNOWN)
            | TypeKind::Reference(Type::UNKNOWN)
            | TypeKind::RvalueReference(Type::UNKNOWN)
    )
}

fn written<'p>(b: &mut Builder<'_, 'p>, function: &Function<'p>, instance: &Instance<'p>) -> Option<()> {
    let syntax = match b.view {
        View::Device if !function.is_lambda() => b.unit.project().device_view(instance.file, instance.function),
        _ => instance.function,
    };
    let definition = syntax.body.as_ref()?.parse().ok()?;
    b.scope = instance.scope;
    b.result.declare(b.unit, instance.result);
    // Only the last pack's length is worked out, so the parameters after another would get the wrong arguments.
    let has_inner_pack = syntax.params.iter().rev().skip(1).any(|param| param.pack);
    (!has_inner_pack || function.params.len() == syntax.params.len()).then_some(())?;
    let mut types = function.params.iter();
    for param in &syntax.params {
        let count = if param.pack && !has_inner_pack { types.len() } else { 1 };
        let mut term = |ty: &Type| Term { volatile: volatility(&param.ty), ..b.parameter(param.name, param.span, *ty) };
        let terms = types.by_ref().take(count).map(&mut term).collect();
        b.bind_name(param.name, None, Some(&param.ty), Binding { terms, is_pack: param.pack });
    }
    if let Origin::Lambda(_, closure) = &function.origin {
        closures::receive_captures(b, closure);
    } else if let Some(owner) = instance.owner.filter(|_| instance.is_method()) {
        let this = b.declare_this(b.unit.intern(TypeKind::Record(owner)));
        if b.unit.record(owner).name == instance.name() {
            objects::run_initializers(b, &this, owner, &definition.initializers);
            b.end_statement();
        }
    }
    statements::function_body(b, &definition.block);
    Some(())
}

fn adapter<'p>(
    b: &mut Builder<'_, 'p>,
    function: &Function<'p>,
    callee: CallableId,
    places: &[cuda_lint_preprocess::Span],
) {
    let span = function.span;
    let mut args = Vec::new();
    for (ty, place) in function.params.iter().zip(places) {
        let param = b.parameter(symbol!(""), *place, *ty);
        args.push(match b.unit.kind(*ty) {
            TypeKind::Reference(_) => param,
            TypeKind::RvalueReference(_) => Term { kind: Kind::Expiring, ..param },
            _ => Term::value(conversions::read(b, &param)),
        });
    }
    b.result.declare(b.unit, Type::UNKNOWN);
    let value = args.remove(0);
    let result = calls::call_known_value(b, callee, value.operand, args, span);
    jumps::leave(b, Some(result), span);
}

/// The last character of a statement, where its locals die.
fn closing(span: cuda_lint_preprocess::Span) -> cuda_lint_preprocess::Span {
    cuda_lint_preprocess::Span {
        start: if span.exact { span.end.saturating_sub(1).max(span.start) } else { span.start },
        ..span
    }
}
