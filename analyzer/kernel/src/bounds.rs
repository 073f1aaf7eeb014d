//! Checks each access against its object, and the grid against the data.

use crate::fault::{Action, Fault, Overrun, Shortfall, Storage, Use};
use crate::launch::{Input, Number};
use crate::machine::{Machine, coordinates};
use crate::memory::Space;
use crate::value::{Form, ObjectId, Taint, Value};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::cfg::{Block, Exit};
use cuda_lint_syntax::ast::BinaryOp;

impl Machine<'_, '_> {
    pub fn use_by(&self, thread: usize, action: Action, span: Span) -> Use {
        Use {
            thread: coordinates(self.setup.shape, thread),
            action,
            span,
            call: self.frames.get(1).and_then(|it| it.call),
        }
    }

    pub fn access(&mut self, place: &Value, action: Action, stored: Option<&Value>, span: Span) {
        let Some(target) = place.target else {
            if action != Action::Read && !place.is_data() {
                (0..self.objects.len())
                    .filter(|it| self.objects[*it].space.is_shared())
                    .for_each(|it| self.trace.lose_track(it));
            }
            return;
        };
        let (space, size) = (self.objects[target].space, self.objects[target].size);
        if (space == Space::Private && size.is_none()) || self.has_ended() {
            return;
        }
        self.events += u32::from(space.is_shared() || size.is_some());
        if space.is_shared() {
            self.log(target, place, action, stored, span);
        }
        if place.taint.contains(Taint::NARROW) && matches!(space, Space::Buffer | Space::Unsized) {
            self.check_product(place, size, span);
        }
        if let Some(size) = size {
            self.check_bounds(target, size, place, action, span);
        }
    }

    /// An accessor only does what it is told, so its caller is to blame.
    fn blame(&self, span: Span) -> Span {
        let accessors = self.frames.iter().skip(1).rev().take_while(|frame| {
            let returns = |block: &Block| usize::from(matches!(block.exit, Exit::Return { value: Some(_), .. }));
            matches!(&frame.cfg.blocks[..], [only] | [only, _] if only.instrs.len() + returns(only) <= 1)
        });
        accessors.last().and_then(|frame| frame.call).unwrap_or(span)
    }

    fn check_bounds(&mut self, target: ObjectId, size: Number, place: &Value, action: Action, span: Span) {
        let (space, width) = (self.objects[target].space, self.room(place.ty));
        let (address, control) = (place.taint & Taint::DOUBT, self.control());
        let is_sure = |taint: Taint| place.is_exact() && (taint - Taint::GRID).is_empty();
        let outside = |offset: i64| offset < 0 || offset.saturating_add(width) > size.value;
        let is_empty = space == Space::DynamicShared && size == Number { value: 0, guessed: false };
        let (low, high) = place.lanes.hull();
        self.charge(&place.lanes);
        let thread = if is_empty {
            self.active.first().filter(|_| !control.contains(Taint::OPAQUE))
        } else if !place.is_exact() || place.taint.contains(Taint::WRAPPED) || !(outside(low) || outside(high)) {
            if space == Space::Buffer && action == Action::Write && is_sure(address | control) && !size.guessed {
                self.inspect_store(place, size.value, width, span);
            }
            None
        } else {
            self.active.threads().find(|thread| outside(place.lanes.at(*thread)))
        };
        let Some(thread) = thread else { return };
        let (offset, doubt) = (place.lanes.at(thread), address | control);
        if space == Space::Shared && address == Taint::SHAPE {
            self.habits.misfit = true;
        }
        let is_proven = match self.unit.size_of(place.ty) {
            _ if is_empty => true,
            None => false,
            Some(_) if doubt.is_empty() && (offset < 0 || !size.guessed) => true,
            Some(_) => size.guessed && offset >= 0 && self.overruns_any_size(space, size.value, place, doubt),
        };
        let object = &self.objects[target];
        let is_known = |fault: &Fault| matches!(fault, Fault::Overrun(other) if other.origin == object.origin && other.name == object.name);
        if !is_proven || self.faults.iter().any(is_known) {
            return;
        }
        self.faults.push(Fault::Overrun(Overrun {
            storage: match space {
                Space::DynamicShared => Storage::DynamicShared,
                Space::Buffer => Storage::Buffer,
                _ => Storage::Array,
            },
            name: object.name,
            origin: object.origin,
            by: self.use_by(thread, action, self.blame(span)),
            block: self.block_index,
            offset: Some(offset).filter(|_| !is_empty || (place.is_exact() && address.is_empty())),
            width,
            size: size.value,
            example: size.guessed,
        }));
    }

