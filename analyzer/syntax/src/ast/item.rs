//! Declarations.

use super::{Expr, Path, Stmt, TemplateArg, TypeExpr};
use crate::Body;
use cuda_lint_preprocess::{Span, Symbol};

/// A declaration of one name. `extern "C" { … }` is dissolved into its surroundings, a friend
/// function that is defined in a class follows that class, and other friends are dropped.
#[derive(Clone, Debug)]
pub enum Item {
    /// No name: an unnamed or inline namespace. `namespace a::b` nests.
    Namespace {
        name: Option<Symbol>,
        items: Vec<Item>,
    },
    NamespaceAlias {
        name: Symbol,
        target: Path,
    },
    UsingNamespace(Path),
    /// `using a::b;`
    Using(Path),
    Function(Box<Function>),
    /// Definitions only. One that is written inside another declaration comes just before it, and
    /// if it has no name it gets one that is unique in the project and starts with `$`.
    Record(Box<Record>),
    Enum(Box<Enum>),
    /// `typedef` and `using name = …`.
    Alias(Box<Alias>),
    Variable(Box<Variable>),
}

#[derive(Clone, Debug)]
pub struct TemplateParam {
    /// Empty if unnamed.
    pub name: Symbol,
    /// The type of a non-type parameter.
    pub value_type: Option<TypeExpr>,
    pub default: Option<TemplateArg>,
    pub pack: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Qualified for a definition outside its class; with arguments for a specialisation.
    pub name: Path,
    pub name_span: Span,
    /// One list for each `template <…>` in front, outermost first.
    pub templates: Vec<Vec<TemplateParam>>,
    /// The trailing type if there is one; `void` for constructors and destructors.
    pub result: TypeExpr,
    pub params: Vec<Param>,
    /// Ends in C's `...`.
    pub variadic: bool,
    pub traits: FunctionTraits,
    /// The arguments of `__launch_bounds__`.
    pub launch_bounds: Vec<Expr>,
    pub body: Option<Body>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionTraits {
    pub global: bool,
    pub device: bool,
    /// `__host__` is written.
    pub host: bool,
    pub is_static: bool,
    /// `virtual`, `override` or `final` is written.
    pub is_virtual: bool,
    pub is_const: bool,
    pub is_constexpr: bool,
    pub explicit: bool,
    pub deleted: bool,
    pub defaulted: bool,
    pub noreturn: bool,
    /// A macro that nothing defines stands among its qualifiers.
    pub unknown_macro: bool,
}

#[derive(Clone, Debug)]
pub struct Param {
    /// Empty if unnamed.
    pub name: Symbol,
    pub span: Span,
    pub ty: TypeExpr,
    pub default: Option<Expr>,
    pub pack: bool,
}

/// A parsed [`Body`].
#[derive(Clone, Debug)]
pub struct Definition {
    /// A constructor's `: base(…), member{…}`.
    pub initializers: Vec<Initializer>,
    /// A `Block`, or a `Try` for a function-try-block.
    pub block: Stmt,
}

#[derive(Clone, Debug)]
pub struct Initializer {
    pub name: Path,
    pub span: Span,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// With arguments for a specialisation.
    pub name: Path,
    pub name_span: Span,
    /// `Some` of an empty list for `template <>`.
    pub template: Option<Vec<TemplateParam>>,
    pub union: bool,
    pub bases: Vec<TypeExpr>,
    /// A member struct or union with no name is a `Record`, then a `Variable` with an empty name.
    pub members: Vec<Item>,
    /// The layout is not the plain one: an alignment or packing attribute, a bit-field, a virtual
    /// base, or a member that did not parse or was left out on a guess.
    pub irregular: bool,
    /// A member did not parse, so a constructor or the destructor may be missing from `members`.
    pub incomplete: bool,
}

impl Record {
    /// Those that it writes itself. Constraints allow several.
    pub fn destructors(&self) -> impl Iterator<Item = &Function> {
        self.members.iter().filter_map(|item| match item {
            Item::Function(it) if it.name.last().name.starts_with('~') && !it.traits.defaulted => Some(&**it),
            _ => None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: Symbol,
    pub scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub values: Vec<(Symbol, Option<Expr>)>,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Symbol,
    pub template: Option<Vec<TemplateParam>>,
    pub ty: TypeExpr,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// Qualified for the definition of a static member.
    pub name: Path,
    pub name_span: Span,
    pub template: Option<Vec<TemplateParam>>,
    pub ty: TypeExpr,
    pub init: Init,
    pub space: MemorySpace,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_constexpr: bool,
    /// `__attribute__((cleanup(f)))` hands its address to a function when it ends.
    pub has_cleanup: bool,
}

impl Variable {
    /// Whether it is `const` or `constexpr`, or an array of such.
    pub fn is_constant(&self) -> bool {
        let mut ty = &self.ty;
        while let TypeExpr::Array(element, _) = ty {
            ty = element;
        }
        self.is_constexpr || matches!(ty, TypeExpr::Const(_))
    }
}

#[derive(Clone, Debug)]
pub enum Init {
    None,
    /// `= value`; `T x{a}` and `T x = {a}` both hold a `List`.
    Value(Expr),
    /// `T x(a, b)`. In a function this wins over reading it as a prototype, where both could hold.
    Args(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemorySpace {
    Plain,
    Device,
    Constant,
    Shared,
    Managed,
}
