//! Finds macro invocations in a stream of tokens, and rescans their replacements.

use std::ops::Range;

use super::definition::Behaviour;
use super::substitute::Invocation;
use super::{Item, Macro, Macros};
use crate::intern::intern;
use crate::problem::MAX_NESTING;
use crate::{Problem, Span, Symbol, TokenKind};

/// Where an expander's tokens come from. Reading may run directives, so the input owns the macros.
pub(crate) trait Input<'a> {
    fn read(&mut self) -> Result<Option<Item>, Problem>;
    fn macros(&mut self) -> &mut Macros<'a>;
}

/// A fixed list of tokens: an argument, or the operands of a directive.
pub(crate) struct Closed<'m, 'a> {
    pub items: std::slice::Iter<'m, Item>,
    pub macros: &'m mut Macros<'a>,
}

impl<'a> Input<'a> for Closed<'_, 'a> {
    fn read(&mut self) -> Result<Option<Item>, Problem> {
        Ok(self.items.next().copied())
    }

    fn macros(&mut self) -> &mut Macros<'a> {
        self.macros
    }
}

/// Expands `items` on their own, within `depth` enclosing invocations.
pub(crate) fn expand_all(items: &[Item], macros: &mut Macros, depth: usize) -> Result<Vec<Item>, Problem> {
    if depth > MAX_NESTING {
        return Err(Problem::NestedTooDeep);
    }
    let mut input = Closed { items: items.iter(), macros };
    let mut expander = Expander { depth, ..Expander::default() };
    let mut expanded = Vec::with_capacity(items.len());
    while let Some(item) = expander.next(&mut input)? {
        expanded.push(item);
    }
    Ok(expanded)
}

#[derive(Default)]
pub(crate) struct Expander {
    /// Tokens to read before the input's, last first.
    pending: Vec<Item>,
    /// The macros being rescanned, each with the length of `pending` at which its replacement ends.
    active: Vec<(Symbol, usize)>,
    depth: usize,
}

impl Expander {
    #[inline]
    pub fn next<'a>(&mut self, input: &mut impl Input<'a>) -> Result<Option<Item>, Problem> {
        let mut spaced = false;
        while let Some(mut item) = self.next_unexpanded(input)? {
            item.spaced |= spaced;
            match expandable(&mut item, input.macros()) {
                Some(definition) if self.invoke(definition, item, input)? => {
                    spaced = item.spaced;
                    input.macros().invoked.iter_mut().for_each(|invoked| invoked.push(definition));
                }
                _ => return Ok(Some(item)),
            }
        }
        Ok(None)
    }

    /// Whether it has given out all that it has read.
    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    #[inline]
    pub fn next_unexpanded<'a>(&mut self, input: &mut impl Input<'a>) -> Result<Option<Item>, Problem> {
        while let Some((name, _)) = self.active.pop_if(|(_, end)| *end >= self.pending.len()) {
            input.macros().entry(name).active = false;
        }
        match self.pending.pop() {
            Some(item) => Ok(Some(item)),
            None => input.read(),
        }
    }

    /// Queues the replacement of the macro that `name` names. False if no fitting arguments follow.
    fn invoke<'a>(&mut self, definition: &Macro, name: Item, input: &mut impl Input<'a>) -> Result<bool, Problem> {
        let mut span = Span { exact: false, ..name.span };
        if definition.behaviour != Behaviour::Replace {
            self.pending.push(computed(definition.behaviour, span, input.macros()));
            return Ok(true);
        }
        let (mut written, mut arguments) = (Vec::new(), Vec::new());
        if let Some(parameters) = definition.parameters {
            let closed = self.collect(definition, input, &mut written, &mut arguments)?;
            let fits = match parameters {
                0 => written.len() == 2,
                _ => arguments.len() == parameters || (definition.variadic && arguments.len() + 1 == parameters),
            };
            if !closed || !fits {
                self.pending.extend(written.into_iter().rev());
                return Ok(false);
            }
            let close = written[written.len() - 1].span;
            if close.file == span.file {
                (span.start, span.end) = (span.start.min(close.start), span.end.max(close.end));
            }
        }
        let arguments = arguments.into_iter().map(|range| &written[range]).collect();
        let macros = input.macros();
        let replacement = Invocation::new(definition, arguments, span, self.depth).replace(macros)?;
        macros.entry(name.text).active = true;
        self.active.push((name.text, self.pending.len()));
        self.pending.extend(replacement.into_iter().rev());
        Ok(true)
    }

    /// Reads `(…)` into `written`, and the arguments' places in it. False if either parenthesis is missing.
    fn collect<'a>(
        &mut self,
        definition: &Macro,
        input: &mut impl Input<'a>,
        written: &mut Vec<Item>,
        arguments: &mut Vec<Range<usize>>,
    ) -> Result<bool, Problem> {
        let (mut open, mut start) = (0usize, 1);
        while let Some(mut item) = self.next_unexpanded(input)? {
            input.macros().spend(1)?;
            if !self.active.is_empty() {
                expandable(&mut item, input.macros());
            }
            let at = written.len();
            written.push(item);
            let in_rest = definition.variadic && Some(arguments.len() + 1) == definition.parameters;
            match item.text.as_str() {
                "(" => open += 1,
                _ if open == 0 => break,
                ")" if open == 1 => {
                    arguments.push(start..at);
                    return Ok(true);
                }
                ")" => open -= 1,
                "," if open == 1 && !in_rest => arguments.push(std::mem::replace(&mut start, at + 1)..at),
                _ => {}
            }
        }
        Ok(false)
    }
}

/// The macro that `item` invokes. Paints an item that names one being rescanned.
#[inline]
fn expandable<'a>(item: &mut Item, macros: &mut Macros<'a>) -> Option<&'a Macro> {
    if item.kind != TokenKind::Identifier || item.painted {
        return None;
    }
    let entry = macros.look_up(item.text);
    item.painted = entry.active;
    entry.definition.filter(|definition| !entry.active && definition.behaviour != Behaviour::Keep)
}

fn computed(behaviour: Behaviour, span: Span, macros: &mut Macros) -> Item {
    let (text, kind) = match behaviour {
        Behaviour::File => (format!("{:?}", macros.sources.path(span.file).to_string_lossy()), TokenKind::String),
        Behaviour::Counter => {
            macros.counter += 1;
            ((macros.counter - 1).to_string(), TokenKind::Number)
        }
        _ => (macros.sources.text(span.file).map_or(1, |text| text.line(span.start)).to_string(), TokenKind::Number),
    };
    Item::new(intern(&text), kind, span)
}
