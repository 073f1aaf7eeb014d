//! Tests, and the expressions that branch.

use super::builder::Builder;
use super::expressions::lower;
use super::jumps::Label;
use super::term::{Kind, Term};
use super::{conversions, operators};
use crate::body::*;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

pub(super) fn constant_truth<'p>(b: &Builder<'_, 'p>, condition: &'p Expr) -> Option<bool> {
    b.unit.constant(condition, b.scope).filter(|_| b.pack_index.is_none()).map(|value| value != 0)
}

/// The condition of a statement.
pub(super) fn branch_statement<'p>(b: &mut Builder<'_, 'p>, condition: &'p Expr, yes: Label, no: Label) {
    branch(b, condition, yes, no);
    b.end_statement();
}

/// Ends the current block with a jump to one label or the other.
pub(super) fn branch<'p>(b: &mut Builder<'_, 'p>, condition: &'p Expr, yes: Label, no: Label) {
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => branch(b, inner, no, yes),
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
            let goes_on = *op == BinaryOp::And;
            let is_chain = matches!(left.kind, ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..));
            match (!is_chain).then(|| constant_truth(b, left)).flatten() {
                Some(holds) if holds != goes_on => return b.exit(Exit::Jump(if holds { yes } else { no })),
                Some(_) => {}
                None => {
                    let next = b.jumps.label();
                    branch(b, left, if goes_on { next } else { yes }, if goes_on { no } else { next });
                    b.place(next);
                }
            }
            branch(b, right, yes, no);
        }
        _ => {
            let (kept, value) = (b.temporaries.len(), lower(b, condition));
            branch_on(b, &value, kept, yes, no);
        }
    }
}

/// The temporaries after the first `kept` belong to the test, and end before either side starts.
pub(super) fn branch_on(b: &mut Builder, term: &Term, kept: usize, then: Label, otherwise: Label) {
    let span = term.span();
    let value = match b.unit.as_record(term.ty()) {
        Some(_) => conversions::convert(b, term, Type::BOOL),
        None => conversions::read(b, term),
    };
    let test = match b.last_instruction() {
        Some(&mut Instr { op: Op::Binary(test), dest, .. })
            if is_comparison(test.op) && value.source == Source::Register(dest) =>
        {
            b.body.blocks[b.current].instrs.pop();
            test
        }
        _ => operators::comparison(b, BinaryOp::Ne, value, Term::int(0, Type::INT, span).operand),
    };
    b.end_temporaries(kept);
    b.exit(match value.as_int() {
        Some(constant) => Exit::Jump(if constant != 0 { then } else { otherwise }),
        None => Exit::Branch { test, span, then, otherwise },
    });
}

/// `assert(claim)`: the path goes on only if it holds.
pub(super) fn assert<'p>(b: &mut Builder<'_, 'p>, claim: &'p Expr) {
    let (holds, fails) = (b.jumps.label(), b.jumps.label());
    branch(b, claim, holds, fails);
    b.place(fails);
    b.exit(Exit::Stop(Stop::Assertion));
    b.place(holds);
}

/// `&&` and `||` as values.
pub(super) fn logical<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) -> Term {
    let span = expr.span;
    if let Some(holds) = constant_truth(b, expr) {
        return Term::int(i64::from(holds), Type::BOOL, span);
    }
    select(b, expr, span, |_, side| Term::int(i64::from(side == 0), Type::BOOL, span))
}

pub(super) fn conditional<'p>(b: &mut Builder<'_, 'p>, condition: &'p Expr, sides: [&'p Expr; 2], span: Span) -> Term {
    match constant_truth(b, condition) {
        Some(holds) => lower(b, sides[usize::from(!holds)]).at(span),
        None => select(b, condition, span, |b, side| lower(b, sides[side])),
    }
}

/// Each side stores its value, or the address of its object, in one local.
fn select<'p>(
    b: &mut Builder<'_, 'p>,
    condition: &'p Expr,
    span: Span,
    side: impl Fn(&mut Builder<'_, 'p>, usize) -> Term,
) -> Term {
    let (slot, _) = b.scratch(Type::UNKNOWN, span);
    let (labels, after) = ([b.jumps.label(), b.jumps.label()], b.jumps.label());
    branch(b, condition, labels[0], labels[1]);
    let sides = [0, 1].map(|index| {
        b.place(labels[index]);
        let (kept, term) = (b.temporaries.len(), side(b, index));
        let is_object = b.unit.as_record(term.ty()).is_some() && term.in_memory();
        let value = if is_object { term.operand } else { conversions::read(b, &term) };
        // Which objects exist depends on the path, and the value may point into them, so they are not destroyed.
        for local in b.temporaries.split_off(kept.min(b.temporaries.len())) {
            let ty = b.body.locals[local].ty;
            if !b.unit.is_plain_data(ty) {
                conversions::escape(b, &Term::place(Operand { source: Source::Local(local), ty, span }));
            }
        }
        let end = b.current;
        b.exit(Exit::Jump(after));
        (end, value, term.volatile & !1)
    });
    let (join, ty) = (b.current, common_type(b, sides[0].1, sides[1].1));
    let is_object = b.unit.as_record(ty).is_some();
    // Threads that choose differently have no one address, so the device reads a `half` or a vector where it is chosen.
    let copies = conversions::is_device_value(b, ty);
    let held = if is_object && !copies { b.unit.pointer_to(ty) } else { ty };
    let place = Operand { source: Source::Local(slot), ty: held, span };
    b.body.locals[slot].ty = held;
    for (end, value, _) in sides {
        b.current = end;
        let value = match b.unit.as_record(value.ty).is_some() {
            true if copies => {
                b.emit(Op::Copy { to: place, from: value, kind: CopyKind::Bytes }, span);
                continue;
            }
            true if is_object => value.with_type(held),
            true if conversions::is_device_value(b, value.ty) => conversions::convert(b, &Term::place(value), ty),
            false if !is_object && value.ty != Type::VOID => conversions::convert(b, &Term::value(value), ty),
            _ => Term::unknown(held, span).operand,
        };
        b.emit(Op::Store { place, value, update: None, is_volatile: false }, span);
    }
    b.current = join;
    b.place(after);
    if copies {
        return b.temporary((slot, Term::place(place)));
    }
    let result = b.compute(Op::Load { place, is_volatile: false }, held, span).with_type(ty);
    b.emit(Op::End(slot), span);
    Term {
        kind: if is_object { Kind::Place } else { Kind::Value },
        volatile: sides[0].2 | sides[1].2,
        ..Term::value(result)
    }
}

fn common_type(b: &Builder, first: Operand, second: Operand) -> Type {
    let unit = b.unit;
    match (first.ty, second.ty) {
        (a, b) if a == b => a,
        // One side throws.
        (Type::VOID, other) | (other, Type::VOID) => other,
        (a, b) if unit.as_record(a).or(unit.as_record(b)).is_some() => Type::UNKNOWN,
        (a, b) if unit.is_callable(a) || unit.is_callable(b) => Type::FUNCTION,
        (a, b) if unit.is_pointer(a) && (a != Type::VOID_POINTER || !unit.is_pointer(b)) => a,
        (_, b) if unit.is_pointer(b) => b,
        (a, b) => unit.common_type(a, b),
    }
}
