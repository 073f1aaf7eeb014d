//! The memory model: objects, and their contents along one path.

mod choice;
mod contents;
mod merge;
mod object;
mod table;
mod transfer;

pub use contents::{Cell, Contents, Fill, Life, Region};
pub use cuda_lint_models::{Allocator, Space};
pub use object::{Freed, Object, ObjectId};
pub use table::CAPACITY;

use crate::numbers::{ANY, Definition, Facts, NATURAL, Numbers, Poly, Range};
use crate::streams::Streams;
use crate::value::{Note, Pointer, Value};
use cuda_lint_sema::{Type, TypeKind, Unit};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use table::Table;

/// Beyond this many cells, a store forgets the oldest number.
const MAX_CELLS: usize = 160;

/// The most that a kernel's arguments may take.
const MAX_SCANNED_BYTES: i64 = 4096;

/// All that differs between paths.
#[derive(Clone)]
pub struct State {
    memory: Table<Contents>,
    pub facts: Facts,
    pub streams: Rc<Streams>,
    /// Allocations that have lost a pointer since the program last used the GPU.
    pub dropped: Vec<ObjectId>,
}

/// All that the paths of one run share.
pub struct World<'u, 'p> {
    pub unit: &'u Unit<'p>,
    pub numbers: Numbers,
    objects: Vec<Object>,
    sources: u32,
    /// Where each unknown that came from outside was read.
    inputs: FxHashMap<crate::numbers::Sym, (ObjectId, Poly)>,
    revealed: FxHashMap<(u32, Poly, bool), Value>,
}

impl Default for State {
    fn default() -> Self {
        thread_local! { static IDLE: Rc<Streams> = Rc::default(); }
        State { memory: Table::default(), facts: Facts::default(), streams: IDLE.with(Rc::clone), dropped: Vec::new() }
    }
}

impl State {
    pub fn contents(&self, object: ObjectId) -> Option<&Contents> {
        self.memory.get(object.0)
    }

    pub fn with_facts(self, facts: Facts) -> State {
        State { facts, ..self }
    }

    pub fn discard(&mut self, object: ObjectId) {
        self.memory.remove(object.0);
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        self.memory.keys().into_iter().map(ObjectId)
    }
}

impl<'u, 'p> World<'u, 'p> {
    pub fn new(unit: &'u Unit<'p>) -> Self {
        World {
            unit,
            numbers: Numbers::default(),
            objects: Vec::with_capacity(256),
            sources: 0,
            inputs: FxHashMap::default(),
            revealed: FxHashMap::default(),
        }
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    /// The id that the next object will get.
    pub fn next_object(&self) -> ObjectId {
        ObjectId(self.objects.len() as u32)
    }

    pub fn create(&mut self, mut object: Object) -> ObjectId {
        object.identity.get_or_insert(self.next_object());
        self.objects.push(object);
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub fn unknown_fill(&mut self, like: Option<ObjectId>) -> Fill {
        self.sources += 1;
        Fill::Unknown { source: self.sources, shift: 0, like }
    }

    /// An object that we did not see come to be, and that a pointer to may be null.
    pub fn outside_object(&mut self, ty: Type, like: Option<ObjectId>) -> ObjectId {
        let mut object = Object::new(Space::Unknown, ty, self.unknown_fill(None));

        if let Some(like) = like.map(|like| self.object(like)).filter(|like| like.space.is_cuda()) {
            (object.space, object.name, object.origin) = (like.space, like.name, like.origin.clone());
            object.identity = like.identity;
        }
        (object.distinct, object.escaped, object.written, object.filled) = (false, true, true, true);
        object.address = Some(self.numbers.fresh(Definition::Blur, NATURAL));
        self.create(object)
    }

    pub fn contents_mut<'s>(&self, state: &'s mut State, object: ObjectId) -> &'s mut Contents {
        state.memory.get_or_insert(object.0, || self.object(object).first_contents())
    }

    pub fn range_of_type(&self, ty: Type) -> Range {
        match self.unit.kind(ty) {
            TypeKind::Bool => (0, 1),
            TypeKind::Int { signed: false, .. } => NATURAL,
            _ => ANY,
        }
    }

    /// An unknown value that equals itself, so that a test of it is remembered.
    pub fn fresh(&mut self, ty: Type, definition: Definition) -> Value {
        match self.unit.kind(ty) {
            TypeKind::Pointer(pointee) => Value::Pointer(Pointer::to(self.outside_object(pointee, None), pointee)),
            TypeKind::Reference(pointee) | TypeKind::RvalueReference(pointee) => {
                let object = self.outside_object(pointee, None);
                self.object_mut(object).address = None;
                Value::Pointer(Pointer::to(object, pointee))
            }
            TypeKind::Float { .. } | TypeKind::Void | TypeKind::Record(_) | TypeKind::Array(..) => Value::Unknown,
            _ => Value::int(self.numbers.fresh(definition, self.range_of_type(ty))),
        }
    }

    fn holds_address(&self, ty: Type) -> bool {
        self.unit.is_pointer(ty) || self.unit.referent(ty).is_some()
    }

