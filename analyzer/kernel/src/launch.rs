//! What the host knows of a launch.

use cuda_lint_ir::{CallableId, FunctionId};
use cuda_lint_preprocess::{Span, Symbol};

#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: FunctionId,
    /// Without its arguments, which can fill many lines and are not at fault. None for a kernel that is analysed on its own.
    pub span: Option<Span>,
    pub grid: [Option<Number>; 3],
    pub block: [Option<Number>; 3],
    pub shared_bytes: Option<Number>,
    /// One for each of the kernel's `params`.
    pub args: Vec<Input>,
    /// The values behind its guessed numbers.
    pub picks: Vec<Pick>,
    /// The sizes of the grid and of the block along x are made from the same inputs.
    pub grid_follows_block: bool,
    /// The allocations of its buffers that were made by a function which multiplies sizes in 64 bits.
    pub wide_allocations: Vec<Span>,
    /// It may run on an AMD GPU, whose limits differ and whose warps have 32 or 64 lanes.
    pub is_hip: bool,
}

impl Launch {
    /// Of a kernel that is analysed on its own.
    pub fn unknown(kernel: FunctionId, parameters: usize) -> Launch {
        Launch {
            kernel,
            span: None,
            grid: [None; 3],
            block: [None; 3],
            shared_bytes: None,
            args: vec![Input::Unknown; parameters],
            picks: Vec::new(),
            grid_follows_block: false,
            wide_allocations: Vec::new(),
            is_hip: false,
        }
    }
}

/// A value that was chosen for an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Empty if no variable holds it.
    pub name: Symbol,
    pub value: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub value: i64,
    /// It depends on something unknown, for which the host picked a value that the path allows. All
    /// numbers of a launch use the same picks, so `n` and `(n + 255) / 256` agree.
    pub guessed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Unknown,
    Int(Number),
    Null,
    Pointer(Buffer),
    /// The known scalar parts of a struct, by byte offset.
    Record(Vec<(u64, Input)>),
    /// A function, or a lambda with the values of what it captured, in the order of [`cuda_lint_ir::Op::Closure`].
    Callable(CallableId, Vec<Input>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    /// Equal for pointers into one allocation.
    pub id: usize,
    /// In bytes, from the start of the allocation.
    pub offset: Option<Number>,
    pub size: Option<Number>,
    pub allocated: Option<Span>,
}
