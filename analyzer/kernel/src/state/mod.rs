//! One block of one launch, with all its threads in lock step. Nothing here looks for faults.

mod access;
pub mod arithmetic;
mod contents;
mod garbage;
mod geometry;
mod memory;
mod names;
mod origins;
mod paths;
mod unknowns;

pub use contents::Cell;
pub use garbage::Source;
pub use geometry::{Block, Geometry, Setup, Tile, clamped_row, tile};
pub use memory::{Memory, Object};
pub use paths::Paths;
pub use unknowns::Unknowns;

use crate::choices::{Choices, Chosen};
use crate::fault::{Action, Assumed, Use};
use crate::launch::{Launch, Number};
use crate::values::{Form, Mask, ObjectId, Space, Taint, Value};
use cuda_lint_ir::{BlockId, Builtin};
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::{Type, TypeKind, Unit};

/// The calls that lead to the current code, as far as a finding shows them.
#[derive(Clone, Copy, Default)]
pub struct Callers {
    /// The one in the kernel's own body.
    pub outermost: Option<Span>,
    /// How many threads have made that one.
    pub threads: usize,
    /// The one that stands for code with no source of its own.
    pub of_hidden_code: Option<Span>,
    /// The one of an accessor, which only does what it is told.
    pub of_accessor: Option<Span>,
}

impl Callers {
    pub fn visible(&self, span: Span) -> Span {
        self.of_hidden_code.unwrap_or(span)
    }

    /// Where a wrong index comes from.
    pub fn blame(&self, span: Span) -> Span {
        self.of_accessor.unwrap_or(self.visible(span))
    }
}

pub struct State<'a, 'p> {
    pub unit: &'a Unit<'p>,
    pub geometry: Geometry<'a>,
    pub paths: Paths,
    pub memory: Memory,
    pub unknowns: Unknowns<'a, 'p>,
    pub callers: Callers,
    pub origins: origins::Origins,
    pub garbage: garbage::Garbage,
}

impl<'a, 'p> State<'a, 'p> {
    pub fn new(unit: &'a Unit<'p>, launch: &'a Launch, setup: Setup) -> Self {
        let geometry = Geometry::new(launch, setup);
        let unknowns = Unknowns::new(unit, setup.guess, setup.guess == geometry.threads as i64);
        let (paths, memory, callers) = (Paths::new(geometry.threads), Memory::default(), Callers::default());
        State {
            unit,
            geometry,
            paths,
            memory,
            unknowns,
            callers,
            origins: Default::default(),
            garbage: Default::default(),
        }
    }

    /// What the run has chosen. Only one with a fault needs its values.
    pub fn choices(&self, with_values: bool) -> Choices {
        let Geometry { setup, block_index, .. } = self.geometry;
        let locate = |(id, value)| self.origins.locate(id).map(|(location, ty)| Chosen { location, ty, value });
        let mut values = Vec::from_iter(self.unknowns.chosen().take_while(|_| with_values).filter_map(locate));
        values.sort_by(|a, b| (&a.location, a.value).cmp(&(&b.location, b.value)));
        let grid = [0, 1, 2].map(|axis| self.geometry.builtin(Builtin::GridSize, axis).lanes.at(0));
        let inputs = self.geometry.launch.values.clone();
        Choices { grid, block: setup.shape, block_index, keeps_picks: setup.keeps_picks, inputs, values }
    }

    /// A type's size, or a stand-in for it.
    #[inline]
    pub fn room(&self, ty: Type) -> i64 {
        self.unit.room_of(ty).max(1) as i64
    }

    pub fn array_size(&self, ty: Type) -> Option<Number> {
        let TypeKind::Array(..) = self.unit.kind(ty) else { return None };
        Some(Number::sure(self.unit.size_of(ty)? as i64))
    }

    /// Makes an object for each active thread, and gives its place.
    pub fn allocate(&mut self, object: Object, reused: Option<&Value>) -> Value {
        let (ty, size, owners) = (object.ty, self.array_size(object.ty), self.paths.diverged().cloned());
        let id = self.memory.add(object, reused.and_then(|place| place.target));
        (self.memory[id].size, self.memory[id].owners) = (size, owners);
        Value::pointer(id, ty)
    }

