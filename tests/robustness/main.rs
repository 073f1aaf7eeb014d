//! No input breaks a run: extreme code, and files as people save them.

mod extremes;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod saved_forms;
