//! Running a kernel as one symbolic thread, to learn what it does to the memory that the host knows.

mod footprint;
mod reuse;

pub(crate) use footprint::footprint;
pub(crate) use reuse::PastRuns;

use crate::memory::{ObjectId, bytes, cells, choice};
use crate::path::Path;
use crate::run::library::ModelCall;
use crate::run::{Access, AccessKind, Invocation, Passed, Side, calls};
use crate::state::{Extent, Touch};
use crate::value::{Pointer, Value};
use cuda_lint_ir::{BinaryOp, Body, Builtin};
use cuda_lint_models::{Effect, Role, Space};
use cuda_lint_numbers::{Definition, Fact, Facts, Poly};
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::{Type, TypeKind};

/// A guard against extreme input: past this many steps, a kernel's calls are no longer run.
const MAX_STEPS: usize = 50_000;
/// A callee that is given no memory of the host's is run if it leads to at most this many calls.
const LIGHT_CALLS: u32 = 4;
/// How many accesses of one kind are kept for each object.
const MAX_ACCESSES: usize = 6;
/// A stencil leaves out no more of its first elements.
const MAX_EDGE: i64 = 8;

#[derive(Clone, PartialEq)]
pub(crate) struct Sizes {
    pub grid: [Option<Poly>; 3],
    pub block: [Option<Poly>; 3],
}

/// What a thread did.
#[derive(Clone, Default)]
struct Trace {
    accesses: Vec<Traced>,
    stores_pointers: Vec<ObjectId>,
    /// The objects of the host's whose pointers it lost track of.
    escaped: Vec<ObjectId>,
    prints: Option<Span>,
    /// It ran no code that we do not see.
    is_complete: bool,
    is_cut_short: bool,
}

#[derive(Clone)]
struct Traced {
    touch: Touch,
    /// A write that does not start from the old value.
    overwrites: bool,
    /// A read whose value is only tested against zero.
    is_test: bool,
    certain: bool,
    bound: Option<Poly>,
    offset: Poly,
    span: Span,
}

struct Thread {
    trace: Trace,
    /// For each of the [`Builtin`]s but the warp's size, its three axes.
    builtins: [[Poly; 3]; 4],
    /// Objects from here on are the thread's own.
    first_local: ObjectId,
    start: Facts,
    /// How many loops the launch itself is in.
    outer_rounds: usize,
    last_step: usize,
    wants_prints: bool,
}

/// Runs the kernel on the path, whose state is then of no more use.
fn trace<'p>(path: &mut Path<'_, 'p>, body: &Body<'p>, call: &Invocation, sizes: &Sizes, wants_prints: bool) -> Trace {
    let numbers = &mut path.world.numbers;
    let extents = [&sizes.block, &sizes.grid]
        .map(|axes| axes.clone().map(|size| size.unwrap_or_else(|| numbers.fresh(Definition::Lost, (1, i64::MAX)))));
    let [threads, blocks] = extents.each_ref().map(|axes| {
        axes.each_ref().map(|size| {
            numbers.fresh(Definition::Thread, (0, size.as_constant().map_or(i64::MAX, |size| (size - 1).max(0))))
        })
    });
    let [block, grid] = extents;
    let mut thread = Thread {
        trace: Trace { is_complete: true, ..Trace::default() },
        builtins: [threads, blocks, block, grid],
        first_local: path.world.next_object(),
        start: path.state.facts.clone(),
        outer_rounds: path.at.guessed_rounds,
        last_step: path.world.steps + MAX_STEPS,
        wants_prints,
    };
    calls::enter(path, &mut thread, body, call);
    Trace { is_complete: thread.trace.is_complete && !path.is_over, ..thread.trace }
}

/// Whether other threads may be reading and writing the place too.
fn is_shared(path: &Path, place: &Pointer) -> bool {
    let object = path.object(place.object);
    object.space != Space::Stack && !object.read_only
}

impl Thread {
    /// Whether the path here depends only on which thread runs it.
    fn is_unconditional(&self, path: &Path) -> bool {
        let numbers = &path.world.numbers;
        path.state.facts.since(&self.start).all(|fact| match fact {
            Fact::Within(core, ..) | Fact::Differs(core, _) => {
                numbers.is_per_thread(core) || numbers.counts_rounds(core)
            }
            Fact::Took(..) | Fact::Checked(_) => true,
            Fact::Either(_) | Fact::Opaque => false,
        })
    }

