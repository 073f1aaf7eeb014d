//! The words of the API tables.

macro_rules! vocabulary {
    ($name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub fn named(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

pub(crate) use vocabulary;

vocabulary!(Role {
    /// Neither dereferenced nor kept.
    Ignored = "_",
    /// Anything may happen to it.
    Unknown = "?",
    /// The host reads what it points to.
    Read = "in",
    /// The host writes what it points to.
    Write = "set",
    /// Read or written, in host or device memory.
    Either = "any",
    /// As `Either`, and so is what it leads to. The callee does not take it over.
    Lent = "lent",
    /// As `Read` and `Write`, unless it is device memory, which a CUDA-aware MPI accepts.
    Sent = "sent",
    Received = "received",
    DeviceRead = "dev-in",
    DeviceWrite = "dev-out",
    DeviceUpdate = "dev-update",
    /// Device memory that may be read, written or left alone.
    DeviceAny = "dev-any",
    /// Read, or written, on the side that the library's pointer mode names.
    Scalar = "scalar",
    Result = "result",
    /// Written by the device, or by the host if that is where the generator runs.
    Generated = "generated",
    /// Receives the new pointer or handle.
    Out = "out",
    PitchOut = "pitch-out",
    Pointer = "ptr",
    /// The address of the pointer or handle.
    PointerAt = "ptr-at",
    Destination = "dst",
    Source = "src",
    DestinationPitch = "dst-pitch",
    SourcePitch = "src-pitch",
    Size = "size",
    /// A factor of the size.
    Count = "count",
    Rows = "rows",
    /// From the start of a symbol.
    Offset = "offset",
    Kind = "kind",
    Fill = "fill",
    Flags = "flags",
    Stream = "stream",
    Event = "event",
    Pool = "pool",
    /// A library's handle or plan, on whose stream the call works.
    Library = "lib",
    /// Any other handle, which must be alive.
    Handle = "handle",
    Symbol = "symbol",
    Format = "format",
    Kernel = "kernel",
    Grid = "grid",
    Block = "block",
    Arguments = "args",
    /// A struct that holds the call's other arguments.
    Parameters = "parms",
});

vocabulary!(Effect {
    /// Only what the roles say. It waits for nothing.
    Plain = "plain",
    /// As `Plain`, and it may wait for anything.
    MayWait = "may-wait",
    /// As `Plain`, but it may end the function or the program, as a test's or a logger's macro can.
    Log = "log",
    /// Tells whether kernels can use pageable memory, if that is the attribute asked for.
    DeviceAttribute = "device-attribute",
    /// Has a function called when the program ends.
    AtExit = "at-exit",
    /// A library's work on the device.
    DeviceWork = "work",
    /// An algorithm of Thrust's, which runs where its policy or its iterators say.
    ThrustWork = "thrust-work",
    /// CUB's form: with a null first argument it only reports a size.
    TwoPhaseWork = "two-phase",
    /// Returns its first argument.
    Identity = "identity",
    Allocate = "allocate",
    Reallocate = "reallocate",
    Free = "free",
    Copy = "copy",
    Memset = "memset",
    Register = "register",
    Unregister = "unregister",
    /// Gives another pointer to the same memory.
    Alias = "alias",
    SymbolAddress = "symbol-address",
    SymbolSize = "symbol-size",
    Reset = "reset",
    SetDevice = "set-device",
    /// Ends a context of the driver's, which may be the one that holds any allocation.
    EndContext = "end-context",
    /// Makes a handle. `Free` destroys it.
    Create = "create",
    BindStream = "bind-stream",
    BoundStream = "bound-stream",
    SetMode = "set-mode",
    GetMode = "get-mode",
    CreateStream = "create-stream",
    CreateEvent = "create-event",
    CreatePool = "create-pool",
    Sync = "sync",
    Query = "query",
    Record = "record",
    WaitEvent = "wait-event",
    Elapsed = "elapsed",
    BeginCapture = "begin-capture",
    EndCapture = "end-capture",
    /// Asks about a capture, or changes its rules.
    MindCapture = "mind-capture",
    EditGraph = "edit-graph",
    Instantiate = "instantiate",
    LaunchGraph = "launch-graph",
    Launch = "launch",
    LastError = "last-error",
    Exit = "exit",
    Abort = "abort",
    /// The path goes on only if its first argument holds.
    Assert = "assert",
    Clock = "clock",
    Print = "print",
    Atomic = "atomic",
    /// Returns what its first argument points to.
    Load = "load",
    Min = "min",
    Max = "max",
    Ceil = "ceil",
    Floor = "floor",
    /// Returns the length of the string that its first argument points to.
    TextLength = "text-length",
    /// Copies its second argument's string, with the terminator, to its first.
    TextCopy = "text-copy",
    /// For the models: a pointer from outside is to memory of this space.
    Assume = "assume",
    /// For the models: copies bytes with no access by the program.
    Relocate = "relocate",
    /// For the models: the first allocation may in truth be the second, kept in place.
    MayBe = "may-be",
    /// For the models: the pointers in an array now have copies elsewhere.
    Share = "share",
    /// For the models: whether the argument is known to hold.
    Certain = "certain",
    /// For PyTorch's model: see [`TensorEffect`].
    Tensor = "tensor",
    /// For the models: returns whether a device has been chosen, and if the second argument holds, sets that to the first.
    ChooseDevice = "choose-device",
    CurrentStream = "current-stream",
    SetCurrentStream = "set-current-stream",
});

vocabulary!(TensorEffect {
    /// Gives it new storage, which is pinned if the flag says so.
    Make = "make",
    /// Its pointer is taken, for elements of this size.
    Data = "data",
    /// Gives the first a part of the second's storage.
    View = "view",
    /// Takes a list of sizes, and returns that of one axis.
    Size = "size",
    /// Fills such a list from an array.
    TakeSizes = "take-sizes",
    Ends = "ends",

    AsksDevice = "asks-device",
    AsksLayout = "asks-layout",
    AsksElement = "asks-element",
    /// A contiguous copy of it is made.
    MadeDense = "made-dense",
    /// Another is made with its layout.
    Imitated = "imitated",
    ElementSize = "element-size",
    /// A dispatch starts its case for elements of this size. The path ends if that need not be run.
    DispatchCase = "dispatch-case",
});

vocabulary!(HandleKind {
    Stream = "of-stream",
    Event = "of-event",
    Pool = "of-pool",
    Graph = "of-graph",
    GraphExec = "of-graph-exec",
    Array = "of-array",
    MipmappedArray = "of-mipmapped-array",
    Texture = "of-texture",
    Surface = "of-surface",
    Module = "of-module",
    /// The state of a compiler or a linker.
    Program = "of-program",
    Library = "of-library",
    Plan = "of-plan",
    Descriptor = "of-descriptor",
    Communicator = "of-communicator",
});

impl HandleKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Stream => "stream",
            Self::Event => "event",
            Self::Pool => "memory pool",
            Self::Graph => "graph",
            Self::GraphExec => "executable graph",
            Self::Array | Self::MipmappedArray => "CUDA array",
            Self::Texture => "texture object",
            Self::Surface => "surface object",
            Self::Module => "module",
            Self::Program => "compiler state",
            Self::Library => "library handle",
            Self::Plan => "plan",
            Self::Descriptor => "descriptor",
            Self::Communicator => "communicator",
        }
    }
}

