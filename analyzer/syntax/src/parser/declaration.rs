//! Declarations of variables, functions and `typedef` names.

use super::declarator::Declarator;
use super::items::Extras;
use super::path::simple_path;
use super::specifiers::{Keywords, Site};
use super::{Context, Parser, Place};
use crate::ast::{Alias, Builtin, Init, Item, MemorySpace, Path, TypeExpr, Variable};
use crate::error::Result;
use crate::kind::{Kind, Marks};
use crate::names::Role;
use cuda_lint_preprocess::{Span, Symbol};

/// What the declarators of one declaration share.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// Before any `template`.
    pub start: usize,
    pub keywords: Keywords,
    pub marks: Marks,
}

impl Parser<'_> {
    /// Parses from the specifiers, at `at`, to the place after the `;` or the body. The `;` may be missing at `end`.
    pub(super) fn declaration(
        &mut self,
        start: usize,
        at: usize,
        end: usize,
        site: &mut Site,
        extras: &mut Extras,
    ) -> Result<usize> {
        let earlier = site.out.len();
        let specifiers = self.specifiers(at, end, site)?;
        let head = Head { start, keywords: specifiers.keywords, marks: self.marks(start, specifiers.end) };
        // A macro with arguments may declare members.
        extras.incomplete |=
            head.keywords.unknown_macro && self.kind(at) == Kind::Name && self.kind(at + 1) == Kind::LParen;
        let mut at = specifiers.end;
        let Some(mut base) = specifiers.ty else { return self.untyped_declaration(head, at, end, site, extras) };
        if at == end || self.kind(at) == Kind::Semi {
            // `struct { … };` stands for an unnamed variable.
            let unnamed =
                |item: &Item| matches!(item, Item::Record(record) if record.name.last().name.starts_with('$'));
            if !head.keywords.typedef && site.out.get(earlier).is_some_and(unnamed) {
                let variable = new_variable(head, simple_path(Symbol::default()), self.span(at, at + 1), base);
                site.out.push(Item::Variable(Box::new(variable)));
            }
            return Ok(self.optional(at, Kind::Semi));
        }
        loop {
            // The type need not be copied for a declarator that is plainly the last.
            let stop = self.seek(at, end, Place::Type, |kind| {
                matches!(kind, Kind::Comma | Kind::Semi | Kind::LBrace | Kind::Assign)
            });
            let alone = self.kind(stop) == Kind::Semi || stop == end;
            let ty = if alone { std::mem::replace(&mut base, TypeExpr::Unknown) } else { base.clone() };
            let declarator = self.declarator(ty, at, end, site.context)?;
            let marks = head.marks | self.marks(at, declarator.end);
            let head = Head { marks, ..head };
            at = if head.keywords.typedef {
                self.typedef(declarator, marks, site)?
            } else if declarator.signature.is_some() {
                let (after, finished) = self.function(head, declarator, end, site, extras)?;
                if finished {
                    return Ok(after);
                }
                after
            } else {
                self.member_or_variable(head, declarator, end, site, extras)?
            };
            match self.kind(at) {
                _ if at == end => return Ok(end),
                Kind::Comma => at += 1,
                _ => return self.expect(at, Kind::Semi),
            }
        }
    }

    /// A constructor, a destructor, a conversion, or the use of a macro.
    fn untyped_declaration(
        &mut self,
        head: Head,
        at: usize,
        end: usize,
        site: &mut Site,
        extras: &mut Extras,
    ) -> Result<usize> {
        let path = self.scan_path(at, Place::Type).filter(|path| self.kind(path.end) == Kind::LParen);
        let path = path.ok_or_else(|| self.error(at))?;
        let after = self.after(path.end);
        if !self.is_special_member(path, site.context) && matches!(self.kind(after), Kind::Semi | Kind::Arrow) {
            // Or a deduction guide.
            self.note_macro(at, after);
            extras.incomplete = true;
            return self.skip_declaration(after, end);
        }
        let result = if self.is_conversion(path.name) {
            self.whole_type(path.name + 1, path.end)?
        } else {
            TypeExpr::Builtin(Builtin::Void)
        };
        // As in a parameter, the parentheses cannot be an initialiser.
        let declarator = self.declarator(result, at, end, Context::Parameter)?;
        let head = Head { marks: head.marks | self.marks(at, declarator.end), ..head };
        let (after, finished) = self.function(head, declarator, end, site, extras)?;
        if finished { Ok(after) } else { self.expect(after, Kind::Semi) }
    }

    fn typedef(&mut self, declarator: Declarator, marks: Marks, site: &mut Site) -> Result<usize> {
        let end = declarator.end;
        let Some(name) = declarator.name else {
            // C code may define `bool` or `wchar_t` itself.
            return if matches!(self.kind(end), Kind::Builtin(_)) { Ok(end + 1) } else { Err(self.error(end)) };
        };
        let name = self.text(name.name);
        let ty = if marks.contains(Marks::RETYPED) { TypeExpr::Unknown } else { declarator.into_type() };
        self.declare(name, Role::Type, site.context);
        site.out.push(Item::Alias(Box::new(Alias { name, template: None, ty })));
        Ok(end)
    }

    fn member_or_variable(
        &mut self,
        head: Head,
        declarator: Declarator,
        end: usize,
        site: &mut Site,
        extras: &mut Extras,
    ) -> Result<usize> {
        let mut at = declarator.end;
        let bit_field = matches!(site.context, Context::Record(_)) && self.kind(at) == Kind::Colon;
        extras.irregular |= bit_field || head.keywords.unknown_macro && !head.keywords.is_static;
        if bit_field {
            at = self.seek(at, end, Place::Value, |kind| matches!(kind, Kind::Comma | Kind::Semi | Kind::Assign));
        }
        let Some(name) = declarator.name else { return if bit_field { Ok(at) } else { Err(self.error(at)) } };
        let mut variable = self.variable(head, declarator)?;
        variable.template = site.templates.pop();
        (variable.init, at) = self.initializer(at, end)?;
        if name.is_simple() {
            let role = if variable.template.is_some() { Role::Function } else { Role::Value };
            self.declare(self.text(name.name), role, site.context);
        }
        site.out.push(Item::Variable(Box::new(variable)));
        Ok(at)
    }

    /// Without its initialiser.
    pub(super) fn variable(&mut self, head: Head, declarator: Declarator) -> Result<Variable> {
        let (start, end) = declarator.name.map_or((declarator.end, declarator.end + 1), |name| (name.start, name.end));
        let name = self.declared_name(declarator.name)?;
        let ty = if head.marks.contains(Marks::RETYPED) { TypeExpr::Unknown } else { declarator.into_type() };
        Ok(new_variable(head, name, self.span(start, end), ty))
    }

    pub(super) fn initializer(&mut self, at: usize, end: usize) -> Result<(Init, usize)> {
        Ok(match self.kind(at) {
            _ if at >= end => (Init::None, at),
            Kind::Assign => {
                let stop = self.seek(at + 1, end, Place::Value, |kind| matches!(kind, Kind::Comma | Kind::Semi));
                (Init::Value(self.expression(at + 1, stop)?), stop)
            }
            Kind::LBrace => (Init::Value(self.expression(at, self.after(at))?), self.after(at)),
            Kind::LParen => (Init::Args(self.arguments(at)?), self.after(at)),
            _ => (Init::None, at),
        })
    }
}

fn new_variable(head: Head, name: Path, name_span: Span, ty: TypeExpr) -> Variable {
    // `__device__` may accompany any of the others.
    let spaces = [
        (Marks::SHARED, MemorySpace::Shared),
        (Marks::CONSTANT, MemorySpace::Constant),
        (Marks::MANAGED, MemorySpace::Managed),
        (Marks::DEVICE, MemorySpace::Device),
    ];
    let space = spaces.iter().find(|(mark, _)| head.marks.contains(*mark)).map_or(MemorySpace::Plain, |found| found.1);
    let Keywords { is_static, is_extern, is_constexpr, .. } = head.keywords;
    Variable { name, name_span, template: None, ty, init: Init::None, space, is_static, is_extern, is_constexpr }
}
