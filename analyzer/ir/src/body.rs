//! A function as blocks of flat instructions.
//!
//! Blocks are in source order and every loop is a contiguous run of them, so the only edges that go backwards lead to
//! a loop's header. Running the lowest waiting block first therefore brings paths together wherever they can meet.
//!
//! Scalars pass through registers. Classes and arrays stay in memory, and an operand of such a type is its address.
//! A register is written before each use and never outlives its statement, so all paths can share one set.

use crate::program::{CallableId, FunctionId};
use cuda_lint_models::Model;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Arg, Callable, Global, Type};
use cuda_lint_syntax::ast::BinaryOp;
use std::rc::Rc;

pub type BlockId = usize;
pub type LocalIndex = usize;
pub type Register = usize;

#[derive(Debug)]
pub struct Body<'p> {
    /// Starts at the first.
    pub blocks: Vec<Block<'p>>,
    /// The first `parameters` take a call's arguments, with a pack spread out.
    pub locals: Vec<Local>,
    pub parameters: usize,
    /// The alias of the object that a method is called on.
    pub this: Option<LocalIndex>,
    /// A lambda's aliases for what its [`Op::Closure`] captured, in that order.
    pub captures: Vec<LocalIndex>,
    /// A reference is returned as an address.
    pub result: Type,
    /// Where a class is returned: it exists from the start, and passes to the caller.
    pub result_object: Option<LocalIndex>,
    pub registers: usize,
    /// The calls that a macro repeats in the message of a check that we cannot see. They are made only on failure,
    /// and so have no instruction.
    pub repeats_on_failure: Vec<(Symbol, Span)>,
}

#[derive(Debug)]
pub struct Local {
    /// Empty for those that lowering makes.
    pub name: Symbol,
    pub span: Span,
    /// Never a reference.
    pub ty: Type,
    pub storage: Storage,
    /// Nothing changes it once it is made.
    pub is_constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Has memory of its own, until [`Op::End`] or the function's return. A parameter starts with its argument.
    Own,
    /// Names memory that lies elsewhere. A parameter's argument is the address.
    Alias,
    /// A class taken by value: an alias of the copy that the caller makes and destroys.
    CallersCopy,
    /// A lambda's copy of a variable, which outlives the function.
    Captured,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub source: Source,
    /// For a place, the type of what lies there.
    pub ty: Type,
    /// The expression that it comes from.
    pub span: Span,
}

/// An operand that is used as an address.
pub type Place = Operand;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Register(Register),
    /// A local's address.
    Local(LocalIndex),
    /// Also a null pointer.
    Int(i64),
    Float(f64),
    /// A value that lowering could not follow.
    Unknown,
}

#[derive(Debug)]
pub struct Block<'p> {
    pub instrs: Vec<Instr<'p>>,
    pub exit: Exit,
    /// The loop of which this is the header.
    pub header_of: Option<Loop>,
}

#[derive(Debug, Default)]
pub struct Loop {
    /// The first block after the test of a `for` or `while`; with no test at the top, the header.
    pub body: BlockId,
    /// The first block after it.
    pub end: BlockId,
    /// Locals from outside the loop that it assigns by name.
    pub assigned: Vec<LocalIndex>,
    /// Those of them that it only changes with `++` and `+=`.
    pub rising: Vec<LocalIndex>,
}

#[derive(Debug)]
pub struct Instr<'p> {
    pub op: Op<'p>,
    /// Receives the result. An instruction that has none leaves it alone.
    pub dest: Register,
    /// The result's type; for an address, the type of what lies there.
    pub ty: Type,
    pub span: Span,
    /// It is the last of a statement that is not part of an expression, so no register is in use after it.
    pub ends_statement: bool,
}

