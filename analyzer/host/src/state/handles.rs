//! The streams, events, pools and graphs that a path has created.

use super::{Table, Work};
use crate::memory::ObjectId;
use cuda_lint_models::Space;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Handle {
    Stream { blocking: bool },
    Event,
    Pool(Space),
    Graph(Rc<[Rc<Work>]>),
}

#[derive(Clone, Default)]
pub(crate) struct Handles(Table<Handle>);

impl Handles {
    pub fn get(&self, object: ObjectId) -> Option<&Handle> {
        self.0.get(object.0)
    }

    pub fn insert(&mut self, object: ObjectId, handle: Handle) {
        self.0.insert(object.0, handle);
    }

    /// Only the path that created a handle can hold it, so all are kept.
    pub fn join(&mut self, other: &Handles) {
        self.0.include(&other.0);
    }
}
