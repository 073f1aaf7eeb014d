//! What the threads do to memory. Each operation tells the checks, and then changes the state.

use crate::checks::{Access, Checks, Reading};
use crate::fault::Action;
use crate::gap::{self, Cause, Gap, Gaps};
use crate::state::{Cell, Source, State, arithmetic};
use crate::values::{Form, Lanes, Mask, ObjectId, Space, Taint, Value};
use cuda_lint_ir::{BinaryOp, BlockId, is_comparison};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind};

/// An index with more values than this may be spread thinly enough for threads never to meet.
const MAX_FEW: i64 = 4096;

/// What a run shows of its kernel, by which the next runs are chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    /// The axes of `threadIdx` that it reads.
    pub axes: [bool; 3],
    pub reads_block_size: bool,
    pub reads_grid_size: bool,
    /// The axes of `blockIdx` that it reads.
    pub block_axes: [bool; 3],
    pub starts_copies: bool,
    pub uses_sized_buffer: bool,
    pub uses_shared: bool,
    pub uses_dynamic: bool,
    pub has_barrier: bool,
    /// A branch could have gone the other way.
    pub has_choice: bool,
    pub static_shared_bytes: i64,
    /// See [`crate::checks::Checks::guesses`].
    pub rejects_shape: bool,
    pub reads_at_guess: bool,
    /// A limit kept some of its code from running.
    pub is_cut_short: bool,
}

/// A run's counts at one time.
#[derive(Clone, Copy)]
pub struct Progress {
    pub time: u32,
    pub steps: u64,
    pub shared_accesses: u32,
    /// Those that are compared with a size, or that update global memory.
    pub checked_accesses: u32,
    pub decided_tests: u32,
    /// For the block, and for a warp.
    pub waits: (u32, u32),
}

impl Progress {
    /// Whether the threads have both used shared memory and waited for the block meanwhile.
    pub fn cooperates_since(&self, before: &Progress) -> bool {
        self.shared_accesses != before.shared_accesses && self.waits.0 != before.waits.0
    }

    /// Whether the threads have had nothing to do with those of other warps meanwhile.
    pub fn is_alone_since(&self, before: &Progress) -> bool {
        (self.shared_accesses, self.waits.0) == (before.shared_accesses, before.waits.0)
    }
}

pub struct Run<'a, 'p> {
    pub state: State<'a, 'p>,
    pub checks: Checks,
    pub profile: Profile,
    pub gaps: Gaps,
    /// How many branches known numbers have decided, other than the tests of counted loops.
    pub decided_tests: u32,
    /// What follows cannot be trusted to happen.
    pub has_ended: bool,
    /// The current accesses are those of `memcpy`, which needs no alignment.
    pub copies_bytes: bool,
    pub steps: u64,
    max_steps: u64,
}

impl<'a, 'p> Run<'a, 'p> {
    pub fn new(state: State<'a, 'p>, max_steps: u64) -> Self {
        let (checks, profile, gaps, decided_tests, has_ended, copies_bytes, steps) = Default::default();
        Run { state, checks, profile, gaps, decided_tests, has_ended, copies_bytes, steps, max_steps }
    }

    pub fn progress(&self) -> Progress {
        let (&Run { steps, decided_tests, .. }, &Checks { shared_accesses, sized_accesses, .. }) = (self, &self.checks);
        let (time, waits) = (self.state.memory.now(), self.checks.trace.waits());
        let checked_accesses = sized_accesses + self.checks.global.updates;
        Progress { time, steps, shared_accesses, checked_accesses, decided_tests, waits }
    }

    /// Whether there is more to run. If the steps are spent, the run ends here.
    pub fn goes_on(&mut self) -> bool {
        if self.steps > self.max_steps {
            (self.has_ended, self.profile.is_cut_short) = (true, true);
        }
        !self.has_ended
    }

    /// Notes code that is not seen.
    pub fn miss(&mut self, span: Span, cause: Cause) {
        gap::add(&mut self.gaps.sure, Gap { span: self.state.callers.visible(span), cause });
    }

    /// Returns the threads that read garbage, and its source.
    #[inline]
    fn check(
        &mut self,
        place: &Value,
        action: Action,
        stored: Option<&Value>,
        is_volatile: bool,
        span: Span,
    ) -> Option<(Mask, usize)> {
        let Some(object) = place.target else {
            match place.is_data() {
                true => self.checks.overflow.access(&self.state, place, span),
                false if action != Action::Read => self.checks.trace.lose_track(None),
                false => {}
            }
            return None;
        };
        let access = Access { object, place, action, stored, is_volatile, span };
        self.checks.access(&self.state, &access);
        if object.space != Space::Private && !self.copies_bytes {
            let alignment = self.state.unit.align_of(place.ty).unwrap_or(1);
            self.checks.alignment.access(&self.state, place, alignment as i64, action, span);
        }
        object.space.is_shared().then_some(())?;
        Some(match self.checks.unset.access(&self.state, &access, &self.checks.trace)? {
            Reading::Passed(threads, source) => (threads, source),
            Reading::New(threads, read) => (threads, self.garbage_from(Source::Unset(*read))),
        })
    }

