//! The rules that are off by default.

pub(crate) mod implicit_warp_sync;
pub(crate) mod index_overflow;
pub(crate) mod warp_mask;
