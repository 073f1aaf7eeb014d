//! Findings with their source lines and labels.

use crate::escape::{is_unprintable, printable};
use crate::finding::{Finding, Fix};
use crate::paths;
use crate::place::Place;
use anyhow::Result;
use codespan_reporting::diagnostic::{Diagnostic, Label, LabelStyle, Severity};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Chars, Config};
use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

/// Generated code can have lines of megabytes. A label on a longer line becomes a note.
const MAX_LINE_BYTES: usize = 1000;

pub fn render(findings: &[Finding], color: bool) -> Result<String> {
    let config = Config { chars: Chars::ascii(), ..Config::default() };
    let mut buffer = if color { Buffer::ansi() } else { Buffer::no_color() };
    let mut files = Files::default();
    for finding in findings {
        let diagnostic = diagnostic(finding, &mut files);
        term::emit_to_write_style(&mut buffer, &config, &files.shown, &diagnostic)?;
        if diagnostic.labels.is_empty() {
            writeln!(buffer)?;
        }
    }
    Ok(String::from_utf8(buffer.into_inner())?)
}

fn diagnostic<'a>(finding: &'a Finding, files: &mut Files<'a>) -> Diagnostic<usize> {
    let severity = if finding.is_error() { Severity::Error } else { Severity::Warning };
    let mut diagnostic =
        Diagnostic::new(severity).with_code(finding.check.name()).with_message(printable(&finding.message));
    let related = finding.related.iter().map(|label| (label, LabelStyle::Secondary));
    let mut notes = Vec::new();
    for (label, style) in [(&finding.primary, LabelStyle::Primary)].into_iter().chain(related) {
        if has_long_line(&label.place) {
            notes.push(format!("{}: {}", label.place.shown(), label.text));
        } else {
            let (file, range) = files.locate(&label.place);
            diagnostic.labels.push(Label::new(style, file, range).with_message(printable(&label.text)));
        }
    }
    notes.extend(finding.notes());
    notes.extend(finding.fix.as_ref().map(Fix::note));
    diagnostic.with_notes(notes.iter().map(|note| printable(note).into()).collect())
}

fn has_long_line(place: &Place) -> bool {
    let text = place.file.text().as_bytes();
    let around = place.range.start.saturating_sub(MAX_LINE_BYTES)..text.len().min(place.range.end + MAX_LINE_BYTES);
    text[around].split(|byte| matches!(byte, b'\r' | b'\n')).any(|line| line.len() >= MAX_LINE_BYTES)
}

/// The sources as they are shown: printable, with `\n` for a lone `\r`.
#[derive(Default)]
struct Files<'a> {
    shown: SimpleFiles<String, String>,
    known: HashMap<(&'a Path, Option<usize>), (usize, Shifts)>,
}

/// Pairs of an offset in a source and the same offset in its shown text, after each escape.
type Shifts = Vec<(usize, usize)>;

impl<'a> Files<'a> {
    fn locate(&mut self, place: &'a Place) -> (usize, Range<usize>) {
        let (file, shifts) = self.known.entry((place.path(), place.file.cell)).or_insert_with(|| {
            let (text, shifts) = escape_source(place.file.text());
            (self.shown.add(printable(&place.file.name(paths::working_folder())).into(), text), shifts)
        });
        let shifted = |offset: usize| {
            let (source, shown) = shifts[shifts.partition_point(|shift| shift.0 <= offset) - 1];
            shown + (offset - source)
        };
        (*file, shifted(place.range.start)..shifted(place.range.end))
    }
}

fn escape_source(source: &str) -> (String, Shifts) {
    let (mut text, mut shifts) = (String::with_capacity(source.len()), vec![(0, 0)]);
    for (offset, c) in source.char_indices() {
        if c == '\r' && !source[offset..].starts_with("\r\n") {
            text.push('\n');
        } else if is_unprintable(c) && c != '\n' && c != '\r' {
            text.extend(c.escape_default());
            shifts.push((offset + c.len_utf8(), text.len()));
        } else {
            text.push(c);
        }
    }
    (text, shifts)
}
