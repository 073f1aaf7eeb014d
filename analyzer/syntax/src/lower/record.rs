//! Classes, unions and enumerations.

use super::types::simple_path;
use super::{Lowering, Site, tight};
use crate::ast::{Enum, Item, Record, TypeExpr};
use crate::code::{Context, Tag};
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::{Kind, Marks};
use crate::names::Role;
use crate::piece::{Meaning, Node};
use cuda_lint_preprocess::{Symbol, TokenKind};

impl Lowering<'_> {
    /// Adds the definition to the site, and gives its type.
    pub(super) fn record(&mut self, node: Node, tag: Tag, site: &mut Site) -> Result<TypeExpr> {
        let (key, open, close) = (tag.key, tag.open, self.code.close(tag.open));
        let (name, name_span) = match tag.name {
            Some(name) => (self.path(name.start, name.end)?, self.code.span(name.start, name.end)),
            None => (simple_path(self.made_up_name(key)), self.code.span(key, key + 1)),
        };
        let bases = node.child(Syntax::Bases).map_or(Ok(Vec::new()), |list| self.each(list, Self::base_class))?;
        let mut members = Vec::new();
        let context = Context::Record(name.last().name);
        let extras = self.nested(|l| Ok(l.items(open + 1, close, context, &mut members)))?;
        let irregular = extras.irregular
            || extras.incomplete
            || tag.has_macro
            || self.code.find(tag.head_end, open, Kind::Virtual).is_some()
            || self.code.marks(key, close + 1).contains(Marks::LAYOUT)
            || self.code.marks(open + 1, close).intersects(Marks::LAYOUT | Marks::LEFT_OUT);
        // Only a declarator needs the type, and a specialisation's name can be long.
        let is_needed = tag.name.is_none() || self.kind(close + 1) != Kind::Semi || site.context == Context::TypeId;
        let ty = if is_needed { TypeExpr::Named(name.clone()) } else { TypeExpr::Unknown };
        site.out.push(Item::Record(Box::new(Record {
            name,
            name_span,
            template: site.templates.pop(),
            union: self.code.text(key) == "union",
            bases,
            members: tight(members),
            irregular,
            incomplete: extras.incomplete,
        })));
        site.out.extend(extras.friends);
        Ok(ty)
    }

    fn base_class(&mut self, node: Node) -> Result<TypeExpr> {
        match node.meaning() {
            Meaning::TypeId => self.whole_type(node.start(), node.end()),
            _ => Ok(TypeExpr::Unknown),
        }
    }

    pub(super) fn made_up_name(&self, at: usize) -> Symbol {
        let span = self.code.token(at).span;
        // One macro invocation may define several.
        let within = if span.exact { 0 } else { self.code.token_index(at) };
        format!("${}.{}.{within}", span.file.0, span.start).into()
    }

    pub(super) fn enumeration(&mut self, node: Node, tag: Tag, site: &mut Site) -> Result<TypeExpr> {
        let scoped = self.kind(tag.key + 1) == Kind::Class;
        let name = tag.name.map_or_else(|| self.made_up_name(tag.key), |name| self.code.text(name.name));
        let path = tag.name.map_or_else(|| Ok(simple_path(name)), |path| self.path(path.start, path.end))?;
        let underlying = node.field(Field::Base).map(|base| self.base_class(base)).transpose()?;
        let values = self.each(self.field(node, Field::Body)?, |l, enumerator| {
            let token = l.code.token(enumerator.start());
            if token.kind != TokenKind::Identifier {
                return Err(l.code.error(enumerator.start()));
            }
            let value = l.optional(enumerator, Field::Value)?;
            if !scoped {
                l.code.declare(token.text, Role::Value, site.context);
            }
            Ok((token.text, value))
        })?;
        site.out.push(Item::Enum(Box::new(Enum { name, scoped, underlying, values })));
        Ok(TypeExpr::Named(path))
    }
}
