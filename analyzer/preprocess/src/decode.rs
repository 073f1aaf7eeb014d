//! Finds out how a file was saved, and decodes it.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{MAX_FILE_BYTES, Problem};

/// How much of a file the guesses look at.
const SAMPLE_BYTES: usize = 16 << 10;

/// What it takes to find a place of the decoded text in the saved file.
#[derive(Debug)]
pub(crate) enum Saved {
    Utf8 { bom: usize },
    Utf16 { bom: usize, big_endian: bool },
    Legacy { encoding: &'static Encoding, bytes: Vec<u8> },
}

pub(crate) fn decode(mut bytes: Vec<u8>) -> Result<(String, Saved), Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Problem::TooLarge);
    }
    let (encoding, bom) = Encoding::for_bom(&bytes).unwrap_or_else(|| (unmarked_utf16(&bytes).unwrap_or(UTF_8), 0));
    if encoding != UTF_8 {
        let text = encoding.decode_without_bom_handling(&bytes[bom..]).0.into_owned();
        refuse_binary(text.as_bytes())?;
        return Ok((text, Saved::Utf16 { bom, big_endian: encoding == UTF_16BE }));
    }
    refuse_binary(&bytes)?;
    bytes.drain(..bom);
    Ok(match String::from_utf8(bytes) {
        Ok(text) => (text, Saved::Utf8 { bom }),
        Err(error) if bom > 0 || is_mostly_utf8(error.as_bytes()) => (mend_utf8(error.as_bytes()), Saved::Utf8 { bom }),
        Err(error) => decode_legacy(error.into_bytes()),
    })
}

fn sample(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(SAMPLE_BYTES)]
}

/// Source text is mostly ASCII, so in UTF-16 every other byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let units = sample(bytes).chunks_exact(2).take(256);
    let mostly_ascii = |low: usize| {
        let ascii = units.clone().filter(|unit| unit[low] != 0 && unit[1 - low] == 0).count();
        ascii >= 4 && ascii * 2 > units.len()
    };
    mostly_ascii(0).then_some(UTF_16LE).or_else(|| mostly_ascii(1).then_some(UTF_16BE))
}

/// Compilers pass over a stray control character, so it takes more than one in a hundred.
fn refuse_binary(bytes: &[u8]) -> Result<(), Problem> {
    let sample = sample(bytes.strip_suffix(&[0]).unwrap_or(bytes));
    let controls = sample.iter().filter(|byte| matches!(byte, 0..=6 | 0x0e..=0x19)).count();
    if controls * 100 > sample.len() { Err(Problem::Binary) } else { Ok(()) }
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += chunk.invalid().len();
    }
    good > 2 * bad
}

/// One `?` for each stray byte, so that offsets stay as they are.
fn mend_utf8(bytes: &[u8]) -> String {
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?'))).collect()
}

fn decode_legacy(mut bytes: Vec<u8>) -> (String, Saved) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let foreign_lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_ascii());
    let foreign: Vec<u8> = foreign_lines.flatten().copied().take(SAMPLE_BYTES).collect();
    detector.feed(&foreign, false);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    if encoding.is_single_byte() {
        hide_trail_backslashes(&mut bytes);
    }
    let text = encoding.decode_without_bom_handling(&bytes).0.into_owned();
    (text, Saved::Legacy { encoding, bytes })
}

/// A short Shift-JIS or GBK comment can pass for Latin-1. Its last byte must still not continue the line.
fn hide_trail_backslashes(bytes: &mut [u8]) {
    for line in bytes.split_mut(|byte| matches!(byte, b'\n' | b'\r')) {
        let length = line.trim_ascii_end().len();
        if matches!(line[..length], [.., 0x80..=0xff, b'\\']) && line.windows(2).any(|pair| pair == b"//") {
            line[length - 1] = b'?';
        }
    }
}
