//! Running a kernel as one symbolic thread, to learn what it touches.

use super::Machine;
use super::budget::LOOKUP_STEPS;
use super::launches::Dimensions;
use super::operand::Operand;
use crate::event::{Argument, DeviceUse};
use crate::memory::{ObjectId, Space};
use crate::numbers::{Definition, Fact, Facts, Poly};
use crate::streams::{Extent, Touch};
use crate::value::{Pointer, Value};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{Entity, Instance, Type};
use cuda_lint_syntax::ast::BinaryOp;
use std::rc::Rc;

/// Past this many steps, a kernel's calls are no longer followed.
const MAX_KERNEL_STEPS: usize = 1_000;
/// How many objects are traced from a launch's arguments, and accesses kept for each.
const MAX_REACHED: usize = 64;
const MAX_ACCESSES: usize = 6;

#[derive(Clone)]
pub(super) struct KernelRun {
    /// False for an evaluation that is only silent, such as that of a `sizeof`.
    pub on_device: bool,
    pub last_step: usize,
    /// How many frames are the host's.
    pub depth: usize,
    /// No call was left unfollowed.
    pub complete: bool,
    /// Objects from here on are the thread's own.
    first_local: ObjectId,
    start: Facts,
    /// How many loops the launch itself is in.
    loops: usize,
    builtins: Vec<(&'static str, Operand)>,
    accesses: Vec<Access>,
    stores_pointers: Vec<ObjectId>,
    pub prints: Option<Span>,
    /// The expression that was last tested against zero.
    pub flag: Option<Span>,
    updating: bool,
}

#[derive(Clone)]
struct Access {
    touch: Touch,
    /// A write that does not start from the old value.
    overwrites: bool,
    /// A read whose value is only tested against zero.
    is_test: bool,
    certain: bool,
    span: Span,
}

/// What a launch does to the memory that the host knows.
#[derive(Default)]
pub(super) struct Footprint {
    pub uses: Vec<DeviceUse>,
    pub touches: Vec<Touch>,
    pub prints: Option<Span>,
    read: Vec<ObjectId>,
    /// With whether pointers may have been stored.
    changed: Vec<(ObjectId, bool)>,
}

/// An object that a kernel can reach from one of its arguments.
struct Reached {
    object: ObjectId,
    argument: Argument,
    /// The pointer as the host holds it.
    value: Value,
    was_written: bool,
    was_escaped: bool,
}

impl KernelRun {
    pub fn silent(steps: usize) -> Self {
        KernelRun {
            on_device: false,
            last_step: steps + MAX_KERNEL_STEPS,
            depth: 0,
            complete: true,

            first_local: ObjectId(0),
            start: Facts::default(),
            loops: 0,
            builtins: Vec::new(),
            accesses: Vec::new(),
            stores_pointers: Vec::new(),
            prints: None,
            flag: None,
            updating: false,
        }
    }

    pub fn objects_read(&self) -> impl Iterator<Item = ObjectId> {
        self.accesses.iter().filter(|access| !access.touch.write).map(|access| access.touch.object)
    }

    /// For another grid or block, with which the same buffers are touched in other places.
    pub fn without_extents(mut self) -> Self {
        for Access { touch, .. } in &mut self.accesses {
            (touch.placed, touch.unbounded, touch.extent.length) = (false, true, None);
        }
        self
    }

    pub fn builtin(&self, name: Symbol) -> Option<&Operand> {
        self.builtins.iter().find(|(known, _)| name == *known).map(|(_, value)| value)
    }
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn run_kernel(
        &mut self,
        kernel: Option<&Rc<Instance<'p>>>,
        grid: &Dimensions,
        block: &Dimensions,
        args: &[Operand],
    ) -> Footprint {
        let saved = self.state.clone();
        let mut reached = Vec::new();
        let args: Vec<_> = args.iter().map(|arg| self.trace_argument(arg, &mut reached)).collect();
        // With nothing known of its arguments, all that a kernel can tell us is whether it prints.
        let is_known = |known: &Reached| {
            let object = self.world.object(known.object);
            object.space != Space::Unknown
                || known.value.as_pointer().is_none_or(|pointer| pointer.scaled().is_some())
                || self.world.freed(&self.state, known.object).is_some()
        };
        let matters = reached.iter().any(is_known);
        let kernel = kernel.filter(|kernel| matters || (self.from_main && !self.is_known_not_to_print(kernel)));
        let kernel = kernel.filter(|kernel| {
            self.stores.is_none()
                && self.is_within(3)
                && kernel.params.len() == args.len()
                && self.unit.cfg(kernel, View::Device).is_some()
        });
        let run = match kernel {
            Some(kernel) => {
                let inputs = self.kernel_inputs(kernel, [grid, block], &args);
                self.past_run(&inputs).unwrap_or_else(|| {
                    let (first_step, charged) = (self.steps, self.charged);
                    let run = self.run_thread(kernel, grid, block, args);
                    self.keep_run(inputs, &run, self.steps - first_step - LOOKUP_STEPS * (self.charged - charged));
                    run
                })
            }
            None => {
                args.iter().for_each(|arg| self.give_away(arg));
                KernelRun { complete: false, ..KernelRun::silent(self.steps) }
            }
        };
        self.resume(Some(saved));
        self.summarise(run, reached)
    }

