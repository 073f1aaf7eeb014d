//! A parsed `#define`.

use super::Item;
use crate::names::{is_never_expanded, renames_cuda_api};
use crate::{FileId, MacroNames, Symbol, TokenKind};

pub(crate) struct Macro {
    pub name: Symbol,
    pub file: FileId,
    pub(super) behaviour: Behaviour,
    /// How many parameters it has, if it is function-like. `...` counts as one.
    pub(super) parameters: Option<usize>,
    pub(super) variadic: bool,
    pub(super) body: Box<[Part]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Behaviour {
    Replace,
    /// Counts as defined, but stays as written.
    Keep,
    Line,
    File,
    Counter,
}

pub(super) struct Part {
    pub item: Item,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Parameter(usize),
    Stringify,
    Paste,
    /// `__VA_OPT__`
    Optional,
}

impl Macro {
    /// Parses what follows `#define`.
    pub fn parse(file: FileId, items: &[Item]) -> Option<Self> {
        let (name, mut body) = items.split_first().filter(|(name, _)| name.kind == TokenKind::Identifier)?;
        let (mut positions, mut parameters, mut variadic) = (ustr::UstrMap::default(), None, false);
        if body.first().is_some_and(|open| open.is("(") && !open.spaced) {
            let close = body.iter().position(|item| item.is(")"))?;
            let list = &body[1..close];
            variadic = list.last().is_some_and(|last| last.is("..."));
            let names = list.split(|item| item.is(",")).filter_map(<[Item]>::first);
            let names = names.map(|name| if name.is("...") { "__VA_ARGS__".into() } else { name.text });
            parameters = Some(names.clone().count());
            positions.extend(names.zip(0..));
            body = &body[close + 1..];
        }
        let role = |item: &Item| match item.text.as_str() {
            "##" => Role::Paste,
            "#" if parameters.is_some() => Role::Stringify,
            "__VA_OPT__" if variadic => Role::Optional,
            _ => positions.get(&item.text).map_or(Role::Plain, |&position| Role::Parameter(position)),
        };
        let behaviour = match name.text.as_str() {
            "__LINE__" => Behaviour::Line,
            "__FILE__" => Behaviour::File,
            "__COUNTER__" => Behaviour::Counter,
            // CUTLASS lets a project rename its namespace so. It is still the library that the models describe.
            "cutlass" if parameters.is_none() && body.len() == 1 => Behaviour::Keep,
            name if is_never_expanded(name) => Behaviour::Keep,
            name if body.first().is_some_and(|first| renames_cuda_api(name, &first.text)) => Behaviour::Keep,
            _ => Behaviour::Replace,
        };
        let body = body.iter().map(|item| Part { item: *item, role: role(item) }).collect();
        Some(Self { name: name.text, file, behaviour, parameters, variadic, body })
    }

    pub fn names(&self) -> MacroNames {
        let plain = self.body.iter().filter(|part| part.role == Role::Plain && part.item.kind == TokenKind::Identifier);
        MacroNames { name: self.name, identifiers: plain.map(|part| part.item.text).collect() }
    }
}
