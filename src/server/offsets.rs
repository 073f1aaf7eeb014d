//! Positions in a buffer, and in its text before an edit.

use lsp_types::Position;

/// A position past its line's end means that end.
pub fn of(text: &str, position: Position) -> usize {
    let ends = text.match_indices(['\r', '\n']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
    let mut starts = [0].into_iter().chain(ends.map(|(at, _)| at + 1));
    let start = starts.nth(position.line as usize).unwrap_or(text.len());
    let mut units = 0;
    let is_past = |c: char| {
        units += c.len_utf16();
        units > position.character as usize || matches!(c, '\r' | '\n')
    };
    text[start..].find(is_past).map_or(text.len(), |length| start + length)
}

/// None between the first and the last difference.
pub fn before_edit(before: &str, now: &str, offset: usize) -> Option<usize> {
    let (before, now) = (before.as_bytes(), now.as_bytes());
    if before == now || before.starts_with(now.get(..=offset)?) {
        return Some(offset);
    }
    before.ends_with(&now[offset..]).then(|| before.len() - (now.len() - offset))
}
