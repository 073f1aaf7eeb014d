//! The intermediate form: a function as a graph of blocks.
//!
//! Blocks are in source order and every loop is a contiguous run of them, so the only edges that
//! go backwards lead to a loop's header. Running the lowest waiting block first therefore brings
//! paths together wherever they can meet. Expressions stay trees, since their types depend on the call.

use crate::scope::Scope;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_syntax::ast::{Expr, Initializer, Variable};

pub type BlockId = usize;

#[derive(Debug)]
pub struct Cfg<'p> {
    /// Tells this body's locals from those of the functions around a lambda.
    pub id: usize,
    /// Starts at the first.
    pub blocks: Vec<Block<'p>>,
    /// The parameters come first.
    pub locals: Vec<Local<'p>>,
    pub initializers: &'p [Initializer],
    /// Sees the parameters.
    pub entry_scope: Scope,
}

impl Cfg<'_> {
    /// A local and all that outlive it, last declared first.
    pub fn alive(&self, last: Option<usize>) -> impl Iterator<Item = usize> {
        alive(&self.locals, last)
    }
}

pub(crate) fn alive(locals: &[Local], last: Option<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(last, |slot| locals[*slot].outer)
}

#[derive(Debug)]
pub struct Local<'p> {
    /// Empty for those that lowering makes.
    pub name: Symbol,
    pub span: Span,
    pub variable: Option<&'p Variable>,
    /// The last one that was alive when it was declared.
    pub(crate) outer: Option<usize>,
}

#[derive(Debug)]
pub struct Block<'p> {
    pub instrs: Vec<Instr<'p>>,
    pub exit: Exit<'p>,
    /// The loop of which this is the header.
    pub header_of: Option<Loop>,
}

#[derive(Debug)]
pub struct Loop {
    /// The first block after it.
    pub end: BlockId,
    /// Locals from outside the loop that it assigns by name.
    pub assigned: Vec<usize>,
    /// Those of them that it only changes with `++` and `+=`.
    pub rising: Vec<usize>,
    /// The names that it calls, or None if it launches, allocates, or calls something with no name.
    pub callees: Option<Vec<Symbol>>,
}

#[derive(Debug)]
pub struct Instr<'p> {
    pub op: Op<'p>,
    pub scope: Scope,
    pub span: Span,
}

#[derive(Debug)]
pub enum Op<'p> {
    Eval(&'p Expr),
    /// Creates a local and runs its initialiser.
    Declare(usize, &'p Variable),
    /// Ends a local's life.
    Destroy(usize),
    /// Makes a local a name for the nth part of another.
    Bind {
        slot: usize,
        whole: usize,
        index: usize,
    },
    /// Starts a range `for`; the three slots from `cursor` are the interpreter's to use.
    BeginRange {
        cursor: usize,
        range: &'p Expr,
    },
    /// Creates the loop's variable from the next element, and moves on.
    NextElement {
        cursor: usize,
        slot: usize,
        variable: &'p Variable,
    },
    Asm {
        text: Symbol,
        outputs: &'p [Expr],
        inputs: &'p [Expr],
    },
    /// Unknown effects on whatever these identifiers name.
    Opaque(&'p [Symbol]),
}

#[derive(Debug)]
pub enum Exit<'p> {
    Jump(BlockId),
    Branch {
        condition: &'p Expr,
        scope: Scope,
        then: BlockId,
        otherwise: BlockId,
    },
    Switch {
        value: &'p Expr,
        scope: Scope,
        cases: Vec<(&'p Expr, BlockId)>,
        default: BlockId,
    },
    /// Tests whether a range `for` has another element.
    HasNext {
        cursor: usize,
        then: BlockId,
        otherwise: BlockId,
    },
    /// `live` starts the locals to destroy once the value is made; see [`Cfg::alive`].
    Return {
        value: Option<&'p Expr>,
        scope: Scope,
        span: Span,
        live: Option<usize>,
    },
    /// A jump that cannot be represented, such as one backwards into a loop.
    Lost,
}
