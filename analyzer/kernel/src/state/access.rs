//! What loads give and what stores leave. Private memory keeps its values; other memory is mostly data.

use super::{Cell, State};
use crate::values::{Form, Lanes, ObjectId, Space, Taint, Value, identity};
use cuda_lint_sema::{Type, TypeKind};
use smallvec::SmallVec;
use std::ops::Range;

/// A template can double an object at each level. The copy of a larger one is unknown.
const MAX_COPIED_CELLS: usize = 1024;

impl State<'_, '_> {
    /// The bytes of a place, if they are the same in all active threads.
    #[inline]
    pub fn bytes(&self, place: &Value) -> Option<Range<i64>> {
        place.common(self.paths.active()).map(|start| start..start.saturating_add(self.room(place.ty)))
    }

    /// The value of a whole private scalar, which is what most loads read.
    #[inline(always)]
    pub fn variable(&self, place: &Value) -> Option<&Value> {
        let object = &self.memory[place.target.filter(|it| it.space == Space::Private && place.taint.is_empty())?];
        match (object.contents.cells(), &place.lanes, place.form) {
            ([only], Lanes::Same(0), Form::Exact)
                if (only.value.ty, object.ty, only.whole.start) == (place.ty, place.ty, 0)
                    && only.value.form != Form::Zeroes =>
            {
                Some(&only.value)
            }
            _ => None,
        }
    }

    pub fn load(&mut self, place: &Value) -> Value {
        let Some(target) = place.target else {
            let taint = if place.is_data() { Taint::ANY_DATA } else { Taint::ANY_DATA | Taint::OPAQUE };
            return Value::unknown(identity(("at", place.id)), place.ty, taint);
        };
        match (target.space, self.bytes(place)) {
            (Space::Private, Some(bytes)) => {
                self.load_private(target, &bytes, place.ty).tainted(place.taint & Taint::CARRIED)
            }
            (Space::Private, None) => self.gather(target, place).unwrap_or_else(|| self.any_cell(target, place.ty)),
            (_, Some(bytes)) if !place.taint.intersects(Taint::ASSUMED | Taint::OPAQUE) => {
                if let Some(value) = self.memory[target].contents.whole(&bytes) {
                    return self.reinterpret(value, place.ty);
                }
                let id = self.identity_of_load(target, Some(bytes.start), place.id);
                let value = Value::unknown(id, place.ty, Taint::DATA);
                self.origins.load(&value, target, bytes.start);
                self.refine(value)
            }
            _ if place.is_exact() && !place.taint.contains(Taint::OPAQUE) => {
                let id = self.identity_of_load(target, None, place.id);
                Value { lanes: place.lanes.clone(), ..Value::unknown(id, place.ty, Taint::DATA | Taint::VARIES) }
            }
            _ => self.unknowns.fresh(place.ty, Taint::ANY_DATA),
        }
    }

    /// That of what a load from global memory gives now.
    pub fn identity_of_place(&self, place: &Value) -> u64 {
        let offset = self.bytes(place).map(|bytes| bytes.start);
        place.target.map_or(0, |target| self.identity_of_load(target, offset, place.id))
    }

    pub fn identity_of_load(&self, target: ObjectId, offset: Option<i64>, address: u64) -> u64 {
        identity((target, self.memory[target].stored, offset, address))
    }

    /// The bits of a value as another type of the same size. A place of unknown type keeps that of its value.
    #[inline]
    fn reinterpret(&self, value: &Value, ty: Type) -> Value {
        if value.ty == ty || self.unit.is_unresolved(ty) {
            return value.clone();
        }
        match value.form {
            Form::Zeroes => self.zero(ty).tainted(value.taint),
            Form::Callable(_) => value.clone(),
            _ if self.is_address(ty) && self.is_address(value.ty) => value.clone().with_type(ty),
            _ => Value::derived("bits", [value], ty),
        }
    }

    fn zero(&self, ty: Type) -> Value {
        match self.unit.kind(ty) {
            TypeKind::Float { .. } => Value::real(0.0, ty),
            _ if self.unit.is_integer(ty) || self.unit.is_pointer(ty) => Value::int(0, ty),
            _ => Value::of(Form::Zeroes, ty),
        }
    }

    fn load_private(&mut self, target: ObjectId, bytes: &Range<i64>, ty: Type) -> Value {
        let value = match self.memory[target].contents.overlapping(bytes) {
            [] => return Value::of(Form::Unset, ty).tainted(Taint::OPAQUE | Taint::VARIES),
            [only] if only.bytes == *bytes && only.whole == *bytes => return self.reinterpret(&only.value, ty),
            [only] if only.value.form == Form::Zeroes => self.zero(ty).tainted(only.value.taint),
            [only] => {
                let piece = only.piece(bytes.start, ty);
                self.origins.part(piece.id, ty, only.value.id, bytes.start - only.whole.start);
                piece
            }
            cells => Value::derived("cells", cells.iter().map(|cell| &cell.value), ty),
        };
        self.refine(value)
    }

