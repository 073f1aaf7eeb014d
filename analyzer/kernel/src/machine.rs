//! The state of one run: one block of one launch, with all its threads in lock step.

use crate::fault::{Assumed, Coordinates, Fault};
use crate::graph::Graph;
use crate::lanes::Lanes;
use crate::launch::{Input, Launch, Number, Pick};
use crate::mask::{Mask, WARP};
use crate::memory::{Object, Space};
use crate::trace::Trace;
use crate::value::{Form, ObjectId, Operand, Taint, Value, identity};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::cfg::{BlockId, Cfg};
use cuda_lint_sema::{Callable, Instance, Scope, Type, TypeKind, Unit};
use cuda_lint_syntax::ast::BinaryOp;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A step is an expression, or an operation on 64 threads.
const STEPS: u32 = 6_000;
/// For a kernel that uses shared memory, where faults lie deeper.
const SHARED_STEPS: u32 = 60_000;

/// The choices behind a run.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub shape: Coordinates,
    pub shape_guessed: bool,
    pub last_block: bool,
    /// Takes the other side of the branches that could go either way.
    pub contrary: bool,
    pub keeps_picks: bool,
    /// The first value for an unknown size. If it is the number of threads, all unknown sizes are.
    pub guess: i64,
}

/// What outlives a run.
#[derive(Default)]
pub struct Caches<'p> {
    pub graphs: FxHashMap<usize, Rc<Graph>>,
    pub lambdas: FxHashMap<(usize, Scope), Rc<[Callable<'p>]>>,
    pub survey: crate::survey::Survey,
}

pub struct Frame<'p> {
    pub cfg: Rc<Cfg<'p>>,
    pub locals: Vec<Option<Value>>,
    pub this: Option<Value>,
    pub call: Option<Span>,
    /// It or a caller says `volatile`.
    pub volatile: bool,
}

/// A branch whose outcome is not certain, until its sides meet.
pub struct Doubt {
    pub depth: usize,
    pub until: BlockId,
    pub taint: Taint,
    /// Objects below this one outlive the branch.
    pub first_object: ObjectId,
}

/// What the kernel showed of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// The axes of `threadIdx` that it reads.
    pub axes: [bool; 3],
    pub reads_block_size: bool,
    pub reads_grid_size: bool,
    pub uses_sized_buffer: bool,
    pub uses_shared: bool,
    pub uses_dynamic: bool,
    pub reads_at_guess: bool,
    pub has_barrier: bool,
    /// A branch could have gone the other way.
    pub has_choice: bool,
    /// The guessed shape overruns an array or fails an assertion.
    pub misfit: bool,
    pub static_shared_bytes: i64,
}

