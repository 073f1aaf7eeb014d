//! Tells template arguments from comparisons.

use super::Code;
use crate::ast::BinaryOp;
use crate::kind::Kind;
use crate::names::Role;

/// What is more likely at a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Type,
    Value,
}

/// As the partner of a `<`. Zero means that it is not decided yet.
const COMPARISON: u32 = u32::MAX;
const DEEPEST: usize = 512;

/// What stands between a `<` and a `>`, outside brackets.
#[derive(Default)]
struct Contents {
    comma: bool,
    /// An operator that could join two comparisons.
    logic: bool,
}

impl Code<'_> {
    /// The `>` that ends the template arguments which this `<` opens, if it does. The first answer stands.
    pub fn angle_close(&mut self, open: usize, place: Place) -> Option<usize> {
        self.decide_angle(open, place, 0)
    }

    fn decide_angle(&mut self, open: usize, place: Place, depth: usize) -> Option<usize> {
        if self.kind(open) != Kind::Less {
            return None;
        }
        if self.lexemes[open].partner == 0 {
            self.angles_too_deep |= depth == DEEPEST;
            let possible = depth < DEEPEST && !self.compares_variable(open, depth);
            let close = if possible { self.scan_arguments(open, place, depth) } else { None };
            self.lexemes[open].partner = close.map_or(COMPARISON, |close| close as u32);
        }
        (self.lexemes[open].partner != COMPARISON).then(|| self.close(open))
    }

    fn compares_variable(&self, open: usize, depth: usize) -> bool {
        let name = open - 1;
        if self.kind(name) != Kind::Name || self.kind_before(name) == Kind::Template {
            return false;
        }
        let qualified = matches!(self.kind_before(name), Kind::Dot | Kind::Arrow | Kind::Scope);
        if !qualified && let Some(role) = self.names.local(self.text(name)) {
            return role == Role::Value;
        }
        // Among template arguments, a wrong guess would take the outer list's `>`.
        let constant = || match self.kind_before(name) {
            // A dependent member template would need `template` in front.
            Kind::Scope if self.kind_before(name - 1) == Kind::Greater => {
                self.text(name).starts_with(char::is_lowercase)
            }
            _ if qualified => self.text(name) == "value",
            _ => self.role(name) == Role::Value,
        };
        depth > 0 && constant() && !matches!(self.kind(open + 2), Kind::Greater | Kind::HalfShift)
    }

    fn scan_arguments(&mut self, open: usize, place: Place, depth: usize) -> Option<usize> {
        use BinaryOp::{BitOr, BitXor, Eq, Ne, Or};
        let mut contents = Contents::default();
        let mut inner: Option<usize> = None;
        let mut at = open + 1;
        loop {
            match self.kind(at) {
                Kind::Greater | Kind::HalfShift => {
                    let accepted = self.are_arguments(open, at, &contents, place, depth);
                    if let Some(inner) = inner.filter(|_| !accepted && self.kind(at - 1) == Kind::HalfShift) {
                        // The `>>` is a shift, then.
                        self.lexemes[inner].partner = COMPARISON;
                    }
                    return accepted.then_some(at);
                }
                Kind::Less if matches!(self.kind(at - 1), Kind::Name | Kind::NamedCast) => {
                    if self.compares_variable(at, depth + 1) {
                        self.lexemes[at].partner = COMPARISON;
                    } else {
                        inner = Some(at);
                        // Whatever stops the inner list stops this one too.
                        at = self.decide_angle(at, place, depth + 1)?;
                    }
                }
                Kind::Comma => contents.comma = true,
                Kind::AndAnd | Kind::Amp => {
                    contents.logic |= !self.ends_argument(at + 1) && at > open + 1 && self.kind(at - 1) != Kind::Comma
                }
                Kind::Question | Kind::Binary(Or | BitOr | BitXor | Eq | Ne) => contents.logic = true,
                Kind::Semi | Kind::Assign | Kind::Compound(_) | Kind::Str | Kind::End => return None,
                Kind::LBrace if self.kind(at - 1) == Kind::RParen && self.close(at) > at + 1 => return None,
                kind if kind.closes() => return None,
                _ => {}
            }
            at = self.after(at);
        }
    }

    fn ends_argument(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Comma | Kind::Greater | Kind::HalfShift | Kind::Ellipsis | Kind::RParen)
    }

    fn are_arguments(&self, open: usize, close: usize, contents: &Contents, place: Place, depth: usize) -> bool {
        let name = open - 1;
        if self.kind(name) != Kind::Name || self.kind_before(name) == Kind::Template {
            return true;
        }
        let next = self.kind(close + 1);
        let shifts = self.kind(close) == Kind::HalfShift
            && (self.kind(close + 2).is_literal() || depth == 0 && place == Place::Value);
        if shifts || next.is_literal() {
            return false;
        }
        let first = self.kind(open + 1);
        // Not so in `a < int(0) || b > c` or `a < typename T::U(0) || b > c`.
        let holds_type =
            first.starts_type() && self.kind(open + 2) != Kind::LParen && !(first == Kind::Typename && contents.logic);
        if place == Place::Type || holds_type || !(contents.comma || contents.logic) {
            return true;
        }
        let member = matches!(self.kind_before(name), Kind::Dot | Kind::Arrow);
        let role = if member { Role::Unknown } else { self.role(name) };
        match next {
            _ if role == Role::Type => true,
            Kind::LParen if self.close(close + 1) == close + 2 => true,
            Kind::LParen if contents.logic => {
                role == Role::Function || role == Role::Unknown && !member && self.gap_after(name) == Some(0)
            }
            Kind::LParen => role != Role::Value || self.gap_after(name) == Some(0),
            Kind::Star | Kind::Amp if self.ends_argument(close + 2) => true,
            Kind::Star | Kind::Amp | Kind::Plus | Kind::Minus => !contents.logic && !member && role != Role::Value,
            Kind::Increment | Kind::Decrement => false,
            _ => !next.only_starts_operand(),
        }
    }
}