    pub fn load(&mut self, state: &State, place: &Pointer, ty: Type) -> Value {
        let size = self.unit.room_of(ty) as i64;
        let mut fill = self.object(place.object).initial;
        let preset = self.object(place.object).preset.clone();
        if let Some(contents) = state.contents(place.object).or(preset.as_deref()) {
            if let Some(cell) = contents.cell(&place.offset) {
                let fits = cell.size == size || self.unit.is_unresolved(ty) || self.unit.is_unresolved(cell.ty);
                return if fits { self.trusted(place.object, cell.value.clone(), ty) } else { Value::Unknown };
            }
            let blurred = contents.cells.iter().any(|cell| self.may_overlap(cell, place, size, &state.facts));
            fill = match place.offset.as_constant() {
                Some(offset) if !blurred => contents.fill_at(offset),
                None if !blurred && contents.regions.is_empty() => contents.fill,
                _ if self.holds_address(ty) => {
                    let like = self.common_space(contents, place, None, &state.facts);
                    // A pointer that we cannot name may now be freed or written through.
                    let cells = contents.cells.iter().filter(|cell| self.may_overlap(cell, place, size, &state.facts));
                    cells
                        .map(|cell| cell.value.clone())
                        .collect::<Vec<_>>()
                        .iter()
                        .for_each(|value| self.escape(value));
                    self.unknown_fill(like)
                }
                _ => return Value::Unknown,
            };
        }
        let value = self.read_fill(fill, place.object, &place.offset, ty);
        self.trusted(place.object, value, ty)
    }

    /// An empty slot of an object that others can reach may have been filled behind our back.
    fn trusted(&self, object: ObjectId, value: Value, ty: Type) -> Value {
        let empty = matches!(value, Value::Undefined) || (value.is_null() && self.unit.is_pointer(ty));
        let object = self.object(object);
        if empty && object.escaped && object.distinct { Value::Unknown } else { value }
    }

    fn read_fill(&mut self, fill: Fill, object: ObjectId, offset: &Poly, ty: Type) -> Value {
        let (source, shift, like) = match fill {
            // A member of a base that we cannot see has had its constructor.
            Fill::Undefined if ty == Type::UNKNOWN => return Value::Unknown,
            Fill::Undefined => return Value::Undefined,
            _ if matches!(self.unit.kind(ty), TypeKind::Float { .. }) => return Value::Unknown,
            Fill::Zero => return Value::int(0),
            Fill::Unknown { source, shift, like } => (source, shift, like),
        };
        let Some(position) = offset.plus(&shift.into()) else { return Value::Unknown };
        let key = (source, position, self.holds_address(ty));
        if let Some(value) = self.revealed.get(&key) {
            return value.clone();
        }
        let value = match self.unit.kind(ty) {
            TypeKind::Pointer(pointee) => Value::Pointer(Pointer::to(self.outside_object(pointee, like), pointee)),
            // What a forgotten object holds was computed by the program, and is no free input.
            _ => self.fresh(
                ty,
                if self.object(object).distinct && !self.object(object).input {
                    Definition::Blur
                } else {
                    Definition::Input
                },
            ),
        };
        if let Value::Pointer(pointer) = &value {
            self.object_mut(pointer.object).found_in = Some((object, offset.clone()));
        }
        self.inputs.extend(value.as_int().and_then(|int| Some((int.poly.as_sym()?, (object, offset.clone())))));
        self.revealed.insert(key, value.clone());
        value
    }

    /// The pointers that the run has read from bytes of unknown value, of which this object holds a copy.
    pub fn pointers_revealed_in(&self, state: &State, object: ObjectId) -> Vec<Value> {
        let (Some(contents), size) = (state.contents(object), self.unit.room_of(self.object(object).ty) as i64) else {
            return Vec::new();
        };
        let revealed =
            (0..size.min(MAX_SCANNED_BYTES)).step_by(8).filter_map(|offset| match contents.fill_at(offset) {
                Fill::Unknown { source, shift, .. } => {
                    self.revealed.get(&(source, offset.wrapping_add(shift).into(), true))
                }
                _ => None,
            });
        revealed.cloned().collect()
    }

    pub fn found_in(&self, sym: crate::numbers::Sym) -> Option<&(ObjectId, Poly)> {
        self.inputs.get(&sym)
    }

    #[inline]
    fn may_overlap(&self, cell: &Cell, place: &Pointer, size: i64, facts: &Facts) -> bool {
        if let (Some((start, end)), Some(offset)) = (window(place), cell.offset.as_constant())
            && !(start..end).contains(&offset)
        {
            return false;
        }
        match cell.offset.as_constant().zip(place.offset.as_constant()) {
            Some((start, offset)) => start.checked_sub(offset).is_none_or(|gap| gap < size && -cell.size < gap),
            None => self.may_overlap_at_unknown_offset(cell, place, size, facts),
        }
    }

