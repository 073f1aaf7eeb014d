//! The family `lifetimes`.

pub(crate) mod double_free;
pub(crate) mod invalid_handle;
pub(crate) mod leak;
pub(crate) mod mismatched_free;
pub(crate) mod owners;
pub(crate) mod uninitialized_device_read;
pub(crate) mod uninitialized_pointer;
pub(crate) mod use_after_free;
