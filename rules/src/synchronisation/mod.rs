//! The family `synchronisation`.

pub(crate) mod buffer_reused_in_flight;
pub(crate) mod capture_violation;
pub(crate) mod in_flight;
pub(crate) mod missing_sync_before_exit;
pub(crate) mod missing_sync_before_read;
pub(crate) mod stream_race;
pub(crate) mod unsynced_timing;
pub(crate) mod wrong_stream;
