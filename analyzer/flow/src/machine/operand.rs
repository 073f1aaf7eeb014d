//! The results of expressions.

use crate::value::Value;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Argument, Type};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Operand {
    /// Never a reference.
    pub ty: Type,
    /// For anything in memory, its address.
    pub value: Value,
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Value,
    Place,
    /// A place that may be moved from.
    Expiring,
    /// An object that was made for this expression, and may become the one that it initialises.
    Temporary,
    /// A braced list, with its designators.
    List(Rc<Vec<(Option<Symbol>, Operand)>>),
}

impl Kind {
    pub fn list(items: Vec<Operand>) -> Kind {
        Kind::List(Rc::new(items.into_iter().map(|item| (None, item)).collect()))
    }
}

impl Operand {
    pub fn value(ty: Type, value: Value, span: Span) -> Operand {
        Operand { ty, value, kind: Kind::Value, span }
    }

    pub fn place(ty: Type, address: Value, span: Span) -> Operand {
        Operand { ty, value: address, kind: Kind::Place, span }
    }

    pub fn unknown(span: Span) -> Operand {
        Operand::value(Type::UNKNOWN, Value::Unknown, span)
    }

    pub fn in_memory(&self) -> bool {
        matches!(self.kind, Kind::Place | Kind::Expiring | Kind::Temporary)
    }

    pub fn at(&self, span: Span) -> Operand {
        Operand { span, ..self.clone() }
    }

    pub fn as_place(&self) -> Operand {
        Operand { kind: Kind::Place, ..self.clone() }
    }

    pub fn shape(&self) -> Argument {
        Argument {
            ty: self.ty,
            lvalue: matches!(self.kind, Kind::Place),
            null: matches!(self.kind, Kind::Value) && self.value.is_null(),
            list: matches!(self.kind, Kind::List(_)),
        }
    }
}
