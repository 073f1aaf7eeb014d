//! Names of variables, members and constants.

use super::builder::Builder;
use super::term::{Kind, Term, volatility};
use super::{conversions, expressions, library};
use crate::body::*;
use crate::program::Callable;
use cuda_lint_models::Effect;
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{Entity, Global, Type, visit_expr};
use cuda_lint_syntax::ast::{Expr, ExprKind, Init, MemorySpace, Path};

pub(super) fn path<'p>(b: &mut Builder<'_, 'p>, path: &'p Path, span: Span) -> Term {
    let (found, name) = (b.unit.lookup(path, b.scope), path.last().name);
    if let Some(builtin) = builtin(&found, name) {
        return whole_builtin(b, builtin, span);
    }
    // As the deleter of a smart pointer.
    if let Some(free) = library::find(b, path, &found).filter(|it| it.1.effect == Effect::Free) {
        let callable = b.program.add_callable(Callable::Model(free.0));
        return Term::value(b.compute(Op::Function(callable), Type::FUNCTION, span));
    }
    entity(b, found, name, span)
}

pub(super) fn entity<'p>(b: &mut Builder<'_, 'p>, found: Entity<'p>, name: Symbol, span: Span) -> Term {
    let term = match found {
        Entity::Local(id, variable, scope) => match b.binding(id).cloned() {
            Some(pack) if pack.is_pack && b.pack_index.is_none() => Some(Term::list(pack.terms, span)),
            Some(pack) if pack.is_pack => b.pack_index.and_then(|index| pack.terms.get(index).cloned()),
            Some(binding) => {
                b.jumps.note_use(id);
                binding.terms.into_iter().next()
            }
            // A lambda or a local class needs no capture for a constant or a static.
            None => variable.and_then(|variable| {
                let is_common = variable.is_static || variable.space != MemorySpace::Plain;
                let global = Global { variable, scope };
                if is_common { Some(self::global(b, global, span)) } else { constant(b, global, span) }
            }),
        },
        Entity::Global(variable) => Some(global(b, variable, span)),
        Entity::Field(_, name) => b.this.clone().and_then(|this| field(b, &this.at(span), name)),
        Entity::Constant(value, ty) => Some(Term::int(value, ty, span)),
        Entity::Symbolic(bound) => Some(match b.unit.lookup_name(bound, b.scope) {
            // A template parameter may stand for a function.
            functions @ Entity::Functions(..) if bound != name => entity(b, functions, bound, span),
            _ => Term::value(b.compute(Op::Symbolic(bound), Type::INT, span)),
        }),
        Entity::Pack(pack) => match b.pack_index.and_then(|index| pack.get(index)) {
            Some(cuda_lint_sema::Arg::Value(value)) => Some(Term::int(*value, Type::LONG, span)),
            _ => None,
        },
        Entity::Functions(overloads, written) => {
            let callable = b.program.add_callable(Callable::Overloads(overloads, written));
            Some(Term::value(b.compute(Op::Function(callable), Type::FUNCTION, span)))
        }
        _ => Some(Term::value(b.compute(Op::Undeclared(name), Type::UNKNOWN, span))),
    };
    term.map_or(Term::unknown_place(Type::UNKNOWN, span), |term| term.at(span))
}

pub(super) fn global<'p>(b: &mut Builder<'_, 'p>, global: Global<'p>, span: Span) -> Term {
    if let Some(constant) = constant(b, global, span) {
        return constant;
    }
    let ty = b.unit.variable_type(global.variable, global.scope);
    if let Some(referent) = b.unit.referent(ty) {
        return Term::unknown_place(referent, span);
    }
    Term { volatile: volatility(&global.variable.ty), ..Term::place(b.compute(Op::Global(global), ty, span)) }
}

/// The value of an integer constant. The host also needs to know whether it counts bytes.
fn constant<'p>(b: &mut Builder<'_, 'p>, global: Global<'p>, span: Span) -> Option<Term> {
    let Global { variable, scope } = global;
    let is_in_memory = variable.space != MemorySpace::Plain && b.view == View::Host;
    let value = b.unit.constant_entity(&Entity::Global(global)).filter(|_| !is_in_memory)?;
    let ty = Some(b.unit.variable_type(variable, scope)).filter(|ty| b.unit.is_integer(*ty)).unwrap_or(Type::LONG);
    let init = match &variable.init {
        Init::Value(init) if b.view == View::Host => init,
        _ => return Some(Term::int(value, ty, span)),
    };
    let spelt = match sizes_in(b, init, scope, 0) {
        Sizes::None => return Some(Term::int(value, ty, span)),
        Sizes::Plain => b.nested(|b| b.in_scope(scope, |b| expressions::lower(b, init))),
        Sizes::Hidden => None,
    };
    Some(Term::value(match spelt {
        Some(term) => Operand { span, ..conversions::convert(b, &term, ty) },
        None => b.compute(Op::Derived(value), ty, span),
    }))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sizes {
    None,
    Plain,
    /// It calls a function, or is too deep to tell.
    Hidden,
}

/// Whether a `sizeof` goes into a constant.
fn sizes_in<'p>(b: &Builder<'_, 'p>, init: &'p Expr, scope: cuda_lint_sema::Scope, depth: usize) -> Sizes {
    let mut found = Sizes::None;
    visit_expr(init, &mut |expr| {
        found = found.max(match &expr.kind {
            _ if found == Sizes::Hidden => found,
            ExprKind::SizeofType(_) | ExprKind::SizeofExpr(_) => Sizes::Plain,
            ExprKind::Call(..) => Sizes::Hidden,
            ExprKind::Name(path) => match b.unit.lookup(path, scope) {
                Entity::Global(_) | Entity::Local(..) if depth >= 3 => Sizes::Hidden,
                Entity::Global(Global { variable, scope }) | Entity::Local(_, Some(variable), scope) => {
                    match &variable.init {
                        Init::Value(init) if variable.is_constant() => sizes_in(b, init, scope, depth + 1),
                        _ => Sizes::None,
                    }
                }
                _ => Sizes::None,
            },
            _ => Sizes::None,
        })
    });
    found
}

