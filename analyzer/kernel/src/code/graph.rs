//! Where the sides of a body's branches meet, and which side to take when nothing decides.

use super::LoopShape;
use crate::library;
use cuda_lint_ir::{Block, BlockId, Body, Exit, Instr, Op, Source, Stop};
use cuda_lint_sema::Type;
use std::cell::OnceCell;
use std::ops::Range;

/// The outcome to assume for a test that nothing decides.
#[derive(Clone, Copy)]
pub struct Preference {
    pub outcome: bool,
    /// It goes before an earlier outcome of the same test, so that a loop can end.
    pub is_firm: bool,
    /// The other outcome leaves the loop or the function with nothing done.
    pub is_needed: bool,
}

#[derive(Clone, Copy)]
enum Fork {
    /// The other outcome has nothing to show.
    Always { outcome: bool, is_needed: bool },
    /// A second run takes the other outcome.
    Either { outcome: bool },
    /// The other outcome leaves the innermost loop. `ends_it` if the loop is to end here when it has run for long enough.
    Stay { outcome: bool, ends_it: bool },
}

pub struct Graph {
    /// The first block that all paths from each block meet in, if back edges lead out of their loops instead and
    /// assertions hold. For the function's end, the number of blocks.
    pub joins: Vec<BlockId>,
    /// Every path from the block fails an assertion or aborts.
    pub fails: Vec<bool>,
    /// It is one statement with no branch, as a subscript operator is.
    pub is_accessor: bool,
    /// For a branch, where each outcome of the whole condition leads: a chain of `&&` and `||` is several branches.
    outcomes: Vec<Option<[BlockId; 2]>>,
    forks: Vec<OnceCell<Fork>>,
    loops: Vec<Option<Box<LoopShape>>>,
}

impl Graph {
    pub fn new(body: &Body) -> Graph {
        let count = body.blocks.len();
        let (mut joins, mut fails, mut outcomes) = (vec![count; count + 1], vec![false; count], vec![None; count]);
        for (id, block) in body.blocks.iter().enumerate().rev() {
            let targets = block.exit.targets();
            fails[id] = block.instrs.iter().any(library::aborts)
                || matches!(block.exit, Exit::Stop(Stop::Assertion | Stop::Exception))
                || (!targets.is_empty() && targets.iter().all(|to| *to > id && fails[*to]));
            let forward = |to: BlockId| match &body.blocks[to].header_of {
                Some(around) if to <= id => around.end.clamp(id + 1, count),
                _ => to.max(id + 1),
            };
            let meet = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    (a, b) = (joins[a.min(b)], a.max(b));
                }
                a
            };
            let next = targets.iter().filter(|to| fails[id] || !fails[**to]).map(|to| forward(*to));
            joins[id] = next.reduce(meet).unwrap_or(count);
            if let Exit::Branch { then, otherwise, .. } = block.exit {
                let goes_on = |to: BlockId| {
                    outcomes[to]
                        .filter(|_| to > id && body.blocks[to].header_of.is_none() && statements(&body.blocks[to]) == 0)
                };
                outcomes[id] = Some(chain([then, otherwise], [then, otherwise].map(goes_on)));
            }
        }
        let returns = |block: &Block| usize::from(matches!(block.exit, Exit::Return(Some(_), _)));
        let is_accessor = body.blocks.iter().map(|block| statements(block) + returns(block)).sum::<usize>() <= 1
            && (0..count).all(|id| body.blocks[id].exit.targets().len() < 2 || selected(body, joins[id]).is_some());
        let loops = (0..count).map(|header| LoopShape::new(body, header, &fails).map(Box::new)).collect();
        Graph { joins, fails, is_accessor, outcomes, forks: vec![OnceCell::new(); count], loops }
    }

    pub fn loop_at(&self, header: BlockId) -> Option<&LoopShape> {
        self.loops[header].as_deref()
    }

    pub fn loops(&self) -> impl Iterator<Item = &LoopShape> {
        self.loops.iter().flatten().map(|shape| &**shape)
    }

    /// Prefers the side that has more to show, and stays in a loop for its first rounds: two show what crosses the back
    /// edge. `round` is that of the innermost loop.
    pub fn preference(&self, body: &Body, branch: BlockId, round: u32, takes_other_side: bool) -> Preference {
        let (outcome, is_firm, is_needed) = match *self.forks[branch].get_or_init(|| self.fork(body, branch)) {
            Fork::Always { outcome, is_needed } => (outcome, false, is_needed),
            Fork::Either { outcome } => (outcome != takes_other_side, false, false),
            Fork::Stay { outcome, ends_it: true } if round >= 2 => (!outcome, true, false),
            Fork::Stay { outcome, .. } => (outcome, false, round == 0),
        };
        Preference { outcome, is_firm, is_needed }
    }

    fn fork(&self, body: &Body, branch: BlockId) -> Fork {
        let (sides, join) = (self.outcomes[branch].unwrap_or([branch; 2]), self.joins[branch]);
        if self.fails[sides[0]] != self.fails[sides[1]] {
            return Fork::Always { outcome: self.fails[sides[1]], is_needed: true };
        }
        let innermost = self.loops[..=branch].iter().rev().flatten().find(|shape| shape.blocks.contains(&branch));
        if let Some(shape) = innermost.filter(|shape| join >= shape.blocks.end) {
            let goes_round = |id: BlockId| body.blocks[id].exit.targets().contains(&shape.blocks.start);
            let [then, otherwise] =
                sides.map(|side| side == shape.blocks.start || reached(body, side..shape.blocks.end).any(goes_round));
            if then != otherwise {
                return Fork::Stay { outcome: then, ends_it: shape.test.contains(&branch) || shape.test.is_empty() };
            }
        }
        let weight =
            |blocks: Range<BlockId>| reached(body, blocks).map(|id| statements(&body.blocks[id])).sum::<usize>();
        let is_first = sides[0] < sides[1];
        if selected(body, join) == Some(Type::BOOL) {
            return Fork::Always { outcome: is_first, is_needed: false };
        }
        // With no `else`. It is needed if it guards the rest of the function.
        if sides.contains(&join) {
            return Fork::Always { outcome: sides[1] == join, is_needed: weight(join..body.blocks.len()) == 0 };
        }
        match sides.map(|side| weight(side..join)) {
            [then, otherwise] if then == otherwise => Fork::Either { outcome: is_first },
            [then, otherwise] if then.min(otherwise) == 0 => Fork::Always { outcome: then > 0, is_needed: true },
            [then, otherwise] => Fork::Either { outcome: then > otherwise },
        }
    }
}

