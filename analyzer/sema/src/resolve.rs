//! From types and template arguments as written to what they mean.

use crate::constness::Written;
use crate::entity::{Arg, Entity, Global};
use crate::scope::{Bindings, Scope, ScopeKind};
use crate::types::{Type, TypeKind};
use crate::unit::{Unit, address};
use cuda_lint_preprocess::Symbol;
use cuda_lint_syntax::ast::*;
use std::rc::Rc;

impl<'p> Unit<'p> {
    /// `auto` is unknown here; see [`Unit::deduce_auto`].
    pub fn resolve_type(&self, ty: &'p TypeExpr, scope: Scope) -> Type {
        let inner = |inner: &'p TypeExpr| self.resolve_type(inner, scope);
        match ty {
            TypeExpr::Builtin(Builtin::Void) => Type::VOID,
            TypeExpr::Builtin(Builtin::Bool) => Type::BOOL,
            TypeExpr::Builtin(Builtin::Int { bytes, signed }) => {
                self.intern(TypeKind::Int { bytes: *bytes, signed: *signed })
            }
            TypeExpr::Builtin(Builtin::Float { bytes }) => self.intern(TypeKind::Float { bytes: *bytes }),
            TypeExpr::Auto | TypeExpr::Unknown => Type::UNKNOWN,
            TypeExpr::Function(_) => Type::FUNCTION,
            TypeExpr::Const(ty) | TypeExpr::Volatile(ty) => inner(ty),
            TypeExpr::Pointer(ty) => self.pointer_to(self.without_reference(inner(ty))),
            TypeExpr::Reference(ty) => self.intern(TypeKind::Reference(self.without_reference(inner(ty)))),
            TypeExpr::RvalueReference(ty) => match inner(ty) {
                ty if self.referent(ty).is_some() => ty,
                ty => self.intern(TypeKind::RvalueReference(ty)),
            },
            TypeExpr::Array(ty, count) => {
                let count = count.as_ref().and_then(|count| u64::try_from(self.constant(count, scope)?).ok());
                self.intern(TypeKind::Array(inner(ty), count))
            }
            TypeExpr::Decltype(expr) => {
                self.resolved.get_or_recursive((address(ty), scope), || Type::UNKNOWN, || self.static_type(expr, scope))
            }
            TypeExpr::Named(path) => match self.lookup(path, scope) {
                Entity::Type(ty) | Entity::Enum(ty, ..) => ty,
                Entity::Template(_) | Entity::Pack(_) => Type::UNKNOWN,
                // `Tree tree` and `struct stat stat` name a type that the variable hides.
                Entity::Local(.., declared) => self.resolve_type(ty, self.scope(declared).parent.unwrap_or(scope)),
                Entity::Field(record, _) => match self.scope(self.record(record).scope).parent {
                    Some(outer) if outer != scope && path.segments.len() == 1 => self.resolve_type(ty, outer),
                    _ => Type::UNKNOWN,
                },
                _ if path.segments.iter().all(|segment| segment.args.is_none()) && self.is_outside(path, scope) => {
                    self.intern(TypeKind::Opaque(path.last().name))
                }
                _ => Type::UNKNOWN,
            },
        }
    }

    /// Whether a name that was not found means one thing everywhere, unlike `T::value_type`.
    fn is_outside(&self, path: &'p Path, scope: Scope) -> bool {
        path.segments.len() == 1
            || matches!(self.lookup_name(path.segments[0].name, scope), Entity::Unknown | Entity::Namespace(_))
    }

    /// The type of a variable that is declared with `auto` somewhere in its type.
    pub fn deduce_auto(&self, declared: &TypeExpr, value: Type) -> Option<Type> {
        match declared {
            TypeExpr::Auto => Some(self.decay(value)),
            TypeExpr::Const(inner) | TypeExpr::Volatile(inner) => self.deduce_auto(inner, value),
            TypeExpr::Pointer(inner) => self.deduce_auto(inner, value).map(|ty| match self.is_pointer(ty) {
                true => ty,
                false => self.pointer_to(Type::UNKNOWN),
            }),
            TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => {
                self.deduce_auto(inner, value).map(|_| self.intern(TypeKind::Reference(self.without_reference(value))))
            }
            _ => None,
        }
    }