pub struct Machine<'a, 'p> {
    pub unit: &'a Unit<'p>,
    pub caches: &'a mut Caches<'p>,
    pub launch: &'a Launch,
    pub setup: Setup,
    pub threads: usize,
    pub thread_index: [Lanes; 3],
    pub block_index: Coordinates,
    /// The threads that run the current code, and those that have not left the kernel.
    pub active: Mask,
    pub alive: Mask,
    pub frames: Vec<Frame<'p>>,
    /// The calls that have begun and not ended.
    pub calls: usize,
    pub doubts: Vec<Doubt>,
    pub objects: Vec<Object>,
    /// Objects that are found again by an identity: variables, buffers, and the targets of unknown pointers.
    pub named: FxHashMap<u64, ObjectId>,
    pub closures: Vec<(Rc<[Callable<'p>]>, Option<Value>)>,
    /// For each free integer, its rank and the value that it got.
    pub free: FxHashMap<u64, (i64, Option<i64>)>,
    /// How many of them are the kernel's arguments, which come first.
    pub free_arguments: i64,
    /// The names of those, by identity.
    pub argument_names: Vec<(u64, Symbol)>,
    /// The offsets at which the kernel cuts its dynamic memory into arrays.
    pub cuts: Vec<i64>,
    /// The calls of warp intrinsics that only some of the live threads made.
    pub partial_calls: Vec<(Symbol, Span, Mask)>,
    /// The known floating-point numbers, by identity.
    pub reals: FxHashMap<u64, f64>,
    pub decisions: FxHashMap<u64, bool>,
    /// The last comparison of known numbers.
    pub ordering: Option<(BinaryOp, Lanes, Lanes)>,
    /// The last 32-bit product of `blockIdx`, and whether such a product was compared with a 64-bit size.
    pub product: Option<Span>,
    pub wide_guard: bool,
    /// The thread's global index was compared with a size.
    pub guarded: bool,
    pub trace: Trace,
    pub faults: Vec<Fault>,
    pub habits: Habits,
    /// How many tests and checked accesses have run: all that may differ from one round of a loop to the next.
    pub events: u32,
    pub steps: u32,
    pub stopped: bool,
}

impl<'a, 'p> Machine<'a, 'p> {
    pub fn new(unit: &'a Unit<'p>, caches: &'a mut Caches<'p>, launch: &'a Launch, setup: Setup) -> Self {
        let threads = setup.shape.iter().product::<i64>() as usize;
        let index = |axis: usize| match setup.shape[axis] {
            1 => Lanes::Same(0),
            size if size == threads as i64 => Lanes::counting(threads),
            size => {
                let below = setup.shape[..axis].iter().product::<i64>() as u16;
                Lanes::from_fn(threads, |thread| i64::from(thread as u16 / below % size as u16))
            }
        };
        let last = |size: Option<Number>| match size {
            Some(size) if setup.keeps_picks || !size.guessed => size.value - 1,
            _ => 1,
        };
        let all = Mask::below(threads);
        Machine {
            unit,
            caches,
            launch,
            setup,
            threads,
            thread_index: [0, 1, 2].map(index),
            block_index: if setup.last_block { launch.grid.map(last) } else { [0; 3] },
            active: all,
            alive: all,
            frames: Vec::new(),
            calls: 0,
            doubts: Vec::new(),
            objects: Vec::with_capacity(64),
            named: FxHashMap::default(),
            closures: Vec::new(),
            free: FxHashMap::default(),
            free_arguments: 0,
            argument_names: Vec::new(),
            cuts: Vec::new(),
            partial_calls: Vec::new(),
            reals: FxHashMap::default(),
            decisions: FxHashMap::default(),
            ordering: None,
            product: None,
            wide_guard: false,
            guarded: false,
            trace: Trace::new(all),
            faults: Vec::new(),
            habits: Habits::default(),
            events: 0,
            steps: 0,
            stopped: false,
        }
    }

    pub fn run_kernel(&mut self, kernel: &Instance<'p>) {
        let Some(cfg) = self.unit.cfg(kernel, View::Device) else { return };
        let mut locals = vec![None; cfg.locals.len()];
        for (slot, (param, ty)) in kernel.function.params.iter().zip(&kernel.params).enumerate() {
            let ty = self.unit.without_reference(*ty);
            let place = self.private(ty, param.name, Some(param.span));
            let input = self.launch.args.get(slot).filter(|_| !param.pack).unwrap_or(&Input::Unknown);
            self.receive(&place, input, identity(("parameter", slot)), param.name);
            locals[slot] = Some(place);
        }
        self.free_arguments = self.free.len() as i64;
        let volatile = self.caches.survey.says_volatile(kernel.function);
        self.frames.push(Frame { cfg, locals, this: None, call: None, volatile });
        self.run_frame(Type::VOID);
        self.drop_met_masks();
    }

    /// Stores what the host passes.
    fn receive(&mut self, place: &Value, input: &Input, id: u64, name: Symbol) {
        let ty = place.ty;
        let is_scalar = self.unit.is_integer(ty) || self.unit.is_unresolved(ty);
        let value = match input {
            // A pick of zero is one that the host's path forces.
            Input::Int(number) if is_scalar && (self.setup.keeps_picks || !number.guessed || number.value == 0) => {
                let taint = if number.guessed { Taint::PICK } else { Taint::empty() };
                Value::int(self.unit.wrap(number.value, ty), ty).tainted(taint)
            }
            Input::Null => Value::int(0, ty),
            Input::Pointer(buffer) if self.unit.as_record(ty).is_none() => {
                let known = |number: Option<Number>| number.filter(|n| self.setup.keeps_picks || !n.guessed);
                let (offset, size) = (known(buffer.offset), known(buffer.size));
                self.habits.uses_sized_buffer |= size.is_some();
                let target = self.named_object(identity(("buffer", buffer.id)), |_| Object {
                    size,
                    origin: buffer.allocated,
                    ..Object::new(Space::Buffer, name, Type::UNKNOWN)
                });
                let taint = match offset {
                    Some(offset) if offset.guessed => Taint::PICK,
                    Some(_) => Taint::empty(),
                    None => Taint::GUESS,
                };
                let lanes = Lanes::Same(offset.map_or(0, |offset| offset.value));
                Value { lanes, taint, ..Value::pointer(target, ty) }
            }
            _ => {
                self.argument_names.push((id, name));
                self.data(Value::unknown(id, ty, Taint::DATA))
            }
        };
        self.store_private(place, value);
        if let Input::Record(parts) = input {
            for (offset, part) in parts {
                if let Some((name, ty)) = self.scalar_at(ty, *offset) {
                    let inner = Value { lanes: place.lanes.map(|base| base + *offset as i64), ty, ..place.clone() };
                    self.receive(&inner, part, identity((id, offset)), name);
                }
            }
        }
    }

    fn scalar_at(&self, mut ty: Type, mut offset: u64) -> Option<(Symbol, Type)> {
        let mut name = symbol!("");
        loop {
            match self.unit.kind(ty) {
                TypeKind::Array(element, _) => (ty, offset) = (element, offset % self.unit.room_of(element).max(1)),
                TypeKind::Record(record) => {
                    let layout = self.unit.layout(record);
                    let fields = layout.fields.iter().map(|field| (field.name, field.ty, field.offset));
                    let mut parts = fields.chain(layout.bases.iter().map(|(ty, at)| (name, *ty, *at)));
                    let part = parts
                        .find(|(_, part, at)| *part != ty && (*at..at + self.unit.room_of(*part)).contains(&offset))?;
                    (name, ty, offset) = (part.0, part.1, offset - part.2);
                }
                _ => return (offset == 0).then_some((name, ty)),
            }
        }
    }

    /// Gives an unknown that the whole block read from memory the form that suits its type.
    pub fn data(&mut self, value: Value) -> Value {
        if !value.is_data() || value.taint.contains(Taint::VARIES) {
            value
        } else if self.unit.is_integer(value.ty) {
            let rank = self.free.len() as i64;
            self.free.entry(value.id).or_insert((rank, None));
            Value { form: Form::Free, lanes: Lanes::Same(0), ..value }
        } else if self.unit.is_pointer(value.ty) {
            let target = self.named_object(value.id, |_| Object::new(Space::Unsized, symbol!(""), Type::UNKNOWN));
            Value::pointer(target, value.ty)
        } else {
            value
        }
    }

    /// Makes a free integer exact. It takes `wish` if it has no value yet.
    pub fn settle(&mut self, value: Value, wish: Option<i64>) -> Value {
        if !matches!(value.form, Form::Free) {
            return value;
        }
        let (rank, chosen) = self.free.entry(value.id).or_insert((0, None));
        // Later unknowns are larger, so that a range which is read as its start and its end is not empty.
        // All are powers of two, as many kernels require.
        let size = self.setup.guess << if self.setup.guess == self.threads as i64 { 0 } else { *rank % 4 };
        let usual = match self.unit.kind(value.ty) {
            TypeKind::Bool | TypeKind::Enum { .. } | TypeKind::Int { bytes: 1, .. } => 1,
            _ => size,
        };
        let chosen = self.unit.wrap(*chosen.get_or_insert(wish.unwrap_or(usual)), value.ty);
        Value::int(chosen, value.ty).tainted((value.taint - Taint::DATA) | Taint::GUESS)
    }

    /// Makes two integers exact, the first the smaller if either is still free.
    pub fn settle_in_order(&mut self, small: Value, large: Value) -> (Value, Value) {
        let guess = self.setup.guess;
        let below = Some(large.lanes.hull().0).filter(|least| large.is_exact() && (1..=16 * guess).contains(least));
        let small = self.settle(small, below.map(|least| least / 2));
        let above = Some(small.lanes.hull().1).filter(|most| small.is_exact() && *most >= guess);
        let large = self.settle(large, above.map(|most| (most / guess).saturating_add(2).saturating_mul(guess)));
        (small, large)
    }

    /// What the running of the current code rests on.
    pub fn control(&self) -> Taint {
        self.doubts.iter().fold(Taint::empty(), |all, doubt| all | doubt.taint)
    }

    pub fn doubt(&mut self, taint: Taint, until: BlockId) {
        let (taint, depth) = (taint & Taint::DOUBT, self.frames.len());
        let covered = |doubt: &Doubt| doubt.depth == depth && doubt.until == until && doubt.taint.contains(taint);
        if !taint.is_empty() && !self.doubts.last().is_some_and(covered) {
            self.doubts.push(Doubt { depth, until, taint, first_object: self.objects.len() });
        }
    }

    /// Runs part of an expression for some threads only.
    pub fn under<T>(&mut self, mask: Mask, taint: Taint, run: impl FnOnce(&mut Self) -> T) -> T {
        let (active, doubts) = (std::mem::replace(&mut self.active, mask), self.doubts.len());
        self.doubt(taint, BlockId::MAX);
        let result = run(self);
        self.doubts.truncate(doubts);
        self.active = active;
        result
    }

    pub fn budget(&self) -> u32 {
        if self.habits.uses_shared { SHARED_STEPS } else { STEPS }
    }

    pub fn is_spent(&self) -> bool {
        self.steps > self.budget()
    }

    pub fn has_ended(&self) -> bool {
        self.stopped || self.is_spent()
    }

    pub fn charge(&mut self, lanes: &Lanes) {
        if lanes.is_each() {
            self.steps += self.threads as u32 / 128;
        }
    }

    pub fn frame(&self) -> &Frame<'p> {
        &self.frames[self.frames.len() - 1]
    }

    pub fn set_local(&mut self, slot: usize, place: Value) {
        let depth = self.frames.len() - 1;
        self.frames[depth].locals[slot] = Some(place);
    }

    /// An unknown that equals no other.
    pub fn fresh(&mut self, ty: Type, taint: Taint) -> Value {
        self.steps += 1;
        Value::unknown(identity(("fresh", self.steps)), ty, taint)
    }

    pub fn lost(&mut self, ty: Type) -> Operand {
        Operand::Value(self.fresh(ty, Taint::OPAQUE | Taint::VARIES))
    }

    /// The values of ours behind something with this taint.
    pub fn assumed(&self, taint: Taint) -> Assumed {
        let chosen = |&(id, name): &(u64, Symbol)| Some(Pick { name, value: self.free.get(&id)?.1? });
        let arguments = self.argument_names.iter().filter(|_| taint.contains(Taint::GUESS));
        Assumed {
            launch_picks: self.setup.keeps_picks && taint.intersects(Taint::PICK | Taint::GRID),
            arguments: arguments.filter_map(chosen).collect(),
            block: self.setup.shape_guessed.then_some(self.setup.shape),
        }
    }

    /// Whether two threads may be in one warp.
    pub fn share_a_warp(&self, a: usize, b: usize) -> bool {
        let lanes = if self.launch.is_hip { 2 * WARP } else { WARP };
        a / lanes == b / lanes
    }

    pub fn shape_taint(&self) -> Taint {
        if self.setup.shape_guessed { Taint::SHAPE } else { Taint::empty() }
    }
}

pub fn coordinates([x, y, _]: Coordinates, thread: usize) -> Coordinates {
    let thread = thread as i64;
    [thread % x, thread / x % y, thread / (x * y)]
}
