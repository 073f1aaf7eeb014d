//! The `cuda-lint` command: everything that touches the disk or prints.

mod args;
mod baseline;
mod check;
mod comments;
mod compile_commands;
mod config;
mod coverage;
mod disk;
mod embedded;
mod escape;
mod excerpt;
mod explain;
mod extract;
mod finding;
mod fingerprint;
mod fix;
mod git;
mod lint;
mod output;
mod overwrite;
mod paths;
mod place;
mod project;
mod report;
mod server;
mod spelling;
mod statements;
mod suppression;

use anyhow::{Result, anyhow};
use args::{Args, Command};
use clap::{CommandFactory, Parser};
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a run ended, as its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Findings = 1,
    Error = 2,
}

fn main() -> ExitCode {
    let args = Args::parse();
    output::set_color(args.check.color);
    // Panics are caught and reported in our own words.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|value| value == "0") {
        std::panic::set_hook(Box::new(|_| {}));
    }
    let result = lint::catch_panic(|| run(args)).unwrap_or_else(|message| Err(anyhow!(message)));
    let status = result.unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        Status::Error
    });
    ExitCode::from(status as u8)
}

fn run(args: Args) -> Result<Status> {
    match args.command {
        None => return check::run(&args.check),
        Some(Command::Server { options }) => return server::run(*options),
        Some(Command::Explain { words }) => output::print(explain::explain(words.join(" ").trim())?.as_bytes())?,
        Some(Command::Coverage(args)) => return coverage::run(&args),
        Some(Command::Extract(args)) => return extract::run(&args),
        Some(Command::Rules) => output::print(explain::list_rules().as_bytes())?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "cuda-lint", &mut script);
            output::print(&script)?;
        }
    }
    Ok(Status::Clean)
}
