//! Expressions, by their form.

use super::builder::Builder;
use super::term::{Kind, Term, volatility};
use super::{calls, closures, conditions, conversions, heap, jumps, launches, names, operators, statements};
use crate::body::*;
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::{Entity, Type, TypeKind, visit_expr};
use cuda_lint_syntax::ast::*;

/// A template can double its pack at each level. A longer one is not spread out.
const MAX_PACK: usize = 256;

pub(super) fn lower<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) -> Term {
    let span = expr.span;
    match &expr.kind {
        ExprKind::Int { value, .. } => Term::int(*value as i64, b.unit.static_type(expr, b.scope), span),
        ExprKind::Float { value, .. } => {
            Term::value(Operand { source: Source::Float(*value), ty: b.unit.static_type(expr, b.scope), span })
        }
        ExprKind::Bool(truth) => Term::int(i64::from(*truth), Type::BOOL, span),
        ExprKind::Null => Term::int(0, Type::VOID_POINTER, span),
        ExprKind::Str(text) => Term::value(b.compute(Op::String(*text), b.unit.pointer_to(Type::CHAR), span)),
        ExprKind::This => match &b.this {
            Some(this) => Term::value(Operand { ty: b.unit.pointer_to(this.ty()), span, ..this.operand }),
            None => Term::unknown(Type::UNKNOWN, span),
        },
        ExprKind::Name(path) => names::path(b, path, span),
        ExprKind::Unary(UnaryOp::AddressOf, inner) => {
            let place = lower(b, inner);
            operators::address_of(b, place, !matches!(inner.kind, ExprKind::Name(_) | ExprKind::Member { .. }), span)
        }
        ExprKind::Unary(op, inner) => {
            let operand = lower(b, inner);
            operators::unary(b, *op, operand, span)
        }
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => conditions::logical(b, expr),
        ExprKind::Binary(BinaryOp::Comma, first, second) => {
            discard(b, first);
            lower(b, second)
        }
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (lower(b, left), lower(b, right));
            operators::binary(b, *op, left, right, span)
        }
        ExprKind::Assign(op, target, source) => {
            // The right side goes first, and is read before the left can change it.
            let source = lower(b, source);
            let changes = !matches!(target.kind, ExprKind::Name(_))
                && source.in_memory()
                && !b.unit.is_aggregate(source.ty())
                && !b.unit.is_unresolved(source.ty());
            let source = if changes { Term::value(conversions::read(b, &source)) } else { source };
            let target = lower(b, target);
            operators::assign(b, *op, target, source, span)
        }
        ExprKind::Conditional(condition, then, otherwise) => {
            conditions::conditional(b, condition, [then, otherwise], span)
        }
        ExprKind::Index(base, index) => {
            let (base, index) = (lower(b, base), lower(b, index));
            operators::index(b, base, index, span)
        }
        ExprKind::Member { base, arrow, name, .. } => {
            if let ExprKind::Name(path) = &base.kind
                && let Some(axis) = ["x", "y", "z"].iter().position(|axis| name.name == *axis)
                && let Some(builtin) = names::builtin(&b.unit.lookup(path, b.scope), path.last().name)
            {
                return Term::value(b.compute(Op::Builtin(builtin, axis), Type::UNSIGNED, span));
            }
            let object = object(b, base, *arrow);
            names::member(b, &object.at(span), name.name)
        }
        ExprKind::Call(callee, args) => calls::call(b, callee, args, span),
        ExprKind::Launch { kernel, config, args } => launches::chevrons(b, kernel, config, args, span),
        ExprKind::Cast(ty, inner) => {
            let (operand, to) = (lower(b, inner), b.unit.resolve_type(ty, b.scope));
            Term { volatile: volatility(ty), ..conversions::cast(b, operand, to, span) }
        }
        ExprKind::Construct(ty, items) => {
            let (list, to) = (list(b, items, span), b.unit.resolve_type(ty, b.scope));
            conversions::cast(b, list, to, span)
        }
        ExprKind::List(items) => list(b, items, span),
        ExprKind::Designated(_, inner) | ExprKind::Expansion(inner) => lower(b, inner),
        ExprKind::SizeofType(ty) => size_of(b, b.unit.without_reference(b.unit.resolve_type(ty, b.scope)), span),
        ExprKind::SizeofExpr(inner) => size_of_expression(b, inner, span),
        ExprKind::SizeofPack(name) => {
            let count = pack_length(b, &b.unit.lookup_name(*name, b.scope));
            count.map_or(Term::unknown(Type::SIZE, span), |count| Term::int(count as i64, Type::SIZE, span))
        }
        ExprKind::New(new) => heap::new(b, new, span),
        ExprKind::Delete { array, operand } => heap::delete(b, *array, operand, span),
        ExprKind::Lambda(lambda) => closures::lambda(b, lambda, span),
        ExprKind::Statements(block) => statements::statement_expression(b, block, span),
        ExprKind::Throw(_) => {
            jumps::throw(b);
            Term::unknown(Type::VOID, span)
        }
        ExprKind::Unknown(operands) => {
            for operand in operands {
                for term in expand(b, operand).unwrap_or_else(|| vec![lower(b, operand)]) {
                    conversions::escape(b, &term);
                    conversions::forget(b, &term);
                }
            }
            Term::unknown(Type::UNKNOWN, span)
        }
    }
}

