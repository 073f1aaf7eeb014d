//! The family `memory-spaces`.

pub(crate) mod bad_allocation_target;
pub(crate) mod copy_direction;
pub(crate) mod host_access_to_device_memory;
pub(crate) mod host_pointer_on_device;
pub(crate) mod non_contiguous_tensor;
pub(crate) mod pointer_address_as_buffer;
pub(crate) mod symbol_misuse;
