//! Tells a file's comments from its code.

use std::ops::Range;

pub struct Comments {
    /// Each comment's bytes, with its delimiters.
    pub ranges: Vec<Range<usize>>,
    /// The code of each line, without comments and white space.
    code: Vec<String>,
}

impl Comments {
    pub fn scan(text: &str) -> Self {
        let ranges = comment_ranges(text);
        let mut comments = ranges.iter().peekable();
        let (mut code, mut line) = (Vec::new(), String::new());
        for (offset, c) in text.char_indices() {
            while comments.next_if(|comment| comment.end <= offset).is_some() {}
            if c == '\n' || (c == '\r' && !text[offset..].starts_with("\r\n")) {
                code.push(std::mem::take(&mut line));
            } else if !c.is_whitespace() && comments.peek().is_none_or(|comment| offset < comment.start) {
                line.push(c);
            }
        }
        code.push(line);
        Self { ranges, code }
    }

    /// The code of a 1-based line. Empty past either end of the file.
    pub fn code(&self, line: u32) -> &str {
        self.code.get((line as usize).wrapping_sub(1)).map_or("", String::as_str)
    }

    /// The lines after `line` that hold code.
    pub fn code_lines_after(&self, line: u32) -> impl Iterator<Item = u32> {
        (line + 1..=self.code.len() as u32).filter(|line| !self.code(*line).is_empty())
    }
}

fn comment_ranges(text: &str) -> Vec<Range<usize>> {
    pieces(text).filter(|piece| is_comment(&text[piece.clone()])).collect()
}

pub fn is_comment(piece: &str) -> bool {
    piece.starts_with("//") || piece.starts_with("/*")
}

/// All of `text`, as comments, literals, words and single characters.
pub fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (at, &text[at..]);
        at += match rest.as_bytes() {
            [] => return None,
            [b'/', b'/', ..] => rest.find(['\r', '\n']).unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'"' | b'\'', ..] => quoted_length(rest.as_bytes()),
            // A quote inside a number separates digits.
            [b'0'..=b'9', ..] => rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '\'').unwrap_or(rest.len()),
            _ => word_length(rest),
        };
        Some(start..at)
    })
}

/// A literal that is never closed ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match &text[at..] {
            [] | [b'\r' | b'\n', ..] => return at,
            [quote, ..] if *quote == text[0] => return at + 1,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of an identifier, of a raw string with its prefix, or else of one character.
fn word_length(text: &str) -> usize {
    let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    if matches!(&text[..word], "R" | "LR" | "uR" | "UR" | "u8R")
        && let Some(literal) = text[word..].strip_prefix('"')
        && let Some(open) = literal.bytes().take(17).position(|byte| byte == b'(')
    {
        let close = format!("){}\"", &literal[..open]);
        return literal.find(&close).map_or(text.len(), |end| word + 1 + end + close.len());
    }
    word.max(text.chars().next().map_or(1, char::len_utf8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comments(text: &str) -> Vec<&str> {
        comment_ranges(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn literals_hold_no_comments() {
        assert_eq!(comments(r#"f("// a\"", '"', 1'000); // b"#), ["// b"]);
        assert_eq!(comments("R\"x(\" // a\n)\")x\" /* b */ é"), ["/* b */"]);
        assert_eq!(comments("#error don't\n// a\r/*/ open"), ["// a", "/*/ open"]);
    }

    #[test]
    fn code_is_the_same_for_all_line_ends() {
        for end in ["\n", "\r\n", "\r"] {
            let scanned = Comments::scan(&["a = 1; /* x", "y */", "\tb ( ) ; // z"].join(end));
            assert_eq!([0, 1, 2, 3, 4].map(|line| scanned.code(line)), ["", "a=1;", "", "b();", ""]);
        }
    }
}