    /// A variable's type, with an array's length taken from its initialiser where none is written.
    pub fn variable_type(&self, variable: &'p Variable, scope: Scope) -> Type {
        let ty = self.resolve_type(&variable.ty, scope);
        let Init::Value(value) = &variable.init else { return ty };
        match (self.kind(ty), &value.kind) {
            (TypeKind::Array(element, None), ExprKind::List(items))
                if matches!(variable.ty.unqualified(), TypeExpr::Array(_, None))
                    && !items.iter().any(|item| matches!(item.kind, ExprKind::Expansion(_)))
                    && (!matches!(
                        self.kind(element),
                        TypeKind::Record(_) | TypeKind::Array(..) | TypeKind::Opaque(_)
                    ) || items.iter().all(|item| matches!(item.kind, ExprKind::List(_)))) =>
            {
                self.intern(TypeKind::Array(element, Some(items.len() as u64)))
            }
            _ if self.deduce_auto(&variable.ty, Type::UNKNOWN).is_some() => {
                let value = self.bounded(|| self.static_type(value, scope)).unwrap_or(Type::UNKNOWN);
                self.deduce_auto(&variable.ty, value).unwrap_or(ty)
            }
            _ => ty,
        }
    }

    /// The type of a simple expression, without running anything.
    pub fn static_type(&self, expr: &'p Expr, scope: Scope) -> Type {
        let of = |inner: &'p Expr| self.static_type(inner, scope);
        let ty = match &expr.kind {
            ExprKind::Int { bytes, signed, .. } => self.intern(TypeKind::Int { bytes: *bytes, signed: *signed }),
            ExprKind::Float { bytes, .. } => self.intern(TypeKind::Float { bytes: *bytes }),
            ExprKind::Bool(_) => Type::BOOL,
            ExprKind::Cast(ty, _) | ExprKind::Construct(ty, _) => self.resolve_type(ty, scope),
            ExprKind::SizeofExpr(_) | ExprKind::SizeofType(_) => Type::SIZE,
            ExprKind::Unary(UnaryOp::Deref, base) | ExprKind::Index(base, _) => {
                self.element(of(base)).unwrap_or(Type::UNKNOWN)
            }
            ExprKind::Unary(UnaryOp::AddressOf, inner) => match &inner.kind {
                // As in `decltype(&cudaFree)`.
                ExprKind::Name(path) if matches!(self.lookup(path, scope), Entity::Unknown | Entity::Functions(..)) => {
                    Type::FUNCTION
                }
                _ => self.pointer_to(of(inner)),
            },
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div, a, b) => {
                self.common_type(of(a), of(b))
            }
            ExprKind::Member { base, arrow, name, .. } => {
                let base = if *arrow { self.element(of(base)) } else { Some(of(base)) };
                let field = base.and_then(|base| self.field(self.as_record(base)?, name.name));
                field.map_or(Type::UNKNOWN, |field| field.ty)
            }
            ExprKind::Name(path) => match self.lookup(path, scope) {
                Entity::Type(ty) | Entity::Enum(ty, ..) | Entity::Constant(_, ty) => ty,
                Entity::Global(Global { variable, scope }) => self.variable_type(variable, scope),
                Entity::Field(record, name) => self.field(record, name).map_or(Type::UNKNOWN, |field| field.ty),
                Entity::Local(.., declared) if let Some(ty) = self.local_types.borrow().get(&declared) => *ty,
                Entity::Local(_, Some(variable), declared) => self.variable_type(variable, declared),
                Entity::Local(_, None, declared) => match self.scope(declared).kind {
                    ScopeKind::Local { ty: Some(ty), .. } => self.parameter_type(ty, declared),
                    _ => Type::UNKNOWN,
                },
                _ => Type::UNKNOWN,
            },
            _ => Type::UNKNOWN,
        };
        self.without_reference(ty)
    }

    pub fn template_args(&self, args: &'p [TemplateArg], scope: Scope) -> Rc<[Arg<'p>]> {
        let mut resolved = Vec::with_capacity(args.len());
        for arg in args {
            match self.template_arg(arg, scope) {
                // As in `forward<Args>(args)...`, it stands for one of its elements at a time.
                Arg::Pack(pack) if pack.len() != 1 && !matches!(arg, TemplateArg::Expansion(_)) => {
                    resolved.push(Arg::Unknown)
                }
                Arg::Pack(pack) => resolved.extend(pack.iter().cloned()),
                arg => resolved.push(arg),
            }
        }
        resolved.into()
    }

    pub(crate) fn template_arg(&self, arg: &'p TemplateArg, scope: Scope) -> Arg<'p> {
        let named = |path: &'p Path| match self.lookup(path, scope) {
            Entity::Template(template) => Some(Arg::Template(template)),
            Entity::Symbolic(name) => Some(Arg::Symbolic(name)),
            Entity::Pack(pack) => Some(Arg::Pack(pack)),
            Entity::Type(ty) | Entity::Enum(ty, ..) => Some(Arg::Type(ty)),
            // Instances for different functions have different statics.
            Entity::Functions(..) => Some(Arg::Symbolic(path.last().name)),
            Entity::Unknown => None,
            value => Some(self.constant_entity(&value).map_or(Arg::Unknown, Arg::Value)),
        };
        match arg {
            TemplateArg::Expansion(inner) => match self.template_arg(inner, scope) {
                pack @ Arg::Pack(_) => pack,
                _ => Arg::Unknown,
            },
            TemplateArg::Type(TypeExpr::Named(path)) if let Some(arg) = named(path) => arg,
            TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) if let Some(arg) = named(path) => arg,
            TemplateArg::Type(ty) => match self.resolve_type(ty, scope) {
                Type::UNKNOWN => Arg::Unknown,
                ty => Arg::Type(ty),
            },
            TemplateArg::Expr(expr) => self.constant(expr, scope).map_or(Arg::Unknown, Arg::Value),
        }
    }

    pub(crate) fn apply_arguments(&self, entity: Entity<'p>, segment: &'p Segment, scope: Scope) -> Entity<'p> {
        let Some(args) = &segment.args else { return entity };
        let (written, args) = (Written::of(args), self.template_args(args, scope));
        match entity {
            Entity::Functions(functions, _) => Entity::Functions(functions, Some(args)),
            Entity::Template(template) => Entity::Type(self.instantiate(&template, &args, written)),
            // The `const` does not reach the trait that this is short for.
            Entity::Global(_) if segment.name == "is_same_v" && written.has_const() => Entity::Unknown,
            Entity::Global(Global { variable, scope }) => match &variable.template {
                Some(params) if self.declared(self.context(scope), segment.name).len() <= 1 => {
                    Entity::Global(Global { variable, scope: self.bind(scope, self.bind_params(params, &args, scope)) })
                }
                _ => Entity::Unknown,
            },
            _ => Entity::Unknown,
        }
    }

    /// Pairs parameters with arguments, and with their defaults where the arguments run out.
    pub(crate) fn bind_params(&self, params: &'p [TemplateParam], args: &[Arg<'p>], scope: Scope) -> Bindings<'p> {
        let mut bound: Vec<(Symbol, Arg<'p>)> = Vec::with_capacity(params.len());
        for (index, param) in params.iter().enumerate() {
            let arg = match (args.get(index), &param.default) {
                _ if param.pack => Arg::Pack(args.get(index..).unwrap_or(&[]).into()),
                (Some(arg), _) => arg.clone(),
                (None, Some(default)) => self.template_arg(default, self.bind(scope, bound[..].into())),
                (None, None) => Arg::Unknown,
            };
            bound.push((param.name, arg));
        }
        bound.into()
    }

    /// Whether the type is an unbound template parameter.
    pub fn is_placeholder(&self, ty: Type) -> bool {
        self.placeholder_types.borrow().contains(&ty)
    }

    /// Arguments that stand for any, to analyse a template that nothing instantiates.
    pub(crate) fn placeholders(&self, params: &[TemplateParam]) -> Bindings<'p> {
        let placeholder = |param: &TemplateParam| match param.value_type {
            _ if param.pack => Arg::Unknown,
            Some(_) => Arg::Symbolic(param.name),
            None => {
                let ty = self.intern(TypeKind::Opaque(param.name));
                self.placeholder_types.borrow_mut().insert(ty);
                Arg::Type(ty)
            }
        };
        params.iter().map(|param| (param.name, placeholder(param))).collect()
    }
}

pub(crate) trait Unqualified {
    fn unqualified(&self) -> &TypeExpr;
}

impl Unqualified for TypeExpr {
    fn unqualified(&self) -> &TypeExpr {
        match self {
            TypeExpr::Const(inner) | TypeExpr::Volatile(inner) => inner.unqualified(),
            _ => self,
        }
    }
}
