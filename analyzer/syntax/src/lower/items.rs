//! The outline scan: cuts a file, a namespace or a class into declarations.

use super::declaration::Head;
use super::types::{Declarator, simple_path};
use super::{Extras, Lowering, Site, tight};
use crate::Declaration;
use crate::ast::{Init, Item, TypeExpr};
use crate::code::{Base, Context, Place, holds_statements};
use crate::error::{BAD_DECLARATIONS, NESTING, Result};
use crate::grammar::Field;
use crate::kind::{Kind, Marks};
use crate::names::Role;
use crate::piece::Node;
use std::ops::Range;

impl Lowering<'_> {
    /// Never fails: a declaration that does not parse is noted and passed over.
    pub(super) fn items(&mut self, mut at: usize, end: usize, context: Context, out: &mut Vec<Item>) -> Extras {
        let mut extras = Extras::default();
        while at < end {
            self.code.angles_too_deep = false;
            let (items, unparsed, opaque) = (out.len(), self.code.unparsed.len(), self.opaque.len());
            let (start, earlier) = (at, self.declarations.as_mut().map(std::mem::take));
            let mut site = Site { extras, ..Site::new(context, at, out) };
            let next = self.scoped(|l| l.item(at, end, &mut site));
            extras = site.extras;
            at = next.unwrap_or_else(|reason| {
                out.truncate(items);
                self.code.unparsed.truncate(unparsed);
                extras.incomplete = true;
                self.failures += 1;
                let (next, reason) = match BAD_DECLARATIONS.check(self.failures) {
                    Ok(()) => (self.recovery_point(at, end), reason),
                    Err(limit) => (end, limit),
                };
                self.code.note_unparsed(at, next, reason);
                // A member of a local class, with whatever was noted within it.
                self.opaque.truncate(opaque);
                self.opaque.extend(self.body.map(|_| self.code.token_range(at, next)));
                next
            });
            if let Some(earlier) = earlier {
                self.note_extent(start..at.min(end), &out[items..], earlier);
            }
        }
        extras
    }

    /// Makes the declarations that were noted since the `earlier` ones part of this one.
    fn note_extent(&mut self, Range { start, end }: Range<usize>, items: &[Item], earlier: Vec<Declaration>) {
        let inner = self.declarations.replace(earlier).unwrap_or_default();
        let is_scope = matches!(items, [Item::Namespace { .. }])
            || (self.kind(start) == Kind::Extern
                && self.kind(start + 1) == Kind::Str
                && self.code.text(start + 2) == "{");
        let first = start.checked_sub(1).map_or(0, |before| self.code.token_index(before) + 1);
        let tokens = first..self.code.token_range(start, end).end;
        let items = if is_scope { Vec::new() } else { items.to_vec() };
        self.declarations.get_or_insert_default().push(Declaration { tokens, items, is_scope, inner });
    }

    /// Where the declaration after a bad one most likely starts.
    fn recovery_point(&self, start: usize, end: usize) -> usize {
        use Kind::*;
        let mut in_header = self.kind(start) == Template;
        for at in self.code.top_level(start, end) {
            match self.kind(at) {
                Semi => return at + 1,
                LBrace
                    if !matches!(
                        self.kind(self.code.after(at)),
                        Semi | Comma | LBrace | Greater | HalfShift | Catch
                    ) =>
                {
                    return self.code.after(at);
                }
                Namespace if at > start && !matches!(self.kind(at - 1), Using | Inline) => return at,
                Template if at > start && !in_header && self.kind(at + 1) == Less => return at,
                LParen => in_header = false,
                _ => {}
            }
        }
        end
    }

    fn item(&mut self, mut at: usize, end: usize, site: &mut Site) -> Result<usize> {
        match (self.kind(at), self.kind(at + 1)) {
            (Kind::Semi, _) => return Ok(at + 1),
            // What is left of a bracket whose partner is in another file or branch.
            (Kind::Stray, _) if self.code.text(at) == "}" => return Ok(at + 1),
            (Kind::Access, _) => return self.code.expect(self.code.optional(at + 1, Kind::Name), Kind::Colon),
            (Kind::Namespace, _) | (Kind::Inline, Kind::Namespace) => return self.namespace(at, end, site),
            (Kind::Extern, Kind::Str) if self.code.text(at + 2) == "{" => {
                let (inner, close) = self.braces_or_rest(at + 2, end)?;
                self.nested(|l| Ok(l.items(inner, close, site.context, site.out)))?;
                return Ok(close + 1);
            }
            (Kind::Extern, Kind::Str) if self.kind(at + 2) == Kind::Template => at += 2,
            (Kind::StaticAssert | Kind::Asm, _) | (Kind::Extern, Kind::Template) => {
                return self.skip_declaration(at, end);
            }
            // An explicit instantiation.
            (Kind::Template, next) if next != Kind::Less => return self.skip_declaration(at, end),
            (Kind::Name, Kind::LBrace) if self.code.is_word(at, "export") => {
                self.nested(|l| Ok(l.items(at + 2, l.code.close(at + 1), site.context, site.out)))?;
                return Ok(self.code.after(at + 1));
            }
            (Kind::Name, _) if let Some(after) = self.module_prefix_end(at, end) => return Ok(after),
            (Kind::Name, _) => {
                let after = self.code.skip_lone_macros(at, end);
                if after > at {
                    // A bare word in front of `template` is only a pragma or a qualifier.
                    site.extras.incomplete |= after > at + 1 || self.kind(after) != Kind::Template;
                    return Ok(after);
                }
            }
            _ => {}
        }
        while self.kind(at) == Kind::Template {
            let lower = |l: &mut Self, root: Node| {
                l.each(l.field(l.nth(root, 0)?, Field::Parameters)?, Self::template_parameter)
            };
            let (parameters, after) = self.piece(at, |s| s.lone_template(at, end), lower)?;
            site.templates.push(parameters);
            at = self.code.skip_requires(after);
        }
        match self.kind(at) {
            Kind::Using => self.using(at, end, site),
            Kind::Name if !site.templates.is_empty() && self.code.is_word(at, "concept") => {
                self.code.names.declare(self.code.text(at + 1), Role::Concept);
                self.skip_declaration(at, end)
            }
            _ => self.declaration_piece(at, end, site),
        }
    }

    /// The place after `export`, or after a line such as `module m;` or `import <vector>;`.
    fn module_prefix_end(&self, at: usize, end: usize) -> Option<usize> {
        if self.code.role(at) == Role::Type {
            return None;
        }
        let names_module = matches!(self.kind(at + 1), Kind::Name | Kind::Semi | Kind::Colon | Kind::Less | Kind::Str);
        match self.code.text(at).as_str() {
            "export" => Some(at + 1),
            "module" | "import" if names_module => {
                let stop =
                    self.code.top_level(at, end).find(|&at| self.kind(at) == Kind::Semi || self.kind(at).opens())?;
                (self.kind(stop) == Kind::Semi).then_some(stop + 1)
            }
            _ => None,
        }
    }

    pub(super) fn declaration_piece(&mut self, at: usize, end: usize, site: &mut Site) -> Result<usize> {
        let context = site.context;
        let specifiers = self.code.specifiers(at, end, context)?;
        // A macro with arguments may declare members.
        site.extras.incomplete |=
            specifiers.keywords.unknown_macro && self.kind(at) == Kind::Name && self.kind(at + 1) == Kind::LParen;
        if matches!(specifiers.base, Base::Missing)
            && let Some(after) = self.untyped(specifiers.end, end, site)?
        {
            return Ok(after);
        }
        let lower = |l: &mut Self, root: Node| l.declaration(l.nth(root, 0)?, site);
        Ok(self.piece(at, |s| s.declaration(specifiers, end, context), lower)?.1)
    }

    /// With no type in front, only a constructor, a destructor, a conversion or a body makes a function. Passes the
    /// rest: a deduction guide, or the use of a macro, as in `REGISTER("a").input("b");`.
    fn untyped(&mut self, at: usize, end: usize, site: &mut Site) -> Result<Option<usize>> {
        let path = self.code.expect_path(at, Place::Type)?;
        let next = self.kind(self.code.group(path.end, Kind::LParen)? + 1);
        let goes_on = matches!(next, Kind::Semi | Kind::Arrow | Kind::Dot | Kind::Binary(_) | Kind::Assign);
        if !goes_on || self.code.is_special_member(path, site.context) {
            return Ok(None);
        }
        let semi = self.skip_declaration(path.end, end)? - 1;
        site.extras.incomplete = true;
        // The lambdas in it are code like any other, so it stands as the initialiser of a variable that nothing names.
        if site.context == Context::Namespace
            && holds_statements(&self.code.tokens[self.code.token_range(at, semi)])
            && let Ok(value) = self.whole_expression(at, semi)
        {
            let head = Head { keywords: Default::default(), marks: Marks::empty() };
            let mut variable = self.variable(head, Declarator { place: at, ..Declarator::of(TypeExpr::Unknown) })?;
            (variable.name, variable.init) = (simple_path(self.made_up_name(at)), Init::Value(value));
            site.out.push(Item::Variable(Box::new(variable)));
        } else {
            self.code.note_macro(at, semi);
        }
        Ok(Some(semi + 1))
    }

    fn using(&mut self, at: usize, end: usize, site: &mut Site) -> Result<usize> {
        let semi = self.skip_declaration(at, end)? - 1;
        let lower = |l: &mut Self, root: Node| l.each(root, |l, node| l.declaration(node, site));
        Ok(self.piece(at, |s| s.using(at, semi), lower)?.1)
    }

    fn skip_declaration(&self, at: usize, end: usize) -> Result<usize> {
        self.code.find(at, end, Kind::Semi).map(|semi| semi + 1).ok_or_else(|| self.code.error(at))
    }

    /// The inside of the braces here. If they never close, another file closes them.
    fn braces_or_rest(&self, open: usize, end: usize) -> Result<(usize, usize)> {
        if self.kind(open) == Kind::Stray && self.code.text(open) == "{" {
            return Ok((open + 1, end));
        }
        Ok((open + 1, self.code.group(open, Kind::LBrace)?))
    }

    fn namespace(&mut self, start: usize, end: usize, site: &mut Site) -> Result<usize> {
        let mut inline = self.kind(start) == Kind::Inline;
        let mut at = start + 1 + usize::from(inline);
        if self.kind(at) == Kind::Name && self.kind(at + 1) == Kind::Assign {
            return self.using(start, end, site);
        }
        let mut names = Vec::new();
        while self.kind(at) == Kind::Name {
            names.push((!inline).then(|| self.code.text(at)));
            if self.kind(at + 1) != Kind::Scope {
                at = self.code.skip_trailing_macros(self.code.optional(at + 1, Kind::LParen), end);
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
}
