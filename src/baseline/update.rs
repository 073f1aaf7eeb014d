//! Brings a baseline up to date with a run.

use super::matching::{self, Candidate, Pairing};
use super::{Baseline, Entry};
use crate::finding::{Check, NoticeKind};
use crate::lint::Outcome;
use crate::paths;
use crate::project::{Project, Workspace};
use cuda_lint_rules::Rule;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

/// How many entries an update added and removed, and how many it kept that the run did not look for.
pub struct Tally {
    pub added: usize,
    pub removed: usize,
    pub kept: usize,
}

impl Baseline {
    /// Records the run's findings, and drops only the entries that it looked for in vain.
    pub fn update(&mut self, outcome: &Outcome, workspace: &Workspace) -> Tally {
        let mut projects: HashMap<&Path, &Project> = HashMap::new();
        for project in &workspace.projects {
            projects.extend(project.targets.iter().map(|target| (target.as_path(), project)));
        }
        let bases = BTreeSet::from_iter(workspace.projects.iter().map(|project| self.base(&project.baseline_base)));
        let is_gone = |path: &str| !bases.iter().any(|base| base.join(path).exists());

        let files = matching::scan(&outcome.findings);
        let candidates = Vec::from_iter(outcome.findings.iter().map(|finding| {
            let file = finding.place().path();
            Candidate::new(finding, &files[file], self, &projects[file].baseline_base)
        }));
        let Pairing { is_known, is_used, .. } = Pairing::new(&self.findings, &candidates, is_gone);

        let skipped = outcome.notices.iter().filter(|notice| notice.kind == NoticeKind::SkippedFile);
        let skipped: HashSet<_> = skipped.filter_map(|notice| notice.path.as_deref()).collect();
        let mut linted = HashMap::new();
        for (file, project) in projects.into_iter().filter(|(file, _)| !skipped.contains(file)) {
            linted.insert(paths::relative(file, self.base(&project.baseline_base)), (file, project));
        }
        let was_sought = |entry: &Entry| match linted.get(&entry.path) {
            Some((file, project)) => checks(project, &entry.rule, file),
            None => workspace.projects.iter().any(|project| {
                let file = self.base(&project.baseline_base).join(&entry.path);
                workspace.covers(&file) && checks(project, &entry.rule, &file) && is_gone(&entry.path)
            }),
        };
        let unused = self.findings.iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(entry, _)| entry.clone());
        let (removed, mut entries): (Vec<_>, Vec<_>) = unused.partition(was_sought);

        let added = is_known.iter().filter(|is_known| !**is_known).count();
        let tally = Tally { added, removed: removed.len(), kept: entries.len() };
        entries.extend(candidates.into_iter().map(|candidate| candidate.entry));
        entries.sort();
        self.findings = entries;
        tally
    }
}

/// Whether the run would have reported a finding of `rule` in `file`.
fn checks(project: &Project, rule: &str, file: &Path) -> bool {
    match Check::all().find(|check| check.name() == rule) {
        Some(Check::Rule(rule)) => project.reports(rule, file),
        // A comment is judged only if its rules are on, and an entry does not say which those are.
        Some(Check::UnusedSuppression) => {
            let mut default = Rule::ALL.iter().filter(|rule| rule.is_default());
            project.report_unused_suppressions && default.all(|rule| project.reports(*rule, file))
        }
        None => false,
    }
}
