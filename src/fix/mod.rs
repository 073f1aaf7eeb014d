//! Applies fixes: in memory until nothing changes, and only then to the disk.

mod diff;
mod ignores;
mod trial;

pub use ignores::add_ignores;

use crate::disk::{self, Overlay, Provider};
use crate::finding::{Edit, Finding, Notice, NoticeKind};
use crate::lint::Outcome;
use crate::paths;
use anyhow::{Context, Result, ensure};
use cuda_lint_preprocess::{MAX_FILE_BYTES, SourceProvider, SourceText};
use cuda_lint_rules::Applicability;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use trial::Marks;

pub type Lint<'a> = &'a dyn Fn(&Overlay) -> Outcome;

pub struct Fixer<'a> {
    pub overlay: &'a Overlay,
    pub allows_unsafe: bool,
    pub lint: Lint<'a>,
    /// Looks for the findings that fixes draw, if that takes more rules than `lint` reports.
    pub audit: Option<Lint<'a>>,
}

impl Fixer<'_> {
    /// Makes every fix that draws no new finding. Returns the changes, and the outcome with them made.
    pub fn run(&self) -> Result<(Changes, Outcome)> {
        let first = (self.lint)(self.overlay);
        let wanted = Vec::from_iter((0..first.findings.len()).filter(|index| self.wants(&first.findings[*index])));
        let audited = self.audit.filter(|_| !wanted.is_empty()).map(|audit| audit(self.overlay));
        let attempt = |made: &BTreeSet<usize>| {
            let held = wanted.iter().filter(|index| !made.contains(index));
            let held = Marks::new(held.map(|index| (*index, &first.findings[*index])));
            trial::run(self, &first, audited.as_ref().unwrap_or(&first), held)
        };

        // All are tried at once. A group that does harm is split, until the fixes to blame stand alone.
        let (mut made, mut refused, mut groups) = (BTreeSet::new(), BTreeMap::new(), vec![wanted.clone()]);
        let mut best = attempt(&made)?;
        while let Some(group) = groups.pop() {
            let tried = made.iter().chain(&group).copied().collect();
            let trial = attempt(&tried)?;
            match (trial.harm.values().next(), &group[..]) {
                (None, _) => (made, best) = (tried, trial),
                (Some(harm), [alone]) => refused.extend([(*alone, harm.clone())]),
                _ => groups.extend(split(group, |index| trial.harm.contains_key(first.findings[index].place().path()))),
            }
        }

        let mut outcome = best.outcome.unwrap_or(first);
        for finding in &mut outcome.findings {
            if let Some(harm) = best.held.find(finding).and_then(|index| refused.get(&index))
                && finding.fix.take().is_some()
            {
                let message = format!("not fixed, because the fix would {harm}");
                outcome.notices.push(Notice::at(NoticeKind::Warning, finding.place(), message));
            }
        }
        Ok((best.changes, outcome))
    }

    fn wants(&self, finding: &Finding) -> bool {
        finding.fix.as_ref().is_some_and(|fix| self.allows_unsafe || fix.applicability == Applicability::Safe)
    }
}

/// The suspects and the others, or else two halves.
fn split(mut group: Vec<usize>, is_suspect: impl Fn(usize) -> bool) -> [Vec<usize>; 2] {
    let (suspects, others): (Vec<_>, Vec<_>) = group.iter().partition(|index| is_suspect(**index));
    if suspects.is_empty() || others.is_empty() {
        [group.split_off(group.len() / 2), group]
    } else {
        [suspects, others]
    }
}

#[derive(Default)]
pub struct Changes {
    pub files: BTreeMap<PathBuf, Change>,
}

pub struct Change {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    fixes: usize,
}

impl Changes {
    pub fn fixes(&self) -> usize {
        self.files.values().map(|change| change.fixes).sum()
    }

    /// Sorts some edits of one file, and makes them in the provider's overlay. They count as `fixes`.
    fn make(&mut self, provider: &mut Provider, edits: &mut [&Edit], fixes: usize) -> Result<()> {
        edits.sort_by_key(|edit| (edit.saved_range.start, edit.saved_range.end));
        let path = edits[0].place.path();
        let before = provider.read(path).with_context(|| format!("cannot read {}", paths::shown(path)))?;
        ensure!(decoded(&before) == edits[0].place.file.text(), changed_meanwhile(path));
        let after = apply(&before, edits);
        let change = self.files.entry(path.into()).or_insert(Change { before, after: Vec::new(), fixes: 0 });
        (change.after, change.fixes) = (after.clone(), change.fixes + fixes);
        provider.0.insert(path.into(), after);
        Ok(())
    }

    /// Writes every file that it can. It forgets the others, and returns a notice for each.
    pub fn write(&mut self) -> Vec<Notice> {
        let write = |path: &Path, change: &Change| {
            let now = disk::read(path, MAX_FILE_BYTES).ok();
            // It may have been fixed already, under another of its names.
            if now.as_ref() == Some(&change.after) {
                return Ok(());
            }
            ensure!(now.as_ref() == Some(&change.before), changed_meanwhile(path));
            disk::update(path, &change.after)
        };
        let mut failures = Vec::new();
        let mut is_written = |path: &PathBuf, change: &mut Change| {
            let note = |error: &_| failures.push(Notice::new(NoticeKind::Error, None, format!("{error:#}")));
            write(path, change).inspect_err(note).is_ok()
        };
        if !self.files.is_empty() {
            disk::uninterrupted(|| self.files.retain(&mut is_written));
        }
        failures
    }
}

fn apply(bytes: &[u8], edits: &[&Edit]) -> Vec<u8> {
    let (mut result, mut at) = (Vec::new(), 0);
    for edit in edits {
        result.extend(&bytes[at..edit.saved_range.start]);
        result.extend(&edit.saved_replacement);
        at = edit.saved_range.end;
    }
    result.extend(&bytes[at..]);
    result
}

fn decoded(bytes: &[u8]) -> String {
    SourceText::decode(bytes.into()).map_or(String::new(), |text| text.as_str().into())
}

fn changed_meanwhile(path: &Path) -> String {
    format!("{} changed while it was analysed, so it was not fixed", paths::shown(path))
}