    fn may_overlap_at_unknown_offset(&self, cell: &Cell, place: &Pointer, size: i64, facts: &Facts) -> bool {
        let Some(gap) = cell.offset.minus(&place.offset) else { return true };
        if let Some(gap) = gap.as_constant() {
            return gap < size && -cell.size < gap;
        }
        // Different fields of an array's elements never meet.
        let (stride, (low, high)) = (gap.stride(), self.numbers.range(&gap, facts));
        let residue = gap.constant_part().rem_euclid(stride);
        low < size && -cell.size < high && (residue < size || stride - residue < cell.size)
    }

    /// An object whose space is shared by every pointer that `place` may hold, and by `extra`.
    fn common_space(
        &self,
        contents: &Contents,
        place: &Pointer,
        extra: Option<&Value>,
        facts: &Facts,
    ) -> Option<ObjectId> {
        let mut all: Vec<Option<ObjectId>> = Vec::new();
        let cells = contents.cells.iter().filter(|cell| self.may_overlap(cell, place, 8, facts));
        for value in cells.map(|cell| &cell.value).chain(extra) {
            value.each_pointer(&mut |pointer| all.push(Some(pointer.object)));
        }
        let fill = window(place).map_or(contents.fill, |(start, _)| contents.fill_at(start));
        all.extend(fill.like().map(Some));
        // An array of structs has pointers of several kinds, and one `like` cannot describe them.
        let is_table =
            window(place).is_some() || self.unit.is_pointer(self.unit.innermost_element(self.object(place.object).ty));
        let first = (*all.first()?)?;
        let space = self.object(first).space;
        (is_table && place.offset.stride() <= 8 && all.iter().flatten().all(|other| self.object(*other).space == space))
            .then_some(first)
    }

    pub fn store(&mut self, state: &mut State, place: &Pointer, ty: Type, value: Value) {
        let size = self.unit.room_of(ty) as i64;
        let value = if matches!(value, Value::Unknown) { self.fresh(ty, Definition::Blur) } else { value };
        let object = self.object_mut(place.object);
        (object.written, object.filled) = (true, true);
        if !object.distinct || object.escaped {
            value.each_pointer(&mut |pointer| {
                let held = self.object_mut(pointer.object);
                held.escaped |= held.space.is_cuda();
            });
        }
        let facts = state.facts.clone();
        let contents = self.contents_mut(state, place.object);
        let exact = place.offset.as_constant().is_some();
        if let Some(cell) =
            contents.cells.iter_mut().find(|cell| cell.offset == place.offset && cell.size == size && exact)
        {
            (cell.ty, cell.value) = (ty, value);
            return;
        }
        if !exact {
            let like =
                if self.unit.is_pointer(ty) { self.common_space(contents, place, Some(&value), &facts) } else { None };
            let fill = self.unknown_fill(like);
            match window(place) {
                Some((start, end)) => contents.cover(Region { start, end, fill }),
                None => (contents.fill, contents.regions) = (fill, Vec::new()),
            }
        }
        let mut lost: Vec<Cell> =
            contents.cells.extract_if(.., |cell| self.may_overlap(cell, place, size, &facts)).collect();
        if contents.cells.len() >= MAX_CELLS {
            let oldest = contents.cells.iter().position(|cell| !matches!(cell.value, Value::Pointer(_))).unwrap_or(0);
            lost.push(contents.cells.remove(oldest));
        }
        for cell in lost.iter().filter(|cell| cell.offset != place.offset || cell.size != size) {
            if let Some(start) = cell.offset.as_constant().filter(|_| exact) {
                contents.cover(Region { start, end: start.saturating_add(cell.size), fill: self.unknown_fill(None) });
            }
            self.escape(&cell.value);
        }
        if exact || !matches!(value, Value::Unknown) {
            // Most objects are scalars.
            contents.cells.reserve_exact(usize::from(contents.cells.is_empty()));
            contents.cells.push(Cell { offset: place.offset.clone(), size, ty, value });
        }
    }

    /// We can no longer tell who holds this pointer, nor what is done through it.
    pub fn escape(&mut self, value: &Value) {
        value.each_pointer(&mut |pointer| {
            let object = self.object_mut(pointer.object);
            (object.escaped, object.written, object.filled, object.consumed) = (true, true, true, true);
        });
    }

    /// The free that surely came before this point of the run.
    pub fn freed<'s>(&self, state: &'s State, object: ObjectId) -> Option<&'s Rc<Freed>> {
        match &state.contents(object)?.life {
            Life::Freed(freed) => Some(freed),
            Life::FreedIf(junction, first, freed) => {
                let certain = self.numbers.took(*junction, &state.facts) == Some(*first);
                let follows = || !freed.by_owner && self.numbers.always_follows(*junction, *first, &state.facts);
                (certain || follows()).then_some(freed)
            }
            _ => None,
        }
    }

    pub fn is_alive(&self, state: &State, object: ObjectId) -> bool {
        state.contents(object).is_some_and(|contents| matches!(contents.life, Life::Live))
    }
}

fn window(place: &Pointer) -> Option<(i64, i64)> {
    match place.note.as_deref()? {
        Note::Window(start, end) => Some((*start, *end)),
        _ => None,
    }
}
