//! Which globals still hold their initial values.

use super::Table;
use crate::memory::ObjectId;
use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashSet;
use std::rc::Rc;

#[derive(Clone, Default)]
pub(crate) struct Globals {
    /// The names of those that code which we did not run may have changed. None if any may have been.
    changed: Option<Rc<FxHashSet<Symbol>>>,
    /// Those that the path has changed since unknown code last ran.
    stored: Table<()>,
}

impl Globals {
    pub fn at_program_start() -> Globals {
        Globals { changed: Some(Rc::default()), ..Globals::default() }
    }

    /// Whether a global that the path has not touched is as the program started.
    pub fn is_initial(&self, name: Symbol) -> bool {
        self.changed.as_ref().is_some_and(|changed| !changed.contains(&name))
    }

    pub fn note_store(&mut self, global: ObjectId) {
        if self.stored.get(global.0).is_none() {
            self.stored.insert(global.0, ());
        }
    }

    pub fn forget_named(&mut self, names: &[Symbol]) {
        if names.iter().any(|name| self.is_initial(*name)) {
            self.changed.iter_mut().for_each(|changed| Rc::make_mut(changed).extend(names));
        }
    }

    /// Returns those whose contents the path still has to forget.
    pub fn forget_all(&mut self) -> Vec<ObjectId> {
        std::mem::take(self).stored.keys().into_iter().map(ObjectId).collect()
    }

    pub fn join(&mut self, other: &Globals) {
        match (&mut self.changed, &other.changed) {
            (Some(own), Some(other)) if !Rc::ptr_eq(own, other) => Rc::make_mut(own).extend(other.iter()),
            (own, None) => *own = None,
            _ => {}
        }
        self.stored.include(&other.stored);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_global_is_initial_only_if_it_is_on_both_paths() {
        let (mut first, mut second) = (Globals::at_program_start(), Globals::at_program_start());
        second.forget_named(&["a".into()]);
        first.join(&second);
        assert_eq!((first.is_initial("a".into()), first.is_initial("b".into())), (false, true));
        first.join(&Globals::default());
        assert!(!first.is_initial("b".into()));
    }
}