    pub fn garbage_from(&mut self, source: Source) -> usize {
        self.state.garbage.sources.push(source);
        self.state.garbage.sources.len() - 1
    }

    pub fn load(&mut self, place: &Value, is_volatile: bool, span: Span) -> Value {
        let garbage = self.check(place, Action::Read, None, is_volatile, span);
        let mut value = self.state.load(place);
        if garbage.is_some() {
            value = self.state.unknowns.fresh(place.ty, Taint::ANY_DATA);
            self.state.garbage.mark(&mut value, garbage);
        } else if place.space().is_none_or(Space::is_global) && value.is_data() {
            match self.state.unit.kind(value.ty) {
                TypeKind::Int { bytes: 1, .. } => value.taint |= self.few(256),
                TypeKind::Int { bytes: 4.., .. } => {
                    value.taint |= Taint::LARGE | Taint::LOADED.when(place.space() != Some(Space::Static))
                }
                _ => {}
            }
        }
        value
    }

    fn few(&mut self, values: i64) -> Taint {
        self.checks.global.few = self.checks.global.few.max(values);
        Taint::FEW
    }

    pub fn store(&mut self, place: &Value, value: Value, is_volatile: bool, span: Span) {
        self.check(place, Action::Write, Some(&value), is_volatile, span);
        self.checks.guesses.keep(&value);
        let widened = Taint::WIDENED.when(value.taint.contains(Taint::CONVERTED));
        self.state.store(place, value.tainted(widened));
    }

    /// Stores data at the place, and perhaps beyond it.
    pub fn store_at_least(&mut self, place: &Value, span: Span) {
        let value = self.state.unknowns.fresh(place.ty, Taint::ANY_DATA);
        self.store(place, value, false, span);
        place.target.into_iter().for_each(|target| self.checks.trace.lose_track(Some(target)));
    }

    /// `is_used` if the thread goes on with the result.
    pub fn atomic(&mut self, place: &Value, operand: Option<&Value>, is_used: bool, span: Span) -> Value {
        self.check(place, Action::Atomic, operand, false, span);
        if is_used && !place.is_shared() {
            self.checks.global.signal(&self.state, &self.checks.trace, span);
        }
        place.target.into_iter().for_each(|target| self.state.memory.erase(target, None));
        self.state.unknowns.fresh(place.ty, Taint::DATA | Taint::VARIES)
    }

    pub fn copy(&mut self, [to, from]: [&Value; 2], [to_span, from_span]: [Span; 2]) {
        if self.state.copy_private(to, from) {
            self.check(from, Action::Read, None, false, from_span);
            self.check(to, Action::Write, None, false, to_span);
        } else {
            let value = self.load(from, false, from_span);
            self.store(to, value, false, to_span);
        }
    }

    #[inline(always)]
    pub fn binary(&mut self, op: BinaryOp, a: &Value, b: &Value, span: Span) -> Value {
        let mut result = arithmetic::binary(&mut self.state, op, a, b);
        if result.taint.is_empty() {
            return result;
        }
        self.checks.overflow.binary(&self.state, op, [a, b], &mut result, span);
        self.checks.guesses.operands |= result.taint.when(!is_comparison(op)).inputs();
        if op == BinaryOp::Add && result.target.is_none() {
            result.taint |= self.checks.tiles.sum(&self.state, &result);
        }
        match op {
            BinaryOp::Rem if a.lanes.is_each() => self.checks.global.moduli |= b.taint.inputs(),
            BinaryOp::Div if a.lanes.is_each() => self.checks.global.divisors |= b.taint.inputs(),
            _ => {}
        }
        if op == BinaryOp::Eq {
            self.checks.global.compare(&self.state, a, b);
        }
        if !result.is_exact() {
            self.bound_data(op, [a, b], &mut result);
        }
        result
    }

