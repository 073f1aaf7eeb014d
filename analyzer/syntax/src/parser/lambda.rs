//! Lambdas.

use super::function::{traits_from, uses_threads};
use super::path::simple_path;
use super::{Context, Parser, Place};
use crate::ast::{Capture, ExprKind, Function, FunctionTraits, Init, Lambda, TypeExpr};
use crate::error::Result;
use crate::kind::Kind;
use crate::names::Role;

impl Parser<'_> {
    /// Declares its parameters in the current scope.
    pub(super) fn lambda(&mut self, open: usize, end: usize) -> Result<(ExprKind, usize)> {
        let close = self.close(open);
        let captures = self.separated(open + 1, close, Place::Value, Self::capture)?.into_iter().flatten().collect();
        let mut function = Function {
            name: simple_path("operator()".into()),
            name_span: self.span(open, close + 1),
            templates: Vec::new(),
            result: TypeExpr::Auto,
            params: Vec::new(),
            variadic: false,
            traits: FunctionTraits::default(),
            launch_bounds: Vec::new(),
            body: None,
        };
        let (mut mutable, mut is_constexpr, mut has_macro) = (false, false, false);
        let mut at = close + 1;
        while self.kind(at) != Kind::LBrace {
            at = match self.kind(at) {
                _ if at >= end => return Err(self.error(at)),
                Kind::Less => {
                    let (parameters, after) = self.template_parameters(at, end)?;
                    function.templates.push(parameters);
                    after
                }
                Kind::LParen => {
                    (function.params, function.variadic) = self.parameters(at)?;
                    self.after(at)
                }
                Kind::Arrow => {
                    let after;
                    (function.result, after) = self.type_id(at + 1, end)?;
                    after
                }
                Kind::Noexcept | Kind::Throw => self.optional(at + 1, Kind::LParen),
                Kind::Name if self.is_word(at, "requires") => self.skip_requires(at),
                kind if kind == Kind::Name || kind.is_specifier() => {
                    mutable |= self.text(at) == "mutable";
                    is_constexpr |= kind == Kind::Constexpr;
                    has_macro |= kind == Kind::Name;
                    at + 1
                }
                _ => return Err(self.error(at)),
            };
        }
        function.traits = FunctionTraits { is_const: !mutable, is_constexpr, ..traits_from(self.marks(close + 1, at)) };
        let body = self.body(at, self.after(at))?;
        function.traits.device |= has_macro && uses_threads(&body);
        function.body = Some(body);
        let copies_by_default = self.kind(open + 1) == Kind::Assign;
        let copies_this = (open + 1..close).any(|at| {
            self.kind(at) == Kind::Star
                && self.kind(at + 1) == Kind::This
                && matches!(self.kind(at - 1), Kind::LBracket | Kind::Comma)
        });
        Ok((ExprKind::Lambda(Box::new(Lambda { copies_by_default, copies_this, captures, function })), self.after(at)))
    }

    /// `None` for a default and for `this`.
    fn capture(&mut self, at: usize, end: usize) -> Result<Option<Capture>> {
        let name_at = self.optional(self.optional(at, Kind::Amp), Kind::Ellipsis);
        if self.kind(name_at) != Kind::Name {
            let is_default = end == at + 1 && matches!(self.kind(at), Kind::Amp | Kind::Assign);
            return if is_default || self.kind(end - 1) == Kind::This { Ok(None) } else { Err(self.error(at)) };
        }
        let (init, after) = self.initializer(self.optional(name_at + 1, Kind::Ellipsis), end)?;
        self.expect_end(after, end)?;
        let init = match init {
            Init::None => None,
            Init::Value(value) => Some(value),
            Init::Args(mut values) => values.pop(),
        };
        let name = self.text(name_at);
        self.declare(name, Role::Value, Context::Parameter);
        Ok(Some(Capture { name, by_reference: self.kind(at) == Kind::Amp, init }))
    }
}
