//! Lints pinned projects and compares the findings with recorded verdicts.

mod linter;
mod report;
mod tables;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser};

use crate::linter::Linter;
use crate::report::Report;

/// Measures the precision of cuda-lint on real projects.
///
/// Exits 0 if all is well, 1 if a finding has no verdict or a true one is lost, and 2 if it could not do the work.
#[derive(Parser)]
#[command(name = "corpus", version)]
enum Cli {
    /// Lint the pinned projects and show what changed against the verdicts
    Check(Check),
}

#[derive(Args)]
struct Check {
    /// The folder that holds each project's checkout, under the project's name
    checkouts: PathBuf,
    /// The linter to run [default: the one beside this program, or on PATH]
    #[arg(long, value_name = "PATH")]
    cuda_lint: Option<PathBuf>,
    /// Check only this project; may be repeated
    #[arg(long = "project", value_name = "NAME")]
    only: Vec<String>,
    /// The folder of projects.tsv and verdicts.tsv
    #[arg(long, value_name = "DIR", default_value = "corpus")]
    tables: PathBuf,
}

fn main() -> ExitCode {
    let Cli::Check(options) = Cli::parse();
    match check(options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn check(options: Check) -> Result<bool> {
    let mut projects = tables::read_projects(&options.tables.join("projects.tsv"))?;
    let mut verdicts = tables::read_verdicts(&options.tables.join("verdicts.tsv"), &projects)?;
    for name in &options.only {
        ensure!(projects.iter().any(|project| project.name == *name), "projects.tsv has no project `{name}`");
    }
    if !options.only.is_empty() {
        projects.retain(|project| options.only.contains(&project.name));
        verdicts.retain(|place, _| options.only.contains(&place.project));
    }

    let folders: Vec<_> = projects.iter().map(|project| project.checkout(&options.checkouts)).collect::<Result<_>>()?;
    let linter = Linter::find(options.cuda_lint)?;
    let mut findings = BTreeMap::new();
    for (project, folder) in projects.iter().zip(&folders) {
        eprintln!("Linting {}", project.name);
        findings.extend(linter.lint(project, folder)?);
    }

    let report = Report { projects: &projects, findings: &findings, verdicts: &verdicts };
    write!(std::io::stdout(), "{report}")?;
    Ok(report.passes())
}
