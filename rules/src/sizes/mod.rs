//! The family `sizes`.

pub(crate) mod elements;
pub(crate) mod memset_value;
pub(crate) mod out_of_bounds_copy;
pub(crate) mod pitch_misuse;
pub(crate) mod size_in_elements;
pub(crate) mod sizeof_mismatch;
pub(crate) mod sizeof_scaled_offset;
pub(crate) mod tensor_bytes;
pub(crate) mod units;
