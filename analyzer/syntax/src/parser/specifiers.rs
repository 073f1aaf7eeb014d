//! The first part of a declaration: its base type and the keywords around it.

use super::path::PathPlace;
use super::{Context, Parser, Place};
use crate::ast::{Builtin, Item, TemplateParam, TypeExpr};
use crate::error::Result;
use crate::kind::{Kind, Word};
use crate::names::Role;

/// A declaration that is being parsed.
pub(super) struct Site<'s> {
    pub context: Context,
    pub templates: Vec<Vec<TemplateParam>>,
    /// Takes what it declares.
    pub out: &'s mut Vec<Item>,
}

impl<'s> Site<'s> {
    pub fn new(context: Context, out: &'s mut Vec<Item>) -> Self {
        Self { context, templates: Vec::new(), out }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Keywords {
    pub is_static: bool,
    pub is_extern: bool,
    pub is_constexpr: bool,
    pub is_virtual: bool,
    pub explicit: bool,
    pub friend: bool,
    pub typedef: bool,
    /// A word that can only be a macro was dropped.
    pub unknown_macro: bool,
}

pub(super) struct Specifiers {
    /// None in front of a constructor, a destructor, a conversion or a macro such as `TEST(a, b)`.
    pub ty: Option<TypeExpr>,
    pub keywords: Keywords,
    pub end: usize,
}

enum Base {
    Missing,
    /// May still turn out to be a macro in front of the type.
    Named(PathPlace),
    Words(Words),
    Settled(TypeExpr),
}

/// The words of a built-in type, as a set.
#[derive(Clone, Copy, Default)]
pub(super) struct Words(u16);

impl Words {
    pub fn with(self, word: Word) -> Self {
        Self(self.0 | 1 << word as u16)
    }

    pub fn ty(self) -> TypeExpr {
        let has = |word: Word| self.0 & 1 << word as u16 != 0;
        let int = |bytes| Builtin::Int { bytes, signed: !has(Word::Unsigned) };
        TypeExpr::Builtin(match () {
            _ if has(Word::Complex) => return TypeExpr::Unknown,
            _ if has(Word::Void) => Builtin::Void,
            _ if has(Word::Bool) => Builtin::Bool,
            _ if has(Word::Float) => Builtin::Float { bytes: 4 },
            _ if has(Word::Double) => Builtin::Float { bytes: if has(Word::Long) { 16 } else { 8 } },
            _ if has(Word::Char16) => Builtin::Int { bytes: 2, signed: false },
            _ if has(Word::Char32) => Builtin::Int { bytes: 4, signed: false },
            _ if has(Word::Char) => int(1),
            _ if has(Word::Short) => int(2),
            _ if has(Word::Long) => int(8),
            _ if has(Word::Int128) => int(16),
            _ => int(4),
        })
    }
}

pub(super) fn qualified(mut ty: TypeExpr, is_const: bool, is_volatile: bool) -> TypeExpr {
    if is_volatile {
        ty = TypeExpr::Volatile(Box::new(ty));
    }
    if is_const { TypeExpr::Const(Box::new(ty)) } else { ty }
}

impl Parser<'_> {
    pub(super) fn specifiers(&mut self, mut at: usize, end: usize, site: &mut Site) -> Result<Specifiers> {
        let mut keywords = Keywords::default();
        let mut base = Base::Missing;
        let (mut is_const, mut is_volatile) = (false, false);
        while at < end {
            let kind = self.kind(at);
            let mut next = at + 1;
            if kind.starts_type() && !kind.is_cv() && matches!(base, Base::Named(_)) {
                (base, keywords.unknown_macro) = (Base::Missing, true);
            }
            match (kind, &base) {
                (Kind::Const, _) => is_const = true,
                (Kind::Volatile, _) => is_volatile = true,
                (Kind::Static, _) => keywords.is_static = true,
                (Kind::Extern, _) => (keywords.is_extern, next) = (true, self.optional(next, Kind::Str)),
                (Kind::Constexpr, _) => keywords.is_constexpr = true,
                (Kind::Virtual, _) => keywords.is_virtual = true,
                (Kind::Explicit, _) => (keywords.explicit, next) = (true, self.optional(next, Kind::LParen)),
                (Kind::Friend, _) => keywords.friend = true,
                (Kind::Typedef, _) => keywords.typedef = true,
                (Kind::Inline | Kind::Specifier, _) => {}
                // C's storage class.
                (Kind::Auto, _) if matches!(self.kind(next), Kind::Builtin(_)) => {}
                (Kind::Builtin(word), Base::Missing) => base = Base::Words(Words::default().with(word)),
                (Kind::Builtin(word), Base::Words(words)) => base = Base::Words(words.with(word)),
                (Kind::Auto | Kind::Decltype | Kind::Typename | Kind::Class | Kind::Enum, Base::Missing) => {
                    let ty;
                    (ty, next) = self.keyword_type(at, end, site)?;
                    base = Base::Settled(ty);
                }
                (Kind::Name | Kind::Scope | Kind::Tilde | Kind::Operator, _) => {
                    match self.specifier_name(at, site.context, &mut base, &mut keywords) {
                        Some(after) => next = after,
                        None => break,
                    }
                }
                _ => break,
            }
            at = next;
        }
        let ty = match base {
            Base::Missing => None,
            Base::Named(path) => {
                self.learn_type(path, site.context);
                Some(TypeExpr::Named(self.path(path)?))
            }
            Base::Words(words) => Some(words.ty()),
            Base::Settled(ty) => Some(ty),
        };
        Ok(Specifiers { ty: ty.map(|ty| qualified(ty, is_const, is_volatile)), keywords, end: at })
    }

    fn learn_type(&mut self, path: PathPlace, context: Context) {
        // A bare template argument may as well be a constant.
        let certain = context != Context::TypeId || self.kind(path.end) == Kind::Star;
        if certain && path.name == path.start && self.names.local(self.text(path.name)).is_none() {
            self.names.declare(self.text(path.name), Role::Type);
        }
    }

    /// A type that starts with `auto`, `decltype`, `typename`, `enum` or a class key.
    pub(super) fn keyword_type(&mut self, at: usize, end: usize, site: &mut Site) -> Result<(TypeExpr, usize)> {
        match self.kind(at) {
            Kind::Class => self.record_specifier(at, end, site),
            Kind::Enum => self.enum_specifier(at, end, site),
            Kind::Decltype => self.decltype(at),
            Kind::Typename if self.kind(at + 1) == Kind::Decltype => self.decltype(at + 1),
            Kind::Typename => self.expect_path(at + 1, Place::Type).map(|(path, end)| (TypeExpr::Named(path), end)),
            _ => Ok((TypeExpr::Auto, at + 1)),
        }
    }

    fn decltype(&mut self, at: usize) -> Result<(TypeExpr, usize)> {
        let close = self.group(at + 1, Kind::LParen)?;
        if self.kind(close + 1) == Kind::Scope
            && let Some(member) = self.scan_path(close + 1, Place::Type)
        {
            return Ok((TypeExpr::Unknown, member.end));
        }
        let ty = if self.is_certain_type(at + 2, close) {
            self.nested(|p| p.whole_type(at + 2, close))?
        } else {
            TypeExpr::Decltype(Box::new(self.expression(at + 2, close)?))
        };
        Ok((ty, close + 1))
    }

    /// Takes a name as the type or drops it as a macro. `None` if it belongs to the declarator.
    fn specifier_name(
        &mut self,
        at: usize,
        context: Context,
        base: &mut Base,
        keywords: &mut Keywords,
    ) -> Option<usize> {
        let missing = matches!(base, Base::Missing);
        if context == Context::TypeId && self.is_qualifier_macro(at, !missing) {
            return Some(at + 1);
        }
        if context == Context::TypeId && !missing {
            return None;
        }
        let path = self.scan_path(at, Place::Type)?;
        if self.is_special_member(path, context) {
            if matches!(base, Base::Named(_)) {
                (*base, keywords.unknown_macro) = (Base::Missing, true);
            }
            return None;
        }
        let outer = matches!(context, Context::Namespace | Context::Record(_));
        if self.kind(path.name) != Kind::Name {
            return None;
        }
        if self.kind(path.end) == Kind::LParen {
            let after = self.after(path.end);
            if path.is_simple() && context != Context::TypeId && self.is_attribute_macro(at, after, missing) {
                self.note_macro(at, after);
                keywords.unknown_macro = true;
                return Some(after);
            }
            let wraps_name = self.kind(after) == Kind::LParen && !self.is_macro_like(at);
            if !missing || outer && !wraps_name && !self.opens_pointer_declarator(path.end) {
                return None;
            }
        }
        if missing {
            *base = Base::Named(path);
            return Some(path.end);
        }

        // A second name is the declared one, unless yet more of the declaration follows it.
        let next = self.kind(path.end);
        let first = if let Base::Named(first) = base { Some(*first) } else { None };
        let first_is_macro = first.is_some_and(|first| first.is_simple() && self.is_macro_like(first.start));
        let is_macro = path.is_simple() && self.is_macro_like(at);
        let is_type = self.path_role(path) == Role::Type;
        let more = match next {
            Kind::Name if self.is_macro_like(path.end) => is_macro || is_type || first_is_macro,
            _ => next.starts_type() || next.is_specifier() || next.is_pointer_operator() || next.starts_path(),
        };
        if !more && next != Kind::Tilde || self.kind(path.end + 1) == Kind::Star && next == Kind::Scope {
            return None;
        }
        keywords.unknown_macro = true;
        match first {
            Some(first)
                if first.is_simple() && self.path_role(first) != Role::Type && (first_is_macro || !is_macro) =>
            {
                *base = Base::Named(path);
            }
            // As in `float complex z`.
            None if !is_macro => *base = Base::Settled(TypeExpr::Unknown),
            _ => {}
        }
        Some(path.end)
    }

    /// A constructor, a destructor or a conversion.
    pub(super) fn is_special_member(&mut self, path: PathPlace, context: Context) -> bool {
        if self.kind(path.name) != Kind::Name {
            return self.kind(path.name) == Kind::Tilde || self.is_conversion(path.name);
        }
        let class = match (path.qualifier, context) {
            (Some(qualifier), Context::Namespace | Context::Record(_)) => self.text(qualifier),
            (None, Context::Record(class)) => class,
            _ => return false,
        };
        class == self.text(path.name)
            && self.kind(path.end) == Kind::LParen
            && self.kind(self.after(path.end)) != Kind::LParen
            && !self.opens_pointer_declarator(path.end)
    }
}
