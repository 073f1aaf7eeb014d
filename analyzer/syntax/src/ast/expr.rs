//! Expressions.

use super::{Function, Path, Segment, Stmt, TypeExpr};
use cuda_lint_preprocess::{Span, Symbol};
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Covers the parentheses around the expression too.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Also a character literal, with `bytes` 1.
    Int {
        value: u64,
        bytes: u8,
        signed: bool,
    },
    Float {
        value: f64,
        bytes: u8,
    },
    Bool(bool),
    /// Adjacent literals joined, without quotes; escapes stay as written.
    Str(Symbol),
    /// `nullptr` and `NULL`.
    Null,
    This,
    Name(Path),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `a = b`, or with an operator `a += b`.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Index(Box<Expr>, Box<Expr>),
    /// `base.name` or `base->name`; `qualifier` is the `Base` of `x.Base::name`.
    Member {
        base: Box<Expr>,
        arrow: bool,
        name: Segment,
        qualifier: Option<Box<Path>>,
    },
    /// Also `Name(args)` where the name turns out to be a type.
    Call(Box<Expr>, Vec<Expr>),
    /// `kernel<<<config>>>(args)`
    Launch {
        kernel: Box<Expr>,
        config: Vec<Expr>,
        args: Vec<Expr>,
    },
    /// C casts, the four named casts, and `int(x)` with a built-in type.
    Cast(Box<TypeExpr>, Box<Expr>),
    /// `T{args}`, `(T){args}`, and `int()`.
    Construct(Box<TypeExpr>, Vec<Expr>),
    /// `{a, b}`. A long list of plain literals is `Unknown` instead.
    List(Vec<Expr>),
    /// `.name = value` in a list.
    Designated(Symbol, Box<Expr>),
    /// `sizeof(name)` with a bare, possibly qualified name is `SizeofExpr`, though it may name a type.
    SizeofType(Box<TypeExpr>),
    SizeofExpr(Box<Expr>),
    /// `sizeof...(name)`
    SizeofPack(Symbol),
    New(Box<New>),
    Delete {
        array: bool,
        operand: Box<Expr>,
    },
    Lambda(Box<Lambda>),
    Throw(Option<Box<Expr>>),
    /// `pattern...` in an argument list.
    Expansion(Box<Expr>),
    /// GNU `({ … })`, whose value is that of its last statement.
    Statements(Box<Stmt>),
    /// Not understood. It may read, change or leak the operands.
    Unknown(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct New {
    pub placement: Vec<Expr>,
    /// The element type, for an array.
    pub ty: TypeExpr,
    pub count: Option<Expr>,
    /// None if there are no parentheses or braces.
    pub args: Option<Vec<Expr>>,
}

#[derive(Clone, Debug)]
pub struct Lambda {
    /// `[=]`; with `[&]` or no default it is false.
    pub copies_by_default: bool,
    /// `[*this]`
    pub copies_this: bool,
    pub captures: Vec<Capture>,
    /// Named `operator()`.
    pub function: Function,
}

/// A named capture; `this` is left out.
#[derive(Clone, Debug)]
pub struct Capture {
    pub name: Symbol,
    pub by_reference: bool,
    pub init: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Plus,
    Neg,
    Not,
    BitNot,
    Deref,
    AddressOf,
    PreInc,
    PreDec,
    PostInc,
    PostDec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Comma,
}

impl BinaryOp {
    /// The name of the function that overloads it.
    pub fn function(self) -> Symbol {
        self.functions()[0]
    }

    /// Likewise for its compound assignment.
    pub fn assigning_function(self) -> Symbol {
        self.functions()[1]
    }

    fn functions(self) -> [Symbol; 2] {
        static NAMES: [OnceLock<[Symbol; 2]>; BinaryOp::Comma as usize + 1] = [const { OnceLock::new() }; _];
        *NAMES[self as usize]
            .get_or_init(|| ["", "="].map(|suffix| format!("operator{}{suffix}", self.spelling()).into()))
    }

    pub fn spelling(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitOr => "|",
            BinaryOp::BitXor => "^",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::Comma => ",",
        }
    }
}
