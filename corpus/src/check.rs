//! `corpus check`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::linter::Linter;
use crate::report::Report;
use crate::tables;

#[derive(Args)]
pub struct Options {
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

pub fn run(options: Options) -> Result<bool> {
    let (projects, verdicts) = tables::read(&options.tables, &options.only)?;
    let folders: Vec<_> = projects.iter().map(|project| project.checkout(&options.checkouts)).collect::<Result<_>>()?;
    let linter = Linter::find(options.cuda_lint)?;
    let mut findings = BTreeMap::new();
    for (project, folder) in projects.iter().zip(&folders) {
        eprintln!("Linting {}", project.name);
        let found = linter.lint(&project.name, folder, &["."])?.into_iter();
        findings.extend(found.filter(|finding| project.keeps(&finding.place)).map(|it| (it.place, it.message)));
    }

    let report = Report { projects: &projects, findings: &findings, verdicts: &verdicts };
    write!(std::io::stdout(), "{report}")?;
    Ok(report.passes())
}
