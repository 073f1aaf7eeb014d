//! Applies fixes: in memory until nothing changes, and only then to the disk.

use crate::disk::{self, Overlay, Provider};
use crate::escape::printable;
use crate::finding::{Edit, Finding, Notice, NoticeKind};
use crate::lint::Outcome;
use crate::paths;
use anyhow::{Context, Result, bail, ensure};
use cuda_lint_preprocess::{MAX_FILE_BYTES, SourceProvider, SourceText};
use cuda_lint_rules::Applicability;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MAX_PASSES: usize = 50;

#[derive(Default)]
pub struct Changes {
    pub files: BTreeMap<PathBuf, Change>,
    pub fixes: usize,
}

/// A file's bytes.
pub struct Change {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// Lints and fixes until no fix is left. Returns the changes, and the outcome with them made.
pub fn converge(
    mut overlay: Overlay,
    allow_unsafe: bool,
    lint: impl Fn(&Overlay) -> Outcome,
) -> Result<(Changes, Outcome)> {
    let mut changes = Changes::default();
    for _ in 0..MAX_PASSES {
        let outcome = lint(&overlay);
        let (edits, fixes) = choose(&outcome.findings, allow_unsafe);
        if fixes == 0 {
            return Ok((changes, outcome));
        }
        let provider = Provider(overlay.clone());
        for (path, edits) in edits {
            let before = provider.read(path).with_context(|| format!("cannot read {}", paths::shown(path)))?;
            ensure!(decoded(&before) == edits[0].place.file.text, changed_meanwhile(path));
            let after = apply(&before, edits);
            changes.files.entry(path.into()).or_insert(Change { before, after: Vec::new() }).after = after.clone();
            overlay.insert(path.into(), after);
        }
        changes.fixes += fixes;
    }
    bail!("the fixes did not settle in {MAX_PASSES} passes, so none was made. This is a bug in cuda-lint")
}

/// The edits of one pass by file, and how many fixes they are. A fix that meets an earlier one waits for the next pass.
fn choose(findings: &[Finding], allow_unsafe: bool) -> (BTreeMap<&Path, Vec<&Edit>>, usize) {
    let mut chosen: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    let mut fixes = 0;
    for fix in findings.iter().filter_map(|finding| finding.fix.as_ref()) {
        let collides = |edit: &Edit| {
            let (range, mut others) = (&edit.place.range, chosen.get(edit.place.path()).into_iter().flatten());
            others.any(|other| other.place.range.start <= range.end && range.start <= other.place.range.end)
        };
        if (allow_unsafe || fix.applicability == Applicability::Safe) && !fix.edits.iter().any(collides) {
            fix.edits.iter().for_each(|edit| chosen.entry(edit.place.path()).or_default().push(edit));
            fixes += 1;
        }
    }
    (chosen, fixes)
}

fn apply(bytes: &[u8], mut edits: Vec<&Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.saved_range.start, edit.saved_range.end));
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

impl Changes {
    /// Writes every file that it can, and returns a notice for each of the others.
    pub fn write(&self) -> Vec<Notice> {
        let write = |(path, change): (&PathBuf, &Change)| {
            ensure!(disk::read(path, MAX_FILE_BYTES).is_ok_and(|now| now == change.before), changed_meanwhile(path));
            disk::write(path, &change.after)
        };
        let errors = self.files.iter().filter_map(|file| write(file).err());
        errors.map(|error| Notice::new(NoticeKind::Error, None, format!("{error:#}"))).collect()
    }

    /// A unified diff of the files' own bytes, for `patch -p1`.
    pub fn patch(&self) -> Vec<u8> {
        let mut patch = Vec::new();
        for (path, Change { before, after }) in &self.files {
            let [before, after] = [before, after].map(|bytes| Vec::from_iter(bytes.split_inclusive(|b| *b == b'\n')));
            patch.extend(diff(path, &before, &after));
        }
        patch
    }

    /// The same diff as text that is safe to show.
    pub fn shown(&self) -> String {
        let mut shown = Vec::new();
        for (path, Change { before, after }) in &self.files {
            let [before, after] = [before, after].map(|bytes| printable_lines(bytes));
            let [before, after] = [&before, &after].map(|lines| Vec::from_iter(lines.iter().map(String::as_bytes)));
            shown.extend(diff(path, &before, &after));
        }
        String::from_utf8_lossy(&shown).into()
    }
}

fn printable_lines(bytes: &[u8]) -> Vec<String> {
    let text = decoded(bytes);
    let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
    let escape = |line: &str| {
        let content = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
        format!("{}{}", printable(content), &line[content.len()..])
    };
    text.split_inclusive('\n').map(escape).collect()
}

/// Each line comes with its line end.
fn diff(path: &Path, before: &[&[u8]], after: &[&[u8]]) -> Vec<u8> {
    let name = paths::shown(path);
    let name = printable(name.trim_start_matches('/'));
    // `patch` reads a name up to a tab, or else up to a space.
    let end = if name.contains(' ') { "\t" } else { "" };
    let mut out = format!("--- a/{name}{end}\n+++ b/{name}{end}\n").into_bytes();
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, before, after);
    for hunk in similar::group_diff_ops(operations, 3) {
        out.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(before, after)) {
            out.extend(change.tag().to_string().bytes());
            out.extend(change.value());
            if !change.value().ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    out
}
