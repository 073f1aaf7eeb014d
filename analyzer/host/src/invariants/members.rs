//! Which member lies at an offset in an object.

use crate::memory::{Found, ObjectId};
use crate::path::Path;
use cuda_lint_models::Space;
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{FileId, Symbol};
use cuda_lint_sema::{Field, RecordId, Type, TypeKind, Unit, has_initial_value};

/// A class that holds itself has no innermost member.
const MAX_DEPTH: usize = 16;

/// A field or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    pub name: Symbol,
    /// Where a field is declared. A global is the same one in whichever file declares it.
    pub field: Option<(FileId, u32)>,
    /// The field's class, if that has no constructor.
    pub aggregate: Option<Symbol>,
    /// The field's declaration gives it an address.
    pub is_preset: bool,
}

#[derive(Clone)]
pub(crate) struct Location {
    /// From the outermost to the pointer or integer.
    pub members: Vec<Member>,
    /// The file that declares each.
    pub files: Vec<FileId>,

    /// The class that has the last as a field, and where that object starts.
    pub class: Option<(RecordId, Poly)>,
}

/// Of a pointer or an integer.
pub(crate) fn locate(path: &Path, holder: ObjectId, offset: &Poly) -> Option<Location> {
    locate_by_type(path, holder, offset, |ty| matches!(path.unit.kind(ty), TypeKind::Pointer(_) | TypeKind::Int { .. }))
}

/// The member or global of the project's in which a value was found, and the file that declares it.
pub(crate) fn holder(path: &Path, found: &Found) -> Option<(Symbol, FileId)> {
    let location = locate(path, found.holder, &found.offset)?;
    let own = location.members.iter().zip(location.files).filter(|it| !path.unit.project().sources().is_builtin(it.1));
    own.map(|(member, file)| (member.name, file)).last()
}

pub(super) fn locate_by_type(
    path: &Path,
    holder: ObjectId,
    offset: &Poly,
    is_sought: impl Fn(Type) -> bool,
) -> Option<Location> {
    let (unit, object) = (path.unit, path.object(holder));
    // That far out lie the members that we cannot see.
    (offset.constant_part() < 1 << 45).then_some(())?;
    let mut location = Location { members: Vec::new(), files: Vec::new(), class: None };
    if let Some(origin) = object.origin.as_ref().filter(|_| object.permanent && object.space == Space::Global) {
        location.members.push(Member { name: object.name, field: None, aggregate: None, is_preset: false });
        location.files.push(origin.span.file);
    }
    let (mut ty, mut rest) = (unit.innermost_element(object.ty), offset.constant_part().max(0) as u64);
    // An unknown index must step over whole objects, or over the elements of a member that is an array.
    let steps_over = |ty: Type| offset.stride() % unit.room_of(ty).max(1) as i64 == 0;
    let mut is_placed = steps_over(ty);
    while location.members.len() < MAX_DEPTH {
        rest %= unit.room_of(ty).max(1);
        match unit.kind(ty) {
            _ if is_sought(ty) && rest == 0 && !location.members.is_empty() => {
                return is_placed.then_some(location);
            }
            TypeKind::Record(record) if !unit.record(record).definition.union => {
                let field = unit.field_at(record, rest)?;
                let declared = field.variable.name_span;
                location.members.push(Member {
                    name: field.name,
                    field: Some((declared.file, declared.start)),
                    aggregate: declaring(unit, record, field)
                        .filter(|it| unit.constructors(*it).is_none())
                        .map(|it| unit.record(it).name),
                    is_preset: unit.is_pointer(field.ty) && has_initial_value(field.variable),
                });
                location.files.push(declared.file);
                let start =
                    offset.minus(&(rest as i64).into()).filter(|_| unit.innermost_element(field.ty) == field.ty);
                is_placed |=
                    unit.innermost_element(field.ty) != field.ty && steps_over(unit.innermost_element(field.ty));
                location.class = start.map(|start| (record, start));
                (ty, rest) = (unit.innermost_element(field.ty), rest - field.offset);
            }
            _ => break,
        }
    }
    None
}

/// The class, or the base of it, that declares a field.
fn declaring(unit: &Unit, class: RecordId, field: Field) -> Option<RecordId> {
    let layout = unit.layout(class);
    let is_own = layout.fields.iter().any(|own| std::ptr::eq(own.variable, field.variable));
    is_own
        .then_some(class)
        .or_else(|| layout.bases.iter().find_map(|(base, _)| declaring(unit, unit.as_record(*base)?, field)))
}
