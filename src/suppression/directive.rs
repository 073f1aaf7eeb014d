//! The syntax of suppression comments: our own and clang-tidy's.

use crate::config::Selector;
use std::ops::Range;

const MARK: &str = "cuda-lint:";
const NOLINT: &str = "NOLINT";
const NOLINT_PREFIX: &str = "cuda-lint-";
/// Room for every rule's name, and a bound on the search for a closing bracket.
const MAX_LIST_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Its own line if that has code, and otherwise the next statement.
    Ignore,
    File,
    Line,
    NextLine,
    Begin,
    End,
}

pub struct Directive {
    pub form: Form,
    pub start: usize,
    /// What it names and where, or what is wrong with it.
    pub names: Result<Vec<(Selector, Range<usize>)>, String>,
}

/// Undoes a formatter's wrapping. Returns `text` with blanks for the marks that start a comment's later lines, and the
/// comments with those of adjacent lines joined.
pub fn unwrap(text: &str, comments: &[Range<usize>]) -> (String, Vec<Range<usize>>) {
    let (mut prose, mut joined) = (text.to_string(), Vec::<Range<usize>>::new());
    let mut blank = |start: usize, mark: char| {
        let length = text[start..].len() - text[start..].trim_start_matches(mark).len();
        prose.replace_range(start..start + length, &" ".repeat(length));
    };
    for comment in comments {
        for (end, _) in text[comment.clone()].match_indices(['\r', '\n']) {
            blank(text.len() - text[comment.start + end + 1..].trim_start_matches([' ', '\t']).len(), '*');
        }
        let goes_on = |last: &&mut Range<usize>| {
            let gap = text[last.end..comment.start].trim_end_matches([' ', '\t']);
            matches!(gap, "\n" | "\r\n" | "\r")
                && [last.start, comment.start].iter().all(|at| text[*at..].starts_with("//"))
        };
        match joined.last_mut().filter(goes_on) {
            Some(last) => {
                last.end = comment.end;
                blank(comment.start, '/');
            }
            None => joined.push(comment.clone()),
        }
    }
    (prose, joined)
}

/// The directives in one comment of `text`.
pub fn find(text: &str, comment: Range<usize>) -> Vec<Directive> {
    let text = &text[..comment.end];
    let starts = |mark| text[comment.start..].match_indices(mark).map(|(offset, _)| comment.start + offset);
    let ours = starts(MARK).filter_map(|start| own(text, start));
    ours.chain(starts(NOLINT).filter_map(|start| nolint(text, start))).collect()
}

fn own(text: &str, start: usize) -> Option<Directive> {
    let (word, rest) = split_word(text[start + MARK.len()..].trim_start());
    let form = match word {
        "ignore" => Form::Ignore,
        "ignore-file" => Form::File,
        _ => return None,
    };
    let names = list(text, rest.trim_start(), '[', ']').filter(|names| !names.is_empty());
    let names = names.ok_or_else(|| format!("`{MARK} {word}` needs rule names, as in `{word}[leak]`"));
    let names = names.and_then(|names| names.into_iter().map(|name| Ok((text[name.clone()].parse()?, name))).collect());
    Some(Directive { form, start, names })
}

/// Only the names with our prefix count. The rest of the comment was written for another tool.
fn nolint(text: &str, start: usize) -> Option<Directive> {
    let (word, rest) = split_word(&text[start + NOLINT.len()..]);
    let form = match word {
        "" => Form::Line,
        "NEXTLINE" => Form::NextLine,
        "BEGIN" => Form::Begin,
        "END" => Form::End,
        _ => return None,
    };
    let names = list(text, rest, '(', ')')?.into_iter().filter_map(|name| {
        let selector = match text[name.clone()].strip_prefix(NOLINT_PREFIX)? {
            "*" => Ok(Selector::All),
            ours => ours.parse(),
        };
        Some(selector.map(|selector| (selector, name)))
    });
    Some(Directive { form, start, names: names.collect() })
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take(20).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'-').count())
}

/// The places in `text` of the names in the bracketed list that starts `rest`, a tail of `text`.
fn list(text: &str, rest: &str, open: char, close: char) -> Option<Vec<Range<usize>>> {
    let inside = rest.strip_prefix(open)?;
    let length = inside.bytes().take(MAX_LIST_BYTES).position(|byte| char::from(byte) == close)?;
    let mut at = text.len() - inside.len();
    let mut names = Vec::new();
    for item in inside[..length].split(',') {
        let start = at + item.len() - item.trim_start().len();
        names.extend(Some(start..start + item.trim().len()).filter(|name| !name.is_empty()));
        at += item.len() + 1;
    }
    Some(names)
}
