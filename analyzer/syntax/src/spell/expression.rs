//! Spells expressions.

use super::Speller;
use crate::ast::BinaryOp;
use crate::code::{AsType, Base, Context, Place, Specifiers};
use crate::error::Result;
use crate::kind::Kind;
use crate::names::Role;
use crate::piece::Meaning;

/// One operator stands for all of its precedence, and none is `<` or `>`, which could be a template's.
fn infix_spelling(kind: Kind) -> Option<&'static str> {
    use BinaryOp::*;
    Some(match (kind, kind.binary_op()) {
        (Kind::Question, _) => "?",
        (Kind::Colon, _) => ":",
        (Kind::Assign | Kind::Compound(_), _) => "=",
        (Kind::MemberPointer, _) | (_, Some(Mul | Div | Rem)) => "/",
        (_, Some(Add | Sub)) => "+",
        (Kind::Spaceship, _) | (_, Some(Shl | Shr)) => "<<",
        (_, Some(Lt | Le | Gt | Ge)) => "<=",
        (_, Some(Eq | Ne)) => "==",
        (_, op) => op?.spelling(),
    })
}

impl Speller<'_, '_> {
    /// A piece that is one expression.
    pub fn lone_expression(&mut self, at: usize, end: usize) -> Result<usize> {
        self.insert("return", at);
        self.expression(at, end).map(|end| self.insert(";", end))
    }

    /// A piece that is one element of a list.
    pub fn lone_element(&mut self, at: usize, end: usize) -> Result<usize> {
        self.insert("return", at);
        self.insert("{", at);
        self.element(at, end)?;
        self.insert("}", end);
        Ok(self.insert(";", end))
    }

    pub(super) fn expression(&mut self, mut at: usize, end: usize) -> Result<usize> {
        let mut after_operand = false;
        while at < end {
            (at, after_operand) = if after_operand { self.operator(at)? } else { self.prefix_or_operand(at, end)? };
        }
        self.code.expect_end(at, end).map(|()| end)
    }

    /// Also tells whether what it spelt ends an operand.
    fn operator(&mut self, at: usize) -> Result<(usize, bool)> {
        let spelling = match self.kind(at) {
            Kind::Dot | Kind::Arrow => {
                self.token(".", at);
                return Ok((self.name("n", at + 1, Place::Value)?, true));
            }
            Kind::LParen | Kind::LBracket | Kind::LaunchOpen => return Ok((self.arguments(at)?, true)),
            // It binds as a member does, and the grammar lets nothing be assigned to `a++`.
            Kind::Increment | Kind::Decrement => return Ok((self.token(".n", at), true)),
            Kind::Ellipsis => return Ok((self.token("...", at), true)),
            Kind::HalfShift => return Ok((self.word("<<", at, at + 2, Meaning::Token), false)),
            kind => infix_spelling(kind).ok_or_else(|| self.code.error(at))?,
        };
        Ok((self.token(spelling, at), false))
    }

    pub(super) fn arguments(&mut self, open: usize) -> Result<usize> {
        self.group(open, Self::argument_list)
    }

    pub(super) fn argument_list(&mut self, at: usize, end: usize) -> Result<usize> {
        // An empty macro or a left-out branch may have been the last argument.
        self.expression(at, end - usize::from(end > at && self.kind(end - 1) == Kind::Comma)).map(|_| end)
    }

    fn prefix_or_operand(&mut self, at: usize, end: usize) -> Result<(usize, bool)> {
        let after = match self.kind(at) {
            _ if let Some((meaning, after)) = self.macro_argument(at, end) => {
                return Ok((self.word("0", at, after, meaning), true));
            }
            // Prefix operators share one precedence, and only this one may be assigned to.
            Kind::Star | Kind::Amp | Kind::Plus | Kind::Minus | Kind::Not | Kind::Tilde => self.token("*", at),
            Kind::Increment | Kind::Decrement | Kind::UnknownPrefix => self.token("*", at),
            // GNU's `a ?: b`.
            Kind::Colon if self.code.kind_before(at) == Kind::Question => self.token(":", at),
            Kind::Sizeof if !self.sizeof_is_closed(at) => self.token("*", at),
            Kind::Delete | Kind::Scope if self.kind(self.code.optional(at, Kind::Scope)) == Kind::Delete => {
                let after = self.code.optional(self.code.optional(at, Kind::Scope) + 1, Kind::LBracket);
                self.word("*", at, after, Meaning::Token)
            }
            Kind::LParen if self.code.is_cast(at, end) => {
                // The grammar reads `(T&)a = b` as `(T&)(a = b)`, unless a prefix operator comes first.
                if self.kind(self.code.after(at)) != Kind::LBrace {
                    self.insert("*", at);
                }
                self.group(at, Self::type_id)?
            }
            _ => return Ok((self.operand(at, end)?, true)),
        };
        Ok((after, false))
    }

