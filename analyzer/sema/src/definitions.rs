//! Finding the body of a declared function, which may be in any file.

use crate::deduce::{Deduction, Match};
use crate::entity::Callable;
use crate::lookup::index_word;
use crate::overload::own_template;
use crate::project::Declaration;
use crate::unit::{Unit, address};
use cuda_lint_preprocess::FileId;
use cuda_lint_syntax::ast::Item;

/// How many of the files that mention a name are searched, nearest first.
const MAX_FILES: usize = 100;

impl<'p> Unit<'p> {
    pub(crate) fn definition_of(&self, declared: Callable<'p>) -> Option<Callable<'p>> {
        let function = declared.function;
        if function.body.is_some() || function.traits.deleted || function.traits.defaulted {
            return Some(declared);
        }
        if self.project.sources().is_builtin(declared.file) {
            return None;
        }
        self.definitions.get_or((address(function), declared.scope), || {
            let name = function.name.last().name;
            let visible = self.declared(self.context(declared.scope), name);
            let in_view: Vec<_> = visible.iter().filter_map(|other| self.defines(declared, other)).collect();
            let mut found = if in_view.is_empty() { self.defined_elsewhere(declared) } else { in_view };
            // An explicit specialisation goes before the general definition.
            let is_special = |other: &Callable| other.function.templates.first().is_some_and(Vec::is_empty);
            if found.iter().any(is_special) && declared.owner.is_some() {
                found.retain(is_special);
            }
            match found[..] {
                [only] => Some(only),
                _ => None,
            }
        })
    }

    /// One repository holds many programs, so only the nearest definitions count.
    fn defined_elsewhere(&self, declared: Callable<'p>) -> Vec<Callable<'p>> {
        let sources = self.project.sources();
        let name = declared.function.name.last().name;
        let class = declared.owner.map(|owner| self.record(owner).name);
        let distance =
            |file: FileId| self.project.distance(self.root, file).min(self.project.distance(declared.file, file));
        let mut lists =
            [class.unwrap_or(index_word(name)), index_word(name)].map(|word| sources.files_mentioning(word));
        lists.sort_by_key(|files| files.len());
        let mut files: Vec<_> = lists[0]
            .iter()
            .filter(|file| lists[1].binary_search(file).is_ok())
            .map(|&file| (distance(file), self.project.distance(self.root, file), file))
            .collect();
        files.sort_by_key(|&(distance, from_root, _)| (distance, from_root));
        files.truncate(MAX_FILES);
        for group in files.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let mut declarations = Vec::new();
            for &(distance, _, file) in group {
                if distance <= 1 || sources.included(file).contains(&declared.file) {
                    self.project.declarations(file, name, &mut declarations);
                }
            }
            declarations.retain(|other| !matches!(other.item, Item::Function(function) if function.traits.is_static));
            let found: Vec<_> = declarations.iter().filter_map(|other| self.defines(declared, other)).collect();
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    fn defines(&self, declared: Callable<'p>, other: &Declaration<'p>) -> Option<Callable<'p>> {
        let Item::Function(function) = other.item else { return None };
        let qualifier = function.name.segments.iter().rev().nth(1);
        if (function.body.is_none() && !function.traits.defaulted)
            || function.params.len() != declared.function.params.len()
            || function.traits.is_const != declared.function.traits.is_const
            || function.name.last().args.is_some()
        {
            return None;
        }
        let scope = match (declared.owner, qualifier) {
            (Some(owner), Some(class)) if class.name == self.record(owner).name => {
                let info = self.record(owner);
                if !self.namespace_of(info.scope).starts_with(other.namespace.as_str()) {
                    return None;
                }
                let home = self.namespace_scope(other.namespace, other.file);
                let params = function.templates.first().filter(|_| class.args.is_some());
                let mut deduction = Deduction::new(self, params.map_or(&[], Vec::as_slice), home);
                if deduction.match_list(class.args.as_deref().unwrap_or(&[]), &info.args) != Match::Yes {
                    return None;
                }
                self.bind_in(info.scope, self.context(home), deduction.finish())
            }
            (None, None) if other.namespace == self.namespace_of(declared.scope) => {
                self.namespace_scope(other.namespace, other.file)
            }
            (None, Some(namespace)) if self.namespace_of(declared.scope).ends_with(namespace.name.as_str()) => {
                self.namespace_scope(self.namespace_of(declared.scope), other.file)
            }
            _ => return None,
        };
        let candidate = Callable { function, scope, owner: declared.owner, file: other.file };
        self.same_signature(declared, candidate).then_some(candidate)
    }

    pub(crate) fn same_signature(&self, a: Callable<'p>, b: Callable<'p>) -> bool {
        let template = |callable: Callable<'p>| own_template(callable.function, callable.owner.is_some());
        let placeholders = self.placeholders(template(a));
        let types = |callable: Callable<'p>| {
            let bindings =
                template(callable).iter().zip(placeholders.iter()).map(|(param, (_, arg))| (param.name, arg.clone()));
            let scope = self.bind(callable.scope, bindings.collect());
            let conversion = (callable.function.name.last().name == "operator").then_some(&callable.function.result);
            let written = callable.function.params.iter().map(|param| &param.ty).chain(conversion);
            written.map(move |ty| self.parameter_type(ty, scope))
        };
        template(a).len() == template(b).len()
            && a.function.params.len() == b.function.params.len()
            && types(a).zip(types(b)).all(|(a, b)| self.same_type(a, b) != Match::No)
    }
}
