//! Declarators: the name in a declaration, and the pointers, arrays and parameter lists around it.

use super::path::{PathPlace, simple_path};
use super::specifiers::{Site, qualified};
use super::{Context, Parser, Place};
use crate::ast::{Expr, Path, TypeExpr};
use crate::error::{CHAIN, NESTING, Result};
use crate::grammar::{self, Form, Glyph, Goal};
use crate::kind::Kind;
use cuda_lint_preprocess::Symbol;

pub(super) struct Declarator {
    pub name: Option<PathPlace>,
    /// The result, if there is a signature.
    pub ty: TypeExpr,
    /// Present if it declares a function.
    pub signature: Option<Signature>,
    pub pack: bool,
    pub end: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Signature {
    /// The `(` of the parameters.
    pub open: usize,
    pub is_const: bool,
    pub is_virtual: bool,
}

/// What a glyph of the shape stands for.
enum Layer {
    None,
    Pointer { is_const: bool, is_volatile: bool },
    MemberPointer,
    Reference,
    RvalueReference,
    Array(Option<Box<Expr>>),
    Function(Signature, Option<TypeExpr>),
}

#[derive(Default)]
struct Shape {
    glyphs: Vec<Glyph>,
    layers: Vec<Layer>,
    open_groups: usize,
    name: Option<PathPlace>,
    pack: bool,
}

impl Shape {
    fn push(&mut self, glyph: Glyph, layer: Layer) {
        self.glyphs.push(glyph);
        self.layers.push(layer);
    }
}

impl Declarator {
    /// The declared type, where a function is a type like any other.
    pub fn into_type(self) -> TypeExpr {
        if self.signature.is_some() { TypeExpr::Function(Box::new(self.ty)) } else { self.ty }
    }
}

impl Parser<'_> {
    /// A type that fills the range.
    pub(super) fn whole_type(&mut self, at: usize, end: usize) -> Result<TypeExpr> {
        let (ty, stop) = self.type_id(at, end)?;
        self.expect_end(stop, end).map(|()| ty)
    }

    /// The longest type that starts here, and the place after it.
    pub(super) fn type_id(&mut self, at: usize, end: usize) -> Result<(TypeExpr, usize)> {
        let specifiers = self.specifiers(at, end, &mut Site::new(Context::TypeId, &mut Vec::new()))?;
        let base = specifiers.ty.ok_or_else(|| self.error(at))?;
        let declarator = self.declarator(base, specifiers.end, end, Context::TypeId)?;
        let end = declarator.end;
        Ok((declarator.into_type(), end))
    }

    /// An empty name if it has none.
    pub(super) fn declared_name(&mut self, name: Option<PathPlace>) -> Result<Path> {
        match name {
            Some(name) if name.is_simple() => Ok(simple_path(self.text(name.start))),
            Some(name) => self.path(name),
            None => Ok(simple_path(Symbol::default())),
        }
    }

    pub(super) fn declarator(&mut self, base: TypeExpr, at: usize, end: usize, context: Context) -> Result<Declarator> {
        if at >= end {
            return Ok(Declarator { name: None, ty: base, signature: None, pack: false, end: at });
        }
        self.nested(|p| {
            let mut shape = Shape::default();
            let suffix = p.declarator_prefix(at, end, context, &mut shape)?;
            let mut stop = p.declarator_suffix(suffix, end, context, &mut shape)?;
            if shape.name.is_some() {
                stop = p.skip_trailing_macros(stop, end);
            }
            let mut declarator =
                Declarator { name: shape.name, ty: base, signature: None, pack: shape.pack, end: stop };
            if matches!(shape.glyphs[..], [] | [Glyph::Name]) {
                return Ok(declarator);
            }
            CHAIN.check(shape.glyphs.len())?;
            let tree = grammar::parse(Goal::Declarator, &shape.glyphs).ok_or_else(|| p.error(at))?;
            p.grow(tree.height)?;
            // The outermost node is the nearest to the base type.
            for node in tree.nodes.iter().rev().filter(|node| node.form != Form::Leaf) {
                let glyph = if node.form == Form::Prefix { node.first } else { node.last };
                declarator = apply(declarator, std::mem::replace(&mut shape.layers[glyph as usize], Layer::None));
            }
            Ok(declarator)
        })
    }

