//! Scopes: chains of places in which to look for a name.

use crate::entity::{Arg, LocalId};
use crate::types::RecordId;
use crate::unit::Unit;
use cuda_lint_preprocess::{FileId, Symbol, symbol};
use cuda_lint_syntax::ast::{Item, TypeExpr, Variable};

use std::rc::Rc;

/// A search remembers its result this often, so that a long function is not walked for every name in it.
const LOCALS_PER_SHORTCUT: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(pub(crate) u32);

pub(crate) type Bindings<'p> = Rc<[(Symbol, Arg<'p>)]>;

#[derive(Clone)]
pub(crate) struct ScopeData<'p> {
    pub parent: Option<Scope>,
    /// The file whose includes decide which declarations are visible.
    pub context: FileId,
    pub kind: ScopeKind<'p>,
    /// How many scopes enclose it.
    depth: u32,
    home: (Symbol, FileId),
}

#[derive(Clone)]
pub(crate) enum ScopeKind<'p> {
    /// Ends every chain. The file is the one that the code is in.
    Namespace(Symbol, FileId),
    Record(RecordId),
    Template(Bindings<'p>),
    Local {
        name: Symbol,
        id: LocalId,
        variable: Option<&'p Variable>,
        ty: Option<&'p TypeExpr>,
    },
    /// A type, alias or `using` in a function.
    Item(&'p Item),
}

/// A file and all that it includes.
pub(crate) struct Visible {
    own: Vec<bool>,
    pub outside: Vec<FileId>,
}

impl Visible {
    pub fn contains(&self, file: FileId) -> bool {
        self.own.get(file.0 as usize).copied().unwrap_or_else(|| self.outside.contains(&file))
    }
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum ScopeKey<'p> {
    Namespace(Symbol, FileId),
    Template(Scope, FileId, Bindings<'p>),
}

impl<'p> Unit<'p> {
    pub(crate) fn scope(&self, scope: Scope) -> ScopeData<'p> {
        self.scopes.borrow()[scope.0 as usize].clone()
    }

    pub(crate) fn context(&self, scope: Scope) -> FileId {
        self.scopes.borrow()[scope.0 as usize].context
    }

    /// The nearest scope that is not the local of some other name.
    pub(crate) fn skip_other_locals(&self, mut scope: Scope, name: Symbol) -> Scope {
        let scopes = self.scopes.borrow();
        while let ScopeData { kind: ScopeKind::Local { name: other, .. }, parent: Some(parent), depth, .. } =
            scopes[scope.0 as usize]
            && other != name
        {
            if depth % LOCALS_PER_SHORTCUT == 0 {
                return self.past_locals.get_or((scope, name), || self.skip_other_locals(parent, name));
            }
            scope = parent;
        }
        scope
    }

    fn add_scope(&self, parent: Option<Scope>, context: FileId, kind: ScopeKind<'p>) -> Scope {
        let mut scopes = self.scopes.borrow_mut();
        let (depth, home) = match (parent.map(|parent| &scopes[parent.0 as usize]), &kind) {
            (Some(parent), _) => (parent.depth + 1, parent.home),
            (None, ScopeKind::Namespace(namespace, file)) => (0, (*namespace, *file)),
            (None, _) => unreachable!("every chain ends in a namespace"),
        };
        scopes.push(ScopeData { parent, context, kind, depth, home });
        Scope(scopes.len() as u32 - 1)
    }

    pub(crate) fn nest(&self, parent: Scope, kind: ScopeKind<'p>) -> Scope {
        self.add_scope(Some(parent), self.context(parent), kind)
    }

    /// The scope after a local is declared. A parameter has a written type and no variable.
    pub fn with_local(
        &self,
        scope: Scope,
        name: Symbol,
        id: LocalId,
        variable: Option<&'p Variable>,
        ty: Option<&'p TypeExpr>,
    ) -> Scope {
        self.nest(scope, ScopeKind::Local { name, id, variable, ty })
    }

    /// The scope after a type, alias or `using` in a function.
    pub fn with_item(&self, scope: Scope, item: &'p Item) -> Scope {
        self.nest(scope, ScopeKind::Item(item))
    }

    /// Tells `decltype` and `sizeof` the type that the scope's own local turned out to have.
    pub fn set_local_type(&self, scope: Scope, ty: crate::Type) {
        self.local_types.borrow_mut().insert(scope, ty);
    }

    pub(crate) fn namespace_scope(&self, namespace: Symbol, file: FileId) -> Scope {
        self.scope_ids.get_or(ScopeKey::Namespace(namespace, file), || {
            self.add_scope(None, self.context_of(file), ScopeKind::Namespace(namespace, file))
        })
    }

    /// The top level of the unit's own file.
    pub fn root_scope(&self) -> Scope {
        self.namespace_scope(symbol!(""), self.root)
    }

    pub(crate) fn bind(&self, parent: Scope, bindings: Bindings<'p>) -> Scope {
        if bindings.is_empty() { parent } else { self.bind_in(parent, self.context(parent), bindings) }
    }

    pub(crate) fn bind_in(&self, parent: Scope, context: FileId, bindings: Bindings<'p>) -> Scope {
        self.scope_ids.get_or(ScopeKey::Template(parent, context, bindings.clone()), || {
            self.add_scope(Some(parent), context, ScopeKind::Template(bindings))
        })
    }

    /// The arguments of all templates that enclose the scope.
    pub fn bound_arguments(&self, scope: Scope) -> Vec<Arg<'p>> {
        let scopes = self.scopes.borrow();
        let chain = std::iter::successors(Some(&scopes[scope.0 as usize]), |it| Some(&scopes[it.parent?.0 as usize]));
        let bindings = chain.filter_map(|it| if let ScopeKind::Template(all) = &it.kind { Some(all) } else { None });
        bindings.flat_map(|all| all.iter().map(|(_, arg)| arg.clone())).collect()
    }

    /// A header that the unit's file includes sees what that file sees; any other file sees its own includes.
    pub(crate) fn context_of(&self, file: FileId) -> FileId {
        if self.project.sources().is_builtin(file) || !self.visible_from(self.root).contains(file) {
            file
        } else {
            self.root
        }
    }

    pub(crate) fn visible_from(&self, context: FileId) -> Rc<Visible> {
        self.visible.get_or(context, || {
            let sources = self.project.sources();
            let included = if sources.is_builtin(context) { &[] } else { sources.included(context) };
            let mut visible = Visible { own: vec![false; sources.files().len()], outside: Vec::new() };
            for &file in included.iter().chain([&context]) {
                if self.project.is_own(file) { visible.own[file.0 as usize] = true } else { visible.outside.push(file) }
            }
            Rc::new(visible)
        })
    }

    /// The namespace and the file in which a scope's chain ends.
    pub(crate) fn home(&self, scope: Scope) -> (Symbol, FileId) {
        self.scopes.borrow()[scope.0 as usize].home
    }

    pub fn is_namespace(&self, scope: Scope) -> bool {
        self.scope(scope).parent.is_none()
    }

    /// The namespace that a scope lies in, as in `thrust::cuda`.
    pub fn namespace_of(&self, scope: Scope) -> Symbol {
        self.home(scope).0
    }
}