    /// The overruns of a guessed size that do not depend on the value that was picked.
    fn overruns_any_size(&self, space: Space, size: i64, place: &Value, doubt: Taint) -> bool {
        let width = self.room(place.ty);
        let offsets = || self.active.threads().map(|thread| place.lanes.at(thread));
        let (first, last) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
        let is_argument = |count: i64| self.launch.args.contains(&Input::Int(Number { value: count, guessed: true }));
        if !(doubt - Taint::GRID - Taint::PICK).is_empty() {
            return false;
        }
        // A count of elements for a size in bytes.
        if space == Space::DynamicShared && width > 1 && is_argument(size) && last + width == size * width {
            return true;
        }
        if size % width != 0 {
            return false;
        }
        let count = size / width;
        // The grid is rounded up from the buffer's size, and nothing holds the spare threads back.
        let is_unguarded = doubt == Taint::GRID && self.is_global_index(place, 0, width) && first < size;
        // The guard lets exactly one thread too many through.
        let is_off_by_one = doubt.contains(Taint::PICK) && last == size && is_argument(count) && first < size;
        (is_unguarded && self.setup.shape[1..] == [1, 1]) || is_off_by_one
    }

    /// Whether the value is `scale * (blockIdx * blockDim + threadIdx)` along an axis.
    fn is_global_index(&self, value: &Value, axis: usize, scale: i64) -> bool {
        let start = self.block_index[axis] * self.setup.shape[axis];
        value.taint.contains(Taint::BLOCK)
            && self.setup.shape[axis] > 1
            && (0..self.threads).all(|t| value.lanes.at(t) == (start + self.thread_index[axis].at(t)) * scale)
    }

    /// A guessed index that leaves its row shows a bad guess, not a use of the next row.
    pub fn vet_guessed_index(&mut self, array: &Value, index: &mut Value, length: i64) {
        let doubt = (index.taint | self.control()) & Taint::DOUBT;
        if doubt.is_empty() || !matches!(index.form, Form::Exact) || self.space(array) != Some(Space::Shared) {
            return;
        }
        let (low, high) = index.lanes.hull();
        if (low < 0 || high > length) && self.active.threads().any(|t| !(0..=length).contains(&index.lanes.at(t))) {
            self.habits.misfit |= index.taint & Taint::DOUBT == Taint::SHAPE;
            index.taint |= Taint::OPAQUE;
        }
    }

    /// Likewise for a guessed size that takes an index past one of the arrays in dynamic memory.
    pub fn vet_index_into_cut(&mut self, array: &Value, index: &mut Value) {
        let is_guessed = (index.taint | self.control()).intersects(Taint::GUESS | Taint::PICK);
        if !is_guessed || !index.is_exact() || array.lanes.is_each() || self.space(array) != Some(Space::DynamicShared)
        {
            return;
        }
        let (start, width) = (array.lanes.at(0), self.unit.element(array.ty).map_or(1, |it| self.room(it).max(1)));
        let Some(end) = self.cuts.iter().filter(|cut| **cut > start).min() else { return };
        let (low, high) = index.lanes.hull_of(&self.active).unwrap_or_default();
        if low < (end - start) / width && high > (end - start) / width {
            index.taint |= Taint::OPAQUE;
        }
    }