    /// Reads up to and including the name.
    fn declarator_prefix(&mut self, mut at: usize, end: usize, context: Context, shape: &mut Shape) -> Result<usize> {
        let named = context != Context::TypeId;
        while at < end {
            match self.kind(at) {
                Kind::Star => shape.push(Glyph::Prefix, Layer::Pointer { is_const: false, is_volatile: false }),
                Kind::Amp => shape.push(Glyph::Prefix, Layer::Reference),
                Kind::AndAnd => shape.push(Glyph::Prefix, Layer::RvalueReference),
                kind @ (Kind::Const | Kind::Volatile) => {
                    if let Some(Layer::Pointer { is_const, is_volatile }) = shape.layers.last_mut() {
                        *if kind == Kind::Const { is_const } else { is_volatile } = true;
                    }
                }
                Kind::Inline | Kind::Specifier => {}
                Kind::Ellipsis if named => shape.pack = true,
                Kind::LParen if self.opens_pointer_declarator(at) || named && context != Context::Parameter => {
                    shape.open_groups += 1;
                    NESTING.check(shape.open_groups)?;
                    shape.push(Glyph::LParen, Layer::None);
                }
                // In C it is a name like any other.
                Kind::This if named => {
                    shape.name = Some(PathPlace { start: at, name: at, qualifier: None, end: at + 1 });
                    shape.push(Glyph::Name, Layer::None);
                    return Ok(at + 1);
                }
                _ => {
                    let Some(path) = self.scan_path(at, Place::Type) else { break };
                    let next = self.kind(path.end);
                    let before_name = next.starts_path() && (self.is_macro_like(at) || !self.is_macro_like(path.end));
                    if next == Kind::Scope && self.kind(path.end + 1) == Kind::Star {
                        shape.push(Glyph::Prefix, Layer::MemberPointer);
                        at = path.end + 1;
                    } else if path.is_simple()
                        && (next.is_pointer_operator()
                            || if named { next.is_cv() || before_name } else { self.has_name_part(at, &["restrict"]) })
                    {
                        // A macro for `restrict` or a calling convention.
                    } else if named {
                        return Ok(self.declarator_name(path, shape));
                    } else {
                        break;
                    }
                }
            }
            at += 1;
        }
        Ok(at)
    }

    fn declarator_name(&self, path: PathPlace, shape: &mut Shape) -> usize {
        let mut at = path.end;
        // `(name)` could also be read as a list of parameters.
        while shape.glyphs.last() == Some(&Glyph::LParen) && self.kind(at) == Kind::RParen {
            shape.glyphs.pop();
            shape.layers.pop();
            shape.open_groups -= 1;
            at += 1;
        }
        shape.name = Some(path);
        shape.push(Glyph::Name, Layer::None);
        // No function returns a function, so in `NAME(x)(int n)` a macro makes the name.
        if self.kind(at) == Kind::LParen && self.kind(self.after(at)) == Kind::LParen { self.after(at) } else { at }
    }

    fn declarator_suffix(&mut self, mut at: usize, end: usize, context: Context, shape: &mut Shape) -> Result<usize> {
        while at < end {
            match self.kind(at) {
                Kind::LBracket => {
                    let close = self.close(at);
                    let qualifier = |kind: Kind| kind.is_cv() || kind == Kind::Static;
                    let size = (at + 1..close).find(|&at| !qualifier(self.kind(at)) && !self.is_word(at, "restrict"));
                    let size = size.map(|size| self.expression(size, close).map(Box::new)).transpose()?;
                    shape.push(Glyph::Extent, Layer::Array(size));
                    at = close + 1;
                }
                Kind::LParen => {
                    let follows_name = shape.open_groups == 0 && shape.glyphs.last() == Some(&Glyph::Name);
                    if follows_name && self.holds_arguments(at, context) {
                        break;
                    }
                    let (signature, result);
                    (signature, result, at) = self.signature(at, end)?;
                    shape.push(Glyph::Parameters, Layer::Function(signature, result));
                }
                Kind::RParen if shape.open_groups > 0 => {
                    shape.open_groups -= 1;
                    shape.push(Glyph::RParen, Layer::None);
                    at += 1;
                }
                _ => break,
            }
        }
        Ok(at)
    }

    /// Reads what follows a list of parameters. Also gives the trailing result type and the place after it all.
    fn signature(&mut self, open: usize, end: usize) -> Result<(Signature, Option<TypeExpr>, usize)> {
        let mut signature = Signature { open, ..Signature::default() };
        let mut result = None;
        let mut at = self.after(open);
        while at < end {
            at = match self.kind(at) {
                Kind::Const => {
                    signature.is_const = true;
                    at + 1
                }
                Kind::Volatile | Kind::Amp | Kind::AndAnd => at + 1,
                Kind::Noexcept | Kind::Throw => self.optional(at + 1, Kind::LParen),
                Kind::Arrow => {
                    let (ty, after) = self.type_id(at + 1, end)?;
                    result = Some(ty);
                    after
                }
                Kind::Name if self.is_word(at, "override") || self.is_word(at, "final") => {
                    signature.is_virtual = true;
                    at + 1
                }
                Kind::Name if self.is_word(at, "requires") => self.skip_requires(at),
                _ => match self.skip_trailing_macros(at, end) {
                    after if after > at => after,
                    _ => break,
                },
            };
        }
        Ok((signature, result, at))
    }
}

fn apply(declarator: Declarator, layer: Layer) -> Declarator {
    let (name, pack, end) = (declarator.name, declarator.pack, declarator.end);
    let inner = declarator.into_type();
    let (ty, signature) = match layer {
        Layer::None => (inner, None),
        Layer::Pointer { is_const, is_volatile } => {
            (qualified(TypeExpr::Pointer(Box::new(inner)), is_const, is_volatile), None)
        }
        Layer::MemberPointer => (TypeExpr::Unknown, None),
        Layer::Reference => (TypeExpr::Reference(Box::new(inner)), None),
        Layer::RvalueReference => (TypeExpr::RvalueReference(Box::new(inner)), None),
        Layer::Array(size) => (TypeExpr::Array(Box::new(inner), size), None),
        Layer::Function(signature, result) => (result.unwrap_or(inner), Some(signature)),
    };
    Declarator { name, ty, signature, pack, end }
}
