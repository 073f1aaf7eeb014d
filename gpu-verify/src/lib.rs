//! Confirms on a GPU what cuda-lint reports, in its fixtures or in any project. The analyzer is only ever run as a program.
//!
//! Besides the command, this exports what the fixture tests and `corpus` share with it: the format and the tie to the linter.

mod cli;
mod compiler;
mod docs;
mod evidence;
mod fixture;
mod linter;
mod machine;
mod process;
mod pytorch;
mod reproduce;
mod rules;
mod run;
mod sanitizer;
mod sources;
mod status;
mod suite;
mod symptom;
mod verify;

pub use cli::main;
pub use fixture::{Finding, Fixture, Variant};
pub use linter::Linter;
pub use reproduce::{Limits, Program, Report};
pub use rules::Rule;
pub use sources::Sources;
pub use suite::Suite;
