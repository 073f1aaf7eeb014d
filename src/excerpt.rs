//! Text that is put together from string literals, with the way back to them.

use crate::place::{Place, SourceFile};
use cuda_lint_preprocess::{Problem, SourceText};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    text: String,
    origin: Origin,
}

/// Where each part of a text is written, in order.
#[derive(Clone, Debug, Default)]
pub struct Origin(Vec<Piece>);

#[derive(Clone, Debug)]
struct Piece {
    /// Where it starts in the text.
    at: usize,
    file: Arc<SourceFile>,
    range: Range<usize>,
    /// Otherwise it is an escape, or stands for nothing that is written.
    is_verbatim: bool,
    quoting: Quoting,
}

/// The kind of literal that a piece is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    None,
    Json,
    Python { is_raw: bool, is_triple: bool, is_format: bool },
}

impl Excerpt {
    /// What the contents of a literal stand for.
    pub fn of(file: &Arc<SourceFile>, contents: Range<usize>, quoting: Quoting) -> Self {
        let (mut excerpt, text) = (Self::default(), &file.text()[..contents.end]);
        let mut push = |meaning: &str, range: Range<usize>| {
            let is_verbatim = meaning == &text[range.clone()];
            excerpt.push(meaning, Piece { at: 0, file: file.clone(), range, is_verbatim, quoting });
        };
        let mut start = contents.start;
        let mut at = start;
        while let Some(found) = text[at..].find(['\\', '{', '}', '\u{feff}']) {
            at += found;
            let Some((meaning, length)) = quoting.escape(&text[at..]) else {
                at += 1;
                continue;
            };
            push(&text[start..at], start..at);
            // A byte order mark would be dropped later, and shift all that follows.
            push(&String::from_iter(meaning.filter(|c| *c != '\u{feff}')), at..at + length);
            (start, at) = (at + length, at + length);
        }
        push(&text[start..], start..text.len());
        excerpt
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn append(&mut self, other: &Excerpt) {
        self.origin
            .0
            .extend(other.origin.0.iter().map(|piece| Piece { at: self.text.len() + piece.at, ..piece.clone() }));
        self.text += &other.text;
    }

    /// Adds a line end that is written nowhere.
    pub fn end_line(&mut self) {
        if let Some(last) = self.origin.0.last() {
            self.push("\n", Piece { range: last.range.end..last.range.end, is_verbatim: false, ..last.clone() });
        }
    }

    /// Equal for two excerpts that come from the same places.
    pub fn identity(&self) -> Vec<(Option<usize>, Range<usize>)> {
        self.origin.0.iter().map(|piece| (piece.file.cell, piece.range.clone())).collect()
    }

    pub fn into_file(self, path: &Path) -> Result<SourceFile, Problem> {
        Ok(SourceFile { origin: Some(self.origin), ..SourceFile::new(path, SourceText::decode(self.text.into())?) })
    }

    fn push(&mut self, text: &str, piece: Piece) {
        if !text.is_empty() {
            self.origin.0.push(Piece { at: self.text.len(), ..piece });
            self.text += text;
        }
    }
}

impl Origin {
    /// A range that goes on in a literal elsewhere is cut to its first.
    pub fn place(&self, range: &Range<usize>) -> Option<Place> {
        let pieces = self.pieces(range)?;
        let follows =
            |pair: &&[Piece]| Arc::ptr_eq(&pair[0].file, &pair[1].file) && pair[0].range.end <= pair[1].range.start;
        let (first, last) = (&pieces[0], &pieces[pieces.windows(2).take_while(follows).count()]);
        let start = first.offset(range.start).unwrap_or(first.range.start);
        let end = if range.is_empty() { start } else { last.offset(range.end).unwrap_or(last.range.end) };
        Some(Place::new(&first.file, start..end))
    }

    /// The same edit of the text that this one comes from, if there is a plain way to write it there.
    pub fn edit(&self, range: &Range<usize>, replacement: &str) -> Option<(Place, String)> {
        let [piece] = self.pieces(range)? else { return None };
        let is_plain = piece.is_verbatim || (range.is_empty() && range.start == piece.at);
        Some((self.place(range).filter(|_| is_plain)?, piece.quoting.quote(replacement)?))
    }