    /// Follows what an operation leaves of data's garbage, and of its few values.
    fn bound_data(&mut self, op: BinaryOp, [a, b]: [&Value; 2], result: &mut Value) {
        // A known factor or mask may be there to discard it.
        let discards = matches!(op, BinaryOp::Mul | BinaryOp::BitAnd)
            && [a, b].iter().any(|it| it.is_exact() && it.lanes.is_each());
        self.state.garbage.pass([a, b].into_iter().filter(|_| !discards), result);
        result.taint = match (op, &b.lanes) {
            _ if !b.is_exact() || b.taint.intersects(Taint::UNCERTAIN) => result.taint - Taint::FEW,
            (BinaryOp::Rem, Lanes::Same(count @ 1..=MAX_FEW)) => result.taint | self.few(*count),
            (BinaryOp::BitAnd, Lanes::Same(mask @ 0..MAX_FEW)) => result.taint | self.few(mask + 1),
            _ => result.taint,
        };
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        let (from, garbage) = (value.ty, self.state.garbage.of(&value));
        let mut result = arithmetic::cast(&mut self.state, value, ty);
        self.checks.overflow.cast(&self.state, from, &mut result);
        garbage.inspect(|_| self.state.garbage.mark(&mut result, garbage));
        result
    }

    /// `&array[index]`. `length` is the array's, if it has one.
    pub fn element(&mut self, array: &Value, index: &Value, length: Option<u64>) -> Value {
        // Data that is used as an index may be any element.
        if array.space() == Some(Space::Shared) && self.state.unknowns.is_unused_data(index) {
            let any = Value::unknown(index.id, index.ty, Taint::DATA | Taint::VARIES | Taint::GUESS);
            return arithmetic::offset(&mut self.state, array, &any, 1);
        }
        let index = self.state.unknowns.concretize(index, None);
        let is_stray = self.checks.guesses.is_stray_index(&self.state, array, &index, length);
        let is_picked = self.state.geometry.is_witnessed(index.taint | self.state.paths.control());
        let stray = if is_picked { Taint::STRAY } else { Taint::OPAQUE };
        arithmetic::offset(&mut self.state, array, &index, 1).tainted(stray.when(is_stray))
    }

    pub fn barrier(&mut self, span: Span) {
        self.profile.has_barrier = true;
        self.checks.trace.barrier(&self.state, self.state.callers.visible(span));
    }

    /// Something that may order all that came before it.
    pub fn possible_barrier(&mut self) {
        self.checks.trace.has_parted |= self.state.paths.diverged().is_some();
        self.checks.trace.possible_barrier();
    }

    /// Code that cannot be seen may be a guard that returns.
    pub fn may_return(&mut self) {
        self.state.assume(Taint::GUESS, BlockId::MAX);
    }

    /// Threads fail an assertion, so this run is not one that the kernel is meant for. It ends, unless the failure
    /// rests on a value of ours.
    pub fn fail(&mut self, test: Taint) {
        if (test | self.state.paths.control()).intersects(Taint::UNFOUNDED | Taint::PICK) {
            self.checks.guesses.is_contradicted = true;
        } else {
            self.checks.guesses.rejects_shape |= test.contains(Taint::SHAPE);
            self.has_ended = true;
        }
    }

    /// Gives an object unknown contents.
    pub fn forget(&mut self, target: ObjectId, taint: Taint) {
        self.state.forget(target, taint);
        if target.space.is_shared() {
            self.checks.trace.lose_track(Some(target));
        }
    }

    /// Likewise for one place. The rest of a private object stays as it is.
    pub fn forget_place(&mut self, place: &Value) {
        match (place.target, self.state.bytes(place)) {
            (Some(target), Some(bytes)) if target.space == Space::Private => {
                let value = self.state.unknowns.opaque(place.ty).tainted(Taint::MIXED);
                self.state.memory.put(target, Cell::new(bytes, value, 0));
            }
            (target, _) => target.into_iter().for_each(|target| self.forget(target, Taint::OPAQUE)),
        }
    }

    /// Code that is not followed gets this value, so all that it leads to is forgotten. Returns whether that includes
    /// shared memory or a function.
    pub fn escape(&mut self, value: &Value) -> bool {
        let mut is_cooperative = matches!(value.form, Form::Callable(_));
        let mut reached = Vec::from_iter(value.target);
        let mut next = 0;
        while let Some(&target) = reached.get(next) {
            next += 1;
            is_cooperative |= target.space.is_shared();
            for cell in self.state.memory[target].contents.cells() {
                is_cooperative |= matches!(cell.value.form, Form::Callable(_));
                reached.extend(cell.value.target.filter(|held| !reached.contains(held)));
            }
            self.forget(target, Taint::OPAQUE);
        }
        is_cooperative
    }

    /// Likewise for the values that lie at a place.
    pub fn escape_contents(&mut self, place: &Value) -> bool {
        let Some(target) = place.target else { return false };
        let bytes = self.state.bytes(place).unwrap_or(i64::MIN..i64::MAX);
        let cells = self.state.memory[target].contents.overlapping(&bytes).iter();
        let leads_on = |value: &&Value| value.target.is_some() || matches!(value.form, Form::Callable(_));
        let held = Vec::from_iter(cells.map(|cell| &cell.value).filter(leads_on).cloned());
        held.iter().fold(false, |is_cooperative, value| self.escape(value) | is_cooperative)
    }
}
