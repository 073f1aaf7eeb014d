//! A file's decoded text, and the way back to its bytes.

use std::ops::Range;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::jinja::{self, Rendered};
use crate::{MAX_FILE_BYTES, Problem};

/// How much of a file the test for binary data looks at.
const SAMPLE_BYTES: usize = 16 << 10;

/// A file as UTF-8 without a byte order mark. Line ends are kept as they were saved.
#[derive(Clone, Debug)]
pub struct SourceText {
    text: String,
    encoding: &'static Encoding,
    bom: usize,
    /// The saved bytes, if some of them were replaced.
    malformed: Option<Vec<u8>>,
    line_starts: OnceLock<Vec<u32>>,
    template: OnceLock<Option<Rendered>>,
}

impl SourceText {
    /// Honours a byte order mark, and otherwise reads UTF-8. What is malformed becomes U+FFFD.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Problem> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Problem::TooLarge);
        }
        let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
        if is_binary(text.as_bytes()) {
            return Err(Problem::Binary);
        }
        let (text, bom) = (text.into_owned(), Encoding::for_bom(&bytes).map_or(0, |(_, length)| length));
        Ok(Self {
            text,
            encoding,
            bom,
            malformed: is_malformed.then_some(bytes),
            line_starts: OnceLock::new(),
            template: OnceLock::new(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// What is preprocessed: the text, or the program that it generates if it is a template.
    pub(crate) fn code(&self) -> &str {
        self.template().map_or(&self.text, |rendered| &rendered.code)
    }

    pub(crate) fn template(&self) -> Option<&Rendered> {
        self.template.get_or_init(|| jinja::render(&self.text)).as_ref()
    }

    /// The 1-based line and column (in characters) of a byte offset. CRLF, CR and LF each end a line.
    pub fn line_column(&self, offset: u32) -> (u32, u32) {
        let line = self.line(offset);
        let start = self.line_starts()[line as usize - 1];
        (line, self.chars(start, offset).count() as u32 + 1)
    }

    /// The bytes of a 1-based line, without its line end. Empty past the last line.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start = self.line_starts().get(line.saturating_sub(1) as usize);
        let start = start.map_or(self.text.len(), |&start| start as usize);
        let length = memchr::memchr2(b'\r', b'\n', &self.text.as_bytes()[start..]);
        start..length.map_or(self.text.len(), |length| start + length)
    }

    /// Where an offset of the decoded text lies in the file as it was saved.
    pub fn original_offset(&self, offset: u32) -> usize {
        if self.encoding != UTF_8 {
            return self.bom + 2 * self.chars(0, offset).map(char::len_utf16).sum::<usize>();
        }
        let (mut saved, mut left) = (self.bom, offset as usize);
        // Like the decoder, these chunks end in one malformed sequence each.
        for chunk in self.malformed.iter().flat_map(|bytes| bytes[self.bom..].utf8_chunks()) {
            let Some(rest) = left.checked_sub(chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8()) else {
                break;
            };
            (saved, left) = (saved + chunk.valid().len() + chunk.invalid().len(), rest);
        }
        saved + left
    }

    /// `text` in the file's own encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into()
        }
    }

    /// The 1-based line of a byte offset.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    fn chars(&self, start: u32, end: u32) -> impl Iterator<Item = char> {
        let length = (end - start) as usize;
        self.text[start as usize..].char_indices().take_while(move |(at, _)| *at < length).map(|(_, c)| c)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }
}

/// Compilers pass over a stray control character, so it takes more than one in a hundred.
fn is_binary(text: &[u8]) -> bool {
    let text = text.strip_suffix(&[0]).unwrap_or(text);
    let sample = &text[..text.len().min(SAMPLE_BYTES)];
    sample.iter().filter(|byte| matches!(byte, 0..=6 | 0x0e..=0x19)).count() * 100 > sample.len()
}
