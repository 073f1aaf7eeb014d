//! Comments that silence findings.

mod directive;

use crate::comments::Comments;
use crate::config::Selector;
use cuda_lint_preprocess::SourceText;
use cuda_lint_rules::Rule;
use directive::{Directive, Form};
use std::ops::{Range, RangeInclusive};

/// The longest statement that a comment above it covers.
const MAX_STATEMENT_LINES: usize = 20;

/// One name in one comment.
#[derive(Debug)]
pub struct Suppression {
    pub selector: Selector,
    /// Where the name is written.
    pub name: Range<usize>,
    pub lines: RangeInclusive<u32>,
    pub used: bool,
}

/// The suppressions of one file.
#[derive(Debug, Default)]
pub struct Suppressions {
    pub list: Vec<Suppression>,
    /// The line and the fault of each comment that was meant for us but has no effect.
    pub mistakes: Vec<(u32, String)>,
}

/// Whether a file could hold a suppression. Most cannot, and are not scanned.
pub fn is_possible(text: &str) -> bool {
    text.contains("cuda-lint")
}

impl Suppressions {
    pub fn parse(text: &SourceText, comments: &Comments) -> Self {
        let mut found = Self::default();
        let mut open: Vec<Suppression> = Vec::new();
        let line_of = |offset: usize| text.line_column(offset as u32).0;
        for comment in &comments.ranges {
            for Directive { form, start, names } in directive::find(text.as_str(), comment.clone()) {
                let line = line_of(start);
                let names = names.unwrap_or_else(|mistake| {
                    found.mistakes.push((line, mistake));
                    Vec::new()
                });
                for (selector, name) in names {
                    let suppression = |lines| Suppression { selector, name: name.clone(), lines, used: false };
                    match form {
                        Form::Ignore if comments.code(line).is_empty() => {
                            found.list.push(suppression(next_statement(comments, line)));
                        }
                        Form::Ignore | Form::Line => found.list.push(suppression(line..=line)),
                        Form::NextLine => found.list.push(suppression(line + 1..=line + 1)),
                        Form::File => found.list.push(suppression(1..=u32::MAX)),
                        Form::Begin => open.push(suppression(line..=line)),
                        Form::End => match open.iter().rposition(|begin| begin.selector == selector) {
                            Some(index) => {
                                let begin = open.remove(index);
                                found.list.push(Suppression { lines: *begin.lines.start()..=line, ..begin });
                            }
                            None => found.mistakes.push((line, "NOLINTEND has no matching NOLINTBEGIN".into())),
                        },
                    }
                }
            }
        }
        let unclosed = open.iter().map(|begin| (*begin.lines.start(), "NOLINTBEGIN has no matching NOLINTEND".into()));
        found.mistakes.extend(unclosed);
        found
    }

    /// Whether a finding on these lines is silenced. The comments that do so count as used.
    pub fn silence(&mut self, rule: Rule, lines: &RangeInclusive<u32>) -> bool {
        let mut is_silenced = false;
        for suppression in &mut self.list {
            let overlaps = suppression.lines.start() <= lines.end() && lines.start() <= suppression.lines.end();
            if overlaps && suppression.selector.matches(rule) {
                suppression.used = true;
                is_silenced = true;
            }
        }
        is_silenced
    }
}

/// The lines of the statement below `line`, however a formatter has wrapped it.
fn next_statement(comments: &Comments, line: u32) -> RangeInclusive<u32> {
    let first = comments.code_lines_after(line).next().unwrap_or(line);
    let ends = |line: &u32| comments.code(*line).ends_with([';', '{', '}']) || comments.code(*line).starts_with('#');
    first..=comments.code_lines_after(line).take(MAX_STATEMENT_LINES).find(ends).unwrap_or(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(source: &str) -> Suppressions {
        Suppressions::parse(&SourceText::decode(source.into()).unwrap(), &Comments::scan(source))
    }

    fn silenced_lines(source: &str) -> Vec<u32> {
        let mut suppressions = parse(source);
        let lines = 1..=source.lines().count() as u32;
        lines.filter(|&line| suppressions.silence(Rule::Leak, &(line..=line))).collect()
    }

    #[test]
    fn each_form_covers_its_lines() {
        assert_eq!(silenced_lines("a;\nb; // cuda-lint: ignore[double-free, leak] why\nc;"), [2]);
        assert_eq!(silenced_lines("// cuda-lint: ignore[lifetimes]\n// why\nf(a,\n  b);\nc;"), [3, 4]);
        assert_eq!(silenced_lines("a;\n/* cuda-lint:ignore-file[all] */\nb;"), [1, 2, 3]);
        assert_eq!(silenced_lines("a; // NOLINT(bugprone-x, cuda-lint-leak)\nb;"), [1]);
        assert_eq!(silenced_lines("// NOLINTNEXTLINE(cuda-lint-*)\na;\nb;"), [2]);
        assert_eq!(
            silenced_lines("a;\n// NOLINTBEGIN(cuda-lint-leak)\nb;\n// NOLINTEND(cuda-lint-leak)\nc;"),
            [2, 3, 4]
        );
    }

    #[test]
    fn comments_for_others_silence_nothing() {
        for source in [
            "a; // NOLINT",
            "a; // NOLINT(*)",
            "a; // NOLINT(leak)",
            "a; // cuda-lint: ignore[double-free]",
            "a; // cuda-lint: ignores this",
            "puts(\"// cuda-lint: ignore[leak]\");",
        ] {
            assert_eq!(silenced_lines(source), [0; 0], "{source}");
            assert_eq!(parse(source).mistakes, [], "{source}");
        }
    }

    #[test]
    fn mistakes_silence_nothing_and_are_named() {
        for (source, mistake) in [
            ("a; // cuda-lint: ignore", "needs rule names"),
            ("a; // cuda-lint: ignore[]", "needs rule names"),
            ("a; // cuda-lint: ignore[leek]", "the nearest is `leak`"),
            ("a; // NOLINTBEGIN(cuda-lint-leak)", "no matching NOLINTEND"),
            ("a; // NOLINTEND(cuda-lint-leak)", "no matching NOLINTBEGIN"),
        ] {
            assert_eq!(silenced_lines(source), [0; 0], "{source}");
            assert!(parse(source).mistakes[0].1.contains(mistake), "{source}");
        }
    }
}
