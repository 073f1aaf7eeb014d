//! Runs the rules over a project's files.

use crate::{Analysis, Settings};
use cuda_lint_preprocess::{FileId, Sources};

/// Runs on the current rayon pool. `progress` is told how many files are done, and how many there are.
pub fn analyze(
    _sources: &Sources,
    _targets: &[FileId],
    _settings: &Settings,
    _progress: &(dyn Fn(usize, usize) + Sync),
) -> Analysis {
    Analysis::default()
}
