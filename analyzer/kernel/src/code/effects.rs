//! What code may do with other threads, on any path and through any call.

use super::Code;
use crate::library;
use cuda_lint_ir::{BlockId, Body, Callee, FunctionId, Instr, MemorySpace, Op, Program, Source, UnseenKind};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Templates can call new instances for ever. What lies deeper may do anything.
const MAX_DEPTH: usize = 32;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        const DECLARES_SHARED = 1;
        const WAITS_FOR_WARP = 1 << 1;
        const WAITS_FOR_BLOCK = 1 << 2;
        /// It reads memory in a way that sees what another thread stores meanwhile.
        const POLLS = 1 << 3;
        /// It writes through a pointer, or to a variable that is not its own.
        const STORES = 1 << 4;
        /// It commits, waits for or fences asynchronous copies.
        const COPIES = 1 << 5;
    }
}

struct Search<'s, 'a, 'p> {
    code: &'s mut Code<'p>,
    program: &'s Program<'a, 'p>,
    wanted: Effects,
    visited: FxHashSet<FunctionId>,
    depth: usize,
}

impl<'p> Code<'p> {
    /// Whether the function may have one of these effects.
    pub fn may(&mut self, program: &Program<'_, 'p>, function: FunctionId, wanted: Effects) -> bool {
        self.search(program, wanted, |search| search.function(function))
    }

    /// Likewise for some blocks of a body.
    pub fn may_in(
        &mut self,
        program: &Program<'_, 'p>,
        body: &Body<'p>,
        blocks: Range<BlockId>,
        wanted: Effects,
    ) -> bool {
        let mut instrs = body.blocks[blocks].iter().flat_map(|block| &block.instrs);
        self.search(program, wanted, |search| instrs.any(|instr| search.instruction(instr)))
    }

    fn search(
        &mut self,
        program: &Program<'_, 'p>,
        wanted: Effects,
        ask: impl FnOnce(&mut Search<'_, '_, 'p>) -> bool,
    ) -> bool {
        let mut search = Search { code: self, program, wanted, visited: FxHashSet::default(), depth: 0 };
        let found = ask(&mut search);
        // Until the search is over, a function in a cycle may yet turn out to have the effect.
        let visited = search.visited.into_iter().filter(|_| !found);
        self.effects.extend(visited.map(|id| ((id, wanted), false)));
        found
    }
}

impl<'p> Search<'_, '_, 'p> {
    fn function(&mut self, id: FunctionId) -> bool {
        if let Some(known) = self.code.effects.get(&(id, self.wanted)) {
            return *known;
        }
        if !self.visited.insert(id) {
            return false;
        }
        self.depth += 1;
        let found = match self.code.routine(self.program, id) {
            _ if self.depth > MAX_DEPTH => true,
            Some(routine) => {
                // A loop that waits for another thread orders accesses as a barrier does.
                routine.body.instrs().any(|instr| self.instruction(instr))
                    || (self.wanted.contains(Effects::WAITS_FOR_BLOCK)
                        && routine.graph.loops().any(|shape| shape.spins(self.code, self.program, &routine.body)))
            }
            None => self.is_unseen(!self.program.function(id).is_hidden),
        };
        self.depth -= 1;
        self.code.effects.extend(found.then_some(((id, self.wanted), true)));
        found
    }

    fn is_unseen(&self, may_wait: bool) -> bool {
        may_wait && self.wanted.intersects(Effects::WAITS_FOR_BLOCK | Effects::STORES | Effects::COPIES)
    }

    fn instruction(&mut self, instr: &Instr<'p>) -> bool {
        let program = self.program;
        match &instr.op {
            Op::Global(global) => {
                self.wanted.contains(Effects::DECLARES_SHARED) && program.variable(*global).space == MemorySpace::Shared
            }
            Op::Load { is_volatile, .. } => *is_volatile && self.wanted.contains(Effects::POLLS),
            Op::Store { place, .. } | Op::Copy { to: place, .. } | Op::Zero(place) => {
                self.wanted.contains(Effects::STORES) && !matches!(place.source, Source::Local(_))
            }
            Op::Asm { code, .. } => code.iter().any(|it| self.wanted.intersects(library::effects_of_instruction(it))),
            Op::Unparsed { .. } => self.is_unseen(true),
            Op::Call(call) => match &call.callee {
                Callee::Function(id) | Callee::Closure(id, _) => self.function(*id),
                Callee::Virtual(id) => match call.this.and_then(|this| program.overriders(*id, this.ty)) {
                    Some(all) => all.into_iter().any(|id| self.function(id)),
                    None => self.is_unseen(true),
                },
                Callee::Value(_) => self.is_unseen(true),
                Callee::Model(callee) => self.wanted.intersects(library::effects_of_model(callee.model)),
                Callee::Unseen(callee) => match &callee.kind {
                    UnseenKind::OneOf(all) if !all.is_empty() => {
                        // None of them is run, so only their waits count.
                        !self.wanted.contains(Effects::DECLARES_SHARED)
                            && all.iter().any(|overload| self.function(program.candidate(*overload)))
                    }
                    _ => self.is_unseen(library::may_wait(callee)),
                },
            },
            _ => false,
        }
    }
}