    pub fn temporary(&mut self, ty: Type) -> Value {
        self.allocate(Object::new(Space::Private, symbol!(""), ty), None)
    }

    /// The code up to a block runs only if what the taint names is so.
    pub fn assume(&mut self, taint: Taint, until: BlockId) {
        self.paths.assume(taint, until, self.memory.now());
    }

    /// Data that the whole block shares becomes a free integer, or a pointer to an object of its own.
    pub fn refine(&mut self, value: Value) -> Value {
        if value.form != Form::Unknown || !value.is_data() || value.taint.contains(Taint::VARIES) {
            value
        } else if self.unit.is_integer(value.ty) {
            self.unknowns.free(value)
        } else if self.is_address(value.ty) {
            let target = self.memory.named(value.id, || Object::new(Space::Unsized, symbol!(""), Type::UNKNOWN));
            self.origins.pointer(value.id, target, 0);
            Value::pointer(target, value.ty)
        } else {
            value
        }
    }

    fn is_address(&self, ty: Type) -> bool {
        matches!(self.unit.kind(ty), TypeKind::Pointer(_) | TypeKind::Reference(_) | TypeKind::RvalueReference(_))
    }

    /// The place that a pointer points to.
    pub fn pointee(&self, pointer: Value) -> Value {
        match self.unit.element(pointer.ty) {
            Some(element) => pointer.with_type(element),
            None => Value::derived("pointee", [&pointer], Type::UNKNOWN),
        }
    }

    /// `value` in the threads of `mask`, and `other` in the rest.
    pub fn merge(&mut self, value: Value, other: &Value, mask: &Mask) -> Value {
        if other.form == Form::Unset {
            return value;
        }
        let garbage = self.garbage.blend(&value, other, mask);
        let [value, other] = [&value, other].map(|it| self.unknowns.concretize(it, None).into_owned());
        // Where one side is a bounded number, as in a clamp, the other is no longer all that it could be.
        let bounded = (value.taint ^ other.taint) & (Taint::LARGE | Taint::SPARE);
        let mut merged = value.merge(&other, mask, self.geometry.threads);
        merged.taint -= bounded;
        if merged.taint.contains(Taint::GARBAGE) {
            merged.id = self.unknowns.fresh(merged.ty, merged.taint).id;
            self.garbage.mark(&mut merged, garbage);
        }
        merged
    }

    /// The size of one element as the kernel declares the object, which may not be that of what an access takes.
    pub fn element_size(&self, object: ObjectId, accessed: Type) -> i64 {
        let object = &self.memory[object];
        let element = self.unit.innermost_element(object.pointee.unwrap_or(object.ty));
        // The offsets into a class of uncertain layout rest on the same stand-in for its size.
        let size = self.unit.size_of(element).or(self.unit.as_record(element).map(|_| self.unit.room_of(element)));
        let declared = size.filter(|size| *size > 0 && self.unit.size_of(accessed).is_some());
        declared.map_or(self.room(accessed), |size| size as i64)
    }

    pub fn use_by(&self, thread: usize, action: Action, span: Span) -> Use {
        Use { thread: self.geometry.coordinates(thread), action, span, call: self.callers.outermost }
    }

    /// The values of ours behind something with this taint.
    pub fn assumed(&self, taint: Taint) -> Assumed {
        self.assumed_at(taint, taint)
    }

    /// The same for an access. Unless its address is a guess, a size that no test asked for does not matter to it.
    pub fn assumed_at(&self, address: Taint, control: Taint) -> Assumed {
        let (setup, taint) = (&self.geometry.setup, address | control);
        let arguments = || self.unknowns.chosen_arguments(address.contains(Taint::GUESS));
        Assumed {
            inputs: taint.inputs(),
            arguments: if taint.contains(Taint::GUESS) { arguments() } else { Vec::new() },
            block: setup.is_shape_guessed.then_some(setup.shape),
        }
    }
}
