//! Findings in the protocol's terms.

use super::documents::Documents;
use crate::finding::{Finding, Label};
use crate::place::Place;
use crate::suppression;
use cuda_lint_rules::Applicability;
use lsp_types::{
    CodeActionKind, DiagnosticSeverity, Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, TextEdit,
};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// The protocol counts from 0, and columns in UTF-16 code units.
pub fn range(place: &Place) -> Range {
    let place = place.in_file();
    let position = |line: u32, offset: usize| {
        let text = place.file.text();
        Position::new(line - 1, text[line_start(text, offset)..offset].encode_utf16().count() as u32)
    };
    Range::new(position(place.start.line, place.range.start), position(place.end.line, place.range.end))
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind(['\r', '\n']).map_or(0, |end| end + 1)
}

pub fn diagnostic(finding: &Finding, documents: &Documents) -> Value {
    let related = |Label { place, text }: &Label| json!({ "location": { "uri": documents.uri(place.path()), "range": range(place) }, "message": text });
    json!({
        "range": range(finding.place()),
        "severity": if finding.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING },
        "code": finding.check.name(),
        "source": "cuda-lint",
        "message": Vec::from_iter([finding.message.clone()].into_iter().chain(finding.notes())).join("\n"),
        "relatedInformation": Value::from_iter(finding.related.iter().map(related)),
    })
}

/// `is_current` unless the buffer has been edited since, and the finding may have moved.
pub fn hover(finding: &Finding, is_current: bool) -> Hover {
    let page = MarkupContent { kind: MarkupKind::Markdown, value: finding.check.page().into() };
    Hover { contents: HoverContents::Markup(page), range: is_current.then(|| range(finding.place())) }
}

/// The finding's fix, and a comment that suppresses it.
pub fn code_actions(finding: &Finding, documents: &Documents) -> Vec<Value> {
    let action = |title: &str, is_preferred: bool, edits: Vec<(&Place, &str)>| {
        let mut files: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
        edits.into_iter().for_each(|edit| files.entry(edit.0.path()).or_default().push(edit));
        let changes = files.into_iter().map(|(path, edits)| (documents.uri(path), text_edits(edits, documents)));
        json!({
            "title": title,
            "kind": CodeActionKind::QUICKFIX,
            "diagnostics": [diagnostic(finding, documents)],
            "edit": { "changes": BTreeMap::from_iter(changes) },
            "isPreferred": is_preferred,
        })
    };
    let fix = finding.fix.as_ref().map(|fix| {
        let edits = fix.edits.iter().map(|edit| (&edit.place, edit.replacement.as_str()));
        action(&fix.title, fix.applicability == Applicability::Safe, edits.collect())
    });
    let suppress = suppression::comment_for(&[finding]).map(|edit| {
        action(&format!("Ignore {} here", finding.check.name()), false, vec![(&edit.place, &edit.replacement)])
    });
    fix.into_iter().chain(suppress).collect()
}

/// The edits of one file. A byte order mark is no column to us, but may be to an editor that sends one, so such a
/// buffer's first line is replaced whole.
fn text_edits(mut edits: Vec<(&Place, &str)>, documents: &Documents) -> Vec<TextEdit> {
    edits.sort_by_key(|(place, _)| (place.range.start, place.range.end));
    let (first, last) = (edits[0].0, edits[edits.len() - 1].0);
    if first.start.line > 1 || !documents.has_mark(first.path()) {
        return edits.into_iter().map(|(place, text)| TextEdit::new(range(place), text.into())).collect();
    }
    let (text, end) = (first.file.text(), last.range.end);
    let rest = text[end..].find(['\r', '\n']).map_or(text.len(), |length| end + length);
    let next_line = rest + if text[rest..].starts_with("\r\n") { 2 } else { usize::from(rest < text.len()) };
    let mut lines = text[..next_line].to_string();
    edits.iter().rev().for_each(|(place, text)| lines.replace_range(place.range.clone(), text));
    let whole = Range::new(Position::new(0, 0), Position::new(last.end.line, 0));
    vec![TextEdit::new(whole, format!("\u{feff}{lines}"))]
}
