//! The lines that a comment covers, however a formatter has wrapped it and its code.

use crate::comments::Comments;
use crate::statements::{Kind, Statements};
use cuda_lint_preprocess::SourceText;
use std::cell::OnceCell;
use std::ops::RangeInclusive;

/// How far below a comment the end of a line of statements is sought.
const MAX_LINES: usize = 20;
const TAB_WIDTH: usize = 8;

pub struct Reach<'a> {
    text: &'a SourceText,
    comments: &'a Comments,
    statements: OnceCell<Statements<'a>>,
}

impl<'a> Reach<'a> {
    pub fn new(text: &'a SourceText, comments: &'a Comments) -> Self {
        Self { text, comments, statements: OnceCell::new() }
    }

    /// The lines of the code that stands beside the mark at `mark`, in the comment that starts at `comment`.
    pub fn beside(&self, comment: usize, mark: usize) -> Option<RangeInclusive<u32>> {
        let (first, line) = (self.line_of(comment), self.line_of(mark));
        let has_code = |line| !self.comments.code(line).is_empty();
        if has_code(line) {
            let leads = self.first_token(line).is_some_and(|token| token > mark);
            return Some(self.start(line)..=if leads { self.end(line) } else { line });
        }
        // The rest of a wrapped comment is aligned with its start, and so lies deeper than the code.
        let mut neighbours = [first].into_iter().chain(self.comments.code_lines_after(line).next());
        (has_code(first) && neighbours.all(|code| self.indent(line) > self.indent(code)))
            .then(|| self.start(first)..=first)
    }

    /// The lines of the statement below `line`.
    pub fn below(&self, line: u32) -> RangeInclusive<u32> {
        let first = self.comments.code_lines_after(line).next().unwrap_or(line);
        first..=self.end(first)
    }

    /// The same, but at least to the first line that ends like a statement.
    pub fn below_to_a_line_end(&self, line: u32) -> RangeInclusive<u32> {
        let code = |line: &u32| self.comments.code(*line);
        let ends = |line: &u32| code(line).ends_with([';', '{', '}']) || code(line).starts_with('#');
        let (first, last) = self.below(line).into_inner();
        first..=last.max(self.comments.code_lines_after(line).take(MAX_LINES).find(ends).unwrap_or(first))
    }

    /// The line on which the first statement of `line` starts, with the `if` or loop that governs it.
    fn start(&self, line: u32) -> u32 {
        let statements = self.statements();
        let list = &statements.list;
        let Some(mut index) = self.first_token(line).map(|token| statements.at(token)) else { return line };
        // What follows a block may finish a statement that began before it, as in a call with a lambda.
        let goes_on = |index: usize| {
            list.get(index).is_some_and(|next| matches!(statements.token(next.tokens.start), ")" | "," | ";"))
        };
        let is_last =
            |index: usize| list.get(index + 1).is_none_or(|next| self.line_of(statements.bytes(next).start) > line);
        loop {
            index = match (list[index].kind, index.checked_sub(1).map(|before| list[before].kind)) {
                (Kind::Close(Some(open)), _) if goes_on(index + 1) || is_last(index) => open,
                (_, Some(Kind::Close(Some(open)))) if goes_on(index) => open,
                (_, Some(Kind::Head)) => index - 1,
                _ => return self.line_of(statements.bytes(&list[index]).start),
            };
        }
    }

    /// The line on which the first statement of `line` ends. A block belongs to it only if that holds one statement.
    fn end(&self, line: u32) -> u32 {
        let statements = self.statements();
        let Some(first) = self.first_token(line).map(|token| statements.at(token)) else { return line };
        let rest = &statements.list[first..];
        let body = rest.iter().position(|statement| !matches!(statement.kind, Kind::Head | Kind::Open));
        let body = body.unwrap_or(rest.len() - 1);
        let closes = rest[body + 1..].iter().take_while(|statement| matches!(statement.kind, Kind::Close(_))).count();
        let opens = Vec::from_iter((0..body).filter(|index| rest[*index].kind == Kind::Open));
        let last = if closes < opens.len() { opens[0] } else { body };
        self.line_of(statements.bytes(&rest[last]).end - 1)
    }

    /// The offset of the first token that ends on `line` or later.
    fn first_token(&self, line: u32) -> Option<usize> {
        let (tokens, start) = (&self.statements().tokens, self.text.line_range(line).start);
        tokens.get(tokens.partition_point(|token| token.end <= start)).map(|token| token.start)
    }

    fn indent(&self, line: u32) -> usize {
        let blanks = self.text.as_str()[self.text.line_range(line)].chars().take_while(|c| c.is_whitespace());
        blanks.map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum()
    }

    fn line_of(&self, offset: usize) -> u32 {
        self.text.line(offset as u32)
    }

    fn statements(&self) -> &Statements<'a> {
        self.statements.get_or_init(|| Statements::scan(self.text.as_str()))
    }
}
