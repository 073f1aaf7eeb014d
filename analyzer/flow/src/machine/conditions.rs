//! Tests, and the expressions that branch.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::memory::State;
use crate::numbers::Fact;
use crate::value::Value;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};

impl<'p> Machine<'_, 'p> {
    /// Ends the current path, and returns its states where the condition holds and where it does not.
    pub(super) fn branch(&mut self, condition: &'p Expr) -> (Option<State>, Option<State>) {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => {
                let (yes, no) = self.branch(inner);
                (no, yes)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let orient = |(yes, no)| if *op == BinaryOp::And { (yes, no) } else { (no, yes) };
                let (goes_on, settled) = orient(self.branch(left));
                if goes_on.is_none() {
                    return orient((None, settled));
                }
                self.resume(goes_on);
                let (both, settled_later) = orient(self.branch(right));
                let is_either = settled.is_some() && settled_later.is_some() && both.is_some();
                let mut settled = self.join(settled, settled_later);
                // The join drops both tests, yet what a kernel does under them is no more certain than under one.
                if let Some(state) = settled.as_mut().filter(|_| is_either && self.kernel.is_some()) {
                    state.facts.push(Fact::Opaque);
                }
                orient((both, settled))
            }
            _ => {
                if let Some(kernel) = &mut self.kernel {
                    kernel.flag = Some(match &condition.kind {
                        ExprKind::Binary(op, flag, zero)
                            if is_comparison(*op) && matches!(zero.kind, ExprKind::Int { value: 0, .. }) =>
                        {
                            flag.span
                        }
                        _ => condition.span,
                    });
                }
                let operand = self.eval(condition);
                let value = if self.unit.as_record(operand.ty).is_some() {
                    self.convert(&operand, Type::BOOL)
                } else {
                    self.read(&operand)
                };
                self.fork(&value)
            }
        }
    }

    pub(super) fn fork(&mut self, value: &Value) -> (Option<State>, Option<State>) {
        let Some(state) = self.suspend() else { return (None, None) };
        match self.world.truth(value, &state.facts) {
            Some(true) => (Some(state), None),
            Some(false) => (None, Some(state)),
            None => {
                let (mut yes, mut no) = (state.clone(), state);
                self.world.assume(value, true, &mut yes.facts);
                self.world.assume(value, false, &mut no.facts);
                (Some(yes), Some(no))
            }
        }
    }

    /// `&&` and `||` as values.
    pub(super) fn logical(&mut self, expr: &'p Expr) -> Operand {
        let (yes, no) = self.branch(expr);
        let joined = self.join_values(yes.map(|state| (state, Value::int(1))), no.map(|state| (state, Value::int(0))));
        self.resume_with(joined, Operand::value(Type::BOOL, Value::Unknown, expr.span))
    }

    fn resume_with(&mut self, joined: Option<(State, Value)>, shape: Operand) -> Operand {
        let (state, value) = joined.unzip();
        self.resume(state);
        Operand { value: value.unwrap_or_default(), ..shape }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'p Expr,
        then: &'p Expr,
        otherwise: &'p Expr,
        span: Span,
    ) -> Operand {
        let (yes, no) = self.branch(condition);
        if yes.is_none() || no.is_none() {
            let taken = if yes.is_some() { then } else { otherwise };
            self.resume(yes.or(no));
            return self.eval(taken);
        }
        let mut types = Vec::new();
        let [yes, no] = [(yes, then), (no, otherwise)].map(|(state, expr)| {
            self.resume(state);
            let operand = self.eval(expr);
            // Which object exists depends on the path, so neither is destroyed here.
            self.extend_life(&operand);
            let is_record = self.unit.as_record(operand.ty).is_some();
            if is_record && matches!(operand.kind, Kind::Temporary) {
                self.give_away(&operand);
            }
            let value = if is_record { operand.value.clone() } else { self.read(&operand) };
            types.extend((!self.dead).then(|| self.unit.decay(operand.ty)));
            self.suspend().map(|state| (state, value))
        });
        let joined = self.join_values(yes, no);
        let ty = match types[..] {
            [a, b] if a == b => a,
            [a, b] if self.unit.as_record(a).or(self.unit.as_record(b)).is_some() => Type::UNKNOWN,
            [a, b]
                if self.unit.is_pointer(a) && a != Type::VOID_POINTER
                    || !self.unit.is_pointer(b) && self.unit.is_pointer(a) =>
            {
                a
            }
            [_, b] if self.unit.is_pointer(b) => b,
            [a, b] => self.unit.common_type(a, b),
            [only] => only,
            _ => Type::UNKNOWN,
        };
        let kind = if matches!(self.unit.kind(ty), TypeKind::Record(_)) { Kind::Place } else { Kind::Value };
        let mixed = ty == Type::UNKNOWN && types.iter().any(|ty| self.unit.as_record(*ty).is_some());
        let result = self.resume_with(joined, Operand { ty, value: Value::Unknown, kind, span });
        if mixed { Operand::unknown(span) } else { result }
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge)
}
