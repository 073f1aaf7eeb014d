//! Working out what a call calls, and passing its arguments.

use super::builder::Builder;
use super::expressions::{self, arguments, lower};
use super::term::{Kind, Term};
use super::{conversions, library, names, objects, special};
use crate::body::*;
use crate::program::{Callable, CallableId, Closure, FunctionId};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{self as sema, Arg, Entity, Instance, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind, Path, Segment};
use smallvec::SmallVec;
use std::rc::Rc;

type Overloads<'p> = Rc<[sema::Callable<'p>]>;
type Written<'p> = Option<Rc<[Arg<'p>]>>;

pub(super) fn call<'p>(b: &mut Builder<'_, 'p>, callee: &'p Expr, args: &'p [Expr], span: Span) -> Term {
    if let Some(made) = b.macro_calls.as_mut().filter(|_| callee.span.exact) {
        // A check macro repeats its argument in a message, which is made only on failure.
        if made.contains(&callee.span) {
            b.body.repeats_on_failure.extend(name_of(callee).map(|name| (name, span)));
            return Term::unknown(Type::UNKNOWN, span);
        }
        made.push(callee.span);
    }
    match &callee.kind {
        ExprKind::Name(path) => by_name(b, path, callee.span, args, span),
        ExprKind::Member { base, arrow, name, qualifier } => {
            let (object, args) = (expressions::object(b, base, *arrow), arguments(b, args));
            member(b, object, name, qualifier.as_deref(), args, span)
        }
        _ => {
            let (callee, args) = (lower(b, callee), arguments(b, args));
            value(b, callee, args, span)
        }
    }
}

pub(super) fn name_of(callee: &Expr) -> Option<Symbol> {
    if let ExprKind::Name(path) = &callee.kind { Some(path.last().name) } else { None }
}

fn by_name<'p>(b: &mut Builder<'_, 'p>, path: &'p Path, name_span: Span, exprs: &'p [Expr], span: Span) -> Term {
    let (entity, name) = (b.unit.lookup(path, b.scope), path.last().name);
    if let Some((name, model)) = library::find(b, path, &entity) {
        let modelled = Modelled { model, name, name_span, template_args: template_args(b, path.last()) };
        return library::call_written(b, modelled, exprs, span);
    }
    let mut args = arguments(b, exprs);
    match entity {
        Entity::Type(ty) | Entity::Enum(ty, ..) => make(b, ty, args, span),
        Entity::Functions(overloads, _) if args.len() == 1 && library::is_reference_cast(b, &overloads[0]) => {
            let moves = name == "move" || !matches!(args[0].kind, Kind::Place);
            let term = args.remove(0).at(span);
            if moves && term.in_memory() { Term { kind: Kind::Expiring, ..term } } else { term }
        }
        // The project adds overloads to the library's, as for vectors, and none of those fits.
        Entity::Functions(overloads, written)
            if let Some(model) = b.program.models.get(name).filter(|_| overloads[0].owner.is_none())
                && matches!(choose(b, &overloads, written.as_ref(), &args), Selection::None) =>
        {
            library::call(b, Modelled { model, name, name_span, template_args: written }, args, span)
        }
        Entity::Functions(overloads, written) => {
            let this = b.this.clone().filter(|_| overloads[0].owner.is_some());
            one_of(b, &overloads, written, this, path.segments.len() == 1, args, span)
        }
        Entity::Symbolic(bound)
            if bound != name
                && let Entity::Functions(overloads, _) = b.unit.lookup_name(bound, b.scope) =>
        {
            one_of(b, &overloads, None, None, false, args, span)
        }
        entity @ (Entity::Local(..) | Entity::Global(_) | Entity::Field(..)) => {
            let callee = names::entity(b, entity, name, name_span);
            value(b, callee, args, span)
        }
        _ => undeclared(b, path, args, span),
    }
}

fn template_args<'p>(b: &Builder<'_, 'p>, name: &'p Segment) -> Written<'p> {
    name.args.as_deref().map(|args| b.unit.template_args(args, b.scope))
}

fn undeclared<'p>(b: &mut Builder<'_, 'p>, path: &'p Path, args: Vec<Term>, span: Span) -> Term {
    let (project, name) = (b.unit.project(), path.last().name);
    let mut parsed = [b.unit.root(), span.file].into_iter().filter_map(|file| project.parsed(file, View::Host).ok());
    let was_skipped = parsed.any(|parsed| parsed.outline.unparsed.iter().any(|it| it.identifiers.contains(&name)));
    let kind = if was_skipped { UnseenKind::OneOf([].into()) } else { UnseenKind::Function };
    // It may be a method of a base that we cannot see.
    let this = b.this.clone().filter(|this| path.segments.len() == 1 && !b.unit.layout_is_known(this.ty()));
    // CUDA has a copy of the C++ library in `cuda::std`.
    let mut namespaces = path.segments[..path.segments.len() - 1].iter().map(|segment| segment.name);
    let is_standard = namespaces.find(|namespace| *namespace != "cuda").is_some_and(|it| it == "std");
    let (template_args, may_be_macro) = (template_args(b, path.last()), path.simple().is_some() && !was_skipped);
    unseen(b, Unseen { name, kind, template_args, is_standard, may_be_macro }, this, args, span)
}

