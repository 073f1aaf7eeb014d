//! `--add-ignores`.

use super::{Changes, Lint};
use crate::disk::{Overlay, Provider};
use crate::finding::{Check, Finding};
use crate::lint::Outcome;
use crate::place::Place;
use crate::project::Workspace;
use crate::suppression;
use anyhow::Result;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Comments on every finding in the given files, and on those that wait behind them. Returns the changes, and the
/// outcome with them made.
pub fn add_ignores(workspace: &Workspace, overlay: &Overlay, lint: Lint) -> Result<(Changes, Outcome)> {
    let first = lint(overlay);
    let was_given = |finding: &&Finding| {
        let path = finding.place().path();
        finding.check != Check::UnusedSuppression && workspace.project_of(path).is_some_and(|it| it.was_given(path))
    };
    let mut faults = Vec::from_iter(first.faults().filter(was_given));
    faults.sort_by_key(|finding| finding.place().order());
    let mut files: BTreeMap<_, (Vec<_>, usize)> = BTreeMap::new();
    let share_a_line = |a: &Place, b: &Place| Arc::ptr_eq(&a.file, &b.file) && a.start.line == b.start.line;
    for line in faults.chunk_by(|a, b| share_a_line(a.code(), b.code())) {
        if let Some(edit) = suppression::comment_for(line) {
            let (edits, count) = files.entry(line[0].place().path()).or_default();
            edits.push(edit);
            *count += line.len();
        }
    }
    if files.is_empty() {
        return Ok((Changes::default(), first));
    }
    let (mut provider, mut changes) = (Provider(overlay.clone()), Changes::default());
    for (edits, count) in files.values() {
        changes.make(&mut provider, &mut Vec::from_iter(edits), *count)?;
    }
    Ok((changes, lint(&provider.0)))
}
