//! Splits text into preprocessing tokens.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr_iter, memchr2, memmem};

use crate::intern::intern;
use crate::{Symbol, TokenKind};

/// How many characters are tried, in turn, for a name, number or operator with a line splice in it.
const SPLICED_TOKEN_WINDOWS: [usize; 3] = [6, 32, 512];

/// A token's place in the text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
    pub spaced: bool,
    pub starts_line: bool,
    spliced: bool,
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Lexes a part of `text`. Offsets still count from its start.
    pub fn within(text: &'a str, range: Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start }
    }

    #[inline]
    pub fn spelling(&self, lexeme: Lexeme) -> Cow<'a, str> {
        let written = &self.text[lexeme.start..lexeme.end];
        if lexeme.spliced { Cow::Owned(unspliced(written).map(|(_, c)| c).collect()) } else { Cow::Borrowed(written) }
    }

    #[inline]
    pub fn symbol(&self, lexeme: Lexeme) -> Symbol {
        intern(&self.spelling(lexeme))
    }

    pub fn is_launch(&self, lexeme: Lexeme) -> bool {
        let (before, rest) = self.text.as_bytes().split_at(lexeme.start);
        rest.starts_with(b"<<<") && !before.trim_ascii_end().ends_with(b"operator")
    }

    /// Lexes again, with the splices taken out, a token that runs into one.
    #[cold]
    fn join_lines(&self, start: usize) -> Option<(TokenKind, usize)> {
        SPLICED_TOKEN_WINDOWS.into_iter().find_map(|window| {
            let chars: Vec<_> = unspliced(&self.text[start..]).take(window).collect();
            let joined: String = chars.iter().map(|(_, c)| c).collect();
            let (kind, length, _) = scan(&joined, 0);
            let (offset, last) = chars[joined[..length].chars().count() - 1];
            // Where a token ends can depend on the two characters after it.
            (length + 2 < joined.len() || chars.len() < window).then_some((kind, start + offset + last.len_utf8()))
        })
    }
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    #[inline]
    fn next(&mut self) -> Option<Lexeme> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        let (mut spaced, mut starts_line) = (false, at == 0);
        loop {
            let Some(&byte) = bytes.get(at) else {
                self.at = at;
                return None;
            };
            match byte {
                b'\n' | b'\r' => (at, starts_line) = (at + 1, true),
                0..=b' ' => at += 1,
                b'/' if bytes.get(at + 1) == Some(&b'/') => at = line_end(bytes, at),
                b'/' if bytes.get(at + 1) == Some(&b'*') => at = block_comment_end(bytes, at + 2),
                b'\\' => match unquoted_splice_end(bytes, at) {
                    Some(end) => {
                        at = end;
                        continue;
                    }
                    None => break,
                },
                0x80.. => match wide_blank(self.text, at) {
                    Some(length) => at += length,
                    None => break,
                },
                _ => break,
            }
            spaced = true;
        }
        let (mut kind, mut end, mut spliced) = scan(self.text, at);
        if end < bytes.len()
            && unquoted_splice_end(bytes, end).is_some()
            && !matches!(kind, TokenKind::String | TokenKind::Char)
            && let Some(joined) = self.join_lines(at)
        {
            ((kind, end), spliced) = (joined, true);
        }
        self.at = end;
        Some(Lexeme { kind, start: at, end, spaced, starts_line, spliced })
    }
}

/// The kind and end of the token at `start`, and whether it holds a splice.
#[inline]
fn scan(text: &str, start: usize) -> (TokenKind, usize, bool) {
    let bytes = text.as_bytes();
    match bytes[start] {
        b'"' | b'\'' => quoted(text, start),
        b'0'..=b'9' => (TokenKind::Number, number_end(bytes, start), false),
        b'.' if bytes.get(start + 1).is_some_and(u8::is_ascii_digit) => {
            (TokenKind::Number, number_end(bytes, start), false)
        }
        first if IN_WORD[first as usize] || first >= 0x80 => {
            let end = word_end(text, start);
            match (bytes.get(end), &bytes[start..end]) {
                (Some(b'"' | b'\''), b"L" | b"u" | b"U" | b"u8") => quoted(text, end),
                (Some(b'"'), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => match raw_string_end(bytes, end + 1) {
                    Some(end) => (TokenKind::String, suffix_end(text, end), false),
                    None => (TokenKind::Identifier, end, false),
                },
                _ => (TokenKind::Identifier, end, false),
            }
        }
        _ => (TokenKind::Punct, start + punctuator_length(&bytes[start..]), false),
    }
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

#[inline]
fn word_end(text: &str, mut at: usize) -> usize {
    while let Some(&byte) = text.as_bytes().get(at)
        && (IN_WORD[byte as usize] || (byte >= 0x80 && wide_blank(text, at).is_none()))
    {
        at += 1;
    }
    at
}

/// The length of a no-break space or the like, which code pasted from a web page holds.
#[cold]
fn wide_blank(text: &str, at: usize) -> Option<usize> {
    let first = text.get(at..)?.chars().next()?;
    (first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}')).then(|| first.len_utf8())
}

fn number_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        at += match bytes[at..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', next, ..] if next.is_ascii_alphanumeric() => 1,
            [byte, ..] if IN_WORD[byte as usize] || byte == b'.' => 1,
            _ => return at,
        };
    }
}

