//! Declarations of variables and aliases.

use super::types::Declarator;
use super::{Lowering, Site};
use crate::ast::{Alias, Init, Item, MemorySpace, TypeExpr, Variable};
use crate::code::{Base, Context, Keywords, Tag};
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::{Kind, Marks};
use crate::names::Role;
use crate::piece::Node;
use cuda_lint_preprocess::Symbol;

/// What a declarator has from the specifiers, and from the qualifiers around it.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub keywords: Keywords,
    pub marks: Marks,
}

impl Lowering<'_> {
    /// Adds what a declaration of any kind declares to the site. Gives the names of `auto [a, b]`.
    pub(super) fn declaration(&mut self, node: Node, site: &mut Site) -> Result<Vec<Symbol>> {
        let item = match node.syntax() {
            Syntax::Declaration => return self.declarators(node, site),
            Syntax::Alias => {
                let name = self.code.text(self.nth(node, 0)?.start());
                let template = site.templates.pop();
                let ty = self.typed_at(self.field(node, Field::Type)?, site)?.into_type();
                self.code.declare(name, Role::Type, site.context);
                Item::Alias(Box::new(Alias { name, template, ty }))
            }
            Syntax::Using => {
                let name = self.nth(node, 0)?;
                let path = self.path(name.start(), name.end())?;
                let opens = matches!(self.kind(node.start() + 1), Kind::Namespace | Kind::Enum);
                if opens { Item::UsingNamespace(path) } else { Item::Using(path) }
            }
            Syntax::NamespaceAlias => {
                let (name, target) = (self.nth(node, 0)?, self.nth(node, 1)?);
                let target = self.path(target.start(), target.end())?;
                Item::NamespaceAlias { name: self.code.text(name.start()), target }
            }
            _ => return Err(self.code.error(node.start())),
        };
        site.out.push(item);
        Ok(Vec::new())
    }

    fn declarators(&mut self, node: Node, site: &mut Site) -> Result<Vec<Symbol>> {
        let ty = self.field(node, Field::Type)?;
        let specifiers = self.specifiers(ty)?;
        let (keywords, shared_marks) = (specifiers.keywords, self.code.marks(site.start, specifiers.end));
        let mut base = self.base_type(ty, site)?;
        let mut bindings = Vec::new();
        let mut start = specifiers.end;
        let mut declarators = node.fields(Field::Declarator).peekable();
        while let Some(whole) = declarators.next() {
            let (inner, value) = match whole.syntax() {
                Syntax::InitDeclarator => (self.field(whole, Field::Declarator)?, whole.field(Field::Value)),
                // A condition's value belongs to the declaration.
                _ => (whole, node.field(Field::Value)),
            };
            let ty = if declarators.peek().is_some() {
                base.clone()
            } else {
                std::mem::replace(&mut base, TypeExpr::Unknown)
            };
            let declarator = self.declarator(ty, Some(inner))?;
            let head = Head { keywords, marks: shared_marks | self.code.marks(start, inner.next()) };
            start = whole.next() + 1;
            let bit_field = self.kind(inner.end()) == Kind::Colon && declarator.parameters.is_none();
            site.extras.irregular |= bit_field;
            if declarator.name.is_none() && declarator.bindings.is_none() {
                if !bit_field && (inner.syntax() != Syntax::Word || value.is_some()) {
                    return Err(self.code.error(inner.start()));
                }
                // `struct { … };` stands for an unnamed variable.
                let is_unnamed = |tag: Tag| tag.name.is_none() && self.kind(tag.key) == Kind::Class;
                if !keywords.typedef && matches!(specifiers.base, Base::Defined(tag) if is_unnamed(tag)) {
                    let variable = self.variable(head, declarator)?;
                    site.out.push(Item::Variable(Box::new(variable)));
                }
            } else if keywords.typedef {
                self.typedef(head, declarator, site);
            } else if declarator.parameters.is_some() {
                self.function(head, declarator, inner, node.field(Field::Body), site)?;
            } else {
                site.extras.irregular |= keywords.unknown_macro && !keywords.is_static;
                bindings = self.bindings(&declarator);
                self.initialized_variable(head, declarator, value, site)?;
            }
        }
        Ok(bindings)
    }

    fn typedef(&mut self, head: Head, declarator: Declarator, site: &mut Site) {
        let name = declarator.name.map_or_else(Symbol::default, |name| self.code.text(name.name));
        let ty = if head.marks.contains(Marks::RETYPED) { TypeExpr::Unknown } else { declarator.into_type() };
        self.code.declare(name, Role::Type, site.context);
        site.out.push(Item::Alias(Box::new(Alias { name, template: None, ty })));
    }

    fn initialized_variable(
        &mut self,
        head: Head,
        declarator: Declarator,
        value: Option<Node>,
        site: &mut Site,
    ) -> Result<()> {
        let name = declarator.name.filter(|name| name.is_simple());
        let mut variable = self.variable(head, declarator)?;
        variable.template = site.templates.pop();
        variable.init = match value {
            None => Init::None,
            Some(list) if list.syntax() == Syntax::List && self.kind(list.start()) == Kind::LParen => {
                Init::Args(self.arguments(list)?)
            }
            Some(value) => Init::Value(self.expression(value)?),
        };
        if let Some(name) = name {
            let role = if variable.template.is_some() { Role::Function } else { Role::Value };
            self.code.declare(self.code.text(name.name), role, site.context);
        }
        site.out.push(Item::Variable(Box::new(variable)));
        Ok(())
    }

    /// Declares the names of `auto [a, b]`.
    pub(super) fn bindings(&mut self, declarator: &Declarator) -> Vec<Symbol> {
        let names = declarator.bindings.into_iter().flat_map(Node::children);
        let names = Vec::from_iter(names.map(|name| self.code.text(name.start())));
        names.iter().for_each(|&name| self.code.declare(name, Role::Value, Context::Block));
        names
    }

    /// Without its initialiser.
    pub(super) fn variable(&mut self, head: Head, declarator: Declarator) -> Result<Variable> {
        // `__device__` may accompany any of the others.
        let spaces = [
            (Marks::SHARED, MemorySpace::Shared),
            (Marks::CONSTANT, MemorySpace::Constant),
            (Marks::MANAGED, MemorySpace::Managed),
            (Marks::DEVICE, MemorySpace::Device),
        ];
        let space = spaces.iter().find(|(mark, _)| head.marks.contains(*mark));
        let (start, end) = declarator.name.map_or((declarator.place, declarator.place + 1), |it| (it.start, it.end));
        let Keywords { is_static, is_extern, is_constexpr, .. } = head.keywords;
        Ok(Variable {
            name: self.declared_name(declarator.name)?,
            name_span: self.code.span(start, end),
            template: None,
            ty: if head.marks.contains(Marks::RETYPED) { TypeExpr::Unknown } else { declarator.into_type() },
            init: Init::None,
            space: space.map_or(MemorySpace::Plain, |found| found.1),
            is_static,
            is_extern,
            is_constexpr,
            has_cleanup: head.marks.contains(Marks::CLEANUP),
        })
    }
}
