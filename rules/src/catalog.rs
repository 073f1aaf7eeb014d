//! The list of rules.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    MemorySpaces,
    Sizes,
    Lifetimes,
    Synchronisation,
    Kernels,
    /// Off by default: these fail only for inputs that the code never says it takes.
    Hardening,
    /// Off by default: these need not fail on today's GPUs.
    Guidelines,
}

impl Family {
    pub const ALL: &[Family] = &[
        Self::MemorySpaces,
        Self::Sizes,
        Self::Lifetimes,
        Self::Synchronisation,
        Self::Kernels,
        Self::Hardening,
        Self::Guidelines,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::MemorySpaces => "memory-spaces",
            Self::Sizes => "sizes",
            Self::Lifetimes => "lifetimes",
            Self::Synchronisation => "synchronisation",
            Self::Kernels => "kernels",
            Self::Hardening => "hardening",
            Self::Guidelines => "guidelines",
        }
    }
}

macro_rules! rules {
    ($($rule:ident: $family:ident, $name:literal, $page:literal, $summary:literal, $errors:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Rule::$rule => $name),* }
            }

            pub fn family(self) -> Family {
                match self { $(Rule::$rule => Family::$family),* }
            }

            /// One line, with no full stop.
            pub fn summary(self) -> &'static str {
                match self { $(Rule::$rule => $summary),* }
            }

            /// The rule's page, in Markdown.
            pub fn page(self) -> &'static str {
                match self { $(Rule::$rule => include_str!($page)),* }
            }

            /// The run-time errors and signals whose causes the rule finds.
            pub fn errors(self) -> &'static [&'static str] {
                match self { $(Rule::$rule => &$errors),* }
            }
        }
    };
}

impl Rule {
    pub fn is_default(self) -> bool {
        !matches!(self.family(), Family::Hardening | Family::Guidelines)
    }
}

