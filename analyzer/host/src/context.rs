//! What a rule may ask of the path on which an event happens.

use crate::environment::Environment;
use crate::event::HostAccess;
use crate::invariants::members::locate;
use crate::memory::{Fill, Found, Freed, Object, ObjectId, Usage};
use crate::path::Path;
use crate::signature::Signature;
use crate::state::{Extent, Work};
use crate::value::{Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{Models, Space};
use cuda_lint_numbers::{Definition, Fact, Poly};
use cuda_lint_sema::{Type, Unit};

pub struct Context<'a, 'p> {
    pub(crate) path: &'a Path<'a, 'p>,
    pub(crate) environment: &'a Environment,
}

impl<'p> Context<'_, 'p> {
    pub fn unit(&self) -> &Unit<'p> {
        self.path.unit
    }

    pub fn models(&self) -> &'p Models {
        self.path.functions.program.models
    }

    /// The function that the run began in.
    pub fn entry(&self) -> &Signature {
        &self.path.entry
    }

    /// The function that the event happens in.
    pub fn function(&self) -> &Signature {
        &self.path.at.function
    }

    /// The code is written for HIP.
    pub fn is_hip(&self) -> bool {
        self.environment.is_hip
    }

    /// Kernels may use pageable memory here.
    pub fn has_pageable_access(&self) -> bool {
        self.environment.pageable_access || self.path.state.device.may_use_pageable
    }

    /// The run has skipped a loop's first rounds, so memory may be unset for that reason alone.
    pub fn has_skipped_rounds(&self) -> bool {
        self.path.at.skipped_rounds > 0
    }

    /// The path rests on a guess that a loop goes on for another round.
    pub fn has_guessed_rounds(&self) -> bool {
        self.path.at.guessed_rounds > 0
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        self.path.object(id)
    }

    pub fn usage(&self, id: ObjectId) -> Usage {
        self.path.usage(id)
    }

    /// For a tensor's storage, this path's tests of its device count too.
    pub fn space(&self, id: ObjectId) -> Space {
        let (object, numbers) = (self.object(id), &self.path.world.numbers);
        let is_on_gpu = object.tensor.as_ref().and_then(|it| numbers.is_natural(&it.device, &self.path.state.facts));
        if object.space == Space::Unknown && is_on_gpu == Some(true) { Space::Device } else { object.space }
    }

    /// The name of the entry's tensor that has this storage, if the run has seen all that was done with that tensor.
    pub fn argument_behind(&self, storage: ObjectId) -> Option<cuda_lint_preprocess::Symbol> {
        self.path.world.argument_behind(storage)
    }

    /// Whether the project hands the entry to Python, which may call it with any tensors.
    pub fn is_operator(&self) -> bool {
        let functions = self.path.functions;
        crate::operators::is_operator(functions.program, &functions.summaries, self.path.entry.id)
    }

    /// A parameter that the function never uses, though its class gives a stream.
    pub fn ignored_carrier(&self, function: &Signature) -> Option<crate::HeldStream> {
        crate::carriers::ignored(self.path.functions, function.id)
    }

    /// The innermost call that is under way and whose caller cannot rely on its waits.
    pub fn call_that_waits_for_itself(&self) -> Option<std::rc::Rc<crate::Call>> {
        let is_large = |call: &&std::rc::Rc<crate::Call>| {
            self.path.functions.summary(call.callee.id).waits_for_itself(self.unit(), call.args.iter().map(|it| it.ty))
        };
        self.path.calls().find(is_large).cloned()
    }

    /// The run may have made a device current.
    pub fn has_chosen_device(&self) -> bool {
        self.path.state.device.is_chosen
    }

    /// The current device, if the run has chosen it.
    pub fn device(&self) -> Option<Poly> {
        self.path.state.device.chosen()
    }

    /// The factor of each thread index in an offset. None if the offset also rests on a value that we lost.
    pub fn thread_strides(&self, offset: &Poly) -> Option<Vec<Poly>> {
        let numbers = &self.path.world.numbers;
        numbers.parts(offset).iter().all(|sym| *numbers.definition(*sym) != Definition::Lost).then_some(())?;
        let stride = |sym| offset.minus(&offset.without(|other| other == sym))?.divided_exactly(&Poly::from(sym));
        let indices = offset.syms().filter(|sym| *numbers.definition(*sym) == Definition::Thread);
        Some(indices.filter_map(stride).collect())
    }

    /// Whether the function's class holds a stream that may be ordered with the default one.
    pub fn may_hold_blocking_stream(&self, function: &Signature) -> bool {
        crate::blocking::may_be_held(self.path.functions, function.id)
    }

    /// Whether the streams that the function gets from its callers are ordered with the default one.
    pub fn is_given_blocking_streams(&self, function: &Signature) -> bool {
        function.body.is_some_and(|body| !self.environment.has_per_thread_stream(body.file))
            && crate::blocking::is_given(self.path.functions, function.id)
    }

    /// Whether the run has worked out how many items the blocks of a grid take, from one of the unknowns behind it.
    pub fn has_scaled(&self, of_grid: &[cuda_lint_numbers::Sym]) -> bool {
        of_grid.iter().any(|sym| self.path.world.scaled_quotients.contains(sym))
    }

    /// Whether the framework's current stream may be another than the default one.
    pub fn may_have_side_stream(&self) -> bool {
        let stream = self.path.state.device.stream.as_ref();
        stream.map_or(!self.path.entry.is_main, |stream| stream.as_constant().is_none())
    }

    /// Host memory that the GPU cannot reach.
    pub fn is_pageable(&self, id: ObjectId) -> bool {
        self.path.is_pageable(id)
    }

    /// It is CUDA's memory, or a CUDA call has used it.
    pub fn concerns_cuda(&self, id: ObjectId) -> bool {
        self.object(id).space.is_cuda() || self.usage(id).transferred
    }

    /// The number that the path has tested a loop's index to be below.
    pub fn bound(&self, index: &Poly) -> Option<Poly> {
        self.path.world.numbers.bound(index, &self.path.state.facts)
    }

    fn was_issued(&self, work: &Work) -> bool {
        work.was_issued(&self.path.world.numbers, &self.path.state.facts)
    }

    /// The kernels that print, and whose output nothing has flushed.
    pub fn unflushed(&self) -> impl Iterator<Item = &Work> {
        self.path.state.streams.unflushed.iter().map(|work| &**work).filter(|work| self.was_issued(work))
    }

    /// Where each event was last recorded.
    pub fn markers(&self) -> impl Iterator<Item = &Work> {
        self.path.state.streams.events.iter().map(|(_, recorded)| &*recorded.marker)
    }

    /// Whether the program may have come this way only because the object is in another space than we think:
    /// a flag that we do not know chose between this branch and another that handles memory.
    pub fn is_space_in_doubt(&self, id: ObjectId) -> bool {
        self.path.at.selected_from.is_some_and(|first| id < first || !self.object(id).distinct)
    }

    pub fn is_in_loop(&self) -> bool {
        self.path.at.is_in_loop
    }

    /// Work that is being captured runs later, when its memory may have been written.
    pub fn is_capturing(&self) -> bool {
        !self.path.state.streams.capturing.is_empty()
    }

    pub fn freed(&self, id: ObjectId) -> Option<&Freed> {
        self.path.freed(id).map(|freed| &**freed)
    }

    /// The value stored at a place, if one was.
    pub fn stored_at(&self, place: &Pointer) -> Option<Value> {
        let cell = self.path.state.contents(place.object)?.cell(&place.offset)?;
        Some(self.path.world.resolve(cell.value.clone(), &self.path.state.facts))
    }

    /// Whether the pointer at a place was never set, or is null.
    pub fn is_unset(&self, place: &Pointer) -> bool {
        let is_empty = |value: Value| value.is_null() || matches!(value, Value::Undefined);
        let fill =
            self.path.state.contents(place.object).zip(place.offset.as_constant()).map(|(it, at)| it.fill_at(at));
        self.stored_at(place).map_or(matches!(fill, Some(Fill::Undefined | Fill::Zero)), is_empty)
    }

    /// Whether, since the call began, the path has passed a test that no input of the run decides.
    pub fn is_in_doubt_within(&self, call: &crate::Call) -> bool {
        self.is_in_doubt_since(call.facts.len())
    }

    pub fn tests_passed(&self) -> usize {
        self.path.state.facts.len()
    }

    /// Likewise since it had passed this many.
    pub fn is_in_doubt_since(&self, tests: usize) -> bool {
        let (numbers, facts) = (&self.path.world.numbers, &self.path.state.facts);
        facts.after(tests).any(|fact| match fact {
            Fact::Within(core, ..) | Fact::Differs(core, _) => {
                core.syms().any(|sym| matches!(numbers.definition(sym), Definition::Lost | Definition::Address))
            }
            Fact::Opaque => true,
            Fact::Took(..) | Fact::Either(_) | Fact::Checked(_) => false,
        })
    }

    /// Whether one of the path's latest tests found a flag to be 0 whose value we had lost, as in a loop's later rounds.
    pub fn is_under_lost_flag(&self) -> bool {
        let is_lost = |sym| *self.path.world.numbers.definition(sym) == Definition::Lost;
        let mut latest = self.path.state.facts.iter().take(4);
        latest.any(|fact| matches!(fact, Fact::Within(core, low, 0) if *low <= 0 && core.as_sym().is_some_and(is_lost)))
    }

    pub fn value_of(&self, poly: &Poly) -> Option<i64> {
        self.path.world.numbers.value(poly, &self.path.state.facts)
    }

    /// Whether `a op b` provably holds.
    pub fn holds(&self, a: &Poly, op: BinaryOp, b: &Poly) -> bool {
        a.minus(b).is_some_and(|gap| self.path.world.numbers.decide(op, &gap, &self.path.state.facts) == Some(true))
    }

    /// `sizeof`, as a number or as the unknown that stands for it.
    pub fn size_of(&self, ty: Type) -> Option<Poly> {
        self.unit().size_of(ty).map(|size| Poly::from(size as i64)).or_else(|| self.path.world.numbers.known_size(ty))
    }

    pub fn was_freed_on_host(&self, freed: &Freed) -> bool {
        !freed.allocator.is_cuda() && !self.models().is_gpu_call(freed.by)
    }

    /// Whether the type stands for any, rather than for one from a missing header.
    pub fn is_template_parameter(&self, ty: Type) -> bool {
        self.unit().is_placeholder(ty)
    }

    /// Whether every unknown in it is an input or a `sizeof`, and so not a remainder or a test that may well be zero.
    pub fn is_plain_size(&self, poly: &Poly) -> bool {
        use cuda_lint_numbers::Definition::{Input, Named, SizeOf};
        poly.syms().all(|sym| matches!(self.path.world.numbers.definition(sym), Input | Named(_) | SizeOf(_)))
    }

    /// Whether the number is the `size()` of the library's vector that has this storage.
    pub fn is_length_of(&self, storage: ObjectId, number: &Poly) -> bool {
        let places = self.object(storage).found.as_ref().zip(number.as_sym().and_then(|it| self.path.world.found(it)));
        let member = |found: &Found, name: &str| {
            let location = locate(self.path, found.holder, &found.offset)?;
            let (class, start) =
                location.class.filter(|_| location.members.last().is_some_and(|it| it.name == name))?;
            self.unit().is_model(class).then_some((found.holder, found.fill, start))
        };
        places.is_some_and(|(items, count)| member(items, "items").is_some_and(|it| Some(it) == member(count, "count")))
    }

    /// The work that may still be running.
    pub fn pending(&self) -> impl Iterator<Item = &Work> {
        self.path.state.streams.pending.iter().map(|work| &**work).filter(|work| self.was_issued(work))
    }

    /// Downloads to pageable memory, which are over but were never waited for.
    pub fn staged(&self) -> impl Iterator<Item = &Work> {
        self.path.state.streams.staged.iter().map(|work| &**work)
    }

    /// The bytes that an access touches; in a loop over a known range, those of all its remaining rounds.
    pub fn extent_of(&self, access: &HostAccess) -> Extent {
        let (numbers, offset) = (&self.path.world.numbers, &access.pointer.offset);
        let (first, last) = numbers.range(offset, &self.path.state.facts);
        match access.size.as_ref().and_then(Poly::as_constant) {
            Some(size)
                if last < i64::MAX / 2
                    && offset.stride() == size
                    && offset.syms().count() == 1
                    && offset.syms().all(|sym| *numbers.definition(sym) == Definition::Round { dense: true }) =>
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