    /// Whether a test keeps more than an edge of the first threads from here, so that an access starts further on.
    fn skips_first_threads(&self, path: &Path) -> bool {
        let (numbers, facts) = (&path.world.numbers, &path.state.facts);
        facts.since(&self.start).any(|fact| {
            let Fact::Within(core, low, high) = fact else { return false };
            let mut own = core
                .terms()
                .iter()
                .filter(|(product, _)| product.iter().any(|it| numbers.is_per_thread(&(*it).into())));
            let (least, most) = numbers.range(&numbers.first(core), &self.start);
            match own.next() {
                Some((_, 1..)) => least < low.saturating_sub(MAX_EDGE),
                Some(_) => most > high.saturating_add(MAX_EDGE),
                None => false,
            }
        })
    }

    fn is_of_host(&self, path: &Path, id: ObjectId) -> bool {
        // Shared memory and constants are nothing that the host can race with.
        let object = path.object(id);
        if object.permanent { object.space != Space::Unknown } else { id < self.first_local }
    }

    fn record(&mut self, path: &mut Path, access: Access, atomic: bool) {
        let (place, write, overwrites) = (access.place, access.writes(), access.kind == AccessKind::Write);
        let same = self
            .trace
            .accesses
            .iter()
            .filter(|it| it.touch.object == place.object && it.touch.write == write && it.overwrites == overwrites);
        if !self.is_of_host(path, place.object) || same.count() >= MAX_ACCESSES {
            return;
        }
        let (certain, numbers, facts) = (self.is_unconditional(path), &path.world.numbers, &path.state.facts);
        let (start, last) = (numbers.first(&place.offset), numbers.range(&place.offset, facts).1);
        let (size, unbounded) =
            (access.ty.and_then(|ty| path.unit.size_of(ty)).unwrap_or(1) as i64, last >= i64::MAX / 2);
        let end = match path.object(place.object).size.as_ref() {
            _ if !unbounded => Some(Poly::from(last + size)),
            // Threads that count up from the start of a buffer are taken to cover it.
            total => total.filter(|_| start.as_constant() == Some(0)).map(|total| total.poly.clone()),
        };
        let placed = certain
            && !self.skips_first_threads(path)
            && (!numbers.counts_rounds(&place.offset) || numbers.is_per_thread(&place.offset));
        let bound = place
            .offset
            .divided_exactly(&size.into())
            .filter(|_| size > 1)
            .and_then(|index| numbers.bound(&index, facts));
        // A kernel that polls a flag means the host to write it.
        let polls = !write
            && access.is_volatile
            && path.at.guessed_rounds > self.outer_rounds
            && place.offset.as_constant().is_some();
        let body = path.functions.program.body(path.at.function.id, View::Device).filter(|_| !write);
        let is_test = body.is_some_and(|body| path.at.function.only_tests(&body, access.span));
        let extent = Extent {
            length: end.map(|end| path.world.numbers.binary(BinaryOp::Sub, &end, &start)),
            start,
            dense: false,
        };
        let touch = Touch { object: place.object, extent, write, atomic: atomic || polls, placed, unbounded };
        self.trace.accesses.push(Traced {
            touch,
            overwrites,
            is_test,
            certain,
            bound,
            offset: place.offset.clone(),
            span: path.site(access.span).visible().span,
        });
    }

    fn atomic(&mut self, path: &mut Path, call: &ModelCall) {
        let Some(Value::Pointer(place)) = call.args.first().map(|arg| choice::settle(path, &arg.value)) else { return };
        let kinds: &[_] =
            if call.model.overwrites { &[AccessKind::Write] } else { &[AccessKind::Read, AccessKind::Update] };
        kinds
            .iter()
            .for_each(|kind| self.record(path, Access::new(&place, Some(place.pointee), *kind, call.span), true));
        if !is_shared(path, &place) {
            bytes::forget(path, &place, None);
        }
    }

    fn transfer(&mut self, path: &mut Path, call: &ModelCall) {
        let size = call.int(Role::Size).and_then(|size| size.poly.as_constant());
        let [to, from] =
            [(Role::Destination, AccessKind::Write), (Role::Source, AccessKind::Read)].map(|(role, kind)| {
                let (arg, place) = call.get(role).and_then(|arg| Some((arg, arg.value.as_pointer()?)))?;
                self.record(path, Access::new(place, None, kind, arg.span), false);
                Some(place).filter(|place| !is_shared(path, place))
            });
        match (to, from) {
            (Some(to), Some(from)) => bytes::copy(path, to, from, size),
            (Some(to), None) => drop(bytes::forget(path, to, size)),
            (None, from) => from.into_iter().for_each(|from| bytes::escape_held(path, from, size)),
        }
    }

