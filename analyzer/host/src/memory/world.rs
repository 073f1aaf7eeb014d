//! What the paths of one run share: its objects and unknowns. Nothing here depends on the way that a path took.

use super::{Contents, Fill, Found, Object, ObjectId};
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Space;
use cuda_lint_numbers::{ANY, Definition, Junction, NATURAL, Numbers, Poly, Sym};
use cuda_lint_preprocess::Span;
use cuda_lint_preprocess::{FileId, Symbol};
use cuda_lint_sema::{Scope, Type, TypeKind, Unit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;

/// Objects, each with an offset.
type Places = SmallVec<[(ObjectId, Poly); 2]>;

/// What tells globals of one name apart: the namespace, the file of one that is private to it, and any inner scope.
pub(crate) type Linkage = (Symbol, Option<FileId>, Option<Scope>);

pub(crate) struct World<'a, 'p> {
    pub unit: &'a Unit<'p>,
    pub numbers: Numbers,
    pub globals: FxHashMap<Symbol, SmallVec<[(Linkage, ObjectId); 1]>>,
    /// The work that the run has done, for its guards against extreme input.
    pub steps: usize,
    /// It has looked at the low bits of an address.
    pub tests_addresses: bool,
    /// The latest 32-bit products that may not fit, each with its factors unless it is known not to.
    pub narrow_products: Vec<(Poly, Option<[Poly; 2]>, Span)>,
    /// The inputs that were cut from 64 bits to 32, and where.
    pub cut_inputs: Vec<(Sym, Span)>,
    /// Those that have been taken from 32 bits to 64.
    pub widened_inputs: rustc_hash::FxHashSet<Sym>,
    /// The unknowns that a computed number has been measured against.
    pub thresholds: rustc_hash::FxHashSet<Sym>,
    /// The quotients that the host has multiplied by their divisors.
    pub scaled_quotients: rustc_hash::FxHashSet<Sym>,
    /// A tensor's count of elements, with the length of an axis that the run has asked for.
    pub factors: Vec<(Sym, Poly)>,
    /// False for the runs from which invariants are worked out.
    pub uses_invariants: bool,
    /// The pointer that stands for a choice among objects, so that all its uses meet.
    pub(super) stand_ins: FxHashMap<(Junction, Places), Pointer>,
    objects: Vec<Object>,
    /// The sources of bytes from outside that were copied, and are no less inputs in the copy.
    copied_inputs: SmallVec<[u32; 4]>,
    sources: u32,
    /// Where each unknown that came from memory was read.
    inputs: FxHashMap<Sym, Found>,
    /// The first variable that held each input.
    names: FxHashMap<Sym, Symbol>,
    revealed: FxHashMap<(u32, Poly, bool), Value>,
    /// The entry's tensors, by the source of their bytes, which copies share.
    arguments: SmallVec<[Argument; 2]>,
}

struct Argument {
    source: u32,
    name: Symbol,
    /// Code that was not run has had it, and may have checked it.
    is_lent: bool,
}

impl<'a, 'p> World<'a, 'p> {
    pub fn new(unit: &'a Unit<'p>) -> Self {
        let (numbers, globals, inputs, names, revealed, arguments) = Default::default();
        World {
            unit,
            numbers,
            globals,
            steps: 0,
            tests_addresses: false,
            narrow_products: Vec::new(),
            cut_inputs: Vec::new(),
            widened_inputs: Default::default(),
            thresholds: Default::default(),
            scaled_quotients: Default::default(),
            factors: Vec::new(),
            uses_invariants: false,
            stand_ins: FxHashMap::default(),
            copied_inputs: SmallVec::new(),
            objects: Vec::with_capacity(32),
            sources: 0,
            inputs,
            names,
            revealed,
            arguments,
        }
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    pub fn add_argument(&mut self, tensor: ObjectId, name: Symbol) {
        if let Fill::Unknown { source, .. } = self.object(tensor).initial {
            self.arguments.push(Argument { source, name, is_lent: false });
        }
    }

    fn argument(&self, fill: Fill) -> Option<&Argument> {
        self.arguments.iter().find(|it| matches!(fill, Fill::Unknown { source, .. } if source == it.source))
    }

    /// Bytes with this fill are copied out of an object.
    pub fn note_copy(&mut self, holder: ObjectId, fill: Fill) {
        let holder = self.object(holder);
        if let Fill::Unknown { source, .. } = fill
            && fill == holder.initial
            && (!holder.distinct || holder.input)
            && !self.copied_inputs.contains(&source)
        {
            self.copied_inputs.push(source);
        }
    }

    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_empty()
    }

    /// Code that is not run gets bytes with this fill.
    pub fn lend(&mut self, fill: Fill) {
        let Fill::Unknown { source, .. } = fill else { return };
        self.arguments.iter_mut().for_each(|it| it.is_lent |= it.source == source);
    }

    /// Whether these are the bytes of one of the entry's tensors, which code that was not run may have checked.
    pub fn is_lent(&self, fill: Fill) -> bool {
        self.argument(fill).is_some_and(|it| it.is_lent)
    }

    /// The name of the entry's tensor that has this storage, if the run has seen all that was done with that tensor.
    pub fn argument_behind(&self, storage: ObjectId) -> Option<Symbol> {
        self.argument(self.object(storage).found.as_ref()?.fill).filter(|it| !it.is_lent).map(|it| it.name)
    }

    /// The name of the entry's tensor that a number was read from.
    pub fn argument_holding(&self, input: Sym) -> Option<Symbol> {
        Some(self.argument(self.found(input)?.fill)?.name)
    }

    /// The id that the next object will get.
    pub fn next_object(&self) -> ObjectId {
        ObjectId(self.objects.len() as u32)
    }

    pub fn create(&mut self, mut object: Object) -> ObjectId {
        let id = self.next_object();
        object.identity.get_or_insert(id);
        self.objects.push(object);
        id
    }

    pub fn contents<'s>(&self, state: &'s State, id: ObjectId) -> Cow<'s, Contents> {
        state.contents(id).map_or_else(|| Cow::Owned(self.object(id).untouched(&state.globals)), Cow::Borrowed)
    }

    pub fn unknown_fill(&mut self, like: Option<ObjectId>) -> Fill {
        self.sources += 1;
        Fill::Unknown { source: self.sources, shift: 0, like }
    }

    /// An object that we did not see come to be, and that a pointer to may be null.
    pub fn outside_object(&mut self, ty: Type, like: Option<ObjectId>) -> ObjectId {
        let mut object = Object::new(Space::Unknown, ty, self.unknown_fill(None));
        if let Some(like) = like.map(|like| self.object(like)).filter(|like| like.space.is_cuda()) {
            (object.space, object.name, object.origin, object.identity) =
                (like.space, like.name, like.origin.clone(), like.identity);
        }
        (object.distinct, object.address) = (false, Some(self.numbers.fresh(Definition::Address, NATURAL)));
        self.create(object)
    }

    /// The address of an object from outside that surely exists, as what a reference refers to does.
    pub fn outside_place(&mut self, ty: Type) -> Value {
        let fill = self.unknown_fill(None);
        Value::pointer(self.create(Object { distinct: false, ..Object::new(Space::Unknown, ty, fill) }), ty)
    }

    /// An unknown value that equals itself, so that a test of it is remembered.
    pub fn fresh(&mut self, ty: Type, definition: Definition) -> Value {
        let range = match self.unit.kind(ty) {
            TypeKind::Pointer(pointee) => return Value::pointer(self.outside_object(pointee, None), pointee),
            TypeKind::Reference(referent) | TypeKind::RvalueReference(referent) => return self.outside_place(referent),
            TypeKind::Float { .. } | TypeKind::Void | TypeKind::Record(_) | TypeKind::Array(..) => {
                return Value::Unknown;
            }
            TypeKind::Bool => (0, 1),
            TypeKind::Int { signed: false, .. } => NATURAL,
            _ => ANY,
        };
        Value::int(self.numbers.fresh(definition, range))
    }

    pub fn lost_number(&mut self) -> Poly {
        self.numbers.fresh(Definition::Lost, ANY)
    }

    /// `sizeof`. A class of uncertain layout gets the size that its own offsets assume.
    pub fn size_of(&mut self, ty: Type) -> Poly {
        match self.unit.kind(ty) {
            TypeKind::Opaque(_) => self.numbers.defined(Definition::SizeOf(ty), (1, i64::MAX)),
            TypeKind::Unknown | TypeKind::Array(_, None) => self.numbers.fresh(Definition::Lost, (1, i64::MAX)),
            TypeKind::Array(element, Some(count)) => {
                let each = self.size_of(element);
                self.numbers.binary(BinaryOp::Mul, &each, &(count as i64).into())
            }
            _ => (self.unit.room_of(ty) as i64).into(),
        }
    }

    pub fn holds_address(&self, ty: Type) -> bool {
        self.unit.is_pointer(ty) || self.unit.referent(ty).is_some()
    }

    /// The value of bytes that have no cell. Unknown bytes give the same value whenever they are read.
    pub fn reveal(&mut self, place: Found, ty: Type) -> Value {
        let (source, shift, like) = match place.fill {
            // A member of a base that we cannot see has had its constructor.
            Fill::Undefined if ty == Type::UNKNOWN => return Value::Unknown,
            Fill::Undefined => return Value::Undefined,
            _ if matches!(self.unit.kind(ty), TypeKind::Float { .. }) => return Value::Unknown,
            Fill::Zero => return Value::int(0),
            Fill::Unknown { source, shift, like } => (source, shift, like),
        };
        let Some(position) = place.offset.plus(&shift.into()) else { return Value::Unknown };
        let key = (source, position, self.holds_address(ty));
        if let Some(value) = self.revealed.get(&key) {
            return value.clone();
        }
        let holder = self.object(place.holder);
        // What a forgotten object holds was computed by the program, and is no free input.
        let is_given = holder.input || self.copied_inputs.contains(&source) || self.argument(place.fill).is_some();
        let is_lost = holder.distinct && !is_given;
        let definition = if is_lost { Definition::Lost } else { Definition::Input };
        let value = match self.unit.kind(ty) {
            TypeKind::Pointer(pointee) => Value::pointer(self.outside_object(pointee, like), pointee),
            _ => self.fresh(ty, definition),
        };
        match &value {
            Value::Pointer(pointer) => self.object_mut(pointer.object).found = Some(place),
            other => self.inputs.extend(other.as_int().and_then(|int| Some((int.poly.as_sym()?, place)))),
        }
        self.revealed.insert(key, value.clone());
        value
    }

    /// The numbers that the run has already read in unknown bytes, by their offsets.
    pub fn revealed_numbers(&self, fill: Fill) -> impl Iterator<Item = (i64, &Value)> {
        self.revealed.iter().filter_map(move |((other, position, _), value)| match fill {
            Fill::Unknown { source, shift, .. } if source == *other && value.as_int().is_some() => {
                Some((position.as_constant()?.checked_sub(shift)?, value))
            }
            _ => None,
        })
    }

    /// The pointer that the run has already read at this offset of unknown bytes.
    pub fn revealed_pointer(&self, fill: Fill, offset: i64) -> Option<&Value> {
        let Fill::Unknown { source, shift, .. } = fill else { return None };
        self.revealed.get(&(source, offset.wrapping_add(shift).into(), true))
    }

    pub fn name_number(&mut self, number: &Poly, name: Symbol) {
        if let Some(sym) =
            number.as_sym().filter(|sym| !name.is_empty() && *self.numbers.definition(*sym) == Definition::Input)
        {
            self.names.entry(sym).or_insert(name);
        }
    }

    pub fn name_of(&self, input: Sym) -> Option<Symbol> {
        self.names.get(&input).copied()
    }

    pub fn found(&self, sym: Sym) -> Option<&Found> {
        self.inputs.get(&sym)
    }
}
