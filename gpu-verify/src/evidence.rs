//! The committed record of what was observed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::fixture::Fixture;
use crate::machine::Environment;
use crate::sources::{read, write_atomically};

const FORMAT_VERSION: u64 = 1;

/// In order of precedence: a fixture gets the first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    DoesNotCompile,
    TimedOut,
    NotReproduced,
    FixedBuildFails,
    LintMismatch,
    RepairFails,
    NotApplicable,
    Confirmed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::DoesNotCompile => "does-not-compile",
            Self::TimedOut => "timed-out",
            Self::NotReproduced => "not-reproduced",
            Self::FixedBuildFails => "fixed-build-fails",
            Self::LintMismatch => "lint-mismatch",
            Self::RepairFails => "repair-fails",
            Self::NotApplicable => "not-applicable",
            Self::Confirmed => "confirmed",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub source_sha256: String,
    pub verdict: Verdict,
    /// Everything that stands in the way of `confirmed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faulty: Option<Observation>,
    /// The sanitizer tools under which the fixed or quiet build passed and was clean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clean_under: Vec<String>,
    /// Whether the faulty build passes after `cuda-lint --fix`. Absent if that changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair_passes: Option<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned_for_managed: bool,
    pub environment: Environment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub verdict: Verdict,
    pub detail: String,
}

/// What the faulty build did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    pub observed: String,
    /// In how many of the runs the declared symptom showed.
    pub showed: u32,
    pub runs: u32,
}

impl std::fmt::Display for Observation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self { observed, showed: showed @ 1.., runs: runs @ 2.. } => {
                write!(f, "{observed}, in {showed} of {runs} runs")
            }
            Self { observed, .. } => f.write_str(observed),
        }
    }
}

impl Entry {
    /// Whether nothing more is asked of the fixture. The fault of a rule that is off by default need not show,
    /// and a second GPU need not be at hand.
    pub fn settles(&self, fixture: &Fixture) -> bool {
        let only_unseen = self.verdict == Verdict::NotReproduced && self.problems.len() == 1;
        self.verdict == Verdict::Confirmed || only_unseen && !fixture.rule.is_default || self.lacked_a_gpu(fixture)
    }

    pub fn lacked_a_gpu(&self, fixture: &Fixture) -> bool {
        self.verdict == Verdict::NotApplicable && fixture.needs_two_gpus
    }
}

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    version: u64,
    pub fixtures: BTreeMap<String, Entry>,
}

impl Evidence {
    /// A missing file is empty evidence. One that cannot be understood is an error, so that it is never overwritten.
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self { version: FORMAT_VERSION, fixtures: BTreeMap::new() });
        }
        let damaged = || format!("{} is not an evidence file", path.display());
        let text = read(path)?;
        let json: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(damaged)?;
        let version = json["version"].as_u64().with_context(damaged)?;
        ensure!(version == FORMAT_VERSION, "{} has format version {version}, not {FORMAT_VERSION}", path.display());
        serde_json::from_value(json).with_context(damaged)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        write_atomically(path, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// The entry made from the fixture as it is now.
    pub fn current(&self, fixture: &Fixture) -> Option<&Entry> {
        self.fixtures.get(&fixture.name).filter(|entry| entry.source_sha256 == fixture.sources.hash())
    }

    pub fn confirmed(&self, fixture: &Fixture) -> Option<&Entry> {
        self.current(fixture).filter(|entry| entry.verdict == Verdict::Confirmed)
    }

    pub fn settles(&self, fixture: &Fixture) -> bool {
        self.current(fixture).is_some_and(|entry| entry.settles(fixture))
    }

    pub fn record(&mut self, fixture: &Fixture, entry: Entry) {
        // A machine that cannot show the fault does not undo what was seen on one that can.
        let was_observed =
            self.current(fixture).is_some_and(|old| old.faulty.is_some() || old.verdict == Verdict::Confirmed);
        if entry.verdict != Verdict::NotApplicable || !was_observed {
            self.fixtures.insert(fixture.name.clone(), entry);
        }
    }
}
