//! Functions, their parameters and their bodies.

use super::declaration::Head;
use super::lambda::by_reference;
use super::types::{Declarator, simple_path};
use super::{Lowering, Site, tight};
use crate::Body;
use crate::ast::{Definition, Expr, Function, FunctionTraits, Init, Initializer, Item, Param, TypeExpr};
use crate::body::Parsed;
use crate::code::{Context, Place, Words};
use crate::error::Result;
use crate::grammar::Field;
use crate::grammar::Syntax;
use crate::kind::{Kind, Marks};
use crate::names::{Names, Role};
use crate::piece::{Meaning, Node};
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

pub(super) fn uses_threads(body: &Body) -> bool {
    body.tokens().iter().any(|token| matches!(token.text.as_str(), "threadIdx" | "blockIdx" | "__syncthreads"))
}

impl Lowering<'_> {
    /// `node` is that of the declarator.
    pub(super) fn function(
        &mut self,
        head: Head,
        declarator: Declarator,
        node: Node,
        block: Option<Node>,
        site: &mut Site,
    ) -> Result<()> {
        let (Some(name), Some(list)) = (declarator.name, declarator.parameters) else {
            return Err(self.code.error(node.start()));
        };
        let &Meaning::Parameters(signature) = list.meaning() else { return Err(self.code.error(list.start())) };
        if site.context == Context::Block && block.is_none() {
            return Ok(());
        }
        let is_plain = self.kind(name.name) == Kind::Name && !self.code.is_special_member(name, site.context);
        if is_plain && !signature.of_macro {
            self.code.declare(self.code.text(name.name), Role::Function, site.context);
        }
        let keywords = head.keywords;
        let assigned = self.code.find(node.end(), node.next(), Kind::Assign).map(|equals| self.kind(equals + 1));
        let mut function = Function {
            name: self.path(name.start, name.end)?,
            name_span: self.code.span(name.start, name.end),
            templates: tight(std::mem::take(&mut site.templates)),
            result: if self.code.is_conversion(name.name) {
                self.whole_type(name.name + 1, name.end)?
            } else {
                declarator.ty
            },
            params: Vec::new(),
            variadic: false,
            traits: FunctionTraits {
                is_static: keywords.is_static,
                is_virtual: keywords.is_virtual || signature.is_virtual,
                is_const: signature.is_const,
                is_constexpr: keywords.is_constexpr,
                explicit: keywords.explicit,
                deleted: assigned == Some(Kind::Delete),
                defaulted: assigned == Some(Kind::Default),
                unknown_macro: keywords.unknown_macro,
                ..traits_from(head.marks)
            },
            launch_bounds: Vec::new(),
            body: None,
        };
        if head.marks.contains(Marks::LAUNCH_BOUNDS) {
            function.launch_bounds = self.launch_bounds(site.start, node.next()).unwrap_or_default();
        }
        self.scoped(|l| {
            if signature.old_style {
                function.params = l.old_style_parameters(list)?;
            } else if !signature.of_macro {
                (function.params, function.variadic) = l.parameters(list)?;
            }
            function.body = block.map(|block| l.body(block)).transpose()?;
            Ok(())
        })?;
        if keywords.unknown_macro && !function.traits.global && function.body.as_ref().is_some_and(uses_threads) {
            function.traits.device = true;
        }
        match (site.context, keywords.friend) {
            (Context::Block, _) => site.out.push(self.nested_function(head, function)?),
            (_, false) => site.out.push(Item::Function(Box::new(function))),
            (_, true) => site.extras.friends.extend(block.map(|_| Item::Function(Box::new(function)))),
        }
        Ok(())
    }

    /// GNU C's function within a function uses the variables around it, as `[&]` does.
    fn nested_function(&mut self, head: Head, mut function: Function) -> Result<Item> {
        let unnamed = Declarator::of(TypeExpr::Auto);
        let mut variable = self.variable(Head { keywords: Default::default(), ..head }, unnamed)?;
        variable.name = std::mem::replace(&mut function.name, simple_path("operator()".into()));
        variable.name_span = function.name_span;
        function.traits = FunctionTraits { is_const: true, is_static: false, ..function.traits };
        let span = function.body.as_ref().map_or(function.name_span, Body::span);
        variable.init = Init::Value(Expr { kind: by_reference(function), span });
        Ok(Item::Variable(Box::new(variable)))
    }

    fn launch_bounds(&self, start: usize, end: usize) -> Option<Vec<Expr>> {
        let tokens = &self.code.tokens[self.code.removed_before(start).start..self.code.token_index(end)];
        let attribute = tokens.iter().position(|token| token.text == "__launch_bounds__")?;
        let mut inner = Lowering { depth: self.depth, ..Lowering::new(&tokens[attribute + 1..], Names::default()) };
        let close = inner.code.group(0, Kind::LParen).ok()?;
        inner.parts(1, close, Place::Value, Lowering::whole_expression).ok()
    }

    /// Declares them in the current scope. Also tells whether they end in C's `...`.
    pub(super) fn parameters(&mut self, list: Node) -> Result<(Vec<Param>, bool)> {
        let variadic = self.kind(list.start()) == Kind::LParen && self.code.is_variadic(list.start());
        Ok((self.each(list, Self::parameter)?, variadic))
    }

    fn parameter(&mut self, node: Node) -> Result<Param> {
        let declarator = self.typed(node)?;
        let default = self.optional(node, Field::Default)?;
        let name = declarator.name.map_or_else(Symbol::default, |name| self.code.text(name.name));
        self.code.names.declare_local(name, Role::Value);
        Ok(Param { name, span: self.span(node), pack: declarator.pack, ty: declarator.into_type(), default })
    }

    /// The grammar of C++ has no `f(a, b) int a; char *b; {`, so each declaration is a piece of its own.
    fn old_style_parameters(&mut self, list: Node) -> Result<Vec<Param>> {
        let (open, close) = (list.start(), self.code.close(list.start()));
        let mut declared = Vec::new();
        let mut at = close + 1;
        while at < list.end() {
            at = self
                .nested(|l| l.declaration_piece(at, list.end(), &mut Site::new(Context::Block, at, &mut declared)))?;
        }
        let parameter = |at: usize| {
            let name = self.code.text(at);
            let ty = declared.iter().find_map(|item| match item {
                Item::Variable(variable) if variable.name.simple() == Some(name) => Some(variable.ty.clone()),
                _ => None,
            });
            let ty = ty.unwrap_or_else(|| Words::default().ty());
            Param { name, span: self.code.span(at, at + 1), ty, default: None, pack: false }
        };
        Ok((open + 1..close).step_by(2).map(parameter).collect())
    }

    /// Inside another body it is parsed at once, and otherwise on demand.
    pub(super) fn body(&mut self, block: Node) -> Result<Body> {
        let (start, end) = (block.start(), block.end());
        if self.body.is_some() {
            return self.body_of(start, end, |l| l.definition(start, end));
        }
        Ok(Body::deferred(&self.code.tokens[self.code.token_range(start, end)], self.code.names.surroundings()))
    }

    /// A body within another, whose tokens it shares.
    pub(super) fn body_of(
        &mut self,
        start: usize,
        end: usize,
        lower: impl FnOnce(&mut Self) -> Result<Definition>,
    ) -> Result<Body> {
        let tokens = self.body.ok_or_else(|| self.code.error(start))?;
        let earlier = self.opaque.len();
        let parsed = Parsed { definition: self.nested(lower)?, opaque: self.opaque[earlier..].to_vec() };
        Ok(Body::ready(tokens.clone(), self.code.token_range(start, end), parsed))
    }

    pub(super) fn definition(&mut self, start: usize, end: usize) -> Result<Definition> {
        let (colon, open) = (self.code.optional(start, Kind::Try), self.code.function_block(start, end)?);
        let mut initializers = Vec::new();
        if colon < open {
            let lower = |l: &mut Self, root: Node| {
                let listed = l.nth(root, 0)?.children().filter(|node| node.syntax() == Syntax::Initializer);
                listed.map(|node| l.initializer(node)).collect()
            };
            initializers = self.piece(colon, |s| s.initializers(colon, open), lower)?.0;
        }
        let block = if colon == start {
            self.block_in_scope(open)?
        } else {
            self.piece(start, |s| s.try_block(start, open), |l, root| l.lower_statement(l.nth(root, 0)?))?.0
        };
        Ok(Definition { initializers: tight(initializers), block })
    }

    fn initializer(&mut self, node: Node) -> Result<Initializer> {
        let name = self.nth(node, 0)?;
        let name = self.path(name.start(), name.end())?;
        Ok(Initializer { name, span: self.span(node), args: self.arguments(self.nth(node, 1)?)? })
    }
}
