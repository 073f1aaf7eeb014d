//! What the whole project stores in a field or global.

use super::Machine;
use crate::memory::ObjectId;
use crate::value::{Int, Pointer};

#[derive(Default)]
pub struct FieldFacts {}

impl Machine<'_, '_> {
    pub(super) fn learn_space(&mut self, _object: ObjectId) {}

    pub(super) fn is_pitch(&mut self, _place: &Pointer, _value: &Int) -> bool {
        false
    }
}
