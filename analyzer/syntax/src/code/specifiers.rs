//! The first part of a declaration: which word is its type, and which are keywords or macros.

use super::path::PathPlace;
use super::{Code, Context, Place};
use crate::ast::{Builtin, TypeExpr};
use crate::error::Result;
use crate::kind::{Kind, Word};
use crate::names::Role;

#[derive(Clone, Copy, Default)]
pub struct Specifiers {
    pub base: Base,
    pub keywords: Keywords,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Keywords {
    pub is_const: bool,
    pub is_volatile: bool,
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

#[derive(Clone, Copy, Default)]
pub enum Base {
    /// In front of a constructor, a destructor, a conversion or a macro such as `TEST(a, b)`.
    #[default]
    Missing,
    /// May still turn out to be a macro in front of the type.
    Named(PathPlace),
    /// After `typename`, `enum` or a class key.
    Elaborated(PathPlace),
    Words(Words),
    Auto,
    /// With the place of its `(`.
    Decltype(usize),
    Defined(Tag),
    Unknown,
}

/// The definition of a class, a union or an enumeration.
#[derive(Clone, Copy)]
pub struct Tag {
    pub key: usize,
    pub name: Option<PathPlace>,
    /// The place after the name.
    pub head_end: usize,
    pub open: usize,
    /// A macro stands before the name or after the members.
    pub has_macro: bool,
}

/// The words of a built-in type, as a set.
#[derive(Clone, Copy, Default)]
pub struct Words(u16);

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

impl Code<'_> {
    pub fn specifiers(&mut self, start: usize, end: usize, context: Context) -> Result<Specifiers> {
        let (mut base, mut keywords) = (Base::Missing, Keywords::default());
        let mut at = start;
        while at < end {
            let kind = self.kind(at);
            let mut next = at + 1;
            if kind.starts_type()
                && !kind.is_cv()
                && let Base::Named(word) = base
            {
                let is_concept = kind == Kind::Auto && (!word.is_simple() || self.path_role(word) == Role::Concept);
                (base, keywords.unknown_macro) = (Base::Missing, keywords.unknown_macro || !is_concept);
            }
            match (kind, base) {
                (Kind::Const, _) => keywords.is_const = true,
                (Kind::Volatile, _) => keywords.is_volatile = true,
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
                (Kind::Auto, Base::Missing) => base = Base::Auto,
                (Kind::Decltype | Kind::Typename, Base::Missing) => (base, next) = self.dependent_type(at)?,
                (Kind::Class | Kind::Enum, Base::Missing) => (base, next) = self.tagged_type(at, end, context)?,
                (Kind::Name | Kind::Scope | Kind::Tilde | Kind::Operator, _) => {
                    match self.specifier_name(at, context, &mut base, &mut keywords) {
                        Some(after) => next = after,
                        None => break,
                    }
                }
                _ => break,
            }
            at = next;
        }
        if let Base::Named(path) = base {
            self.learn_type(path, context);
        }
        Ok(Specifiers { base, keywords, start, end: at })
    }

    fn learn_type(&mut self, path: PathPlace, context: Context) {
        // A bare template argument may as well be a constant.
        let certain = context != Context::TypeId || self.kind(path.end) == Kind::Star;
        if certain && path.name == path.start && self.names.local(self.text(path.name)).is_none() {
            self.names.declare(self.text(path.name), Role::Type);
        }
    }

    fn dependent_type(&mut self, start: usize) -> Result<(Base, usize)> {
        let at = self.optional(start, Kind::Typename);
        if self.kind(at) != Kind::Decltype {
            return self.expect_path(at, Place::Type).map(|path| (Base::Elaborated(path), path.end));
        }
        let after = self.group(at + 1, Kind::LParen)? + 1;
        let member = if self.kind(after) == Kind::Scope { self.scan_path(after, Place::Type) } else { None };
        Ok(member.map_or((Base::Decltype(at + 1), after), |member| (Base::Unknown, member.end)))
    }

    fn tagged_type(&mut self, key: usize, end: usize, context: Context) -> Result<(Base, usize)> {
        let is_enum = self.kind(key) == Kind::Enum;
        let (name, has_macro, head_end) =
            self.class_head(if is_enum { self.optional(key + 1, Kind::Class) } else { key + 1 }, context);
        if let Some(name) = name {
            self.names.declare(self.text(name.name), Role::Type);
        }
        let mut open = head_end;
        if self.kind(open) == Kind::Colon {
            open = self.seek(open, end, Place::Type, |kind| matches!(kind, Kind::LBrace | Kind::Semi));
        }
        if self.kind(open) != Kind::LBrace || open >= end {
            return Ok((Base::Elaborated(name.ok_or_else(|| self.error(key))?), if is_enum { open } else { head_end }));
        }
        let after = if is_enum { self.after(open) } else { self.skip_layout_macro(self.after(open)) };
        let has_macro = has_macro || after > self.after(open);
        Ok((Base::Defined(Tag { key, name, head_end, open, has_macro }), after))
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

    /// The name after a class key, whether a macro stands before it, and the place after it.
    fn class_head(&mut self, start: usize, context: Context) -> (Option<PathPlace>, bool, usize) {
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
            return (name, has_macro, end);
        }
        let name = self.scan_path(start, Place::Type);
        (name, has_macro, name.map_or(start, |name| name.end))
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
            // The word may change the type.
            None if !is_macro => *base = Base::Unknown,
            _ => {}
        }
        Some(path.end)
    }

    /// A constructor, a destructor or a conversion.
    pub fn is_special_member(&mut self, path: PathPlace, context: Context) -> bool {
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
