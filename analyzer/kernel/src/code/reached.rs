//! Which blocks of a function some run has reached.

use super::Routine;
use cuda_lint_ir::{BlockId, Exit, FunctionId, Op};
use cuda_lint_preprocess::Span;
use std::cell::{Cell, RefCell};

pub struct Reached {
    blocks: Vec<Cell<bool>>,
    /// Those whose runs have entered the function.
    pub kernels: RefCell<Vec<FunctionId>>,
}

/// One way out of a test: the test, and the number of the way.
pub type Way = (Span, usize);

impl Reached {
    pub fn new(blocks: usize) -> Self {
        Self { blocks: vec![Cell::new(false); blocks], kernels: RefCell::default() }
    }

    pub fn enter(&self, kernel: FunctionId) {
        let mut kernels = self.kernels.borrow_mut();
        if kernels.last() != Some(&kernel) {
            kernels.push(kernel);
        }
    }

    pub fn reach(&self, block: BlockId) {
        self.blocks[block].set(true);
    }
}

impl Routine<'_> {
    /// The ways out of the tests that were reached, each with whether code that indexes or calls was missed there.
    pub fn ways(&self) -> Vec<(Way, bool)> {
        let (blocks, is_reached) = (&self.body.blocks, |id: BlockId| self.reached.blocks[id].get());
        let mut ways = Vec::new();
        for id in (0..blocks.len()).filter(|id| is_reached(*id) && !self.is_hidden) {
            let (span, sides) = match &blocks[id].exit {
                Exit::Branch { test, span, then, otherwise }
                    if test.left.as_int().and(test.right.as_int()).is_none() =>
                {
                    (*span, vec![*then, *otherwise])
                }
                Exit::Switch { value, cases, default } if value.as_int().is_none() => {
                    (value.span, cases.iter().map(|(_, to)| *to).chain([*default]).collect())
                }
                _ => continue,
            };
            let is_missed = |side: BlockId| {
                let missed = (side..blocks.len()).take_while(|id| !is_reached(*id) && !self.graph.fails[*id]);
                missed.flat_map(|id| &blocks[id].instrs).any(|it| matches!(it.op, Op::Offset { .. } | Op::Call(_)))
            };
            ways.extend(sides.into_iter().enumerate().map(|(number, side)| ((span, number), is_missed(side))));
        }
        ways
    }
}
