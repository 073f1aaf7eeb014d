//! Events in, diagnostics out.

mod affected;
mod analyze;
mod catalog;
pub mod coverage;
mod diagnostic;
mod dialect;
mod edits;
mod file;
mod finding;
mod guidelines;
mod hardening;
mod hindsight;
mod interest;
mod judge;
mod kernels;
mod lifetimes;
mod memory_spaces;
mod mistakes;
mod reach;
mod settings;
mod sizes;
mod synchronisation;
mod users;
mod uses;
pub mod witness;

use finding::Report;

pub use affected::analyze_affected;
pub use analyze::analyze;
pub use catalog::{Family, Rule};
pub use cuda_lint_sema::{Clang, Parses};
pub use diagnostic::{Analysis, Applicability, Caller, Crash, Diagnostic, Edit, Fix, Label, Skipped, Stats};
pub use settings::{Model, ModelKind, Settings};
