//! Code that is safe only under an assumption which it never states.

pub(crate) mod dependent_launch_order;
pub(crate) mod missing_device_guard;
pub(crate) mod narrow_index;
pub(crate) mod unbounded_launch;
pub(crate) mod unchecked_tensor;
pub(crate) mod wrong_device;
