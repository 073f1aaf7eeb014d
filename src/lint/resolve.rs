//! From the analysis's spans to places in files.

use crate::comments::Comments;
use crate::finding::{Check, Edit, Finding, Fix, Label, Witness};
use crate::fingerprint::Fingerprint;
use crate::place::{Place, SourceFile};
use cuda_lint_preprocess::{FileId, Sources, Span};
use cuda_lint_rules as rules;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Resolver<'a> {
    pub sources: &'a Sources,
    files: HashMap<FileId, Arc<SourceFile>>,
}

impl<'a> Resolver<'a> {
    /// `extracted` are the files whose text is taken from a Python file or a notebook.
    pub fn new(sources: &'a Sources, extracted: &[Arc<SourceFile>]) -> Self {
        let files = extracted.iter().filter_map(|file| Some((sources.id(&file.path)?, file.clone())));
        Self { sources, files: files.collect() }
    }

    /// The file on the disk that holds the text.
    pub fn home(&self, file: FileId) -> PathBuf {
        let start = self.files.get(&file).map(|file| Place::new(file, 0..0).in_file());
        start.map_or_else(|| self.sources.path(file).into(), |start| start.path().into())
    }

    /// `comments` are those of the file of the primary label.
    pub fn finding(&mut self, diagnostic: rules::Diagnostic, comments: &Comments) -> Option<Finding> {
        let primary = self.label(diagnostic.primary)?;
        Some(Finding {
            check: Check::Rule(diagnostic.rule),
            level: Check::Rule(diagnostic.rule).default_level(),
            message: diagnostic.message,
            fingerprint: Fingerprint::new(comments, primary.place.lines()),
            primary,
            related: diagnostic.related.into_iter().filter_map(|label| self.label(label)).collect(),
            symptom: diagnostic.symptom,
            help: diagnostic.help,
            fix: diagnostic.fix.and_then(|fix| self.fix(fix)),
            embedded: None,
            leaders: Vec::new(),
            witness: diagnostic.witness.map(|witness| Box::new(self.witness(*witness))),
        })
    }

    fn witness(&mut self, launch: rules::witness::Witness) -> Witness {
        let home = launch.home.and_then(|home| Some((self.span(home.kernel)?, self.home(home.unit))));
        Witness { home, accesses: launch.accesses.iter().filter_map(|span| self.span(*span)).collect(), launch }
    }

    /// None in our own built-in headers, which a user cannot open.
    pub fn place(&mut self, file: FileId, range: Range<usize>) -> Option<Place> {
        let text = self.sources.text(file).ok().filter(|_| !self.sources.is_builtin(file))?;
        let new = || Arc::new(SourceFile::new(self.sources.path(file), text.clone()));
        Some(Place::new(self.files.entry(file).or_insert_with(new), range))
    }

    pub fn span(&mut self, span: Span) -> Option<Place> {
        self.place(span.file, span.start as usize..span.end as usize)
    }

    fn label(&mut self, label: rules::Label) -> Option<Label> {
        Some(Label { place: self.span(label.span)?, text: label.text })
    }

    /// A fix stands or falls whole. An inexact span lies in a macro's body, which other uses share.
    fn fix(&mut self, fix: rules::Fix) -> Option<Fix> {
        let edits = fix.edits.into_iter();
        let edits =
            edits.map(|edit| Some(Edit::new(self.span(edit.span).filter(|_| edit.span.exact)?, &edit.replacement)));
        let edits = edits.collect::<Option<Vec<_>>>().filter(|edits| !edits.is_empty())?;
        Some(Fix { title: fix.title, applicability: fix.applicability, edits })
    }
}
