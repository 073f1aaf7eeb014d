//! What a path knows of its handles. Their lives are kept with memory's.

use super::{Table, Work};
use crate::memory::ObjectId;
use crate::value::Value;
use cuda_lint_models::Space;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Handle {
    Stream { blocking: bool },
    Event { is_untimed: bool },
    Pool(Space),
    Graph(Rc<[Rc<Work>]>),
}

/// The settings of a library's handle. Each is unknown where paths disagree.
#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub stream: Value,
    pub pointer_mode: Value,
    /// The path made the handle, so no other path holds it.
    pub is_new: bool,
    /// It has been given a stream, if only the default one.
    pub is_bound: bool,
    /// Code that we did not run has had the chance to change these, if it can reach the handle.
    pub is_stale: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Handles {
    made: Table<Handle>,
    bindings: Option<Rc<Vec<(ObjectId, Binding)>>>,
}

impl Handles {
    pub fn get(&self, object: ObjectId) -> Option<&Handle> {
        self.made.get(object.0)
    }

    pub fn insert(&mut self, object: ObjectId, handle: Handle) {
        self.made.insert(object.0, handle);
    }

    fn bindings(&self) -> &[(ObjectId, Binding)] {
        self.bindings.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn binding(&self, object: ObjectId) -> Option<&Binding> {
        self.bindings().iter().find(|(known, _)| *known == object).map(|(_, binding)| binding)
    }

    pub fn bind(&mut self, object: ObjectId, binding: Binding) {
        let all = Rc::make_mut(self.bindings.get_or_insert_default());
        all.retain(|(known, _)| *known != object);
        all.push((object, binding));
    }

    pub fn doubt_bindings(&mut self) {
        if self.bindings().iter().any(|(_, binding)| !binding.is_stale) {
            Rc::make_mut(self.bindings.get_or_insert_default()).iter_mut().for_each(|(_, it)| it.is_stale = true);
        }
    }

    /// Only the path that created a handle can hold it, so all are kept.
    pub fn join(&mut self, other: &Handles) {
        self.made.include(&other.made);
        if self.bindings.as_ref().map(Rc::as_ptr) == other.bindings.as_ref().map(Rc::as_ptr) {
            return;
        }
        let common = |a: &Value, b: &Value| if a.is_same(b) { a.clone() } else { Value::Unknown };
        let own = self.bindings().iter().filter_map(|(id, own)| match other.binding(*id) {
            Some(other) => {
                let (stream, pointer_mode) =
                    (common(&own.stream, &other.stream), common(&own.pointer_mode, &other.pointer_mode));
                let (is_stale, is_bound) = (own.is_stale || other.is_stale, own.is_bound || other.is_bound);
                Some((*id, Binding { stream, pointer_mode, is_stale, is_bound, ..*own }))
            }
            None => own.is_new.then(|| (*id, own.clone())),
        });
        let others = other.bindings().iter().filter(|(id, it)| it.is_new && self.binding(*id).is_none()).cloned();
        self.bindings = Some(Rc::new(own.chain(others).collect()));
    }
}
