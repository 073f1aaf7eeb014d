//! What a name can stand for.

use crate::scope::Scope;
use crate::types::{RecordId, Type};
use crate::unit::address;
use cuda_lint_preprocess::{FileId, Symbol};
use cuda_lint_syntax::ast::{Alias, Enum, Function, FunctionTraits, Record, Variable};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Entity<'p> {
    Unknown,
    /// A variable or parameter of a running function.
    Local(LocalId, Option<&'p Variable>, Scope),
    /// A variable of a namespace, or a static member.
    Global(Global<'p>),
    /// A member of the record, to be found with [`crate::Unit::field`].
    Field(RecordId, Symbol),
    /// Overloads, with the template arguments that were written.
    Functions(Rc<[Callable<'p>]>, Option<Rc<[Arg<'p>]>>),
    Constant(i64, Type),
    /// A non-type template parameter whose value is not known.
    Symbolic(Symbol),
    Pack(Rc<[Arg<'p>]>),
    Type(Type),
    Enum(Type, &'p Enum, Scope),
    Template(Template<'p>),
    Namespace(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId {
    /// Stands for the body that declares it, which differs for a captured variable.
    pub body: usize,
    pub slot: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Global<'p> {
    pub variable: &'p Variable,
    pub scope: Scope,
}

/// A class or alias template that has no arguments yet.
#[derive(Clone, Debug)]
pub enum Template<'p> {
    /// The primary template, if it is defined, and its specialisations.
    Records(Rc<[(&'p Record, Scope)]>),
    Alias(&'p Alias, Scope),
}

impl Template<'_> {
    fn identity(&self) -> usize {
        match self {
            Template::Records(records) => address(records[0].0),
            Template::Alias(alias, _) => address(*alias),
        }
    }
}

impl PartialEq for Template<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Template<'_> {}

impl Hash for Template<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// A template argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Arg<'p> {
    Unknown,
    Type(Type),
    Value(i64),
    Symbolic(Symbol),
    Template(Template<'p>),
    Pack(Rc<[Arg<'p>]>),
}

/// A declared function, before its own template arguments are known.
#[derive(Clone, Copy, Debug)]
pub struct Callable<'p> {
    pub function: &'p Function,
    pub scope: Scope,
    pub owner: Option<RecordId>,
    pub file: FileId,
}

/// A function with its template arguments bound.
#[derive(Clone, Debug)]
pub struct Instance<'p> {
    /// The definition, if one was found.
    pub function: &'p Function,
    pub scope: Scope,
    pub file: FileId,
    /// The declaration that the caller sees, which holds the default arguments.
    pub declaration: &'p Function,
    pub declaration_scope: Scope,
    pub owner: Option<RecordId>,
    /// One for each parameter; a pack gives one for each of its arguments.
    pub params: Vec<Type>,
    pub result: Type,
}

impl Instance<'_> {
    pub fn name(&self) -> Symbol {
        self.function.name.last().name
    }

    /// What the declaration or the definition says.
    pub fn traits(&self) -> FunctionTraits {
        let (a, b) = (self.declaration.traits, self.function.traits);
        FunctionTraits {
            global: a.global || b.global,
            device: a.device || b.device,
            host: a.host || b.host,
            noreturn: a.noreturn || b.noreturn,
            defaulted: a.defaulted || b.defaulted,
            unknown_macro: a.unknown_macro || b.unknown_macro,
            ..a
        }
    }

    /// Whether the function has a `this`.
    pub fn is_method(&self) -> bool {
        self.owner.is_some() && !self.declaration.traits.is_static
    }
}
