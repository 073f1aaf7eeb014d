//! Comments that silence findings.

mod directive;
mod insert;
mod reach;

pub use insert::comment_for;

use crate::comments::Comments;
use crate::config::Selector;
use cuda_lint_preprocess::SourceText;
use cuda_lint_rules::Rule;
use directive::{Directive, Form};
use reach::Reach;
use std::ops::{Range, RangeInclusive};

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
        let reach = Reach::new(text, comments);
        let (prose, paragraphs) = directive::unwrap(text.as_str(), &comments.ranges);
        for comment in paragraphs {
            for Directive { form, start, names } in directive::find(&prose, comment.clone()) {
                let (line, beside) = (text.line(start as u32), || reach.beside(comment.start, start));
                let names = names.unwrap_or_else(|mistake| {
                    found.mistakes.push((line, mistake));
                    Vec::new()
                });
                for (selector, name) in names {
                    let suppression = |lines| Suppression { selector, name: name.clone(), lines, used: false };
                    match form {
                        Form::Ignore => {
                            found.list.push(suppression(beside().unwrap_or_else(|| reach.below_to_a_line_end(line))));
                        }
                        Form::Line => found.list.push(suppression(beside().unwrap_or(line..=line))),
                        Form::NextLine => found.list.push(suppression(reach.below(line))),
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
    fn a_comment_covers_its_statement_in_any_layout() {
        for (source, lines) in [
            ("a;\nf({1,\n 2},\n b); // @\nc;", &[2, 3, 4][..]),
            ("a;\nfor (;\n;)\n b; // @\nc;", &[2, 3, 4]),
            ("a;\nif (b)\n{\n c;\n} // @\nd;", &[2, 3, 4, 5]),
            ("a;\nf(b, [] {\n c;\n},\n d); // @\ne;", &[2, 3, 4, 5]),
            ("a;\n/* @ */ f(b,\n c);\nd;", &[2, 3]),
            ("// @\nfor (;\n;) {\n a;\n}\nb;", &[2, 3, 4]),
            ("f(a,\n b); // why\n     // @\nc;", &[1, 2]),
            ("a; // cuda-lint:\n   // ignore[double-free,\n   // leak]\nb;", &[1]),
            ("/* cuda-lint:\n * ignore[leak] */\na;\nb;", &[3]),
            ("f(a,\n b); // NOLINT(misc-a,\n     // cuda-lint-leak)\nc;", &[1, 2]),
            ("// NOLINTNEXTLINE(cuda-lint-leak) a long\n// reason\nf(a,\n b);\nc;", &[3, 4]),
        ] {
            assert_eq!(silenced_lines(&source.replace('@', "cuda-lint: ignore[leak]")), lines, "{source}");
        }
    }

    #[test]
    fn a_comment_covers_no_other_statement() {
        for (source, lines) in [
            ("CHECK(a)\nb; // @\nc;", &[2][..]),
            ("if (a) {\n b;\n} else { // @\n c;\n}", &[3]),
            ("// @\nvoid f() {\n a;\n b;\n}", &[2]),
            ("a; // why\n// @\nb;\nc;", &[3]),
            ("if (a) { // why\n  // @\n  b;\n  c;\n}", &[3]),
            ("a;\n// @", &[2]),
        ] {
            assert_eq!(silenced_lines(&source.replace('@', "cuda-lint: ignore[leak]")), lines, "{source}");
        }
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
