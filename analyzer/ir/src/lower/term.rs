//! What an expression gives, while it is being lowered.

use crate::body::{LocalIndex, Operand, Source};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Argument, Type};
use cuda_lint_syntax::ast::TypeExpr;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub(super) struct Term {
    /// Its type is never a reference. For anything in memory, this is the address.
    pub operand: Operand,
    pub kind: Kind,
    /// Bit 0 says that it is `volatile`, bit 1 that what it points to is, and so on.
    pub volatile: u8,
    /// For a value: the place that was read for it, under any casts.
    pub origin: Option<Operand>,
}

pub(super) type Items = [(Option<Symbol>, Term)];

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Value,
    Place,
    /// A place that may be moved from.
    Expiring,
    /// A named rvalue reference: a place, which `std::forward` makes expire.
    Forwardable,
    /// An object that was made for this expression, and may become the one that it initialises.
    Temporary(LocalIndex),
    /// A braced list, with its designators.
    List(Rc<Items>),
}

impl Term {
    pub fn value(operand: Operand) -> Term {
        Term { operand, kind: Kind::Value, volatile: 0, origin: None }
    }

    pub fn place(operand: Operand) -> Term {
        Term { kind: Kind::Place, ..Term::value(operand) }
    }

    pub fn int(value: i64, ty: Type, span: Span) -> Term {
        Term::value(Operand { source: Source::Int(value), ty, span })
    }

    pub fn unknown(ty: Type, span: Span) -> Term {
        Term::value(Operand { source: Source::Unknown, ty, span })
    }

    pub fn unknown_place(ty: Type, span: Span) -> Term {
        Term::unknown(ty, span).as_place()
    }

    pub fn list(items: impl IntoIterator<Item = Term>, span: Span) -> Term {
        Term {
            kind: Kind::List(items.into_iter().map(|item| (None, item)).collect()),
            ..Term::unknown(Type::UNKNOWN, span)
        }
    }

    pub fn ty(&self) -> Type {
        self.operand.ty
    }

    pub fn span(&self) -> Span {
        self.operand.span
    }

    pub fn in_memory(&self) -> bool {
        !matches!(self.kind, Kind::Value | Kind::List(_))
    }

    pub fn is_lvalue(&self) -> bool {
        matches!(self.kind, Kind::Place | Kind::Forwardable)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Value) && self.operand.source == Source::Int(0)
    }

    pub fn at(&self, span: Span) -> Term {
        Term { operand: Operand { span, ..self.operand }, ..self.clone() }
    }

    pub fn with_type(&self, ty: Type) -> Term {
        Term { operand: self.operand.with_type(ty), ..self.clone() }
    }

    pub fn as_place(&self) -> Term {
        Term { kind: Kind::Place, ..self.clone() }
    }

    /// What overload resolution needs of it.
    pub fn shape(&self) -> Argument {
        Argument { ty: self.ty(), lvalue: self.is_lvalue(), null: self.is_null(), list: self.is_list() }
    }
}

/// [`Term::volatile`] for something that is declared with this type.
pub(crate) fn volatility(ty: &TypeExpr) -> u8 {
    match ty {
        TypeExpr::Volatile(inner) => 1 | volatility(inner),
        TypeExpr::Pointer(inner) => volatility(inner) << 1,
        TypeExpr::Const(inner)
        | TypeExpr::Reference(inner)
        | TypeExpr::RvalueReference(inner)
        | TypeExpr::Array(inner, _) => volatility(inner),
        _ => 0,
    }
}