/// The outcomes of a branch whose sides may be further tests of the same condition, with outcomes of their own.
fn chain([then, otherwise]: [BlockId; 2], further: [Option<[BlockId; 2]>; 2]) -> [BlockId; 2] {
    match further {
        [Some([a, b]), _] if a == otherwise || b == otherwise => [a + b - otherwise, otherwise],
        [_, Some([a, b])] if a == then || b == then => [then, a + b - then],
        [Some([a, b]), Some(other)] if other == [a, b] || other == [b, a] => [a, b],
        _ => [then, otherwise],
    }
}

/// The type of the `?:`, `&&` or `||` whose value a block takes up.
fn selected(body: &Body, join: BlockId) -> Option<Type> {
    match &body.blocks.get(join)?.instrs[..] {
        [Instr { op: Op::Load { place, .. }, .. }, Instr { op: Op::End(slot), .. }, ..]
            if place.source == Source::Local(*slot) && body.locals[*slot].name.is_empty() =>
        {
            Some(place.ty)
        }
        _ => None,
    }
}

/// The end of a scope is no statement.
pub(super) fn statements(block: &Block) -> usize {
    let ends_scope =
        |at: usize| matches!(block.instrs[at].op, Op::End(_)) && (at == 0 || block.instrs[at - 1].ends_statement);
    (0..block.instrs.len()).filter(|at| block.instrs[*at].ends_statement && !ends_scope(*at)).count()
}

/// The blocks of a range that can run after its first, and that one.
fn reached(body: &Body, blocks: Range<BlockId>) -> impl Iterator<Item = BlockId> {
    let (first, mut is_reached) = (blocks.start, vec![false; blocks.len()]);
    blocks.filter(move |&id| {
        let counts = id == first || is_reached[id - first];
        for to in body.blocks[id].exit.targets().into_iter().filter(|to| counts && *to > id) {
            is_reached.get_mut(to - first).into_iter().for_each(|it| *it = true);
        }
        counts
    })
}
