//! Statements.

use super::{Expr, Item, Variable};
use cuda_lint_preprocess::{Span, Symbol};

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Includes the closing `;` or `}`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    Expr(Expr),
    /// Variables, and local types, aliases and `using`s, in the order written.
    Declare(Vec<Item>),
    /// `auto [a, b] = …`, where the variable is unnamed.
    Destructure(Box<Variable>, Vec<Symbol>),
    /// A condition that declares a variable is an `init` that declares it and a condition that names it.
    If {
        init: Vec<Stmt>,
        condition: Expr,
        constexpr: bool,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    /// Also `while`. `declare` runs before each test, for a condition that declares a variable.
    For {
        init: Option<Box<Stmt>>,
        declare: Option<Box<Stmt>>,
        condition: Option<Expr>,
        step: Option<Box<Expr>>,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    /// `bindings` holds the names of `for (auto [a, b] : range)`.
    RangeFor {
        variable: Box<Variable>,
        bindings: Vec<Symbol>,
        range: Expr,
        body: Box<Stmt>,
    },
    /// The body is a block in which each `Case` is a statement of its own, before those it labels.
    Switch {
        init: Vec<Stmt>,
        value: Expr,
        body: Box<Stmt>,
    },
    /// `case value:`, or `default:`.
    Case(Option<Expr>),
    /// A statement of its own, before the one it labels.
    Label(Symbol),
    Goto(Symbol),
    Break,
    Continue,
    Return(Option<Expr>),
    Try {
        body: Box<Stmt>,
        handlers: Vec<Stmt>,
    },
    Asm {
        text: Symbol,
        outputs: Vec<Expr>,
        inputs: Vec<Expr>,
    },
    /// Code with unknown effects: the use of a macro that nothing defines, or a conditional branch
    /// that was left out on a guess. Holds the identifiers in it.
    Opaque(Vec<Symbol>),
    Empty,
}
