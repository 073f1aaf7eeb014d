//! `corpus diff`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use gpu_verify::{Suite, Variant};

use crate::changes::{self, Change};
use crate::linter::{Finding, Linter};
use crate::printable;
use crate::tables::{self, Place, Verdict};

#[derive(Args)]
pub struct Options {
    /// The linter as it was
    old: PathBuf,
    /// The linter as it is
    new: PathBuf,
    /// The folder that holds each project's checkout, under the project's name [default: compare only the fixtures]
    checkouts: Option<PathBuf>,
    /// Compare only this project, and no fixtures; may be repeated
    #[arg(long = "project", value_name = "NAME", requires = "checkouts")]
    only: Vec<String>,
    /// The checkout of cuda-lint whose fixtures and tables are used
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
}

pub fn run(options: Options) -> Result<bool> {
    let (projects, verdicts) = tables::read(&options.root.join("corpus"), &options.only)?;
    let mut checkouts = Vec::new();
    if let Some(folder) = &options.checkouts {
        for project in &projects {
            checkouts.push((project, project.checkout(folder)?));
        }
    }
    let linters = [Linter::find(Some(options.old))?, Linter::find(Some(options.new))?];
    let mut comparison = Comparison { linters, verdicts, gone: 0, new: 0, changed: 0, same: 0 };

    let fixtures = if options.only.is_empty() { compare_fixtures(&options.root, &mut comparison)? } else { 0 };
    for (project, folder) in &checkouts {
        eprintln!("Linting {}", project.name);
        comparison.compare(&project.name, folder, &["."], |place| project.keeps(place))?;
    }

    let (Comparison { gone, new, changed, same, .. }, projects) = (comparison, checkouts.len());
    let counts = format!("{gone} gone, {new} new, {changed} changed, {same} the same");
    writeln!(io::stdout(), "{counts} (fixtures: {fixtures}, projects: {projects})")?;
    Ok(gone + new + changed == 0)
}

/// Each build of each fixture is linted alone. Returns how many fixtures there are.
fn compare_fixtures(root: &Path, comparison: &mut Comparison) -> Result<usize> {
    eprintln!("Linting the fixtures");
    let suite = Suite::load(root, &root.join("fixtures"))?;
    if let Some((name, problem)) = suite.malformed.first() {
        bail!("the fixture {name} is malformed: {problem}");
    }
    for fixture in &suite.fixtures {
        let scratch = fixture.sources.scratch_copy()?;
        std::fs::write(scratch.path().join("cuda-lint.toml"), "")?;
        for &variant in fixture.variants() {
            let name = if variant == Variant::Fixed && !fixture.is_quiet() { "fixtures(FIXED)" } else { "fixtures" };
            let arguments = [&variant.flags()[..], &[&fixture.path]].concat();
            comparison.compare(name, scratch.path(), &arguments, |_| true)?;
        }
    }
    Ok(suite.fixtures.len())
}

struct Comparison {
    linters: [Linter; 2],
    verdicts: BTreeMap<Place, Verdict>,
    gone: usize,
    new: usize,
    changed: usize,
    same: usize,
}

impl Comparison {
    fn compare(&mut self, name: &str, folder: &Path, arguments: &[&str], keeps: impl Fn(&Place) -> bool) -> Result<()> {
        let arguments = [&["--select", "all"], arguments].concat();
        let lint = |linter: &Linter| -> Result<Vec<Finding>> {
            Ok(linter.lint(name, folder, &arguments)?.into_iter().filter(|finding| keeps(&finding.place)).collect())
        };
        for change in changes::between(lint(&self.linters[0])?, lint(&self.linters[1])?) {
            match change {
                Change::Same => self.same += 1,
                Change::Gone(old) => {
                    self.gone += 1;
                    self.print('-', &old, &[])?;
                }
                Change::New(new) => {
                    self.new += 1;
                    self.print('+', &new, &[])?;
                }
                Change::Changed(new, differences) => {
                    self.changed += 1;
                    self.print('~', &new, &differences)?;
                }
            }
        }
        Ok(())
    }

    fn print(&self, sign: char, finding: &Finding, notes: &[String]) -> io::Result<()> {
        let verdict = self.verdicts.get(&finding.place).map_or(String::new(), |it| format!(" [judged {}]", it.is_true));
        let mut out = io::stdout().lock();
        writeln!(out, "{sign} {}{verdict}", printable(&format!("{}: {}", finding.place, finding.message)))?;
        notes.iter().try_for_each(|note| writeln!(out, "    {}", printable(note)))
    }
}