/// `T(args)`
fn make(b: &mut Builder, ty: Type, mut args: Vec<Term>, span: Span) -> Term {
    if args.len() == 1 && ty != Type::UNKNOWN {
        return conversions::cast(b, args.remove(0), ty, span);
    }
    if b.unit.is_unresolved(ty) {
        return unseen_constructor(b, ty, args, span);
    }
    if !b.unit.is_aggregate(ty) && args.is_empty() {
        return conversions::cast(b, Term::int(0, Type::INT, span), ty, span);
    }
    let made = b.scratch(ty, span);
    objects::construct(b, &made.1, args);
    b.temporary(made)
}

fn member<'p>(
    b: &mut Builder<'_, 'p>,
    object: Term,
    name: &'p Segment,
    qualifier: Option<&'p Path>,
    args: Vec<Term>,
    span: Span,
) -> Term {
    if name.name.starts_with('~') {
        special::destroy(b, &object);
        return Term::unknown(Type::VOID, span);
    }
    let class = match qualifier.map(|path| b.unit.lookup(path, b.scope)) {
        Some(Entity::Type(ty)) => ty,
        _ => object.ty(),
    };
    let record = b.unit.as_record(class);
    let found =
        record.map_or(Entity::Unknown, |it| b.unit.member_with_args(it, name.name, name.args.as_deref(), b.scope));
    if let Some((name, model)) = library::find_method(b, class, name.name, &found) {
        let modelled = Modelled { model, name, name_span: Span { exact: false, ..span }, template_args: None };
        return library::call(b, modelled, args, span);
    }
    match found {
        Entity::Functions(overloads, written) => {
            one_of(b, &overloads, written, Some(object), qualifier.is_none(), args, span)
        }
        Entity::Field(..) | Entity::Global(_) => {
            let callee = names::member(b, &object, name.name);
            value(b, callee, args, span)
        }
        _ => {
            let (template_args, is_standard) = (template_args(b, name), library::is_standard_class(b, class));
            unseen(
                b,
                Unseen { template_args, is_standard, ..plain(name.name, UnseenKind::Method) },
                Some(object),
                args,
                span,
            )
        }
    }
}

/// Calls a function object, a lambda or a pointer.
fn value(b: &mut Builder, callee: Term, args: Vec<Term>, span: Span) -> Term {
    if b.unit.as_record(callee.ty()).is_some() {
        return overloaded(b, symbol!("operator()"), [callee].into_iter().chain(args).collect(), span);
    }
    let target = conversions::read(b, &callee);
    if let TypeKind::Closure(id) = b.unit.kind(callee.ty()) {
        return call_known_value(b, CallableId(id), target, args, span);
    }
    let args = as_written(b, &args);
    Term::value(emit(b, Callee::Value(target), None, args, Type::UNKNOWN, span))
}

pub(super) fn call_known_value(
    b: &mut Builder,
    callee: CallableId,
    value: Operand,
    args: Vec<Term>,
    span: Span,
) -> Term {
    match b.program.callable(callee) {
        Callable::Overloads(overloads, written) => one_of(b, &overloads, written, None, false, args, span),
        Callable::Closure(closure) => match choose(b, &closure.overloads, None, &args) {
            Selection::One(instance) => {
                let (id, args) = pass(b, &instance, Some(&closure), args, span);
                finish(b, Callee::Closure(id, value), id, None, args, span)
            }
            _ => {
                let args = [Term::value(value)].into_iter().chain(args).collect();
                unseen(b, plain(symbol!("operator()"), UnseenKind::OneOf(closure.overloads.clone())), None, args, span)
            }
        },
        Callable::Model(name) => match b.program.models.get(name) {
            Some(model) => library::call(
                b,
                Modelled { model, name, name_span: Span { exact: false, ..span }, template_args: None },
                args,
                span,
            ),
            None => Term::unknown(Type::UNKNOWN, span),
        },
    }
}

pub(super) fn choose<'p>(
    b: &Builder<'_, 'p>,
    overloads: &Overloads<'p>,
    written: Option<&Rc<[Arg<'p>]>>,
    args: &[Term],
) -> Selection<'p> {
    b.unit.select(overloads, written, &args.iter().map(Term::shape).collect::<SmallVec<[_; 8]>>())
}

