//! Makes some fixes in memory, and sees what comes of them.

use super::{Changes, Fixer};
use crate::disk::Provider;
use crate::finding::{Check, Edit, Finding, NoticeKind};
use crate::lint::Outcome;
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

const MAX_PASSES: usize = 50;

pub struct Trial {
    pub changes: Changes,
    /// With the changes made. None if there are none.
    pub outcome: Option<Outcome>,
    /// Where the findings that were held back now are.
    pub held: Marks,
    /// For each file that got worse, how.
    pub harm: BTreeMap<PathBuf, String>,
}

/// Lints and fixes until only the fixes of `held` are left. `audited` is the audit of the unchanged files.
pub fn run(fixer: &Fixer, first: &Outcome, audited: &Outcome, mut held: Marks) -> Result<Trial> {
    let mut known = Marks::new(audited.faults().enumerate());
    let (mut provider, mut changes, mut outcome) = (Provider(fixer.overlay.clone()), Changes::default(), None);
    for _ in 0..MAX_PASSES {
        let findings = &outcome.as_ref().unwrap_or(first).findings;
        let chosen = choose(findings.iter().filter(|finding| fixer.wants(finding) && held.find(finding).is_none()));
        if chosen.is_empty() {
            let harm = outcome.as_ref().map_or_else(BTreeMap::new, |outcome| {
                let audit = fixer.audit.map(|audit| audit(&provider.0));
                harm(audited, &known, audit.as_ref().unwrap_or(outcome))
            });
            return Ok(Trial { changes, outcome, held, harm });
        }
        for (path, Chosen { mut edits, fixes }) in chosen {
            changes.make(&mut provider, &mut edits, fixes)?;
            known.follow(path, &edits);
            held.follow(path, &edits);
        }
        outcome = Some((fixer.lint)(&provider.0));
    }
    bail!("the fixes did not settle in {MAX_PASSES} passes, so none was made. This is a bug in cuda-lint")
}

#[derive(Default)]
struct Chosen<'a> {
    edits: Vec<&'a Edit>,
    /// How many fixes start in this file.
    fixes: usize,
}

/// The edits of one pass by file. A fix that meets an earlier one waits for the next pass.
fn choose<'a>(findings: impl Iterator<Item = &'a Finding>) -> BTreeMap<&'a Path, Chosen<'a>> {
    let mut chosen: BTreeMap<&Path, Chosen> = BTreeMap::new();
    for fix in findings.filter_map(|finding| finding.fix.as_ref()) {
        let collides = |edit: &Edit| {
            let mut others = chosen.get(edit.place.path()).into_iter().flat_map(|file| &file.edits);
            others.any(|other| touch(&other.place.range, &edit.place.range))
        };
        if !fix.edits.iter().any(collides) {
            for (index, edit) in fix.edits.iter().enumerate() {
                let file = chosen.entry(edit.place.path()).or_default();
                file.edits.push(edit);
                file.fixes += usize::from(index == 0);
            }
        }
    }
    chosen
}

fn touch(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}

fn harm(before: &Outcome, known: &Marks, after: &Outcome) -> BTreeMap<PathBuf, String> {
    let gaps = |outcome: &Outcome, path: &Option<PathBuf>| {
        outcome.notices.iter().filter(|notice| notice.kind != NoticeKind::Warning && notice.path == *path).count()
    };
    let unread = after.notices.iter().filter(|notice| gaps(after, &notice.path) > gaps(before, &notice.path));
    let unread = unread.map(|notice| (notice.path.clone().unwrap_or_default(), "leave code unanalysed".into()));
    // A comment that a fix makes needless is no fault of the fix.
    let drawn = after.faults().filter(|new| new.check != Check::UnusedSuppression && known.find(new).is_none());
    let drawn = drawn.map(|new| (new.place().path().into(), format!("draw a finding of `{}`", new.check.name())));
    unread.chain(drawn).collect()
}

/// The places of numbered findings, kept up as their files are edited.
pub struct Marks(BTreeMap<PathBuf, Vec<(usize, Check, Range<usize>)>>);

impl Marks {
    pub fn new<'a>(findings: impl Iterator<Item = (usize, &'a Finding)>) -> Self {
        let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (number, finding) in findings {
            let place = finding.place().in_file();
            files.entry(place.path().into()).or_default().push((number, finding.check, place.range.clone()));
        }
        Self(files)
    }

    /// The number of the finding that this one was before the edits.
    pub fn find(&self, finding: &Finding) -> Option<usize> {
        let place = finding.place().in_file();
        let mut marks = self.0.get(place.path())?.iter();
        marks.find(|(_, check, range)| *check == finding.check && touch(range, &place.range)).map(|m| m.0)
    }

    /// `edits` are sorted. A mark that an edit touches takes in the replacement.
    fn follow(&mut self, path: &Path, edits: &[&Edit]) {
        for (_, _, range) in self.0.get_mut(path).into_iter().flatten() {
            for Edit { place, replacement, .. } in edits.iter().rev() {
                let moved = |offset: usize| offset.max(place.range.end) - place.range.len() + replacement.len();
                if place.range.start <= range.end {
                    let is_before = place.range.end < range.start;
                    range.start = if is_before { moved(range.start) } else { range.start.min(place.range.start) };
                    range.end = moved(range.end);
                }
            }
        }
    }
}
