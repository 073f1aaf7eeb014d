//! Findings in the protocol's terms.

use super::documents::Documents;
use crate::finding::{Check, Finding, Label, Place};
use cuda_lint_rules::Applicability;
use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Hover, HoverContents,
    Location, MarkupContent, MarkupKind, NumberOrString, Position, Range, TextEdit, WorkspaceEdit,
};
use std::path::Path;

/// The protocol counts from 0, and columns in UTF-16 code units.
pub fn range(place: &Place) -> Range {
    let position = |line: u32, offset: usize| {
        let text = &place.file.text;
        Position::new(line - 1, text[line_start(text, offset)..offset].encode_utf16().count() as u32)
    };
    Range::new(position(place.start.line, place.range.start), position(place.end.line, place.range.end))
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\r', '\n']).map_or(0, |end| end + 1)
}

pub fn diagnostic(finding: &Finding, documents: &Documents) -> Diagnostic {
    let related = |label: &Label| {
        let location = Location::new(documents.uri(label.place.path())?, range(&label.place));
        Some(DiagnosticRelatedInformation { location, message: label.text.clone() })
    };
    Diagnostic {
        range: range(finding.place()),
        severity: Some(if finding.check.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(finding.check.name().into())),
        source: Some("cuda-lint".into()),
        message: Vec::from_iter([finding.message.clone()].into_iter().chain(finding.notes())).join("\n"),
        related_information: Some(finding.related.iter().filter_map(related).collect()),
        ..Diagnostic::default()
    }
}

pub fn hover(finding: &Finding) -> Hover {
    let page = MarkupContent { kind: MarkupKind::Markdown, value: finding.check.page().into() };
    Hover { contents: HoverContents::Markup(page), range: Some(range(finding.place())) }
}

/// The finding's fix, and a comment that suppresses it.
pub fn code_actions(finding: &Finding, documents: &Documents) -> Vec<CodeAction> {
    let action = |title: String, is_preferred: bool, edits: Vec<(&Path, TextEdit)>| {
        let mut edit = WorkspaceEdit::default();
        for (path, text_edit) in edits {
            edit.changes.get_or_insert_default().entry(documents.uri(path)?).or_default().push(text_edit);
        }
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic(finding, documents)]),
            edit: Some(edit),
            is_preferred: Some(is_preferred),
            ..CodeAction::default()
        })
    };
    let fix = finding.fix.as_ref().and_then(|fix| {
        let edits = fix.edits.iter().map(|e| (e.place.path(), TextEdit::new(range(&e.place), e.replacement.clone())));
        action(fix.title.clone(), fix.applicability == Applicability::Safe, edits.collect())
    });
    let suppress = suppression(finding).and_then(|edit| {
        action(format!("Ignore {} here", finding.check.name()), false, vec![(finding.place().path(), edit)])
    });
    fix.into_iter().chain(suppress).collect()
}

/// A comment on a new line above the finding. There is none within a macro, which the line would cut short.
fn suppression(finding: &Finding) -> Option<TextEdit> {
    let (Check::Rule(rule), place) = (finding.check, finding.place()) else { return None };
    let (above, line) = place.file.text.split_at(line_start(&place.file.text, place.range.start));
    if above.trim_end().ends_with('\\') {
        return None;
    }
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let line_end = if above.ends_with("\r\n") { "\r\n" } else { "\n" };
    let start = Position::new(place.start.line - 1, 0);
    Some(TextEdit::new(Range::new(start, start), format!("{indent}// cuda-lint: ignore[{}]{line_end}", rule.name())))
}
