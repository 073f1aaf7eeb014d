//! The declarations of a file, a namespace or a class.

use super::specifiers::Site;
use super::{Context, Parser, Place, tight};
use crate::ast::{Alias, Item};
use crate::error::{BAD_DECLARATIONS, NESTING, Result};
use crate::kind::Kind;
use crate::names::Role;

/// What a list of members has besides its items.
#[derive(Default)]
pub(super) struct Extras {
    pub friends: Vec<Item>,
    pub irregular: bool,
    pub incomplete: bool,
}

impl Parser<'_> {
    /// Never fails: a declaration that does not parse is noted and passed over.
    pub(super) fn items(&mut self, mut at: usize, end: usize, context: Context, out: &mut Vec<Item>) -> Extras {
        let mut extras = Extras::default();
        while at < end {
            self.angles_too_deep = false;
            let (items, unparsed) = (out.len(), self.unparsed.len());
            let next = self.scoped(|p| p.item(at, end, &mut Site::new(context, out), &mut extras));
            at = next.unwrap_or_else(|reason| {
                out.truncate(items);
                self.unparsed.truncate(unparsed);
                extras.incomplete = true;
                self.failures += 1;
                let (next, reason) = match BAD_DECLARATIONS.check(self.failures) {
                    Ok(()) => (self.recovery_point(at, end), reason),
                    Err(limit) => (end, limit),
                };
                self.note_unparsed(at, next, reason);
                next
            });
        }
        extras
    }

    /// Where the declaration after a bad one most likely starts.
    fn recovery_point(&self, start: usize, end: usize) -> usize {
        use Kind::*;
        let mut in_header = self.kind(start) == Template;
        for at in self.top_level(start, end) {
            match self.kind(at) {
                Semi => return at + 1,
                LBrace if !matches!(self.kind(self.after(at)), Semi | Comma | LBrace | Greater | HalfShift | Catch) => {
                    return self.after(at);
                }
                Namespace if at > start && !matches!(self.kind(at - 1), Using | Inline) => return at,
                Template if at > start && !in_header && self.kind(at + 1) == Less => return at,
                LParen => in_header = false,
                _ => {}
            }
        }
        end
    }

    fn item(&mut self, mut at: usize, end: usize, site: &mut Site, extras: &mut Extras) -> Result<usize> {
        match (self.kind(at), self.kind(at + 1)) {
            (Kind::Semi, _) => return Ok(at + 1),
            // What is left of a bracket whose partner is in another file or branch.
            (Kind::Stray, _) if self.text(at) == "}" => return Ok(at + 1),
            (Kind::Access, _) => return self.expect(self.optional(at + 1, Kind::Name), Kind::Colon),
            (Kind::Namespace, _) | (Kind::Inline, Kind::Namespace) => return self.namespace(at, end, site),
            (Kind::Extern, Kind::Str) if self.text(at + 2) == "{" => {
                let (inner, close) = self.braces_or_rest(at + 2, end)?;
                self.nested(|p| Ok(p.items(inner, close, site.context, site.out)))?;
                return Ok(close + 1);
            }
            (Kind::Extern, Kind::Str) if self.kind(at + 2) == Kind::Template => at += 2,
            (Kind::StaticAssert | Kind::Asm, _) | (Kind::Extern, Kind::Template) => {
                return self.skip_declaration(at, end);
            }
            // An explicit instantiation.
            (Kind::Template, next) if next != Kind::Less => return self.skip_declaration(at, end),
            (Kind::Name, _) => {
                let after = self.skip_lone_macros(at, end);
                if after > at {
                    // A bare word in front of `template` is only a pragma or a qualifier.
                    extras.incomplete |= after > at + 1 || self.kind(after) != Kind::Template;
                    return Ok(after);
                }
            }
            _ => {}
        }
        let start = at;
        while self.kind(at) == Kind::Template {
            let (parameters, after) = self.template_parameters(at + 1, end)?;
            site.templates.push(parameters);
            at = self.skip_requires(after);
        }
        match self.kind(at) {
            Kind::Using => self.using(at, end, site),
            Kind::Name if at > start && self.is_word(at, "concept") => self.skip_declaration(at, end),
            _ => self.declaration(start, at, end, site, extras),
        }
    }

    pub(super) fn skip_declaration(&self, at: usize, end: usize) -> Result<usize> {
        self.find(at, end, Kind::Semi).map(|semi| semi + 1).ok_or_else(|| self.error(at))
    }

    /// The inside of the braces here. If they never close, another file closes them.
    fn braces_or_rest(&self, open: usize, end: usize) -> Result<(usize, usize)> {
        if self.kind(open) == Kind::Stray && self.text(open) == "{" {
            return Ok((open + 1, end));
        }
        Ok((open + 1, self.group(open, Kind::LBrace)?))
    }

    pub(super) fn namespace(&mut self, start: usize, end: usize, site: &mut Site) -> Result<usize> {
        let mut inline = self.kind(start) == Kind::Inline;
        let mut at = start + 1 + usize::from(inline);
        if self.kind(at) == Kind::Name && self.kind(at + 1) == Kind::Assign {
            let (target, after) = self.expect_path(at + 2, Place::Type)?;
            site.out.push(Item::NamespaceAlias { name: self.text(at), target });
            return self.expect(after, Kind::Semi);
        }
        let mut names = Vec::new();
        while self.kind(at) == Kind::Name {
            names.push((!inline).then(|| self.text(at)));
            if self.kind(at + 1) != Kind::Scope {
                at = self.skip_trailing_macros(self.optional(at + 1, Kind::LParen), end);
                break;
            }
            inline = self.kind(at + 2) == Kind::Inline;
            at += 2 + usize::from(inline);
        }
        let (inner, close) = self.braces_or_rest(at, end)?;
        let mut items = Vec::new();
        let outer_depth = self.depth;
        NESTING.check(outer_depth + names.len().max(1))?;
        self.depth += names.len().max(1);
        self.items(inner, close, Context::Namespace, &mut items);
        self.depth = outer_depth;
        let innermost = Item::Namespace { name: names.pop().flatten(), items: tight(items) };
        site.out.push(names.into_iter().rfold(innermost, |item, name| Item::Namespace { name, items: vec![item] }));
        Ok(close + 1)
    }

    pub(super) fn using(&mut self, at: usize, end: usize, site: &mut Site) -> Result<usize> {
        let semi = self.skip_declaration(at, end)? - 1;
        match self.kind(at + 1) {
            Kind::Namespace | Kind::Enum => {
                let (path, after) = self.expect_path(at + 2, Place::Type)?;
                self.expect_end(after, semi)?;
                site.out.push(Item::UsingNamespace(path));
            }
            Kind::Name if self.kind(self.skip_trailing_macros(at + 2, semi)) == Kind::Assign => {
                let name = self.text(at + 1);
                let start = self.skip_trailing_macros(at + 2, semi) + 1;
                let ty = if matches!(self.kind(start), Kind::Class | Kind::Enum) && self.kind(semi - 1) == Kind::RBrace
                {
                    self.keyword_type(start, semi, site)?.0
                } else {
                    self.whole_type(start, semi)?
                };
                self.declare(name, Role::Type, site.context);
                site.out.push(Item::Alias(Box::new(Alias { name, template: site.templates.pop(), ty })));
            }
            _ => {
                let paths = self.separated(at + 1, semi, Place::Type, |p, at, end| {
                    let (path, after) = p.expect_path(p.optional(at, Kind::Typename), Place::Type)?;
                    p.expect_end(p.optional(after, Kind::Ellipsis), end).map(|()| Item::Using(path))
                })?;
                site.out.extend(paths);
            }
        }
        Ok(semi + 1)
    }
}
