//! What the host knows of a launch.

use crate::Formulas;
use cuda_lint_ir::{CallableId, FunctionId};
use cuda_lint_numbers::{Sym, Values};
use cuda_lint_preprocess::{FileId, Span, Symbol};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Launch {
    pub kernel: FunctionId,
    /// Without its arguments, which can fill many lines and are not at fault. None for a kernel that is analysed on its own.
    pub span: Option<Span>,
    /// The body of the function that it stands in.
    pub launcher: Option<Span>,
    pub grid: [Option<Number>; 3],
    pub block: [Option<Number>; 3],
    pub shared_bytes: Option<Number>,
    /// One for each of the kernel's `params`.
    pub args: Vec<Input>,
    /// How its guessed numbers follow from the launcher's inputs, and the values that those have here.
    pub formulas: Rc<Formulas>,
    pub values: Values,
    /// It may run on an AMD GPU, whose limits differ and whose warps have 32 or 64 lanes.
    pub is_hip: bool,
    /// The unknowns of the host's run that the grid is made from.
    pub of_grid: Vec<Sym>,
    /// The members and globals that hold its shape's inputs and its buffers, each with the file that declares it.
    pub members: Vec<(Symbol, FileId)>,
    /// The host works out how many items the grid takes, as it does to pad a buffer or to do the rest itself.
    pub knows_its_end: bool,
}

impl Launch {
    /// Of a kernel that is analysed on its own.
    pub fn unknown(kernel: FunctionId, parameters: usize) -> Launch {
        Launch {
            kernel,
            span: None,
            launcher: None,
            grid: [None; 3],
            block: [None; 3],
            shared_bytes: None,
            args: vec![Input::Unknown; parameters],
            formulas: Rc::default(),
            values: Values::default(),
            is_hip: false,
            of_grid: Vec::new(),
            members: Vec::new(),
            knows_its_end: false,
        }
    }

    /// Visits the numbers that it has.
    pub fn each_number(&mut self, visit: &mut dyn FnMut(&mut Option<Number>)) {
        self.grid.iter_mut().chain(&mut self.block).chain([&mut self.shared_bytes]).for_each(&mut *visit);
        self.args.iter_mut().for_each(|arg| arg.each_number(visit));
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
    /// Its place among the launch's [`Formulas`].
    pub formula: Option<u16>,
}

impl Number {
    pub fn sure(value: i64) -> Number {
        Number { value, guessed: false, formula: None }
    }

    pub fn is_pick_of(&self, value: i64) -> bool {
        self.guessed && self.value == value
    }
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

impl Input {
    fn each_number(&mut self, visit: &mut dyn FnMut(&mut Option<Number>)) {
        match self {
            Input::Int(number) => {
                let mut number = Some(*number);
                visit(&mut number);
                *self = number.map_or(Input::Unknown, Input::Int);
            }
            Input::Pointer(buffer) => [&mut buffer.offset, &mut buffer.size].into_iter().for_each(visit),
            Input::Record(parts) => parts.iter_mut().for_each(|(_, part)| part.each_number(visit)),
            Input::Callable(_, captured) => captured.iter_mut().for_each(|value| value.each_number(visit)),
            Input::Unknown | Input::Null => {}
        }
    }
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