    /// An argument that only a macro can take, and the place after it.
    fn macro_argument(&mut self, at: usize, end: usize) -> Option<(Meaning, usize)> {
        if !matches!(self.code.kind_before(at), Kind::LParen | Kind::Comma) {
            return None;
        }
        if self.code.starts_statement_argument(at) {
            return Some((Meaning::Statements, self.code.seek(at, end, Place::Value, |kind| kind == Kind::Comma)));
        }
        self.code.cases_end(at, end).map(|after| (Meaning::Cases, after))
    }

    /// Whether `sizeof` ends with its parentheses, unlike `sizeof x` and `sizeof (a)[0]`.
    fn sizeof_is_closed(&self, at: usize) -> bool {
        match self.kind(at + 1) {
            Kind::LParen => !matches!(self.kind(self.code.after(at + 1)), Kind::LBracket | Kind::Dot | Kind::Arrow),
            next => next == Kind::Ellipsis,
        }
    }

    /// Spells an operand as one word. The grammar lets nothing be assigned to a number.
    fn value(&mut self, at: usize, end: usize, meaning: Meaning) -> usize {
        let assigned = matches!(self.kind(end), Kind::Assign | Kind::Compound(_));
        self.word(if assigned { "n" } else { "0" }, at, end, meaning)
    }

    fn operand(&mut self, at: usize, end: usize) -> Result<usize> {
        Ok(match self.kind(at) {
            kind if kind == Kind::Str || self.code.is_string_macro(at, end) => {
                self.value(at, self.string_end(at, end), Meaning::String)
            }
            kind if kind.is_literal() || kind == Kind::This => self.value(at, at + 1, Meaning::Token),
            Kind::New | Kind::Scope if self.kind(self.code.optional(at, Kind::Scope)) == Kind::New => {
                self.new_expression(at, end)?
            }
            Kind::Name if let Some(after) = self.requirements_end(at) => self.value(at, after, Meaning::Unknown),
            Kind::Name | Kind::Scope | Kind::Operator => self.named_operand(at, end)?,
            Kind::LBrace => self.list(at)?,
            Kind::LBracket => self.nested(|s| s.scoped(|s| s.lambda(at, end)))?,
            Kind::LParen => self.parenthesized(at)?,
            Kind::NamedCast => {
                let angle = self.code.angle_close(at + 1, Place::Type).ok_or_else(|| self.code.error(at))?;
                self.code.expect(angle + 1, Kind::LParen)?;
                self.value(at, angle + 1, Meaning::Token)
            }
            Kind::Sizeof => self.sizeof(at)?,
            Kind::Query | Kind::Noexcept | Kind::Generic => {
                self.value(at, self.code.group(at + 1, Kind::LParen)? + 1, Meaning::Unknown)
            }
            // The grammar has `throw` only as a statement.
            Kind::Throw => {
                let ends = |kind| matches!(kind, Kind::Comma | Kind::Colon | Kind::Question);
                let stop = self.code.seek(at + 1, end, Place::Value, ends);
                self.value(at, if self.kind(stop) == Kind::Question { end } else { stop }, Meaning::Token)
            }
            Kind::Ellipsis => self.token("...", at),
            kind if kind.starts_type() => self.typed_operand(at, end)?,
            _ => return Err(self.code.error(at)),
        })
    }

    /// Passes adjacent literals, and the macros among them.
    pub(super) fn string_end(&self, mut at: usize, end: usize) -> usize {
        while at < end && matches!(self.kind(at), Kind::Str | Kind::Name) {
            at = if self.code.is_macro_like(at) { self.code.optional(at + 1, Kind::LParen) } else { at + 1 };
        }
        at
    }

    fn requirements_end(&self, at: usize) -> Option<usize> {
        let open = self.code.optional(at + 1, Kind::LParen);
        (self.kind(open) == Kind::LBrace && self.code.is_word(at, "requires")).then(|| self.code.after(open))
    }