    fn run_thread(
        &mut self,
        kernel: &Rc<Instance<'p>>,
        grid: &Dimensions,
        block: &Dimensions,
        args: Vec<Operand>,
    ) -> KernelRun {
        let mut run = KernelRun {
            on_device: true,
            depth: self.frames.len(),
            first_local: self.world.next_object(),
            start: self.state.facts.clone(),
            loops: self.guessing,
            ..KernelRun::silent(self.steps)
        };
        run.builtins = self.thread_builtins(grid, block, kernel.function.name_span);
        self.kernel = Some(run);
        let bind = |(arg, ty): (Operand, &Type)| match self.unit.referent(*ty) {
            Some(referent) if arg.ty == self.unit.pointer_to(referent) => Operand::place(referent, arg.value, arg.span),
            _ => arg,
        };
        let args = args.into_iter().zip(&kernel.params).map(bind).collect();
        let budget = self.budget;
        self.budget = budget.with_endless_patience();
        self.enter(kernel, None, args, Rc::new([]), kernel.function.name_span);
        self.budget = budget;
        let run = self.kernel.take().expect("only this function ends a kernel's run");
        KernelRun { complete: run.complete && !self.dead, builtins: Vec::new(), ..run }
    }

    /// Notes all that an argument leads to. A null or never-set pointer becomes an object, so that its use is seen.
    fn trace_argument(&mut self, arg: &Operand, reached: &mut Vec<Reached>) -> Operand {
        let argument = Argument { value: arg.value.clone(), span: arg.span, ty: arg.ty };
        let (mut queue, mut passed) = (Vec::new(), arg.clone());
        match (&arg.value, arg.in_memory()) {
            (Value::Pointer(copy), true) => {
                let cells = self.state.contents(copy.object).map_or(Vec::new(), |contents| contents.cells.clone());
                for cell in cells {
                    match self.stand_in(&cell.value, cell.ty, &argument, reached) {
                        Some(marker) => self.world.store(
                            &mut self.state,
                            &Pointer { offset: cell.offset, ..copy.clone() },
                            cell.ty,
                            marker,
                        ),
                        None => queue.push(cell.value),
                    }
                }
                queue.extend(self.world.pointers_revealed_in(&self.state, copy.object));
            }
            (Value::Function(index), _) => {
                let captured = self.functions[*index].captured.clone();
                queue.extend(captured.iter().map(|(_, place)| self.peek(place)));
                let callee = &self.functions[*index];
                queue.extend(callee.this.iter().filter(|_| callee.borrows_this).map(|this| this.value.clone()));
            }
            (value, _) => match self.stand_in(value, arg.ty, &argument, reached) {
                Some(marker) => passed.value = marker,
                None => queue.push(value.clone()),
            },
        }
        while let Some(value) = queue.pop() {
            for pointer in self.world.targets(&value, &self.state.facts).0 {
                if reached.iter().any(|known| known.object == pointer.object)
                    && (pointer.scaled().is_none() || reached.len() >= MAX_REACHED / 2)
                {
                    continue;
                }
                if reached.len() >= MAX_REACHED {
                    self.world.escape(&value);
                    continue;
                }
                queue.extend(self.world.held(&self.state, &Pointer::to(pointer.object, Type::VOID), None));
                let object = self.world.object_mut(pointer.object);
                object.transferred = true;
                let (was_written, was_escaped) = (object.written, object.escaped);
                // One of several alternatives is not surely used.
                let value =
                    if matches!(value, Value::Choice(_)) && self.world.targets(&value, &self.state.facts).0.len() > 1 {
                        Value::Unknown
                    } else {
                        Value::Pointer(pointer.clone())
                    };
                reached.push(Reached {
                    object: pointer.object,
                    argument: argument.clone(),
                    value,
                    was_written,
                    was_escaped,
                });
            }
        }
        passed
    }

