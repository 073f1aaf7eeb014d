//! Where a statement or a function's body ends, whether or not it parses.

use super::{Code, MacroUse, Place};
use crate::error::{NESTING, Result};
use crate::kind::{Kind, Marks};

impl Code<'_> {
    /// The place after the statement that starts here, with any labels in front of it.
    pub fn statement_end(&mut self, at: usize, end: usize) -> Result<usize> {
        self.cut(at, end, 0)
    }

    /// Likewise for the body of a branch or a loop, which is empty if a left-out branch was all of it.
    pub fn substatement_end(&mut self, at: usize, end: usize) -> Result<usize> {
        if at < end && self.kind(at) != Kind::Else {
            return self.statement_end(at, end);
        }
        if self.marks_before(at).contains(Marks::LEFT_OUT) { Ok(at) } else { Err(self.error(at)) }
    }

    fn cut(&mut self, mut at: usize, end: usize, depth: usize) -> Result<usize> {
        NESTING.check(depth)?;
        let body =
            |code: &mut Self, at| if code.kind(at) == Kind::Else { Ok(at) } else { code.cut(at, end, depth + 1) };
        while at < end {
            at = match self.kind(at) {
                Kind::LBrace => return Ok(self.after(at)),
                Kind::For | Kind::While | Kind::Switch => {
                    let head_end = self.head_end(at, end);
                    return body(self, head_end);
                }
                Kind::If => {
                    let head_end = self.head_end(at, end);
                    let after = body(self, head_end)?;
                    if after >= end || self.kind(after) != Kind::Else {
                        return Ok(after);
                    }
                    after + 1
                }
                Kind::Do => {
                    let mut after = body(self, at + 1)?;
                    if after < end && self.kind(after) == Kind::While {
                        after = self.optional(self.head_end(after, end), Kind::Semi);
                    }
                    return Ok(after.min(end));
                }
                Kind::Try | Kind::Catch => {
                    let after = self.optional(self.optional(at + 1, Kind::LParen), Kind::LBrace);
                    if self.kind(after) != Kind::Catch {
                        return Ok(after.min(end));
                    }
                    after
                }
                Kind::Else => at + 1,
                Kind::Asm if self.kind(at + 1) == Kind::LBrace => return Ok(self.after(at + 1)),
                _ if let Some(after) = self.label_end(at, end) => after,
                _ => match self.macro_statement(at, end) {
                    Some((MacroUse::Hint, after)) => after,
                    Some((MacroUse::Loop, after)) => return body(self, after),
                    Some((_, after)) => return Ok(after),
                    None => return Ok(self.optional(self.simple_statement_end(at, end), Kind::Semi).min(end)),
                },
            };
        }
        Ok(end)
    }

    /// The place after a keyword and its parentheses. If they never close, the body is sought.
    fn head_end(&self, keyword: usize, end: usize) -> usize {
        let open = self.optional(self.optional(self.optional(keyword + 1, Kind::Not), Kind::Constexpr), Kind::Name);
        if self.kind(open) == Kind::LParen {
            return self.after(open);
        }
        let mut semis = if self.kind(keyword) == Kind::For { 3 } else { 1 };
        let body = self.top_level(open, end).find(|&at| {
            semis -= i32::from(self.kind(at) == Kind::Semi);
            semis == 0 || self.kind(at) == Kind::LBrace || self.kind(at).is_control()
        });
        body.unwrap_or(end)
    }

    /// The place after the colon of the label or `case` that stands here.
    pub fn label_end(&self, at: usize, end: usize) -> Option<usize> {
        match self.kind(at) {
            Kind::Name | Kind::Default => (self.kind(at + 1) == Kind::Colon).then_some(at + 2),
            Kind::Case => {
                let mut questions = 0;
                let colon = self.top_level(at, self.simple_statement_end(at, end)).find(|&at| {
                    questions += i32::from(self.kind(at) == Kind::Question) - i32::from(self.kind(at) == Kind::Colon);
                    questions < 0
                });
                colon.map(|colon| colon + 1)
            }
            _ => None,
        }
    }

    /// The `;` of a statement that holds no others. Without one, it ends where the next must start.
    pub fn simple_statement_end(&self, start: usize, end: usize) -> usize {
        let (mut after_body, mut has_class) = (false, false);
        let ends = |&at: &usize| {
            let kind = self.kind(at);
            let follows_function = after_body && (kind == Kind::Name || kind.starts_type() || kind.is_specifier());
            has_class |= matches!(kind, Kind::Class | Kind::Enum);
            after_body = kind == Kind::LBrace && self.kind_before(at) == Kind::RParen && !has_class;
            let is_asm_goto = kind == Kind::Goto && self.kind(start) == Kind::Asm;
            kind == Kind::Semi || follows_function || at > start && kind.is_control() && !is_asm_goto
        };
        self.top_level(start, end).find(ends).unwrap_or(end)
    }

    /// The `{` of the function's body that starts with `{`, `:` or `try`.
    pub fn function_block(&mut self, start: usize, end: usize) -> Result<usize> {
        let mut at = self.optional(start, Kind::Try);
        if self.kind(at) == Kind::Colon {
            loop {
                at = self.seek(at, end, Place::Type, |kind| matches!(kind, Kind::LBrace | Kind::Semi));
                // A brace after a name initialises it.
                if self.kind(at) != Kind::LBrace || !matches!(self.kind(at - 1), Kind::Name | Kind::Greater) {
                    break;
                }
                at = self.after(at);
            }
        }
        self.expect(at, Kind::LBrace).map(|_| at)
    }

    pub fn function_end(&mut self, start: usize, end: usize) -> Result<usize> {
        let open = self.function_block(start, end)?;
        let mut at = self.after(open);
        while self.kind(start) == Kind::Try && self.kind(at) == Kind::Catch {
            at = self.group(self.after(at + 1), Kind::LBrace)? + 1;
        }
        Ok(at)
    }
}