    fn named_operand(&mut self, at: usize, end: usize) -> Result<usize> {
        let path = self.code.expect_path(at, Place::Value)?;
        let next = if path.end < end { self.kind(path.end) } else { Kind::End };
        let pointer = next.is_pointer_operator()
            && matches!(self.kind(self.code.skip_pointer_operators(path.end, end)), Kind::Comma | Kind::RParen);
        if (pointer || next.is_cv())
            && let Some(after) = self.type_argument(at, end)
        {
            return Ok(after);
        }
        if next != Kind::LBrace {
            return Ok(self.value(at, path.end, Meaning::Name));
        }
        self.construction(Specifiers { base: Base::Named(path), start: at, end: path.end, ..Specifiers::default() })
    }

    /// A macro such as `va_arg` takes a type as an argument.
    fn type_argument(&mut self, at: usize, end: usize) -> Option<usize> {
        let stop = self.code.seek(at, end, Place::Type, |kind| kind == Kind::Comma);
        let fits =
            matches!(self.code.kind_before(at), Kind::LParen | Kind::Comma) && self.code.is_certain_type(at, stop);
        fits.then(|| self.value(at, stop, Meaning::Unknown))
    }

    /// An operand that starts with a keyword of a type, as `int(x)` and `typename T::U{}` do.
    fn typed_operand(&mut self, at: usize, end: usize) -> Result<usize> {
        let ty = self.code.specifiers(at, end, Context::TypeId)?;
        match if ty.end < end { self.kind(ty.end) } else { Kind::End } {
            Kind::LBrace => self.construction(ty),
            Kind::LParen if !matches!(ty.base, Base::Unknown) => Ok(self.value(at, ty.end, Meaning::Type(ty))),
            _ if let Some(after) = self.type_argument(at, end) => Ok(after),
            // Such as `decltype(x)::value`.
            _ if matches!(self.kind(at), Kind::Typename | Kind::Decltype) => {
                Ok(self.value(at, ty.end, Meaning::Unknown))
            }
            _ => Err(self.code.error(at)),
        }
    }

    /// The grammar takes no `auto` in front of braces.
    fn construction(&mut self, ty: Specifiers) -> Result<usize> {
        self.word("int", ty.start, ty.end, Meaning::Type(ty));
        self.list(ty.end)
    }

    pub(super) fn list(&mut self, open: usize) -> Result<usize> {
        let close = self.code.close(open);
        if self.code.is_long_list(open) {
            return Ok(self.word("{}", open, close + 1, Meaning::Table));
        }
        self.group(open, |s, at, end| s.separated(at, end, Place::Value, Self::element))
    }

    fn element(&mut self, start: usize, end: usize) -> Result<usize> {
        // GNU's `name: value`.
        if self.kind(start) == Kind::Name && self.kind(start + 1) == Kind::Colon {
            self.insert(".", start);
            self.word("n", start, start + 1, Meaning::Name);
            self.token("=", start + 1);
            return self.expression(start + 2, end);
        }
        let mut value = start;
        while self.kind(value) == Kind::LBracket || self.kind(value) == Kind::Dot && self.kind(value + 1) == Kind::Name
        {
            value = if self.kind(value) == Kind::Dot { value + 2 } else { self.code.after(value) };
        }
        if value == start || self.kind(start) != Kind::Dot && self.kind(value) != Kind::Assign {
            return self.expression(start, end);
        }
        // Only a member's own name tells us which element is meant.
        let by_member = self.kind(start) == Kind::Dot && value == start + 2;
        self.token(".", start);
        self.word("n", start + 1, value, if by_member { Meaning::Name } else { Meaning::Unknown });
        let after = self.word("=", value, self.code.optional(value, Kind::Assign), Meaning::Token);
        self.expression(after, end)
    }

    fn parenthesized(&mut self, open: usize) -> Result<usize> {
        let close = self.code.close(open);
        if self.kind(open + 1) == Kind::LBrace && self.code.after(open + 1) == close {
            return Ok(self.value(open, close + 1, Meaning::Statements));
        }
        if self.misreads_in_parentheses(open) {
            return Ok(self.value(open, close + 1, Meaning::Expression));
        }
        self.group(open, Self::expression)
    }

