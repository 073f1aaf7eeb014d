//! A file's decoded text, and the way back to its bytes.

use std::ops::Range;

/// A file as UTF-8 without a byte order mark. Line ends are kept as they were saved.
#[derive(Debug)]
pub struct SourceText(pub(crate) String);

impl SourceText {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The 1-based line and column (in characters) of a byte offset.
    pub fn line_column(&self, offset: u32) -> (u32, u32) {
        let before = &self.0[..offset as usize];
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        (before.matches('\n').count() as u32 + 1, before[start..].chars().count() as u32 + 1)
    }

    /// The bytes of a 1-based line, without its line end. Empty past the last line.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start: usize = self.0.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
        start..self.0[start..].find(['\r', '\n']).map_or(self.0.len(), |length| start + length)
    }

    /// Where an offset of the decoded text lies in the file as it was saved.
    pub fn original_offset(&self, offset: u32) -> usize {
        offset as usize
    }

    /// `text` in the file's own encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        text.into()
    }
}
