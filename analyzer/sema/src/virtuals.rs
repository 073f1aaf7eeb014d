//! Virtual functions, and those that override them.

use crate::entity::{Callable, Entity, Instance};
use crate::types::RecordId;
use crate::unit::{Unit, address};
use cuda_lint_preprocess::{Symbol, View, symbol};
use cuda_lint_syntax::ast::{Item, TypeExpr};
use std::rc::Rc;

/// A call that may reach more functions than this, or a class that more files name, is unknown.
const MAX_OVERRIDERS: usize = 3;
pub const MAX_FILES_OF_BASE: usize = 24;

impl<'p> Unit<'p> {
    pub fn is_virtual(&self, method: &Instance<'p>) -> bool {
        let Some(owner) = method.owner.filter(|owner| method.is_method() && self.layout(*owner).polymorphic) else {
            return false;
        };
        let inherits = |base: RecordId| match self.member(base, method.name()) {
            Some(Entity::Functions(functions, _)) => functions.iter().any(|other| other.function.traits.is_virtual),
            _ => false,
        };
        method.traits().is_virtual || self.bases(owner).iter().filter_map(|base| self.as_record(*base)).any(inherits)
    }

    /// The function that a call of `method` reaches on an object of exactly this class.
    pub fn overrider(&self, method: &Instance<'p>, class: RecordId) -> Option<Rc<Instance<'p>>> {
        let Entity::Functions(functions, _) = self.member(class, method.name())? else { return None };
        let declared = Callable {
            function: method.declaration,
            scope: method.declaration_scope,
            owner: method.owner,
            file: method.file,
        };
        let found = functions.iter().find(|other| self.same_signature(declared, **other))?;
        Some(self.generic_instance(*found))
    }

    /// Every function of the project that a call may reach on this class or one derived from it.
    pub fn overriders(&self, method: &Instance<'p>, class: RecordId) -> Option<Rc<[Rc<Instance<'p>>]>> {
        self.overriders.get_or((address(method.declaration), class), || {
            let (mut classes, mut next) = (vec![class], 0);
            let mut found: Vec<Rc<Instance<'p>>> = Vec::new();
            while let Some(&class) = classes.get(next) {
                next += 1;
                let own = self.overrider(method, class).filter(|own| own.function.body.is_some());
                found.extend(own.filter(|own| found.iter().all(|known| !std::ptr::eq(known.function, own.function))));
                let files = self.project.sources().files_mentioning(self.record(class).name);
                if files.len() > MAX_FILES_OF_BASE || found.len() > MAX_OVERRIDERS || classes.len() > MAX_FILES_OF_BASE
                {
                    return None;
                }
                for &file in files {
                    let parsed = self.project.parsed(file, View::Host).ok()?;
                    self.derived_classes(&parsed.outline.items, symbol!(""), file, class, &mut classes)?;
                }
            }
            (!found.is_empty()).then(|| found.into())
        })
    }

    /// Fails on a derived template, whose instances we cannot list.
    fn derived_classes(
        &self,
        items: &'p [Item],
        namespace: Symbol,
        file: cuda_lint_preprocess::FileId,
        base: RecordId,
        found: &mut Vec<RecordId>,
    ) -> Option<()> {
        let names_base =
            |ty: &TypeExpr| matches!(ty, TypeExpr::Named(path) if path.last().name == self.record(base).name);
        for item in items {
            match item {
                Item::Namespace { name, items } => {
                    let inner = name.map_or(namespace, |name| crate::project::qualify(namespace, name));
                    self.derived_classes(items, inner, file, base, found)?;
                }
                Item::Record(record) if record.bases.iter().any(names_base) => {
                    record.template.is_none().then_some(())?;
                    let class = self.as_record(self.plain_record(record, self.namespace_scope(namespace, file)))?;
                    if self.base_offset(class, base).is_some() && !found.contains(&class) {
                        found.push(class);
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}
