//! Looks ahead to choose between a type and an expression, as a reader of the code would.

use super::{Code, Context, Place};
use crate::kind::Kind;
use crate::names::{Role, is_standard_concept};

/// How well tokens read as a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AsType {
    Certain,
    /// A path alone, with what is known of it.
    Name(Role),
}

impl Code<'_> {
    /// The end of the base type that starts here, and whether a keyword shows it to be one.
    fn scan_base_type(&mut self, mut at: usize, place: Place) -> Option<(usize, AsType)> {
        let (mut reading, mut keyword) = (None, false);
        loop {
            match self.kind(at) {
                Kind::Const | Kind::Volatile | Kind::Typename | Kind::Class | Kind::Enum => keyword = true,
                Kind::Builtin(_) | Kind::Auto => reading = Some(AsType::Certain),
                Kind::Decltype if reading.is_none() => {
                    at = self.optional(at + 1, Kind::LParen);
                    let member = if self.kind(at) == Kind::Scope { self.scan_path(at, place) } else { None };
                    reading = Some(member.map_or(AsType::Certain, |member| AsType::Name(self.path_role(member))));
                    at = member.map_or(at, |member| member.end);
                    continue;
                }
                Kind::Name if self.is_qualifier_macro(at, reading.is_some()) => keyword = true,
                Kind::Name | Kind::Scope if reading.is_none() => {
                    let path = self.scan_path(at, if keyword { Place::Type } else { place })?;
                    (reading, at) = (Some(AsType::Name(self.path_role(path))), path.end);
                    continue;
                }
                _ => return reading.map(|reading| (at, if keyword { AsType::Certain } else { reading })),
            }
            at += 1;
        }
    }

    pub fn skip_pointer_operators(&self, mut at: usize, end: usize) -> usize {
        while at < end && (self.kind(at).is_pointer_operator() || self.kind(at).is_cv()) {
            at += 1;
        }
        at
    }

    /// `None` if the range is not a type.
    pub fn as_type(&mut self, at: usize, end: usize, place: Place) -> Option<AsType> {
        let (base_end, reading) = self.scan_base_type(at, place)?;
        if base_end >= end {
            return (base_end == end).then_some(reading);
        }
        let mut at = self.skip_pointer_operators(base_end, end);
        if at > base_end
            && at + 1 == end
            && self.kind(at) == Kind::Name
            && self.has_name_part(at, &["restrict"])
            && reading == AsType::Certain
        {
            at = end;
        }
        if at == end {
            return Some(AsType::Certain);
        }
        let known = matches!(reading, AsType::Certain | AsType::Name(Role::Type));
        let fits = match self.kind(at) {
            Kind::LBracket => known || self.close(at) == at + 1,
            // Nothing is named in `T(*)[4]`, unlike in `f(*p)[4]`.
            Kind::LParen if self.opens_pointer_declarator(at) => {
                let last = self.kind(self.close(at) - 1);
                last.is_pointer_operator() || last.is_cv() || self.kind(at + 1) == Kind::LParen
            }
            // As in `auto(int) -> void`.
            Kind::LParen if self.kind(at - 1) == Kind::Auto && self.kind(self.after(at)) == Kind::Arrow => {
                return Some(AsType::Certain);
            }
            Kind::LParen => place == Place::Type && self.is_function_type(at),
            Kind::Name => self.kind(end - 1) == Kind::Star && self.kind(end - 2) == Kind::Scope,
            _ => false,
        };
        let is_suffix = |at| {
            matches!(
                self.kind(at),
                Kind::LParen | Kind::LBracket | Kind::Const | Kind::Noexcept | Kind::Amp | Kind::AndAnd
            )
        };
        (fits && (self.kind(at) == Kind::Name || self.top_level(at, end).all(is_suffix))).then_some(AsType::Certain)
    }

    /// Tells `function<float(T, U)>` from `array<T, int(N)>`.
    fn is_function_type(&mut self, open: usize) -> bool {
        let result = self.kind(open - 1);
        let is_result = matches!(result, Kind::Builtin(_)) || result.is_pointer_operator();
        let no_cast = self.text(open - 1) == "void" || self.close(open) == open + 1 || self.has_two_parts(open);
        self.has_certain_parameter(open, Place::Type) || is_result && no_cast && !self.has_certain_argument(open)
    }

    fn has_two_parts(&self, open: usize) -> bool {
        self.find(open + 1, self.close(open), Kind::Comma).is_some()
    }

    pub fn is_certain_type(&mut self, at: usize, end: usize) -> bool {
        self.as_type(at, end, Place::Value) == Some(AsType::Certain)
    }

    /// Whether this `(` starts `(*`, `(&`, `(T::*` or `(CALLBACK *`.
    pub fn opens_pointer_declarator(&mut self, open: usize) -> bool {
        let inner = open + 1 + usize::from(self.kind(open + 1) == Kind::LParen && self.kind(open + 3) == Kind::RParen);
        if self.kind(inner).is_pointer_operator() {
            return true;
        }
        if self.kind(open + 2) == Kind::Star {
            let simple = self.close(open) <= open + 4 && self.kind(self.after(open)) == Kind::LParen;
            return simple && self.is_macro_like(open + 1);
        }
        // `T::*` is looked for first, so that no `<` of an expression is decided here.
        let star =
            self.top_level(open + 1, self.close(open)).find(|&at| matches!(self.kind(at), Kind::Star | Kind::LParen));
        star.is_some_and(|star| {
            self.kind(star - 1) == Kind::Scope
                && self.scan_path(open + 1, Place::Type).is_some_and(|path| path.end + 1 == star)
        })
    }

    /// Whether the parentheses at `open`, where an operand must start, are a cast.
    pub fn is_cast(&mut self, open: usize, end: usize) -> bool {
        let close = self.close(open);
        if close + 1 >= end {
            return false;
        }
        let role = match self.as_type(open + 1, close, Place::Value) {
            None => return false,
            Some(AsType::Certain) => Role::Type,
            Some(AsType::Name(role)) => role,
        };
        match self.kind(close + 1) {
            Kind::LBrace | Kind::Scope => true,
            Kind::LParen if role == Role::Unknown => {
                let is_statement = self.after(close + 1) == end
                    && matches!(self.kind_before(open), Kind::Semi | Kind::LBrace | Kind::RBrace);
                self.close(close + 1) > close + 2 && !self.has_two_parts(close + 1) && !is_statement
            }
            Kind::LParen => role == Role::Type && self.close(close + 1) > close + 2,
            sign @ (Kind::Amp | Kind::Star) if role == Role::Unknown => {
                // Only macros put parentheses round a lone variable.
                let handwritten = self.token(open).span.exact && self.gap_after(close + 1) == Some(0);
                handwritten
                    && self.kind(close + 2) == Kind::Name
                    && (sign == Kind::Amp || !self.is_constant_like(close - 1))
            }
            Kind::Amp | Kind::Star | Kind::Plus | Kind::Minus | Kind::LBracket => role == Role::Type,
            Kind::Increment | Kind::Decrement => close + 2 < end && self.kind(close + 2) == Kind::Name,
            next => next.only_starts_operand(),
        }
    }

    /// Not in the mixed case of a type's name.
    fn is_constant_like(&self, at: usize) -> bool {
        let name = self.text(at);
        name != "T" && !(name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase))
    }

    /// Whether the parentheses after a declared name initialise a variable, rather than hold parameters.
    pub fn holds_arguments(&mut self, open: usize, context: Context) -> bool {
        let close = self.close(open);
        if close == open + 1 || !matches!(self.kind(close + 1), Kind::Semi | Kind::Comma) {
            return false;
        }
        match context {
            Context::Block => !self.has_certain_parameter(open, Place::Value),
            Context::Namespace => !self.has_certain_parameter(open, Place::Type) && self.has_certain_argument(open),
            _ => false,
        }
    }

    fn any_part(&mut self, open: usize, place: Place, test: impl Fn(&mut Self, usize, usize) -> bool) -> bool {
        let (mut at, close) = (open + 1, self.close(open));
        while at < close {
            let comma = self.seek(at, close, place, |kind| kind == Kind::Comma);
            if test(self, at, comma) {
                return true;
            }
            at = comma + 1;
        }
        false
    }

    /// No parameter starts with a literal.
    pub fn has_literal_part(&mut self, open: usize) -> bool {
        self.any_part(open, Place::Type, |p, at, _| p.kind(at).is_literal())
    }

    pub fn has_certain_parameter(&mut self, open: usize, place: Place) -> bool {
        self.any_part(open, place, |p, at, end| {
            let Some((base_end, reading)) = p.scan_base_type(at, place) else { return p.kind(at) == Kind::Ellipsis };
            let known = matches!(reading, AsType::Certain | AsType::Name(Role::Type));
            match p.kind(base_end) {
                Kind::Name => true,
                Kind::LParen => known && p.opens_pointer_declarator(base_end) && p.after(base_end) < end,
                Kind::LBrace => false,
                _ => known || base_end < end && p.skip_pointer_operators(base_end, end) == end,
            }
        })
    }

    fn has_certain_argument(&mut self, open: usize) -> bool {
        self.any_part(open, Place::Type, |p, at, end| match p.scan_base_type(at, Place::Type) {
            None => p.kind(at) != Kind::Ellipsis && !p.kind(at).is_specifier(),
            Some((base_end, AsType::Name(Role::Value | Role::Function))) if base_end == at + 1 || base_end == end => {
                true
            }
            Some((base_end, _)) if base_end == end => false,
            Some((base_end, _)) => match p.kind(base_end) {
                Kind::LParen => !p.opens_pointer_declarator(base_end),
                Kind::Star | Kind::Amp | Kind::AndAnd => p.kind(base_end + 1).is_literal(),
                next => !matches!(next, Kind::Name | Kind::LBracket | Kind::Ellipsis | Kind::Assign),
            },
        })
    }

    /// Whether a statement, or with `Place::Value` a condition, is a declaration.
    pub fn is_declaration(&mut self, at: usize, end: usize, place: Place) -> bool {
        let first = self.kind(at);
        if first.is_specifier() || matches!(first, Kind::Const | Kind::Volatile | Kind::Auto | Kind::Class | Kind::Enum)
        {
            return true;
        }
        let Some((base_end, reading)) = self.scan_base_type(at, place) else { return false };
        let known = matches!(reading, AsType::Certain | AsType::Name(Role::Type));
        let name = self.skip_pointer_operators(base_end, end);
        match self.kind(name) {
            _ if name >= end => false,
            Kind::LParen => {
                let suffix = matches!(self.kind(self.after(name)), Kind::LParen | Kind::LBracket);
                let fresh = self.kind(self.close(name) - 1) == Kind::Name
                    && self.close(name) == name + 3
                    && self.role(name + 2) == Role::Unknown
                    && self.find(name, end, Kind::Dot).is_none();
                let unknown = reading == AsType::Name(Role::Unknown);
                place == Place::Type
                    && self.opens_pointer_declarator(name)
                    && (reading == AsType::Certain || suffix && (known || unknown && fresh))
            }
            Kind::Name | Kind::This if name == base_end || reading == AsType::Certain => true,
            Kind::Name | Kind::This => {
                let name = if self.kind(name + 1) == Kind::Name { name + 1 } else { name };
                let is_local = self.names.local(self.text(at)) == Some(Role::Value) && base_end == at + 1;
                match self.kind(name + 1) {
                    Kind::Assign | Kind::LBrace => known || !is_local,
                    _ if place == Place::Value || is_local => false,
                    _ if self.kind(base_end) == Kind::AndAnd => known,
                    next => name + 1 == end || matches!(next, Kind::Comma | Kind::LBracket | Kind::LParen),
                }
            }
            next => next.is_specifier() || next.starts_type(),
        }
    }

    /// Whether the parameters that open here end in C's `...`.
    pub fn is_variadic(&self, open: usize) -> bool {
        let close = self.close(open);
        self.kind(close - 1) == Kind::Ellipsis && matches!(self.kind(close - 2), Kind::Comma | Kind::LParen)
    }

    /// The place after the `class`, `typename` or concept with which a type parameter starts.
    pub fn type_parameter_key(&mut self, at: usize) -> Option<usize> {
        if matches!(self.text(at).as_str(), "class" | "typename") {
            return Some(at + 1);
        }
        let path = self.scan_path(at, Place::Type)?;
        let is_standard =
            path.qualifier.is_some_and(|qualifier| matches!(self.text(qualifier).as_str(), "std" | "ranges"));
        let is_concept =
            self.path_role(path) == Role::Concept || is_standard && is_standard_concept(&self.text(path.name));
        is_concept.then_some(path.end)
    }

    /// Whether the parentheses here are those of `f(a, b) int a; char *b; {`.
    pub fn has_old_style_parameters(&self, open: usize, end: usize) -> bool {
        let close = self.close(open);
        let next = self.kind(close + 1);
        let listed = |at: usize| self.kind(at) == if (at - open) % 2 == 1 { Kind::Name } else { Kind::Comma };
        if !(next.starts_type() || matches!(next, Kind::Name | Kind::Specifier)) || !(open + 1..close).all(listed) {
            return false;
        }
        // Each name has one short declaration at most.
        let near = self.top_level(close + 1, end).take(8 * (close - open).min(64));
        let mut stops = near.filter(|&at| matches!(self.kind(at), Kind::Semi | Kind::LBrace));
        let brace = stops.by_ref().take((close - open) / 2 + 1).find(|&at| self.kind(at) == Kind::LBrace);
        brace.is_some_and(|brace| self.kind(brace - 1) == Kind::Semi)
    }
}
