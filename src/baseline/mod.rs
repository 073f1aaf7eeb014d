//! The findings that a project already knows.

mod matching;
mod update;

pub use update::{Stale, Tally};

use crate::finding::Finding;
use crate::{disk, paths, project};
use anyhow::{Context, Result, ensure};
use matching::{Candidate, Pairing, Scanned};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const VERSION: u64 = 2;
const MAX_BYTES: usize = 256 << 20;

#[derive(Debug, Default, Deserialize)]
pub struct Baseline {
    findings: Vec<Entry>,
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// The top of the repository or project that holds the file.
    #[serde(skip)]
    home: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Entry {
    path: String,
    rule: String,
    #[serde(flatten)]
    code: Code,
    context: String,
    /// Tells a finding from its copy in another function. The file does not hold it.
    #[serde(skip)]
    scope: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
enum Code {
    #[serde(rename = "statement")]
    Statement(String),
    /// As version 1 wrote it. The entry stays so until a run that records findings meets its own.
    #[serde(rename = "code")]
    Lines(String),
}

impl Entry {
    fn hashes(&self) -> [&str; 2] {
        let (Code::Statement(code) | Code::Lines(code)) = &self.code;
        [code, &self.context]
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let text = disk::read_text(path, MAX_BYTES)?;
        let shown = paths::shown(path);
        let invalid = || format!("{shown} is not a cuda-lint baseline");
        let Header { version } = serde_json::from_str(&text).with_context(invalid)?;
        ensure!(
            (1..=VERSION).contains(&version),
            "{shown} has baseline format {version}, and this cuda-lint reads formats up to {VERSION}"
        );
        Ok(Self {
            path: paths::resolve(path).ok(),
            home: home(path),
            ..serde_json::from_str(&text).with_context(invalid)?
        })
    }

    /// One that holds just these findings. `moved` gives a file's present path.
    pub fn of<'a>(findings: &'a [Finding], project_base: &Path, moved: impl Fn(&'a Path) -> &'a Path) -> Self {
        let (files, empty) = (Scanned::new(findings), Self::default());
        let entry = |finding: &'a Finding| {
            let candidate = Candidate::new(finding, &files, &empty, project_base);
            let path = paths::relative(moved(finding.place().path()), project_base);
            Entry { path, scope: Some(candidate.scope().into()), ..candidate.entry }
        };
        Self { findings: findings.iter().map(entry).collect(), ..Self::default() }
    }

    /// The folder that a project's paths start at. Nested projects and submodules share that of the baseline above them.
    fn base<'a>(&'a self, project_base: &'a Path) -> &'a Path {
        self.home.as_deref().filter(|home| project_base.starts_with(home)).unwrap_or(project_base)
    }

    /// Splits a project's findings into the new and the known.
    pub fn partition(&self, findings: Vec<Finding>, project_base: &Path) -> (Vec<Finding>, Vec<Finding>) {
        if self.findings.is_empty() {
            return (findings, Vec::new());
        }
        let files = Scanned::new(&findings);
        let candidate = |finding| Candidate::new(finding, &files, self, project_base);
        let candidates = Vec::from_iter(findings.iter().map(candidate));
        let is_gone = |path: &str| !self.base(project_base).join(path).exists();
        let mut is_known = Pairing::new(&self.findings, &candidates, is_gone).is_known.into_iter();
        findings.into_iter().partition(|_| is_known.next() == Some(false))
    }

    /// What the file at `path` holds before it is written again. Only a baseline is ever overwritten.
    pub fn read_for_update(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            Self::read(path).context("refusing to overwrite a file that cannot be read as a baseline")
        } else {
            Ok(Self { home: home(path), ..Self::default() })
        }
    }

    /// One entry a line, so that a change of one finding is a diff of one line.
    pub fn write(&self, path: &Path) -> Result<()> {
        let lines = self.findings.iter().map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)));
        let lines = lines.collect::<Result<Vec<_>>>()?.join(",");
        disk::update(path, format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n").as_bytes())
    }
}

fn home(file: &Path) -> Option<PathBuf> {
    let folder = paths::resolve(std::path::absolute(file).ok()?.parent()?).ok()?;
    Some(project::Root::find(&folder)).filter(|root| root.is_marked).map(|root| root.base().into())
}
