//! What a simulation finds. Each fault carries its witness.

use crate::code::StrideFlaw;
use cuda_lint_numbers::Inputs;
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
    /// Where the thread that skips a barrier has left the kernel, if it has.
    pub exit: Option<Span>,
    /// For an access in a helper of one statement, the call that gives it its index.
    pub accessors: [Option<Span>; 2],
    /// One of the indices depends on data, so `element` is one of those that it can be.
    pub by_data: bool,
    /// One of the two is an asynchronous copy.
    pub is_copy: bool,
    pub assumed: Assumed,
}

#[derive(Clone, Debug)]
pub struct GlobalRace {
    /// Empty if the pointer has no name.
    pub name: Symbol,
    /// None if data chooses it.
    pub element: Option<i64>,
    pub earlier: Use,
    pub later: Use,
    /// Of the two threads.
    pub blocks: [Coordinates; 2],
    pub kind: GlobalRaceKind,
    pub assumed: Assumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobalRaceKind {
    /// Both threads read the element and write it back.
    Update,
    /// Likewise at an index from data, which has at most this many values.
    Crowded(i64),
    /// One writes what the other uses.
    Exchange,
    /// The later access is an atomic that tells other blocks of the earlier, which another warp may yet have to make.
    Unpublished,
}

#[derive(Clone, Debug)]
pub struct CopyRace {
    pub declared: Span,
    pub name: Symbol,
    pub copy: Use,
    pub other: Use,
    pub kind: CopyRaceKind,
    pub assumed: Assumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyRaceKind {
    /// The copy's target is read before the copy is waited for.
    Unwaited,
    /// A bulk store's source is written before that is waited for.
    SourceReused,
    /// No proxy fence lies between a write and the barrier before the bulk store that reads it.
    Unfenced,
}

#[derive(Clone, Debug)]
pub struct UnsetRead {
    pub declared: Span,
    pub element: String,
    pub by: Use,
    /// The store to global memory that the value reaches.
    pub used: Span,
    pub block: Coordinates,
    pub assumed: Assumed,
}

#[derive(Clone, Debug)]
pub struct Misaligned {
    pub name: Symbol,
    pub by: Use,
    pub block: Coordinates,
    /// In bytes.
    pub offset: i64,
    pub alignment: i64,
    pub assumed: Assumed,
}

#[derive(Clone, Debug)]
pub struct Overflow {
    pub access: Span,
    pub product: Span,
    pub kind: OverflowKind,
    pub assumed: Assumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverflowKind {
    /// It was seen not to fit in this block.
    Wraps(Coordinates),
    /// The product is taken on in 64 bits.
    Widened,
    /// A factor was cut from 64 bits, and the same memory is also indexed in 64.
    Narrowed,
    /// Nothing bounds the factors, and nothing shows that more than 32 bits are expected.
    Unbounded,
    /// The global thread index is widened after it is made.
    Late,
    /// A 32-bit counter runs over the grid, up to a 64-bit bound.
    Counter,
}

/// A thread has a second round in a loop that strides by the grid, and that is right only for one.
#[derive(Clone, Debug)]
pub struct Stride {
    pub flaw: StrideFlaw,
    /// The loop's.
    pub test: Span,
    pub thread: Coordinates,
    pub block: Coordinates,
    pub assumed: Assumed,
}

/// A thread uses global memory, and only then waits for the grid before its own.
#[derive(Clone, Debug)]
pub struct EarlyAccess {
    pub name: Symbol,
    pub by: Use,
    pub wait: Span,
}

/// The values of ours on which a fault rests.
#[derive(Clone, Debug, Default)]
pub struct Assumed {
    /// Those of the launcher's inputs that it rests on.
    pub inputs: Inputs,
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
    /// That of the object's own elements, of which the access may take a part or several.
    pub element_size: i64,
    pub size: i64,
    /// The numbers are those for one value of a size that is not known.
    pub example: bool,
    pub inputs: Inputs,
    /// No allocation is in sight, and the size is that of the extent which the kernel is launched for.
    pub is_implied: bool,
    /// It shows only because that extent ends within a block.
    pub is_ragged: bool,
    /// A test of the index that lets the end itself through.
    pub loose_test: Option<Span>,
}

/// The grid ends before the data does.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub axis: usize,
    pub covered: i64,
    pub needed: i64,
    /// Those of what is needed.
    pub inputs: Inputs,
    /// The guard or the store that shows how many are needed.
    pub evidence: Span,
    pub guarded: bool,
    /// It is a block that falls short, of a row that it has to itself.
    pub is_of_block: bool,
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
    /// The thread takes its value from a lane that the block's last warp does not have.
    Missing {
        thread: Coordinates,
        threads: usize,
    },
    /// The thread takes its value from a lane that has returned.
    Exited {
        thread: Coordinates,
        inputs: Inputs,
    },
    /// The mask names the whole warp, in a loop whose end is data that differs between these two threads.
    Uneven([Coordinates; 2]),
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
    GlobalRace(GlobalRace),
    CopyRace(CopyRace),
    UnsetRead(UnsetRead),
    Misaligned(Misaligned),
    Overflow(Overflow),
    Stride(Stride),
    /// A collective that is made for another number of threads than the block has.
    WrongBlock {
        call: Span,
        meant: i64,
    },
    EarlyAccess(EarlyAccess),
}

impl Fault {
    /// The access, call or test that is at fault.
    pub fn span(&self) -> Span {
        match self {
            Fault::Race(it) => it.later.span,
            Fault::Overrun(it) => it.by.span,
            Fault::Shortfall(it) => it.evidence,
            Fault::WarpMask { call, .. } => *call,
            Fault::GlobalRace(it) => it.later.span,
            Fault::CopyRace(it) => it.other.span,
            Fault::UnsetRead(it) => it.by.span,
            Fault::Misaligned(it) => it.by.span,
            Fault::Overflow(it) => it.access,
            Fault::EarlyAccess(it) => it.by.span,
            Fault::WrongBlock { call, .. } => *call,
            Fault::Stride(Stride { flaw: StrideFlaw::Returns(span) | StrideFlaw::Advances(span, _), .. }) => *span,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub faults: Vec<crate::Found>,
    /// The bytes of the fixed shared variables that the kernel was seen to use.
    pub static_shared_bytes: i64,
    /// The products of large numbers that it makes in 64 bits.
    pub wide_products: Vec<Span>,
    /// A step is an instruction, or an operation on 128 threads.
    pub steps: u64,
    /// A limit kept some of the kernel's code from running.
    pub cut_short: bool,
    pub gaps: Vec<crate::Gap>,
}