fn one_of<'p>(
    b: &mut Builder<'_, 'p>,
    overloads: &Overloads<'p>,
    written: Written<'p>,
    this: Option<Term>,
    dispatches: bool,
    args: Vec<Term>,
    span: Span,
) -> Term {
    let Selection::One(instance) = choose(b, overloads, written.as_ref(), &args) else {
        let first = overloads[0];
        let is_model = b.unit.project().sources().is_builtin(first.file);
        let kind = if is_model { UnseenKind::Function } else { UnseenKind::OneOf(overloads.clone()) };
        let is_standard = is_model && b.unit.namespace_of(first.scope).starts_with("std");
        return unseen(
            b,
            Unseen { template_args: written, is_standard, ..plain(first.function.name.last().name, kind) },
            this,
            args,
            span,
        );
    };
    match this {
        Some(this) if dispatches && b.unit.is_virtual(&instance) => {
            let (id, args) = pass(b, &instance, None, args, span);
            finish(b, Callee::Virtual(id), id, Some(this.operand), args, span)
        }
        this => invoke(b, &instance, this, args, span),
    }
}

pub(super) fn invoke<'p>(
    b: &mut Builder<'_, 'p>,
    instance: &Rc<Instance<'p>>,
    this: Option<Term>,
    args: Vec<Term>,
    span: Span,
) -> Term {
    let this = instance.owner.filter(|_| instance.is_method()).map(|owner| {
        let class = b.unit.intern(TypeKind::Record(owner));
        this.map_or(Term::unknown(class, span), |this| names::as_base(b, &this, class)).operand
    });
    let (id, args) = pass(b, instance, None, args, span);
    finish(b, Callee::Function(id), id, this, args, span)
}

/// Converts the arguments, adds the defaults, and finds the function that takes them.
pub(super) fn pass<'p>(
    b: &mut Builder<'_, 'p>,
    instance: &Rc<Instance<'p>>,
    closure: Option<&Rc<Closure<'p>>>,
    mut args: Vec<Term>,
    span: Span,
) -> (FunctionId, Vec<Argument>) {
    let written = args.len();
    for index in written..instance.params.len() {
        let declarations = [(instance.declaration, instance.declaration_scope), (instance.function, instance.scope)];
        let default = declarations
            .into_iter()
            .find_map(|(function, scope)| Some((function.params.get(index)?.default.as_ref()?, scope)));
        let arg = default.and_then(|(value, scope)| b.nested(|b| b.in_scope(scope, |b| lower(b, value))));
        args.push(arg.unwrap_or(Term::unknown(Type::UNKNOWN, span)).at(Span { exact: false, ..span }));
    }
    args.drain(instance.params.len()..).collect::<Vec<_>>().iter().for_each(|extra| conversions::escape(b, extra));
    let params: Vec<_> = args.iter().enumerate().map(|(index, arg)| parameter_type(b, instance, index, arg)).collect();
    let mut args = Vec::from_iter(args.into_iter().zip(&params).map(|(arg, ty)| argument(b, arg, *ty)));
    args.iter_mut().skip(written).for_each(|arg| arg.is_default = true);
    (b.program.written(instance, params, closure), args)
}

/// A parameter whose type we could not resolve, or that is `auto`, takes that of its argument.
fn parameter_type(b: &Builder, instance: &Instance, index: usize, arg: &Term) -> Type {
    let (unit, params) = (b.unit, &instance.function.params);
    let written = params.get(index).or(params.last());
    let declared = instance.params[index];
    let ty = written.and_then(|param| unit.deduce_auto(&param.ty, arg.ty())).unwrap_or(declared);
    let Some(referent) = unit.referent(ty) else { return if ty == Type::UNKNOWN { unit.decay(arg.ty()) } else { ty } };
    let referent = if unit.is_unresolved(referent) && (arg.in_memory() || referent == Type::UNKNOWN) {
        arg.ty()
    } else {
        referent
    };
    let may_expire =
        written.is_some_and(|param| matches!(param.ty, cuda_lint_syntax::ast::TypeExpr::RvalueReference(_)));
    unit.intern(if may_expire && !arg.is_lvalue() {
        TypeKind::RvalueReference(referent)
    } else {
        TypeKind::Reference(referent)
    })
}

pub(super) fn argument(b: &mut Builder, arg: Term, ty: Type) -> Argument {
    let span = arg.span();
    if let Some(referent) = b.unit.referent(ty) {
        return Argument::place(conversions::bind_reference(b, referent, arg).at(span).operand);
    }
    if b.unit.as_record(ty).is_some() {
        let copy = b.nested(|b| conversions::cast(b, arg, ty, span)).unwrap_or(Term::unknown_place(ty, span));
        return Argument { passing: Passing::Expiring, ..Argument::place(copy.operand) };
    }
    let value = conversions::cast(b, arg, ty, span);
    Argument { origin: value.origin, ..Argument::value(value.operand) }
}

