//! Classes, unions and enumerations.

use super::path::{PathPlace, simple_path};
use super::specifiers::Site;
use super::{Context, Parser, Place, tight};
use crate::ast::{Enum, Item, Record, TypeExpr};
use crate::error::Result;
use crate::kind::{Kind, Marks};
use crate::names::Role;
use cuda_lint_preprocess::{Symbol, TokenKind};

/// What stands between the class key and the bases or members.
struct ClassHead {
    name: Option<PathPlace>,
    has_macro: bool,
    end: usize,
}

impl Parser<'_> {
    /// Parses a use or a definition from its class key, and gives the type and the place after it.
    pub(super) fn record_specifier(&mut self, key: usize, end: usize, site: &mut Site) -> Result<(TypeExpr, usize)> {
        let head = self.class_head(key + 1, site.context);
        if let Some(name) = head.name {
            self.names.declare(self.text(name.name), Role::Type);
        }
        if !matches!(self.kind(head.end), Kind::LBrace | Kind::Colon) || head.end >= end {
            let name = head.name.ok_or_else(|| self.error(key))?;
            return Ok((TypeExpr::Named(self.path(name)?), head.end));
        }
        let open = self.seek(head.end, end, Place::Type, |kind| matches!(kind, Kind::LBrace | Kind::Semi));
        let close = self.group(open, Kind::LBrace)?;
        let (name, name_span) = match head.name {
            Some(name) => (self.path(name)?, self.span(name.start, name.end)),
            None => (simple_path(self.made_up_name(key)), self.span(key, key + 1)),
        };
        let bases = self.nested(|p| p.separated(head.end + 1, open, Place::Type, Self::base_class))?;
        let mut members = Vec::new();
        let context = Context::Record(name.last().name);
        let extras = self.nested(|p| Ok(p.items(open + 1, close, context, &mut members)))?;
        let after = self.skip_layout_macro(close + 1);
        let irregular = extras.irregular
            || extras.incomplete
            || head.has_macro
            || after > close + 1
            || self.find(head.end, open, Kind::Virtual).is_some()
            || self.marks(key, close + 1).contains(Marks::LAYOUT)
            || self.marks(open + 1, close).intersects(Marks::LAYOUT | Marks::LEFT_OUT);
        // Only a declarator needs the type, and a specialisation's name can be long.
        let ty = if self.kind(after) == Kind::Semi && head.name.is_some() {
            TypeExpr::Unknown
        } else {
            TypeExpr::Named(name.clone())
        };
        site.out.push(Item::Record(Box::new(Record {
            name,
            name_span,
            template: site.templates.pop(),
            union: self.text(key) == "union",
            bases,
            members: tight(members),
            irregular,
            incomplete: extras.incomplete,
        })));
        site.out.extend(extras.friends);
        Ok((ty, after))
    }

    /// Passes a macro such as `PACKED` after the closing brace.
    fn skip_layout_macro(&self, at: usize) -> usize {
        let word = self.text(at).to_ascii_lowercase();
        let named_so = self.is_macro_like(at) && (word.contains("packed") || word.contains("align"));
        let after = self.optional(at + 1, Kind::LParen);
        if named_so && (after > at + 1 || self.kind(after) == Kind::Name || self.text(at).contains("PACKED")) {
            after
        } else {
            at
        }
    }

    fn class_head(&mut self, start: usize, context: Context) -> ClassHead {
        let mut at = start;
        while self.kind(at) == Kind::Name {
            let after = self.optional(at + 1, Kind::LParen);
            let next = self.kind(after);
            if !(next == Kind::Name && !self.is_word(after, "final") || next == Kind::LBrace && after > at + 1) {
                break;
            }
            at = after;
        }
        let name = self.scan_path(at, Place::Type);
        let mut end = name.map_or(at, |name| name.end);
        end += usize::from(self.is_word(end, "final"));
        // `struct A b` declares a variable, unless `A` is a macro.
        let is_macro = self.is_macro_like(start);
        let has_macro = at > start
            && match self.kind(end) {
                Kind::LBrace => is_macro || name.is_some() && self.find(end + 1, self.close(end), Kind::Semi).is_some(),
                Kind::Colon => !matches!(context, Context::Block | Context::Parameter),
                Kind::Semi => {
                    is_macro && self.text(start).contains('_') && self.text(at).starts_with(char::is_uppercase)
                }
                _ => false,
            };
        if at == start || has_macro {
            return ClassHead { name, has_macro, end };
        }
        let name = self.scan_path(start, Place::Type);
        ClassHead { name, has_macro, end: name.map_or(start, |name| name.end) }
    }

    fn base_class(&mut self, mut at: usize, end: usize) -> Result<TypeExpr> {
        while matches!(self.kind(at), Kind::Access | Kind::Virtual) {
            at += 1;
        }
        // A pack or a macro stands for bases that we cannot name.
        if self.kind(end - 1) == Kind::Ellipsis || self.kind(at) == Kind::Name && self.kind(end - 1) == Kind::RParen {
            return Ok(TypeExpr::Unknown);
        }
        self.whole_type(at, end)
    }

    fn made_up_name(&self, key: usize) -> Symbol {
        let span = self.token(key).span;
        // One macro invocation may define several.
        let within = if span.exact { 0 } else { self.token_index(key) };
        format!("${}.{}.{within}", span.file.0, span.start).into()
    }

    pub(super) fn enum_specifier(&mut self, key: usize, end: usize, site: &mut Site) -> Result<(TypeExpr, usize)> {
        let scoped = self.kind(key + 1) == Kind::Class;
        let head = self.class_head(key + 1 + usize::from(scoped), site.context);
        let name = head.name.map_or_else(|| self.made_up_name(key), |name| self.text(name.name));
        self.names.declare(name, Role::Type);
        let ty = TypeExpr::Named(if let Some(path) = head.name { self.path(path)? } else { simple_path(name) });
        let (mut underlying, mut at) = (None, head.end);
        // After `enum E name`, a colon is that of a bit-field.
        if self.kind(at) == Kind::Colon {
            let (ty, after) = self.nested(|p| p.type_id(at + 1, end))?;
            (underlying, at) = (Some(ty), after);
        }
        if self.kind(at) != Kind::LBrace {
            return Ok((ty, at));
        }
        let values = self.separated(at + 1, self.close(at), Place::Value, |p, at, end| {
            let equals = p.skip_trailing_macros(at + 1, end);
            if p.token(at).kind != TokenKind::Identifier {
                return Err(p.error(at));
            }
            let value = if equals < end { Some(p.expression(p.expect(equals, Kind::Assign)?, end)?) } else { None };
            if !scoped {
                p.declare(p.text(at), Role::Value, site.context);
            }
            Ok((p.text(at), value))
        })?;
        site.out.push(Item::Enum(Box::new(Enum { name, scoped, underlying, values })));
        Ok((ty, self.after(at)))
    }
}
