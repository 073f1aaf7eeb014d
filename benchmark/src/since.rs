//! `--since` against a plain run.

use anyhow::Result;

use crate::checkout::Checkout;
use crate::table::Table;
use crate::tools::{THREADS, Tools};

/// With all rules most files have a finding, so nearly all of the commit is analysed too.
pub fn measure(tools: &Tools, checkouts: &[Checkout], revision: &str) -> Result<Table> {
    let mut table = Table::new("project and rules", "plain", &[]);
    for Checkout { name, folder } in checkouts {
        eprintln!("Measuring {}", name.escape_debug());
        for rules in ["default", "all"] {
            let lint = |more: &[&str]| tools.lint(folder, THREADS, &[&["--select", rules], more].concat());
            let [since, plain] = tools.measure([lint(&["--since", revision]), lint(&[])])?;
            table.compare(&format!("{name}, {rules}"), since, plain, &[]);
        }
    }
    Ok(table)
}
