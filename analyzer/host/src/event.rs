//! What the interpreter tells the rules.

use crate::context::Context;
use crate::measure::Int;
use crate::memory::ObjectId;
use crate::site::Site;
use crate::state::{Extent, Slices, Work};
use crate::value::{Pointer, Value};
use cuda_lint_kernel::Launch;
use cuda_lint_models::{Allocator, Side};
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;
use std::rc::Rc;

/// Sees each event before it takes effect. It can change nothing of the run but its own slices of the path's state.
pub trait Observer<'p> {
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>, slices: &mut Slices);

    /// Whether it is worth finding out what each kernel does.
    fn wants_kernels(&self) -> bool {
        true
    }
}

pub enum Event<'a> {
    HostAccess(&'a HostAccess),
    /// A scalar is stored in a member, an element or a global.
    Store(&'a Pointer, &'a Value),
    /// A function that is not run may store through this address.
    Overwrite(&'a Argument),
    /// A pointer into an object is moved by a number of elements that is no constant.
    Offset {
        object: ObjectId,
        count: &'a Int,
        element: Type,
        site: &'a Site,
    },
    /// A multiple of this `sizeof` is multiplied by a size, and so serves as a count of elements.
    ScaledAgain(&'a Site),

    /// An allocation's size is made from a 32-bit product that does not fit, or else whose factors nothing bounds.
    NarrowSize {
        allocation: &'a Site,
        product: Span,
        wraps: bool,
    },

    /// A kernel gets a tensor's count of elements, which nothing bounds, after it was cut to 32 bits.
    NarrowCount {
        launch: &'a Site,
        cut: Span,
    },

    Allocate(&'a Allocate),
    Free(&'a Free),
    /// A pointer to a live allocation of CUDA's is overwritten, or its variable ends.
    Dropped(ObjectId),
    /// No pointer to such an allocation is left; or with `at_exit`, `main` returns and it is still there.
    Unreachable {
        object: ObjectId,
        site: &'a Site,
        at_exit: bool,
    },

    /// The entry returns a pointer to memory that a destructor has freed, or leaves one in an object of its caller's.
    Dangling {
        object: ObjectId,
        is_result: bool,
    },
    /// A function returns early, for no error, and no pointer to this allocation is left on that path.
    LeftBehind(ObjectId, &'a Site),
    /// A function has returned here early, perhaps for an error.
    GaveUp(&'a Site),
    HandleUse(&'a HandleUse<'a>),
    /// The time of an event that was made without timing is asked for.
    Untimed(&'a Site, ObjectId),
    /// The destructor of a global makes this call once the runtime has shut down, and its failure ends the program.
    AfterShutdown {
        site: &'a Site,
        function: Symbol,
        global: ObjectId,
    },
    /// With where the capture began; for memory that is gone, where the graph is finished or launched.
    Capture(&'a Site, CaptureFault<'a>),

    Reach(&'a Reach<'a>),
    /// A kernel that calls through a pointer is given the address that this function has on the host.
    HostFunction(&'a Site, Symbol),
    Transfer(&'a Transfer),
    DeviceUse(&'a DeviceUse),
    /// Something is named as a `__device__` variable, other than in a copy.
    SymbolUse(&'a Site, Symbol, &'a Argument),
    /// A kernel whose body is in sight is launched.
    Launch(&'a Site, &'a Launch),
    /// A kernel of this name whose body is not in sight is launched, with this grid and block where they are known.
    BlindLaunch(&'a Site, Symbol, [[Option<i64>; 3]; 2]),
    /// A launch that returns no status has been made.
    SilentLaunch(&'a Site),
    /// The program asks for the last error, or runs code that may.
    ErrorAsked,
    /// The program allocates on the GPU, or gives it work.
    GpuUsed,
    /// New work, and the pending work that nothing orders before it.
    Enqueue(&'a Work, &'a [Rc<Work>]),
    /// The program gives the GPU something to do.
    Issue(&'a Issue),
    /// It makes the host or the default stream wait for the GPU, by a call that is there for that.
    Waited,
    /// A wait that holds back no later work on the default stream: another stream's, or one within a large function that is not run.
    MayHaveWaited,
    /// The time between the work of these two sites is asked for.
    Timed(&'a Site, &'a Site),
    /// It makes a device current, by a number that is an input of the run.
    ChoosesDevice(&'a Site),
    /// It does this with a tensor that has this storage, or is a view of it.
    Tensor(TensorUse, ObjectId, &'a Site),
    /// A flag whose value is known leads past a wait for the GPU.
    WaitSkipped,

    /// A host clock is read. Readings are numbered from 0, and `after` is the id of the latest work.
    Clock {
        site: &'a Site,
        after: u32,
    },
    /// One reading of a clock is subtracted from another.
    Interval {
        start: usize,
        stop: usize,
    },
    /// `cudaEventElapsedTime` gets an event that is recorded at this pending marker.
    Elapsed(&'a Site, &'a Work),

    /// The program ends normally. `is_last` unless code of its own runs after `main`.
    Exit {
        site: &'a Site,
        is_last: bool,
    },
    /// The entry function has been run. No path is left.
    RunEnds,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Value,
    pub span: Span,
    /// As the expression has it, before any conversion to `void*`.
    pub ty: Type,
    /// A constant is written there, as `nullptr` is.
    pub is_literal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TensorUse {
    AsksDevice,
    /// Its strides, or whether it is contiguous.
    AsksLayout,
    AsksElementSize,
    /// A contiguous copy of it is made.
    MadeDense,
    /// Another is made with its layout.
    Imitated,
}

#[derive(Clone)]
pub struct Issue {
    pub site: Site,
    pub name: Symbol,
    pub kind: IssueKind,
    pub on: On,
    /// The pointers that it is given, each with the argument that holds it.
    pub buffers: Vec<Argument>,
    /// Those of them that it only reads.
    pub sources: Vec<ObjectId>,
    pub opening: Option<Opening>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IssueKind {
    /// The kernel, if we can tell which.
    Kernel(Option<cuda_lint_ir::FunctionId>),
    /// A copy or a memset that the host does not wait for.
    Transfer,
    /// A copy to the GPU, or from it, that the host waits for.
    Upload,
    Download,
    Record,
    Library,
    /// A library's work through a new handle that has been given no stream.
    Unbound,
    /// A function that gives the GPU work.
    Function,
}

/// The stream that work is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum On {
    /// None, or a default argument, so it gets the default stream.
    Omitted,
    Zero,
    /// One that the project makes, whose order with others is followed. A blocking one is ordered with the default stream.
    Own {
        blocking: bool,
    },
    /// One from outside the run.
    Other,
    /// We cannot tell, or the program names a default stream on purpose.
    Unknown,
}

/// Where a stream that is left out could be written.
#[derive(Clone, Copy, Debug)]
pub enum Opening {
    /// At the end of a launch's head, which has this many arguments.
    Chevrons(Span, usize),
    LastArgument,
}

pub struct HandleUse<'a> {
    pub site: Site,
    pub function: Symbol,
    pub argument: &'a Argument,
    /// Null stands for no default there.
    pub is_needed: bool,
    /// The device that it must belong to.
    pub device: Option<Poly>,
}

#[derive(Clone, Copy)]
pub enum CaptureFault<'a> {
    Refused {
        site: &'a Site,
        function: Symbol,
        why: Refusal,
    },
    Unjoined {
        work: &'a Work,
        ended: &'a Site,
    },
    /// A node uses memory that no longer exists.
    Gone {
        work: &'a Work,
        object: ObjectId,
    },
}

/// Why a call cannot be part of a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Or frees.
    Allocates,
    Waits,
    UsesLegacyStream,
    /// It runs at once, on another stream, though it shares memory with the captured work.
    Escapes,
}

/// A library's call uses this many bytes from a pointer on.
pub struct Reach<'a> {
    pub site: &'a Site,
    pub function: Symbol,
    pub argument: &'a Argument,
    pub bytes: &'a Poly,
    /// A matrix's leading dimension, and its rows.
    pub columns: Option<&'a (Argument, Poly)>,
}

pub struct HostAccess {
    pub site: Site,
    pub pointer: Pointer,
    pub size: Option<Poly>,
    pub write: bool,
    /// It goes through a `volatile` pointer, as when the host polls on purpose.
    pub volatile: bool,
    /// The library function that makes it.
    pub through: Option<Symbol>,
}

pub struct Allocate {
    pub site: Site,
    pub function: Symbol,
    /// Where the pointer is to be stored.
    pub target: Argument,
    /// The argument with its casts taken off.
    pub written: Option<Argument>,
    /// That is, or lies in, a parameter taken by value, so the caller never sees what is stored there.
    pub written_is_copy: bool,
}

pub struct Free {
    pub site: Site,
    pub function: Symbol,
    /// Where the function's name is written.
    pub name_span: Option<Span>,
    pub frees: Allocator,
    pub pointer: Argument,
}

pub struct Buffer {
    pub argument: Argument,
    pub side: Side,
    /// The bytes from the pointer to the last one that is touched.
    pub reach: Option<Poly>,
    /// The distance between its rows.
    pub pitch: Option<Argument>,
}

/// A copy, or with no source a memset.
pub struct Transfer {
    pub site: Site,
    pub function: Symbol,
    pub destination: Buffer,
    pub source: Option<Buffer>,
    /// In bytes; of one row, if there are rows.
    pub size: Argument,
    pub has_rows: bool,
    pub rows: Option<Poly>,
    pub kind: Option<Argument>,
    pub fill: Option<Argument>,
    /// A function of the C library, which runs on the host.
    pub on_host: bool,
    /// The path rests on a guess about how often a loop runs.
    pub guessed: bool,
}

/// A kernel or a device library dereferences a pointer.
#[derive(Clone)]
pub struct DeviceUse {
    pub site: Site,
    pub function: Symbol,
    /// The argument through which it is reached.
    pub argument: Argument,
    /// The pointer as the host made it; null or never set if it is no pointer.
    pub value: Value,
    /// Where the kernel does it.
    pub access: Option<Span>,
    /// It reads the memory, and writes it only by updating what it read.
    pub reads_first: bool,
    /// The end of the bytes that it uses, where that is a known number.
    pub reach: Option<i64>,
    /// The kernel tests it against zero.
    pub tests: bool,
    /// Where the kernel reads it for more than such a test.
    pub values_read: Vec<Extent>,
    /// The number that the kernel tests an index into it to be below.
    pub bound: Option<Poly>,
    /// Where in the buffer a thread does it, in bytes.
    pub offsets: Vec<Poly>,
    /// No unknown flag guards it.
    pub certain: bool,
}

impl Argument {
    pub(crate) fn new(value: Value, ty: Type, span: Span) -> Argument {
        Argument { value, span, ty, is_literal: false }
    }
}

impl DeviceUse {
    /// A use of which nothing more is known.
    pub(crate) fn of(site: Site, function: Symbol, argument: Argument, value: Value) -> DeviceUse {
        let (access, reach, bound, values_read) = Default::default();
        DeviceUse {
            site,
            function,
            argument,
            value,
            access,
            reads_first: false,
            reach,
            tests: false,
            values_read,
            bound,
            offsets: Vec::new(),
            certain: false,
        }
    }
}

impl Transfer {
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.destination).chain(&self.source)
    }

    pub fn bytes(&self) -> Option<&Int> {
        self.size.value.as_int()
    }

    /// Whether a memset's value looks like its size: it counts bytes, or varies while the size is a written 0.
    pub fn has_size_for_value(&self) -> bool {
        let is_empty = self.size.is_literal && self.size.value.is_null();
        let fill = self.fill.as_ref().and_then(|fill| fill.value.as_int());
        fill.is_some_and(|fill| fill.measure.is_bytes() || (is_empty && fill.poly.as_constant().is_none()))
    }
}

impl Buffer {
    pub fn pointer(&self) -> Option<&Pointer> {
        self.argument.value.as_pointer()
    }
}
