//! Sizes and field offsets, as on 64-bit Linux.

use crate::scope::Scope;
use crate::types::{RecordId, Type, TypeKind};
use crate::unit::Unit;
use cuda_lint_preprocess::Symbol;
use cuda_lint_syntax::ast::{Item, Variable};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The room given to a type of unknown size, so that its neighbours still get offsets of their own.
const NOMINAL_SIZE: u64 = 64;
const NOMINAL_COUNT: u64 = 1024;
/// The libraries' classes whose models have the real layout.
const FAITHFUL_MODELS: [&str; 6] = ["array", "complex", "Half", "BFloat16", "Float8_e4m3fn", "Float8_e5m2"];
const MAX_SIZE: u64 = 1 << 44;

#[derive(Debug, Default)]
pub struct Layout<'p> {
    pub size: u64,
    pub align: u64,
    /// The size and offsets are the compiler's. Otherwise they only keep the fields apart.
    pub exact: bool,
    pub polymorphic: bool,
    pub bases: Vec<(Type, u64)>,
    pub fields: Vec<Field<'p>>,
    by_name: FxHashMap<Symbol, usize>,
    /// Which of the fields have no name.
    unnamed: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'p> {
    pub name: Symbol,
    pub ty: Type,
    pub offset: u64,
    pub variable: &'p Variable,
    /// The inside of the class that declares it.
    pub scope: Scope,
    pub owner: RecordId,
}