#[derive(Debug)]
pub enum Op<'p> {
    /// A pointer to a literal.
    String(Symbol),
    SizeOf(Type),
    /// A constant that was worked out from sizes, in a way that is not spelt out.
    Derived(i64),
    /// The value of a name that nothing in sight declares.
    Undeclared(Symbol),
    /// A template's value parameter that is not bound.
    Symbolic(Symbol),
    /// One of the device's own numbers, along an axis.
    Builtin(Builtin, usize),
    /// The address of a global, a static or a `__shared__` variable.
    Global(Global<'p>),
    Function(CallableId),
    /// A lambda, with the address of each thing that it captures.
    Closure(CallableId, Box<[Place]>),

    /// Gives a local its memory, with this many bytes if its type does not say.
    Begin(LocalIndex, Option<Operand>),
    /// Points a local at existing memory. If it is [`Storage::Own`], it takes that memory over.
    Bind(LocalIndex, Place),
    /// Takes a local's memory away. Its destructor has run.
    End(LocalIndex),
    /// On the host: whether a static local is still to be initialised.
    IsFirstUse(Place),
    /// Host memory for `new`: this many bytes, for the elements that the result points to.
    New {
        bytes: Operand,
        is_array: bool,
    },
    Delete {
        pointer: Operand,
        is_array: bool,
    },

    /// The address of a member, base or element at a fixed distance. `is_exact` unless the layout is a stand-in.
    Part {
        whole: Place,
        offset: u64,
        is_exact: bool,
    },
    /// The address of a member that nothing in sight declares.
    UnseenMember(Place, Symbol),
    /// An array as a pointer to its first element.
    Decay(Place),
    /// A written `&`. `is_element` unless it names a variable or a member.
    AddressOf {
        place: Place,
        is_element: bool,
    },
    /// `pointer + count`, or `-`, in elements. `length` is that of an array that is subscripted directly.
    Offset {
        pointer: Operand,
        count: Operand,
        subtracts: bool,
        length: Option<u64>,
    },

    Load {
        place: Place,
        is_volatile: bool,
    },
    /// `update` is the operator of a compound assignment.
    Store {
        place: Place,
        value: Operand,
        update: Option<BinaryOp>,
        is_volatile: bool,
    },
    Copy {
        to: Place,
        from: Place,
        kind: CopyKind,
    },
    Zero(Place),
    /// The place gets a value that lowering could not follow.
    Forget(Place),
    /// Code that is not followed gets the argument, and may do anything through the pointers in it.
    Escape(Argument),

    /// On numbers; also the comparison and the difference of pointers.
    Binary(Binary),
    /// From one scalar type to another. A pointer to a class moves to or from its base.
    Cast(Operand),

    Call(Box<Call<'p>>),
    Launch(Box<Launch>),
    Asm {
        code: Box<[crate::assembly::Instruction]>,
        outputs: Box<[Place]>,
        inputs: Box<[Operand]>,
    },
    /// A statement that cannot be read: a macro that nothing defines, or a branch left out on a guess.
    Unparsed {
        names: &'p [Symbol],
        places: Box<[Place]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    ThreadIndex,
    BlockIndex,
    BlockSize,
    GridSize,
    WarpSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyKind {
    Bytes,
    /// The source ends here, with no destructor: the object has moved house.
    Elided,
    /// The compiler's own copy of a member, in a class whose destructor may free it.
    Shallow,
}

#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub op: BinaryOp,
    pub left: Operand,
    pub right: Operand,
    /// The type that the usual conversions bring both sides to.
    pub common: Type,
}

#[derive(Debug)]
pub struct Call<'p> {
    pub callee: Callee<'p>,
    /// The object of a method.
    pub this: Option<Place>,
    /// For a [`Callee::Function`], [`Callee::Closure`] or [`Callee::Virtual`] they are converted, defaults included,
    /// and each is what its parameter's [`Storage`] expects. For the others they are as written.
    pub args: Vec<Argument>,
    /// It is a statement of its own, so nothing uses its result or casts that to `void`.
    pub is_discarded: bool,
}

#[derive(Debug)]
pub enum Callee<'p> {
    Function(FunctionId),
    /// The value holds the captures.
    Closure(FunctionId, Operand),
    /// The function as the static type has it; see [`crate::Program::overrider`].
    Virtual(FunctionId),
    /// A pointer to a function, or a lambda whose type was lost; see [`crate::Program::adapter`].
    Value(Operand),
    Model(Modelled<'p>),
    Unseen(Unseen<'p>),
}

#[derive(Clone, Debug)]
pub struct Modelled<'p> {
    pub model: &'p Model,
    pub name: Symbol,
    pub name_span: Span,
    pub template_args: Option<Rc<[Arg<'p>]>>,
}

#[derive(Debug)]
pub struct Unseen<'p> {
    pub name: Symbol,
    pub kind: UnseenKind<'p>,
    pub template_args: Option<Rc<[Arg<'p>]>>,
    /// It belongs to the C++ library, which knows nothing of GPUs, and is given nothing to call.
    pub is_standard: bool,
    /// Its name is plain and nothing declares it, so it may be a macro, which can `return`.
    pub may_be_macro: bool,
}

#[derive(Debug)]
pub enum UnseenKind<'p> {
    /// Declared in a missing header; or a macro from one.
    Function,
    Method,
    /// Of a type that nothing in sight declares. The result is the object.
    Constructor,
    Operator,
    /// One of the project's own, but we cannot tell which. Empty if its declaration did not parse.
    OneOf(Rc<[Callable<'p>]>),
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub operand: Operand,
    pub passing: Passing,
    /// The variable or member that was read for the value, under any casts.
    pub origin: Option<Place>,
    /// The call leaves it out, and the callee's declaration gives it.
    pub is_default: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Value,
    /// The operand is a place, which the callee may take by reference.
    Place,
    /// A place that may be moved from.
    Expiring,
}

#[derive(Debug)]
pub struct Launch {
    pub kernel: Kernel,
    pub name: Symbol,
    pub grid: [Operand; 3],
    pub block: [Operand; 3],
    pub shared_bytes: Operand,
    pub stream: Operand,
    pub args: LaunchArguments,
    /// It is a call that returns a status, unlike `<<<…>>>`.
    pub has_status: bool,
    /// The name of that call, if it is a statement of its own.
    pub discarded: Option<Symbol>,
    /// How many of the grid, the block, the shared size and the stream are written.
    pub written: usize,
    /// From the kernel's name to the `>>>`, or a call up to its last size or stream: without the kernel's arguments.
    pub head: Span,
}

#[derive(Debug)]
pub enum Kernel {
    Function(FunctionId),
    /// See [`crate::Program::kernel`].
    Value(Operand),
}

#[derive(Debug)]
pub enum LaunchArguments {
    /// Scalars by value, and classes as copies.
    Listed(Vec<Argument>),
    /// A pointer to an array of their addresses.
    Table(Operand),
}

#[derive(Debug)]
pub enum Exit {
    Jump(BlockId),
    /// `test` is a comparison. A plain condition is compared with 0.
    Branch {
        test: Binary,
        span: Span,
        then: BlockId,
        otherwise: BlockId,
    },
    Switch {
        value: Operand,
        cases: Vec<(Operand, BlockId)>,
        default: BlockId,
    },
    /// The next statement may throw instead of running.
    MayThrow {
        next: BlockId,
        handler: BlockId,
    },
    /// Destructors have run, and the memory of the locals ends here.
    Return(Option<Operand>, Span),
    /// The path ends, and the function does not return.
    Stop(Stop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// An assertion has failed. Such a block has no instructions.
    Assertion,
    /// An exception leaves the function, or a handler is over. What follows an error is not looked at.
    Exception,
    /// A jump that cannot be represented, such as one backwards into a loop.
    Lost,
}

impl<'p> Block<'p> {
    /// The instruction before a position that gives an operand its value, and where it is.
    pub fn maker(&self, operand: &Operand, before: usize) -> Option<(usize, &Instr<'p>)> {
        let gives = |instr: &Instr| operand.source == Source::Register(instr.dest) && instr.ty != Type::VOID;
        self.instrs[..before].iter().enumerate().rfind(|(_, instr)| gives(instr))
    }
}

impl Exit {
    pub fn targets(&self) -> smallvec::SmallVec<[BlockId; 2]> {
        match self {
            Exit::Jump(to) => [*to].into_iter().collect(),
            Exit::Branch { then: a, otherwise: b, .. } | Exit::MayThrow { next: a, handler: b } => [*a, *b].into(),
            Exit::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Exit::Return(..) | Exit::Stop(_) => Default::default(),
        }
    }

    pub(crate) fn retarget(&mut self, change: impl FnMut(&mut BlockId)) {
        match self {
            Exit::Jump(to) => [to].into_iter().for_each(change),
            Exit::Branch { then: a, otherwise: b, .. } | Exit::MayThrow { next: a, handler: b } => {
                [a, b].into_iter().for_each(change)
            }
            Exit::Switch { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(change)
            }
            Exit::Return(..) | Exit::Stop(_) => {}
        }
    }
}

impl Op<'_> {
    pub fn each_operand(&self, visit: &mut dyn FnMut(&Operand)) {
        let mut all = |operands: &mut dyn Iterator<Item = &Operand>| operands.for_each(&mut *visit);
        match self {
            Op::Closure(_, places) | Op::Unparsed { places, .. } => all(&mut places.iter()),
            Op::Begin(_, bytes) => all(&mut bytes.iter()),
            Op::Bind(_, one)
            | Op::IsFirstUse(one)
            | Op::New { bytes: one, .. }
            | Op::Delete { pointer: one, .. }
            | Op::Part { whole: one, .. }
            | Op::UnseenMember(one, _)
            | Op::Decay(one)
            | Op::AddressOf { place: one, .. }
            | Op::Load { place: one, .. }
            | Op::Zero(one)
            | Op::Forget(one)
            | Op::Escape(Argument { operand: one, .. })
            | Op::Cast(one) => visit(one),
            Op::Offset { pointer: a, count: b, .. }
            | Op::Store { place: a, value: b, .. }
            | Op::Copy { to: a, from: b, .. }
            | Op::Binary(Binary { left: a, right: b, .. }) => all(&mut [a, b].into_iter()),
            Op::Asm { outputs, inputs, .. } => all(&mut outputs.iter().chain(inputs)),
            Op::Call(call) => {
                let callee = if let Callee::Closure(_, value) | Callee::Value(value) = &call.callee {
                    Some(value)
                } else {
                    None
                };
                all(&mut call.args.iter().map(|arg| &arg.operand).chain(&call.this).chain(callee))
            }
            Op::Launch(launch) => {
                let kernel = if let Kernel::Value(kernel) = &launch.kernel { Some(kernel) } else { None };
                all(&mut launch
                    .grid
                    .iter()
                    .chain(&launch.block)
                    .chain([&launch.shared_bytes, &launch.stream])
                    .chain(kernel));
                match &launch.args {
                    LaunchArguments::Listed(args) => all(&mut args.iter().map(|arg| &arg.operand)),
                    LaunchArguments::Table(table) => visit(table),
                }
            }
            Op::String(_)
            | Op::SizeOf(_)
            | Op::Derived(_)
            | Op::Undeclared(_)
            | Op::Symbolic(_)
            | Op::Builtin(..)
            | Op::Global(_)
            | Op::Function(_)
            | Op::End(_) => {}
        }
    }
}

impl Operand {
    pub fn as_int(&self) -> Option<i64> {
        if let Source::Int(value) = self.source { Some(value) } else { None }
    }

    pub fn with_type(self, ty: Type) -> Operand {
        Operand { ty, ..self }
    }
}

impl Argument {
    pub fn value(operand: Operand) -> Argument {
        Argument { operand, passing: Passing::Value, origin: None, is_default: false }
    }

    pub fn place(operand: Place) -> Argument {
        Argument { operand, passing: Passing::Place, origin: None, is_default: false }
    }

    pub fn is_place(&self) -> bool {
        self.passing != Passing::Value
    }
}

impl<'p> Body<'p> {
    pub fn instrs(&self) -> impl Iterator<Item = &Instr<'p>> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    /// For each block, the latest one that every path to it goes through.
    pub fn dominators(&self) -> Vec<BlockId> {
        let mut found: Vec<Option<BlockId>> = vec![None; self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for target in block.exit.targets().into_iter().filter(|target| *target > id) {
                let (mut a, mut b) = (id, found[target].unwrap_or(id));
                while a != b {
                    (a, b) = (a.min(b), found[a.max(b)].unwrap_or(0));
                }
                found[target] = Some(a);
            }
        }
        found.into_iter().map(|it| it.unwrap_or(0)).collect()
    }

    /// Whether the block starts an arm of an `if`, which the code before it may jump over.
    pub fn is_arm(&self, block: BlockId) -> bool {
        block > 0
            && matches!(self.blocks[block - 1].exit, Exit::Branch { then, otherwise, .. } if then.min(otherwise) == block)
    }

    /// Whether a branch to this block is the failure of an assertion.
    pub fn fails_assertion(&self, block: BlockId) -> bool {
        matches!(self.blocks[block].exit, Exit::Stop(Stop::Assertion))
    }
}

pub fn is_comparison(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge)
}