    /// Whether a value leads to memory of the host's, through the thread's own variables.
    fn reaches_host(&self, path: &Path, value: &Value, depth: usize) -> bool {
        let mut found = false;
        value.each_pointer(&mut |pointer| {
            found = found
                || match path.object(pointer.object) {
                    object if object.space != Space::Stack => {
                        !object.read_only && self.is_of_host(path, pointer.object)
                    }
                    _ => {
                        depth == 0
                            || bytes::held(path, &Pointer::to(pointer.object, Type::VOID), None)
                                .iter()
                                .any(|it| self.reaches_host(path, it, depth - 1))
                    }
                }
        });
        found
    }
}

impl<'p> Side<'p> for Thread {
    fn view(&self) -> View {
        View::Device
    }

    fn should_run(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> bool {
        let function = path.functions.program.function(call.function);
        let result = function.instance().map_or(Type::UNKNOWN, |it| it.result);
        let gives_index = !matches!(path.unit.kind(result), TypeKind::Float { .. } | TypeKind::Void)
            || call.args.iter().chain(&call.this).any(Passed::is_place);
        let is_given_memory = || call.args.iter().chain(&call.this).any(|arg| self.reaches_host(path, &arg.value, 3));
        let matters = function.is_hidden || function.is_lambda() || is_given_memory() || {
            let summary = path.functions.summary(call.function);
            let names_global = |names: &Vec<_>| names.iter().any(|name| path.world.globals.contains_key(name));
            (summary.calls <= LIGHT_CALLS && gives_index)
                || (self.wants_prints && summary.prints)
                || summary.globals.as_ref().is_some_and(names_global)
        };
        self.trace.is_cut_short |= matters && path.world.steps > self.last_step;
        matters && !self.trace.is_cut_short
    }

    fn access(&mut self, path: &mut Path<'_, 'p>, access: Access) -> bool {
        self.record(path, access, false);
        !is_shared(path, access.place) || (!access.writes() && access.ty.is_some_and(|ty| path.unit.is_aggregate(ty)))
    }

    fn load(&mut self, path: &mut Path<'_, 'p>, access: Access, ty: Type) -> Value {
        let place = access.place;
        if !self.access(path, access) && !path.unit.is_pointer(ty) {
            return Value::Unknown;
        }
        // Of a table of pointers, the first thread's entry speaks for all; the load gives the others up.
        let first = Value::Pointer(Pointer { offset: path.world.numbers.first(&place.offset), ..place.clone() });
        let first = cells::stored(path, &first).filter(|_| place.offset.as_constant().is_none());
        let loaded = cells::load(path, place, ty);
        first
            .filter(|value| value.as_pointer().is_some_and(|pointer| path.is_pageable(pointer.object)))
            .unwrap_or(loaded)
    }

    fn store_unfollowed(&mut self, path: &mut Path<'_, 'p>, place: &Pointer, value: &Value) {
        path.escape(value);
        if !path.targets(value).is_empty() || path.unit.is_pointer(place.pointee) {
            bytes::forget_object(path, place.object);
            self.trace.stores_pointers.push(place.object);
        }
    }

    fn builtin(&mut self, builtin: Builtin, axis: usize) -> Value {
        Value::int(match builtin {
            Builtin::WarpSize => 32.into(),
            _ => self.builtins[builtin as usize][axis].clone(),
        })
    }

    fn model(&mut self, path: &mut Path<'_, 'p>, call: &ModelCall<'p>) -> Option<Value> {
        match call.model.effect {
            _ if !call.model.on_host => return None,
            Effect::Atomic => self.atomic(path, call),
            Effect::Copy | Effect::Memset => self.transfer(path, call),
            Effect::Exit => path.resume(None),
            // Output under a test of data, beside a way to give up, is a diagnostic that a good run never prints.
            Effect::Print if self.is_unconditional(path) || !path.at.function.may_abort => {
                _ = self.trace.prints.get_or_insert(call.span)
            }
            Effect::Print => {}
            _ => return None,
        }
        Some(Value::Unknown)
    }

    fn unseen_code(&mut self, _: &mut Path<'_, 'p>, _: &[Passed]) {
        self.trace.is_complete = false;
    }
}
