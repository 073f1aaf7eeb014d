//! Declarations of variables.

use super::builder::{Binding, Builder};
use super::expressions::{self, lower};
use super::statements::alias;
use super::term::{Kind, Term, volatility};
use super::{conversions, jumps, names, objects, operators};
use crate::body::*;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Global, Type, TypeKind};
use cuda_lint_syntax::ast::*;

pub(super) fn item<'p>(b: &mut Builder<'_, 'p>, item: &'p Item) {
    match item {
        Item::Variable(variable) if !variable.is_extern || variable.space == MemorySpace::Shared => {
            drop(local(b, variable, None))
        }
        _ => b.scope = b.unit.with_item(b.scope, item),
    }
}

/// Declares a variable and returns its place. `element` replaces the initialiser in a range `for`.
pub(super) fn local<'p>(b: &mut Builder<'_, 'p>, variable: &'p Variable, element: Option<Term>) -> Term {
    let (name, span) = (variable.name.last().name, variable.name_span);
    let is_auto = b.unit.deduce_auto(&variable.ty, Type::UNKNOWN).is_some();
    let declared = if is_auto { Type::UNKNOWN } else { b.unit.variable_type(variable, b.scope) };
    // The initialiser may name the variable, as in `T *p = (T *)malloc(sizeof *p)`.
    let early = Term::unknown_place(b.unit.without_reference(declared), span);
    let id = b.bind_name(name, Some(variable), None, Binding::of(early));
    let scope = b.scope;
    let place = match variable.is_static || variable.space != MemorySpace::Plain {
        true => static_local(b, Global { variable, scope }),
        false => automatic(b, variable, declared, is_auto, element),
    };
    let place = Term { volatile: place.volatile | volatility(&variable.ty), ..place };
    if !name.is_empty() {
        b.unit.set_local_type(scope, place.ty());
    }
    if let (Source::Local(index), true) = (place.operand.source, may_be_guard(b, variable, declared)) {
        b.jumps.add_guard(id, index);
    }
    if let (Source::Local(index), true) = (place.operand.source, variable.has_cleanup) {
        b.jumps.add_cleanup(index);
    }
    b.rebind(id, place.clone());
    b.end_statement();
    place
}

/// Whether its class is not in sight, so that its destructor may wait for the GPU.
fn may_be_guard(b: &Builder, variable: &Variable, ty: Type) -> bool {
    let is_of_library =
        |path: &Path| matches!(path.segments[0].name.as_str(), "std" | "nvtx3" | "pybind11" | "at" | "c10" | "torch");
    b.unit.is_unresolved(ty)
        && b.view == cuda_lint_preprocess::View::Host
        && !variable.is_static
        && !matches!(&variable.init, Init::Value(value) if !matches!(value.kind, ExprKind::List(..)))
        && matches!(&variable.ty, TypeExpr::Named(path) if !is_of_library(path))
        && !b.unit.is_placeholder(ty)
}

fn static_local<'p>(b: &mut Builder<'_, 'p>, global: Global<'p>) -> Term {
    let (name, span) = (global.variable.name.last().name, global.variable.name_span);
    let place = names::global(b, global, span);
    if !place.in_memory() {
        let (index, constant) = b.add_local(name, span, place.ty(), Storage::Own);
        b.emit(Op::Begin(index, None), span);
        objects::initialize(b, &constant, place);
        b.body.locals[index].is_constant = true;
        jumps::keep_alive(b, index);
        return constant;
    }
    let place = alias(b, name, &place, span).terms.remove(0);
    if global.variable.space == MemorySpace::Plain && b.view == cuda_lint_preprocess::View::Host {
        let (first, after) = (b.jumps.label(), b.jumps.label());
        let is_first = Term::value(b.compute(Op::IsFirstUse(place.operand), Type::BOOL, span));
        super::conditions::branch_on(b, &is_first, 0, first, after);
        b.place(first);
        let args = initializer(b, &global.variable.init);
        objects::construct(b, &place, args);
        b.end_statement();
        b.start(after);
    }
    place
}

