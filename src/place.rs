//! Places in the text of a file.

use cuda_lint_preprocess::SourceText;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub decoded: SourceText,
}

impl SourceFile {
    pub fn new(path: &Path, decoded: SourceText) -> Self {
        Self { path: path.into(), decoded }
    }

    pub fn text(&self) -> &str {
        self.decoded.as_str()
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<SourceFile>,
    /// Bytes of the decoded text.
    pub range: Range<usize>,
    pub start: Position,
    pub end: Position,
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let [start, end] = [range.start, range.end.max(range.start)].map(|at| file.text().floor_char_boundary(at));
        let position = |offset: usize| {
            let (line, column) = file.decoded.line_column(offset as u32);
            Position { line, column }
        };
        Self { file: file.clone(), start: position(start), end: position(end), range: start..end }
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

    /// How its first line ends, or the line above that if it is the last. Files mix line ends.
    pub fn line_end(&self) -> &'static str {
        let rest = |line| &self.file.text()[self.file.decoded.line_range(line).end..];
        let ending = |line| ["\r\n", "\r", "\n"].into_iter().find(|end| rest(line).starts_with(end));
        ending(self.start.line).or_else(|| ending((self.start.line - 1).max(1))).unwrap_or("\n")
    }

    /// `path:line:column`, as editors and terminals link it.
    pub fn shown(&self) -> String {
        format!("{}:{}:{}", crate::paths::shown(self.path()), self.start.line, self.start.column)
    }
}
