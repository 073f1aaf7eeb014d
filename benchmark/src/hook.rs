//! Single files, as a pre-commit hook lints them.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::checkout::Checkout;
use crate::table::Table;
use crate::tools::{THREADS, Tools};
use crate::usage::Usage;

/// The ratios are to the bare parse of the whole project.
pub fn measure(tools: &Tools, checkouts: &[Checkout], files: NonZeroUsize) -> Result<Table> {
    let mut table = Table::new("median file of", "parse", &["findings compared"]);
    for checkout in checkouts {
        eprintln!("Measuring {}", checkout.name.escape_debug());
        let (folder, sample) = (&checkout.folder, checkout.sample(files)?);
        let of_full_run = findings(tools, folder, Path::new("."))?;
        let (mut usages, mut compared) = (Vec::new(), 0);
        for file in &sample {
            let expected = of_full_run.iter().filter(|finding| finding["path"].as_str() == file.to_str());
            let found = findings(tools, folder, file)?;
            ensure!(expected.eq(&found), "{} alone has other findings than in the full run", file.display());
            compared += found.len();
            usages.extend(tools.measure([tools.lint(folder, THREADS, &[file])])?);
        }
        let [parse] = tools.measure([tools.bare_parse(folder, &["."])])?;
        table.compare(&checkout.name, Usage::median(&usages), parse, &[compared.to_string()]);
    }
    Ok(table)
}

/// Of all rules, since most files have none of the default ones.
fn findings(tools: &Tools, folder: &Path, path: &Path) -> Result<Vec<Value>> {
    let mut command = tools.lint(folder, THREADS, &[path]);
    let run = command.args(["--select", "all", "--format", "json"]).output().context("cannot run cuda-lint")?;
    let said = String::from_utf8_lossy(&run.stderr);
    ensure!(matches!(run.status.code(), Some(0 | 1)), "cuda-lint failed ({}): {said}", run.status);
    serde_json::from_slice(&run.stdout).context("cannot read the output of cuda-lint")
}
