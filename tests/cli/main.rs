//! End-to-end tests of the real binary.

mod any_input;
mod baseline;
mod clang;
mod commands;
mod compile_commands;
mod config;
mod consequences;
mod doubtful_fixes;
mod fixes;
mod formats;
mod hook;
mod ignores;
mod models;
mod programs;
mod project;
mod sandbox;
mod server;
mod severity;
mod stale;
mod suppression;
mod switches;
mod tools;
#[cfg(unix)]
mod writes;
