//! What the functions outside a project do: a resolved name in, a checked model out.
//!
//! Functions of C's kind are lines of the tables in `tables/`. Classes and templates are written as C++, in `headers/`.

mod device;
mod model;
mod shape;
mod table;
mod vocabulary;

pub use device::DeviceEffect;
pub use model::{Allocator, Model, Side, Space};
pub use shape::Shape;
pub use table::{Dialect, Models, is_cuda_call, tells_pageable_access};
pub use vocabulary::{Effect, HandleKind, Role, TensorEffect};

/// C++ that stands in for the libraries that are not in a project's tree. A `fallback/` gives way to a copy there.
pub const HEADERS: &[(&str, &str)] = &[
    ("cuda.h", include_str!("../headers/cuda.h")),
    ("device.h", include_str!("../headers/device.h")),
    ("std.h", include_str!("../headers/std.h")),
    ("algorithms.h", include_str!("../headers/algorithms.h")),
    ("thrust.h", include_str!("../headers/thrust.h")),
    ("rmm.h", include_str!("../headers/rmm.h")),
    ("torch_types.h", include_str!("../headers/torch_types.h")),
    ("torch.h", include_str!("../headers/torch.h")),
    ("fallback/cutlass.h", include_str!("../headers/fallback/cutlass.h")),
];
