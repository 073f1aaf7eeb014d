//! What the runs of host functions did not see.

use crate::path::Path;
use crate::run::Passed;
use cuda_lint_ir::FunctionId;
use cuda_lint_preprocess::{Span, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// The function that it lies in.
    pub function: FunctionId,
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// After so many steps, callees got their summaries only.
    Steps,
    /// It took too many steps to learn what this launch reads and writes.
    Footprint(Symbol),
    /// The file has made all the class instances that it may.
    Instances,
    /// CUDA's memory goes to a function that has no body that we can read.
    UnseenCallee(Symbol),
    /// It goes to one of several functions, or through a pointer to one.
    UnknownCallee(Symbol),
    /// The kernel of this launch is not found.
    UnseenKernel(Symbol),
}

pub(crate) fn has_cuda_memory(path: &Path, arg: &Passed) -> bool {
    let is_cuda = |value| path.targets(value).iter().any(|target| path.object(target.object).space.is_cuda());
    path.unit.is_pointer(arg.ty) && is_cuda(&arg.peek(path))
}
