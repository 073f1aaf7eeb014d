//! Findings and notices, with everything resolved that a report or a fix needs.

use crate::fingerprint::Fingerprint;
use crate::place::Place;
use cuda_lint_rules::{Applicability, Rule};
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    pub fn default_level(self) -> Level {
        if matches!(self, Check::Rule(rule) if rule.is_default()) { Level::Error } else { Level::Warning }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Warning => "warning",
            Level::Error => "error",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub check: Check,
    pub level: Level,
    pub message: String,
    pub primary: Label,
    pub related: Vec<Label>,
    /// Empty if nothing happens at run time.
    pub symptom: String,
    pub help: String,
    pub fix: Option<Fix>,
    pub fingerprint: Fingerprint,
    /// Its place in the code that was analysed, if that was taken from a Python file or a notebook.
    pub embedded: Option<Place>,
    /// The rule and offset of each finding in its file that it may only follow from.
    pub leaders: Vec<(Rule, usize)>,
    pub witness: Option<Box<Witness>>,
}

/// The launch that shows a fault, with its places.
#[derive(Clone, Debug)]
pub struct Witness {
    pub launch: cuda_lint_rules::witness::Witness,
    /// The kernel's name in its definition, and the file from which it is launched.
    pub home: Option<(Place, PathBuf)>,
    pub accesses: Vec<Place>,
}

impl Finding {
    pub fn place(&self) -> &Place {
        &self.primary.place
    }

    /// Its place in C++ text.
    pub fn code(&self) -> &Place {
        self.embedded.as_ref().unwrap_or(self.place())
    }

    /// Moves it from extracted code to where that is written. A fix that cannot be written there is dropped.
    pub fn lift(&mut self) {
        self.embedded = Some(self.place().clone());
        for label in self.related.iter_mut().chain([&mut self.primary]) {
            label.place = label.place.visible();
        }
        if let Some(Witness { home, accesses, .. }) = self.witness.as_deref_mut() {
            home.iter_mut().map(|(kernel, _)| kernel).chain(accesses).for_each(|place| *place = place.visible());
        }
        self.fix = self.fix.take().and_then(|fix| {
            Some(Fix { edits: fix.edits.into_iter().map(Edit::in_file).collect::<Option<_>>()?, ..fix })
        });
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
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

impl Fix {
    /// What it does, and which flag makes it.
    pub fn note(&self) -> String {
        match self.applicability {
            Applicability::Safe => format!("fix (--fix): {}", self.title),
            Applicability::Unsafe => format!("fix (--unsafe-fixes): {}", self.title),
        }
    }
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

impl Edit {
    /// A `\n` in `replacement` stands for the file's own line end.
    pub fn new(place: Place, replacement: &str) -> Self {
        let replacement = replacement.replace('\n', place.line_end());
        Self::verbatim(place, replacement)
    }

    /// The same edit of the file on the disk, if it can be written there.
    pub fn in_file(self) -> Option<Self> {
        let Some(origin) = &self.place.file.origin else { return Some(self) };
        let (place, replacement) = origin.edit(&self.place.range, &self.replacement)?;
        Self::verbatim(place, replacement).in_file()
    }

    fn verbatim(place: Place, replacement: String) -> Self {
        let text = &place.file.decoded;
        let saved = |offset: usize| text.original_offset(offset as u32);
        let saved_range = saved(place.range.start)..saved(place.range.end);
        Self { saved_range, saved_replacement: text.encode(&replacement), replacement, place }
    }
}

/// Something to say about the run itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Notice {
    pub kind: NoticeKind,
    pub path: Option<PathBuf>,
    pub line: Option<u32>,
    /// In a notebook, the cell and the line within it.
    pub cell: Option<(usize, u32)>,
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
        Self { kind, path: path.map(Path::to_owned), line: None, cell: None, message: message.into() }
    }

    pub fn at(kind: NoticeKind, place: &Place, message: impl Into<String>) -> Self {
        let place = place.visible();
        let cell = place.file.cell.map(|cell| (cell, place.start.line));
        Self { line: Some(place.in_file().start.line), cell, ..Self::new(kind, Some(place.path()), message) }
    }

    pub fn shown(&self) -> String {
        match (self.path.as_deref().map(crate::paths::shown), self.cell, self.line) {
            (Some(path), Some((cell, line)), _) => format!("{path}:cell {cell}:{line}: {}", self.message),
            (Some(path), None, Some(line)) => format!("{path}:{line}: {}", self.message),
            (Some(path), ..) => format!("{path}: {}", self.message),
            (None, ..) => self.message.clone(),
        }
    }
}
