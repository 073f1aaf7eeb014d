//! Integer constant expressions.

use crate::entity::{Arg, Entity, Global};
use crate::overload::{Argument, Selection};
use crate::scope::Scope;
use crate::types::{Type, TypeKind};
use crate::unit::{Unit, address};
use cuda_lint_syntax::ast::*;

impl<'p> Unit<'p> {
    pub fn constant(&self, expr: &'p Expr, scope: Scope) -> Option<i64> {
        self.typed_constant(expr, scope).map(|(value, _)| value)
    }

    fn typed_constant(&self, expr: &'p Expr, scope: Scope) -> Option<(i64, Type)> {
        let of = |inner: &'p Expr| self.typed_constant(inner, scope);
        let size = |size: u64| (size as i64, Type::SIZE);
        match &expr.kind {
            ExprKind::Int { value, .. } => Some((*value as i64, self.static_type(expr, scope))),
            ExprKind::Bool(value) => Some((i64::from(*value), Type::BOOL)),
            ExprKind::Name(path) => {
                let value = self.constant_entity(&self.lookup(path, scope))?;
                Some((value, self.static_type(expr, scope)))
            }
            ExprKind::Unary(UnaryOp::Plus, inner) => of(inner),
            ExprKind::Unary(UnaryOp::Neg, inner) => self.fold(BinaryOp::Sub, (0, Type::INT), of(inner)?),
            ExprKind::Unary(UnaryOp::Not, inner) => Some((i64::from(of(inner)?.0 == 0), Type::BOOL)),
            ExprKind::Unary(UnaryOp::BitNot, inner) => self.fold(BinaryOp::BitXor, of(inner)?, (-1, Type::INT)),
            ExprKind::Binary(op, a, b) => match (op, of(a)?) {
                (BinaryOp::And, (0, _)) => Some((0, Type::BOOL)),
                (BinaryOp::Or, (a, _)) if a != 0 => Some((1, Type::BOOL)),
                (_, a) => self.fold(*op, a, of(b)?),
            },
            ExprKind::Conditional(condition, then, otherwise) => {
                of(if of(condition)?.0 != 0 { then } else { otherwise })
            }
            ExprKind::Cast(ty, inner) => {
                let ty = self.resolve_type(ty, scope);
                self.is_integer(ty).then(|| Some((self.wrap(of(inner)?.0, ty), ty)))?
            }
            ExprKind::List(items) if items.len() == 1 => of(&items[0]),
            ExprKind::SizeofType(ty) => self.size_of(self.without_reference(self.resolve_type(ty, scope))).map(size),
            ExprKind::SizeofExpr(inner) => self.size_of(self.static_type(inner, scope)).map(size),
            ExprKind::SizeofPack(name) => match self.lookup_name(*name, scope) {
                Entity::Pack(pack) => Some(size(pack.len() as u64)),
                _ => None,
            },
            ExprKind::Call(callee, args) => self.bounded(|| self.constant_call(callee, args, scope))?,
            _ => None,
        }
    }

    /// A binary operator on integers of these types, after the usual conversions.
    pub fn fold(&self, op: BinaryOp, (a, left): (i64, Type), (b, right): (i64, Type)) -> Option<(i64, Type)> {
        use BinaryOp::*;
        let shifts = matches!(op, Shl | Shr);
        let common = self.common_type(left, if shifts { Type::INT } else { right });
        let (a, b) = (self.wrap(a, common), if shifts { b } else { self.wrap(b, common) });
        let is_unsigned = matches!(self.kind(common), TypeKind::Int { signed: false, .. });
        let (x, y) = (a as u64, b as u64);
        let value = match op {
            Lt | Le | Gt | Ge if is_unsigned => fold(op, x.cmp(&y) as i64, 0)?,
            Add if is_unsigned => a.wrapping_add(b),
            Sub if is_unsigned => a.wrapping_sub(b),
            Mul if is_unsigned => a.wrapping_mul(b),
            Div if is_unsigned => x.checked_div(y)? as i64,
            Rem if is_unsigned => x.checked_rem(y)? as i64,
            Shr if is_unsigned => x.checked_shr(u32::try_from(b).ok()?)? as i64,
            _ => fold(op, a, b)?,
        };
        let ty = if matches!(op, Eq | Ne | Lt | Le | Gt | Ge | And | Or) { Type::BOOL } else { common };
        Some((self.wrap(value, ty), ty))
    }

