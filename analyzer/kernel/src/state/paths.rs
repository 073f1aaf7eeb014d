//! Which threads run the current code, and what it rests on that they do.

use crate::values::{Mask, Taint};
use cuda_lint_ir::BlockId;
use std::rc::Rc;

/// That an uncertain branch went as it did. It lasts until the sides meet.
struct Assumption {
    depth: usize,
    until: BlockId,
    taint: Taint,
    since: u32,
}

pub struct Paths {
    active: Mask,
    alive: Mask,
    /// The active threads, if others wait elsewhere.
    diverged: Option<Rc<Mask>>,
    assumptions: Vec<Assumption>,
    depth: usize,
}

impl Paths {
    pub fn new(threads: usize) -> Paths {
        let all = Mask::below(threads);
        Paths { active: all, alive: all, diverged: None, assumptions: Vec::new(), depth: 0 }
    }

    pub fn active(&self) -> &Mask {
        &self.active
    }

    /// The threads that have not left the kernel.
    pub fn alive(&self) -> &Mask {
        &self.alive
    }

    pub fn diverged(&self) -> Option<&Rc<Mask>> {
        self.diverged.as_ref()
    }

    pub fn activate(&mut self, threads: Mask) {
        if threads != self.active {
            self.active = threads & self.alive;
            self.diverged = (self.active != self.alive).then(|| Rc::new(self.active));
        }
    }

    /// The active threads leave the kernel.
    pub fn exit(&mut self) {
        self.alive = self.alive - self.active;
        self.activate(Mask::NONE);
    }

    /// What the running of the current code rests on.
    pub fn control(&self) -> Taint {
        self.taint_of(|_| true)
    }

    /// The part of that which the innermost function adds.
    pub fn control_in_function(&self) -> Taint {
        self.taint_of(|assumption| assumption.depth == self.depth)
    }

    /// The part that was added after a time. An object from before then outlives those branches.
    pub fn control_after(&self, time: u32) -> Taint {
        self.taint_of(|assumption| assumption.since >= time)
    }

    fn taint_of(&self, counts: impl Fn(&Assumption) -> bool) -> Taint {
        self.assumptions.iter().filter(|it| counts(it)).fold(Taint::empty(), |all, it| all | it.taint)
    }

    pub fn assume(&mut self, taint: Taint, until: BlockId, now: u32) {
        let (taint, depth) = (taint & Taint::CARRIED, self.depth);
        let covers = |last: &Assumption| last.depth == depth && last.until == until && last.taint.contains(taint);
        if !taint.is_empty() && !self.assumptions.last().is_some_and(covers) {
            self.assumptions.push(Assumption { depth, until, taint, since: now });
        }
    }

    /// Ends the assumptions of the branches whose sides have met by this block.
    pub fn reach(&mut self, block: BlockId) {
        self.assumptions.retain(|assumption| assumption.depth < self.depth || assumption.until > block);
    }

    pub fn enter_function(&mut self) {
        self.depth += 1;
    }

    pub fn leave_function(&mut self) {
        self.reach(BlockId::MAX);
        self.depth -= 1;
    }

    pub fn is_in_kernel(&self) -> bool {
        self.depth == 1
    }
}
