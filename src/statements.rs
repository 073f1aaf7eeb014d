//! Cuts a file into statements by their punctuation alone, so that a formatter changes none of them.

use crate::comments;
use std::ops::Range;

pub struct Statement {
    pub kind: Kind,
    /// Indices into the file's tokens.
    pub tokens: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Simple,
    /// `if (…)`, `else` or the like, which governs what follows.
    Head,
    /// A block's `{`, with what leads up to it.
    Open,
    /// A block's `}`, with the index of the statement that opens it.
    Close(Option<usize>),
    Directive,
}

pub struct Statements<'a> {
    pub text: &'a str,
    /// Words, literals and single characters. Comments, white space and line splices are left out.
    pub tokens: Vec<Range<usize>>,
    pub list: Vec<Statement>,
}

impl<'a> Statements<'a> {
    pub fn scan(text: &'a str) -> Self {
        let (tokens, directives) = tokenize(text);
        let mut scanned = Self { text, tokens, list: Vec::new() };
        scanned.list = scanned.cut(&directives);
        scanned
    }

    /// Empty past the last token.
    pub fn token(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.clone()])
    }

    /// The index of the first statement that ends after `offset`.
    pub fn at(&self, offset: usize) -> usize {
        self.list.partition_point(|statement| self.bytes(statement).end <= offset)
    }

    pub fn bytes(&self, statement: &Statement) -> Range<usize> {
        self.tokens[statement.tokens.start].start..self.tokens[statement.tokens.end - 1].end
    }

    fn cut(&self, directives: &[Range<usize>]) -> Vec<Statement> {
        let (mut list, mut directives) = (Vec::new(), directives.iter().peekable());
        let semicolon_free = self.braces_without_semicolons();
        let (mut start, mut at, mut depth, mut blocks) = (0, 0, 0_usize, Vec::new());
        while at < self.tokens.len() {
            if let Some(directive) = directives.next_if(|directive| directive.start <= at) {
                list.extend((start < at).then_some(Statement { kind: Kind::Simple, tokens: start..at }));
                list.push(Statement { kind: Kind::Directive, tokens: directive.clone() });
                // The branches of an `#if` may each open the same parenthesis.
                (start, at, depth) = (directive.end, directive.end, 0);
                continue;
            }
            let (first, token) = (self.token(start), self.token(at));
            depth = (depth + usize::from(token == "(")).saturating_sub(usize::from(token == ")"));
            let is_head = matches!(first, "if" | "for" | "while" | "switch");
            let kind = match token {
                "{" if at > start
                    && self.token(at - 1) != ")"
                    && let Some(close) = semicolon_free[at]
                    && directives.peek().is_none_or(|directive| close < directive.start) =>
                {
                    // An initializer.
                    at = close;
                    None
                }
                "{" => Some(Kind::Open),
                "}" if at > start => {
                    at -= 1;
                    Some(Kind::Simple)
                }
                "}" => Some(Kind::Close(blocks.pop())),
                ";" if !is_head || depth == 0 => Some(Kind::Simple),
                "else" | "do" if at == start => Some(Kind::Head),
                ")" if depth == 0 && is_head => Some(Kind::Head),
                // A macro that brings its own semicolon.
                ")" if depth == 0 && is_macro(first) && self.token(at + 1).starts_with(is_in_word) => {
                    Some(Kind::Simple)
                }
                _ => None,
            };
            at += 1;
            if let Some(kind) = kind {
                blocks.extend((kind == Kind::Open).then_some(list.len()));
                list.push(Statement { kind, tokens: start..at });
                (start, depth) = (at, 0);
            }
        }
        list.extend((start < at).then_some(Statement { kind: Kind::Simple, tokens: start..at }));
        list
    }

    /// For each `{` with no `;` before its `}`, the index of that.
    fn braces_without_semicolons(&self) -> Vec<Option<usize>> {
        let (mut closes, mut open) = (vec![None; self.tokens.len()], Vec::new());
        for index in 0..self.tokens.len() {
            match self.token(index) {
                "{" => open.push(index),
                "}" if let Some(open) = open.pop() => closes[open] = Some(index),
                ";" => open.clear(),
                _ => {}
            }
        }
        closes
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_macro(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase()) && !word.contains(|c: char| c.is_ascii_lowercase())
}

/// The tokens, and the ranges of them that are directives.
fn tokenize(text: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let (mut tokens, mut directives) = (Vec::new(), Vec::new());
    let (mut line_start, mut is_spliced) = (0, false);
    for piece in comments::pieces(text).map(Some).chain([None]) {
        let spelling = piece.clone().map_or("\n", |piece| &text[piece]);
        let is_half_an_end = piece.as_ref().is_some_and(|piece| text[piece.start..].starts_with("\r\n"));
        if spelling == "\\" {
            is_spliced = true;
        } else if matches!(spelling, "\r" | "\n") && !is_half_an_end {
            if !std::mem::take(&mut is_spliced) || piece.is_none() {
                let is_directive =
                    tokens.get(line_start).is_some_and(|first: &Range<usize>| &text[first.clone()] == "#");
                directives.extend(is_directive.then_some(line_start..tokens.len()));
                line_start = tokens.len();
            }
        } else if !spelling.starts_with(char::is_whitespace) && !comments::is_comment(spelling) {
            tokens.extend(piece);
            is_spliced = false;
        }
    }
    (tokens, directives)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> Vec<&str> {
        let statements = Statements::scan(text);
        statements.list.iter().map(|statement| &text[statements.bytes(statement)]).collect()
    }

    #[test]
    fn heads_blocks_and_directives_stand_alone() {
        assert_eq!(cut("for (;;) if (f(a)) b; else { c; }"), ["for (;;)", "if (f(a))", "b;", "else", "{", "c;", "}"]);
        assert_eq!(cut("#define A b; \\\r\n c;\r\nd;\n#endif"), ["#define A b; \\\r\n c;", "d;", "#endif"]);
        assert_eq!(cut("void f() { CHECK(a) b; CHECK(c) }"), ["void f() {", "CHECK(a)", "b;", "CHECK(c)", "}"]);
    }

    #[test]
    fn initializers_and_literals_cut_nothing() {
        assert_eq!(cut("f({1, {2}}, T{}, \";\", '}'); // ;\ng"), ["f({1, {2}}, T{}, \";\", '}');", "g"]);
    }

    #[test]
    fn every_token_of_broken_code_is_in_one_statement() {
        let parts = ["{", "}", "(", ")", ";", "if ", "A", "\n#", "\n", "\\"];
        for number in 0..parts.len().pow(5) {
            let text = String::from_iter((0..5).map(|digit| parts[number / parts.len().pow(digit) % parts.len()]));
            let Statements { tokens, list, .. } = Statements::scan(&text);
            assert!(list.iter().all(|statement| !statement.tokens.is_empty()), "{text:?}");
            assert!(list.into_iter().flat_map(|statement| statement.tokens).eq(0..tokens.len()), "{text:?}");
        }
    }
}