    fn stand_in(&mut self, value: &Value, ty: Type, argument: &Argument, reached: &mut Vec<Reached>) -> Option<Value> {
        let pointee = self.unit.element(ty).filter(|_| value.is_null() || matches!(value, Value::Undefined))?;
        let object = self.world.outside_object(pointee, None);
        if value.is_null() {
            self.world.object_mut(object).address = Some(0.into());
        }
        reached.push(Reached {
            object,
            argument: argument.clone(),
            value: value.clone(),
            was_written: true,
            was_escaped: true,
        });
        Some(Value::Pointer(Pointer::to(object, pointee)))
    }

    fn thread_builtins(&mut self, grid: &Dimensions, block: &Dimensions, span: Span) -> Vec<(&'static str, Operand)> {
        let Entity::Type(ty) = self.unit.lookup_name(symbol!("uint3"), self.unit.root_scope()) else {
            return Vec::new();
        };
        let mut builtins = vec![("warpSize", Operand::value(Type::INT, Value::int(32), span))];
        for (index_name, size_name, sizes) in [("threadIdx", "blockDim", block), ("blockIdx", "gridDim", grid)] {
            let (index, size) = (self.variable(ty, symbol!(""), span), self.variable(ty, symbol!(""), span));
            for (axis, given) in sizes.iter().enumerate() {
                let extent = given.clone().unwrap_or_else(|| self.world.numbers.fresh(Definition::Blur, (1, i64::MAX)));
                let last = extent.as_constant().map_or(i64::MAX, |extent| (extent - 1).max(0));
                let position = self.world.numbers.fresh(Definition::Thread, (0, last));
                for (whole, value) in [(&index, position), (&size, extent)] {
                    let part = self.part(whole, 4 * axis as u64, Type::UNSIGNED);
                    self.write(&part, Value::int(value));
                }
            }
            builtins.extend([(index_name, index), (size_name, size)]);
        }
        builtins
    }

    /// Whether other threads may be reading and writing the place too.
    pub(super) fn is_shared_between_threads(&self, place: &Pointer) -> bool {
        let object = self.world.object(place.object);
        self.kernel.as_ref().is_some_and(|kernel| kernel.on_device) && object.space != Space::Stack && !object.read_only
    }

    pub(super) fn store_from_thread(&mut self, place: &Pointer, value: &Value) {
        let is_pointer =
            !self.world.targets(value, &self.state.facts).0.is_empty() || self.unit.is_pointer(place.pointee);
        self.world.escape(value);
        if is_pointer {
            self.world.scramble(&mut self.state, &Pointer::to(place.object, Type::VOID), None);
            self.kernel.iter_mut().for_each(|kernel| kernel.stores_pointers.push(place.object));
        }
    }

    /// Marks the write of a compound assignment.
    pub(super) fn updating(&mut self, write: impl FnOnce(&mut Self)) {
        self.kernel.iter_mut().for_each(|kernel| kernel.updating = true);
        write(self);
        self.kernel.iter_mut().for_each(|kernel| kernel.updating = false);
    }

    /// Whether the path here depends only on which thread runs it.
    fn is_unconditional(&self, start: &Facts) -> bool {
        self.state.facts.since(start).all(|fact| match fact {
            Fact::Within(core, ..) | Fact::Differs(core, _) => {
                self.world.numbers.is_per_thread(core) || self.world.numbers.counts_rounds(core)
            }
            Fact::Took(..) => true,
            Fact::Opaque => false,
        })
    }

    pub(super) fn record_print(&mut self, span: Span) {
        // Output under a test of data is taken for a diagnostic that a good run never prints.
        let Some(kernel) = self.kernel.as_ref().filter(|kernel| kernel.prints.is_none()) else { return };
        let is_last_resort = !self.is_unconditional(&kernel.start)
            && self.frames.last().is_some_and(|frame| {
                frame.instance.function.body.as_ref().is_some_and(|body| {
                    body.callees().iter().any(|name| ["assert", "__trap", "exit"].contains(&name.as_str()))
                })
            });
        if let Some(kernel) = self.kernel.as_mut().filter(|_| !is_last_resort) {
            kernel.prints = Some(span);
        }
    }

    pub(super) fn record_atomic(&mut self, place: &Pointer, reads: bool, span: Span) {
        if reads {
            self.record_access(place, Some(place.pointee), false, true, span);
            self.updating(|this| this.record_access(place, Some(place.pointee), true, true, span));
        } else {
            self.record_access(place, Some(place.pointee), true, true, span);
        }
        if !self.is_shared_between_threads(place) {
            self.world.scramble(&mut self.state, place, None);
        }
    }

