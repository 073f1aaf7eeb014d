//! The findings that a project already knows.

use crate::finding::Finding;
use crate::project::Workspace;
use crate::{disk, paths};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

const VERSION: u64 = 1;
const MAX_BYTES: usize = 256 << 20;

#[derive(Debug, Default, Deserialize)]
pub struct Baseline {
    findings: Vec<Entry>,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
struct Entry {
    path: String,
    rule: String,
    code: String,
    context: String,
}

impl Entry {
    fn new(finding: &Finding, base: &Path) -> Self {
        Self {
            path: paths::relative(finding.place().path(), base),
            rule: finding.check.name().into(),
            code: finding.fingerprint.code.clone(),
            context: finding.fingerprint.context.clone(),
        }
    }

    fn identity(&self) -> [&str; 3] {
        [&self.path, &self.rule, &self.code]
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
        ensure!(version == VERSION, "{shown} has baseline format {version}, and this cuda-lint reads format {VERSION}");
        serde_json::from_str(&text).with_context(invalid)
    }

    /// Splits findings into the new and the known. Each entry stands for one finding.
    pub fn partition(&self, findings: Vec<Finding>, base: &Path) -> (Vec<Finding>, Vec<Finding>) {
        let entries = Vec::from_iter(findings.iter().map(|finding| Entry::new(finding, base)));
        let mut contexts: HashMap<_, Vec<&str>> = HashMap::new();
        for entry in &self.findings {
            contexts.entry(entry.identity()).or_default().push(&entry.context);
        }
        let mut is_known = vec![false; findings.len()];
        // Of equal findings, those whose surroundings are unchanged have the first claim.
        for needs_context in [true, false] {
            for (entry, is_known) in entries.iter().zip(&mut is_known).filter(|(_, is_known)| !**is_known) {
                if let Some(left) = contexts.get_mut(&entry.identity())
                    && let Some(index) = left.iter().position(|context| !needs_context || *context == entry.context)
                {
                    left.swap_remove(index);
                    *is_known = true;
                }
            }
        }
        let mut is_known = is_known.into_iter();
        findings.into_iter().partition(|_| is_known.next() == Some(false))
    }

    /// What the file at `path` holds before it is written again. Only a baseline is ever overwritten.
    pub fn read_for_update(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            Self::read(path).context("refusing to overwrite a file that cannot be read as a baseline")
        } else {
            Ok(Self::default())
        }
    }

    /// Replaces the entries of the files that were linted, and drops those of files that are gone.
    pub fn update(&mut self, findings: &[Finding], workspace: &Workspace) {
        let mut bases = BTreeMap::new();
        for project in &workspace.projects {
            bases.extend(project.targets.iter().map(|target| (target.as_path(), project.baseline_base.as_path())));
        }
        let linted: HashSet<_> = bases.iter().map(|(target, base)| paths::relative(target, base)).collect();
        let exists = |path: &str| workspace.projects.iter().any(|project| project.baseline_base.join(path).exists());
        self.findings.retain(|entry| !linted.contains(&entry.path) && exists(&entry.path));
        self.findings.extend(findings.iter().map(|finding| Entry::new(finding, bases[finding.place().path()])));
        self.findings.sort();
    }

    /// One entry a line, so that a change of one finding is a diff of one line.
    pub fn write(&self, path: &Path) -> Result<()> {
        let lines = self.findings.iter().map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)));
        let lines = lines.collect::<Result<Vec<_>>>()?.join(",");
        disk::update(path, format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n").as_bytes())
    }
}