    /// The grammar rejects `(a = b, c)` and misreads `(a ? b : c = d)`.
    pub(super) fn misreads_in_parentheses(&self, open: usize) -> bool {
        let (mut assigns, mut folds) = (false, false);
        for at in self.code.top_level(open + 1, self.code.close(open)) {
            assigns |= matches!(self.kind(at), Kind::Assign | Kind::Compound(_));
            folds |= self.kind(at) == Kind::Ellipsis && self.kind(at - 1) != Kind::Sizeof;
        }
        assigns && !folds
    }

    fn sizeof(&mut self, at: usize) -> Result<usize> {
        if self.kind(at + 1) == Kind::Ellipsis {
            return Ok(self.value(at, self.code.group(at + 2, Kind::LParen)? + 1, Meaning::Token));
        }
        let close = self.code.close(at + 1);
        let is_type = match self.code.as_type(at + 2, close, Place::Value) {
            Some(AsType::Certain) => true,
            Some(AsType::Name(role)) => self.kind(close - 1) == Kind::Greater && role != Role::Function,
            None => false,
        };
        self.token("sizeof", at);
        if is_type { self.group(at + 1, Self::type_id) } else { self.parenthesized(at + 1) }
    }

    /// The grammar has no `new T*` and no `new (T)`, so the type is a piece of its own.
    fn new_expression(&mut self, start: usize, end: usize) -> Result<usize> {
        let mut at = self.word("new", start, self.code.optional(start, Kind::Scope) + 1, Meaning::Token);
        if self.kind(at) == Kind::LParen {
            let next = self.kind(self.code.after(at));
            let two_groups =
                next == Kind::LParen && self.code.as_type(at + 1, self.code.close(at), Place::Value).is_none();
            if next.starts_type() || next.starts_path() || two_groups {
                at = self.arguments(at)?;
            }
        }
        let stop = if self.kind(at) == Kind::LParen {
            self.code.after(at)
        } else {
            let base = self.code.specifiers(at, end, Context::TypeId)?;
            let in_type = |at| matches!(self.kind(at), Kind::Star | Kind::Const | Kind::Volatile | Kind::LBracket);
            self.code.top_level(base.end, end).find(|&at| !in_type(at)).unwrap_or(end)
        };
        self.word("auto", at, stop, Meaning::TypeId);
        match self.kind(stop) {
            Kind::LParen if stop < end => self.arguments(stop),
            Kind::LBrace if stop < end => self.list(stop),
            _ => Ok(stop),
        }
    }

    fn lambda(&mut self, open: usize, end: usize) -> Result<usize> {
        let mut at = self.group(open, |s, at, end| s.separated(at, end, Place::Value, Self::capture))?;
        let mut has_parameters = false;
        while self.kind(at) != Kind::LBrace {
            at = match self.kind(at) {
                _ if at >= end => return Err(self.code.error(at)),
                Kind::Less => self.template_parameters(at, end)?,
                Kind::LParen => {
                    has_parameters = true;
                    self.parameters(at)?
                }
                Kind::Arrow => {
                    if !has_parameters {
                        self.insert("()", at);
                    }
                    self.token("->", at);
                    self.type_id(at + 1, end)?
                }
                Kind::Noexcept | Kind::Throw => self.code.optional(at + 1, Kind::LParen),
                Kind::Name if self.code.is_word(at, "requires") => self.code.skip_requires(at),
                kind if kind == Kind::Name || kind.is_specifier() => at + 1,
                _ => return Err(self.code.error(at)),
            };
        }
        Ok(self.word("{}", at, self.code.after(at), Meaning::Statements))
    }

    fn capture(&mut self, at: usize, end: usize) -> Result<usize> {
        let name = self.code.optional(self.code.optional(at, Kind::Amp), Kind::Ellipsis);
        if self.kind(name) != Kind::Name {
            let is_default = end == at + 1 && matches!(self.kind(at), Kind::Amp | Kind::Assign);
            let fits = is_default || self.kind(end - 1) == Kind::This;
            return if fits { Ok(self.word("this", at, end, Meaning::Token)) } else { Err(self.code.error(at)) };
        }
        self.word("n", name, name + 1, Meaning::Name);
        let value = self.code.optional(name + 1, Kind::Ellipsis);
        if value == end {
            return Ok(end);
        }
        // The grammar takes no `x{1}`, `x(1)` or `x = {1}`.
        let value = self.word("=", value, self.code.optional(value, Kind::Assign), Meaning::Token);
        if self.kind(value) == Kind::LBrace {
            Ok(self.value(value, end, Meaning::Table))
        } else {
            self.expression(value, end)
        }
    }
}
