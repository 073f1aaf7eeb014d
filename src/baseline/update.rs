//! Brings a baseline up to date with a run.

use super::matching::{Candidate, Pairing, Scanned};
use super::{Baseline, Entry};
use crate::finding::{Check, Finding, Notice, NoticeKind};
use crate::lint::Outcome;
use crate::paths;
use crate::project::{Project, Workspace};
use anyhow::Result;
use cuda_lint_rules::Rule;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

/// How many entries an update added and removed, and how many it kept that the run did not look for.
pub struct Tally {
    pub added: usize,
    pub removed: usize,
    pub kept: usize,
}

/// How a run's findings stand to the entries.
struct Comparison {
    /// The entry that each finding would be written as, and whether one stands for it already.
    found: Vec<(Entry, bool)>,
    /// For each entry.
    fates: Vec<Fate>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Met,
    Stale,
    NotSought,
}

/// The entries of one baseline that a run looked for in vain.
pub struct Stale<'a> {
    baseline: &'a Baseline,
    fates: Vec<Fate>,
}

impl Baseline {
    /// Records the run's findings, and drops only the entries that it looked for in vain.
    pub fn update(&mut self, outcome: &Outcome, workspace: &Workspace) -> Tally {
        let projects = Vec::from_iter(&workspace.projects);
        let Comparison { found, fates } = self.compare(&outcome.findings, &projects, outcome, workspace);
        let count = |wanted| fates.iter().filter(|fate| **fate == wanted).count();
        let added = found.iter().filter(|(_, is_known)| !is_known).count();
        let mut entries = Vec::from_iter(self.with_fate(&fates, |fate| fate == Fate::NotSought).cloned());
        entries.extend(found.into_iter().map(|(entry, _)| entry));
        entries.sort();
        self.findings = entries;
        Tally { added, removed: count(Fate::Stale), kept: count(Fate::NotSought) }
    }

    fn with_fate(&self, fates: &[Fate], wanted: impl Fn(Fate) -> bool) -> impl Iterator<Item = &Entry> {
        self.findings.iter().zip(fates).filter(move |(_, fate)| wanted(**fate)).map(|(entry, _)| entry)
    }

    /// Only the findings of `projects` count.
    fn compare(
        &self,
        findings: &[Finding],
        projects: &[&Project],
        outcome: &Outcome,
        workspace: &Workspace,
    ) -> Comparison {
        let mut owners: HashMap<&Path, &Project> = HashMap::new();
        for project in projects {
            owners.extend(project.targets.iter().map(|target| (target.as_path(), *project)));
        }
        let bases = BTreeSet::from_iter(projects.iter().map(|project| self.base(&project.baseline_base)));
        let is_gone = |path: &str| !bases.iter().any(|base| base.join(path).exists());

        let files = Scanned::new(findings);
        let candidates = Vec::from_iter(findings.iter().filter_map(|finding| {
            let file = finding.place().path();
            Some(Candidate::new(finding, &files, self, &owners.get(file)?.baseline_base))
        }));
        let Pairing { is_known, is_used, .. } = Pairing::new(&self.findings, &candidates, is_gone);

        let skipped = outcome.notices.iter().filter(|notice| notice.kind == NoticeKind::SkippedFile);
        let skipped: HashSet<_> = skipped.filter_map(|notice| notice.path.as_deref()).collect();
        let mut linted = HashMap::new();
        for (file, project) in owners.into_iter().filter(|(file, _)| !skipped.contains(file)) {
            linted.insert(paths::relative(file, self.base(&project.baseline_base)), (file, project));
        }
        let was_sought = |entry: &Entry| match linted.get(&entry.path) {
            Some((file, project)) => checks(project, &entry.rule, file),
            None => projects.iter().any(|project| {
                let file = self.base(&project.baseline_base).join(&entry.path);
                workspace.covers(&file) && checks(project, &entry.rule, &file) && is_gone(&entry.path)
            }),
        };
        let fate = |(entry, is_used)| match is_used {
            true => Fate::Met,
            false if was_sought(entry) => Fate::Stale,
            false => Fate::NotSought,
        };
        Comparison {
            fates: self.findings.iter().zip(is_used).map(fate).collect(),
            found: candidates.into_iter().map(|candidate| candidate.entry).zip(is_known).collect(),
        }
    }
}

impl<'a> Stale<'a> {
    /// One for each baseline file that the run uses.
    pub fn find(outcome: &Outcome, workspace: &'a Workspace) -> Vec<Self> {
        let mut users: BTreeMap<&Path, Vec<&Project>> = BTreeMap::new();
        for project in &workspace.projects {
            if let Some(path) = &project.baseline.path {
                users.entry(path).or_default().push(project);
            }
        }
        let stale = |projects: Vec<&'a Project>| {
            let baseline = &projects[0].baseline;
            let mut fates = baseline.compare(&outcome.baselined, &projects, outcome, workspace).fates;
            // The finding may lie in the function that was skipped.
            let partial = outcome.notices.iter().filter(|notice| notice.kind == NoticeKind::SkippedFunction);
            let base = baseline.base(&projects[0].baseline_base);
            let partial = BTreeSet::from_iter(partial.flat_map(|it| &it.path).map(|path| paths::relative(path, base)));
            let unsure = baseline.findings.iter().zip(&mut fates).filter(|(entry, _)| partial.contains(&entry.path));
            unsure.for_each(|(_, fate)| *fate = Fate::NotSought);
            Self { baseline, fates }
        };
        users.into_values().map(stale).collect()
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.baseline.with_fate(&self.fates, |fate| fate == Fate::Stale)
    }

    pub fn count(&self) -> usize {
        self.entries().count()
    }

    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        self.entries().map(|entry| {
            let message =
                format!("stale entry {}: {} no longer has this `{}`", entry.hashes()[0], entry.path, entry.rule);
            Notice::new(NoticeKind::Warning, self.baseline.path.as_deref(), message)
        })
    }

    /// Writes the baseline without them. The other entries stay as they are.
    pub fn prune(&self) -> Result<()> {
        let Some(path) = self.baseline.path.as_deref().filter(|_| self.count() > 0) else { return Ok(()) };
        let findings = self.baseline.with_fate(&self.fates, |fate| fate != Fate::Stale).cloned().collect();
        Baseline { findings, ..Baseline::default() }.write(path)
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
