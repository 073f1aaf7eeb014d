//! Figures as a Markdown table.

use std::fmt;

use crate::usage::Usage;

/// The first column names the row, and the others hold numbers.
pub struct Table {
    heads: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Heads the columns that [`Self::compare`] fills.
    pub fn new(subject: &str, base: &str, more: &[&str]) -> Self {
        let figures = [subject, "CPU s", "wall s", "peak MB"].map(String::from);
        let ratios = ["CPU", "wall", "memory"].map(|figure| format!("{figure} ÷ {base}"));
        let heads = figures.into_iter().chain(ratios).chain(more.iter().map(ToString::to_string)).collect();
        Table { heads, rows: Vec::new() }
    }

    pub fn with_heads(heads: &[&str]) -> Self {
        Table { heads: heads.iter().map(ToString::to_string).collect(), rows: Vec::new() }
    }

    pub fn add(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.rows.push([name.escape_debug().to_string()].into_iter().chain(cells).collect());
    }

    /// Adds a run's CPU time, wall time and memory, their ratios to those of `base`, and any more figures.
    pub fn compare(&mut self, name: &str, run: Usage, base: Usage, more: &[String]) {
        let figures = [run.cpu, run.wall, run.peak_megabytes];
        let ratios = [run.cpu / base.cpu, run.wall / base.wall, run.peak_megabytes / base.peak_megabytes];
        let numbers = figures.into_iter().chain(ratios).map(number);
        self.add(name, numbers.chain(more.to_vec()));
    }
}

/// About three digits.
pub fn number(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].iter().take_while(|bound| value < **bound).count();
    format!("{value:.decimals$}")
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "| {} |\n|---|{}", self.heads.join(" | "), "--:|".repeat(self.heads.len() - 1))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_holds_the_figures_and_their_ratios() {
        let mut table = Table::new("project", "parse", &[]);
        let run = Usage { cpu: 12.34, wall: 0.05, peak_megabytes: 300.0 };
        table.compare("one", run, Usage { cpu: 2.0, wall: 0.1, peak_megabytes: 20.0 }, &[]);
        let heads = "| project | CPU s | wall s | peak MB | CPU ÷ parse | wall ÷ parse | memory ÷ parse |";
        assert_eq!(table.to_string().lines().next(), Some(heads));
        assert_eq!(table.to_string().lines().last(), Some("| one | 12.3 | 0.050 | 300 | 6.17 | 0.50 | 15.0 |"));
    }
}
