//! Places in the text of a file, of a notebook's cell, or of code that a Python string holds.

use crate::excerpt::Origin;
use crate::paths;
use cuda_lint_preprocess::SourceText;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub decoded: SourceText,
    /// Where the text comes from, if it is not a whole file's.
    pub origin: Option<Origin>,
    /// Its number among all cells of the notebook at `path`, from 1.
    pub cell: Option<usize>,
}

impl SourceFile {
    pub fn new(path: &Path, decoded: SourceText) -> Self {
        Self { path: path.into(), decoded, origin: None, cell: None }
    }

    pub fn text(&self) -> &str {
        self.decoded.as_str()
    }

    /// Its path from `base`, and its cell.
    pub fn name(&self, base: &Path) -> String {
        paths::relative(&self.path, base) + &self.cell.map_or(String::new(), |cell| format!(":cell {cell}"))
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
        let (own, other) = (self.in_file(), other.in_file());
        own.path() == other.path() && own.start.line <= other.end.line && other.start.line <= own.end.line
    }

    /// Where a user sees it: in a file or a cell.
    pub fn visible(&self) -> Place {
        match &self.file.origin {
            Some(origin) if self.file.cell.is_none() => {
                origin.place(&self.range).map_or(self.clone(), |it| it.visible())
            }
            _ => self.clone(),
        }
    }

    /// Where it is in the file on the disk, which for a notebook is JSON.
    pub fn in_file(&self) -> Place {
        let outer = self.file.origin.as_ref().and_then(|origin| origin.place(&self.range));
        outer.map_or_else(|| self.clone(), |outer| outer.in_file())
    }

    /// Sorts by path and position.
    pub fn order(&self) -> (&Path, Option<usize>, Position) {
        (self.path(), self.file.cell, self.start)
    }

    /// How its first line ends, or the line above that if it is the last. Files mix line ends.
    pub fn line_end(&self) -> &'static str {
        let rest = |line| &self.file.text()[self.file.decoded.line_range(line).end..];
        let ending = |line| ["\r\n", "\r", "\n"].into_iter().find(|end| rest(line).starts_with(end));
        ending(self.start.line).or_else(|| ending((self.start.line - 1).max(1))).unwrap_or("\n")
    }

    /// `path:line:column`, as editors and terminals link it.
    pub fn shown(&self) -> String {
        self.shown_from(paths::working_folder())
    }

    pub fn shown_from(&self, base: &Path) -> String {
        format!("{}:{}:{}", self.file.name(base), self.start.line, self.start.column)
    }
}
