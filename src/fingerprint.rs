//! Names a finding in a way that outlives moved and reindented lines. docs/suppression.md specifies it.

use crate::comments::Comments;
use sha2::{Digest, Sha256};
use std::ops::RangeInclusive;

const CONTEXT_LINES: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the code on the finding's lines.
    pub code: String,
    /// Of the code around them. It only tells equal findings apart.
    pub context: String,
}

impl Fingerprint {
    pub fn new(comments: &Comments, lines: RangeInclusive<u32>) -> Self {
        let code = |line| comments.code(line);
        let before = (1..*lines.start()).rev().map(code).filter(|code| !code.is_empty()).take(CONTEXT_LINES);
        let mut context = Vec::from_iter(before);
        context.reverse();
        context.extend(comments.code_lines_after(*lines.end()).map(code).take(CONTEXT_LINES));
        Self { code: hash(&lines.map(code).collect::<String>()), context: hash(&context.concat()) }
    }
}

/// The first 16 hexadecimal digits of the text's SHA-256.
pub fn hash(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_specification() {
        // FIPS 180's first example is the digest of "abc".
        let fingerprint = Fingerprint::new(&Comments::scan("x\na\n\nb\n a b // d\nc\nc"), 5..=6);
        assert_eq!(fingerprint, Fingerprint { code: "ba7816bf8f01cfea".into(), context: "ba7816bf8f01cfea".into() });
    }
}
