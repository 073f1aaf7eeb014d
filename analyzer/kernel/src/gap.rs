//! The parts of a kernel that its runs did not see.

use cuda_lint_preprocess::{Span, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The steps were spent before the kernel's end.
    Steps,
    /// The launch is invalid, so no thread runs.
    InvalidLaunch,
    /// The runs end at a jump that cannot be followed.
    Jump,
    Unparsed,
    /// No thread of any run took one side of this test.
    UntakenBranch,
    /// The callee has no body that we can read.
    UnseenCallee(Symbol),
    /// It is one of several functions, or is called through a pointer.
    UnknownCallee(Symbol),
    /// The call is recursive, or nested too deep.
    DeepCall(Symbol),
}

/// One run's.
#[derive(Default)]
pub(crate) struct Gaps {
    pub sure: Vec<Gap>,
    /// Calls that get no memory but may hold a barrier, and so matter only beside shared memory.
    pub possible_barriers: Vec<Gap>,
}

/// A loop meets the same gap in each round.
pub(crate) fn add(gaps: &mut Vec<Gap>, gap: Gap) {
    if !gaps.iter().rev().any(|known| *known == gap) {
        gaps.push(gap);
    }
}
