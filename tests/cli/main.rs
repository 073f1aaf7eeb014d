//! End-to-end tests of the real binary.

mod any_input;
mod baseline;
mod clang;
mod commands;
mod compile_commands;
mod config;
mod consequences;
mod coverage;
mod doubtful_fixes;
mod fixes;
mod formats;
mod hook;
mod ignores;
mod models;
mod notebooks;
mod pages;
mod programs;
mod project;
mod python;
mod sandbox;
mod server;
mod settings;
mod severity;
mod since;
mod stale;
mod suppression;
mod switches;
mod tools;
mod upgrade;
mod witnesses;
#[cfg(unix)]
mod writes;
