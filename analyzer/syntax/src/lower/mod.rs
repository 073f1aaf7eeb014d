//! Turns the grammar's trees into ours, one piece at a time and in the order written, so that each piece is spelt
//! with the names in scope.

mod control;
mod declaration;
mod expression;
mod function;
mod items;
mod lambda;
mod operand;
mod record;
mod statement;
mod types;

use crate::ast::{Item, TemplateParam};
use crate::body::Parsed;
use crate::code::{Code, Context};
use crate::error::{CHAIN, FUNCTION_SIZE, NESTING, Result};
use crate::grammar::Field;
use crate::kind::Kind;
use crate::names::{Names, Surroundings};
use crate::piece::Node;
use crate::spell::Speller;
use crate::{Declaration, Outline};
use cuda_lint_preprocess::{Span, Token};
use std::ops::Range;
use std::sync::Arc;

pub fn file(tokens: &[Token]) -> Outline {
    let mut lowering = Lowering::new(tokens, Names::default());
    let mut items = Vec::new();
    lowering.items(0, lowering.code.last(), Context::Namespace, &mut items);
    lowering.code.names.finish();
    Outline { items: tight(items), unparsed: lowering.code.unparsed }
}

pub fn declarations(tokens: &[Token]) -> Vec<Declaration> {
    let mut lowering = Lowering { declarations: Some(Vec::new()), ..Lowering::new(tokens, Names::default()) };
    lowering.items(0, lowering.code.last(), Context::Namespace, &mut Vec::new());
    lowering.code.names.finish();
    lowering.declarations.unwrap_or_default()
}

pub fn body(tokens: &Arc<[Token]>, surroundings: &Surroundings) -> Result<Parsed> {
    FUNCTION_SIZE.check(tokens.len())?;
    let mut lowering = Lowering { body: Some(tokens), ..Lowering::new(tokens, Names::within(surroundings)) };
    let definition = lowering.definition(0, lowering.code.last())?;
    Ok(Parsed { definition, opaque: lowering.opaque })
}

struct Lowering<'a> {
    code: Code<'a>,
    /// The same tokens, if they are a function's body.
    body: Option<&'a Arc<[Token]>>,
    depth: usize,
    /// The heights of the pieces that are being lowered, added up.
    height: usize,
    /// How many declarations did not parse.
    failures: usize,
    /// The tokens of the statements that did not parse.
    opaque: Vec<Range<usize>>,
    /// If extents are wanted, those so far in the innermost scope or class.
    declarations: Option<Vec<Declaration>>,
}

/// A declaration that is being lowered.
struct Site<'s> {
    context: Context,
    /// Before any `template`.
    start: usize,
    templates: Vec<Vec<TemplateParam>>,
    /// Takes what it declares.
    out: &'s mut Vec<Item>,
    extras: Extras,
}

/// What members tell of their class, besides its items.
#[derive(Default)]
struct Extras {
    friends: Vec<Item>,
    irregular: bool,
    incomplete: bool,
}

impl<'s> Site<'s> {
    fn new(context: Context, start: usize, out: &'s mut Vec<Item>) -> Self {
        Self { context, start, templates: Vec::new(), out, extras: Extras::default() }
    }
}

impl<'a> Lowering<'a> {
    fn new(tokens: &'a [Token], names: Names) -> Self {
        Self {
            code: Code::new(tokens, names),
            body: None,
            depth: 0,
            height: 0,
            failures: 0,
            opaque: Vec::new(),
            declarations: None,
        }
    }

    /// Spells, parses and lowers the piece that starts here. `lower` gets the block that holds it.
    fn piece<T>(
        &mut self,
        at: usize,
        spell: impl FnOnce(&mut Speller) -> Result<usize>,
        lower: impl FnOnce(&mut Self, Node) -> Result<T>,
    ) -> Result<(T, usize)> {
        let mut speller = Speller::new(&mut self.code, at, self.depth);
        let after = spell(&mut speller)?;
        let piece = speller.parse(after)?;
        CHAIN.check(self.height + piece.tree.height)?;
        self.height += piece.tree.height;
        let lowered = lower(self, piece.root());
        self.height -= piece.tree.height;
        Ok((lowered?, after))
    }

    /// Runs `lower` one level deeper. All recursion between pieces goes through here.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        NESTING.check(self.depth + 1)?;
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.code.names.enter();
        let result = lower(self);
        self.code.names.leave(outer);
        result
    }

    fn kind(&self, at: usize) -> Kind {
        self.code.kind(at)
    }

    fn span(&self, node: Node) -> Span {
        self.code.span(node.start(), node.end())
    }

    /// The child that the node must have.
    fn field<'p>(&self, node: Node<'p>, field: Field) -> Result<Node<'p>> {
        node.field(field).ok_or_else(|| self.code.error(node.start()))
    }

    fn nth<'p>(&self, node: Node<'p>, index: usize) -> Result<Node<'p>> {
        node.children().nth(index).ok_or_else(|| self.code.error(node.start()))
    }

    fn each<T>(&mut self, list: Node, mut lower: impl FnMut(&mut Self, Node) -> Result<T>) -> Result<Vec<T>> {
        let mut lowered = Vec::with_capacity(list.children().count());
        for node in list.children() {
            lowered.push(lower(self, node)?);
        }
        Ok(lowered)
    }
}

/// Every outline of a project is alive at once, so spare capacity adds up.
fn tight<T>(mut list: Vec<T>) -> Vec<T> {
    list.shrink_to_fit();
    list
}
