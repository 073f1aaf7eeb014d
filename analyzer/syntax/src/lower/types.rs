//! Types, declarators, names and template arguments.

use super::{Lowering, Site, tight};
use crate::ast::{Builtin, Path, Segment, TemplateArg, TemplateParam, TypeExpr};
use crate::code::{Base, Context, PathPlace, Place, Specifiers};
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::Kind;
use crate::names::Role;
use crate::piece::{Meaning, Node};
use cuda_lint_preprocess::Symbol;

pub(super) struct Declarator<'p> {
    pub name: Option<PathPlace>,
    /// The result, if there are parameters.
    pub ty: TypeExpr,
    /// Present if it declares a function.
    pub parameters: Option<Node<'p>>,
    /// The names of `auto [a, b]`.
    pub bindings: Option<Node<'p>>,
    pub pack: bool,
    /// Where the name stands, or would.
    pub place: usize,
}

impl Declarator<'_> {
    pub fn of(ty: TypeExpr) -> Self {
        Self { name: None, ty, parameters: None, bindings: None, pack: false, place: 0 }
    }

    /// The declared type, where a function is a type like any other.
    pub fn into_type(self) -> TypeExpr {
        if self.parameters.is_some() { TypeExpr::Function(Box::new(self.ty)) } else { self.ty }
    }
}

pub(super) fn simple_path(name: Symbol) -> Path {
    Path { global: false, segments: vec![Segment { name, args: None }] }
}

fn qualified(mut ty: TypeExpr, is_const: bool, is_volatile: bool) -> TypeExpr {
    if is_volatile {
        ty = TypeExpr::Volatile(Box::new(ty));
    }
    if is_const { TypeExpr::Const(Box::new(ty)) } else { ty }
}

