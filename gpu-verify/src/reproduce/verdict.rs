//! What became of each finding, as it is printed and recorded.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::program::Program;
use crate::machine::Environment;
use crate::sources::write_atomically;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Confirmed,
    NotReproduced,
    DoesNotCompile,
    TimedOut,
    NoOracle,
    NotRun,
}

#[derive(Serialize)]
pub struct Outcome {
    pub verdict: Verdict,
    pub detail: String,
    /// nvcc's flags and the program's arguments.
    pub attempt: Option<String>,
}

#[derive(Serialize)]
pub struct Record {
    #[serde(skip)]
    title: String,
    path: String,
    line: u32,
    rule: String,
    kernel: String,
    fingerprint: String,
    program: String,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
pub struct Verdicts {
    version: u64,
    environment: Environment,
    findings: Vec<Record>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::NotReproduced => "not-reproduced",
            Self::DoesNotCompile => "does-not-compile",
            Self::TimedOut => "timed-out",
            Self::NoOracle => "no-oracle",
            Self::NotRun => "not-run",
        }
    }

    /// As for a fixture, what cannot be tried here fails nothing.
    pub fn is_well(self) -> bool {
        matches!(self, Self::Confirmed | Self::NoOracle | Self::NotRun)
    }
}

impl Record {
    pub fn new(Program { finding, name, .. }: &Program, outcome: Outcome) -> Self {
        Self {
            title: finding.title(),
            path: finding.place.path.clone(),
            line: finding.place.start.line,
            rule: finding.rule.clone(),
            kernel: finding.witness.kernel.clone(),
            fingerprint: finding.fingerprint.clone(),
            program: name.clone(),
            outcome,
        }
    }
}

impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Outcome { verdict, detail, .. } = &self.outcome;
        write!(f, "{:18}{}\n{:18}{}", verdict.name(), printable(&self.title), "", printable(detail))
    }
}

impl Verdicts {
    pub fn new(environment: &Environment) -> Self {
        Self { version: FORMAT_VERSION, environment: environment.clone(), findings: Vec::new() }
    }

    /// A slip of the hand must not cost a source file or a report.
    pub fn refuse_other_file(path: &Path) -> Result<()> {
        let Some(bytes) = std::fs::read(path).ok().filter(|bytes| !bytes.is_empty()) else { return Ok(()) };
        let file: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_ours =
            file["version"] == FORMAT_VERSION && file["environment"].is_object() && file["findings"].is_array();
        ensure!(is_ours, "refusing to overwrite {}: it holds something other than verdicts", path.display());
        Ok(())
    }

    pub fn add(&mut self, record: Record) {
        let order = |it: &Record| (it.program.split('-').next().map(str::len), it.program.clone());
        let place = self.findings.partition_point(|other| order(other) < order(&record));
        self.findings.insert(place, record);
    }

    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.findings.iter().map(|record| record.outcome.verdict)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &(serde_json::to_string_pretty(self)? + "\n"))
    }
}

/// A project's text, with nothing in it that ends a line or steers a terminal.
pub fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { c.escape_unicode().to_string() } else { c.to_string() }).collect()
}
