//! A file's decoded text, and the way back to its bytes.

use std::ops::Range;
use std::sync::OnceLock;

use crate::Problem;
use crate::decode::{Saved, decode};

/// A file as UTF-8 without a byte order mark. Line ends are kept as they were saved.
#[derive(Debug)]
pub struct SourceText {
    text: String,
    saved: Saved,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceText {
    /// Decodes a file in whichever encoding it was saved.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Problem> {
        let (text, saved) = decode(bytes)?;
        Ok(Self { text, saved, line_starts: OnceLock::new() })
    }

    pub fn as_str(&self) -> &str {
        &self.text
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
        match &self.saved {
            Saved::Utf8 { bom } => bom + offset as usize,
            Saved::Utf16 { bom, .. } => bom + 2 * self.chars(0, offset).map(char::len_utf16).sum::<usize>(),
            Saved::Legacy { encoding, bytes } => {
                let mut decoder = encoding.new_decoder_without_bom_handling();
                let (mut read, mut written) = (0, 0);
                while written < offset as usize && read < bytes.len() {
                    written += decoder.decode_to_utf8(&bytes[read..=read], &mut [0; 32], false).2;
                    read += 1;
                }
                // After a broken sequence, the decoder gives out the next character along with its replacement.
                read.saturating_sub(written.saturating_sub(offset as usize))
            }
        }
    }

    /// `text` in the file's own encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        match self.saved {
            Saved::Utf8 { .. } => text.into(),
            Saved::Utf16 { big_endian: true, .. } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Saved::Utf16 { big_endian: false, .. } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Saved::Legacy { encoding, .. } => encoding.encode(text).0.into_owned(),
        }
    }

    pub(crate) fn line(&self, offset: u32) -> u32 {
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