    pub(super) fn record_access(&mut self, place: &Pointer, ty: Option<Type>, write: bool, atomic: bool, span: Span) {
        let Some(kernel) = self.kernel.as_ref().filter(|kernel| {
            (place.object < kernel.first_local || self.world.object(place.object).permanent) && !self.dead
        }) else {
            return;
        };
        let object = self.world.object(place.object);
        if object.permanent && object.space == Space::Unknown {
            // Shared memory and constants are nothing that the host can race with.
            return;
        }
        let (overwrites, certain) = (write && !kernel.updating, self.is_unconditional(&kernel.start));
        let (kernel_guessing, is_test) = (kernel.loops, !write && kernel.flag == Some(span));
        let same = kernel.accesses.iter().filter(|other| {
            other.touch.object == place.object && other.touch.write == write && other.overwrites == overwrites
        });
        if same.count() >= MAX_ACCESSES {
            return;
        }
        let start = self.world.numbers.first(&place.offset);
        let size = ty.and_then(|ty| self.unit.size_of(ty)).unwrap_or(1) as i64;
        let last = self.world.numbers.range(&place.offset, &self.state.facts).1;
        let end = match self.world.object(place.object).size.as_ref() {
            _ if last < i64::MAX / 2 => Some(Poly::from(last + size)),
            // Threads that count up from the start of a buffer are taken to cover it.
            Some(total) if start.as_constant() == Some(0) => Some(total.poly.clone()),
            _ => None,
        };
        let length = end.map(|end| self.world.numbers.binary(BinaryOp::Sub, &end, &start));
        let placed = certain
            && (!self.world.numbers.counts_rounds(&place.offset) || self.world.numbers.is_per_thread(&place.offset));
        // A kernel that polls a flag means the host to write it.
        let atomic = atomic
            || (!write && self.guessing > kernel_guessing && place.offset.as_constant().is_some() && self.polls());
        let touch = Touch {
            object: place.object,
            extent: Extent { start, length, dense: false },
            write,
            atomic,
            placed,
            unbounded: last >= i64::MAX / 2,
        };
        let span = self.site(span).visible().span;
        self.kernel.iter_mut().for_each(|kernel| {
            kernel.accesses.push(Access { touch: touch.clone(), overwrites, is_test, certain, span })
        });
    }

    fn summarise(&mut self, run: KernelRun, reached: Vec<Reached>) -> Footprint {
        let mut footprint = Footprint { prints: run.prints, ..Footprint::default() };
        for Reached { object, argument, value, was_written, was_escaped } in reached {
            let accesses: Vec<_> = run.accesses.iter().filter(|access| access.touch.object == object).collect();
            let is_lost = self.world.object(object).escaped && (!was_escaped || !run.complete);
            let first = accesses.iter().find(|access| access.certain).or(accesses.first());
            if first.is_some() || is_lost {
                let reads = accesses.iter().find(|access| !access.touch.write && access.certain);
                let reads_first =
                    reads.is_some() && !is_lost && !was_written && !accesses.iter().any(|access| access.overwrites);
                footprint.uses.push(DeviceUse {
                    site: self.site(argument.span),
                    function: symbol!(""),
                    argument: Some(argument),
                    value,
                    access: reads.filter(|_| reads_first).or(first).map(|access| access.span),
                    reads_first,
                    reach: accesses
                        .iter()
                        .filter(|access| access.certain && !access.touch.unbounded)
                        .filter_map(|access| {
                            access.touch.extent.start.plus(access.touch.extent.length.as_ref()?)?.as_constant()
                        })
                        .max(),
                    tests: accesses.iter().any(|access| access.is_test),
                    values_read: accesses
                        .iter()
                        .filter(|access| !access.touch.write && !access.is_test)
                        .map(|access| access.touch.extent.clone())
                        .collect(),
                    certain: first.is_some_and(|access| access.certain),
                });
            }
            if is_lost {
                footprint.changed.push((object, true));
            }
        }
        for Access { touch, .. } in run.accesses {
            if self.world.object(touch.object).space == Space::Stack && !self.world.object(touch.object).registered {
                continue;
            }
            match touch.write {
                true => footprint.changed.push((touch.object, run.stores_pointers.contains(&touch.object))),
                false => footprint.read.push(touch.object),
            }
            footprint.touches.push(touch);
        }
        footprint
    }

    pub(super) fn apply_footprint(&mut self, footprint: &Footprint) {
        for &object in &footprint.read {
            // Only the first read of unwritten memory is worth a finding.
            let object = self.world.object_mut(object);
            (object.consumed, object.written) = (true, true);
        }
        for &(object, pointers) in &footprint.changed {
            match pointers {
                true => drop(self.world.scramble(&mut self.state, &Pointer::to(object, Type::VOID), None)),
                false => self.world.scramble_numbers(&mut self.state, object),
            }
            let object = self.world.object_mut(object);
            object.consumed = object.escaped;
        }
    }
}
