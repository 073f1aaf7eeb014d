//! What an analysis returns.

use crate::Rule;
use cuda_lint_preprocess::{FileId, Span};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// Sorted by path, position and rule.
    pub diagnostics: Vec<Diagnostic>,
    /// The other files in which code that the targets call has a finding.
    pub faulty_elsewhere: Vec<FileId>,
    pub callers: BTreeSet<Caller>,
    pub skipped: Vec<Skipped>,
    pub crashes: Vec<Crash>,
    /// The configuration's models that describe no call in the project.
    pub unmatched_models: Vec<String>,
    pub stats: Stats,
    pub coverage: crate::coverage::Coverage,
}

/// A file whose run gave a finding in another, its `home`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caller {
    pub home: FileId,
    pub file: FileId,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: Rule,
    /// One line that says what is wrong. It may quote the source.
    pub message: String,
    pub primary: Label,
    /// The allocation, free or launch behind the finding, and the calls that lead to it, in the order they run.
    pub related: Vec<Label>,
    /// What happens at run time.
    pub symptom: String,
    /// How to mend it.
    pub help: String,
    pub fix: Option<Fix>,
    /// Later faults in its file that may be the same mistake. They count once this finding is accepted.
    pub consequences: Vec<Diagnostic>,
    /// The launch that shows a fault of a kernel or launch. A rule leaves it empty, for the kernel checker to fill in.
    pub witness: Option<Box<crate::witness::Witness>>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub applicability: Applicability,
    /// Disjoint, and all on exact spans.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applicability {
    /// There is one right answer.
    Safe,
    /// It needs judgement.
    Unsafe,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Span,
    /// A `\n` in it stands for the file's own line end.
    pub replacement: String,
}

/// A file or function that was not analysed, or not to its end.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub file: FileId,
    /// The function's name, empty if it could not be read, and its place; none for a whole file.
    pub function: Option<(String, Span)>,
    pub reason: String,
}

/// A panic of ours while analysing a file.
#[derive(Clone, Debug)]
pub struct Crash {
    pub file: FileId,
    pub message: String,
}

/// Counts over the files that are reported on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub files: usize,
    /// Files with a kernel, a launch or a call of the CUDA API.
    pub cuda_files: usize,
    /// Functions analysed as entries.
    pub functions: usize,
    /// API calls and launches in live code. This and the next two need `Settings::coverage`.
    pub live_calls: usize,
    /// Those of them in functions that were parsed and lowered.
    pub lowered_calls: usize,
    /// API calls and launches in conditional branches that were left out, `#if 0` aside.
    pub left_out_calls: usize,
}
