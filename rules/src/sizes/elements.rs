//! What a buffer's elements are, for the rules about sizes.

use cuda_lint_host::{Buffer, Context, Object, Pointer, Poly};
use cuda_lint_sema::{Type, TypeKind};

pub(super) struct Elements<'a> {
    pub pointer: &'a Pointer,
    pub object: &'a Object,
    pub ty: Type,
    /// Of one element.
    pub size: Poly,
}

/// None for bytes, and where the type is unknown.
pub(super) fn wide_elements<'a>(buffer: &'a Buffer, context: &'a Context) -> Option<Elements<'a>> {
    let (unit, pointer) = (context.unit(), buffer.pointer()?);
    let object = context.object(pointer.object);
    // A cast to bytes at the call says nothing of what the buffer holds.
    let is_byte = |ty| unit.size_of(ty) == Some(1);
    let ty = unit.innermost_element(
        if is_byte(unit.innermost_element(pointer.pointee))
            && pointer.offset.as_constant() == Some(0)
            && object.allocator.is_some()
        {
            object.ty
        } else {
            pointer.pointee
        },
    );
    let size = context.size_of(ty).filter(|_| !is_byte(ty) && unit.kind(ty) != TypeKind::Unknown)?;
    Some(Elements { pointer, object, ty, size })
}

/// Also an untyped buffer, by the `sizeof` that it was allocated with.
pub(super) fn sized_elements<'a>(buffer: &'a Buffer, context: &'a Context) -> Option<Elements<'a>> {
    wide_elements(buffer, context).or_else(|| {
        let pointer = buffer.pointer().filter(|pointer| pointer.pointee == Type::VOID)?;
        let object = context.object(pointer.object);
        let cuda_lint_host::Measure::SizeOf(of) = &object.row.as_ref().or(object.size.as_ref())?.measure else {
            return None;
        };
        let size = context.size_of(of.ty).filter(|size| size.as_constant() != Some(1) && of.factors > 0)?;
        Some(Elements { pointer, object, ty: of.ty, size })
    })
}

/// A library class that keeps its elements elsewhere.
pub(crate) fn is_container(ty: Type, context: &Context) -> bool {
    let unit = context.unit();
    unit.as_record(ty).is_some_and(|record| unit.is_model(record) && unit.record(record).name.ends_with("vector"))
}
