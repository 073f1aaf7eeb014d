//! Findings and notices, with everything resolved that a report or a fix needs.

use crate::fingerprint::Fingerprint;
use cuda_lint_preprocess::SourceText;
use cuda_lint_rules::{Applicability, Rule};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a finding is reported under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Check {
    Rule(Rule),
    UnusedSuppression,
}

impl Check {
    pub fn all() -> impl Iterator<Item = Check> {
        Rule::ALL.iter().copied().map(Check::Rule).chain([Check::UnusedSuppression])
    }

    pub fn name(self) -> &'static str {
        match self {
            Check::Rule(rule) => rule.name(),
            Check::UnusedSuppression => "unused-suppression",
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Check::Rule(rule) => rule.summary(),
            Check::UnusedSuppression => "A suppression comment suppresses nothing",
        }
    }

    pub fn page(self) -> &'static str {
        match self {
            Check::Rule(rule) => rule.page(),
            Check::UnusedSuppression => include_str!("suppression/unused_suppression.md"),
        }
    }

    /// The default rules find code that fails. The others give advice.
    pub fn is_error(self) -> bool {
        matches!(self, Check::Rule(rule) if rule.is_default())
    }

    pub fn level(self) -> &'static str {
        if self.is_error() { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Check,
    pub message: String,
    pub primary: Label,
    pub related: Vec<Label>,
    /// Empty if nothing happens at run time.
    pub symptom: String,
    pub help: String,
    pub fix: Option<Fix>,
    pub fingerprint: Fingerprint,
    /// The rule and offset of each finding in its file that it may only follow from.
    pub leaders: Vec<(Rule, usize)>,
}

impl Finding {
    pub fn place(&self) -> &Place {
        &self.primary.place
    }

    /// The lines that follow the message: the symptom and the help.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let notes = [("symptom", &self.symptom), ("help", &self.help)];
        notes.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}: {text}"))
    }
}

#[derive(Clone, Debug)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub applicability: Applicability,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub place: Place,
    /// With the file's own line ends.
    pub replacement: String,
    /// The same edit on the file as it was saved.
    pub saved_range: Range<usize>,
    pub saved_replacement: Vec<u8>,
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<SourceFile>,
    /// Bytes of the decoded text.
    pub range: Range<usize>,
    pub start: Position,
    pub end: Position,
}

impl Place {
    pub fn new(file: Arc<SourceFile>, text: &SourceText, range: Range<usize>) -> Self {
        let position = |offset: usize| {
            let (line, column) = text.line_column(offset as u32);
            Position { line, column }
        };
        Self { file, start: position(range.start), end: position(range.end), range }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.start.line..=self.end.line
    }

    pub fn shares_a_line_with(&self, other: &Place) -> bool {
        self.path() == other.path() && self.start.line <= other.end.line && other.start.line <= self.end.line
    }

    /// `path:line:column`, as editors and terminals link it.
    pub fn shown(&self) -> String {
        format!("{}:{}:{}", crate::paths::shown(self.path()), self.start.line, self.start.column)
    }
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Something to say about the run itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Notice {
    pub kind: NoticeKind,
    pub path: Option<PathBuf>,
    pub line: Option<u32>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoticeKind {
    Warning,
    SkippedFile,
    SkippedFunction,
    /// The run is incomplete, and exits with 2.
    Error,
}

impl Notice {
    pub fn new(kind: NoticeKind, path: Option<&Path>, message: impl Into<String>) -> Self {
        Self { kind, path: path.map(Path::to_owned), line: None, message: message.into() }
    }

    pub fn at_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn shown(&self) -> String {
        match (self.path.as_deref().map(crate::paths::shown), self.line) {
            (Some(path), Some(line)) => format!("{path}:{line}: {}", self.message),
            (Some(path), None) => format!("{path}: {}", self.message),
            (None, _) => self.message.clone(),
        }
    }
}
