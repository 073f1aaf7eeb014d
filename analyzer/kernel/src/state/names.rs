//! How a finding spells a place.

use super::State;
use crate::values::{ObjectId, Space};
use cuda_lint_sema::{Type, TypeKind};

impl State<'_, '_> {
    /// Such as `tile[3][0]`, for an access of a type at an offset.
    pub fn spell_element(&self, object: ObjectId, accessed: Type, mut offset: i64) -> String {
        let (object, width) = (&self.memory[object], self.room(accessed));
        let (mut text, mut ty) = (object.name.to_string(), object.ty);
        if object.space == Space::DynamicShared && self.room(self.unit.innermost_element(ty)) < width {
            return format!("(({}*){text})[{}]", self.unit.spell(accessed), offset / width);
        }
        loop {
            match self.unit.kind(ty) {
                TypeKind::Array(element, _) => {
                    let stride = self.room(element);
                    text += &format!("[{}]", offset / stride);
                    (ty, offset) = (element, offset % stride);
                }
                TypeKind::Record(record) if ty != accessed => {
                    let layout = self.unit.layout(record);
                    let field = layout.fields.iter().rev().find(|field| field.offset as i64 <= offset);
                    let Some(field) = field.filter(|field| !field.name.is_empty() && field.ty != ty) else {
                        return text;
                    };
                    text += &format!(".{}", field.name);
                    (ty, offset) = (field.ty, offset - field.offset as i64);
                }
                _ => return text,
            }
        }
    }
}
