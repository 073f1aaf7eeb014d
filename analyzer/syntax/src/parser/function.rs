//! Functions: their parameters, and the extent of their bodies.

use super::declaration::Head;
use super::declarator::Declarator;
use super::items::Extras;
use super::specifiers::{Site, Words};
use super::{Context, Parser, Place, tight};
use crate::Body;
use crate::ast::{Builtin, Definition, Expr, Function, FunctionTraits, Initializer, Item, Param, TypeExpr};
use crate::body::Parsed;
use crate::error::Result;
use crate::kind::{Kind, Marks};
use crate::names::{Names, Role};
use cuda_lint_preprocess::Symbol;

pub(super) fn traits_from(marks: Marks) -> FunctionTraits {
    FunctionTraits {
        global: marks.contains(Marks::GLOBAL),
        device: marks.contains(Marks::DEVICE),
        host: marks.contains(Marks::HOST),
        noreturn: marks.contains(Marks::NORETURN),
        ..FunctionTraits::default()
    }
}

impl Parser<'_> {
    /// Returns the place after the function, and whether it had a body.
    pub(super) fn function(
        &mut self,
        head: Head,
        declarator: Declarator,
        end: usize,
        site: &mut Site,
        extras: &mut Extras,
    ) -> Result<(usize, bool)> {
        let mut at = declarator.end;
        let (Some(name), Some(signature)) = (declarator.name, declarator.signature) else { return Err(self.error(at)) };
        if site.context == Context::Block {
            return Ok((at, false));
        }
        let special = self.is_special_member(name, site.context);
        let untyped = name.start == head.start || !self.kind_before(name.start).starts_type();
        let from_macro = !special
            && untyped
            && self.is_macro_like(name.start)
            && matches!(declarator.ty, TypeExpr::Builtin(Builtin::Void))
            && (self.kind(signature.open + 1).is_literal() || !self.has_certain_parameter(signature.open, Place::Type));
        if !special && !from_macro && self.kind(name.name) == Kind::Name {
            self.names.declare(self.text(name.name), Role::Function);
        }
        let keywords = head.keywords;
        let mut function = Function {
            name: self.path(name)?,
            name_span: self.span(name.start, name.end),
            templates: tight(std::mem::take(&mut site.templates)),
            result: declarator.ty,
            params: Vec::new(),
            variadic: false,
            traits: FunctionTraits {
                is_static: keywords.is_static,
                is_virtual: keywords.is_virtual || signature.is_virtual,
                is_const: signature.is_const,
                is_constexpr: keywords.is_constexpr,
                explicit: keywords.explicit,
                unknown_macro: keywords.unknown_macro,
                ..traits_from(head.marks)
            },
            launch_bounds: if head.marks.contains(Marks::LAUNCH_BOUNDS) {
                self.launch_bounds(head.start, at)
            } else {
                Vec::new()
            },
            body: None,
        };
        self.scoped(|p| {
            if p.has_old_style_parameters(signature.open, end) {
                (function.params, at) = p.old_style_parameters(signature.open, end)?;
            } else if !from_macro {
                (function.params, function.variadic) = p.parameters(signature.open)?;
            }
            match p.kind(at) {
                Kind::Assign => {
                    function.traits.deleted = p.kind(at + 1) == Kind::Delete;
                    function.traits.defaulted = p.kind(at + 1) == Kind::Default;
                    at = p.optional(at + 2, Kind::LParen);
                }
                Kind::LBrace | Kind::Colon | Kind::Try => {
                    let stop = p.body_end(at, end)?;
                    function.body = Some(p.body(at, stop)?);
                    at = stop;
                }
                _ => {}
            }
            Ok(())
        })?;
        if keywords.unknown_macro && !function.traits.global && function.body.as_ref().is_some_and(uses_threads) {
            function.traits.device = true;
        }
        let has_body = function.body.is_some();
        match keywords.friend {
            false => site.out.push(Item::Function(Box::new(function))),
            true if has_body => extras.friends.push(Item::Function(Box::new(function))),
            true => {}
        }
        Ok((at, has_body))
    }

    fn launch_bounds(&self, start: usize, end: usize) -> Vec<Expr> {
        let tokens = &self.tokens[self.removed_before(start).start..self.token_index(end)];
        let Some(attribute) = tokens.iter().position(|token| token.text == "__launch_bounds__") else {
            return Vec::new();
        };
        let mut parser = Parser { depth: self.depth, ..Parser::new(&tokens[attribute + 1..], Names::default()) };
        parser.group(0, Kind::LParen).and_then(|_| parser.arguments(0)).unwrap_or_default()
    }

    /// Declares them in the current scope. Also tells whether they end in C's `...`.
    pub(super) fn parameters(&mut self, open: usize) -> Result<(Vec<Param>, bool)> {
        let mut close = self.close(open);
        if close == open + 2 && self.text(open + 1) == "void" {
            return Ok((Vec::new(), false));
        }
        let variadic =
            self.kind(close - 1) == Kind::Ellipsis && matches!(self.kind(close - 2), Kind::Comma | Kind::LParen);
        close -= usize::from(variadic);
        Ok((self.separated(open + 1, close, Place::Type, Self::parameter)?, variadic))
    }

    pub(super) fn parameter(&mut self, at: usize, end: usize) -> Result<Param> {
        let specifiers = self.specifiers(at, end, &mut Site::new(Context::Parameter, &mut Vec::new()))?;
        let base = specifiers.ty.ok_or_else(|| self.error(at))?;
        let declarator = self.declarator(base, specifiers.end, end, Context::Parameter)?;
        let default = if declarator.end < end {
            Some(self.expression(self.expect(declarator.end, Kind::Assign)?, end)?)
        } else {
            None
        };
        let name = declarator.name.map_or_else(Symbol::default, |name| self.text(name.name));
        self.declare(name, Role::Value, Context::Parameter);
        Ok(Param { name, span: self.span(at, end), pack: declarator.pack, ty: declarator.into_type(), default })
    }

    /// As in `f(a, b) int a; char *b; {`.
    pub(super) fn has_old_style_parameters(&self, open: usize, end: usize) -> bool {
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

    fn old_style_parameters(&mut self, open: usize, end: usize) -> Result<(Vec<Param>, usize)> {
        let mut declared = Vec::new();
        let mut at = self.after(open);
        while self.kind(at) != Kind::LBrace {
            at =
                self.declaration(at, at, end, &mut Site::new(Context::Block, &mut declared), &mut Extras::default())?;
        }
        let parameter = |at: usize| {
            let name = self.text(at);
            let ty = declared.iter().find_map(|item| match item {
                Item::Variable(variable) if variable.name.simple() == Some(name) => Some(variable.ty.clone()),
                _ => None,
            });
            let ty = ty.unwrap_or_else(|| Words::default().ty());
            Param { name, span: self.span(at, at + 1), ty, default: None, pack: false }
        };
        Ok(((open + 1..self.close(open)).step_by(2).map(parameter).collect(), at))
    }

    /// The end of the body that starts with `{`, `:` or `try`.
    fn body_end(&mut self, start: usize, end: usize) -> Result<usize> {
        let mut at = self.optional(start, Kind::Try);
        if self.kind(at) == Kind::Colon {
            loop {
                at = self.seek(at, end, Place::Type, |kind| matches!(kind, Kind::LBrace | Kind::Semi));
                // A brace after a name initialises it.
                if self.kind(at) != Kind::LBrace || !matches!(self.kind(at - 1), Kind::Name | Kind::Greater) {
                    break;
                }
                at = self.after(at);
            }
        }
        at = self.group(at, Kind::LBrace)? + 1;
        while self.kind(start) == Kind::Try && self.kind(at) == Kind::Catch {
            at = self.group(self.after(at + 1), Kind::LBrace)? + 1;
        }
        Ok(at)
    }

    /// Inside another body it is parsed at once, and otherwise on demand.
    pub(super) fn body(&mut self, at: usize, end: usize) -> Result<Body> {
        let range = self.token_range(at, end);
        let Some(tokens) = self.body else { return Ok(Body::deferred(&self.tokens[range], self.names.surroundings())) };
        let earlier = self.opaque.len();
        let definition = self.nested(|p| p.definition(at, end))?;
        Ok(Body::ready(tokens.clone(), range, Parsed { definition, opaque: self.opaque[earlier..].to_vec() }))
    }

    pub(super) fn definition(&mut self, start: usize, end: usize) -> Result<Definition> {
        let mut at = self.optional(start, Kind::Try);
        let mut initializers = Vec::new();
        while matches!(self.kind(at), Kind::Colon | Kind::Comma) {
            // A left-out branch may have held the next initialiser.
            if self.kind(at + 1) == Kind::LBrace {
                at += 1;
                break;
            }
            let (name, open) = self.expect_path(at + 1, Place::Type)?;
            if !matches!(self.kind(open), Kind::LParen | Kind::LBrace) {
                return Err(self.error(open));
            }
            initializers.push(Initializer {
                name,
                span: self.span(at + 1, self.after(open)),
                args: self.arguments(open)?,
            });
            at = self.optional(self.after(open), Kind::Ellipsis);
        }
        let (block, stop) =
            if self.kind(start) == Kind::Try { self.try_statement(start, at)? } else { self.block_in_scope(at)? };
        self.expect_end(stop, end)?;
        Ok(Definition { initializers: tight(initializers), block })
    }
}

pub(super) fn uses_threads(body: &Body) -> bool {
    body.tokens().iter().any(|token| matches!(token.text.as_str(), "threadIdx" | "blockIdx" | "__syncthreads"))
}
