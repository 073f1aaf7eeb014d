//! The abstract interpreter: functions in, events out.
//!
//! It runs each function once over merged states. Where two paths meet, a value that differs becomes
//! a choice that remembers each path's conditions, so a later test of the same flag tells them apart again.

mod event;
mod machine;
mod memory;
mod numbers;
mod site;
mod streams;
mod value;

pub use cuda_lint_models::{Allocator, Dialect, HEADERS as MODELS, Models as Api, Space, is_cuda_call};
pub use event::*;
pub use machine::{Analyzer, Options, Shared};
pub use memory::{Freed, Object, ObjectId};
pub use numbers::Poly;
pub use site::{Call, Site};
pub use streams::{Extent, Touch, Work, WorkKind};
pub use value::{AddressOf, Int, Measure, Note, Pointer, Scaled, SizeOf, Value};
