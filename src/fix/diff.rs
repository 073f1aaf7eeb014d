//! Changes as unified diffs.

use super::{Change, Changes, decoded};
use crate::escape::printable;
use crate::paths;
use std::path::Path;

impl Changes {
    /// A unified diff of the files' own bytes, for `patch -p1`.
    pub fn patch(&self) -> Vec<u8> {
        let mut patch = Vec::new();
        for (path, Change { before, after, .. }) in &self.files {
            let [before, after] = [before, after].map(|bytes| Vec::from_iter(bytes.split_inclusive(|b| *b == b'\n')));
            patch.extend(diff(path, &before, &after));
        }
        patch
    }

    /// The same diff as text that is safe to show.
    pub fn shown(&self) -> String {
        let mut shown = Vec::new();
        for (path, Change { before, after, .. }) in &self.files {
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
