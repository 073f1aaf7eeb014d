//! The extent of a name, with its qualifiers and template arguments.

use super::{Code, Place};
use crate::error::Result;
use crate::kind::Kind;
use crate::names::Role;

/// Where the parts of a path stand.
#[derive(Clone, Copy)]
pub struct PathPlace {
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

impl Code<'_> {
    pub fn scan_path(&mut self, start: usize, place: Place) -> Option<PathPlace> {
        let name = self.optional(self.optional(start, Kind::Scope), Kind::Template);
        let mut path = PathPlace { start, name, qualifier: None, end: self.segment_end(name, place)? };
        while self.kind(path.end) == Kind::Scope {
            let name = self.optional(path.end + 1, Kind::Template);
            let Some(end) = self.segment_end(name, place) else { break };
            path = PathPlace { start, name, qualifier: Some(path.name), end };
        }
        Some(path)
    }

    pub fn expect_path(&mut self, at: usize, place: Place) -> Result<PathPlace> {
        self.scan_path(at, place).ok_or_else(|| self.error(at))
    }

    fn segment_end(&mut self, at: usize, place: Place) -> Option<usize> {
        let end = self.name_end(at)?;
        Some(self.angle_close(end, place).map_or(end, |close| close + 1))
    }

    /// The end of a segment's name, before any template arguments.
    pub fn name_end(&mut self, at: usize) -> Option<usize> {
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

    pub fn is_conversion(&self, at: usize) -> bool {
        let next = self.kind(at + 1);
        self.kind(at) == Kind::Operator && (next.starts_type() || matches!(next, Kind::Name | Kind::Scope))
    }

    pub fn path_role(&self, path: PathPlace) -> Role {
        let name = self.text(path.name);
        match self.kind(path.name) {
            Kind::Name if path.name == path.start => self.names.role(name),
            Kind::Name if name == "type" || name.ends_with("_type") => Role::Type,
            Kind::Name => self.names.nonlocal(name),
            _ => Role::Function,
        }
    }
}