fn finish<'p>(
    b: &mut Builder<'_, 'p>,
    callee: Callee<'p>,
    id: FunctionId,
    this: Option<Place>,
    args: Vec<Argument>,
    span: Span,
) -> Term {
    let ty = b.program.result(id, b.view);
    let result = emit(b, callee, this, args, ty, span).with_type(b.unit.without_reference(ty));
    let declared = b.program.function(id).instance().map_or(0, |it| super::term::volatility(&it.function.result));
    let term = match b.unit.kind(ty) {
        TypeKind::Reference(_) => Term::place(result),
        TypeKind::RvalueReference(_) => Term { kind: Kind::Expiring, ..Term::place(result) },
        TypeKind::Record(_) => {
            let made = b.add_local(symbol!(""), span, ty, Storage::Own);
            b.emit(Op::Bind(made.0, result), span);
            b.temporary(made)
        }
        _ => Term::value(result),
    };
    Term { volatile: declared, ..term }
}

pub(super) fn emit<'p>(
    b: &mut Builder<'_, 'p>,
    callee: Callee<'p>,
    this: Option<Place>,
    args: Vec<Argument>,
    ty: Type,
    span: Span,
) -> Operand {
    b.compute(Op::Call(Box::new(Call { callee, this, args, is_discarded: false })), ty, span)
}

pub(super) fn as_written(b: &mut Builder, terms: &[Term]) -> Vec<Argument> {
    let mut args = Vec::with_capacity(terms.len());
    terms.iter().for_each(|term| conversions::as_written(b, term, &mut args));
    args
}

pub(super) fn plain<'p>(name: Symbol, kind: UnseenKind<'p>) -> Unseen<'p> {
    Unseen { name, kind, template_args: None, is_standard: false, may_be_macro: false }
}

pub(super) fn unseen<'p>(
    b: &mut Builder<'_, 'p>,
    callee: Unseen<'p>,
    this: Option<Term>,
    args: Vec<Term>,
    span: Span,
) -> Term {
    // The C++ library knows nothing of GPUs, but may call what it is given.
    let is_standard = callee.is_standard && !args.iter().any(|arg| b.unit.is_callable(arg.ty()));
    let (callee, args) = (Unseen { is_standard, ..callee }, as_written(b, &args));
    Term::value(emit(b, Callee::Unseen(callee), this.map(|this| this.operand), args, Type::UNKNOWN, span))
}

pub(super) fn unseen_constructor(b: &mut Builder, ty: Type, args: Vec<Term>, span: Span) -> Term {
    let name = if let TypeKind::Opaque(name) = b.unit.kind(ty) { name } else { symbol!("") };
    let args = as_written(b, &args);
    Term::value(emit(b, Callee::Unseen(plain(name, UnseenKind::Constructor)), None, args, ty, span))
}

/// The first operand is among the arguments. The result of `[]`, `*` and `->` is a place.
pub(super) fn unseen_operator(b: &mut Builder, name: Symbol, operands: Vec<Term>, span: Span) -> Term {
    let result = unseen(b, plain(name, UnseenKind::Operator), None, operands.clone(), span);
    if name == "operator[]" || (name == "operator*" && operands.len() == 1) { result.as_place() } else { result }
}

/// Calls a method of a class that declares one which fits.
pub(super) fn method(b: &mut Builder, object: &Term, name: Symbol, args: Vec<Term>, span: Span) -> Option<Term> {
    let Entity::Functions(overloads, _) = b.unit.member(b.unit.as_record(object.ty())?, name)? else { return None };
    let fits = !matches!(choose(b, &overloads, None, &args), Selection::None);
    fits.then(|| one_of(b, &overloads, None, Some(object.as_place()), true, args, span))
}

pub(super) fn operator(b: &mut Builder, name: Symbol, operands: &[Term], span: Span) -> Option<Term> {
    if let Some(result) = method(b, &operands[0], name, operands[1..].to_vec(), span) {
        return Some(result);
    }
    let is_member_only = ["operator=", "operator()", "operator[]", "operator->"].contains(&name.as_str());
    let (false, Entity::Functions(overloads, _)) = (is_member_only, b.unit.lookup_name(name, b.scope)) else {
        return None;
    };
    let Selection::One(instance) = choose(b, &overloads, None, operands) else { return None };
    instance.owner.is_none().then(|| invoke(b, &instance, None, operands.to_vec(), span))
}

pub(super) fn overloaded(b: &mut Builder, name: Symbol, operands: Vec<Term>, span: Span) -> Term {
    operator(b, name, &operands, span).unwrap_or_else(|| unseen_operator(b, name, operands, span))
}
