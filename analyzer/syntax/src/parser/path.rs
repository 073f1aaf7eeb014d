//! Qualified names.

use super::{Parser, Place, tight};
use crate::ast::{Path, Segment};
use crate::error::Result;
use crate::kind::Kind;
use crate::names::Role;
use cuda_lint_preprocess::Symbol;

/// Where the parts of a path stand.
#[derive(Clone, Copy)]
pub(super) struct PathPlace {
    pub start: usize,
    /// The last segment.
    pub name: usize,
    /// The segment before it.
    pub qualifier: Option<usize>,
    pub end: usize,
}

impl PathPlace {
    /// One identifier alone.
    pub fn is_simple(self) -> bool {
        self.end == self.start + 1
    }
}

pub(super) fn simple_path(name: Symbol) -> Path {
    Path { global: false, segments: vec![Segment { name, args: None }] }
}

impl Parser<'_> {
    pub(super) fn scan_path(&mut self, start: usize, place: Place) -> Option<PathPlace> {
        let name = self.optional(self.optional(start, Kind::Scope), Kind::Template);
        let mut path = PathPlace { start, name, qualifier: None, end: self.segment_end(name, place)? };
        while self.kind(path.end) == Kind::Scope {
            let name = self.optional(path.end + 1, Kind::Template);
            let Some(end) = self.segment_end(name, place) else { break };
            path = PathPlace { start, name, qualifier: Some(path.name), end };
        }
        Some(path)
    }

    fn segment_end(&mut self, at: usize, place: Place) -> Option<usize> {
        let end = self.name_end(at)?;
        Some(self.angle_close(end, place).map_or(end, |close| close + 1))
    }

    /// The end of a segment's name, before any template arguments.
    fn name_end(&mut self, at: usize) -> Option<usize> {
        match (self.kind(at), self.kind(at + 1)) {
            (Kind::Name, _) => Some(at + 1),
            (Kind::Tilde, Kind::Name) => Some(at + 2),
            (Kind::Operator, _) if self.is_conversion(at) => {
                Some(self.seek(at + 1, self.last(), Place::Type, |kind| matches!(kind, Kind::LParen | Kind::Semi)))
            }
            (Kind::Operator, Kind::New | Kind::Delete) => Some(self.optional(at + 2, Kind::LBracket)),
            (Kind::Operator, Kind::Str) => Some(self.optional(at + 2, Kind::Name)),
            (Kind::Operator, Kind::HalfShift) => Some(at + 3),
            (Kind::Operator, symbol) if !symbol.closes() && symbol != Kind::End => Some(self.after(at + 1)),
            _ => None,
        }
    }

    pub(super) fn is_conversion(&self, at: usize) -> bool {
        let next = self.kind(at + 1);
        self.kind(at) == Kind::Operator && (next.starts_type() || matches!(next, Kind::Name | Kind::Scope))
    }

    pub(super) fn path(&mut self, place: PathPlace) -> Result<Path> {
        let mut segments = Vec::with_capacity(1 + usize::from(place.qualifier.is_some()));
        let mut at = place.start;
        while at < place.end {
            at = self.optional(self.optional(at, Kind::Scope), Kind::Template);
            let mut end = self.name_end(at).ok_or_else(|| self.error(at))?;
            let name = if end == at + 1 || self.is_conversion(at) {
                self.text(at)
            } else {
                self.tokens[self.token_range(at, end)]
                    .iter()
                    .map(|token| token.text.as_str())
                    .collect::<String>()
                    .into()
            };
            let mut args = None;
            if end < place.end && self.kind(end) == Kind::Less {
                args = Some(self.template_arguments(end + 1, self.close(end))?);
                end = self.close(end) + 1;
            }
            segments.push(Segment { name, args });
            at = end;
        }
        Ok(Path { global: self.kind(place.start) == Kind::Scope, segments: tight(segments) })
    }

    /// The path that must stand here, and the place after it.
    pub(super) fn expect_path(&mut self, at: usize, place: Place) -> Result<(Path, usize)> {
        let path = self.scan_path(at, place).ok_or_else(|| self.error(at))?;
        Ok((self.path(path)?, path.end))
    }

    pub(super) fn path_role(&self, path: PathPlace) -> Role {
        let name = self.text(path.name);
        match self.kind(path.name) {
            Kind::Name if path.name == path.start => self.names.role(name),
            Kind::Name if name == "type" || name.ends_with("_type") => Role::Type,
            Kind::Name => self.names.nonlocal(name),
            _ => Role::Function,
        }
    }
}