impl<'p> Unit<'p> {
    /// The size in bytes, if it is certain.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        let (size, _, exact) = self.measure(ty);
        exact.then_some(size)
    }

    /// The alignment in bytes, if it is certain.
    pub fn align_of(&self, ty: Type) -> Option<u64> {
        let (_, align, exact) = self.measure(ty);
        exact.then_some(align)
    }

    /// The size in bytes, or a stand-in for it.
    #[inline]
    pub fn room_of(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Int { bytes, .. } | TypeKind::Float { bytes } => bytes.into(),
            TypeKind::Pointer(_) => 8,
            _ => self.measure(ty).0,
        }
    }

    fn measure(&self, ty: Type) -> (u64, u64, bool) {
        match self.kind(ty) {
            TypeKind::Unknown | TypeKind::Opaque(_) => (NOMINAL_SIZE, 8, false),
            TypeKind::Void | TypeKind::Bool => (1, 1, true),
            TypeKind::Int { bytes, .. } | TypeKind::Float { bytes } | TypeKind::Enum { bytes, .. } => {
                (bytes.into(), bytes.max(1).into(), true)
            }
            TypeKind::Pointer(_) | TypeKind::Reference(_) | TypeKind::RvalueReference(_) => (8, 8, true),
            TypeKind::Function | TypeKind::Closure(_) => (8, 8, false),
            TypeKind::Array(element, count) => self.measure_array(element, count),
            TypeKind::Record(record) => self.measure_record(record),
        }
    }

    fn measure_array(&self, element: Type, count: Option<u64>) -> (u64, u64, bool) {
        let (size, align, exact) = self.measure(element);
        let total = size.saturating_mul(count.unwrap_or(NOMINAL_COUNT));
        (total.min(MAX_SIZE), align, exact && count.is_some() && total < MAX_SIZE)
    }

    fn measure_record(&self, record: RecordId) -> (u64, u64, bool) {
        let layout = self.layout(record);
        (layout.size, layout.align, layout.exact)
    }

    pub fn layout(&self, record: RecordId) -> Rc<Layout<'p>> {
        let known = self.records.borrow()[record.0 as usize].layout.borrow().clone();
        known.unwrap_or_else(|| {
            let (info, unknown) =
                (self.record(record), Rc::new(Layout { size: NOMINAL_SIZE, align: 8, ..Layout::default() }));
            info.layout.replace(Some(unknown.clone()));
            let layout = self.bounded(|| Rc::new(self.lay_out(record))).unwrap_or(unknown);
            info.layout.replace(Some(layout.clone()));
            layout
        })
    }

    fn lay_out(&self, record: RecordId) -> Layout<'p> {
        let info = self.record(record);
        let definition = info.definition;
        let is_virtual = |item: &Item| matches!(item, Item::Function(function) if function.traits.is_virtual);
        let mut layout = Layout {
            align: 1,
            exact: !definition.irregular && !definition.incomplete && !self.project.may_be_packed(definition.name_span),
            ..Layout::default()
        };
        let bases = self.bases(record);
        let inherits_table =
            bases.iter().filter_map(|base| self.as_record(*base)).any(|base| self.layout(base).polymorphic);
        layout.polymorphic = inherits_table || definition.members.iter().any(is_virtual);
        if layout.polymorphic && !inherits_table {
            (layout.size, layout.align) = (8, 8);
        }
        let place = |layout: &mut Layout, ty: Type| {
            let (size, align, exact) = self.measure(ty);
            let offset = if definition.union { 0 } else { layout.size.next_multiple_of(align) };
            layout.size = layout.size.max(offset + size).min(MAX_SIZE);
            layout.align = layout.align.max(align);
            layout.exact &= exact;
            offset
        };
        for base in bases {
            let offset = place(&mut layout, base);
            layout.bases.push((base, offset));
            // Empty bases and tail padding make the real layout tighter than this one.
            layout.exact = false;
        }
        for item in &definition.members {
            if let Item::Variable(variable) = item
                && !variable.is_static
            {
                let ty = self.resolve_type(&variable.ty, info.scope);
                let offset = place(&mut layout, ty);
                layout.unnamed.extend(variable.name.last().name.is_empty().then_some(layout.fields.len()));
                layout.by_name.entry(variable.name.last().name).or_insert(layout.fields.len());
                layout.fields.push(Field {
                    name: variable.name.last().name,
                    ty,
                    offset,
                    variable,
                    scope: info.scope,
                    owner: record,
                });
            }
        }
        if self.is_model(record) {
            // A model of a C++ library class has its own members; the toolkit's C structs are the real ones.
            layout.exact &= self.namespace_of(info.scope).is_empty() || FAITHFUL_MODELS.contains(&info.name.as_str());
            layout.align = layout.align.max(vector_alignment(&info.name, layout.size));
        }
        layout.size = layout.size.max(1).next_multiple_of(layout.align);
        layout
    }

    /// A field of the record, of its bases or of its unnamed members, with its offset in the record.
    pub fn field(&self, record: RecordId, name: Symbol) -> Option<Field<'p>> {
        let layout = self.layout(record);
        if let Some(index) = layout.by_name.get(&name) {
            return Some(layout.fields[*index]);
        }
        let unnamed = layout.unnamed.iter().map(|index| (layout.fields[*index].ty, layout.fields[*index].offset));
        let mut parts = unnamed.chain(layout.bases.iter().copied());
        self.bounded(|| {
            parts.find_map(|(ty, offset)| {
                let field = self.field(self.as_record(ty)?, name)?;
                Some(Field { offset: field.offset + offset, ..field })
            })
        })?
    }

    /// The field, own or inherited, that holds a byte of the record.
    pub fn field_at(&self, record: RecordId, offset: u64) -> Option<Field<'p>> {
        let layout = self.layout(record);
        let holds = |ty: Type, start: u64| (start..start + self.room_of(ty)).contains(&offset);
        // Fields lie in order, but those of a union all start together.
        let begun = &layout.fields[..layout.fields.partition_point(|field| field.offset <= offset)];
        let latest = &begun[begun.partition_point(|field| Some(field.offset) < begun.last().map(|last| last.offset))..];
        if let Some(field) = latest.iter().find(|field| holds(field.ty, field.offset)) {
            return Some(*field);
        }
        let (base, start) = *layout.bases.iter().find(|(ty, start)| holds(*ty, *start))?;
        let field = self.bounded(|| self.field_at(self.as_record(base)?, offset - start))??;
        Some(Field { offset: field.offset + start, ..field })
    }

    /// Whether we see all the members of the type and of its bases.
    pub fn layout_is_known(&self, ty: Type) -> bool {
        match self.as_record(ty) {
            Some(record) => {
                let bases_known = || self.layout(record).bases.iter().all(|(base, _)| self.layout_is_known(*base));
                !self.record(record).definition.incomplete && self.bounded(bases_known).unwrap_or(false)
            }
            None => !self.is_unresolved(ty),
        }
    }

    /// As [`Unit::is_trivial`], for any type.
    pub fn is_plain_data(&self, ty: Type) -> bool {
        self.as_record(self.innermost_element(ty)).is_none_or(|record| self.is_trivial(record))
    }

    /// Whether making, copying and destroying the class runs no code.
    pub fn is_trivial(&self, record: RecordId) -> bool {
        let check = || {
            let info = self.record(record);
            let is_special = |item: &Item| match item {
                Item::Function(function) => {
                    let name = function.name.last().name;
                    (name == info.name || name.starts_with('~') || name == "operator=") && !function.traits.defaulted
                }
                Item::Variable(variable) => {
                    !variable.is_static && !matches!(variable.init, cuda_lint_syntax::ast::Init::None)
                }
                _ => false,
            };
            let layout = self.layout(record);
            let mut parts = layout.bases.iter().map(|(ty, _)| *ty).chain(layout.fields.iter().map(|field| field.ty));
            !info.definition.incomplete
                && !info.definition.members.iter().any(is_special)
                && parts.all(|ty| self.as_record(self.innermost_element(ty)).is_none_or(|part| self.is_trivial(part)))
        };
        self.trivial.get_or_recursive(record, || true, || self.bounded(check).unwrap_or(true))
    }

    /// Where `base` lies in `derived`, if it is that class or one of its bases.
    pub fn base_offset(&self, derived: RecordId, base: RecordId) -> Option<u64> {
        if derived == base {
            return Some(0);
        }
        let layout = self.layout(derived);
        self.bounded(|| {
            layout.bases.iter().find_map(|(ty, offset)| Some(offset + self.base_offset(self.as_record(*ty)?, base)?))
        })?
    }
}

/// CUDA's two- and four-lane vectors are aligned to their size, up to 16 bytes.
fn vector_alignment(name: &str, size: u64) -> u64 {
    if name.ends_with(['2', '4']) && size.is_power_of_two() { size.min(16) } else { 1 }
}
