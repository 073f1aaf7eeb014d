//! The operands of an expression: literals, names, and the forms that hold a type.

use super::ambiguity::AsType;
use super::path::simple_path;
use super::specifiers::{Site, Words};
use super::{Context, Parser, Place};
use crate::ast::{Expr, ExprKind, New, TypeExpr};
use crate::error::Result;
use crate::kind::Kind;
use crate::literal;
use crate::names::Role;
use cuda_lint_preprocess::Symbol;

const UNKNOWN: ExprKind = ExprKind::Unknown(Vec::new());

impl Parser<'_> {
    /// The operand that starts here, and the place after it.
    pub(super) fn operand(&mut self, at: usize, end: usize) -> Result<(Expr, usize)> {
        let (kind, after) = match self.kind(at) {
            Kind::Number => (literal::number(&self.text(at)).unwrap_or(UNKNOWN), at + 1),
            Kind::Char => (literal::character(&self.text(at)).unwrap_or(UNKNOWN), at + 1),
            Kind::True => (ExprKind::Bool(true), at + 1),
            Kind::False => (ExprKind::Bool(false), at + 1),
            Kind::Null => (ExprKind::Null, at + 1),
            Kind::This if self.names.local(self.text(at)).is_some() => {
                (ExprKind::Name(simple_path(self.text(at))), at + 1)
            }
            Kind::This => (ExprKind::This, at + 1),
            kind if kind == Kind::Str || kind == Kind::Name && self.kind(at + 1) == Kind::Str => {
                let (text, after) = self.string(at, end);
                (ExprKind::Str(text), after)
            }
            Kind::New | Kind::Scope if self.kind(self.optional(at, Kind::Scope)) == Kind::New => {
                self.new_expression(self.optional(at, Kind::Scope) + 1, end)?
            }
            Kind::Name | Kind::Scope | Kind::Operator => self.named_operand(at, end)?,
            Kind::LBrace => (self.list(at)?, self.after(at)),
            Kind::LBracket => self.nested(|p| p.scoped(|p| p.lambda(at, end)))?,
            Kind::LParen => self.parenthesized_operand(at, end)?,
            Kind::NamedCast => self.named_cast(at)?,
            Kind::Sizeof => self.sizeof(at)?,
            Kind::Query | Kind::Noexcept => (UNKNOWN, self.group(at + 1, Kind::LParen)? + 1),
            Kind::Throw => {
                let stop = self
                    .seek(at + 1, end, Place::Value, |kind| matches!(kind, Kind::Comma | Kind::Colon | Kind::Question));
                let stop = if self.kind(stop) == Kind::Question {
                    self.seek(stop, end, Place::Value, |_| false)
                } else {
                    stop
                };
                (ExprKind::Throw(self.optional_expression(at + 1, stop)?.map(Box::new)), stop)
            }
            kind if kind.starts_type() => self.typed_operand(at, end)?,
            _ => return Err(self.error(at)),
        };
        Ok((Expr { kind, span: self.span(at, after) }, after))
    }

    /// Joins adjacent literals, and passes the macros among them.
    pub(super) fn string(&self, mut at: usize, end: usize) -> (Symbol, usize) {
        let mut text = String::new();
        while at < end {
            match self.kind(at) {
                Kind::Str => text.push_str(literal::string_contents(&self.text(at))),
                Kind::Name if self.is_macro_like(at) => at = self.optional(at + 1, Kind::LParen) - 1,
                Kind::Name => text.extend(literal::format_macro(&self.text(at))),
                _ => break,
            }
            at += 1;
        }
        (text.into(), at)
    }

    fn named_operand(&mut self, at: usize, end: usize) -> Result<(ExprKind, usize)> {
        let place = self.scan_path(at, Place::Value).ok_or_else(|| self.error(at))?;
        let next = if place.end < end { self.kind(place.end) } else { Kind::End };
        let pointer = next.is_pointer_operator()
            && matches!(self.kind(self.skip_pointer_operators(place.end, end)), Kind::Comma | Kind::RParen);
        if (pointer || next.is_cv())
            && let Some(after) = self.type_argument_end(at, end)
        {
            return Ok((UNKNOWN, after));
        }
        let path = self.path(place)?;
        if next == Kind::LBrace {
            return self.construct(TypeExpr::Named(path), place.end);
        }
        Ok((ExprKind::Name(path), place.end))
    }

    /// A macro such as `va_arg` takes a type as an argument.
    fn type_argument_end(&mut self, at: usize, end: usize) -> Option<usize> {
        let stop = self.seek(at, end, Place::Type, |kind| kind == Kind::Comma);
        (matches!(self.kind_before(at), Kind::LParen | Kind::Comma) && self.is_certain_type(at, stop)).then_some(stop)
    }

    fn construct(&mut self, ty: TypeExpr, open: usize) -> Result<(ExprKind, usize)> {
        let arguments = match self.list(open)? {
            ExprKind::List(elements) => elements,
            kind => vec![Expr { kind, span: self.span(open, self.after(open)) }],
        };
        Ok((ExprKind::Construct(Box::new(ty), arguments), self.after(open)))
    }

    /// An operand that starts with a keyword of a type, as `int(x)` and `typename T::U{}` do.
    fn typed_operand(&mut self, at: usize, end: usize) -> Result<(ExprKind, usize)> {
        let (ty, after) = match self.kind(at) {
            Kind::Builtin(word) if matches!(self.kind(at + 1), Kind::LParen | Kind::LBrace) => {
                (Words::default().with(word).ty(), at + 1)
            }
            Kind::Typename | Kind::Decltype => {
                self.keyword_type(at, end, &mut Site::new(Context::TypeId, &mut Vec::new()))?
            }
            _ => return self.type_argument_end(at, end).map(|after| (UNKNOWN, after)).ok_or_else(|| self.error(at)),
        };
        match (if after < end { self.kind(after) } else { Kind::End }, ty) {
            (Kind::LBrace, ty) => self.construct(ty, after),
            (Kind::LParen, TypeExpr::Named(path)) => Ok((ExprKind::Name(path), after)),
            (Kind::LParen, ty @ (TypeExpr::Builtin(_) | TypeExpr::Decltype(_))) => {
                let kind = match <[Expr; 1]>::try_from(self.arguments(after)?) {
                    Ok([operand]) => ExprKind::Cast(Box::new(ty), Box::new(operand)),
                    Err(arguments) => ExprKind::Construct(Box::new(ty), arguments),
                };
                Ok((kind, self.after(after)))
            }
            // Such as `decltype(x)::value`.
            _ => Ok((UNKNOWN, after)),
        }
    }

    /// `(T){…}`, `({ … })`, a fold, or parentheses that are parsed apart.
    fn parenthesized_operand(&mut self, open: usize, end: usize) -> Result<(ExprKind, usize)> {
        let close = self.close(open);
        if close + 1 < end && self.kind(close + 1) == Kind::LBrace {
            let ty = self.whole_type(open + 1, close)?;
            return self.construct(ty, close + 1);
        }
        let dots = self.seek(open + 1, close, Place::Value, |kind| kind == Kind::Ellipsis);
        let kind = if self.is_statement_expression(open) {
            ExprKind::Statements(Box::new(self.block(open + 1)?.0))
        } else if dots < close && self.kind(dots - 1) != Kind::Sizeof {
            let width = |first| 1 + usize::from(self.kind(first) == Kind::HalfShift);
            let (left_end, right_start) = (dots - width(dots.wrapping_sub(2)), dots + 1 + width(dots + 1));
            let left = self.optional_expression(open + 1, left_end)?;
            ExprKind::Unknown(left.into_iter().chain(self.optional_expression(right_start, close)?).collect())
        } else {
            self.expression(open + 1, close)?.kind
        };
        Ok((kind, close + 1))
    }

    fn named_cast(&mut self, at: usize) -> Result<(ExprKind, usize)> {
        let angle = self.angle_close(at + 1, Place::Type).ok_or_else(|| self.error(at))?;
        let close = self.group(angle + 1, Kind::LParen)?;
        let ty = self.whole_type(at + 2, angle)?;
        Ok((ExprKind::Cast(Box::new(ty), Box::new(self.expression(angle + 2, close)?)), close + 1))
    }

    fn sizeof(&mut self, at: usize) -> Result<(ExprKind, usize)> {
        if self.kind(at + 1) == Kind::Ellipsis {
            return Ok((ExprKind::SizeofPack(self.text(at + 3)), self.group(at + 2, Kind::LParen)? + 1));
        }
        let close = self.group(at + 1, Kind::LParen)?;
        let is_type = match self.as_type(at + 2, close, Place::Value) {
            Some(AsType::Certain) => true,
            Some(AsType::Name(role)) => self.kind(close - 1) == Kind::Greater && role != Role::Function,
            None => false,
        };
        let kind = if is_type {
            ExprKind::SizeofType(Box::new(self.whole_type(at + 2, close)?))
        } else {
            ExprKind::SizeofExpr(Box::new(self.expression(at + 2, close)?))
        };
        Ok((kind, close + 1))
    }

    /// Parses what follows `new`.
    fn new_expression(&mut self, mut at: usize, end: usize) -> Result<(ExprKind, usize)> {
        let mut placement = Vec::new();
        if self.kind(at) == Kind::LParen {
            let next = self.kind(self.after(at));
            let two_groups = next == Kind::LParen && self.as_type(at + 1, self.close(at), Place::Value).is_none();
            if next.starts_type() || next.starts_path() || two_groups {
                placement = self.arguments(at)?;
                at = self.after(at);
            }
        }
        let (ty, mut at) = if self.kind(at) == Kind::LParen {
            (self.whole_type(at + 1, self.close(at))?, self.after(at))
        } else {
            let base = self.specifiers(at, end, &mut Site::new(Context::TypeId, &mut Vec::new()))?;
            let in_type = |at| matches!(self.kind(at), Kind::Star | Kind::Const | Kind::Volatile | Kind::LBracket);
            let stop = self.top_level(base.end, end).find(|&at| !in_type(at)).unwrap_or(end);
            let ty = base.ty.ok_or_else(|| self.error(at))?;
            (self.declarator(ty, base.end, stop, Context::TypeId)?.into_type(), stop)
        };
        let mut new = match ty {
            TypeExpr::Array(element, count) => {
                let count = count.map_or_else(|| Expr { kind: UNKNOWN, span: self.span(at - 2, at) }, |count| *count);
                New { placement, ty: *element, count: Some(count), args: None }
            }
            ty => New { placement, ty, count: None, args: None },
        };
        if at < end && matches!(self.kind(at), Kind::LParen | Kind::LBrace) {
            new.args = Some(self.arguments(at)?);
            at = self.after(at);
        }
        Ok((ExprKind::New(Box::new(new)), at))
    }
}
