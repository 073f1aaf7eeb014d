//! The qualified names of functions, by which models know them.

use crate::entity::Callable;
use crate::scope::{Scope, ScopeKind};
use crate::types::{Type, TypeKind};
use crate::unit::Unit;
use cuda_lint_preprocess::Symbol;
use cuda_lint_syntax::ast::{Item, Path, Segment};

impl<'p> Unit<'p> {
    /// `namespace::Class::name`
    pub fn qualified_name(&self, callable: &Callable<'p>) -> String {
        let owner = callable.owner.map(|owner| self.record(owner).name);
        let parts = [Some(self.namespace_of(callable.scope)), owner, Some(callable.function.name.last().name)];
        joined(parts.into_iter().flatten())
    }

    /// The names that a method may have when it is called on a class which does not declare it in sight.
    pub fn possible_method_names(&self, class: Type, method: Symbol) -> Vec<String> {
        match self.kind(class) {
            TypeKind::Opaque(name) => vec![joined([name, method])],
            TypeKind::Record(record) => {
                let bases = self.bases(record).into_iter();
                let inherited = bases.filter_map(|base| self.bounded(|| self.possible_method_names(base, method)));
                inherited.flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    /// The names that an undeclared one may stand for: through an alias, a `using` or an enclosing namespace.
    /// A namespace that is in use is known by its last part alone.
    pub fn possible_names(&self, path: &'p Path, scope: Scope) -> Vec<String> {
        let (first, context) = (path.segments[0].name, self.context(scope));
        let mut items: Vec<&Item> = self.declared(context, first).iter().map(|declared| declared.item).collect();
        let mut prefixes = vec![self.namespace_of(scope)];
        prefixes.extend(self.namespaces_in_use(context).iter());
        for enclosing in std::iter::successors(Some(scope), |scope| self.scope(*scope).parent) {
            match self.scope(enclosing).kind {
                ScopeKind::Item(Item::UsingNamespace(used)) => prefixes.push(written(&used.segments).as_str().into()),
                ScopeKind::Item(item) => items.push(item),
                _ => {}
            }
        }
        let renamed = items.into_iter().filter_map(|item| match item {
            Item::NamespaceAlias { name, target } if *name == first => Some(target),
            Item::Using(target) if target.last().name == first => Some(target),
            _ => None,
        });
        let renamed = renamed.map(|target| joined(target.segments.iter().chain(&path.segments[1..]).map(|it| it.name)));
        let plain = written(&path.segments);
        let within = prefixes.iter().filter(|prefix| !prefix.is_empty()).map(|prefix| format!("{prefix}::{plain}"));
        renamed.chain([plain.clone()]).chain(within).collect()
    }
}

fn written(segments: &[Segment]) -> String {
    joined(segments.iter().map(|segment| segment.name))
}

fn joined(parts: impl IntoIterator<Item = Symbol>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty()).map(|part| part.as_str())).join("::")
}