rules! {
    PointerAddressAsBuffer: MemorySpaces, "pointer-address-as-buffer", "memory_spaces/pointer_address_as_buffer.md",
        "The address of a pointer is passed where its buffer was meant",
        ["cudaErrorInvalidValue", "cudaErrorIllegalAddress"];
    HostAccessToDeviceMemory: MemorySpaces, "host-access-to-device-memory", "memory_spaces/host_access_to_device_memory.md",
        "Host code reads or writes device memory",
        ["SIGSEGV"];
    HostPointerOnDevice: MemorySpaces, "host-pointer-on-device", "memory_spaces/host_pointer_on_device.md",
        "The GPU dereferences pageable host memory",
        ["cudaErrorIllegalAddress", "cudaErrorInvalidPc"];
    CopyDirection: MemorySpaces, "copy-direction", "memory_spaces/copy_direction.md",
        "A copy or memset goes the wrong way",
        ["cudaErrorInvalidValue", "cudaErrorInvalidMemcpyDirection"];
    SymbolMisuse: MemorySpaces, "symbol-misuse", "memory_spaces/symbol_misuse.md",
        "A device variable is used as host memory, or something else as a symbol",
        ["cudaErrorInvalidSymbol", "cudaErrorInvalidValue", "cudaErrorIllegalAddress"];
    BadAllocationTarget: MemorySpaces, "bad-allocation-target", "memory_spaces/bad_allocation_target.md",
        "An allocation is not given the address of a pointer",
        ["cudaErrorInvalidValue", "SIGSEGV"];
    NonContiguousTensor: MemorySpaces, "non-contiguous-tensor", "memory_spaces/non_contiguous_tensor.md",
        "A kernel that gets no strides is given the pointer of a strided tensor",
        [];
    SizeofScaledOffset: Sizes, "sizeof-scaled-offset", "sizes/sizeof_scaled_offset.md",
        "A byte count offsets a pointer to wider elements",
        ["cudaErrorInvalidValue", "cudaErrorIllegalAddress", "SIGSEGV"];
    SizeInElements: Sizes, "size-in-elements", "sizes/size_in_elements.md",
        "An element count is used as a size in bytes",
        ["cudaErrorInvalidValue"];
    SizeofMismatch: Sizes, "sizeof-mismatch", "sizes/sizeof_mismatch.md",
        "A buffer is sized with `sizeof` of the wrong type",
        ["cudaErrorInvalidValue"];
    OutOfBoundsCopy: Sizes, "out-of-bounds-copy", "sizes/out_of_bounds_copy.md",
        "A copy or memset runs past the end of a buffer",
        ["cudaErrorInvalidValue", "SIGSEGV"];
    MemsetValue: Sizes, "memset-value", "sizes/memset_value.md",
        "A memset is given a value that is not a repeated byte",
        [];
    PitchMisuse: Sizes, "pitch-misuse", "sizes/pitch_misuse.md",
        "The distance between a buffer's rows is wrong",
        ["cudaErrorInvalidPitchValue"];
    UseAfterFree: Lifetimes, "use-after-free", "lifetimes/use_after_free.md",
        "Memory is used after it was freed",
        ["cudaErrorInvalidValue", "cudaErrorIllegalAddress", "SIGSEGV"];
    DoubleFree: Lifetimes, "double-free", "lifetimes/double_free.md",
        "Memory is freed twice",
        ["cudaErrorInvalidValue", "SIGABRT"];
    MismatchedFree: Lifetimes, "mismatched-free", "lifetimes/mismatched_free.md",
        "Memory is freed with the wrong function, or through an interior pointer",
        ["cudaErrorInvalidValue", "SIGSEGV"];
    UninitializedPointer: Lifetimes, "uninitialized-pointer", "lifetimes/uninitialized_pointer.md",
        "A null or never-set pointer is used in a copy, launch or free",
        ["cudaErrorInvalidValue", "cudaErrorIllegalAddress"];
    UninitializedDeviceRead: Lifetimes, "uninitialized-device-read", "lifetimes/uninitialized_device_read.md",
        "Device memory is read before anything wrote it",
        [];
    Leak: Lifetimes, "leak", "lifetimes/leak.md",
        "Device memory, pinned memory or a handle is lost while the program goes on",
        ["cudaErrorMemoryAllocation"];
    InvalidHandle: Lifetimes, "invalid-handle", "lifetimes/invalid_handle.md",
        "A stream, event or other handle is used after its destruction, or was never created",
        ["cudaErrorInvalidResourceHandle", "cudaErrorCudartUnloading", "cudaErrorContextIsDestroyed", "SIGSEGV", "SIGABRT"];
    MissingSyncBeforeExit: Synchronisation, "missing-sync-before-exit", "synchronisation/missing_sync_before_exit.md",
        "The program ends before a kernel's output is flushed",
        [];
    MissingSyncBeforeRead: Synchronisation, "missing-sync-before-read", "synchronisation/missing_sync_before_read.md",
        "The host touches memory that pending GPU work writes",
        [];
    BufferReusedInFlight: Synchronisation, "buffer-reused-in-flight", "synchronisation/buffer_reused_in_flight.md",
        "Pinned memory is overwritten while the GPU still reads it",
        [];
    StreamRace: Synchronisation, "stream-race", "synchronisation/stream_race.md",
        "Two unordered streams use one buffer, and one of them writes",
        [];
    WrongStream: Synchronisation, "wrong-stream", "synchronisation/wrong_stream.md",
        "Work goes to the default stream, though its data belongs to another",
        [];
    CaptureViolation: Synchronisation, "capture-violation", "synchronisation/capture_violation.md",
        "A stream capture holds a call that cannot be part of a graph, or memory that does not last",
        ["cudaErrorStreamCaptureUnsupported", "cudaErrorStreamCaptureInvalidated", "cudaErrorStreamCaptureUnjoined",
            "cudaErrorStreamCaptureImplicit", "cudaErrorCapturedEvent"];
    UnsyncedTiming: Synchronisation, "unsynced-timing", "synchronisation/unsynced_timing.md",
        "GPU work is timed before it has finished",
        ["cudaErrorNotReady"];
    LaunchConfig: Kernels, "launch-config", "kernels/launch_config.md",
        "A launch's grid or block is out of range, or misses elements",
        ["cudaErrorInvalidConfiguration", "cudaErrorInvalidValue"];
    DynamicSharedMemory: Kernels, "dynamic-shared-memory", "kernels/dynamic_shared_memory.md",
        "A kernel uses more dynamic shared memory than its launch gives",
        ["cudaErrorIllegalAddress"];
    KernelOutOfBounds: Kernels, "kernel-out-of-bounds", "kernels/kernel_out_of_bounds.md",
        "A launched thread indexes past an allocation or array",
        ["cudaErrorIllegalAddress"];
    DivergentBarrier: Kernels, "divergent-barrier", "kernels/divergent_barrier.md",
        "Some threads skip a barrier while others depend on them",
        [];
    SharedMemoryRace: Kernels, "shared-memory-race", "kernels/shared_memory_race.md",
        "Two threads use one shared location with no barrier between",
        [];
    GlobalMemoryRace: Kernels, "global-memory-race", "kernels/global_memory_race.md",
        "Two threads of a launch use one element of global memory, and nothing orders them",
        [];
    AsyncCopyRace: Kernels, "async-copy-race", "kernels/async_copy_race.md",
        "Shared memory is used while an asynchronous copy may still be at work on it",
        [];
    UninitializedSharedRead: Kernels, "uninitialized-shared-read", "kernels/uninitialized_shared_read.md",
        "A result is made from shared memory that no thread has written",
        [];
    MisalignedAccess: Kernels, "misaligned-access", "kernels/misaligned_access.md",
        "A wide access lies at an offset that is no multiple of its alignment",
        ["cudaErrorMisalignedAddress"];
    GridStrideMisuse: Kernels, "grid-stride-misuse", "kernels/grid_stride_misuse.md",
        "A loop that strides by the grid is right only in its first round",
        ["cudaErrorIllegalAddress"];
    IndexOverflow: Kernels, "index-overflow", "kernels/index_overflow.md",
        "An offset wraps in 32 bits, where the code shows that it expects more",
        ["cudaErrorIllegalAddress"];
    UnboundedLaunch: Hardening, "unbounded-launch", "hardening/unbounded_launch.md",
        "A launch fails for an input that no test rules out",
        ["cudaErrorInvalidConfiguration", "cudaErrorInvalidValue"];
    NarrowIndex: Hardening, "narrow-index", "hardening/narrow_index.md",
        "An offset or a size is a 32-bit product of numbers that nothing bounds",
        ["cudaErrorIllegalAddress"];
    DependentLaunchOrder: Hardening, "dependent-launch-order", "hardening/dependent_launch_order.md",
        "A kernel uses global memory before it waits for the grid that it depends on",
        [];
    UncheckedTensor: Hardening, "unchecked-tensor", "hardening/unchecked_tensor.md",
        "An operator gives a kernel an argument's pointer without checking its device or contiguity",
        ["cudaErrorIllegalAddress"];
    MissingDeviceGuard: Hardening, "missing-device-guard", "hardening/missing_device_guard.md",
        "Work is launched without making its data's device current",
        ["cudaErrorIllegalAddress", "cudaErrorInvalidResourceHandle"];
    WrongDevice: Hardening, "wrong-device", "hardening/wrong_device.md",
        "Memory or a handle is used while another device is current",
        ["cudaErrorIllegalAddress", "cudaErrorInvalidResourceHandle"];
    LeakAtExit: Guidelines, "leak-at-exit", "guidelines/leak_at_exit.md",
        "Device memory, pinned memory or a handle is never released",
        [];
    ImplicitWarpSync: Guidelines, "implicit-warp-sync", "guidelines/implicit_warp_sync.md",
        "Threads of a warp exchange shared data with no `__syncwarp`",
        [];
    UncheckedError: Guidelines, "unchecked-error", "guidelines/unchecked_error.md",
        "A `cudaError_t` is dropped",
        [];
    UncheckedLaunch: Guidelines, "unchecked-launch", "guidelines/unchecked_launch.md",
        "Nothing asks for a launch's error",
        [];
    CheckMacroRepeatsCall: Guidelines, "check-macro-repeats-call", "guidelines/check_macro_repeats_call.md",
        "An error macro evaluates its call twice",
        [];
    InexactCopyKind: Guidelines, "inexact-copy-kind", "guidelines/inexact_copy_kind.md",
        "A copy's kind contradicts its pointers",
        [];
    PageableAsyncCopy: Guidelines, "pageable-async-copy", "guidelines/pageable_async_copy.md",
        "Pageable memory is read before its asynchronous download is waited for",
        [];

    WarpMask: Guidelines, "warp-mask", "guidelines/warp_mask.md",
        "A shuffle or vote has a bad width or mask",
        [];
}
