//! Template parameters and arguments.

use super::{Context, Parser, Place, tight};
use crate::ast::{TemplateArg, TemplateParam};
use crate::error::Result;
use crate::kind::Kind;
use crate::names::Role;
use cuda_lint_preprocess::Symbol;

impl Parser<'_> {
    pub(super) fn template_arguments(&mut self, at: usize, end: usize) -> Result<Vec<TemplateArg>> {
        self.nested(|p| p.separated(at, end, Place::Type, Self::template_argument))
    }

    fn template_argument(&mut self, at: usize, end: usize) -> Result<TemplateArg> {
        let expands = end > at + 1 && self.kind(end - 1) == Kind::Ellipsis;
        let end = end - usize::from(expands);
        let argument = if self.as_type(at, end, Place::Type).is_some() {
            TemplateArg::Type(self.whole_type(at, end)?)
        } else {
            TemplateArg::Expr(self.expression(at, end)?)
        };
        Ok(if expands { TemplateArg::Expansion(Box::new(argument)) } else { argument })
    }

    /// Parses `<…>` and declares its names in the current scope.
    pub(super) fn template_parameters(&mut self, open: usize, end: usize) -> Result<(Vec<TemplateParam>, usize)> {
        let closes = |kind| matches!(kind, Kind::Greater | Kind::HalfShift);
        let mut at = self.expect(open, Kind::Less)?;
        let mut parameters = Vec::new();
        while !closes(self.kind(at)) {
            if !parameters.is_empty() {
                at = self.expect(at, Kind::Comma)?;
            }
            if self.kind(at) == Kind::Template {
                at = self.nested(|p| p.scoped(|p| p.template_parameters(at + 1, end)))?.1;
            }
            let stop = self.seek(at, end, Place::Type, |kind| closes(kind) || matches!(kind, Kind::Comma | Kind::Semi));
            parameters.push(self.template_parameter(at, stop)?);
            at = stop;
        }
        Ok((tight(parameters), at + 1))
    }

    fn template_parameter(&mut self, at: usize, end: usize) -> Result<TemplateParam> {
        let equals = self.seek(at, end, Place::Type, |kind| kind == Kind::Assign);
        let default = if equals < end { Some(self.template_argument(equals + 1, end)?) } else { None };
        let name_at = self.optional(at + 1, Kind::Ellipsis);
        if matches!(self.text(at).as_str(), "class" | "typename") && self.optional(name_at, Kind::Name) == equals {
            let name = if name_at < equals { self.text(name_at) } else { Symbol::default() };
            self.declare(name, Role::Type, Context::Parameter);
            return Ok(TemplateParam { name, value_type: None, default, pack: name_at > at + 1 });
        }
        let parameter = self.parameter(at, equals)?;
        Ok(TemplateParam { name: parameter.name, value_type: Some(parameter.ty), default, pack: parameter.pack })
    }

    /// The place after a `requires` clause, if one stands here.
    pub(super) fn skip_requires(&mut self, mut at: usize) -> usize {
        if !self.is_word(at, "requires") {
            return at;
        }
        loop {
            at = self.optional(at + 1, Kind::Not);
            at = if self.is_word(at, "requires") {
                self.optional(self.optional(at + 1, Kind::LParen), Kind::LBrace)
            } else {
                self.scan_path(at, Place::Type).map_or(self.after(at), |path| path.end)
            };
            if !matches!(self.kind(at), Kind::AndAnd | Kind::Binary(_)) {
                return at.min(self.last());
            }
        }
    }
}
