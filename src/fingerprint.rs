//! Names a finding in a way that outlives changes around it. docs/suppression.md specifies it.

use crate::comments::Comments;
use crate::statements::{Kind, Statement, Statements};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

/// How many lines or statements on each side are the context.
const CONTEXT: usize = 2;
/// The most code that is taken to have shared a line with a finding, on each side.
const LINE_BYTES: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the finding's lines, or of its statement.
    pub code: String,
    /// Of the code around that.
    pub context: String,
}

impl Fingerprint {
    pub fn new(comments: &Comments, lines: RangeInclusive<u32>) -> Self {
        let code = |line| comments.code(line);
        let before = (1..*lines.start()).rev().map(code).filter(|code| !code.is_empty()).take(CONTEXT);
        let mut context = Vec::from_iter(before);
        context.reverse();
        context.extend(comments.code_lines_after(*lines.end()).map(code).take(CONTEXT));
        Self { code: hash(&lines.map(code).collect::<String>()), context: hash(&context.concat()) }
    }

    /// Of the statement at `offset`, whatever its layout.
    pub fn of_statement(statements: &Statements, offset: usize) -> Self {
        let (before, rest) = statements.list.split_at(statements.at(offset));
        let (own, after) = rest.split_at(rest.len().min(1));
        // A formatter may sort includes and add braces.
        let telling = |statement: &Statement| {
            (statement.kind != Kind::Directive).then(|| code(statements, statement)).filter(|code| !code.is_empty())
        };
        let mut context = Vec::from_iter(before.iter().rev().filter_map(telling).take(CONTEXT));
        context.reverse();
        context.extend(after.iter().filter_map(telling).take(CONTEXT));
        let own = own.first().map(|own| code(statements, own)).unwrap_or_default();
        Self { code: hash(&own), context: hash(&context.concat()) }
    }
}

/// Of the heads of the blocks around `offset`, such as its function's.
pub fn of_scope(statements: &Statements, offset: usize) -> String {
    let (mut heads, mut index) = (String::new(), statements.at(offset));
    while let Some(before) = index.checked_sub(1) {
        index = match statements.list[before].kind {
            Kind::Close(Some(open)) => open,
            Kind::Open => {
                heads += &code(statements, &statements.list[before]);
                before
            }
            _ => before,
        };
    }
    hash(&heads)
}

/// Strings are left out, since a formatter splits them and their bytes depend on the file's encoding.
fn code(statements: &Statements, statement: &Statement) -> String {
    let is_string = |index: usize| statements.token(index).contains('"') && !statements.token(index).starts_with('\'');
    let is_prefix = |index: usize| matches!(statements.token(index), "L" | "u" | "U" | "u8") && is_string(index + 1);
    let kept = statement.tokens.clone().filter(|index| !is_string(*index) && !is_prefix(*index));
    kept.map(|index| statements.token(index)).filter(|token| !matches!(*token, "{" | "}")).collect()
}

/// Each `code` that the lines of a finding at `range` could have had, with the file's lines broken elsewhere.
pub fn of_layouts(statements: &Statements, range: &Range<usize>) -> HashSet<u64> {
    let tokens = &statements.tokens;
    let first = tokens.partition_point(|token| token.end <= range.start);
    let end = tokens.partition_point(|token| token.start < range.end).max(first);
    let code = |index: usize| statements.token(index).replace(char::is_whitespace, "");
    let near = |indices: &mut dyn Iterator<Item = usize>| {
        let mut bytes = 0;
        let codes = indices.map(code).take_while(|code| {
            bytes += code.len();
            bytes <= LINE_BYTES
        });
        Vec::from_iter([String::new()].into_iter().chain(codes))
    };
    let (before, after) = (near(&mut (0..first).rev()), near(&mut (end..tokens.len())));
    let (mut start, mut hashes) = (String::from_iter((first..end).map(code)), HashSet::new());
    for earlier in before {
        start.insert_str(0, &earlier);
        let mut hasher = Sha256::new_with_prefix(&start);
        for later in &after {
            hasher.update(later);
            hashes.insert(finish(hasher.clone()));
        }
    }
    hashes
}

/// The first 16 hexadecimal digits of the text's SHA-256.
pub fn hash(text: &str) -> String {
    format!("{:016x}", finish(Sha256::new_with_prefix(text)))
}

fn finish(hasher: Sha256) -> u64 {
    hasher.finalize()[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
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
