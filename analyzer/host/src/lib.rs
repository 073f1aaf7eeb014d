//! The abstract interpreter of host code: functions in, events out.
//!
//! It runs each function over merged states. Where two paths meet, a value that differs becomes a choice that
//! remembers each path's conditions, so a later test of the same flag tells them apart again.
//!
//! - `state` and `memory` are what a path knows, and `path` is the one that is being run.
//! - `run` steps through a body. It knows nothing of CUDA, and leaves that to a `Side`.
//! - `runtime` is the host's side: allocations, copies, streams and launches. `thread` is that of a kernel's thread.
//! - `summary` says what a function needs and does, so that callers need not run it.
//! - `invariants` says what a member holds in every object of its class.
//! - `ownership` says which members a class must release.

mod addresses;
mod analyzer;
mod blocking;
mod cache;
mod carriers;
mod context;
mod environment;
mod event;
mod functions;
mod gap;
mod invariants;
mod measure;
mod memory;
mod operators;
mod ownership;
mod padding;
mod path;
mod run;
mod runtime;
mod shared;
mod signature;
mod site;
mod state;
mod summary;
mod thread;
mod value;

pub use analyzer::{Analyzer, Completion};
pub use context::Context;
pub use cuda_lint_models::{Allocator, HandleKind, Side, Space};
pub use cuda_lint_numbers::Poly;
pub use event::*;
pub use gap::{Cause, Gap};
pub use measure::{Int, Measure, Partial, SizeOf};
pub use memory::{Freed, Object, ObjectId, Tensor, Usage};
pub use ownership::{Acquired, Earlier, Forgotten, LeftOut, Overwritten, Regrown, Remade, Unreleased};
pub use shared::{Options, Shared};
pub use signature::{HeldStream, Signature, is_stream};
pub use site::{Call, Site};
pub use state::{Extent, Slice, Slices, Touch, Work, WorkKind};

pub use value::{AddressOf, Note, Pointer, Scaled, Value};
