//! Names and types as they are written.

use super::Expr;
use cuda_lint_preprocess::Symbol;

/// `a::b<T>::c`. Special names are spelled without blanks: `~Buffer`, `operator[]`, `operator=`,
/// `operatornew`. Every conversion operator is named `operator`, with its type as the result.
#[derive(Clone, Debug)]
pub struct Path {
    /// Starts with `::`.
    pub global: bool,
    /// Never empty.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Symbol,
    pub args: Option<Vec<TemplateArg>>,
}

impl Path {
    pub fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    /// The name, if it is unqualified and has no template arguments.
    pub fn simple(&self) -> Option<Symbol> {
        match self.segments.as_slice() {
            [Segment { name, args: None }] if !self.global => Some(*name),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum TemplateArg {
    /// Also a bare name, which may turn out to be a constant.
    Type(TypeExpr),
    Expr(Expr),
    /// `arg...`
    Expansion(Box<TemplateArg>),
}

#[derive(Clone, Debug)]
pub enum TypeExpr {
    Builtin(Builtin),
    /// Also `struct S`, `typename T::x`, and library names such as `size_t` and `uint8_t`.
    Named(Path),
    Auto,
    Decltype(Box<Expr>),
    Const(Box<TypeExpr>),
    Volatile(Box<TypeExpr>),
    Pointer(Box<TypeExpr>),
    Reference(Box<TypeExpr>),
    RvalueReference(Box<TypeExpr>),
    /// `T a[2][3]` is an array of 2 arrays of 3.
    Array(Box<TypeExpr>, Option<Box<Expr>>),
    /// A function type, with its result.
    Function(Box<TypeExpr>),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Void,
    Bool,
    /// Sized as on 64-bit Linux; plain `char` is signed.
    Int {
        bytes: u8,
        signed: bool,
    },
    Float {
        bytes: u8,
    },
}
