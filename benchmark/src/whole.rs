//! Whole projects against a bare parse, and two cores against one.

use anyhow::Result;

use crate::checkout::Checkout;
use crate::table::{Table, number};
use crate::tools::{THREADS, Tools};
use crate::usage::Usage;

pub fn measure(tools: &Tools, checkouts: &[Checkout]) -> Result<Table> {
    let mut table = Table::new("project", "parse", &["parse CPU s", "2 cores ÷ 1, speed"]);
    let mut add = |name: &str, [lint, parse, alone]: [Usage; 3]| {
        table.compare(name, lint, parse, &[number(parse.cpu), number(alone.wall / lint.wall)]);
    };
    let mut total = [Usage::default(); 3];
    for Checkout { name, folder } in checkouts {
        eprintln!("Measuring {}", name.escape_debug());
        let lint = |threads| tools.lint(folder, threads, &["."]);
        let usages = tools.measure([lint(THREADS), tools.bare_parse(folder, &["."]), lint(1)])?;
        total = std::array::from_fn(|index| total[index].then(usages[index]));
        add(name, usages);
    }
    add("all", total);
    Ok(table)
}