fn automatic<'p>(
    b: &mut Builder<'_, 'p>,
    variable: &'p Variable,
    mut ty: Type,
    is_auto: bool,
    element: Option<Term>,
) -> Term {
    let (name, span) = (variable.name.last().name, variable.name_span);
    let mut args = element.map_or_else(|| initializer(b, &variable.init), |element| vec![element]);
    let mut volatile = 0;
    if let [source] = &mut args[..]
        && (is_auto || (ty == Type::UNKNOWN && matches!(variable.init, Init::Value(_))))
    {
        if let (true, Kind::List(items)) = (is_auto, source.kind.clone())
            && let [(_, only)] = &items[..]
        {
            *source = only.clone();
        }
        // An alias that we cannot resolve most likely names the type of a pointer that initialises it.
        let is_typed = b.unit.is_pointer(source.ty())
            && source.ty() != Type::VOID_POINTER
            && source.ty() != b.unit.pointer_to(Type::CHAR);
        ty = b.unit.deduce_auto(&variable.ty, source.ty()).unwrap_or(if is_typed { source.ty() } else { ty });
        volatile = if b.unit.is_aggregate(source.ty()) { source.volatile << 1 } else { source.volatile } & !1;
    }
    if let Some(referent) = b.unit.referent(ty) {
        let (true, Some(source)) = (args.len() == 1, args.pop()) else { return Term::unknown_place(referent, span) };
        let place = conversions::bind_reference(b, referent, source);
        b.extend_life(&place).into_iter().for_each(|temporary| jumps::keep_alive(b, temporary));
        return alias(b, name, &place, span).terms.remove(0);
    }
    let bytes = variable_array_size(b, &variable.ty, ty, span);
    let (index, place) = b.add_local(name, span, ty, Storage::Own);
    b.emit(Op::Begin(index, bytes), span);
    match (&variable.init, args.len()) {
        (Init::None, 0) => objects::default_initialize(b, &place, false),
        (Init::Args(_), 1) if b.unit.is_unresolved(ty) => objects::construct_unseen(b, &place, args),
        _ => objects::construct(b, &place, args),
    }
    b.body.locals[index].is_constant = variable.is_constant() && b.unit.is_plain_data(ty);
    jumps::keep_alive(b, index);
    Term { volatile, ..place }
}

pub(super) fn initializer<'p>(b: &mut Builder<'_, 'p>, init: &'p Init) -> Vec<Term> {
    match init {
        Init::None => Vec::new(),
        Init::Value(value) => vec![lower(b, value)],
        Init::Args(args) => expressions::arguments(b, args),
    }
}

fn variable_array_size<'p>(b: &mut Builder<'_, 'p>, written: &'p TypeExpr, ty: Type, span: Span) -> Option<Operand> {
    let (TypeExpr::Array(_, Some(length)), TypeKind::Array(element, None)) = (written, b.unit.kind(ty)) else {
        return None;
    };
    let (length, each) = (lower(b, length), expressions::size_of(b, element, span));
    Some(operators::binary(b, BinaryOp::Mul, length, each, span).operand)
}

/// `auto [a, b] = whole`
pub(super) fn destructure(b: &mut Builder, whole: &Term, names: &[Symbol], span: Span) {
    for (index, name) in names.iter().enumerate() {
        let layout = b.unit.as_record(whole.ty()).map(|record| b.unit.layout(record));
        let part = layout.and_then(|layout| names::field(b, whole, layout.fields.get(index)?.name));
        if part.is_none() {
            conversions::escape(b, whole);
        }
        let binding = alias(b, *name, &part.unwrap_or(Term::unknown_place(Type::UNKNOWN, span)), span);
        b.bind_name(*name, None, None, binding);
        b.end_statement();
    }
}

/// What gives a global or a static its first value. Its memory starts as zeroes.
pub(super) fn initialize_global<'p>(b: &mut Builder<'_, 'p>, place: &Term, variable: &'p Variable) {
    b.this = None;
    match initializer(b, &variable.init) {
        _ if b.unit.referent(place.ty()).is_some() => {}
        args => objects::construct(b, place, args),
    }
    b.end_statement();
}
