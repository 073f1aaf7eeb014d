//! What a simulation finds. Each fault carries its witness.

use cuda_lint_preprocess::{Span, Symbol};

/// A thread or block, by its coordinates.
pub type Coordinates = [i64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    Atomic,
}

/// One thread's use of memory.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub thread: Coordinates,
    pub action: Action,
    pub span: Span,
    /// The call in the kernel's own body that leads to it.
    pub call: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Race {
    /// Where the shared variable is declared.
    pub declared: Span,
    /// Such as `tile[3][0]`.
    pub element: String,
    pub earlier: Use,
    pub later: Use,
    pub kind: RaceKind,
    /// One of the indices depends on data, so `element` is one of those that it can be.
    pub by_data: bool,
    pub assumed: Assumed,
}

/// The values of ours on which a fault rests.
#[derive(Clone, Debug, Default)]
pub struct Assumed {
    /// It rests on the host's picks too.
    pub launch_picks: bool,
    /// For the kernel's arguments that the host knows nothing of.
    pub arguments: Vec<crate::Pick>,
    pub block: Option<Coordinates>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceKind {
    /// The threads are in different warps.
    AcrossWarps,
    /// Both threads store different values in one statement.
    SameStatement,
    /// One warp, whose compiler may keep the element in a register.
    Cached,
    /// One warp, which is right only if it runs in lock step.
    LockStep,
    /// Two of CUB's block collectives on one storage.
    Collective,
    /// One of the threads skips this barrier.
    SkippedBarrier { barrier: Span, absent: Coordinates },
    /// The earlier access never happens, because its thread skips it and this barrier.
    SkippedWrite { barrier: Span },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// An allocation of the host's.
    Buffer,
    /// An array of fixed size.
    Array,
    DynamicShared,
}

#[derive(Clone, Debug)]
pub struct Overrun {
    pub storage: Storage,
    pub name: Symbol,
    /// The allocation or declaration.
    pub origin: Option<Span>,
    pub by: Use,
    pub block: Coordinates,
    /// In bytes. None if the index is not known, which only an empty object can prove wrong.
    pub offset: Option<i64>,
    pub width: i64,
    pub size: i64,
    /// The numbers are those for one value of a size that is not known.
    pub example: bool,
}

/// The grid ends before the data does.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub axis: usize,
    pub covered: i64,
    pub needed: i64,
    /// The guard or the store that shows how many are needed.
    pub evidence: Span,
    pub guarded: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum MaskFault {
    Width(i64),
    /// The thread makes the call, but its mask leaves it out.
    LeftOut {
        thread: Coordinates,
        mask: u32,
    },
    /// The mask names the thread, which does not make the call.
    Absent {
        thread: Coordinates,
        mask: u32,
    },
}

#[derive(Clone, Debug)]
pub enum Fault {
    Race(Race),
    Overrun(Overrun),
    Shortfall(Shortfall),
    WarpMask {
        call: Span,
        name: Symbol,
        fault: MaskFault,
    },
    IndexOverflow {
        access: Span,
        product: Span,
        /// The block in which the product was seen not to fit.
        block: Option<Coordinates>,
        /// The kernel shows no 64-bit size, so it is a fault only if this allocation has one.
        unless_narrow: Option<Span>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub faults: Vec<crate::Found>,
    /// The bytes of the fixed shared variables that the kernel was seen to use.
    pub static_shared_bytes: i64,
    /// A step is an instruction, or an operation on 128 threads.
    pub steps: u64,
    /// A limit kept some of the kernel's code from running.
    pub cut_short: bool,
    pub gaps: Vec<crate::Gap>,
}
