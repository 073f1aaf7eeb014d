//! `--since`: the findings that the project had at a past commit, under today's settings.

use super::resolve::Resolver;
use super::{Outcome, embedded, triage};
use crate::baseline::Baseline;
use crate::embedded::is_host;
use crate::finding::{Finding, Notice, NoticeKind};
use crate::git::Commit;
use crate::project::{self, Project};
use cuda_lint_preprocess::{SourceProvider, SourceText};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The files of a commit. What git does not track and no run lists, such as a generated header, is taken as it is now.
struct Past {
    commit: Arc<Commit>,
    now: Arc<dyn SourceProvider>,
    added: BTreeSet<PathBuf>,
}

impl SourceProvider for Past {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.commit.has(path) { self.commit.read(path, self.now.read(path).ok()) } else { self.now.read(path) }
    }

    fn is_file(&self, path: &Path) -> bool {
        self.commit.has(path) || (!self.added.contains(path) && self.now.is_file(path))
    }
}

/// Only the files that have `findings` are analysed again, or those that they may have been moved from.
pub fn known(
    project: &Project,
    commit: &Arc<Commit>,
    now: &Arc<dyn SourceProvider>,
    findings: &[Finding],
    errors: &mut Vec<Notice>,
) -> Baseline {
    let (mut files, added): (BTreeSet<_>, _) = project.files.iter().cloned().partition(|file| commit.has(file));
    let past: Arc<dyn SourceProvider> = Arc::new(Past { commit: commit.clone(), now: now.clone(), added });
    let faulty = findings.iter().map(|finding| finding.place().path().to_owned());
    let (mut targets, new): (BTreeSet<_>, _) = faulty.partition(|file| commit.has(file));

    let is_gone = |file: &&PathBuf| {
        let is_listed = file.strip_prefix(&commit.top).is_ok_and(|file| !project::is_in_tool_folder(file));
        let matters = file.starts_with(&project.root.folder) || !new.is_empty();
        is_listed && matters && project::is_source(file) && !project.files.contains(*file) && !now.is_file(file)
    };
    let gone = Vec::from_iter(commit.files().filter(is_gone));
    files.extend(gone.iter().filter(|file| !is_host(file)).map(|file| file.to_path_buf()));
    if !new.is_empty() {
        targets.extend(gone.iter().map(|file| file.to_path_buf()));
    }

    let (sources, mut outcome) = (project.sources(&files, &past), Outcome::default());
    let ids = Vec::from_iter(targets.iter().filter_map(|target| sources.id(target)));
    let analyze = || cuda_lint_rules::analyze(&sources, &ids, &project.settings(&sources), &|_, _| {});
    let analysis = if ids.is_empty() { Default::default() } else { analyze() };
    let mut found = triage::triage(project, Resolver::new(&sources, &[]), &ids, analysis, &mut outcome);
    embedded::search(project, &past, &targets, None, &mut found, &mut outcome);
    errors.extend(outcome.notices.into_iter().filter(|notice| notice.kind == NoticeKind::Error));
    if commit.is_incomplete() {
        errors.push(Notice::new(
            NoticeKind::Error,
            None,
            "--since: git lacks some files of that commit; fetch it whole",
        ));
    }

    let (old, _) = project.baseline.partition(found.open, &project.baseline_base);
    let left = old.iter().map(|finding| finding.place().path()).filter(|file| gone.iter().any(|gone| gone == file));
    let moves = moves(left.collect(), &*past, &new, &**now);
    Baseline::of(&old, &project.baseline_base, |file| moves.get(file).copied().unwrap_or(file))
}

/// Pairs files that are gone with new ones that share more than half of their lines, the most alike first.
fn moves<'a>(
    gone: BTreeSet<&'a Path>,
    past: &dyn SourceProvider,
    new: &'a BTreeSet<PathBuf>,
    now: &dyn SourceProvider,
) -> BTreeMap<&'a Path, &'a Path> {
    let lines = |provider: &dyn SourceProvider, path: &Path| {
        let text = provider.read(path).ok().and_then(|bytes| SourceText::decode(bytes).ok());
        let lines = text.iter().flat_map(|text| text.as_str().split(['\r', '\n']));
        HashSet::<String>::from_iter(lines.map(|line| line.replace(char::is_whitespace, "")))
    };
    let new = Vec::from_iter(new.iter().filter(|_| !gone.is_empty()).map(|file| (file.as_path(), lines(now, file))));
    let mut pairs = Vec::new();
    for from in gone {
        let before = lines(past, from);
        let likeness =
            |after: &HashSet<_>| 1000 * before.intersection(after).count() / before.len().max(after.len()).max(1);
        pairs.extend(new.iter().map(|(to, after)| (likeness(after), from, *to)).filter(|pair| pair.0 > 500));
    }
    pairs.sort();
    let (mut moves, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (_, from, to) in pairs.into_iter().rev() {
        if !moves.contains_key(from) && taken.insert(to) {
            moves.insert(from, to);
        }
    }
    moves
}