/// Lowers an expression for its effects.
pub(super) fn discard<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) {
    if let ExprKind::Name(path) = &expr.kind
        && matches!(b.unit.lookup(path, b.scope), Entity::Unknown)
    {
        // A macro that nothing defines.
        return b.emit(Op::Unparsed { names: std::slice::from_ref(&path.last().name), places: [].into() }, expr.span);
    }
    let result = lower(b, expr);
    match (&expr.kind, b.last_instruction()) {
        (ExprKind::Call(..), Some(Instr { op: Op::Call(call), dest, .. })) => {
            call.is_discarded |= result.operand.source == Source::Register(*dest)
        }
        (ExprKind::Call(callee, _), Some(Instr { op: Op::Launch(launch), span, .. })) if *span == expr.span => {
            launch.discarded = calls::name_of(callee)
        }
        _ => {}
    }
}

/// The value of an expression that is used as a number or a pointer.
pub(super) fn scalar<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) -> Operand {
    let term = lower(b, expr);
    let term = conversions::as_scalar(b, term);
    conversions::read(b, &term)
}

/// The object before a `.` or `->`.
pub(super) fn object<'p>(b: &mut Builder<'_, 'p>, base: &'p Expr, arrow: bool) -> Term {
    let mut object = lower(b, base);
    if !arrow {
        return conversions::materialize(b, object);
    }
    for _ in 0..3 {
        if b.unit.as_record(object.ty()).is_some() {
            object = calls::overloaded(b, cuda_lint_preprocess::symbol!("operator->"), vec![object], base.span);
        }
    }
    operators::dereference(b, object, base.span)
}

/// An argument list, with its pack expansions spread out.
pub(super) fn arguments<'p>(b: &mut Builder<'_, 'p>, args: &'p [Expr]) -> Vec<Term> {
    let mut terms = Vec::with_capacity(args.len());
    for arg in args {
        match &arg.kind {
            ExprKind::Expansion(pattern) => {
                terms.extend(expand(b, pattern).unwrap_or_else(|| vec![Term::unknown(Type::UNKNOWN, arg.span)]))
            }
            _ => terms.push(lower(b, arg)),
        }
    }
    terms
}

/// The pattern once for each element of the packs in it. None if it names none of known length.
fn expand<'p>(b: &mut Builder<'_, 'p>, pattern: &'p Expr) -> Option<Vec<Term>> {
    let mut length = None;
    visit_expr(pattern, &mut |expr| {
        if let (ExprKind::Name(path), None) = (&expr.kind, length) {
            length = pack_length(b, &b.unit.lookup(path, b.scope));
        }
    });
    let (outer, macro_calls) = (b.pack_index, b.macro_calls.take());
    let element = |index| {
        b.pack_index = Some(index);
        lower(b, pattern)
    };
    let terms = length.filter(|length| *length <= MAX_PACK).map(|length| (0..length).map(element).collect());
    (b.pack_index, b.macro_calls) = (outer, macro_calls);
    terms
}

fn pack_length(b: &Builder, entity: &Entity) -> Option<usize> {
    match entity {
        Entity::Local(id, ..) => b.binding(*id).filter(|binding| binding.is_pack).map(|pack| pack.terms.len()),
        Entity::Pack(pack) => Some(pack.len()),
        _ => None,
    }
}

fn list<'p>(b: &mut Builder<'_, 'p>, items: &'p [Expr], span: Span) -> Term {
    let designator = |index: usize| match items.get(index).map(|item| &item.kind) {
        Some(ExprKind::Designated(name, _)) => Some(*name),
        _ => None,
    };
    let items = arguments(b, items).into_iter().enumerate().map(|(index, item)| (designator(index), item));
    Term { kind: Kind::List(items.collect()), ..Term::unknown(Type::UNKNOWN, span) }
}

pub(super) fn size_of(b: &mut Builder, ty: Type, span: Span) -> Term {
    match b.unit.size_of(ty).filter(|_| b.view == View::Device) {
        Some(size) => Term::int(size as i64, Type::SIZE, span),
        None => Term::value(b.compute(Op::SizeOf(ty), Type::SIZE, span)),
    }
}

fn size_of_expression<'p>(b: &mut Builder<'_, 'p>, inner: &'p Expr, span: Span) -> Term {
    let ty = match (&inner.kind, b.unit.static_type(inner, b.scope)) {
        (ExprKind::Name(path), _) if matches!(b.unit.lookup(path, b.scope), Entity::Unknown) => {
            b.unit.intern(TypeKind::Opaque(path.last().name))
        }
        (ExprKind::Str(_), _) => Type::UNKNOWN,
        (_, Type::UNKNOWN) => b.unevaluated(|b| lower(b, inner)).ty(),
        (_, ty) => ty,
    };
    size_of(b, ty, span)
}