    /// Notes a comparison of the thread's global index with a size.
    pub fn inspect_guard(&mut self, op: BinaryOp, a: &Value, b: &Value, span: Span) {
        // A guard that lets the bound itself through more often has one too many than needs one more.
        let (index, bound) = match op {
            BinaryOp::Gt | BinaryOp::Le if b.lanes.is_each() => (b, a),
            BinaryOp::Lt | BinaryOp::Ge | BinaryOp::Gt | BinaryOp::Le => (a, b),
            _ => return,
        };
        if bound.lanes.is_each() || bound.taint.contains(Taint::BLOCK) || !index.taint.contains(Taint::BLOCK) {
            return;
        }
        let is_wide = self.unit.size_of(bound.ty) == Some(8) && bound.taint.intersects(Taint::GUESS | Taint::PICK);
        self.wide_guard |= index.taint.contains(Taint::NARROW) && is_wide;
        if (index.taint | bound.taint | self.control()).intersects(Taint::DOUBT) {
            return;
        }
        for axis in 0..3 {
            if self.is_global_index(index, axis, 1) {
                self.note_need(axis, bound.lanes.at(0), span, true);
            }
        }
    }

    fn inspect_store(&mut self, place: &Value, size: i64, width: i64, span: Span) {
        let is_flat = self.setup.shape[1..] == [1, 1]
            && self.launch.grid[1..].iter().all(|it| it.is_some_and(|it| it.value == 1));
        // A few spare elements are padding.
        let is_padded = size / width % self.setup.shape[0] <= 8;
        if is_flat && !is_padded && self.active == self.alive && !self.guarded && self.is_global_index(place, 0, width)
        {
            self.note_need(0, size / width, span, false);
        }
    }

    fn note_need(&mut self, axis: usize, needed: i64, evidence: Span, guarded: bool) {
        self.guarded |= guarded;
        let Some(Number { value: blocks, guessed: false }) = self.launch.grid[axis] else { return };
        let covered = blocks * self.setup.shape[axis];
        let is_last = self.block_index[axis] == blocks - 1;
        let is_new = !self.faults.iter().any(|fault| matches!(fault, Fault::Shortfall(_)));
        if is_last && is_new && (covered + 1..covered + self.setup.shape[axis]).contains(&needed) {
            self.faults.push(Fault::Shortfall(Shortfall { axis, covered, needed, evidence, guarded }));
        }
    }

    fn check_product(&mut self, place: &Value, size: Option<Number>, span: Span) {
        let wrapped = place.taint.contains(Taint::WRAPPED) && !place.taint.intersects(Taint::DOUBT);
        let is_bounded = size.is_some_and(|size| !size.guessed)
            || self.launch.grid.iter().all(|it| it.is_some_and(|it| !it.guessed));
        let pick =
            |arg: &Input| if let Input::Int(Number { value, guessed: true }) = arg { Some(*value) } else { None };
        let largest = self.launch.args.iter().filter_map(pick).max();
        // Two unknown sizes multiply to it.
        let is_area =
            size.zip(largest).is_some_and(|(size, side)| size.value / self.room(place.ty).max(1) / 256 > side);
        let is_wide = place.taint.contains(Taint::WIDENED) || self.wide_guard;
        let allocated =
            place.target.and_then(|target| self.objects[target].origin).filter(|_| is_area || size.is_none());
        let unless_narrow = allocated.filter(|_| !wrapped && !is_wide);
        let is_new = !self.faults.iter().any(|fault| matches!(fault, Fault::IndexOverflow { .. }));
        if let Some(product) =
            self.product.filter(|_| is_new && (wrapped || ((is_wide || allocated.is_some()) && !is_bounded)))
        {
            self.faults.push(Fault::IndexOverflow {
                access: self.blame(span),
                product,
                block: wrapped.then_some(self.block_index),
                unless_narrow,
            });
        }
    }
}