    /// Each thread's own element of a private table of known numbers, or of pointers into one object.
    fn gather(&self, table: ObjectId, place: &Value) -> Option<Value> {
        let (contents, width) = (&self.memory[table].contents, self.room(place.ty));
        let at =
            |thread: usize| contents.whole(&(place.lanes.at(thread)..place.lanes.at(thread).saturating_add(width)));
        let target = at(self.paths.active().first().filter(|_| place.is_exact())?)?.target;
        let element = |thread| at(thread).filter(|it| it.is_exact() && it.target == target && it.ty == place.ty);
        let mut threads = self.paths.active().threads();
        let taint = threads.try_fold(place.taint & Taint::CARRIED, |all, thread| Some(all | element(thread)?.taint))?;
        let lanes = Lanes::from_fn(self.geometry.threads, |thread| element(thread).map_or(0, |it| it.lanes.at(thread)));
        Some(Value { target, ..Value::exact(lanes, place.ty, taint) })
    }

    /// What lies at an unknown place in a private object.
    fn any_cell(&mut self, target: ObjectId, ty: Type) -> Value {
        // A known number may be an index, and so must not pass for data.
        let taint = |cell: &Cell| if cell.value.is_exact() { Taint::OPAQUE } else { cell.value.taint };
        let cells = self.memory[target].contents.cells().iter();
        let taint = cells.fold(Taint::VARIES | Taint::MIXED, |all, cell| all | taint(cell));
        self.unknowns.fresh(ty, taint)
    }

    pub fn store(&mut self, place: &Value, value: Value) {
        let Some(target) = place.target else { return };
        match (target.space, self.bytes(place)) {
            (Space::Private, Some(bytes)) => self.store_private(target, Cell::new(bytes, value, 0), place.taint),
            (Space::Private, None) => {
                let mut cells = self.memory[target].contents.cells().iter();
                let is_data = value.is_data() && cells.all(|cell| !cell.value.lanes.is_each() || cell.value.is_data());
                self.forget(target, if is_data { Taint::DATA } else { Taint::OPAQUE });
            }
            (space, Some(bytes))
                if space.is_shared()
                    && let Some(kept) = self.seen_by_all(value) =>
            {
                self.memory.put(target, Cell::new(bytes, kept, 0))
            }
            (_, bytes) => self.memory.erase(target, bytes),
        }
    }

    /// What all threads find in a shared scalar that one of them has stored this value in. None for data.
    fn seen_by_all(&self, value: Value) -> Option<Value> {
        let kept = match (value.form, value.lanes.common(self.paths.active())) {
            (Form::Exact | Form::Free | Form::Real(_), Some(number)) => Value { lanes: Lanes::Same(number), ..value },
            _ if value.is_data() => return None,
            _ => Value::unknown(value.id, value.ty, value.taint - Taint::VARIES),
        };
        // Whichever threads' data led here, all threads read one value.
        let control = self.paths.control();
        Some(kept.tainted(if control.contains(Taint::ASSUMED) {
            (control - Taint::ASSUMED) | Taint::GUESS
        } else {
            control
        }))
    }

    /// The threads that wait elsewhere keep what they had.
    fn store_private(&mut self, target: ObjectId, mut cell: Cell, address: Taint) {
        let object = &self.memory[target];
        let rests_on = (address & Taint::CARRIED) | self.paths.control_after(object.made);
        cell.value.taint = (cell.value.taint | rests_on) - Taint::GARBAGE.when(rests_on.intersects(Taint::UNFOUNDED));
        if let Some(active) = self.paths.diverged()
            && object
                .owners
                .as_ref()
                .is_none_or(|all| all != active && !((**all & *self.paths.alive()) - **active).is_empty())
        {
            let (active, bytes) = (active.clone(), cell.bytes.clone());
            let new = if cell.whole == bytes { cell.value } else { cell.piece(bytes.start, Type::UNKNOWN) };
            let old = self.load_private(target, &bytes, new.ty);
            cell = Cell::new(bytes, self.merge(new, &old, &active), 0);
        }
        self.memory.put(target, cell);
    }

    /// Copies the members of a private object to another one by one, which keeps their values. False for other places.
    pub fn copy_private(&mut self, to: &Value, from: &Value) -> bool {
        let private = |place: &Value| place.target.filter(|it| it.space == Space::Private).zip(self.bytes(place));
        let (Some((target, into)), Some((source, bytes))) = (private(to), private(from)) else { return false };
        let cells = self.memory[source].contents.overlapping(&bytes);
        if cells.len() > MAX_COPIED_CELLS {
            return false;
        }
        let cells: SmallVec<[Cell; 4]> = cells.iter().map(|it| it.moved(&bytes, into.start - bytes.start)).collect();
        if self.paths.diverged().is_none() {
            self.memory.erase(target, Some(into));
        }
        cells.into_iter().for_each(|cell| self.store_private(target, cell, to.taint | from.taint));
        true
    }

    /// Gives an object unknown contents.
    pub fn forget(&mut self, target: ObjectId, taint: Taint) {
        self.memory.erase(target, None);
        if target.space == Space::Private {
            let ty = self.memory[target].ty;
            let value = self.unknowns.fresh(ty, taint | Taint::VARIES | Taint::MIXED);
            self.memory.put(target, Cell::new(0..self.room(ty), value, 0));
        }
    }
}
