//! From the analysis's spans to places in files.

use crate::comments::Comments;
use crate::finding::{Check, Edit, Finding, Fix, Label, Place, SourceFile};
use crate::fingerprint::Fingerprint;
use cuda_lint_preprocess::{FileId, SourceText, Sources, Span};
use cuda_lint_rules as rules;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub struct Resolver<'a> {
    sources: &'a Sources,
    files: HashMap<FileId, Arc<SourceFile>>,
}

impl<'a> Resolver<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, files: HashMap::new() }
    }

    /// `comments` are those of the file of the primary label.
    pub fn finding(&mut self, diagnostic: rules::Diagnostic, comments: &Comments) -> Option<Finding> {
        let primary = self.label(diagnostic.primary)?;
        Some(Finding {
            check: Check::Rule(diagnostic.rule),
            message: diagnostic.message,
            fingerprint: Fingerprint::new(comments, primary.place.lines()),
            primary,
            related: diagnostic.related.into_iter().filter_map(|label| self.label(label)).collect(),
            symptom: diagnostic.symptom,
            help: diagnostic.help,
            fix: diagnostic.fix.and_then(|fix| self.fix(fix)),
            leaders: Vec::new(),
        })
    }

    /// None in our own built-in headers, which a user cannot open.
    pub fn place(&mut self, file: FileId, range: Range<usize>) -> Option<Place> {
        let text = self.sources.text(file).ok().filter(|_| !self.sources.is_builtin(file))?;
        let source = self.files.entry(file).or_insert_with(|| {
            Arc::new(SourceFile { path: self.sources.path(file).into(), text: text.as_str().into() })
        });
        let boundary = |offset: usize| {
            (0..=offset.min(source.text.len())).rfind(|offset| source.text.is_char_boundary(*offset)).unwrap_or(0)
        };
        Some(Place::new(source.clone(), text, boundary(range.start)..boundary(range.end.max(range.start))))
    }

    fn span(&mut self, span: Span) -> Option<Place> {
        self.place(span.file, span.start as usize..span.end as usize)
    }

    fn label(&mut self, label: rules::Label) -> Option<Label> {
        Some(Label { place: self.span(label.span)?, text: label.text })
    }

    /// A fix stands or falls whole. An inexact span lies in a macro's body, which other uses share.
    fn fix(&mut self, fix: rules::Fix) -> Option<Fix> {
        let edits = fix.edits.into_iter().map(|edit| {
            let place = self.span(edit.span).filter(|_| edit.span.exact)?;
            let text = self.sources.text(edit.span.file).ok()?;
            let replacement = edit.replacement.replace('\n', line_end(text, place.start.line));
            let saved = |offset: usize| text.original_offset(offset as u32);
            let saved_range = saved(place.range.start)..saved(place.range.end);
            Some(Edit { place, saved_range, saved_replacement: text.encode(&replacement), replacement })
        });
        let edits = edits.collect::<Option<Vec<_>>>().filter(|edits| !edits.is_empty())?;
        Some(Fix { title: fix.title, applicability: fix.applicability, edits })
    }
}

/// How `line` ends, or the line above it if it is the last. Files mix line ends.
fn line_end(text: &SourceText, line: u32) -> &'static str {
    let ending =
        |line| ["\r\n", "\r", "\n"].into_iter().find(|end| text.as_str()[text.line_range(line).end..].starts_with(end));
    ending(line).or_else(|| ending((line - 1).max(1))).unwrap_or("\n")
}
