//! Noticing when the last pointer to an allocation goes.

use super::Machine;
use super::operand::Operand;
use crate::event::Event;
use crate::memory::{Allocator, ObjectId};
use crate::site::Site;
use crate::value::Value;
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::Instance;
use smallvec::SmallVec;

pub(super) struct Loss {
    object: ObjectId,
    site: Site,
}

impl<'p> Machine<'_, 'p> {
    fn is_owed(&self, id: ObjectId) -> bool {
        let object = self.world.object(id);
        let is_owned = matches!(object.allocator, Some(Allocator::Device | Allocator::Pinned));
        is_owned && !object.escaped && self.world.is_alive(&self.state, id)
    }

    /// A pointer is being overwritten or destroyed.
    pub(super) fn suspect(&mut self, value: &Value) {
        if self.allocations.is_empty() || self.kernel.is_some() {
            return;
        }
        // Where the pointer depends on the path, so may the free.
        if let (Value::Pointer(pointer), true) = (value, !self.frames.is_empty())
            && self.is_owed(pointer.object)
        {
            self.frame().suspects.push(pointer.object);
            self.world.object_mut(pointer.object).outlived = false;
            if !self.state.dropped.contains(&pointer.object) {
                self.state.dropped.push(pointer.object);
            }
        }
    }

    pub(super) fn suspect_contents(&mut self, holder: ObjectId) {
        if !self.allocations.is_empty() {
            let cells = self.state.contents(holder).into_iter().flat_map(|contents| &contents.cells);
            let pointers = cells.map(|cell| &cell.value).filter(|value| matches!(value, Value::Pointer(_)));
            pointers.cloned().collect::<SmallVec<[_; 2]>>().iter().for_each(|value| self.suspect(value));
        }
    }

    pub(super) fn check_suspects(&mut self, span: Span) {
        if !self.frame().suspects.is_empty() {
            let suspects = std::mem::take(&mut self.frame().suspects);
            self.find_losses(suspects, span);
        }
    }

    /// The entry function has returned.
    pub(super) fn check_last_suspects(&mut self, suspects: Vec<ObjectId>, result: Option<&Operand>, span: Span) {
        if let Some(result) = result {
            self.give_away(result);
        }
        self.find_losses(suspects, span);
    }

    fn find_losses(&mut self, mut suspects: Vec<ObjectId>, span: Span) {
        suspects.sort();
        suspects.dedup();
        suspects.retain(|id| !self.dead && self.is_owed(*id));
        for holder in self.state.objects() {
            if suspects.is_empty() {
                break;
            }
            self.steps += 1;
            for cell in self.state.contents(holder).into_iter().flat_map(|contents| &contents.cells) {
                suspects.retain(|id| *id == holder || !cell.value.points_into(*id));
            }
        }
        for object in suspects {
            self.world.object_mut(object).escaped = true;
            self.lost.push(Loss { object, site: self.site(span) });
        }
    }

    /// The program is doing more with the GPU.
    pub(super) fn note_progress(&mut self) {
        for object in std::mem::take(&mut self.state.dropped) {
            self.world.object_mut(object).outlived = true;
        }
    }

    pub(super) fn report_losses(&mut self, entry: &Instance<'p>) {
        if self.must_stop() {
            return;
        }
        let end = Site { span: entry.function.name_span, call: None };
        if self.from_main && !self.dead {
            for holder in self
                .state
                .objects()
                .filter(|holder| {
                    self.world.object(*holder).permanent && !self.is_trivial(self.world.object(*holder).ty)
                })
                .collect::<Vec<_>>()
            {
                self.world.havoc(&mut self.state, &crate::Pointer::to(holder, cuda_lint_sema::Type::VOID), None);
            }
            let kept = self
                .allocations
                .iter()
                .filter(|id| self.is_owed(**id))
                .map(|id| Loss { object: *id, site: end.clone() });
            self.lost.extend(kept.collect::<Vec<_>>());
        }
        // A function of a program is judged in the run from its `main`, which knows what comes after it.
        let is_library = !self.unit.project().sources().mentions(self.unit.root(), symbol!("main"));
        self.dead = false;
        for Loss { object, site } in std::mem::take(&mut self.lost) {
            let goes_on = self.world.object(object).outlived && site.span != end.span;
            if goes_on || is_library || self.from_main {
                self.emit(Event::Lost { object, site: &site, goes_on: goes_on || is_library });
            }
        }
    }
}
