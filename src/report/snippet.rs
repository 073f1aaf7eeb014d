//! The lines of source around a place.

use crate::escape::printable;
use crate::place::Place;

const MAX_MARKED_LINES: u32 = 8;
/// Of each part of a line, since generated code can have lines of megabytes.
const MAX_BYTES: usize = 200;

pub struct Line {
    pub number: u32,
    /// Its printable text before the place, within it and after it.
    pub parts: [String; 3],
}

pub fn lines(place: &Place, context: u32) -> impl Iterator<Item = Line> {
    let (source, text) = (&place.file.decoded, place.file.text());
    let last = place.end.line.min(place.start.line + MAX_MARKED_LINES) + context;
    let last = last.min(source.line(text.trim_end().len() as u32)).max(place.start.line);
    (place.start.line.saturating_sub(context).max(1)..=last).map(move |number| {
        let line = source.line_range(number);
        let [start, end] = [place.range.start, place.range.end].map(|offset| offset.clamp(line.start, line.end));
        let parts = match place.lines().contains(&number) {
            true => [tail(&text[line.start..start]), head(&text[start..end]), head(&text[end..line.end])],
            false => [head(&text[line]), String::new(), String::new()],
        };
        Line { number, parts }
    })
}

fn head(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_BYTES)];
    format!("{}{}", printable(kept), if kept.len() < text.len() { "…" } else { "" })
}

fn tail(text: &str) -> String {
    let kept = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_BYTES))..];
    format!("{}{}", if kept.len() < text.len() { "…" } else { "" }, printable(kept))
}