/// The variables that the compiler provides, unless a local hides one.
pub(super) fn builtin(found: &Entity, name: Symbol) -> Option<Builtin> {
    match (name.as_str(), found) {
        (_, Entity::Local(..) | Entity::Field(..)) => None,
        ("threadIdx", _) => Some(Builtin::ThreadIndex),
        ("blockIdx", _) => Some(Builtin::BlockIndex),
        ("blockDim", Entity::Unknown) => Some(Builtin::BlockSize),
        ("gridDim", Entity::Unknown) => Some(Builtin::GridSize),
        ("blockDim", Entity::Global(global)) if global.variable.is_extern => Some(Builtin::BlockSize),
        ("gridDim", Entity::Global(global)) if global.variable.is_extern => Some(Builtin::GridSize),
        ("warpSize", Entity::Unknown) => Some(Builtin::WarpSize),
        _ => None,
    }
}

fn whole_builtin(b: &mut Builder, builtin: Builtin, span: Span) -> Term {
    let class = match builtin {
        Builtin::WarpSize => return Term::value(b.compute(Op::Builtin(builtin, 0), Type::INT, span)),
        Builtin::ThreadIndex | Builtin::BlockIndex => symbol!("uint3"),
        Builtin::BlockSize | Builtin::GridSize => symbol!("dim3"),
    };
    let Entity::Type(ty) = b.unit.lookup_name(class, b.scope) else { return Term::unknown(Type::UNKNOWN, span) };
    let made = b.scratch(ty, span);
    for axis in 0..3 {
        let value = b.compute(Op::Builtin(builtin, axis), Type::UNSIGNED, span);
        let place = part(b, &made.1, 4 * axis as u64, Type::UNSIGNED).operand;
        b.emit(Op::Store { place, value, update: None, is_volatile: false }, span);
    }
    b.temporary(made)
}

/// `object.name`
pub(super) fn member(b: &mut Builder, object: &Term, name: Symbol) -> Term {
    if let Some(field) = field(b, object, name) {
        return field;
    }
    match b.unit.as_record(object.ty()).and_then(|record| b.unit.member(record, name)) {
        Some(found @ (Entity::Global(_) | Entity::Constant(..))) => entity(b, found, name, object.span()),
        // Every GPU since compute capability 2.0 reports this.
        _ if name == "maxThreadsPerBlock" && b.unit.spell(object.ty()) == "cudaDeviceProp" => {
            Term::int(1024, Type::INT, object.span())
        }
        // What an undeclared name or an unseen call stands for may well outlast the statement.
        _ if object.ty() == Type::UNKNOWN && !object.is_lvalue() && b.view == cuda_lint_preprocess::View::Host => {
            super::conversions::escape(b, object);
            Term::unknown_place(Type::UNKNOWN, object.span())
        }
        _ => Term::place(b.compute(Op::UnseenMember(object.operand, name), Type::UNKNOWN, object.span())),
    }
}

/// A field of a class, or what it refers to if it is a reference.
pub(super) fn field(b: &mut Builder, whole: &Term, name: Symbol) -> Option<Term> {
    let field = b.unit.field(b.unit.as_record(whole.ty())?, name)?;
    let place = part(b, whole, field.offset, field.ty);
    let volatile = place.volatile | volatility(&field.variable.ty);
    let Some(referent) = b.unit.referent(field.ty) else { return Some(Term { volatile, ..place }) };
    let address = b.compute(Op::Load { place: place.operand, is_volatile: false }, field.ty, whole.span());
    Some(Term { volatile, ..Term::place(address.with_type(referent)) })
}

/// The place at a constant distance from another.
pub(super) fn part(b: &mut Builder, whole: &Term, offset: u64, ty: Type) -> Term {
    let is_exact = offset == 0 || b.unit.size_of(whole.ty()).is_some();
    let operand = b.compute(Op::Part { whole: whole.operand, offset, is_exact }, ty, whole.span());
    let kind = if whole.is_lvalue() { Kind::Place } else { Kind::Expiring };
    Term { operand, kind, volatile: whole.volatile & 1, origin: None }
}

/// The part of an object that is of one of its base classes.
pub(super) fn as_base(b: &mut Builder, object: &Term, base: Type) -> Term {
    let classes = b.unit.as_record(object.ty()).zip(b.unit.as_record(base));
    match classes.and_then(|(own, base)| b.unit.base_offset(own, base)) {
        Some(offset) if object.ty() != base => part(b, object, offset, base),
        _ => object.with_type(base),
    }
}
