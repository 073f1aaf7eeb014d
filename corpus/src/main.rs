//! Lints pinned projects, and compares the findings with recorded verdicts or with those of another build.

mod changes;
mod check;
mod diff;
mod linter;
mod report;
mod tables;

use std::process::ExitCode;

use clap::Parser;

/// Measures cuda-lint on real projects.
#[derive(Parser)]
#[command(name = "corpus", version)]
enum Cli {
    /// Lint the pinned projects and show what changed against the verdicts
    ///
    /// Exits 0 if all is well, 1 if a finding has no verdict or a true one is lost, and 2 if it could not do the work.
    Check(check::Options),
    /// Show every finding that differs between two builds of cuda-lint, with all rules on
    ///
    /// Exits 0 if none does, 1 if some do, and 2 if it could not do the work.
    Diff(diff::Options),
}

fn main() -> ExitCode {
    let passes = match Cli::parse() {
        Cli::Check(options) => check::run(options),
        Cli::Diff(options) => diff::run(options),
    };
    match passes {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Paths and messages come from other people's source, and must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
