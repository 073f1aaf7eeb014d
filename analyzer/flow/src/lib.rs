//! The abstract interpreter: functions in, events out.
//!
//! It runs each function once over merged states. Where two paths meet, a value that differs becomes
//! a choice that remembers each path's conditions, so a later test of the same flag tells them apart again.

mod api;
mod event;
mod machine;
mod memory;
mod numbers;
mod site;
mod streams;
mod value;

pub use api::{Api, Dialect, is_cuda_call};
pub use event::*;
pub use machine::{Analyzer, Options, Shared};
pub use memory::{Allocator, Freed, Object, ObjectId, Space};
pub use numbers::Poly;
pub use site::{Call, Site};
pub use streams::{Extent, Touch, Work, WorkKind};
pub use value::{AddressOf, Int, Measure, Note, Pointer, Scaled, SizeOf, Value};

/// C++ that stands in for the libraries that are not in a project's tree.
pub const MODELS: &[(&str, &str)] = &[
    ("cuda.h", include_str!("../models/cuda.h")),
    ("std.h", include_str!("../models/std.h")),
    ("algorithms.h", include_str!("../models/algorithms.h")),
    ("thrust.h", include_str!("../models/thrust.h")),
];