/// A literal with no closing quote ends with its line, as an apostrophe in `#if 0` prose does.
fn quoted(text: &str, open: usize) -> (TokenKind, usize, bool) {
    let bytes = text.as_bytes();
    let kind = if bytes[open] == b'"' { TokenKind::String } else { TokenKind::Char };
    let (mut at, mut spliced, mut escaped) = (open + 1, false, false);
    while let Some(&byte) = bytes.get(at) {
        if let Some(end) = splice_end(bytes, at) {
            (at, spliced) = (end, true);
            continue;
        }
        match byte {
            b'\n' | b'\r' => break,
            _ if byte == bytes[open] && !escaped => return (kind, suffix_end(text, at + 1), spliced),
            _ => escaped = byte == b'\\' && !escaped,
        }
        at += 1;
    }
    (TokenKind::Punct, at, spliced)
}

/// Takes in a user-defined suffix, but not a macro such as `PRId64` or `__FILE__` that touches the quote.
fn suffix_end(text: &str, at: usize) -> usize {
    let end = word_end(text, at);
    match text.as_bytes()[at..end] {
        [b's'] | [b's', b'v'] | [b'_', b'a'..=b'z', ..] => end,
        _ => at,
    }
}

fn raw_string_end(bytes: &[u8], after_quote: usize) -> Option<usize> {
    let rest = &bytes[after_quote..];
    let open = rest.iter().take(17).position(|&byte| byte == b'(')?;
    if !rest[..open].iter().all(|byte| byte.is_ascii_graphic() && !b")\\".contains(byte)) {
        return None;
    }
    let close = [b")", &rest[..open], b"\""].concat();
    Some(memmem::find(rest, &close).map_or(bytes.len(), |found| after_quote + found + close.len()))
}

#[inline]
fn punctuator_length(rest: &[u8]) -> usize {
    match rest {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'<', b'=', b'>', ..] => 3,
        [b'.', b'.', b'.', ..] | [b'-', b'>', b'*', ..] => 3,
        [b'-', b'>', ..] | [b'.', b'*', ..] => 2,
        [first @ (b':' | b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, ..] if first == second => 2,
        [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
        _ => 1,
    }
}

/// The start of the next line, if a backslash at `at` continues this one. Blanks may follow it.
#[inline]
fn splice_end(bytes: &[u8], at: usize) -> Option<usize> {
    if bytes[at] != b'\\' {
        return None;
    }
    let end = at + 1 + bytes[at + 1..].iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
    match bytes[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [b'\r' | b'\n', ..] => Some(end + 1),
        _ => None,
    }
}

/// In GBK and Shift-JIS, a character's second byte can be that of a backslash. A literal is different: one that is still
/// open at the end of its line can only be meant to go on.
#[inline]
fn unquoted_splice_end(bytes: &[u8], at: usize) -> Option<usize> {
    splice_end(bytes, at).filter(|_| bytes[..at].last().is_none_or(u8::is_ascii))
}

fn unspliced(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut resume = 0;
    text.char_indices().filter(move |&(at, _)| {
        resume = splice_end(text.as_bytes(), at).unwrap_or(resume);
        at >= resume
    })
}

/// The end of the logical line.
fn line_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(length) = memchr2(b'\n', b'\r', &bytes[at..]) {
        let last = bytes[at..at + length].iter().rposition(|byte| !matches!(byte, b' ' | b'\t'));
        match last.and_then(|last| unquoted_splice_end(bytes, at + last)) {
            Some(next_line) => at = next_line,
            None => return at + length,
        }
    }
    bytes.len()
}

fn block_comment_end(bytes: &[u8], inside: usize) -> usize {
    let rest = &bytes[inside..];
    let slash = memchr_iter(b'/', rest).find(|&slash| slash > 0 && rest[slash - 1] == b'*');
    slash.map_or(bytes.len(), |slash| inside + slash + 1)
}