impl Lowering<'_> {
    /// A type that fills the range.
    pub(super) fn whole_type(&mut self, at: usize, end: usize) -> Result<TypeExpr> {
        self.nested(|l| {
            let specifiers = l.code.specifiers(at, end, Context::TypeId)?;
            if specifiers.end == end && !matches!(specifiers.base, Base::Defined(_) | Base::Missing) {
                return l.plain_type(&specifiers);
            }
            let lower = |l: &mut Self, root: Node| l.type_id(l.field(l.nth(root, 0)?, Field::Type)?);
            Ok(l.piece(at, |s| s.lone_type(specifiers, end), lower)?.0)
        })
    }

    pub(super) fn type_id(&mut self, node: Node) -> Result<TypeExpr> {
        Ok(self.typed(node)?.into_type())
    }

    /// A node with a type and at most one declarator. A class that it defines is dropped.
    pub(super) fn typed<'p>(&mut self, node: Node<'p>) -> Result<Declarator<'p>> {
        self.typed_at(node, &mut Site::new(Context::TypeId, node.start(), &mut Vec::new()))
    }

    pub(super) fn typed_at<'p>(&mut self, node: Node<'p>, site: &mut Site) -> Result<Declarator<'p>> {
        let base = self.base_type(self.field(node, Field::Type)?, site)?;
        self.declarator(base, node.field(Field::Declarator))
    }

    pub(super) fn specifiers<'p>(&self, ty: Node<'p>) -> Result<&'p Specifiers> {
        if let Meaning::Type(specifiers) = ty.meaning() { Ok(specifiers) } else { Err(self.code.error(ty.start())) }
    }

    pub(super) fn base_type(&mut self, node: Node, site: &mut Site) -> Result<TypeExpr> {
        let specifiers = self.specifiers(node)?;
        let Base::Defined(tag) = specifiers.base else { return self.plain_type(specifiers) };
        let ty = if self.kind(tag.key) == Kind::Enum {
            self.enumeration(node, tag, site)?
        } else {
            self.record(node, tag, site)?
        };
        Ok(qualified(ty, specifiers.keywords.is_const, specifiers.keywords.is_volatile))
    }

    /// A type that defines nothing.
    pub(super) fn plain_type(&mut self, specifiers: &Specifiers) -> Result<TypeExpr> {
        let ty = match specifiers.base {
            Base::Missing => TypeExpr::Builtin(Builtin::Void),
            Base::Named(path) | Base::Elaborated(path) => TypeExpr::Named(self.path(path.start, path.end)?),
            Base::Words(words) => words.ty(),
            Base::Auto => TypeExpr::Auto,
            Base::Decltype(open) => {
                let close = self.code.close(open);
                if self.code.is_certain_type(open + 1, close) {
                    self.whole_type(open + 1, close)?
                } else {
                    TypeExpr::Decltype(Box::new(self.whole_expression(open + 1, close)?))
                }
            }
            Base::Defined(_) | Base::Unknown => TypeExpr::Unknown,
        };
        Ok(qualified(ty, specifiers.keywords.is_const, specifiers.keywords.is_volatile))
    }

    /// The outermost node is the nearest to the base type.
    pub(super) fn declarator<'p>(&mut self, base: TypeExpr, mut next: Option<Node<'p>>) -> Result<Declarator<'p>> {
        let mut declarator = Declarator::of(base);
        while let Some(node) = next {
            let syntax = node.syntax();
            next = match syntax {
                Syntax::Grouped | Syntax::Reference => node.children().next(),
                _ => node.field(Field::Declarator),
            };
            match (syntax, node.meaning()) {
                (Syntax::Grouped, _) => {}
                (Syntax::Word, &Meaning::Declared { name, pack }) => {
                    (declarator.name, declarator.pack, declarator.place) = (name, pack, node.start());
                }
                (Syntax::Bindings, _) => (declarator.bindings, declarator.place) = (Some(node), node.start()),
                _ => {
                    let ty = self.derived(node, declarator.into_type())?;
                    declarator = Declarator { parameters: node.field(Field::Parameters), ..Declarator::of(ty) };
                }
            }
        }
        Ok(declarator)
    }

    /// What one node of a declarator makes of a type. For a function that is its result.
    fn derived(&mut self, node: Node, inner: TypeExpr) -> Result<TypeExpr> {
        let has = |kind| node.children().any(|it| it.syntax() == Syntax::Qualifier && self.kind(it.start()) == kind);
        Ok(match (node.syntax(), self.kind(node.start())) {
            (Syntax::Pointer, Kind::Star) => {
                qualified(TypeExpr::Pointer(Box::new(inner)), has(Kind::Const), has(Kind::Volatile))
            }
            // A pointer to a member.
            (Syntax::Pointer, _) => TypeExpr::Unknown,
            (Syntax::Reference, Kind::Amp) => TypeExpr::Reference(Box::new(inner)),
            (Syntax::Reference, _) => TypeExpr::RvalueReference(Box::new(inner)),
            (Syntax::Array, _) => TypeExpr::Array(Box::new(inner), self.optional(node, Field::Size)?.map(Box::new)),
            (Syntax::Function, _) => node.child(Syntax::TypeDescriptor).map_or(Ok(inner), |ty| self.type_id(ty))?,
            _ => return Err(self.code.error(node.start())),
        })
    }

    /// An empty name if it has none.
    pub(super) fn declared_name(&mut self, name: Option<PathPlace>) -> Result<Path> {
        name.map_or_else(|| Ok(simple_path(Symbol::default())), |name| self.path(name.start, name.end))
    }

    pub(super) fn path(&mut self, start: usize, end: usize) -> Result<Path> {
        if end == start + 1 {
            return Ok(simple_path(self.code.text(start)));
        }
        let mut segments = Vec::with_capacity(2);
        let mut at = start;
        while at < end {
            at = self.code.optional(self.code.optional(at, Kind::Scope), Kind::Template);
            let mut stop = self.code.name_end(at).ok_or_else(|| self.code.error(at))?;
            let name = if stop == at + 1 || self.code.is_conversion(at) {
                self.code.text(at)
            } else {
                let tokens = &self.code.tokens[self.code.token_range(at, stop)];
                tokens.iter().map(|token| token.text.as_str()).collect::<String>().into()
            };
            let mut args = None;
            if stop < end && self.kind(stop) == Kind::Less {
                let close = self.code.close(stop);
                args = Some(self.parts(stop + 1, close, Place::Type, Self::template_argument)?);
                stop = close + 1;
            }
            segments.push(Segment { name, args });
            at = stop;
        }
        Ok(Path { global: self.kind(start) == Kind::Scope, segments: tight(segments) })
    }

    /// Lowers each part between commas as a piece of its own. The last may be empty.
    pub(super) fn parts<T>(
        &mut self,
        mut at: usize,
        end: usize,
        place: Place,
        mut part: impl FnMut(&mut Self, usize, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut parts = Vec::new();
        while at < end {
            let comma = self.code.seek(at, end, place, |kind| kind == Kind::Comma);
            parts.push(part(self, at, comma)?);
            at = comma + 1;
        }
        Ok(tight(parts))
    }

    fn template_argument(&mut self, at: usize, end: usize) -> Result<TemplateArg> {
        let expands = end > at + 1 && self.kind(end - 1) == Kind::Ellipsis;
        let end = end - usize::from(expands);
        let argument = if self.code.as_type(at, end, Place::Type).is_some() {
            TemplateArg::Type(self.whole_type(at, end)?)
        } else {
            TemplateArg::Expr(self.whole_expression(at, end)?)
        };
        Ok(if expands { TemplateArg::Expansion(Box::new(argument)) } else { argument })
    }

    /// Declares its name in the current scope.
    pub(super) fn template_parameter(&mut self, node: Node) -> Result<TemplateParam> {
        let (declarator, is_type) = match node.syntax() {
            Syntax::TemplateParameter => return self.template_parameter(self.nth(node, 1)?),
            Syntax::TypeParameter => (self.declarator(TypeExpr::Unknown, node.children().next())?, true),
            _ => (self.typed(node)?, false),
        };
        let name = declarator.name.map_or_else(Symbol::default, |name| self.code.text(name.name));
        self.code.names.declare_local(name, if is_type { Role::Type } else { Role::Value });
        let default = node.field(Field::Default).map(|it| self.template_argument(it.start(), it.end())).transpose()?;
        Ok(TemplateParam {
            name,
            pack: declarator.pack,
            value_type: (!is_type).then(|| declarator.into_type()),
            default,
        })
    }
}
