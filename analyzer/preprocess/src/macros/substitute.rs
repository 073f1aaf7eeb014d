//! Puts arguments into a macro's body, and applies `#`, `##` and `__VA_OPT__`.

use super::definition::{Part, Role};
use super::{Item, Macro, Macros, expand_all};
use crate::intern::intern;
use crate::lexer::Lexer;
use crate::{Problem, Span, TokenKind};

/// A token that `#` or `##` makes counts against the expansion limit once for this many bytes.
const BYTES_PER_TOKEN: usize = 8;

pub(super) struct Invocation<'i> {
    definition: &'i Macro,
    arguments: Vec<&'i [Item]>,
    expanded: Vec<Option<Vec<Item>>>,
    span: Span,
    depth: usize,
}

impl<'i> Invocation<'i> {
    pub fn new(definition: &'i Macro, arguments: Vec<&'i [Item]>, span: Span, depth: usize) -> Self {
        Self { definition, arguments, expanded: vec![None; definition.parameters.unwrap_or(0)], span, depth }
    }

    pub fn replace(mut self, macros: &mut Macros) -> Result<Vec<Item>, Problem> {
        let body = &self.definition.body;
        macros.spend(body.len() + 1)?;
        let mut replacement = self.substitute(body, true, macros)?;
        if let Some(first) = replacement.first_mut() {
            first.spaced = false;
        }
        Ok(replacement)
    }

    fn substitute(&mut self, mut parts: &[Part], outermost: bool, macros: &mut Macros) -> Result<Vec<Item>, Problem> {
        let mut out: Vec<Item> = Vec::with_capacity(parts.len());
        // Where the left operand of a `##` would start. If nothing is there, it was an empty argument.
        let mut left = 0;
        let (mut pasting, mut spaced) = (false, false);
        while let [part, rest @ ..] = parts {
            parts = rest;
            let start = out.len();
            match (part.role, rest.first().map(|next| next.role)) {
                (Role::Paste, _) => {
                    pasting = true;
                    continue;
                }
                (Role::Stringify, Some(Role::Parameter(index))) => {
                    out.push(self.stringify(self.argument(index), macros)?);
                    parts = &rest[1..];
                }
                (Role::Stringify, Some(Role::Optional)) if outermost => {
                    parts = &rest[1..];
                    let content = self.optional(&mut parts, macros)?;
                    out.push(self.stringify(&content, macros)?);
                }
                (Role::Optional, _) if outermost => out.extend(self.optional(&mut parts, macros)?),
                (Role::Parameter(index), _) if pasting && self.is_rest(index) && ends_in_comma(&out[left..]) => {
                    // GNU's `, ## __VA_ARGS__` pastes nothing, but drops the comma if no argument is given.
                    if index >= self.arguments.len() || (index == 0 && self.argument(0).is_empty()) {
                        out.pop();
                    }
                    macros.spend(self.argument(index).len())?;
                    out.extend(self.argument(index));
                    pasting = false;
                    continue;
                }
                (Role::Parameter(index), next) => {
                    let as_written = pasting || next == Some(Role::Paste);
                    let argument = if as_written { self.argument(index) } else { self.expanded(index, macros)? };
                    macros.spend(argument.len())?;
                    out.extend(argument);
                }
                _ => out.push(Item { span: self.span, ..part.item }),
            }
            spaced |= part.item.spaced && !pasting;
            if let Some(first) = out.get_mut(start) {
                first.spaced = std::mem::take(&mut spaced);
            }
            if !std::mem::take(&mut pasting) {
                left = start;
            } else if left < start
                && start < out.len()
                && let Some(pasted) = self.paste(out[start - 1], out[start], macros)?
            {
                out[start - 1] = pasted;
                out.remove(start);
            }
        }
        Ok(out)
    }

    fn argument(&self, index: usize) -> &'i [Item] {
        self.arguments.get(index).copied().unwrap_or_default()
    }

    fn is_rest(&self, index: usize) -> bool {
        self.definition.variadic && index + 1 == self.expanded.len()
    }

    fn expanded(&mut self, index: usize, macros: &mut Macros) -> Result<&[Item], Problem> {
        if self.expanded[index].is_none() {
            self.expanded[index] = Some(expand_all(self.argument(index), macros, self.depth + 1)?);
        }
        Ok(self.expanded[index].as_deref().unwrap_or_default())
    }

    /// Takes the `(…)` of a `__VA_OPT__` off `parts`, and gives what it stands for.
    fn optional(&mut self, parts: &mut &[Part], macros: &mut Macros) -> Result<Vec<Item>, Problem> {
        let mut open = 0;
        let close = parts.iter().position(|part| {
            open += i32::from(part.item.is("(")) - i32::from(part.item.is(")"));
            open <= 0
        });
        let close = close.unwrap_or(parts.len());
        let content = parts.get(1..close).unwrap_or_default();
        *parts = parts.get(close + 1..).unwrap_or_default();
        if self.expanded(self.expanded.len() - 1, macros)?.is_empty() {
            return Ok(Vec::new());
        }
        self.substitute(content, false, macros)
    }

    fn stringify(&self, items: &[Item], macros: &mut Macros) -> Result<Item, Problem> {
        let mut text = String::from('"');
        for (position, item) in items.iter().filter(|item| item.kind != TokenKind::LeftOut).enumerate() {
            macros.spend(1 + item.text.len() / BYTES_PER_TOKEN)?;
            if item.spaced && position > 0 {
                text.push(' ');
            }
            let is_literal = matches!(item.kind, TokenKind::String | TokenKind::Char);
            for c in item.text.chars() {
                match c {
                    '"' | '\\' if is_literal => text.extend(['\\', c]),
                    '\n' => text.push_str("\\n"),
                    '\r' => {}
                    _ => text.push(c),
                }
            }
        }
        text.push('"');
        Ok(Item::new(intern(&text), TokenKind::String, self.span))
    }

    /// `None` if the two do not make one token. They then stay apart, as Visual C++ leaves them.
    fn paste(&self, left: Item, right: Item, macros: &mut Macros) -> Result<Option<Item>, Problem> {
        let text = [left.text.as_str(), right.text.as_str()].concat();
        macros.spend(text.len() / BYTES_PER_TOKEN)?;
        let lexeme = Lexer::new(&text).next().filter(|lexeme| lexeme.start == 0 && lexeme.end == text.len());
        Ok(lexeme.map(|lexeme| Item { spaced: left.spaced, ..Item::new(intern(&text), lexeme.kind, self.span) }))
    }
}

fn ends_in_comma(items: &[Item]) -> bool {
    items.last().is_some_and(|last| last.is(","))
}