    fn pieces(&self, range: &Range<usize>) -> Option<&[Piece]> {
        let holding = |offset: usize| self.0.partition_point(|piece| piece.at <= offset).checked_sub(1);
        Some(&self.0[holding(range.start)?..=holding(range.end.saturating_sub(1).max(range.start))?])
    }
}

impl Piece {
    fn offset(&self, offset: usize) -> Option<usize> {
        self.is_verbatim.then(|| (self.range.start + offset - self.at).min(self.range.end))
    }
}

impl Quoting {
    /// What the escape at the start of `text` stands for, and its length.
    fn escape(self, text: &str) -> Option<(Option<char>, usize)> {
        let (is_raw, is_format) = match self {
            Quoting::None => (true, false),
            Quoting::Json => (false, false),
            Quoting::Python { is_raw, is_format, .. } => (is_raw, is_format),
        };
        let number = |digits: Range<usize>, radix| u32::from_str_radix(text.get(digits)?, radix).ok();
        let coded = |digits: Range<usize>, radix| {
            Some((char::from_u32(number(digits.clone(), radix)?).or(Some(char::REPLACEMENT_CHARACTER)), digits.end))
        };
        match text.as_bytes() {
            _ if text.starts_with('\u{feff}') => Some((None, '\u{feff}'.len_utf8())),
            [brace @ (b'{' | b'}'), next, ..] if is_format && brace == next => Some((Some(char::from(*brace)), 2)),
            _ if is_raw => None,
            [b'\\', b'\r', b'\n', ..] => Some((None, 3)),
            [b'\\', b'\r' | b'\n', ..] => Some((None, 2)),
            [b'\\', same @ (b'\\' | b'"' | b'\''), ..] => Some((Some(char::from(*same)), 2)),
            [b'\\', b'/', ..] if self == Quoting::Json => Some((Some('/'), 2)),
            [b'\\', b'x', ..] => coded(2..4, 16),
            [b'\\', b'U', ..] => coded(2..10, 16),
            [b'\\', b'u', _, _, _, _, b'\\', b'u', ..]
                if let (Some(high @ 0xd800..=0xdbff), Some(low)) = (number(2..6, 16), number(8..12, 16))
                    && let Some(Ok(pair)) = char::decode_utf16([high as u16, low as u16]).next() =>
            {
                Some((Some(pair), 12))
            }
            [b'\\', b'u', ..] => coded(2..6, 16),
            [b'\\', digits @ ..] if matches!(digits, [b'0'..=b'7', ..]) => {
                coded(1..1 + digits.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count(), 8)
            }
            [b'\\', letter, ..] => {
                Some((Some(char::from(7 + b"abtnvfr".iter().position(|it| it == letter)? as u8)), 2))
            }
            _ => None,
        }
    }

    fn quote(self, text: &str) -> Option<String> {
        match self {
            Quoting::None => Some(text.into()),
            Quoting::Json => serde_json::to_string(text).ok().map(|quoted| quoted[1..quoted.len() - 1].into()),
            Quoting::Python { is_triple, is_format, .. } => {
                let is_special = |c| matches!(c, '\\' | '"' | '\'') || (!is_triple && matches!(c, '\r' | '\n'));
                let text = Some(text).filter(|text| !text.contains(is_special))?;
                Some(if is_format { text.replace('{', "{{").replace('}', "}}") } else { text.into() })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(contents: &str, quoting: Quoting) -> Excerpt {
        let file = SourceFile::new(Path::new("a"), SourceText::decode(contents.into()).unwrap());
        Excerpt::of(&Arc::new(file), 0..contents.len(), quoting)
    }

    #[test]
    fn json_is_read_as_serde_reads_it() {
        let contents = r#"a\n\t\b\f\r\/\\n\"{{é\u00e9\ud83d\ude00"#;
        let expected: String = serde_json::from_str(&format!("\"{contents}\"")).unwrap();
        assert_eq!(excerpt(contents, Quoting::Json).text(), expected);
    }

    #[test]
    fn python_keeps_the_backslash_of_what_is_no_escape() {
        let python = |is_raw, is_format| Quoting::Python { is_raw, is_triple: true, is_format };
        assert_eq!(excerpt("\\x41\\101\\0\\d\\/\\\n\\v\\xé{{", python(false, false)).text(), "AA\0\\d\\/\x0b\\xé{{");
        assert_eq!(excerpt(r"\n{{}}}}", python(true, true)).text(), r"\n{}}");
    }

    #[test]
    fn a_range_leads_back_over_escapes() {
        let origin = excerpt(r#"a\u0041\nb\"c"#, Quoting::Json).origin;
        assert_eq!([1..2, 3..6, 3..3].map(|range| origin.place(&range).unwrap().range), [1..7, 9..13, 9..9]);
        assert!(origin.edit(&(3..6), "").is_none());
        assert_eq!(origin.edit(&(3..4), "\"\n").unwrap().1, r#"\"\n"#);
    }
}
