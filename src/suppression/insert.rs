//! Writes the comment that suppresses a finding.

use crate::comments;
use crate::finding::{Check, Edit, Finding};
use crate::place::Place;
use std::collections::BTreeSet;

/// One comment for findings that start on one line, the first of which is leftmost.
pub fn comment_for(findings: &[&Finding]) -> Option<Edit> {
    let rules = findings.iter().filter(|finding| finding.check != Check::UnusedSuppression);
    let rules = Vec::from_iter(BTreeSet::from_iter(rules.map(|finding| finding.check.name())));
    let place = findings.first().filter(|_| !rules.is_empty())?.code();
    let directive = format!("cuda-lint: ignore[{}]", rules.join(", "));
    let insert = |at: usize, text: String| Edit::new(Place::new(&place.file, at..at), &text).in_file();
    let above = room_above(place).and_then(|(at, indent)| insert(at, format!("{indent}// {directive}\n")));
    above.or_else(|| insert(place.range.start, format!("/* {directive} */ ")))
}

/// Where a line can be added, and its indent. There is no room within a macro, a comment or a raw string.
fn room_above(place: &Place) -> Option<(usize, &str)> {
    let (text, range) = (place.file.text(), |line| place.file.decoded.line_range(line));
    let own = &text[range(place.start.line)];
    let indent = &own[..own.len() - own.trim_start_matches([' ', '\t']).len()];
    // Another tool's comment must stay next to the line that it is for.
    let is_for_next_line = |line: &u32| {
        let above = text[range(*line)].trim_start();
        comments::is_comment(above) && above.contains("NOLINTNEXTLINE")
    };
    let line = (1..place.start.line).rev().take_while(is_for_next_line).last().unwrap_or(place.start.line);
    let at = range(line).start;
    let is_spliced = line > 1 && text[range(line - 1)].trim_end().ends_with('\\');
    let is_between_pieces = comments::pieces(text).find(|piece| piece.end > at).is_some_and(|piece| piece.start == at);
    (is_between_pieces && !is_spliced).then_some((at, indent))
}
