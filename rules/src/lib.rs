//! Events in, diagnostics out.

mod analyze;
mod catalog;
mod diagnostic;
mod guidelines;
mod kernels;
mod settings;

pub use analyze::analyze;
pub use catalog::{Family, Rule};
pub use diagnostic::{Analysis, Applicability, Crash, Diagnostic, Edit, Fix, Label, Skipped, Stats};
pub use settings::{Model, ModelKind, Settings};
