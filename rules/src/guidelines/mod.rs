//! The rules that are off by default.

pub(crate) mod check_macro_repeats_call;
pub(crate) mod implicit_warp_sync;

pub(crate) mod inexact_copy_kind;
pub(crate) mod leak_at_exit;
pub(crate) mod pageable_async_copy;
pub(crate) mod unchecked_error;
pub(crate) mod unchecked_launch;
pub(crate) mod warp_mask;
