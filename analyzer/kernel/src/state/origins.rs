//! Where each unknown comes from, so that a value which a run gives it can be handed to the real kernel.

use crate::choices::{Location, Root};
use crate::values::{ObjectId, Value};
use cuda_lint_sema::Type;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Origin {
    Root(Root),
    /// At an offset within another unknown.
    Part(u64, i64),
    /// At an offset from where another unknown points.
    Behind(u64, i64),
}

/// Unknowns are known by their identities. Each origin names only earlier ones.
#[derive(Default)]
pub struct Origins {
    values: FxHashMap<u64, (Origin, Type)>,
    /// The origin of each object's first byte.
    objects: FxHashMap<ObjectId, Origin>,
}

impl Origins {
    pub fn argument(&mut self, id: u64, ty: Type, index: usize) {
        self.values.insert(id, (Origin::Root(Root::Argument(index)), ty));
    }

    pub fn part(&mut self, id: u64, ty: Type, whole: u64, offset: i64) {
        if self.values.contains_key(&whole) {
            self.values.entry(id).or_insert((Origin::Part(whole, offset), ty));
        }
    }

    pub fn variable(&mut self, object: ObjectId, root: Root) {
        self.objects.insert(object, Origin::Root(root));
    }

    /// The unknown points this many bytes into the object.
    pub fn pointer(&mut self, id: u64, object: ObjectId, offset: i64) {
        if self.values.contains_key(&id) {
            self.objects.entry(object).or_insert(Origin::Behind(id, offset.wrapping_neg()));
        }
    }

    pub fn load(&mut self, value: &Value, object: ObjectId, offset: i64) {
        let origin = match self.objects.get(&object) {
            Some(Origin::Behind(pointer, start)) => Origin::Behind(*pointer, start.wrapping_add(offset)),
            Some(root) => {
                let whole = crate::values::identity(("variable", object));
                self.values.insert(whole, (*root, Type::UNKNOWN));
                Origin::Part(whole, offset)
            }
            None => return,
        };
        self.values.entry(value.id).or_insert((origin, value.ty));
    }

    /// With the type that it was read as.
    pub fn locate(&self, id: u64) -> Option<(Location, Type)> {
        let (mut origin, ty) = *self.values.get(&id)?;
        let mut offsets = vec![0i64];
        loop {
            let (outer, offset) = match origin {
                Origin::Root(root) => return Some((Location { root, offsets }, ty)),
                Origin::Part(outer, offset) | Origin::Behind(outer, offset) => (outer, offset),
            };
            offsets[0] = offsets[0].wrapping_add(offset);
            if matches!(origin, Origin::Behind(..)) {
                offsets.insert(0, 0);
            }
            origin = self.values[&outer].0;
        }
    }
}
