//! What the interpreter tells the rules, and what they may ask of it.

use crate::memory::{Allocator, Fill, Freed, Object, ObjectId, State, World};
use crate::numbers::{Fact, Poly};
use crate::site::Site;
use crate::streams::{Extent, Work};
use crate::value::{Int, Pointer, Value};
use cuda_lint_kernel::Launch;
pub use cuda_lint_models::Side;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Type, Unit};
use cuda_lint_syntax::ast::BinaryOp;
use std::rc::Rc;

pub trait Observer<'p> {
    /// Returns whether the event is a fault. A faulty call has no effect.
    fn observe(&mut self, event: &Event, context: &Context<'_, 'p>) -> bool;
}

pub enum Event<'a> {
    /// A multiple of this `sizeof` is multiplied by a size, and so serves as a count of elements.
    ScaledAgain(&'a Site),
    HostAccess(&'a HostAccess),
    Allocate(&'a Allocate),
    Free(&'a Free),
    Transfer(&'a Transfer),
    DeviceUse(&'a DeviceUse),
    /// Something is named as a `__device__` variable, other than in a copy.
    SymbolUse(&'a Site, Symbol, &'a Argument),
    Launch(&'a Site, &'a Launch),
    /// New work, and the pending work that nothing orders before it.
    Enqueue(&'a Work, &'a [Rc<Work>]),
    /// No pointer to a live allocation is left. `goes_on` if the program has more to do.
    Lost {
        object: ObjectId,
        site: &'a Site,
        goes_on: bool,
    },
    /// The program ends normally, with these kernels' output unflushed.
    Exit(&'a Site, &'a [Rc<Work>]),
    /// A host clock reading is subtracted from a later one, at which this work, issued between them, was pending.
    Stopwatch {
        start: &'a Site,
        stop: &'a Site,
        work: &'a Work,
    },
    /// `cudaEventElapsedTime` gets an event that is recorded at this pending marker.
    Elapsed(&'a Site, &'a Work),
    /// Nothing asked for the error of this launch.
    UncheckedLaunch(&'a Site),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub value: Value,
    pub span: Span,
    /// As the expression has it, before any conversion to `void*`.
    pub ty: Type,
}

pub struct HostAccess {
    pub site: Site,
    pub pointer: Pointer,
    pub size: Option<Poly>,
    pub write: bool,
    /// It goes through a `volatile` pointer, as when the host polls on purpose.
    pub volatile: bool,
    /// The library function that makes it.
    pub through: Option<Symbol>,
}

pub struct Allocate {
    pub site: Site,
    pub function: Symbol,
    /// Where the pointer is to be stored.
    pub target: Argument,
    /// The argument with its casts taken off.
    pub written: Option<Argument>,
    /// That is, or lies in, a parameter taken by value, so the caller never sees what is stored there.
    pub written_is_copy: bool,
}

pub struct Free {
    pub site: Site,
    pub function: Symbol,
    /// Where the function's name is written.
    pub name_span: Option<Span>,
    pub frees: Allocator,
    pub pointer: Argument,
}

pub struct Buffer {
    pub argument: Argument,
    pub side: Side,
    /// The bytes from the pointer to the last one that is touched.
    pub reach: Option<Poly>,
}

/// A copy, or with no source a memset.
pub struct Transfer {
    pub site: Site,
    pub function: Symbol,
    pub destination: Buffer,
    pub source: Option<Buffer>,
    /// In bytes; of one row, if there are rows.
    pub size: Argument,
    pub has_rows: bool,
    pub kind: Option<Argument>,
    pub fill: Option<Argument>,
    /// A function of the C library, which runs on the host.
    pub on_host: bool,
    /// The path rests on a guess about how often a loop runs.
    pub guessed: bool,
}

/// A kernel or a device library dereferences a pointer.
#[derive(Clone)]
pub struct DeviceUse {
    pub site: Site,
    pub function: Symbol,
    /// The argument through which it is reached, where that is known.
    pub argument: Option<Argument>,
    /// The pointer as the host made it; null or never set if it is no pointer.
    pub value: Value,
    /// Where the kernel does it.
    pub access: Option<Span>,
    /// It reads the memory, and writes it only by updating what it read.
    pub reads_first: bool,
    /// The end of the bytes that it uses, where that is a known number.
    pub reach: Option<i64>,
    /// The kernel tests it against zero.
    pub tests: bool,
    /// Where the kernel reads it for more than such a test.
    pub values_read: Vec<Extent>,
    /// No unknown flag guards it.
    pub certain: bool,
}

impl Transfer {
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        std::iter::once(&self.destination).chain(&self.source)
    }

    pub fn bytes(&self) -> Option<&Int> {
        self.size.value.as_int()
    }
}

impl Buffer {
    pub fn pointer(&self) -> Option<&Pointer> {
        self.argument.value.as_pointer()
    }
}

/// A read-only view of the state in which an event happens.
pub struct Context<'a, 'p> {
    pub(crate) world: &'a World<'a, 'p>,
    pub(crate) state: &'a State,
    pub api: &'a crate::Api,
    /// The code is written for HIP.
    pub is_hip: bool,
    /// Kernels may use pageable memory here.
    pub pageable_access: bool,
    /// The current function is `__host__ __device__`, or has a qualifier that we cannot see.
    pub may_be_device_code: bool,
    /// The run has skipped a loop's first rounds, so memory may be unset for that reason alone.
    pub skipped_rounds: bool,
    pub(crate) selected_from: Option<ObjectId>,
}

impl<'p> Context<'_, 'p> {
    pub fn unit(&self) -> &Unit<'p> {
        self.world.unit
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        self.world.object(id)
    }

    /// Whether the program may have come this way only because the object is in another space than we think:
    /// a flag that we do not know chose between this branch and another that handles memory.
    pub fn is_space_in_doubt(&self, id: ObjectId) -> bool {
        self.selected_from.is_some_and(|first| id < first || !self.object(id).distinct)
    }

    /// Work that is being captured runs later, when its memory may have been written.
    pub fn is_capturing(&self) -> bool {
        !self.state.streams.capturing.is_empty()
    }

    pub fn freed(&self, id: ObjectId) -> Option<&Freed> {
        self.world.freed(self.state, id).map(|freed| &**freed)
    }

    /// The value stored at a place, if one was.
    pub fn stored_at(&self, place: &Pointer) -> Option<Value> {
        let cell = self.state.contents(place.object)?.cell(&place.offset)?;
        Some(self.world.resolve(cell.value.clone(), &self.state.facts))
    }

    /// Whether the pointer at a place was never set, or is null.
    pub fn is_unset(&self, place: &Pointer) -> bool {
        let is_empty = |value: Value| value.is_null() || matches!(value, Value::Undefined);
        let fill = self.state.contents(place.object).zip(place.offset.as_constant()).map(|(it, at)| it.fill_at(at));
        self.stored_at(place).map_or(matches!(fill, Some(Fill::Undefined | Fill::Zero)), is_empty)
    }

    /// Whether, since the call began, the path has passed a test that no input of the run decides.
    pub fn is_in_doubt_within(&self, call: &crate::Call) -> bool {
        self.state.facts.since(&call.facts).any(|fact| match fact {
            Fact::Within(core, ..) | Fact::Differs(core, _) => {
                core.syms().any(|sym| *self.world.numbers.definition(sym) == crate::numbers::Definition::Blur)
            }
            Fact::Opaque => true,
            Fact::Took(..) => false,
        })
    }

    pub fn value_of(&self, poly: &Poly) -> Option<i64> {
        self.world.numbers.value(poly, &self.state.facts)
    }

    /// Whether `a op b` provably holds.
    pub fn holds(&self, a: &Poly, op: BinaryOp, b: &Poly) -> bool {
        a.minus(b).is_some_and(|gap| self.world.numbers.decide(op, &gap, &self.state.facts) == Some(true))
    }

    /// `sizeof`, as a number or as the unknown that stands for it.
    pub fn size_of(&self, ty: Type) -> Option<Poly> {
        self.unit().size_of(ty).map(|size| Poly::from(size as i64)).or_else(|| self.world.numbers.known_size(ty))
    }

    pub fn was_freed_on_host(&self, freed: &Freed) -> bool {
        !matches!(freed.allocator, Allocator::Device | Allocator::Pinned) && !self.api.is_gpu_call(freed.by)
    }

    /// Whether the type stands for any, rather than for one from a missing header.
    pub fn is_template_parameter(&self, ty: Type) -> bool {
        self.unit().is_placeholder(ty)
    }

    /// Whether every unknown in it is an input or a `sizeof`, and so not a remainder or a test that may well be zero.
    pub fn is_plain_size(&self, poly: &Poly) -> bool {
        use crate::numbers::Definition::{Input, Named, SizeOf};
        poly.syms().all(|sym| matches!(self.world.numbers.definition(sym), Input | Named(_) | SizeOf(_)))
    }

    /// The work that may still be running.
    pub fn pending(&self) -> impl Iterator<Item = &Work> {
        self.state.streams.pending.iter().map(|work| &**work).filter(|work| work.was_issued(self.world, self.state))
    }

    /// Downloads to pageable memory, which are over but were never waited for.
    pub fn staged(&self) -> impl Iterator<Item = &Work> {
        self.state.streams.staged.iter().map(|work| &**work)
    }

    /// The bytes that an access touches; in a loop over a known range, those of all its remaining rounds.
    pub fn extent_of(&self, access: &HostAccess) -> Extent {
        let (numbers, offset) = (&self.world.numbers, &access.pointer.offset);
        let (first, last) = numbers.range(offset, &self.state.facts);
        match access.size.as_ref().and_then(Poly::as_constant) {
            Some(size)
                if last < i64::MAX / 2
                    && offset.stride() == size
                    && offset.syms().count() == 1
                    && offset
                        .syms()
                        .all(|sym| *numbers.definition(sym) == crate::numbers::Definition::Round { dense: true }) =>
            {
                Extent { start: first.into(), length: Some((last - first + size).into()), dense: true }
            }
            _ => Extent { start: offset.clone(), length: access.size.clone(), dense: true },
        }
    }

    /// Whether two extents of an object surely share a byte.
    pub fn overlap(&self, object: ObjectId, a: &Extent, b: &Extent) -> bool {
        let size = self.object(object).size.as_ref().map(|size| &size.poly);
        let whole = |extent: &Extent| {
            extent.dense
                && extent.start.as_constant() == Some(0)
                && extent.length.is_some()
                && extent.length.as_ref() == size
        };
        let starts_in = |inner: &Extent, outer: &Extent| {
            let Some(gap) = inner.start.minus(&outer.start) else { return false };
            let within = |length: &Poly| self.holds(&gap, BinaryOp::Lt, length);
            (outer.dense || inner.dense)
                && self.holds(&gap, BinaryOp::Ge, &Poly::default())
                && outer.length.as_ref().is_some_and(within)
        };
        a.start == b.start || whole(a) || whole(b) || starts_in(a, b) || starts_in(b, a)
    }
}
