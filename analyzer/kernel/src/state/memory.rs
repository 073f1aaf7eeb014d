//! The objects of a run. They lie on a stack, so that a function's own go when it returns.

use super::contents::{Cell, Contents};
use crate::launch::Number;
use crate::values::{Mask, ObjectId, Space};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

pub struct Object {
    pub space: Space,
    pub name: Symbol,
    pub ty: Type,
    /// What the parameter that names a buffer points to.
    pub pointee: Option<Type>,
    pub origin: Option<Span>,
    /// Only for an object whose accesses are checked against it.
    pub size: Option<Number>,
    pub is_volatile: bool,
    /// The same in every run of a launch, for an object that lasts.
    pub key: u64,
    /// The threads that have a private object, unless all do.
    pub owners: Option<Rc<Mask>>,
    pub contents: Contents,
    /// The times of its making and of its last store.
    pub made: u32,
    pub stored: u32,
    /// The call that it belongs to.
    scope: u32,
}

impl Object {
    pub fn new(space: Space, name: Symbol, ty: Type) -> Object {
        let (origin, size, is_volatile, key, owners, contents, made, stored, scope) = Default::default();
        Object { space, name, ty, pointee: None, origin, size, is_volatile, key, owners, contents, made, stored, scope }
    }
}

/// What [`Memory::leave`] goes back to.
pub struct Scope {
    height: usize,
    outer: u32,
}

#[derive(Default)]
pub struct Memory {
    objects: Vec<Object>,
    /// Objects that are found again by an identity: variables, buffers, and the targets of unknown pointers.
    named: FxHashMap<u64, ObjectId>,
    /// Objects below this height stay, because something that outlives their function may point to them.
    pinned: usize,
    scope: u32,
    /// Counts the objects, stores and calls.
    clock: u32,
}

impl Memory {
    pub fn now(&self) -> u32 {
        self.clock
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    /// The objects from before a time that have been stored to after it.
    pub fn changed_since(&self, time: u32) -> impl Iterator<Item = ObjectId> {
        let changed = (0..).zip(&self.objects).filter(move |(_, object)| object.made <= time && object.stored > time);
        changed.map(|(index, object)| ObjectId { index, space: object.space })
    }

    /// `reused` is the object that the same variable had in an earlier round of a loop.
    pub fn add(&mut self, object: Object, reused: Option<ObjectId>) -> ObjectId {
        let object = Object { made: self.tick(), scope: self.scope, ..object };
        let id = reused.unwrap_or(ObjectId { index: self.objects.len() as u32, space: object.space });
        match reused {
            Some(_) => self[id] = object,
            None => self.objects.push(object),
        }
        id
    }

    pub fn find(&self, name: u64) -> Option<ObjectId> {
        self.named.get(&name).copied()
    }

    /// An object that lasts for the whole run.
    pub fn named(&mut self, name: u64, make: impl FnOnce() -> Object) -> ObjectId {
        self.find(name).unwrap_or_else(|| {
            let id = self.add(Object { key: name, ..make() }, None);
            (self[id].made, self[id].scope, self.pinned) = (0, 0, self.objects.len());
            *self.named.entry(name).or_insert(id)
        })
    }

    /// No loop counts a constant's first value among its changes.
    pub fn make_timeless(&mut self, id: ObjectId) {
        self[id].stored = 0;
    }

    pub fn enter(&mut self) -> Scope {
        let scope = self.tick();
        Scope { height: self.objects.len(), outer: std::mem::replace(&mut self.scope, scope) }
    }

    pub fn leave(&mut self, scope: Scope, result: Option<ObjectId>) {
        if result.is_none_or(|target| (target.index as usize) < scope.height) {
            self.objects.truncate(scope.height.max(self.pinned));
        }
        self.scope = scope.outer;
    }

    #[inline]
    pub fn put(&mut self, id: ObjectId, mut cell: Cell) {
        if cell.value.target.is_some_and(|target| target.index > id.index && self[target].scope != self[id].scope) {
            self.pinned = self.objects.len();
        }
        cell.stored = self.tick();
        self[id].stored = cell.stored;
        self[id].contents.put(cell);
    }

    /// Notes a store to these bytes, or to any, whose value is not kept.
    pub fn erase(&mut self, id: ObjectId, bytes: Option<Range<i64>>) {
        self[id].stored = self.tick();
        match bytes {
            Some(bytes) => _ = self[id].contents.erase(&bytes),
            None => self[id].contents.clear(),
        }
    }
}

impl Index<ObjectId> for Memory {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.index as usize]
    }
}

impl IndexMut<ObjectId> for Memory {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.index as usize]
    }
}