impl Role {
    pub(crate) fn fits_any_effect(self) -> bool {
        use Role::*;
        matches!(self, Ignored | Unknown | Read | Write | Either | Lent | Sent | Received | Stream | Handle)
    }

    pub fn is_handle(self) -> bool {
        matches!(self, Role::Stream | Role::Event | Role::Library | Role::Handle)
    }

    /// Whether a library's work dereferences it on the device.
    pub fn is_device_buffer(self) -> bool {
        matches!(self, Role::DeviceRead | Role::DeviceWrite | Role::DeviceUpdate | Role::DeviceAny)
    }
}

impl Effect {
    /// The roles that it needs, and the others that it can use.
    pub(crate) fn roles(self) -> (&'static [Role], &'static [Role]) {
        use Role::*;
        match self {
            Effect::DeviceWork | Effect::ThrustWork | Effect::TwoPhaseWork => {
                (&[], &[DeviceRead, DeviceWrite, DeviceUpdate, DeviceAny, Scalar, Result, Generated, Library])
            }
            Effect::Create => (&[Out], &[Parameters, DeviceAny]),
            Effect::BindStream => (&[Library, Stream], &[]),
            Effect::SetMode => (&[Library, Flags], &[]),
            Effect::BoundStream | Effect::GetMode => (&[Library, Out], &[]),
            Effect::Tensor => (&[], &[Parameters, Flags, Size, Count]),
            Effect::Allocate => (&[], &[Out, PitchOut, Size, Count, Rows, Pool, Stream, Parameters]),
            Effect::Reallocate => (&[Pointer, Size], &[]),
            Effect::Free => (&[], &[Pointer, PointerAt]),
            Effect::Copy => {
                (&[Destination, Source], &[Size, Rows, DestinationPitch, SourcePitch, Offset, Kind, Stream, Parameters])
            }
            Effect::Memset => (&[Destination, Fill, Size], &[Rows, DestinationPitch, Stream, Parameters]),
            Effect::Register | Effect::Unregister | Effect::Atomic | Effect::Assume | Effect::Share => {
                (&[Pointer], &[])
            }
            Effect::Alias => (&[Out, Pointer], &[]),
            Effect::Instantiate => (&[Out, Handle], &[]),
            Effect::SymbolAddress | Effect::SymbolSize => (&[Out, Symbol], &[]),
            Effect::CreateStream | Effect::CreateEvent | Effect::CreatePool => (&[Out], &[Flags, Parameters]),
            Effect::Sync | Effect::Query => (&[], &[Stream, Event]),
            Effect::Record | Effect::WaitEvent => (&[Event, Stream], &[Flags]),
            Effect::Elapsed => (&[Event], &[]),
            Effect::BeginCapture => (&[Stream], &[Flags]),
            Effect::EndCapture => (&[Stream, Out], &[]),
            Effect::LaunchGraph => (&[Handle, Stream], &[]),
            Effect::Launch => (&[Kernel], &[Grid, Block, Size, Stream, Arguments, Parameters]),
            Effect::Print => (&[Format], &[]),
            Effect::Relocate => (&[Destination, Source, Size], &[]),
            Effect::MayBe => (&[Destination, Source], &[]),
            _ => (&[], &[]),
        }
    }
}