    /// The value of a name that stands for an integer constant.
    pub fn constant_entity(&self, entity: &Entity<'p>) -> Option<i64> {
        let (variable, scope) = match *entity {
            Entity::Constant(value, _) => return Some(value),
            Entity::Global(Global { variable, scope }) | Entity::Local(_, Some(variable), scope) => (variable, scope),
            _ => return None,
        };
        let value = match &variable.init {
            _ if !variable.is_constexpr && !matches!(variable.ty, TypeExpr::Const(_)) => return None,
            Init::Value(value) => value,
            Init::Args(args) if args.len() == 1 => &args[0],
            _ => return None,
        };
        let evaluate = || {
            let ty = self.resolve_type(&variable.ty, scope);
            let integral = self.is_integer(ty) || self.is_unresolved(ty);
            integral.then(|| self.bounded(|| self.constant(value, scope))?.map(|value| self.wrap(value, ty)))?
        };
        self.constants.get_or_recursive((address(variable), scope), || None, evaluate)
    }

    /// A conversion to an integer type, or a call of a function that is one `return`.
    fn constant_call(&self, callee: &'p Expr, args: &'p [Expr], scope: Scope) -> Option<(i64, Type)> {
        let ExprKind::Name(path) = &callee.kind else { return None };
        let values: Vec<i64> = args.iter().map(|arg| self.constant(arg, scope)).collect::<Option<_>>()?;
        let (functions, written) = match self.lookup(path, scope) {
            Entity::Type(ty) if self.is_integer(ty) && values.len() == 1 => {
                return Some((self.wrap(values[0], ty), ty));
            }
            Entity::Functions(functions, written) => (functions, written),
            _ => return None,
        };
        let arguments = vec![Argument::value(crate::Type::INT); args.len()];
        let Selection::One(instance) = self.select(&functions, written.as_ref(), &arguments) else { return None };
        let StmtKind::Block(body) = &instance.function.body.as_ref()?.parse().ok()?.block.kind else { return None };
        let [Stmt { kind: StmtKind::Return(Some(result)), .. }] = &body[..] else { return None };
        let bindings =
            instance.function.params.iter().zip(values).map(|(param, value)| (param.name, Arg::Value(value)));
        let (value, ty) = self.typed_constant(result, self.bind(instance.scope, bindings.collect()))?;
        Some(if self.is_integer(instance.result) {
            (self.wrap(value, instance.result), instance.result)
        } else {
            (value, ty)
        })
    }
}

/// A binary operator on 64-bit integers; None where the result is undefined or does not fit.
pub fn fold(op: BinaryOp, a: i64, b: i64) -> Option<i64> {
    let truth = |value: bool| Some(i64::from(value));
    match op {
        BinaryOp::Add => a.checked_add(b),
        BinaryOp::Sub => a.checked_sub(b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::Div => a.checked_div(b),
        BinaryOp::Rem => a.checked_rem(b),
        BinaryOp::Shl => a.checked_shl(u32::try_from(b).ok()?),
        BinaryOp::Shr => a.checked_shr(u32::try_from(b).ok()?),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        BinaryOp::And => truth(a != 0 && b != 0),
        BinaryOp::Or => truth(a != 0 || b != 0),
        BinaryOp::Eq => truth(a == b),
        BinaryOp::Ne => truth(a != b),
        BinaryOp::Lt => truth(a < b),
        BinaryOp::Le => truth(a <= b),
        BinaryOp::Gt => truth(a > b),
        BinaryOp::Ge => truth(a >= b),
        BinaryOp::Comma => Some(b),
    }
}
